"""Gates written as shell scripts: their findings, fixes, replays and plans."""

import json
import shlex
import subprocess
import sys

import pytest

from support.github import check
from support.github_plans import plan_of
from waveplan import InputError, simulate_plan
from waveplan.execution.simulation.scenario import Scenario
from waveplan.formats.github.planning.codec import _gate_step
from waveplan.syntax.yaml.edits import apply_edits

WORK = {"runs-on": "x", "steps": [{"run": "./work"}]}
RESULT = "${{ needs.test.result }}"
STRICT = {"run": f'echo hunter2; test "{RESULT}" = success'}
LENIENT = {"run": f'case "{RESULT}" in success|skipped) ;; *) exit 1 ;; esac'}
ANY_FAILED = "contains(needs.*.result, 'failure')"
EACH = "for r in ${{ join(needs.*.result, ' ') }}; do [[ $r == s* ]]; done"
CHECKOUT = {"uses": "actions/checkout@v4"}
UNREAD = {"run": f"./judge {RESULT} || exit 1"}
NO_IF = {"if": None}


def workflow(steps, more=(), name="gate", **top):
    gate = {"needs": "test", "if": "always()", "runs-on": "x", "steps": steps, **dict(more)}
    gate = {key: value for key, value in gate.items() if value is not None}
    jobs = {"build": WORK, "test": {**WORK, "needs": "build"}, name: gate}
    return {"on": "pull_request", "jobs": jobs, **top}


def findings(*arguments, **more):
    return check(json.dumps(workflow(*arguments, **more))).diagnostics


def status(data, **options):
    plan = plan_of(data)
    return simulate_plan(plan, Scenario(), event="pull_request", **options).steps["gate"]


@pytest.mark.parametrize(
    ("steps", "more", "expected"),
    [
        ([STRICT], {}, "failed"),
        ([CHECKOUT, {"run": "./prepare"}, STRICT], {}, "failed"),
        ([{**STRICT, "shell": "bash"}], {"container": "debian"}, "failed"),
        ([{"run": "test $R = success"}], {"env": {"R": RESULT}}, "failed"),
        (
            [{"run": "test $R = success", "env": {"R": "success"}}],
            {"env": {"R": RESULT}},
            "succeeded",
        ),
        ([{"if": "env.R != 'success'", "run": "exit 1"}], {"env": {"R": RESULT}}, "failed"),
        ([{"run": STRICT["run"] + " && echo ok; echo done"}], {}, "succeeded"),
        ([{"run": "set +e; " + STRICT["run"] + "; echo done"}], {}, "succeeded"),
        ([{**STRICT, "if": "github.event_name == 'push'"}], {}, "succeeded"),
        ([{**STRICT, "continue-on-error": True}], {}, "succeeded"),
        ([{**STRICT, "continue-on-error": "${{ vars.X }}"}], {}, "unknown"),
        ([{**STRICT, "shell": "pwsh"}], {}, "unknown"),
        ([STRICT], {"defaults": {"run": {"shell": "bash {0}"}}}, "unknown"),
        ([STRICT], {"runs-on": "windows-latest"}, "unknown"),
        ([STRICT], {"container": "alpine"}, "unknown"),
        (
            [{"run": "echo R=success >> $GITHUB_ENV"}, {"run": "test $R = success"}],
            {"env": {"R": RESULT}},
            "unknown",
        ),
        (
            [
                {"id": "a", "run": f'echo "r={RESULT}" >> "$GITHUB_OUTPUT"'},
                {"if": "steps.a.outputs.r != 'success'", "run": "exit 1"},
            ],
            {},
            "unknown",
        ),
    ],
)
def test_the_result_after_a_failure(steps, more, expected):
    assert status(workflow(steps, more), fail=["test"]) == expected


def test_the_workflows_env_and_shell_apply():
    steps = [{"run": f'test "{RESULT}" != "$BAD"'}]
    assert status(workflow(steps, env={"BAD": "failure"}), fail=["test"]) == "failed"
    data = workflow([STRICT], defaults={"run": {"shell": "python"}})
    assert status(data, fail=["test"]) == "unknown"


@pytest.mark.parametrize(
    ("value", "expected"),
    [("yes", "failed"), ("YES", "succeeded"), ('"', "unknown"), (None, "unknown")],
)
def test_a_script_may_compare_other_values(value, expected):
    steps = [{"run": 'if [ "${{ vars.STRICT }}" = yes ]; then ' + STRICT["run"] + "; fi"}]
    parameters = {"vars.STRICT": value} if value else {}
    assert status(workflow(steps), fail=["test"], parameters=parameters) == expected


def test_a_need_that_may_be_skipped_leaves_no_doubt():
    data = workflow([{"run": f"[[ {RESULT} == success || {RESULT} == skipped ]]"}])
    data["jobs"]["test"]["if"] = "vars.X"
    assert status(data) == "succeeded"


@pytest.mark.parametrize(
    ("steps", "more", "name", "codes"),
    [
        ([STRICT], {}, "gate", []),
        ([CHECKOUT, LENIENT], {}, "x", ["gate-passes"]),
        ([CHECKOUT, STRICT], NO_IF, "x", ["gate-skipped"]),
        ([UNREAD], NO_IF, "gate", ["gate-skipped"]),
        ([{"run": "echo ok"}], {"if": "always() && !failure()"}, "gate", ["gate-skipped"]),
        ([UNREAD], NO_IF, "deploy", []),
        ([{"run": f"./notify {RESULT}"}], NO_IF, "status", []),
        ([STRICT, {"run": "./deploy"}], NO_IF, "gate", []),
        ([{"run": "./deploy"}, STRICT], NO_IF, "deploy", []),
        ([{"run": STRICT["run"] + "; ./deploy"}], NO_IF, "deploy", []),
        ([LENIENT, {"if": "needs.test.result == 'skipped'", "run": "./fail"}], {}, "gate", []),
        ([{"run": f"case {RESULT} in success|cancelled) ;; *) false; esac"}], {}, "gate", []),
    ],
)
def test_findings(steps, more, name, codes):
    assert [each.code for each in findings(steps, more, name)] == codes


@pytest.mark.parametrize(
    ("needs", "advice"),
    [
        ("test", 'add "build" to its needs, and make it check the result of "build".'),
        (["build", "test"], 'make it check the result of "build".'),
    ],
)
def test_a_need_that_the_script_ignores_is_not_enough(needs, advice):
    [warning] = findings([LENIENT], {"needs": needs})
    assert warning.help.startswith(advice)
    assert warning.fix is None


def test_a_cancelled_need_is_replayed(cli):
    steps, more = [{"run": f"test {RESULT} != failure"}], {"needs": ["test"]}
    data = workflow(steps, more)
    del data["jobs"]["test"]["needs"]
    [warning] = check(json.dumps(data)).diagnostics
    assert 'although "test" was cancelled' in warning.message
    flags = shlex.split(warning.help.partition("To see it: ")[2])[3:]
    result = cli("simulate", "-", "--format", "jsonl", *flags, stdin=plan_of(data).to_json())
    events = map(json.loads, result.stdout.splitlines())
    ends = {each["step"]: each["status"] for each in events if each["type"] == "step-finished"}
    assert (ends["test"], ends["gate"]) == ("cancelled", "succeeded")


def test_a_gate_for_some_base_branches():
    condition = "startsWith(github.event.pull_request.base.ref, 'release-')"
    [warning] = findings([STRICT], {"if": condition})
    assert "--branch release-" in warning.help


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        ("needs: test\n    if: always()", {"run": EACH}, "needs: [test, build]"),
        ("if: always()\n    needs:\n    - test", {"run": EACH}, "- test\n    - build"),
        ("needs: test", STRICT, "if: always()\n    needs"),
        (
            "needs: test\n    if: ${{ vars.A || vars.B }}",
            STRICT,
            "always() && (vars.A || vars.B) }}",
        ),
        ("needs: build\n    if: always()", {"if": ANY_FAILED, "run": "exit 1"}, "'cancelled')"),
    ],
)
def test_a_quick_fix_removes_the_warning(before, step, after):
    text = f"""
on: pull_request
jobs:
  build: {json.dumps(WORK)}
  test: {json.dumps({**WORK, "needs": "build"})}
  gate:
    {before}
    runs-on: x
    steps: [{json.dumps(step)}]
"""
    [warning] = check(text).diagnostics
    fixed = apply_edits(text, warning.fix.edits)
    assert after in fixed
    assert check(fixed).codes == []


def test_a_plan_holds_the_decisions_and_not_the_script():
    plan = json.loads(text := plan_of(workflow([STRICT])).to_json())
    assert "hunter2" not in text
    decision = {"value": RESULT, "cases": {"success": "succeeded"}, "else": "failed"}
    assert plan["steps"][-1]["command"]["job"]["gate"][0]["decisions"] == [decision]


@pytest.mark.parametrize("decisions", [[], [{"value": RESULT, "cases": {}, "else": 0}]])
def test_damaged_decisions_are_refused(decisions):
    with pytest.raises(InputError, match="damaged"):
        _gate_step("gate", {"form": "script", "if": "", "arguments": [], "decisions": decisions})


@pytest.mark.parametrize(("step", "loads"), [({"if": ANY_FAILED, "run": "exit 1"}, 0), (STRICT, 1)])
def test_the_parser_is_loaded_only_for_a_script(write, step, loads):
    path = write(".github/workflows/ci.yml", json.dumps(workflow([CHECKOUT, step])))
    command = [sys.executable, "-X", "importtime", "-m", "waveplan", "check", str(path)]
    imports = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert ("tree_sitter_bash" in imports) == bool(loads)
