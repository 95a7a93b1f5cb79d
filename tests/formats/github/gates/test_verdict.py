import json

import pytest

from support.github import check
from support.github_plans import job
from waveplan.formats.github.gates.verdict import verdict
from waveplan.formats.github.triggers.events import TriggerEvent

PUSH = TriggerEvent("push")
ALL = "${{ toJSON(needs) }}"
SELECT = """echo "$R" | jq '.[] | select(. != "success")'"""


def green(**more):
    return {"uses": "re-actors/alls-green@v1", "with": {"jobs": ALL, **more}}


def jq(program):
    return {"run": f"jq --exit-status '{program}' <<< '{ALL}'"}


def over_results(script):
    return {"run": script, "env": {"R": "${{ toJSON(needs.*.result) }}"}}


def gate_of(step):
    jobs = {"a": job(), "gate": job("always()", "a", steps=[step])}
    return check(json.dumps({"on": "push", "jobs": jobs})).jobs


@pytest.mark.parametrize(
    ("step", "accepted"),
    [
        ({"run": "echo done"}, ["succeeded", "skipped", "failed"]),
        ({"if": "needs.a.result != 'success'", "run": "echo no\nexit 1"}, ["succeeded"]),
        ({"run": "exit ${{ needs.a.result == 'failure' && 1 || 0 }}"}, ["succeeded", "skipped"]),
        ({"run": f"""jq .\n"$(jq 'all(.result == "success")' <<< '{ALL}')" """}, ["succeeded"]),
        (over_results("""jq -e 'all(. == "success")' <<< "$R\""""), ["succeeded"]),
        (over_results(f"if [[ -n $({SELECT}) ]]; then\n  exit 1\nfi"), ["succeeded"]),
        (green(), ["succeeded"]),
        (green(**{"allowed-skips": "x, a"}), ["succeeded", "skipped"]),
        (green(**{"allowed-skips": '["a"]'}), ["succeeded", "skipped"]),
        (jq('all(.result == "success")'), ["succeeded"]),
        (jq('all(.result == "success" or .result == "skipped")'), ["succeeded", "skipped"]),
    ],
)
def test_a_verdict(step, accepted):
    jobs = gate_of(step)
    for result in ("succeeded", "skipped", "failed"):
        expected = "succeeded" if result in accepted else "failed"
        assert verdict(jobs["gate"], jobs, {"a": result}, PUSH).result == expected


@pytest.mark.parametrize(
    "step",
    [
        {"run": "echo a=1 >> $GITHUB_OUTPUT"},
        {"run": 'echo "$(./deploy)"'},
        {"run": "echo x && ./deploy"},
        {"run": "${{ inputs.command }}"},
        jq('any(.result == "success")'),
        jq('all(.result != "skipped" and .result == "success")'),
        jq('del(.a) | all(.result == "success")'),
    ],
)
def test_other_jobs_are_no_gates(step):
    assert not gate_of(step)["gate"].is_gate


@pytest.mark.parametrize(
    ("failures", "skips", "expected"),
    [
        ("", "", "failed failed failed"),
        ("a", "", "succeeded succeeded succeeded"),
        ("x, a", "", "succeeded succeeded succeeded"),
        ('["x", "a"]', "", "succeeded succeeded succeeded"),
        ("x, aa", "x", "failed failed failed"),
        ("", "a", "failed failed succeeded"),
        ("a", "a", "unknown unknown succeeded"),
        ("${{ vars.FLAKY }}", "", "unknown unknown unknown"),
        ("", "${{ vars.OPTIONAL }}", "failed failed unknown"),
        ("${{ github.event_name == 'push' && 'a' || '' }}", "", "succeeded succeeded succeeded"),
        ("${{ github.event_name != 'push' && 'a' || '' }}", "", "failed failed failed"),
    ],
)
def test_the_allowed_failures_and_skips_of_alls_green(failures, skips, expected):
    jobs = gate_of(green(**{"allowed-failures": failures, "allowed-skips": skips}))
    results = ("succeeded", "failed", "cancelled", "skipped")
    verdicts = [verdict(jobs["gate"], jobs, {"a": result}, PUSH).result for result in results]
    assert verdicts == ["succeeded", *expected.split()]


@pytest.mark.parametrize(
    ("allowed", "codes"),
    [({}, []), ({"allowed-skips": "test"}, ["gate-passes"]), ({"allowed-failures": "test"}, [])],
)
def test_an_allowed_skip_hides_a_failure_but_an_allowed_failure_is_deliberate(allowed, codes):
    gate = job("always()", "test", steps=[green(**allowed)])
    jobs = {"build": job(), "test": job(needs="build"), "gate": gate}
    assert check(json.dumps({"on": "pull_request", "jobs": jobs})).codes == codes
