"""The command as a process: its streams, its terminal and its surroundings."""

import errno
import os
import subprocess
from contextlib import nullcontext

import pytest

import waveplan
from support import COMMAND, EXAMPLES, FIXTURES, RELEASE, manifest, plan_of, process, step
from support.runs import flow, task
from waveplan.cli import checker, console

posix = pytest.mark.skipif(os.name != "posix", reason="needs a terminal device, or resource limits")
BROKEN = manifest(step("日本", more="needs: [x]"))
OLD_PLAN = plan_of(manifest(step("a"))).to_json()


def on_a_terminal(*arguments, **environment):
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        env = os.environ | {"TERM": "xterm"} | environment
        subprocess.run([*COMMAND, *arguments], stdout=theirs, env=env, stderr=subprocess.DEVNULL)
        shown = terminal.read(10_000)
    os.close(theirs)
    return shown


def test_version():
    assert process("--version").stdout.decode() == f"waveplan {waveplan.__version__}\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("option", ["--version", "--help"])
def test_help_that_cannot_be_written_is_an_error(option):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([*COMMAND, option], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2
    assert result.stderr == b"error: standard output: no space left on device\n"


@posix
@pytest.mark.parametrize("format", ["tree", "jsonl"])
@pytest.mark.parametrize("target", ["/dev/full", "read-only"])
def test_a_run_whose_output_is_lost_goes_on_and_says_so(target, format, write, cli):
    write("waveplan.yaml", flow(task("a", "echo hello"), task("b", "touch done", needs=["a"])))
    if not os.path.exists(target):
        target = write("read-only", "")
    with open(target, "wb" if target == "/dev/full" else "rb") as output:
        command = [*COMMAND, "run", "--format", format]
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("error: standard output: ")
    assert "run 1 is not shown in full" in result.stderr
    assert os.path.exists("done")
    assert cli("logs", "a").stdout == "hello\n"


@pytest.mark.parametrize("command", ["compile", "graph", "verify", "simulate"])
@pytest.mark.parametrize(("path", "words"), [("gone.yaml", "no such file"), (".", "a folder")])
def test_unreadable_input(command, path, words, cli):
    result = cli(command, path)
    assert result.exit_code == 2
    assert result.stdout == ""
    assert words in result.stderr


@posix
def test_colour_on_a_terminal_unless_no_color(write):
    name = write("w.yaml", BROKEN)
    assert b"\x1b[1;31merror" in on_a_terminal("check", name)
    assert b"\x1b" not in on_a_terminal("check", name, NO_COLOR="1")
    assert b"\x1b" not in process("check", name).stdout


@posix
def test_console_that_is_not_utf8(write):
    assert b"\\u65e5" in on_a_terminal("check", write("w.yaml", BROKEN), PYTHONIOENCODING="ascii")


def test_progress_is_shown_on_a_terminal(cli, write, monkeypatch):
    monkeypatch.setattr(checker, "_PROGRESS_DELAY", 0)
    assert "checking" not in cli("check", write("w.yaml", RELEASE)).stderr
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
    assert "checking: 1 done" in cli("check", "w.yaml").stderr


@pytest.mark.parametrize(("command", "status"), [("check", 1), ("schema", 0)])
def test_closed_pipe(command, status, write):
    write("w.yaml", BROKEN)
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*COMMAND, command], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert result.returncode == status
    assert b"Error" not in result.stderr


@pytest.mark.parametrize(
    ("platform", "outcome"),
    [("win32", nullcontext()), ("linux", pytest.raises(OSError, match="standard output"))],
)
def test_closed_pipe_is_einval_on_windows_alone(platform, outcome, tmp_path, monkeypatch):
    def chunks():
        yield b"lost"
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("sys.platform", platform)
    with open(tmp_path / "pipe", "w") as stream, outcome:
        console.write_bytes(chunks(), stream)
    assert (tmp_path / "pipe").read_bytes() == b""


@posix
def test_endless_standard_input():
    with open("/dev/zero", "rb") as endless:
        result = process("check", "-", stdin=endless, timeout=60)
    assert result.returncode == 1
    assert b"limit-exceeded" in result.stdout


@posix
@pytest.mark.parametrize(
    "arguments", [("compile", "w.yaml", "-o", "plan.json"), ("check", "--fix")]
)
def test_full_disk_leaves_no_half_written_file(arguments, write, tmp_path):
    import resource

    files = {"w.yaml": RELEASE.replace("[build]", "[build, build]"), "plan.json": OLD_PLAN}
    for name, content in files.items():
        write(name, content)
    result = process(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    )
    assert result.returncode == 2
    assert b"too large" in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()} == files


def test_interruption_leaves_no_half_written_file(cli, write, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    assert cli("compile", "-", "-o", write("plan.json", OLD_PLAN), stdin=RELEASE).exit_code == 130
    assert [path.read_text() for path in tmp_path.iterdir() if path.is_file()] == [OLD_PLAN]


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "--format", "sarif", *FIXTURES),
        ("check", "--format", "json", *FIXTURES),
        ("compile", EXAMPLES / "web" / "site.yaml"),
        ("diff", EXAMPLES / "release.yaml", EXAMPLES / "web" / "site.yaml"),
        ("schema", "--providers", EXAMPLES / "web" / "providers.yaml"),
        (
            "simulate",
            EXAMPLES / "release.yaml",
            "--scenario",
            EXAMPLES / "scenarios/flaky-test.yaml",
        ),
    ],
    ids=lambda arguments: arguments[0],
)
def test_same_bytes_under_any_hash_seed_locale_and_folder(arguments, tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    one, other = (
        process(*arguments, cwd=folder, env=os.environ | {"PYTHONHASHSEED": seed} | locale).stdout
        for folder, seed, locale in (
            (EXAMPLES, "1", {"LC_ALL": "C.UTF-8"}),
            (tmp_path, "2", ascii_only),
        )
    )
    assert one == other != b""
