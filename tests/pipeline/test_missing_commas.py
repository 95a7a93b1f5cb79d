"""An entry of `needs` that holds several names, and a branch that GitHub would negate."""

import pytest

from support import findings
from support.github import check

HEAD = """apiVersion: waveplan/v1
kind: Workflow
metadata: {name: site}
spec:
  steps:
    - {id: unit, run: x}
    - {id: vuln, run: x}
    - id: ship
      run: x
"""
GITHUB = """on: push
jobs:
  unit: {runs-on: ubuntu-latest, steps: [{run: x}]}
  vuln: {runs-on: ubuntu-latest, steps: [{run: x}]}
  ship:
      runs-on: ubuntu-latest
      steps: [{run: x}]
"""


@pytest.mark.parametrize(
    ("needs", "mended"),
    [
        (" [unit vuln]", " [unit, vuln]"),
        (" ['unit, vuln']", " [unit, vuln]"),
        (" [unit vlun]", " [unit, vlun]"),
        ("\n        - unit vuln", "\n        - unit\n        - vuln"),
    ],
)
def test_no_need_is_dropped(needs, mended):
    text = f"{HEAD}      needs:{needs}\n"
    [error] = findings(text)
    assert "add a comma" in error.help
    [edit] = error.fix.edits
    at, new = edit
    assert text[: at.start] + new + text[at.end :] == f"{HEAD}      needs:{mended}\n"


@pytest.mark.parametrize("needs", ["[unit vuln]", "unit vuln"])
def test_a_job_is_told_of_the_comma(needs):
    [error] = check(f"{GITHUB}      needs: {needs}\n").diagnostics
    assert "add a comma" in error.help


def test_a_negated_branch_is_literal():
    [warning] = findings(HEAD + "      when: {branch: ['!main']}\n")
    assert warning.code == "literal-branch"
    assert warning.fix is None
