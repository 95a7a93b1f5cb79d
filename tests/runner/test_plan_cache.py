"""A stored plan is used only while all that it came from is unchanged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.runs import flow, noting, ran, task
from waveplan.cli import plan_input
from waveplan.runner import plan_cache

CATALOGUE = "providers: [{name: note, version: '1', run: [sh, -c, 'echo %s >> ran']}]"


@pytest.fixture
def compilations(monkeypatch):
    calls, original = [], plan_input.plan_to_run
    monkeypatch.setattr(plan_input, "plan_to_run", lambda *a: calls.append(a) or original(*a))
    return calls


def test_each_selection_is_compiled_once(write, cli, compilations):
    write("waveplan.yaml", flow(noting("a"), noting("b")))
    for name in "abab":
        assert cli("run", name).exit_code == 0
    assert (ran(), len(compilations)) == (list("abab"), 2)


def test_an_edit_is_seen_although_the_size_and_time_are_the_same(write, cli):
    write("waveplan.yaml", flow({"id": "sub", "workflow": "sub.yaml"}))
    for name in "ab":
        write("sub.yaml", flow(noting(name)))
        os.utime("sub.yaml", (1, 1))
        cli("run")
    assert ran() == ["a", "b"]


def test_new_settings_and_an_edited_catalogue_are_seen(write, cli):
    write("waveplan.yaml", flow({"id": "a", "uses": {"provider": "note", "version": "1"}}))
    write("pyproject.toml", '[tool.waveplan]\nproviders = ["one.yaml"]')
    write("one.yaml", CATALOGUE % 1)
    cli("run")
    write("one.yaml", CATALOGUE % 2)
    cli("run")
    write("other.yaml", CATALOGUE % 3)
    write("waveplan.toml", 'providers = ["other.yaml"]')
    cli("run")
    assert ran() == ["1", "2", "3"]


def test_another_compiler_or_a_damaged_file_is_a_miss(write, cli, compilations, monkeypatch):
    write("waveplan.yaml", flow(noting("a")))
    cli("run")
    [stored] = Path(".waveplan/plans").iterdir()
    stored.write_bytes(stored.read_bytes().replace(b"echo a", b"echo b"))
    cli("run")
    monkeypatch.setattr(plan_cache, "_stamps", dict.fromkeys)
    cli("run")
    assert (ran(), len(compilations)) == (["a"] * 3, 3)


def test_a_warning_is_shown_on_every_run_and_compiled_once(write, cli, compilations):
    write("waveplan.yaml", flow(task("a", "true || set -o pipefail\nset -o pipefail")))
    assert ["pipefail-in-sh" in cli("run").stderr for _ in range(2)] == [True, True]
    assert len(compilations) == 1


def test_a_stored_warning_has_colours_only_where_they_are_wanted(write, cli, monkeypatch):
    write("waveplan.yaml", flow(task("a", "true || set -o pipefail\nset -o pipefail")))
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in cli("run").stderr
    monkeypatch.delenv("FORCE_COLOR")
    assert "\x1b[" not in cli("run").stderr


def test_a_run_of_hits_does_not_import_the_compiler(write, cli):
    write("waveplan.yaml", flow(task("a", cache=True)))
    command = [sys.executable, "-X", "importtime", "-m", "waveplan", "run"]
    first, second = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    for module in ("yaml", "waveplan.pipeline.run", "waveplan.runner.cache.recording", "tempfile"):
        assert f" {module}" in first.stderr
        assert f" {module}" not in second.stderr


def test_a_step_may_remove_the_installation_that_runs_it(write):
    shutil.copytree(Path(plan_cache.__file__).parents[1], "site/waveplan")
    later = task("b", cache=True, observe=False, writes=[], needs=["a"])
    write("waveplan.yaml", flow(task("a", "rm -r site"), later))
    command = [sys.executable, "-m", "waveplan", "run"]
    result = subprocess.run(command, env=os.environ | {"PYTHONPATH": "site"}, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
