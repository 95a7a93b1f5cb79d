"""What a run shows on a terminal."""

import os
import pty
import re
from contextlib import suppress
from pathlib import Path

import pytest

from support.runs import flow, launch, task
from waveplan.cli.progress.lines import LineView
from waveplan.cli.progress.live import LiveView
from waveplan.cli.progress.scrolling import ScrollingView
from waveplan.cli.progress.spool import Spool
from waveplan.cli.progress.view import JsonView
from waveplan.execution.events import Event, details

WAIT = "until [ -e go ]; do sleep 0.01; done"
ERASE = "\r\x1b[K\x1b[C\x1b[J\r"


def on_terminal(*arguments, go_after=None):
    """Returns all that a run writes. The file `go` is made once the text has been shown."""
    screen, terminal = pty.openpty()
    shown = b""
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "20", "NO_COLOR": ""}
    with launch("run", *arguments, stdout=terminal, env=env), suppress(OSError):
        os.close(terminal)
        while chunk := os.read(screen, 4096):
            shown += chunk
            if go_after and go_after.encode() in shown:
                Path("go").touch()
    os.close(screen)
    return shown.decode().replace("\r\n", "\n")


def left_on_screen(shown):
    """Returns the text that stays, without colours. A frame ends by moving the cursor back up."""
    *parts, last = shown.split(ERASE)
    ups = [int(re.search(r"\r(?:\x1b\[(\d+)A)?$", part)[1] or 0) for part in parts]
    kept = [
        line for part, up in zip(parts, ups, strict=True) for line in part.split("\n")[: -up - 1]
    ]
    return re.sub(r"\x1b\[[0-9;]*m", "", "\n".join([*kept, last]))


def test_one_step_has_no_prefix_and_ends_in_one_line(write):
    script = rf"printf 'one\nName? '; {WAIT}; printf '\rtwo\n'; false"
    write("waveplan.yaml", flow(task("a", script, timeout="30s")))
    screen = left_on_screen(on_terminal(go_after="Name?"))
    assert re.fullmatch(r"one\ntwo\na: failed in \S+: exited with status 1\n", screen)


def test_lines_keep_their_colours_beside_a_prefix_and_a_hit_replays_them(write):
    script = r"printf '\033]0;title\007\033[31mone\ntwo\n'"
    write("waveplan.yaml", flow(task("a", script, cache=True, writes=[]), task("long", "echo x")))
    for totals in ("2 succeeded", "1 cached"):
        shown = on_terminal()
        assert "\x1b[2ma    |\x1b[0m \x1b[31mtwo\x1b[0m\n" in shown
        assert "title" not in shown
        assert "long | x\n" in left_on_screen(shown)
        assert totals in left_on_screen(shown)


@pytest.mark.parametrize(("later_lines", "times"), [(1, 1), (100, 2)])
def test_failure_is_repeated_only_if_it_has_scrolled_away(write, later_lines, times):
    later = task("b", f"seq {later_lines}", needs=["a"])
    write("waveplan.yaml", flow(task("a", "echo oops; false", optional=True), later))
    assert left_on_screen(on_terminal()).count("| oops\n") == times


def test_secret_is_masked(write, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    step = task("a", 'printf "is $T"', env={"T": "${{ secrets.t }}"})
    write("waveplan.yaml", flow(step, secrets={"t": {"fromEnv": "TOKEN"}}))
    shown = on_terminal()
    assert "is ***" in shown
    assert "hunter2" not in shown


def test_quiet_run_leaves_only_the_tree(write, cli):
    write("waveplan.yaml", flow(task("a", f"echo '[bold]working'; {WAIT}", timeout="30s")))
    shown = on_terminal("--quiet", go_after="[bold]working")
    assert "1 step: 1 running" in shown
    assert "1 step: 1 succeeded" in left_on_screen(shown)
    assert "working" not in left_on_screen(shown) + cli("run", "--quiet").stdout


@pytest.mark.parametrize("kind", [JsonView, LineView, LiveView, ScrollingView])
def test_nothing_is_shown_while_a_step_has_the_terminal(kind, capsys):
    view = kind()
    view.warn("before")
    view.lend_terminal("debug")
    assert "before" in "".join(capsys.readouterr())
    view.warn("careful")
    view.output("other", b"hello\n")
    for _ in range(2):
        view.waiting("other", "run 7 has it")
    view.tick(10**9)
    assert capsys.readouterr() == ("", "")
    view.reclaim_terminal()
    shown = "".join(capsys.readouterr())
    assert (shown.count("careful"), shown.count("run 7 has it")) == (1, 1)
    assert ("hello" in shown) == (kind in (LineView, ScrollingView))


@pytest.mark.parametrize("kind", [LineView, LiveView, ScrollingView])
def test_service_that_is_ready_reads_as_ready(kind, capsys):
    facts = details(workflow="w", scenario=None, branch=None, maxParallel=1, failFast=False)
    view = kind()
    view.events(
        [
            Event(0, 0, "run-started", "run", None, details=facts),
            Event(1, 0, "step-started", "step:db", "run", "db"),
            Event(2, 0, "step-ready", "step:db", "run", "db"),
        ]
    )
    view.tick(10**9)
    assert re.search("db:? +ready", capsys.readouterr().out)


def test_spool_can_drop_what_its_reader_has_not_taken():
    reader, writer = os.pipe()
    spool = Spool(writer, on_error=pytest.fail)
    spool.write(b"x" * 2**22)
    spool.discard()
    spool.write(b"end")
    taken = b""
    while not taken.endswith(b"end"):
        taken += os.read(reader, 2**16)
    spool.wait()
    spool.drain(None)
    os.close(reader)
    os.close(writer)
    assert len(taken) < 2**22


def test_unfinished_line_is_shown_with_its_prefix(write):
    step = task("a", f"printf 'one\\n...'; {WAIT}", timeout="30s")
    write("waveplan.yaml", flow(step, task("b")))
    screen = left_on_screen(on_terminal(go_after="a |\x1b[0m ..."))
    assert "2 succeeded" in screen
    assert screen.count("a | ...\n") == 1
