"""What `--temporal` refuses without any Temporal server."""

import os
import socket

import pytest

from support.runs import flow, task


@pytest.fixture(autouse=True)
def manifest(write, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", os.devnull)
    write("waveplan.yaml", flow(task("a")))


@pytest.fixture
def closed():
    """The address of a port that nothing listens on."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{port.getsockname()[1]}"


@pytest.mark.parametrize("command", ["run", "worker", "status", "logs a", "resume", "answer a yes"])
def test_without_the_extra_one_line_says_how_to_install_it(cli, monkeypatch, closed, command):
    monkeypatch.setattr("importlib.util.find_spec", lambda _name: None)
    result = cli(*command.split(), "--temporal", closed)
    assert result.exit_code == 2
    assert result.stderr.splitlines() == [
        'error: running on Temporal needs the extra "temporal": run pip install ".[temporal]" in '
        "a clone of waveplan"
    ]


def test_a_server_that_is_down_is_named(cli, closed):
    result = cli("run", "--temporal", closed, "--store", "store")
    assert result.exit_code == 2
    assert result.stderr.splitlines() == [
        f'error: the Temporal server at "{closed}" cannot be used: Connection refused'
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --temporal ADDRESS", "needs a store"),
        ("run --temporal ADDRESS --store no/such/store", "the folder above the store"),
        ("run --store store --temporal", "name the server"),
        ("run --temporal ADDRESS --queue ../up", "a queue's name is"),
        ("run --temporal ADDRESS --dry-run", "takes no --temporal"),
        ("run --queue builds", "--queue goes with --temporal"),
        ("status --store store", "--store goes with --temporal"),
        ("worker", "name the server"),
    ],
)
def test_a_mistake_in_the_options_is_refused(cli, closed, arguments, message):
    result = cli(*arguments.replace("ADDRESS", closed).split())
    assert result.exit_code == 2
    assert message in result.stderr
