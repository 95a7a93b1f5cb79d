import compileall
import json
import os
import subprocess

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from waveplan.cli.group import waveplan

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
pytest.register_assert_rewrite("support")


def pytest_configure(config):
    # With PYTHONDONTWRITEBYTECODE set, each of hundreds of subprocesses would compile the package.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(config.rootpath / "src", quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a process."""
    return (yield) + 1


def pytest_collection_modifyitems(items):
    """Starts with the longest tests, so that no worker is left alone with them at the end."""
    items.sort(key=lambda item: item.path.name != "test_install.py")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file of a scratch repository, which is the current folder, and gives its name."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def git(write, monkeypatch):
    """Makes the scratch repository a real one, apart from the user's git, and runs git in it."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.path.abspath(".git/global"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    write(".git/global", "[user]\nname = test\nemail = test@example.invalid\n")

    def run(*arguments):
        return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout.decode()

    run("init")
    return run


@pytest.fixture
def reported(cli):
    """Gives the files in which `check` finds something."""

    def files(*arguments):
        report = json.loads(cli("check", "--format", "json", *arguments).stdout)
        return {each["file"] for each in report["diagnostics"]}

    return files


@pytest.fixture
def cli():
    """Runs the command in this process."""

    def run(*arguments, stdin=None):
        arguments = list(map(str, arguments))
        return CliRunner().invoke(waveplan, arguments, input=stdin, catch_exceptions=False)

    return run
