"""The findings about single tests in an `if`, and about names that nothing declares."""

import shlex

import pytest

from support.github import check, workflow
from waveplan.syntax.yaml.edits import apply_edits

WORKFLOW = """\
on:
  pull_request:
  workflow_dispatch:
    inputs: {flag: {type: boolean}, version: {type: string}}
env:
  PUBLISH: ${{ github.ref_type == 'tag' }}
  LATER: false
jobs:
  a:
    runs-on: x
    outputs: {is_tag: "${{ startsWith(github.ref, 'refs/tags/') }}", text: "${{ vars.X }}"}
  b:
    needs: a
    runs-on: x
    strategy: {matrix: {python: [a]}}
    steps:
      - {id: first, run: 'echo LATER= >> "$GITHUB_ENV"'}
      - run: ./work
        if: CONDITION
      - {id: last, run: ./work}
"""


def with_condition(condition):
    return WORKFLOW.replace("CONDITION", condition)


@pytest.mark.parametrize(
    ("condition", "code", "words"),
    [
        ("vars.A == vars.B == 'x'", "always-true", "always false"),
        ("vars.A && !github.ref != 'refs/heads/main'", "always-true", "always true"),
        ("vars.A && 'true' || 'false'", "always-true", "always true"),
        ("vars.A == 'a' || 'b'", "always-true", "always true"),
        ("github.ref == 'main'", "always-true", "always false"),
        ("github.ref != 'refs/tags/*'", "always-true", "always true"),
        ("github.event_name != 'workflow_call'", "always-true", "always true"),
        ("vars.A || github.event_name == 'workflow_call'", "never-runs", "its caller"),
        ("vars.A || github.event.action == 'labeled'", "never-runs", "activity types"),
        ("steps.gone.outputs.x", "empty-reference", "none of its steps"),
        ("steps.last.outputs.x", "empty-reference", "before that step"),
    ],
)
def test_a_test_that_cannot_change(condition, code, words):
    [warning] = check(with_condition(condition)).diagnostics
    assert warning.code == code
    assert words in warning.message


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("github.event.inputs.flag", "github.event.inputs.flag == 'true'"),
        ("${{ !env.PUBLISH }}", "${{ !(env.PUBLISH == 'true') }}"),
        ("needs.a.outputs.is_tag", "needs.a.outputs.is_tag == 'true'"),
        ("inputs.flag != 'true'", "inputs.flag != true"),
        ("contains(vars.A, 'a') == 'false'", "contains(vars.A, 'a') == false"),
        ("needs.a.result == 'failed'", "needs.a.result == 'failure'"),
        ("steps.first.outcome != 'sucess'", "steps.first.outcome != 'success'"),
        ("github.event_name == 'pull-request'", "github.event_name == 'pull_request'"),
        ("${{ vars.A }} && ${{ vars.B || vars.C }}", "${{ vars.A && (vars.B || vars.C) }}"),
        ("|\n          ${{ vars.A }}", "|-\n          ${{ vars.A }}"),
        ("steps.frist.outputs.x", "steps.first.outputs.x"),
        ("inputs.verison", "inputs.version"),
        ("matrix.pyhton != 'a'", "matrix.python != 'a'"),
    ],
)
def test_the_quick_fix_removes_the_warning(wrong, right):
    [warning] = check(with_condition(wrong)).diagnostics
    assert apply_edits(with_condition(wrong), warning.fix.edits) == with_condition(right)
    assert check(with_condition(right)).codes == []


@pytest.mark.parametrize(
    "condition",
    [
        "inputs.flag == true || inputs.flag == 'true'",
        "inputs.flag != ''",
        "inputs.version == 'true'",
        "github.event.inputs.version",
        "github.event.inputs.flag && github.event.inputs.flag != 'false'",
        "(vars.A || 'b') == 'b'",
        "env.LATER",
        "needs.a.outputs.text",
        "github.event.action == 'opened'",
        "github.event.action != 'closed'",
        "github.event_name == 'dynamic'",
        "inputs.leftover || matrix.leftover != 'x'",
        "|\n          vars.A",
    ],
)
def test_a_test_that_may_matter_is_left_alone(condition):
    assert check(with_condition(condition)).codes == []


@pytest.mark.parametrize(
    ("value", "written"), [("jobs.a.outputs.x", []), ("jobs.a.outputs.y", ["y"]), ("jobs.b", ["b"])]
)
def test_an_output_of_a_called_workflow_needs_a_source(value, written):
    on = f"{{workflow_call: {{outputs: {{o: {{value: '${{{{ {value} }}}}'}}}}}}}}"
    diagnostics = check(workflow("a: {outputs: {x: 1}}", on)).diagnostics
    assert [each.at.written for each in diagnostics] == written


NAMED_EVENT = """\
on: [push, pull_request]
jobs:
  lint:
    runs-on: x
    if: github.event_name == 'pull_request'
  release:
    runs-on: x
    needs: lint
    if: github.event_name == 'push' || vars.PREVIEW
"""


def test_a_job_asks_for_an_event_that_skips_its_need(write, cli):
    [warning] = check(NAMED_EVENT).diagnostics
    assert warning.message.startswith('job "release" never runs on push: "lint" is skipped')
    write("ci.yml", NAMED_EVENT)
    replay = cli(*shlex.split(warning.help.partition("To see it: waveplan")[2]))
    assert '"lint" was skipped' in replay.stdout
    rescued = NAMED_EVENT.replace("if: github.event_name == 'push'", "if: always() && vars.X")
    assert check(rescued).codes == []
