"""What holds for real steps, whether they are observed or not."""

import json
import os
import shutil
import threading

import pytest

from support.caching import FIRST, cached, tree
from support.runs import task
from waveplan.runner.cache import prune
from waveplan.runner.cache.entry import seal
from waveplan.runner.cache.results import Results
from waveplan.runner.local.backend import KEPT_RUNS


@pytest.fixture
def build(observe):
    """Makes a cached step that writes `out`."""

    def make(script, name="build", **fields):
        return cached(name, script, **{"observe": observe, "writes": ["out"], **fields})

    return make


def test_outputs_from_before_the_first_run_prevent_no_hit(project, build):
    project.ignore("dist")
    project.write("dist/out", "old")
    project.define(build("mkdir -p dist; cp src/in dist/out", reads=["src"], writes=["dist"]))
    for text in "ABA":
        project.write("src/in", text)
        verdict = project.run()
    assert (verdict, project.read("dist/out")) == ("hit", "A")


def test_a_change_two_steps_above_fails_a_test(project, build):
    project.write("src/in", "V=1")
    project.define(
        build("cp src/in core", "core", reads=["src"], writes=["core"]),
        build("echo . ./core > util", "util", needs=["core"], writes=["util"]),
        build(". ./util; test $V = 1", needs=["util"], writes=[]),
    )
    assert project.run() == FIRST
    project.write("src/in", "V=2")
    assert project.run() == "failed"


def test_a_file_that_is_saved_during_two_runs_is_not_put_back(project, build):
    def save(text):
        with open(project.root.parent / "pipe", "w"):
            project.write("site/notes", text)

    os.mkfifo(project.root.parent / "pipe")
    project.define(build("mkdir -p site; cp src/in site; cat ../pipe", writes=["site"]))
    for text in "AB":
        project.write("src/in", text)
        threading.Thread(target=save, args=[f"draft {text}"], daemon=True).start()
        project.run()
    project.write("src/in", "A")
    writer = threading.Thread(target=(project.root.parent / "pipe").write_text, args=[""])
    writer.start()
    project.run()
    reader = os.open(project.root.parent / "pipe", os.O_RDONLY | os.O_NONBLOCK)  # after a hit
    writer.join()
    os.close(reader)
    assert project.read("site/notes") == "draft B"


@pytest.mark.parametrize(
    "command",
    ["sh -e b.sh", 'sh "b.sh"', "(cd src && sh b.sh)", "env ./b.sh", "if ./b.sh; then :; fi"],
)
def test_an_edit_of_the_script_is_a_miss(project, build, command):
    project.define(build(f"{command} > out", reads=["src/in"]))
    for text in ("old", "new"):
        for name in ("b.sh", "src/b.sh"):
            project.write(name, f"#!/bin/sh\necho {text}", 0o755)
        project.run()
        assert project.read("out") == f"{text}\n"


def test_a_changed_or_shadowed_tool_is_a_miss(project, projects, build, monkeypatch):
    tools = projects("tools")
    monkeypatch.setenv("PATH", f"{tools.root}/a:{tools.root}/b:{os.environ['PATH']}")
    project.define(build("cc9 > out"))
    for name, text in (("b/cc9", "old"), ("b/cc9", "new"), ("a/cc9", "other")):
        tools.write(name, f"#!/bin/sh\necho {text}", 0o755)
        assert project.run() != "hit"
        assert project.read("out") == f"{text}\n"
        assert project.run() == "hit"


@pytest.mark.parametrize("name", ["PATH", "LC_ALL", "CI", "VIRTUAL_ENV", "PYTHONPATH"])
def test_a_variable_that_is_inherited_and_keyed(project, build, monkeypatch, name):
    project.define(build(f'printf %s "${name}" > out'))
    project.run()
    monkeypatch.setenv(name, f"{os.environ['PATH']}:/more" if name == "PATH" else "POSIX")
    assert project.run() == f"the variable {name} changed"
    assert project.read("out") == os.environ[name]


@pytest.mark.parametrize("name", ["REGISTRY", "TERM", "https_proxy", "SSL_CERT_FILE"])
def test_a_variable_that_passes_through(project, build, monkeypatch, name):
    project.define(build(f'printf %s "${name}" > out', passThroughEnv=["REGISTRY"]))
    monkeypatch.setenv(name, "a")
    project.run()
    monkeypatch.setenv(name, "b")
    assert (project.run(), project.read("out")) == ("hit", "a")


@pytest.mark.parametrize("options", [[], ["--store=../store"]])
def test_a_run_without_the_cache_replaces_the_result(
    project, projects, build, monkeypatch, options
):
    step = build("echo $HIDDEN > out; test $HIDDEN != bad", passThroughEnv=["HIDDEN"])
    project.define(step)

    def run(value, *more):
        monkeypatch.setenv("HIDDEN", value)
        return project.run(*options, *more)

    run("old")
    assert run("new", "--no-cache") == "the cache is off"
    assert (run("other"), project.read("out")) == ("hit", "new\n")
    theirs = projects("theirs")
    theirs.define(step)
    theirs.run(*options)
    assert theirs.read("out") == ("new\n" if options else "other\n")
    assert run("bad", "--no-cache") == "failed"
    assert run("bad") == "failed"


def test_a_file_that_holds_a_secret_is_stored_nowhere(project, build, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKEN", "hunterZq99")
    project.define(
        task("conf", "echo $K > .env", env={"K": "${{ secrets.token }}"}, writes=[".env"]),
        build("cp .env out", needs=["conf"]),
        secrets={"token": {"fromEnv": "TOKEN"}},
    )
    project.run("--store=../store")
    assert project.unstored == '"out" holds the secret "token"'
    assert "hunterZq99" not in repr([tree(project.root / ".waveplan"), tree(tmp_path / "store")])


@pytest.mark.parametrize("script", ["pwd > out", "touch out; pwd > $WAVEPLAN_OUTPUT"])
def test_a_result_with_the_workspaces_path_is_valid_only_there(project, projects, build, script):
    project.define(build(script))
    project.run("--store=../store")
    assert project.run() == "hit"
    copy = projects("copy")
    shutil.copytree(project.root, copy.root, dirs_exist_ok=True)
    assert copy.run("--store=../store") != "hit"


def test_work_that_was_cut_short_is_not_stored(project, build):
    project.define(build("touch out; sleep 60 &"))
    project.run()
    assert project.unstored == "it left background processes, which had to be stopped"


def test_a_download_that_failed_in_a_pipe_is_made_again(project):
    project.script("cat ../download | sort > out")
    project.run()
    project.write("../download", "data\n")
    project.run()
    assert project.read("out") == "data\n"


def test_links_that_a_need_made_do_not_bring_in_their_targets(project, build):
    project.write("other/in", "one")
    project.define(
        cached("install", "mkdir -p modules; ln -sfn ../src ../other modules/", writes=["modules"]),
        build("cp src/in out", needs=["install"], reads=["src"]),
    )
    project.run()
    project.write("other/in", "two")
    assert project.run() == "hit"


def test_writes_that_match_nothing_leave_no_stale_build(project, build):
    project.define(build("cp in out", dir="src", reads=["src/in"]))
    for text in "ABA":
        project.write("src/in", text)
        project.run()
        assert project.read("src/out") == text
    project.shell("rm src/out")
    project.run()
    assert project.read("src/out") == "A"


@pytest.mark.parametrize(("match", "is_hit"), [("all", False), ("workspace", True)])
def test_an_entry_from_a_machine_with_other_tools(projects, build, monkeypatch, match, is_hit):
    tools = projects("tools")
    monkeypatch.setenv("PATH", f"{tools.root}:{os.environ['PATH']}")

    def run(name, tool, source="one"):
        tools.write("cc9", f"#!/bin/sh\ncat src/in # {tool}", 0o755)
        project = projects(name)
        project.write("src/in", source)
        project.write("waveplan.toml", f'store-match = "{match}"')
        project.define(build("cc9 > out"))
        return project.run("--store=../store") == "hit"

    assert [run("first", "old"), run("same", "old")] == [False, True]
    assert run("upgraded", "new") == is_hit
    assert not run("edited", "old", "two")


def test_the_path_of_the_workspace_in_path_does_not_count(projects, build, monkeypatch):
    path = os.environ["PATH"]
    for name in ("ours", "theirs"):
        project = projects(name)
        monkeypatch.setenv("PATH", f"{project.root}/bin:{path}")
        project.define(build("cp src/in out"))
        verdict = project.run("--store=../store")
    assert verdict == "hit"


def test_a_store_restores_only_declared_writes(projects):
    for name in ("ours", "theirs"):
        project = projects(name)
        project.script("cp src/in out; cp src/in extra", writes=["out"])
        assert project.run("--store=../store") == FIRST


def test_the_cache_of_an_earlier_release_is_ignored(project, build):
    project.define(build("cp src/in out"))
    project.run()
    folder = project.root / ".waveplan/cache"
    shutil.rmtree(folder / "steps")
    (folder / "index-2").write_bytes(seal([{}, {}]))
    for path in list((folder / "entries").iterdir()):
        old = {"key": path.name, "work": {}, "kept": {}, "output": "old", "log": None}
        path.write_bytes(seal(old))
    project.shell("rm out")
    assert [project.run(), project.run()] == [FIRST, "hit"]
    assert project.read("out") == "one"


def test_the_journal_does_not_grow_with_the_files_read(project, build):
    for number in range(1000):
        project.write(f"src/{number}", str(number))
    project.define(build("cat src/* > out", reads=["src"]))
    sizes = []
    for _ in range(4):
        project.run()
        sizes.append((project.root / ".waveplan/journal.sqlite").stat().st_size)
    assert sizes[-1] - sizes[0] < 30_000


def test_old_runs_are_pruned(project):
    project.script("true")
    for _ in range(KEPT_RUNS + 10):
        project.run()
    assert (
        len(project.command("status", "--list", "--format=jsonl").stdout.splitlines()) == KEPT_RUNS
    )
    assert project.run() == "hit"


def test_a_result_that_no_cache_withdrew_is_no_hit_for_an_equal_step(project):
    script = "test -z $FAIL"
    fields = {"passThroughEnv": ["FAIL"]}
    project.define(cached("build", script, **fields), cached("twin", script, **fields))
    project.run_all("-j1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIL", "1")
        assert project.run_all("twin", "--no-cache") == {"twin": "failed"}
        assert project.run("build") == "failed"


def test_a_hit_keeps_its_log_if_the_cache_is_pruned_meanwhile(project, monkeypatch):
    project.script("echo hello")
    project.run()
    monkeypatch.setattr(Results, "mark_used", lambda *_: prune(str(project.root), 0))
    assert project.run() == "hit"
    assert project.command("logs", "build").stdout == "hello\n"


def forecasts(project):
    result = project.command("run", "--dry-run", "--format=jsonl")
    assert result.stderr == ""
    return [each["action"] for each in map(json.loads, result.stdout.splitlines())]


@pytest.mark.parametrize(
    ("first", "script", "expected"),
    [
        ({}, "cat out", "may run"),
        ({"writes": ["out"]}, "cat out", "run"),
        ({"writes": ["out"]}, "cat other", "cached"),
        ({"cache": True}, "cat other", "cached"),
        ({"cache": True}, "test ! -e new", "may run"),
        ({"writes": ["out"]}, "ls", "may run"),
    ],
)
def test_a_dry_run_promises_only_a_certain_hit(project, first, script, expected):
    project.write("other")
    steps = task("gen", "cp src/in out", **first), cached("build", script, needs=["gen"])
    project.define(*steps, cached("last", "true", needs=["build"]))
    project.run()
    project.write("src/in", "two")
    actions = forecasts(project)
    assert actions[:2] == ["run", expected]
    assert actions[2] == ("may run" if expected == "may run" else "cached")


def test_a_dry_run_counts_on_the_files_that_a_hit_would_restore(project):
    project.ignore("out")
    gen = cached("gen", "mkdir -p out; cp src/in out/a", writes=["out"])
    declared = {"observe": False, "reads": ["out/a"], "writes": []}
    project.define(gen, cached("build", "cat out/a", needs=["gen"], **declared))
    assert forecasts(project) == ["run", "run"]
    project.run()
    project.shell("rm -r out")
    assert forecasts(project) == ["cached", "cached"]
    assert project.run_all() == {"gen": "hit", "build": "hit"}
