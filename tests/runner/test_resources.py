"""A run on a machine that is short of something: CPUs, open files, or a disk that it can write."""

import json
import os
import resource
import shlex
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pytest

from support import COMMAND
from support.runs import (
    eventually,
    flow,
    is_gone,
    launch,
    noting,
    plan,
    question,
    ran,
    task,
    written,
)
from waveplan import FileError, answer, run_plan
from waveplan.report.trace import nested
from waveplan.runner.cache import results
from waveplan.runner.local import filesystems, journal, loop

pytestmark = pytest.mark.usefixtures("write")

JOURNAL = ".waveplan/journal.sqlite"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_number_of_slots_follows_cpu_affinity(write):
    write("waveplan.yaml", flow(task("a")))
    one = {min(os.sched_getaffinity(0))}
    output, _ = launch("run", preexec_fn=lambda: os.sched_setaffinity(0, one)).communicate()
    assert "1 step at a time" in output


def run_with_open_files(write, soft, hard, script):
    write("waveplan.yaml", flow(*(noting(f"s{n}", script) for n in range(60))))
    process = launch(
        "run",
        "-j60",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard)),
    )
    output, _ = process.communicate()
    assert (process.returncode, len(ran())) == (0, 60)
    assert "log incomplete" not in output
    return output


def test_the_soft_limit_on_open_files_is_raised(write):
    all_at_once = 'echo up; until [ "$(wc -l < ran)" -eq 60 ]; do sleep 0.2; done'
    assert "60 steps at a time" in run_with_open_files(write, 64, 512, all_at_once)


def test_no_more_steps_start_than_the_hard_limit_allows(write):
    assert "the limit on open files allows only" in run_with_open_files(write, 64, 64, "echo up")


@pytest.fixture
def commits(monkeypatch):
    """Gives the text of each write to the journal, and whether its commit waited for the disk."""
    writes, statements, opened = [], [], journal._open

    def note(statement):
        statements.append(statement)
        if statement.startswith(("INSERT INTO entries", "INSERT INTO answers")):
            level = next(each for each in reversed(statements) if "synchronous" in each)
            text = bytes.fromhex(statement.rpartition("x'")[2][:-2]).decode(errors="replace")
            writes.append((text, level.endswith("EXTRA")))

    def traced(path):
        db = opened(path)
        db.set_trace_callback(note)
        return db

    monkeypatch.setattr(journal, "_open", traced)
    return writes


def test_ends_and_answers_wait_for_the_disk_and_cache_hits_do_not(commits):
    cached = task("hit", reads=[], writes=[], cache=True)
    subject = plan(cached, task("pay", needs=["hit"]), question("ok", needs=["pay"]))
    run_plan(subject)
    commits.clear()
    run_plan(subject)
    answer("ok", "yes", resume=False)

    def is_durable(mark):
        return next(durable for text, durable in commits if mark in text)

    assert not is_durable('"step-finished","step:hit"')
    assert is_durable('"step-finished","step:pay"')
    assert is_durable("answeredBy")


def test_hits_share_a_write_that_comes_before_the_next_process(commits, write, monkeypatch):
    def chain(last):
        hits = [task(f"h{n}", needs=[f"h{n - 1}"] * (n > 0), cache=True) for n in range(5)]
        return plan(*hits, task("last", last, needs=["h4"], cache=True))

    run_plan(chain("true"))
    commits.clear()
    monkeypatch.setattr(loop, "_TICK_SECONDS", 600)
    run_plan(chain(f"{shlex.join(COMMAND)} status --format jsonl > seen"))
    [batch] = [text for text, _ in commits if '"step-finished","step:h' in text]
    assert batch.count('"cached":true') == 5
    seen = list(map(json.loads, Path("seen").read_text().splitlines()))
    assert sum("cached" in event for event in seen) == 5
    assert (seen[-1]["type"], seen[-1]["step"]) == ("attempt-started", "last")


def test_on_event_gets_a_hit_once_it_is_in_the_journal(commits):
    subject = plan(task("a", cache=True), task("b", needs=["a"], cache=True))
    run_plan(subject)
    commits.clear()
    saved = []

    def note(event):
        saved.append(any(f'"{event.type}","{event.id}"' in text for text, _ in commits))

    run_plan(subject, on_event=note)
    assert saved == [True] * 10


def test_a_start_is_in_the_journal_before_the_hit_restores_a_file(commits, monkeypatch):
    subject = plan(task("a", cache=True), task("b", "touch out", needs=["a"], cache=True))
    run_plan(subject)
    os.remove("out")
    commits.clear()
    last_writes = []
    monkeypatch.setattr(results, "restore", lambda *_: last_writes.append(commits[-1][0]))
    run_plan(subject)
    [text] = last_writes
    assert '"attempt-started","attempt:1:b"' in text


def test_a_step_that_ended_during_a_slow_hit_has_not_timed_out(monkeypatch):
    def outlast_the_step(*_):
        assert eventually(partial(is_gone, written("pid")))
        monkeypatch.setattr(loop.LocalRuntime, "_now_ns", lambda _: 3600 * 10**9)

    subject = plan(task("a", "echo $$ > pid", timeout="10m"), task("b", cache=True))
    run_plan(subject, jobs=2)
    os.remove("pid")
    monkeypatch.setattr(results.Results, "mark_used", outlast_the_step)
    assert run_plan(subject, jobs=2).steps == {"a": "succeeded", "b": "succeeded"}


def test_no_step_starts_if_its_start_finds_the_disk_full(monkeypatch):
    def append(self, run, events, *rest):
        saved(self, run, events, *rest)
        self.is_short_of_space |= any(event.step == "deploy" for event in events)

    subject = plan(task("hit", cache=True), noting("deploy", needs=["hit"]))
    run_plan(subject)
    saved = journal.Journal.append
    monkeypatch.setattr(journal.Journal, "append", append)
    monkeypatch.setattr("waveplan.runner.attempts.Attempts._new_processes", pytest.fail)
    with pytest.raises(FileError, match="the disk is full"):
        run_plan(subject)
    assert ran() == ["deploy"]


def test_a_journal_that_was_used_over_a_network_keeps_no_write_ahead_log(monkeypatch):
    def mode_after_a_run(is_local):
        monkeypatch.setattr(journal, "is_local", lambda _directory: is_local)
        assert run_plan(plan(task("a"))).status == "succeeded"
        with closing(sqlite3.connect(JOURNAL)) as db:
            return db.execute("PRAGMA journal_mode").fetchone()[0]

    assert list(map(mode_after_a_run, [True, False, True])) == ["wal", "delete", "delete"]


@pytest.mark.parametrize(
    ("directory", "kind"),
    [("/srv", "ext4"), ("/my home/a", "nfs4"), ("/my homework", "ext4"), ("/my home/t", "tmpfs")],
)
def test_a_directory_has_the_type_of_its_mount(directory, kind):
    mounts = (
        "/dev/sda / ext4 rw 0 0\nnas:/h /my\\040home nfs4 rw 0 0\nx /my\\040home/t tmpfs rw 0 0\n"
    )
    assert filesystems.file_system_type(directory, mounts) == kind


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    monkeypatch.chdir(disk)
    yield disk
    monkeypatch.chdir(tmp_path)
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("fault", ["mount -o remount,ro .", "cat /dev/zero > filler; true"])
@pytest.mark.parametrize("last", ["true", "kill -9 $PPID"])
def test_status_and_logs_need_no_writable_disk(small_disk, cli, fault, last):
    text = flow(task("a", "echo hi"), task("b", last, needs=["a"]))
    (small_disk / "waveplan.yaml").write_text(text)
    launch("run").communicate()
    # The watcher of a killed run has a file open for a moment longer.
    assert eventually(lambda: not subprocess.run(fault, shell=True, capture_output=True).returncode)
    assert "a  succeeded" in cli("status").stdout
    assert cli("status", "--list").exit_code == 0
    assert cli("logs", "a").stdout == "hi\n"


def test_status_shows_how_long_a_running_step_has_taken():
    start, *events = run_plan(plan(task("a"))).events
    earlier = (datetime.now(UTC) - timedelta(hours=2)).isoformat()
    running = [start.with_details({"startedAt": earlier}), *events[:2]]
    row = next(
        each for each in nested.render(running, unended="running") if each.startswith("  a ")
    )
    assert "+2h" in row or "+1h59m" in row
