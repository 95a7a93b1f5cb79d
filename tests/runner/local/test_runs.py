"""Whole runs through the library, with real processes."""

import os
import shutil
import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT
from support.runs import ends, flow, killed_at, noting, plan, ran, task
from waveplan import FileError, InputError, simulate_plan
from waveplan.api.running import resume_run, run_plan
from waveplan.runner.local.journal import Journal

JOURNAL = Path(".waveplan/journal.sqlite")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("is_after", [False, True])
def test_crash_at_any_journal_write_loses_nothing(tmp_path, monkeypatch, cli, is_after):
    subject = plan(
        noting("a", 'echo 7 > "$WAVEPLAN_OUTPUT"; echo a > out', writes=["out"]),
        noting("b", "test -e tried || { touch tried; false; }", attempts=2, needs=["a"]),
        noting("c", "echo c >> out", needs=["a"], reads=["out"], writes=["out"]),
        noting("d", 'test "$A" = 7', needs=["a", "b", "c"], env={"A": "${{ steps.a.output }}"}),
    )
    for number in count():
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        if not killed_at(number, is_after, lambda: run_plan(subject, jobs=2)):
            break
        with closing(Journal(str(JOURNAL))) as journal:
            stored = journal.read(None)
        done = [name for name, end in ends(stored.events).items() if end.status == "succeeded"]
        assert set(ran()) <= {event.step for event in stored.events}
        assert (stored.status or "interrupted") in cli("status").stdout
        run = resume_run()
        assert set(run.steps.values()) == {"succeeded"}
        assert [event.seq for event in run.events] == list(range(len(run.events)))
        assert [ran().count(name) for name in done if name != "b"] == [1] * len({*done} - {"b"})
        assert not {event.step for event in run.events[len(stored.events) :]} & {*done}
    assert number >= 4


def test_resume_keeps_the_plan_and_the_parameters(write, cli):
    second = noting(
        "b", 'test -e go; echo "$P" > got', needs=["a"], env={"P": "${{ parameters.p }}"}
    )
    write("waveplan.yaml", flow(noting("a"), second, parameters={"p": {}}))
    assert cli("run", "--set", "p=first").exit_code == 1
    write("waveplan.yaml", "broken: [")
    write("go", "")
    assert cli("resume", "--allow-changes").exit_code == 0
    assert ran() == ["a", "b", "b"]
    assert Path("got").read_text() == "first\n"


@pytest.mark.parametrize("name", ["src/in", "src/new", "out"])
def test_resume_refuses_files_that_changed(write, name):
    write("src/in", "1")
    build = task("a", "cp src/in out", reads=["src"], writes=["out"])
    run_plan(plan(build, task("b", "false", needs=["a"])))
    write(name, "2")
    with pytest.raises(InputError, match=f'cannot continue: "{name}"'):
        resume_run()


def test_resume_takes_files_as_a_cancelled_step_left_them(write):
    tidy = "trap 'echo late >> out; exit' TERM; test -e go || { echo > up; sleep 60 & wait; }"
    steps = (
        task("a", "echo a > out", writes=["out"]),
        task("b", tidy, needs=["a"], writes=["out"]),
        task("c", "until [ -e up ]; do sleep 0.01; done; test -e go"),
    )
    run_plan(plan(*steps, execution={"failFast": True}), jobs=2)
    write("go", "")
    assert resume_run().status == "succeeded"


def test_second_run_comes_from_the_cache(write):
    write("in", "1")
    subject = plan(noting("a", "cp in out", reads=["in"], writes=["out"], cache=True))
    run_plan(subject)
    os.remove("out")
    assert ends(run_plan(subject).events)["a"].details["cached"] is True
    assert Path("out").read_text() == "1"
    run_plan(subject, cache=False)
    assert ran() == ["a", "a"]
    write("in", "2")
    assert ends(run_plan(subject).events)["a"].details["cacheMiss"] == '"in" changed'


def test_killed_step_is_not_cached(write):
    subject = plan(noting("a", "kill -9 $$", reads=[write("in", "")], cache=True))
    run_plan(subject)
    assert run_plan(subject).status == "failed"


def test_observer_sees_each_event_and_cannot_damage_the_run(write, caplog):
    seen = []

    def observe(event):
        seen.append((event, ran()))
        raise RuntimeError("broken")

    run = run_plan(plan(noting("a")), on_event=observe)
    assert run.status == "succeeded"
    assert tuple(event for event, _ in seen) == run.events
    assert [event.type for event, done in seen if not done][-1] == "attempt-started"
    assert "broken" in caplog.text


def test_run_works_outside_the_main_thread(write):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(run_plan, plan(task("a"))).result().status == "succeeded"


def test_ctrl_c_stops_the_steps_and_then_reaches_the_caller(write, cli):
    with pytest.raises(KeyboardInterrupt):
        run_plan(plan(task("a", "kill -INT $PPID; sleep 60")))
    assert "1 cancelled" in cli("status").stdout


def test_logs_cost_no_memory(write, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    script = r"printf '\377'; head -c 100000000 /dev/zero"
    subject = plan(task("a", script), secrets={"t": {"fromEnv": "TOKEN"}})
    run_plan(plan(task("imports")))
    tracemalloc.start()
    run_plan(subject)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    log = Path(".waveplan/logs/2/0.1.log")
    assert log.stat().st_size == 100_000_001
    assert peak < 5_000_000
    log.unlink()


@st.composite
def random_plans(draw):
    steps, failing = [], []
    if has_service := draw(st.booleans()):
        failing += ["server"] * (fails := draw(st.booleans()))
        run, ready = ("false", "false") if fails else ("sleep 60", "true")
        steps.append(task("server", run, service=True, ready=ready))
    for name in "abcde":
        needs = (
            draw(st.lists(st.sampled_from([s["id"] for s in steps]), unique=True)) if steps else []
        )
        failing += [name] * (fails := draw(st.booleans()))
        step = task(name, "false" if fails else "true", needs=needs, optional=draw(st.booleans()))
        conditions = [{}, {}, {"branch": ["main"]}, {"branch": ["other"]}]
        conditions += [{f"steps.{need}.status": ["failed", "skipped"]} for need in needs]
        if when := draw(st.sampled_from(conditions)):
            step["when"] = when
        if draw(st.integers(0, 3)) == 0:
            step["manual"] = True
        steps.append(step | {"priority": draw(st.integers(0, 1))})
    if has_service:  # One that nothing needs would stay up for ever.
        steps.append(task("client", needs=["server"]))
    # With failFast and several slots, what is cancelled depends on real time.
    slots, fail_fast = draw(st.sampled_from([(1, True), (3, False)]))
    execution = {"concurrency": {"maxParallel": slots}, "failFast": fail_fast}
    return plan(*steps, execution=execution), failing


@settings(max_examples=30)
@given(random_plans())
def test_run_and_simulate_give_the_same_statuses(tmp_path_factory, case):
    subject, failing = case
    real = run_plan(subject, workspace=tmp_path_factory.mktemp("run"), branch="main")
    simulated = simulate_plan(subject, branch="main", fail=failing)
    assert real.steps == simulated.steps
    assert real.status == simulated.status


def fill_disk_after_first_write(monkeypatch, has_room):
    append, numbers = Journal._append, count()

    def limited(journal, *arguments):
        if next(numbers) and not has_room():
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            with journal._explained():
                raise error
        append(journal, *arguments)

    monkeypatch.setattr(Journal, "_append", limited)


def test_full_disk_stops_the_run_and_loses_no_finished_step(write, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk_after_first_write(patch, lambda: not os.path.exists(f"{JOURNAL}-reserve"))
        with pytest.raises(FileError, match="the disk is full"):
            run_plan(plan(noting("a"), noting("b", needs=["a"])))
    assert ran() == ["a"]
    assert resume_run().status == "succeeded"
    assert ran() == ["a", "b"]


def test_nothing_starts_that_the_journal_cannot_hold(write, cli, monkeypatch):
    fill_disk_after_first_write(monkeypatch, lambda: False)
    write("waveplan.yaml", flow(noting("a"), noting("b", needs=["a"])))
    result = cli("run")
    assert result.exit_code == 1
    assert "the disk is full" in result.stderr
    assert ran() == ["a"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"no database" * 100,
        lambda content: content[:5000],
        lambda content: content.replace(b'"step-finished"', b'"step-vanished"'),
    ],
)
def test_damaged_journal_is_named_and_left_as_it_is(write, cli, damage):
    run_plan(plan(task("a", "false")))
    JOURNAL.write_bytes(content := damage(JOURNAL.read_bytes()))
    for command in ("status", "resume"):
        result = cli(command)
        assert result.exit_code == 2
        assert "journal.sqlite: the journal is damaged" in result.stderr
    assert JOURNAL.read_bytes() == content


def test_newer_journal_is_refused(write):
    run_plan(subject := plan(noting("a")))
    with closing(sqlite3.connect(JOURNAL)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"format version 99.*upgrade waveplan"):
        run_plan(subject)
    assert ran() == ["a"]


def test_journal_of_release_0_2_can_be_resumed(write):
    write("go", "")
    JOURNAL.parent.mkdir()
    shutil.copy(ROOT / "tests/fixtures/released/0.2/journal.sqlite", JOURNAL)
    assert resume_run().status == "succeeded"
    assert ran() == ["ship-7-production"]


def test_question_that_release_0_3_left_waiting_can_be_answered(write, cli):
    released = ROOT / "tests/fixtures/released/0.3"
    write("waveplan.yaml", (released / "tasks.yaml").read_text())
    Path(write("page", "page\n")).chmod(0o644)
    JOURNAL.parent.mkdir()
    shutil.copy(released / "journal.sqlite", JOURNAL)
    result = cli("answer", "approve", "yes")
    assert (result.exit_code, ran()) == (0, ["ship-now"]), result.output


def test_resume_judges_again_what_depends_on_a_repeated_step(write):
    def after(*statuses):
        return {"needs": ["deploy"], "when": {"steps.deploy.status": list(statuses)}}

    steps = (
        noting("deploy", "test -e go"),
        noting("tidy", **after("succeeded", "failed")),
        noting("rollback", **after("failed")),
        noting("log", needs=["rollback"]),
        noting("page", "test -e go", needs=["log"]),
    )
    run_plan(plan(*steps))
    write("go", "")
    write("ran", "")
    run = resume_run()
    assert ran() == ["deploy", "tidy"]
    assert {run.steps[name] for name in ("rollback", "log", "page")} == {"skipped"}


def test_the_library_takes_paths_as_its_other_calls_do(write, tmp_path):
    write("p.yaml", 'providers: [{name: hi, version: "1", run: ["true"]}]')
    added = '[{id: b, uses: {provider: hi, version: "1"}}]'
    grow = task("a", f"echo '{added}' > $WAVEPLAN_OUTPUT", expand=True, reads=[], cache=True)
    for providers in ("p.yaml", [tmp_path / "p.yaml"]):
        run = run_plan(plan(grow), store=tmp_path / "store", providers=providers)
        assert run.steps["a/b"] == "succeeded"
    assert len(os.listdir("store/entries")) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"parameters": {"p": 3}}, 'parameter "p" must be text'),
        ({"workspace": "a\0"}, "a NUL character"),
        ({"store": "a\0"}, "a NUL character"),
    ],
)
def test_the_library_refuses_a_wrong_argument(write, arguments, message):
    with pytest.raises(InputError, match=message):
        run_plan(plan(task("a"), parameters={"p": {"default": ""}}), **arguments)


def test_a_manual_step_that_is_left_out_needs_no_branch(tmp_path_factory):
    subject = plan(task("a"), task("b", manual=True, when={"branch": ["main"]}))
    run = run_plan(subject, workspace=tmp_path_factory.mktemp("outside-git"))
    assert run.steps == {"a": "succeeded", "b": "skipped"}


def test_the_file_lists_of_deleted_runs_go_with_them(write, cli, monkeypatch):
    def stored_lists():
        with closing(sqlite3.connect(JOURNAL)) as db:
            return db.execute("SELECT count(*) FROM listings").fetchone()[0]

    write("waveplan.yaml", flow(task("a", reads=["src"])))
    monkeypatch.setattr("waveplan.runner.local.backend.KEPT_RUNS", 2)
    monkeypatch.setattr("waveplan.runner.local.backend._PRUNE_EVERY", 1)
    monkeypatch.setattr("waveplan.runner.local.journal._SPARED_LISTING_BYTES", 0)
    for size in range(20, 24):
        for number in range(size):
            write(f"src/{number}", "")
        cli("run")
    assert stored_lists() == 2
    monkeypatch.setattr("waveplan.runner.local.journal._SPARED_LISTING_BYTES", 2**20)
    cli("prune", "--keep", "1")
    assert stored_lists() == 1
    assert cli("status", "--files", "a").stdout.count("src/") == 23
