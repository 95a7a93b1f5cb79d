"""What a hit requires of a step that has only `cache: true`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.caching import FIRST, NOT_OWN, cached, tree
from support.runs import question, task
from waveplan.runner.cache import results, states

SCRIPT = "printf '#!%s\\necho hi\\n' $PWD/shell > tool; chmod +x tool; cp /bin/sh shell"


@pytest.mark.parametrize(
    ("setup", "script", "edit", "verdict"),
    [
        ("", "cat src/in", "echo two > src/in", '"src/in" changed'),
        ("", "cat src/in", "rm src/in", "failed"),
        ("", "cat src/in", "chmod +x src/in", 'the mode of "src/in" changed'),
        ("", "cat src/in", "chmod 600 src/in; touch src/in src/new README", "hit"),
        ("", "test -s src/in", "echo two > src/in", '"src/in" changed'),
        ("echo a > ../a", "cat ../a", "echo b > ../a", '"../a" changed'),
        ("ln -s src l; cp -R src s", "cat l/in", "ln -sfn s l", '"l" changed'),
        (SCRIPT, "./tool", "echo >> shell", '"shell" changed'),
        ("", "test -e a/b || true", "mkdir a; touch a/b", '"a/b" is new'),
        ("", "test -e ../rc || true", "touch ../rc", '"../rc" is new'),
        ("", "echo src/*", "touch src/new", '"src/new" is new'),
        ("touch src/a", "echo src/*", "rm src/a", '"src/a" is gone'),
        ("", "echo src/*", "echo two > src/in", "hit"),
        ("", "mv src t; cat t/*; mv t src", "touch src/new", '"src/new" is new'),
        ("mkdir src/d", "mv src t; ls -R t; mv t src", "touch src/d/new", '"src/d/new" is new'),
        ("", "echo src/* > src/list", "rm src/list", "hit"),
        ("", "echo ../*", "touch ../neighbour", "hit"),
        ("", "echo a > ../a", "true", "hit"),
        ("", "echo a > ../a", "echo b > ../a", '"../a" changed'),
        ("", "echo a > ../a", "rm ../a", '"../a" is gone'),
        ("", "cat /proc/uptime /etc/passwd; head -c1 /dev/urandom", "true", "hit"),
        ("mkdir out", "echo a > out/a", "rm -r out", "failed"),
        ("", "echo a > out", "echo mine > out", f'"out" {NOT_OWN}'),
        ("", "rm -f out", "echo mine > out", f'"out" {NOT_OWN}'),
        ("", "mkdir -p d; echo a > d/a", "echo mine > d/notes", "hit"),
        ("", "ls -R src", "mkdir src/__pycache__; touch src/__pycache__/a", "hit"),
        ("truncate -s 20M big", "test -s big", "truncate -s 21M big", '"big" changed'),
    ],
)
def test_what_a_hit_requires(project, setup, script, edit, verdict):
    project.shell(setup)
    project.script(script)
    assert [project.run(), project.run()] == [FIRST, "hit"]
    project.shell(edit)
    assert project.run() == verdict


def test_a_hit_restores_outputs_that_are_not_declared(project):
    project.script("mkdir -p a/empty; cp src/in a/t; mv a/t a/b; chmod 750 a/b; ln -sf b a/link")
    project.run()
    first = tree(project.root)
    project.shell("rm -r a")
    assert project.run() == "hit"
    assert tree(project.root) == first


def test_switching_branches_and_back_is_a_hit(project):
    project.script("rm -rf dist; mkdir dist; cp src/in dist/$(cat src/in)")
    verdicts = []
    for text in ("one", "two", "one", "two"):
        project.write("src/in", text)
        verdicts.append(project.run())
        assert os.listdir(project.root / "dist") == [text]
    assert verdicts[2:] == ["hit", "hit"]


def test_the_entry_that_hit_last_is_read_first(project, monkeypatch):
    project.script("cp src/in out")
    for text in ("one", "two", "three", "one"):
        project.write("src/in", text)
        project.run()
    decoded, decode = [], results.decode
    monkeypatch.setattr(results, "decode", lambda *given: decoded.append(given) or decode(*given))
    assert (project.run(), len(decoded)) == ("hit", 1)


def test_a_hit_leaves_an_empty_directory_of_someone_else(project):
    project.script("mkdir -p d; rm -f d/*.js; touch d/$(cat src/in).js")
    for text in ("one", "two"):
        project.write("src/in", text)
        project.run()
    project.shell("mkdir d/mine")
    project.run()
    assert (project.root / "d/mine").is_dir()


def test_what_an_earlier_command_emptied_says_nothing_of_a_new_one(project):
    def run(command, text):
        project.script(f"{command}; cp src/in d/$(cat src/in)")
        project.write("src/in", text)
        project.run()

    for text in ("one", "two"):
        run("rm -rf d; mkdir d", text)
    project.shell("rm -r d")
    for text in ("one", "two", "one"):
        run("mkdir -p d; ls d > /dev/null", text)
    assert sorted(os.listdir(project.root / "d")) == ["one", "two"]


def test_a_script_that_empties_its_directory_does_so_after_one_that_did_not(project):
    project.script("sh build.sh")
    for script in ("rm -rf d; mkdir d; touch d/a", "mkdir -p d; touch d/b") * 2:
        project.write("build.sh", script)
        project.run()
        assert (project.root / "d/b").exists() == ("d/b" in script)


def test_a_file_that_a_new_command_reads_is_no_longer_its_output(project):
    project.script("echo a > data")
    project.run()
    project.script("cat data")
    project.run()
    project.shell("rm data")
    assert project.run() == "failed"


@pytest.mark.parametrize(
    ("setup", "script", "reason"),
    [
        ("", "sed -i s/one/ONE/ src/in", 'it changed "src/in", which it also read'),
        ("", "echo more >> src/in", 'it changed "src/in", which it also read'),
        ("", "rm src/in", 'it deleted "src/in", which it had not made'),
        ("git init -q", "git add src", 'it changed ".git/index"'),
        ("", "sleep 60 &", "it left background processes"),
        ("", "echo $TMPDIR/a > $WAVEPLAN_OUTPUT", "its output names a file in its temporary"),
    ],
)
def test_what_is_not_stored(project, setup, script, reason):
    project.shell(setup)
    project.script(script)
    project.run()
    assert project.unstored.startswith(reason)


def test_declared_reads_still_count(project):
    project.script("true", reads=["src"])
    project.run()
    project.write("src/in", "two")
    assert project.run() == '"src/in" changed'


def test_what_a_need_wrote_counts_only_if_it_was_used(project):
    project.define(
        cached("gen", "cp src/in a; echo same > b"),
        cached("a", "cat a", needs=["gen"]),
        cached("b", "cat b", needs=["gen"]),
    )
    project.run_all()
    project.write("src/in", "two")
    assert project.run_all() == {"gen": '"src/in" changed', "a": '"a" changed', "b": "hit"}


def test_a_call_misses_when_a_module_from_elsewhere_changes(project, projects):
    library = projects("library")
    library.write("chat.py", "def post(): return 1")
    env = {"PYTHONPATH": str(library.root)}
    project.define({"id": "build", "call": "chat:post", "cache": True, "env": env})
    assert [project.run(), project.run()] == [FIRST, "hit"]
    library.write("chat.py", "def post(): return 22")
    assert project.run().endswith('chat.py" changed')


def test_each_step_has_a_temporary_directory_of_its_own(project):
    script = 'test -z "$(ls -A $TMPDIR)"; touch $TMPDIR/a; mktemp'
    project.define(cached("a", script), cached("b", f"{script} -u", needs=["a"]))
    assert project.run_all() == {"a": FIRST, "b": FIRST}
    assert project.run_all() == {"a": "hit", "b": "hit"}


def test_a_setting_adds_to_the_caches_of_tools(project):
    project.write("waveplan.toml", 'tool-caches = [".tox"]')
    project.script("mkdir -p .tox; touch .tox/a; cat .tox/*")
    project.run()
    project.shell("echo new > .tox/b; echo new > .tox/a")
    assert project.run() == "hit"


def test_status_lists_the_files_of_a_run_and_of_a_hit(project):
    project.script("cp src/in out; rm -f old")
    for _ in range(2):
        project.run()
        lines = project.command("status", "--files", "build").stdout.splitlines()
        assert {"read     src/in", "wrote    out", "deleted  old"} <= set(lines)
        assert f"read     {os.path.realpath(shutil.which('cp'))}" in lines


@pytest.mark.parametrize("writer", [{"cache": True}, {"writes": ["gen"]}])
def test_a_missing_dependency_is_reported(project, writer):
    project.define(task("gen", "cp src/in gen", **writer), cached("build", "cat gen"))
    project.run("--jobs=1")
    assert 'add "gen" to the "needs" of "build"' in project.stderr


@pytest.mark.parametrize(
    "fields", [{"needs": ["gen"]}, {"needs": ["middle"]}, {"reads": ["gen"]}, {"run": "cat src/in"}]
)
def test_no_dependency_is_missing_between_ordered_or_unrelated_steps(project, fields):
    project.define(
        cached("gen", "cp src/in gen", writes=["gen"]),
        task("middle", needs=["gen"]),
        cached("build", "cat gen") | fields,
    )
    assert project.run("--jobs=1") == FIRST
    assert "warning" not in project.stderr


@pytest.mark.parametrize("name", ["src/in", "out"])
@pytest.mark.parametrize("runs", [1, 2], ids=["run", "hit"])
def test_an_approval_covers_the_observed_files(project, name, runs):
    project.define(cached("build", "cp src/in out"), question("go", needs=["build"]))
    for _ in range(runs):
        project.run()
    project.write(name, "two")
    refusal = project.command("answer", "go", "yes")
    assert refusal.exit_code == 2
    assert f'"{name}" changed' in refusal.stderr
    project.write(name, "one")
    assert project.command("answer", "go", "yes").exit_code == 0


def test_a_dry_run_allows_for_the_steps_before(project):
    project.define(cached("build", "cp src/in a"), cached("pack", "cp a b", needs=["build"]))

    def forecast():
        lines = project.command("run", "--dry-run", "--format=jsonl").stdout.splitlines()
        return [each.get("reason") or each["action"] for each in map(json.loads, lines)]

    project.run()
    project.shell("rm a")
    assert forecast() == ["cached", "cached"]
    assert not (project.root / "a").exists()
    project.run()
    project.write("src/in", "two")
    assert forecast() == ['"src/in" changed', 'what it reads may change when "build" runs']


MAKEFILE = """\
all: obj/a obj/b ; cat $^ > $@
obj/%: src/% | obj ; cat $< header > $@
obj: ; mkdir $@
"""


@pytest.fixture
def made(project):
    """A project that make has built. Its Makefile does not know that `header` is an input."""
    if not shutil.which("make"):
        pytest.skip("needs make")
    project.write("Makefile", MAKEFILE)
    project.shell("echo a > src/a; echo b > src/b; echo h > header")
    project.script("make -r")
    assert [project.run(), project.run()] == [FIRST, "hit"]
    project.shell("touch -t 200101010000 src/*; touch -t 200201010000 obj/* all")
    return project


def test_an_incremental_build_is_restored_whole(made):
    made.write("src/a", "A\n")
    assert [made.run(), made.run()] == ['"src/a" changed', "hit"]
    built = tree(made.root)
    made.shell("rm -r obj all")
    assert made.run() == "hit"
    assert tree(made.root) == built
    made.write("src/a", "a\n")
    assert made.run() == "hit"
    assert made.read("all") == "a\nh\nb\nh\n"


def test_the_inputs_of_what_an_incremental_build_skipped_still_count(made):
    made.shell("rm all")
    made.shell("echo >> Makefile")
    made.run()
    made.shell("rm -r obj all; echo H > header")
    assert made.run() == '"header" changed'


def test_what_an_incremental_tool_failed_to_rebuild_is_never_restored(made):
    made.write("header", "H\n")
    made.run()
    made.shell("rm -r obj all")
    made.run()
    assert made.read("all") == "a\nH\nb\nH\n"


def test_nor_is_what_it_kept_from_another_command(made):
    made.script("make -r -s")
    made.run()
    made.shell("rm -r obj all")
    assert made.run() != "hit"


# A tool with a cache of its own, which goes by the whole seconds of a file's time.
BY_TIME = """
mkdir -p __pycache__
[ "$(stat -c %Y src/in)" = "$(cat __pycache__/time)" ] || { grep one src/in; $HOOK; }
stat -c %Y src/in > __pycache__/time
"""
MISSED = 'it may have missed the last edit of "src/in"; touch that file'


def test_an_edit_in_the_same_second_that_a_tool_missed_is_not_stored(project):
    project.script(BY_TIME, env={"HOOK": "true"})
    project.shell("touch -d tomorrow src/in")
    assert [project.run(), project.run()] == [FIRST, "hit"]
    project.shell("touch -r src/in ../time; echo two > src/in; touch -r ../time src/in")
    for _ in range(2):
        project.run()
        assert project.unstored == MISSED
    project.shell("touch src/in")
    assert project.run() == "failed"


def test_an_edit_during_the_run_that_a_tool_missed_is_not_stored(project):
    project.shell("mkfifo ../gate; touch -d yesterday src/in")
    project.script(BY_TIME, env={"HOOK": "cat ../gate"})
    edit = "exec 3> ../gate; echo two > src/in"
    with subprocess.Popen(["sh", "-c", edit], cwd=project.root):
        project.run()
    project.run()
    assert project.unstored == MISSED
    project.shell("touch -d tomorrow src/in")
    assert project.run() == "failed"


def test_a_run_of_the_last_failures_is_not_stored(project):
    project.script('echo pytest "$@"')
    project.run("build", "--", "--lf")
    assert project.unstored == '"--lf" makes it depend on an earlier run'


def test_logs_and_files_come_from_the_last_run_of_the_step(project):
    project.define(cached("build", "cat src/in"), task("other"))
    project.run("build")
    project.run_all("other")
    assert project.command("logs", "build").stdout == "one"
    assert "src/in" in project.command("status", "--files", "build").stdout


def test_a_miss_blames_no_file_for_a_listing_in_an_older_form(project, monkeypatch):
    project.script("cp src/in out", reads=["src"])
    with monkeypatch.context() as older:
        older.setattr(states, "pack", lambda files: [json.dumps(files).encode()])
        project.run()
    assert project.run() == "its entry is no longer in the cache"


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs shared memory")
def test_a_file_in_shared_memory_is_an_input_and_a_semaphore_is_not(project):
    with TemporaryDirectory(dir="/dev/shm") as directory:
        data = Path(directory, "data")
        data.write_text("one")
        lock = "import multiprocessing; multiprocessing.get_context('fork').Lock()"
        project.script(f'cat {data}; {sys.executable} -c "{lock}"')
        assert [project.run(), project.run()] == [FIRST, "hit"]
        data.write_text("two")
        assert project.run() == f'"{data}" changed'
