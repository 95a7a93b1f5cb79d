"""Inherited variables and parameters that hold a secret."""

import io
from pathlib import Path

import pytest

from support.runs import flow, plan, task
from waveplan import InputError
from waveplan.api.running import run_plan
from waveplan.runner.logs import replay
from waveplan.runner.masking import Secrets

pytestmark = pytest.mark.usefixtures("write")

KEY = "madeUpStoreKey0123456789"
URL = "postgres://app:hunter2pw@db/x"


def stored():
    return b"".join(each.read_bytes() for each in Path(".waveplan").rglob("*") if each.is_file())


def test_an_inherited_secret_is_not_shown_or_stored(write, cli, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    monkeypatch.setenv("DATABASE_URL", URL)
    write("waveplan.yaml", flow(task("a", "echo $AWS_SECRET_ACCESS_KEY $DATABASE_URL $PWD; false")))
    assert f"*** postgres://app:***@db/x {Path.cwd()}" in cli("run").output
    assert b"postgres://app:***@db/x" in stored()
    assert KEY.encode() not in stored()
    assert b"hunter2pw" not in stored()


def test_an_inherited_secret_fails_no_step(write, cli, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    write("waveplan.yaml", flow(task("a", "echo $AWS_SECRET_ACCESS_KEY > $WAVEPLAN_OUTPUT")))
    assert cli("run").exit_code == 0


def test_the_declared_secrets_can_be_masked_alone():
    secrets = Secrets({"pw": "hunter2pw"}, {"API_KEY": KEY})
    assert secrets.masked(f"hunter2pw {KEY}") == "*** ***"
    assert Secrets(secrets.values).masked(f"hunter2pw {KEY}") == f"*** {KEY}"
    assert (secrets.name_in(KEY), secrets.name_in(f"{KEY} hunter2pw")) == (None, "pw")


def test_a_replayed_log_is_masked_without_a_declared_secret(write):
    chunks = []
    cached = io.BytesIO(f"key {KEY}\n".encode())
    replay(cached, "logs/a.log", Secrets({}, {"API_KEY": KEY}), chunks.append)
    assert b"".join(chunks) == Path("logs/a.log").read_bytes() == b"key ***\n"


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--format", "jsonl")])
def test_a_parameter_with_a_password_is_refused(write, cli, flags):
    write("waveplan.yaml", flow(task("a", "touch ran"), parameters={"db": {}}))
    result = cli("run", "--set", f"db={URL}", *flags)
    assert "declare a secret" in result.output
    assert "hunter2pw" not in result.output
    assert (result.exit_code, Path("ran").exists()) == (2, False)


def test_the_library_refuses_a_parameter_with_a_password():
    with pytest.raises(InputError, match="declare a secret"):
        run_plan(plan(task("a", "true"), parameters={"db": {}}), parameters={"db": URL})


@pytest.mark.parametrize("flags", [(), ("--set", f"db={URL}")])
def test_a_default_that_an_ignore_comment_allows_is_accepted(write, cli, flags):
    text = f"""\
apiVersion: waveplan/v1
kind: Workflow
metadata: {{name: t}}
spec:
  parameters:
    db:
      default: {URL}  # waveplan: ignore[password-in-text]
  steps:
    - {{id: a, run: ["true", "${{{{ parameters.db }}}}"]}}
"""
    write("waveplan.yaml", text)
    assert cli("run", *flags).exit_code == 0


@pytest.mark.parametrize(
    "assignment", [f"db={URL}", f"db={KEY}", URL, "postgres://app:hunter2pw=@db/x", f"bd={URL}"]
)
def test_no_error_about_a_parameter_shows_a_secret(write, cli, monkeypatch, assignment):
    monkeypatch.setenv("K", KEY)
    declared = {"parameters": {"db": {"options": ["a", "b"]}}, "secrets": {"k": {"fromEnv": "K"}}}
    write("waveplan.yaml", flow(task("a", "true"), **declared))
    result = cli("run", "--set", assignment)
    assert result.exit_code == 2
    assert "hunter2pw" not in result.output
    assert KEY not in result.output
