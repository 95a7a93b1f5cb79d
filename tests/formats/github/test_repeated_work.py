"""A check or a compilation loads only what it needs, and reads each part once."""

import subprocess
import sys
from unittest.mock import patch

import pytest

from support import LIST_MODULES
from support.github import check, workflow
from support.github_plans import callee, job, plan_of
from waveplan.diagnostics import ManifestError
from waveplan.formats.github.gates import recognition
from waveplan.syntax.yaml import reader

SUB = ".github/workflows/sub.yml"


def test_a_check_loads_no_providers(tmp_path):
    path = tmp_path / ".github/workflows/ci.yml"
    path.parent.mkdir(parents=True)
    path.write_text(workflow("a: {steps: [{run: x}]}"))
    command = [sys.executable, "-c", LIST_MODULES, "check", path]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "waveplan.formats.github.findings" in loaded
    assert "waveplan.providers" not in loaded


def test_a_gate_is_recognised_once():
    text = workflow(
        "a: {steps: [{run: x}]}, ok: {needs: a, steps: [{run: exit 0}]}", "pull_request"
    )
    with patch.object(recognition, "_plain_step", wraps=recognition._plain_step) as read_step:
        assert check(text).codes == ["gate-skipped"]
    assert read_step.call_count == 1


def test_a_called_workflow_is_parsed_once():
    called = {SUB: callee({"only-this-test-has-it": job()})}
    with patch.object(reader, "Builder", wraps=reader.Builder) as builder:
        plan_of({"on": "push", "jobs": {"a": job(uses=f"./{SUB}")}}, called)
    assert [call.args[0].name for call in builder.call_args_list] == ["ci.yml", SUB]


def test_each_compilation_reports_the_structure_of_a_called_workflow():
    called = {SUB: callee({"b": {"steps": [{"run": "x"}]}})}
    for _ in range(2):
        with pytest.raises(ManifestError) as caught:
            plan_of({"on": "push", "jobs": {"a": job(uses=f"./{SUB}")}}, called)
        assert [(d.file, d.code) for d in caught.value.diagnostics] == [(SUB, "missing-field")]
