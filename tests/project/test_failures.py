"""What is said of a file that cannot be read."""

import os
from pathlib import Path

import pytest

import waveplan
from support import RELEASE

ADDRESSES = [
    "https://bot:hunter2@git.example/c.yaml",
    "git+ssh://bot:a/b@hunter2@git.example/c.yaml",
    "https://hunter2@git.example/c.yaml",
    "https://git.example/c.yaml?auth=hunter2",
    "https:/bot:hunter2@git.example/c.yaml",
    "bot:hunter2@git.example/c.yaml",
]


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize(
    "arguments", [["check"], ["check", "--providers"], ["compile", "w.yaml", "-o"], ["verify"]]
)
def test_an_address_as_an_argument_is_named_without_its_password(arguments, address, cli, write):
    write("w.yaml", RELEASE)
    result = cli(*arguments, address)
    assert result.exit_code == 2
    assert "git.example" in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_in_the_settings_is_named_without_its_password(address, cli, write):
    write("waveplan.toml", f'providers = ["{address}"]')
    result = cli("check", write("w.yaml", RELEASE))
    assert result.exit_code == 2
    assert "hunter2" not in result.output
    with pytest.raises(FileNotFoundError, match=r"git\.example") as raised:
        waveplan.check_file(Path("w.yaml"))
    assert "hunter2" not in str(raised.value)


def test_a_url_is_said_to_be_no_file(cli, write):
    write("waveplan.toml", f'providers = ["{ADDRESSES[0]}"]')
    message = cli("check", write("w.yaml", RELEASE)).stderr
    assert message.startswith("error: https://***@git.example/c.yaml: this is a URL")


@pytest.mark.parametrize("option", ["--ignore", "--format"])
def test_a_refused_value_is_quoted_without_its_password(option, cli):
    assert "https://bot:***@" in cli("check", option, ADDRESSES[0]).stderr


@pytest.mark.parametrize("path", ["node/@scope/a@1.yaml", "C:/me@home/a?.yaml"])
def test_an_ordinary_path_is_named_whole(path, cli):
    assert cli("check", path).stderr == f"error: {path}: no such file or folder\n"


@pytest.mark.parametrize(
    "link",
    [".shipwright/workflow.yaml", "a/.shipwright/deploy.yml", ".shipwright", "waveplan.toml"],
)
@pytest.mark.parametrize("loops", [False, True])
def test_a_broken_link_to_a_workflow_or_settings_fails_the_check(link, loops, cli, write):
    write("ok.yaml", RELEASE)
    Path(link).parent.mkdir(parents=True, exist_ok=True)
    os.symlink(Path(link).name if loops else "gone", link)
    result = cli("check")
    assert result.exit_code == 2
    assert f"{link}: " in result.stderr
    assert "link" in result.stderr.partition(f"{link}: ")[2]


def test_an_excluded_broken_link_is_passed_over(cli, write):
    write("waveplan.toml", 'exclude = ["old.yaml"]')
    write(".shipwright/workflow.yaml", RELEASE)
    os.symlink("gone", ".shipwright/old.yaml")
    assert cli("check").exit_code == 0
