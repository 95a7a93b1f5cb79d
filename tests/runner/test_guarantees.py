"""The guarantees of a run, against steps and readers that are awkward."""

import os
import py_compile
import signal
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.runs import ends, eventually, flow, is_gone, launch, plan, question, task, written
from waveplan import InputError
from waveplan.api.running import resume_run, run_plan
from waveplan.cli.progress.spool import Spool
from waveplan.runner.cache import scanner

pytestmark = pytest.mark.usefixtures("write")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

# `timeout` makes a process group of its own.
OTHER_GROUP = "timeout 60 sh -c 'echo $$ > pid; exec sleep 60' &"
STARTED = "until [ -s pid ]; do sleep 0.01; done"
SECRET = "hunterZq99"


@on_linux
@pytest.mark.parametrize("then", [STARTED, f"{STARTED}; echo > fail; wait"])
def test_other_groups_of_the_session_end_with_the_step(then):
    failing = task("b", "until [ -e fail ]; do sleep 0.01; done; false")
    steps = [task("a", f"{OTHER_GROUP} {then}"), *[failing] * ("fail" in then)]
    run_plan(plan(*steps, execution={"failFast": True}), jobs=2)
    assert eventually(lambda: is_gone(written("pid")))


@on_linux
def test_other_groups_of_the_session_end_when_the_runner_is_killed(write):
    write("waveplan.yaml", flow(task("a", f"{OTHER_GROUP} wait")))
    with launch("run") as runner:
        child = written("pid")
        runner.kill()
    assert eventually(lambda: is_gone(child))


def test_a_stalled_reader_stops_no_timeout_and_loses_no_line(write):
    slow = task("b", "echo $$ > pid; exec sleep 60", timeout="300ms", needs=["a"])
    write("waveplan.yaml", flow(task("a", "seq 200000"), slow))
    with launch("run") as runner:
        child = written("pid")
        assert eventually(lambda: is_gone(child))
        lines = runner.communicate()[0].splitlines()
    assert runner.returncode == 1
    assert [each[4:] for each in lines if each[:3] == "a |"] == list(map(str, range(1, 200001)))


def test_a_stalled_reader_stops_no_signal(write):
    write("waveplan.yaml", flow(task("a", "seq 100000; echo > up; sleep 60")))
    with launch("run") as runner:
        written("up")
        runner.send_signal(signal.SIGTERM)
        assert runner.wait(30) == 130


def test_what_a_reader_has_not_taken_costs_no_memory():
    reader, writer = os.pipe()
    spool = Spool(writer, on_error=pytest.fail)
    tracemalloc.start()
    for _ in range(256):
        spool.write(bytes(2**16))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with open(reader, "rb") as pipe, ThreadPoolExecutor() as pool:
        taken = pool.submit(pipe.read)
        spool.drain(None)
        os.close(writer)
        assert len(taken.result()) == 2**24
    assert peak < 2**22


@pytest.mark.parametrize("stale", ["tools.py", "helper.py"])
def test_a_call_runs_the_source_and_not_old_bytecode(write, stale):
    write("tools.py", "import helper\ndef f(): return helper.N + 1")
    write("helper.py", "N = 1")
    py_compile.compile(stale, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    write(stale, Path(stale).read_text().replace("1", "2"))
    run = run_plan(plan({"id": "a", "call": "tools:f"}))
    assert ends(run.events)["a"].details["output"] == "3"


def test_a_run_outlives_the_removal_of_its_folder(write, cli):
    def until(name):
        return f"echo > {name}-up; until [ -e {name} ]; do sleep 0.01; done"

    clean = task("clean", f"{until('zero')}; rm -rf .waveplan; {until('one')}; echo cleaned")
    write("waveplan.yaml", flow(clean, task("b", until("two"), needs=["clean"])))
    with launch("run") as runner:
        try:
            written("zero-up")
            runner.send_signal(signal.SIGSTOP)  # It would make the folder again at its next tick.
            write("zero", "")
            written("one-up")
            refusal = cli("run").stderr
            runner.send_signal(signal.SIGCONT)
            write("one", "")
            written("two-up")
            status = cli("status", "--list").stdout
        finally:
            runner.send_signal(signal.SIGCONT)
            for name in ("zero", "one", "two"):
                write(name, "")
        output = runner.communicate()[0]
    assert "in use by another waveplan (whose .waveplan has been removed)" in refusal
    assert "running" in status
    assert runner.returncode == 0
    assert output.count(".waveplan was removed") == 1
    assert cli("logs", "clean").stdout == "cleaned\n"


@pytest.mark.parametrize("later", [SECRET, ""])
def test_a_secret_in_the_name_of_a_file_is_stored_nowhere(write, monkeypatch, tmp_path, later):
    # The cache remembers a file only once it is older than a tick of the clock.
    monkeypatch.setattr(scanner, "_FINE_TICK_NS", -(10**9))
    monkeypatch.setenv("TOKEN", SECRET)
    make = 'mkdir -p out; echo 1 > "out/f_$T"; ln -s "f_$T" out/link'
    subject = plan(
        task("a", make, env={"T": "${{ secrets.t }}"}, writes=["out"]),
        task("b", "cp -R out copy", reads=["out"], writes=["copy"], cache=True),
        task("c", "test -e go", needs=["b"]),
        secrets={"t": {"fromEnv": "TOKEN"}},
    )
    run = run_plan(subject, store=str(tmp_path / "store"))
    assert ends(run.events)["b"].details["notStored"] == 'the name of a file holds the secret "t"'
    monkeypatch.setenv("TOKEN", later)
    write(f"out/f_{SECRET}", "2\n")
    with pytest.raises(InputError, match=r'"out/f_\*\*\*"'):
        resume_run()
    write(f"out/f_{SECRET}", "1\n")
    write("go", "")
    assert resume_run().status == "succeeded"
    stored = [each for name in (".waveplan", "store") for each in (tmp_path / name).rglob("*")]
    assert [
        each for each in stored if each.is_file() and SECRET.encode() in each.read_bytes()
    ] == []


@pytest.fixture
def ignoring_children():
    previous = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    yield
    signal.signal(signal.SIGCHLD, previous)


def test_a_failure_is_seen_though_sigchld_was_ignored(ignoring_children):
    assert ends(run_plan(plan(task("a", "exit 3"))).events)["a"].reason == "exited with status 3"
    assert signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN


def test_a_thread_that_cannot_restore_sigchld_starts_nothing(ignoring_children):
    with ThreadPoolExecutor() as pool, pytest.raises(InputError, match="ignores SIGCHLD"):
        pool.submit(run_plan, plan(task("a", "touch ran"))).result()
    assert not Path("ran").exists()


def test_the_log_of_a_hit_is_masked_for_the_secrets_of_this_run(write, monkeypatch, cli):
    show = task("a", "cat in", reads=[write("in", f"<{SECRET}>\n")], cache=True)
    write("waveplan.yaml", flow(show, secrets={"t": {"fromEnv": "TOKEN"}}))
    monkeypatch.delenv("TOKEN", raising=False)
    cli("run")
    monkeypatch.setenv("TOKEN", SECRET)
    output = cli("run").stdout
    assert "1 cached" in output
    assert "a | <***>" in output
    assert cli("logs", "a").stdout == "<***>\n"


def test_the_refusal_of_an_answer_shows_no_secret(write, monkeypatch, cli):
    monkeypatch.setenv("TOKEN", SECRET)
    steps = task("a", "mkdir out", writes=["out"]), question("ok", needs=["a"])
    run_plan(plan(*steps, secrets={"t": {"fromEnv": "TOKEN"}}))
    assert 'holds the secret "t"' in cli("answer", "ok", SECRET).stderr
    write(f"out/{SECRET}", "")
    assert '"out/***" is new' in cli("answer", "ok", "yes").stderr


def test_no_file_is_written_through_a_link_in_place_of_the_reserve(write):
    write("mine", "text")
    os.mkdir(".waveplan")
    os.symlink("../mine", ".waveplan/journal.sqlite-reserve")
    with pytest.raises(InputError, match="reserve: this is a link"):
        run_plan(plan(task("a")))
    assert Path("mine").read_text() == "text"


def test_a_step_that_empties_the_temporary_folder_ends_when_the_runner_is_killed(write, tmp_path):
    (tmp_path / "tmp").mkdir()
    write("waveplan.yaml", flow(task("a", 'rm -r "$TMPDIR"/*; echo $$ > pid; exec sleep 600')))
    with launch("run", env=os.environ | {"TMPDIR": str(tmp_path / "tmp")}) as runner:
        child = written("pid")
        runner.kill()
    assert eventually(lambda: is_gone(child))
