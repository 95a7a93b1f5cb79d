"""`run --watch`. To show that something starts no run, a test checks the cause of the next one."""

import os
import signal
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from support.runs import eventually, flow, is_gone, launch, noting, ran, task, written
from waveplan.runner.observer import Observer
from waveplan.runner.watch import Watch

WAITING = "watching for changes; Ctrl-C stops\n"


class Watcher:
    def __init__(self, process):
        self.process = process

    def next_run(self):
        """What it prints until it waits again."""
        lines = []
        for line in self.process.stdout:
            lines.append(line)
            if line.endswith(WAITING):
                return "".join(lines)
        raise AssertionError("".join(lines))

    def cause(self):
        return self.next_run().partition("running again, because ")[2].partition(" changed\n")[0]


@contextmanager
def watching(*arguments):
    with launch("run", "--watch", *arguments) as process:
        try:
            yield Watcher(process)
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    assert process.returncode == 130


def save(name, text):
    """As an editor does."""
    Path(f"{name}~").write_text(text)
    os.replace(f"{name}~", name)


@pytest.mark.parametrize("cache", [False, True])
def test_only_an_input_starts_a_run(write, cache):
    write("src/a", "1")
    build = task("build", "mkdir -p out; cat src/* > out/all", cache=cache)
    write("waveplan.yaml", flow(build, noting("test", "cat out/all ran", needs=["build"])))
    with watching() as watcher:
        watcher.next_run()
        write("unread", "")
        save("src/a", "2")
        assert watcher.cause() == '"src/a"'
        save("src/b", "3")
        assert watcher.cause() == '"src/b"'
        os.remove("src/b")
        assert watcher.cause() == '"src/b"'
        save("src/a", "4")
        assert watcher.cause() == '"src/a"'
    assert (Path("out/all").read_text(), ran()) == ("4", ["test"] * 5)


def test_a_signal_ends_it_while_only_internal_files_change(write):
    write("waveplan.yaml", flow(task("a")))
    with watching() as watcher:
        watcher.next_run()

        def has_ended_after_a_write():
            write(".waveplan/other", "text")
            return watcher.process.poll() is not None

        watcher.process.terminate()
        assert eventually(has_ended_after_a_write)


def test_a_workspace_inside_a_git_directory_gets_events(write):
    write(".git/trees/one/a", "1")
    looks = []

    def changed_sources():
        """There is a look before the watching and one at its start. A third needs an event."""
        looks.append(None)
        save(".git/trees/one/a", "2")
        return ["a"] if len(looks) > 2 else []

    with closing(Watch(os.path.realpath(".git/trees/one"), ())) as watch:
        assert watch.wait(changed_sources, Observer(), []) == ["a"]


def test_a_hit_has_the_inputs_of_its_entry(write, cli):
    write("a", "1")
    write("waveplan.yaml", flow(task("copy", "cat a > b", cache=True)))
    cli("run")
    with watching() as watcher:
        assert "cached" in watcher.next_run()
        save("a", "2")
        assert watcher.cause() == '"a"'


@pytest.mark.parametrize("observe", [True, False])
def test_an_edit_during_the_run_is_not_lost(write, observe):
    write("a", "old\n")
    os.mkfifo("../gate")
    script = "cat a >> ran; grep -q new ran || cat ../gate"
    write("waveplan.yaml", flow(task("slow", script, observe=observe, writes=["ran"])))
    with watching() as watcher:
        with open("../gate", "w"):
            save("a", "new\n")
        watcher.next_run()
        assert watcher.cause() == '"a"'
    os.remove("../gate")
    assert ran() == ["old", "new"]


def test_an_unobserved_step_that_writes_what_it_did_not_declare_does_not_loop(write):
    write("a", "1")
    write("waveplan.yaml", flow(noting("log", observe=False)))
    with watching() as watcher:
        watcher.next_run()
        assert [watcher.cause(), watcher.cause()] == ['"ran"', '"ran"']
        assert 'this time "ran"' in watcher.process.stdout.readline()
        save("a", "2")
        assert watcher.cause() == '"a"'
        save("a", "3")
        assert watcher.cause() == '"a"'


def test_it_survives_a_broken_or_missing_manifest(write):
    write("waveplan.yaml", flow(task("a", needs=["b"])))
    with watching() as watcher:
        assert "unknown-need" in watcher.next_run()
        save("waveplan.yaml", flow(noting("a")))
        assert watcher.cause() == '"waveplan.yaml"'
        os.remove("waveplan.yaml")
        assert "no such file" in watcher.next_run()
        save("waveplan.yaml", flow(noting("b")))
        watcher.next_run()
    assert ran() == ["a", "b"]


def test_it_follows_a_branch_switch(write, git):
    write("waveplan.yaml", flow(task("show", "cat src/deep/a > out")))
    write("src/deep/a", "one")
    git("checkout", "-b", "one")
    git("add", ".")
    git("commit", "-m", "one")
    git("checkout", "-b", "two")
    git("rm", "-r", "src")
    git("commit", "-m", "two")
    with watching() as watcher:
        assert "run failed" in watcher.next_run()
        git("checkout", "one")
        while "run succeeded" not in watcher.next_run():
            pass
    assert Path("out").read_text() == "one"


def test_what_a_service_prints_between_runs_is_shown(write):
    script = "until [ -e .waveplan/go ]; do sleep 0.01; done; echo request; sleep 600"
    write("waveplan.yaml", flow(task("web", script, service=True)))
    with watching() as watcher:
        watcher.next_run()
        write(".waveplan/go", "")
        assert watcher.process.stdout.readline() == "web | request\n"


def test_a_service_stays_up_unless_its_own_inputs_change(write):
    write("config", "1")
    write("case", "1")
    server = task("db", "echo $$ > pid; exec sleep 600", service=True, reads=["config"])
    server |= {"writes": ["pid"], "ready": "kill -0 $(cat pid)"}
    write("waveplan.yaml", flow(server, task("test", "cat case", needs=["db"])))
    with watching() as watcher:
        watcher.next_run()
        first = written("pid")
        save("case", "2")
        assert watcher.cause() == '"case"'
        assert written("pid") == first
        assert not is_gone(first)
        save("config", "2")
        assert watcher.cause() == '"config"'
        assert is_gone(first)
        second = written("pid")
        assert not is_gone(second)
    assert eventually(lambda: is_gone(second))


def test_a_wrong_command_line_does_not_wait(write, cli):
    write("waveplan.yaml", flow(task("a")))
    assert cli("run", "--watch", "--set", "x=1").exit_code == 2
    assert cli("run", "--watch", "--dry-run").exit_code == 2
