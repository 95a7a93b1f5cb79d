import itertools
import json
import random
import shlex
from collections import Counter

import pytest

from support.github import check
from support.github_plans import plan_of
from waveplan import simulate_plan
from waveplan.execution.simulation.scenario import Scenario

WORK = [{"run": "./work"}]
BAD = "contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')"
LENIENT = [{"if": BAD, "run": "exit 1"}]


def checked(jobs, on=("push", "pull_request")):
    return check(json.dumps({"on": on, "jobs": jobs}))


def job(condition=None, needs=(), steps=WORK, **more):
    return {"if": condition, "needs": needs, "runs-on": "x", "steps": steps, **more}


def dead(jobs, **more):
    return [each.step_id for each in checked(jobs, **more).diagnostics if each.code == "never-runs"]


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        ({"a": job("github.event_name == 'release'"), "b": job(needs="a")}, ["a"]),
        ({"a": job("false && vars.X"), "b": job(needs="a")}, []),
        ({"a": job(), "b": job("needs.a.result == 'failure'", "a")}, ["b"]),
        ({"a": job(), "b": job("failure()", "a"), "c": job(needs="b")}, ["c"]),
        ({"a": job("vars.X == 'a'"), "b": job("vars.X == 'b'"), "c": job(needs=["a", "b"])}, ["c"]),
        ({"a": job("vars.X == 'a'"), "b": job("always() && vars.X == 'b'", "a")}, []),
        ({"a": job("${{ github.event_name == 'release' }}\n")}, []),
    ],
)
def test_jobs_that_never_run(jobs, expected):
    assert dead(jobs) == expected


@pytest.mark.parametrize(
    ("on", "expected"),
    [({"push": {"branches": ["main"]}}, ["a"]), ("push", []), ("workflow_call", [])],
)
def test_filters_bound_the_ref(on, expected):
    assert dead({"a": job("startsWith(github.ref, 'refs/tags/')")}, on=on) == expected


@pytest.mark.parametrize(
    ("values", "expected"), [([True], ["a"]), (["true"], []), (["${{ vars.X }}"], [])]
)
def test_a_step_that_no_leg_runs(values, expected):
    steps = [{"if": "matrix.x == 'true'"}]
    assert dead({"a": job(steps=steps, strategy={"matrix": {"x": values}})}) == expected


@pytest.mark.parametrize(
    ("matrix", "condition", "words"),
    [
        ("{os: [a, 3, null]}", "matrix.os == true", ', where matrix.os is "a", 3 or null'),
        ("{on: [{}, {os: a}]}", "matrix.on.os == true", ', where matrix.on.os is "a" or not set'),
        ("{on: [{os: a}]}", "matrix.on == 'x'", ""),
        ("{a: [0], b: ['${{ vars.B }}']}", "matrix.a == true && matrix.b", ", where matrix.a is 0"),
        ("{token: [false]}", "matrix.token == 'x'", ", where matrix.token is false"),
        ("{password: [hunter2]}", "matrix.password == true", ""),
        ("{pwd: [1234]}", "matrix.pwd == true", ""),
        ("{env: [{A: hunter2}]}", "matrix.env.a == true", ""),
        ("{a: [*typed]}", "matrix.a == true", ""),
    ],
)
def test_a_dead_step_names_the_values_that_may_be_shown(matrix, condition, words):
    [warning] = check(f"""
on: push
env: {{A: &typed hunter2}}
jobs:
  a:
    runs-on: x
    strategy:
      matrix: {matrix}
    steps:
      - if: {condition}
""").diagnostics
    assert warning.message.endswith(f"its condition is false in every leg{words}")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("matrix.python == '3.6'", []),
        ("matrix.python == 'pypy' && matrix.slow", ["a"]),
        ("matrix.python == 'pypy' && !matrix.slow", []),
        ("matrix.python == true", ["a"]),
    ],
)
def test_a_step_for_a_value_that_the_matrix_lacks_is_harmless(condition, expected):
    strategy = {"matrix": {"python": [3.12, "3.13"]}}
    assert dead({"a": job(steps=[{"if": condition}], strategy=strategy)}) == expected


@pytest.mark.parametrize(
    "more",
    [
        {"basics": job(needs="a", steps=[{"run": "exit 0"}]), "test": job(needs="basics")},
        {"deploy": job(needs="a", steps=[{"run": "echo to do"}])},
        {"b": job(needs="a"), "red": job("failure()", "b", [{"run": "echo failed"}])},
        {
            "passed": job("!failure()", "a", [{"run": "echo passed"}]),
            "failed": job("failure()", "a", [{"run": "echo failed"}]),
        },
        {"b": job(needs="a"), "gate": job("failure()", "b", [{"run": "exit 1"}])},
        {
            "yes": job(needs="a", steps=[{"run": "exit 0"}], name="CI"),
            "no": job("failure()", "a", [{"run": "exit 1"}], name="CI"),
        },
    ],
)
def test_deliberate_wiring_is_no_finding(more):
    assert checked({"a": job(), **more}).codes == []


def test_a_case_may_need_a_label(cli):
    labelled = job("contains(github.event.pull_request.labels.*.name, 'ci')")
    jobs = {"a": labelled, "b": job(needs="a"), "gate": job("always()", "b", LENIENT)}
    result = checked(jobs, "pull_request")
    assert replay(cli, planned(jobs, "pull_request"), result.diagnostics[0])["a"] == "failed"


def test_a_large_workflow_is_still_settled():
    jobs = {
        f"j{n}": job(f"vars.V{n % 100} == 'a'", [f"j{n - 1}"] if n % 20 else []) for n in range(200)
    }
    assert dead({**jobs, "last": job("vars.V99 == 'b'", "j199")}) == ["last"]


def planned(jobs, on=("push", "pull_request")):
    return plan_of({"on": on, "jobs": jobs})


def replay(cli, plan, diagnostic):
    """Runs the command that a finding prints, on the plan. Returns each job's status."""
    flags = shlex.split(diagnostic.help.partition("To see it: ")[2])[3:]
    result = cli("simulate", "-", "--format", "jsonl", *flags, stdin=plan.to_json())
    events = map(json.loads, result.stdout.splitlines())
    return {each["step"]: each["status"] for each in events if each["type"] == "step-finished"}


ATOMS = [
    *("github.event_name == 'push'", "github.ref == 'refs/heads/main'", "github.ref_type == 'tag'"),
    *("vars.X == 'a'", "vars.X == 'b'", "always()", "failure()", "success()", "!cancelled()"),
]
EVENTS = [
    {**event, "parameters": {"vars.X": value}}
    for event in ({}, {"branch": "x"}, {"tag": "v"}, {"event": "pull_request"})
    for value in "abc"
]


def statuses(plan, event, failing):
    return simulate_plan(plan, Scenario(), fail=failing, **event).steps


def random_jobs(rng):
    jobs = {}
    for name in "abcd":
        needs = rng.sample(list(jobs), min(len(jobs), rng.randint(0, 2)))
        atoms = ATOMS + [
            f"needs.{n}.result == '{r}'" for n in needs for r in ("failure", "skipped")
        ]
        tests = [rng.choice(["{}", "{}", "!({})"]).format(each) for each in rng.sample(atoms, 2)]
        condition = rng.choice([None, None, tests[0], " && ".join(tests), " || ".join(tests)])
        jobs[name] = job(condition, needs, **{"continue-on-error": rng.random() < 0.1})
    return {**jobs, "gate": job(rng.choice([None, "always()"]), rng.sample("bcd", 2), LENIENT)}


def test_each_finding_holds_by_brute_force(cli):
    rng, seen = random.Random(15), Counter()
    failures = [each for size in range(5) for each in itertools.combinations("abcd", size)]
    for _ in range(80):
        jobs = random_jobs(rng)
        for each in checked(jobs).diagnostics:
            plan = planned(jobs)
            seen[each.code] += 1
            results = replay(cli, plan, each)
            if each.code == "never-runs":
                assert results[each.step_id] == "skipped"
                runs = (statuses(plan, event, failing) for event in EVENTS for failing in failures)
                assert {run[each.step_id] for run in runs} == {"skipped"}
            elif each.code == "gate-skipped":
                assert results["gate"] == "skipped"
                assert "failed" in results.values()
            else:
                assert results["gate"] == "succeeded"
                assert results[each.failed[0]] == "failed"
                for name in each.failed:
                    runs = (statuses(plan, event, [name]) for event in EVENTS)
                    assert ("failed", "succeeded") in {(run[name], run["gate"]) for run in runs}
    assert min(seen[code] for code in ("never-runs", "gate-skipped", "gate-passes")) >= 5


@pytest.mark.parametrize(
    ("comment", "condition", "expected"),
    [
        ("- debug: true", "matrix.debug", []),
        ("- python: 4-dev", "endsWith(matrix.python, '-dev')", []),
        ("no debug builds", "matrix.debug", ["never-runs"]),
    ],
)
def test_a_leg_that_is_commented_out_is_deliberate(comment, condition, expected):
    text = f"""
on: push
jobs:
  a:
    runs-on: x
    strategy:
      matrix:
        include:
          - python: 3
          # {comment}
    steps:
      - if: {condition}
"""
    assert check(text).codes == expected


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        ({"release": {"types": ["published", "edited"]}}, ["a"]),
        ({"release": {"types": ["published", "created"]}}, []),
        ({"repository_dispatch": {"types": ["c*"]}}, []),
        ("release", []),
    ],
)
def test_types_bound_the_action(on, expected):
    assert dead({"a": job("github.event.action == 'created'")}, on=on) == expected


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
@pytest.mark.parametrize(("action", "expected"), [("closed", ["a"]), ("reopened", [])])
def test_a_pull_request_has_default_types(event, action, expected):
    assert dead({"a": job(f"github.event.action == '{action}'")}, on=event) == expected


@pytest.mark.parametrize(
    ("kind", "condition", "expected"),
    [
        ("boolean", "inputs.go == 'true'", ["a"]),
        ("string", "inputs.go == 'true'", []),
        ("boolean", "github.event.inputs.go == 'true'", []),
        ("boolean", "inputs.go == true", []),
    ],
)
def test_a_boolean_input_is_no_text(kind, condition, expected):
    on = {"push": None, "workflow_dispatch": {"inputs": {"go": {"type": kind}}}}
    assert dead({"a": job(condition)}, on=on) == expected


def test_a_gate_may_be_lenient_on_one_event_only():
    condition = "GitHub.event_name == 'pull_request' && needs.b.result == 'skipped'"
    steps = [*LENIENT, {"if": condition, "run": "exit 1"}]
    jobs = {"a": job(), "b": job(needs="a"), "gate": job("always()", "b", steps)}
    [warning] = checked(jobs).diagnostics
    assert warning.code == "gate-passes"
    assert '"a" fails on a push' in warning.message
