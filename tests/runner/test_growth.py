"""Runs whose plans grow, with real processes."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from support import EXAMPLES
from support.runs import ends, flow, killed_at, launch, noting, plan, question, ran, task
from waveplan import answer, resume_run, run_plan
from waveplan.runner.local.journal import Journal

pytestmark = pytest.mark.usefixtures("write")


def adding(name, *steps, **fields):
    script = f'printf %s {shlex.quote(json.dumps(steps))} > "$WAVEPLAN_OUTPUT"'
    return noting(name, script, expand=True, **fields)


def stored():
    with closing(Journal(".waveplan/journal.sqlite")) as journal:
        return journal.read(None)


def test_dependant_waits_for_the_added_steps_at_any_depth():
    run_plan(plan(adding("a", adding("b", noting("c"))), noting("end", needs=["a"])))
    assert ran() == ["a", "b", "c", "end"]


def test_failure_of_added_steps_is_named_and_resume_repeats_only_them(write):
    steps = noting("x", "test -e go"), adding("b", noting("y", "test -e go"))
    run = run_plan(plan(adding("a", *steps), noting("end", needs=["a"])), jobs=1)
    assert ends(run.events)["a"].reason == '"a/x" and "a/b/y" failed'
    assert run.steps["end"] == "not-run"
    write("go", "")
    assert resume_run().status == "succeeded"
    assert sorted(ran()) == ["a", "b", "end", "x", "x", "y", "y"]


def test_optional_step_answers_for_those_that_it_adds():
    subject = plan(adding("a", task("x", "false"), optional=True), noting("end", needs=["a"]))
    assert run_plan(subject).status == "succeeded"
    assert ran() == ["a", "end"]


def test_mistake_fails_the_step_and_is_in_its_log(cli):
    run = run_plan(plan(adding("a", task("x", needs=["nothing"]))))
    assert run.steps == {"a": "failed"}
    assert '"nothing"' in ends(run.events)["a"].reason
    assert "<output of a>:1:" in cli("logs", "a").stdout


def test_added_question_names_the_base_digest(cli):
    subject = plan(adding("a", question("ok")), noting("end", needs=["a"]))
    assert run_plan(subject).steps == {"a": "waiting", "end": "not-run", "a/ok": "waiting"}
    assert ends(answer("a/ok", "yes").events)["a/ok"].details["baseDigest"] == subject.digest
    grown = json.loads(cli("status", "--plan").stdout)
    assert grown["baseDigest"] == subject.digest != grown["digest"]
    assert ran() == ["a", "end"]


def test_cached_step_adds_its_steps_again(cli):
    script = f"echo '{json.dumps([noting('x')])}' > $WAVEPLAN_OUTPUT"
    subject = plan(adding("a", cache=True) | {"run": script})
    run_plan(subject)
    run_plan(subject)
    assert ran() == ["x", "x"]
    assert "1 cached" in cli("status").stdout


def test_endless_loop_stops_at_the_default_depth(write, cli):
    write("again.sh", 'echo "[{id: n, run: [sh, again.sh], expand: true}]" > "$WAVEPLAN_OUTPUT"')
    run = run_plan(plan(task("n", ["sh", "again.sh"], expand=True)))
    assert len(run.steps) == 101
    assert "limit-exceeded" in ends(run.events)["/".join("n" * 101)].reason
    assert "101 steps: 100 succeeded, 1 failed" in cli("status").stdout


def test_huge_output_costs_no_memory():
    subject = plan(task("a", 'head -c 100000000 /dev/zero > "$WAVEPLAN_OUTPUT"', expand=True))
    tracemalloc.start()
    run = run_plan(subject)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "past the limit" in ends(run.events)["a"].reason
    assert peak < 10_000_000


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("is_after", [False, True])
def test_crash_at_any_moment_resumes_to_the_same_grown_plan(tmp_path, monkeypatch, is_after):
    inner = adding("b", noting("y", writes=["f"]), needs=["x"])
    subject = plan(
        adding("a", noting("x"), inner), adding("c", noting("z")), noting("end", needs=["a", "c"])
    )
    run_plan(subject, jobs=1)
    whole = stored().plan
    for number in count():
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        if not killed_at(number, is_after, lambda: run_plan(subject, jobs=1)):
            break
        done = {e.step for e in stored().events if e.attempt and e.status == "succeeded"}
        assert resume_run().status == "succeeded"
        assert stored().plan == whole
        assert all(ran().count(name.rpartition("/")[2]) == 1 for name in done)
    assert number >= 8


@pytest.mark.parametrize(
    ("example", "line"), [("packages", "discover/test-worker"), ("poll", "poll/again/again")]
)
def test_example(cli, example, line):
    shutil.copytree(EXAMPLES / example, "app")
    result = cli("run", "app/waveplan.yaml")
    assert result.exit_code == 0
    assert f"\n{line}: succeeded" in result.stdout


COPY = task("copy", "cp src gen", reads=["src"], writes=["gen"])


@pytest.mark.parametrize("added", [COPY, adding("deeper", COPY)])
def test_cache_key_covers_what_the_added_steps_of_a_need_wrote(write, added):
    use = task("use", "cat gen > $WAVEPLAN_OUTPUT", needs=["a"], reads=[], cache=True)
    results = []
    for text in "122":
        write("src", text)
        facts = ends(run_plan(plan(adding("a", added), use)).events)["use"].details
        results.append((facts["output"], "cached" in facts))
    assert results == [("1", False), ("2", False), ("2", True)]


@pytest.mark.parametrize(("need", "reads"), [("a", ["gen"]), ("a", []), ("between", ["gen"])])
def test_dry_run_promises_no_hit_behind_an_expansion(cli, write, need, reads):
    use = task("use", needs=[need], reads=reads, cache=True)
    write("src", "1")
    write("waveplan.yaml", flow(adding("a", COPY), task("between", needs=["a"]), use))
    cli("run")
    assert 'what it reads may change when "a" runs' in cli("run", "--dry-run").stdout


def test_dry_run_promises_no_hit_behind_an_expansion_that_is_cached(cli, write):
    write("src", "1")
    use = task("use", "cat gen", needs=["a"], cache=True)
    write("waveplan.yaml", flow(adding("a", COPY) | {"cache": True}, use))
    cli("run")
    first, second = cli("run", "--dry-run").stdout.splitlines()
    assert first.split() == ["a", "cached"]
    assert second.endswith('what it reads may change when "a" runs')


def test_added_step_that_asks_for_an_unknown_branch_fails_its_expander():
    run = run_plan(plan(adding("a", noting("deploy", when={"branch": ["main"]}))))
    assert "--branch in a new run" in ends(run.events)["a"].reason
    assert run.steps == {"a": "failed"}


def test_added_step_gets_the_branch_of_git():
    subprocess.run(["git", "init", "-q", "-b", "trunk"], check=True)
    run_plan(plan(adding("a", noting("deploy", when={"branch": ["trunk"]}))))
    assert ran() == ["a", "deploy"]


def test_line_ends_of_an_output_do_not_change_its_steps(write):
    subject, keys = plan(task("a", "cat list > $WAVEPLAN_OUTPUT", expand=True)), set()
    for end in ("\n", "\r\n"):
        Path("list").write_bytes(f"- id: b{end}  run: |{end}    true{end}".encode())
        run_plan(subject)
        keys.add(stored().plan.step("a/b").key)
    assert len(keys) == 1


def test_output_beyond_the_locale_gives_a_message(write):
    write("list", "[{id: b, run: [echo, café]}]")
    write("waveplan.yaml", flow(task("a", "cat list > $WAVEPLAN_OUTPUT", expand=True)))
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    printed, _ = launch("run", env=os.environ | locale).communicate()
    assert ("PYTHONUTF8=1" in printed) == (sys.platform != "darwin")  # which always has UTF-8
