import itertools
import random

import pytest

from support.github_plans import callee, job, plan_of
from waveplan import compile_text, parse_scenario, simulate_plan
from waveplan.diagnostics import InputError, ScenarioError
from waveplan.execution.simulation.scenario import Scenario

SUB = ".github/workflows/sub.yml"
LENIENT = [{"if": "contains(needs.*.result, 'failure')", "run": "exit 1"}]
GREEN = [{"uses": "re-actors/alls-green@v1", "with": {"jobs": "${{ toJSON(needs) }}"}}]


def run(jobs, on="push", sub=None, scenario=None, **flags):
    plan = plan_of({"on": on, "jobs": jobs}, sub and {SUB: sub})
    return simulate_plan(plan, parse_scenario(scenario, plan) if scenario else Scenario(), **flags)


def reason(played, name=None):
    ends = ("step-finished", "run-finished")
    return next(each.reason for each in played.events if each.type in ends and each.step == name)


def matrix(more=None, **strategy):
    return job(strategy={"matrix": {"v": [1, 2, 3]}, **strategy}, **(more or {}))


def call(condition=None, needs=(), **inputs):
    return job(condition, needs, uses=f"./{SUB}", **{"with": inputs})


@pytest.mark.parametrize(
    ("condition", "setting", "status"),
    [
        ("github.event.pull_request.draft", "github.event.pull_request.draft: False", "skipped"),
        ("github.event.pull_request.draft", "github.event.pull_request.draft: NULL", "skipped"),
        (
            "github.event.pull_request.draft == true",
            "github.event.pull_request.draft: True",
            "succeeded",
        ),
        ("contains(github.event.l.*.name, 'go')", "github.event.l.*.name: no-go", "skipped"),
        ("contains(github.event.l.*.name, 'go')", "github.event.l.*.name: go", "succeeded"),
        ("true", "github.event.action: closed", "skipped"),
        ("true", "github.event.action: opened", "succeeded"),
    ],
)
def test_a_value_that_is_set_is_read_as_it_is_meant(condition, setting, status):
    played = run({"a": job(condition)}, "pull_request", scenario=f"set:\n  {setting}")
    assert played.steps == {"a": status}


def test_always_rescues_a_job_but_not_its_descendants():
    played = run({"a": job(), "b": job("always()", "a"), "c": job(needs="b")}, fail=["a"])
    assert played.steps == {"a": "failed", "b": "succeeded", "c": "skipped"}
    assert reason(played, "c") == '"a" failed'
    assert played.status == "failed"


def test_continue_on_error_hides_a_failure():
    played = run({"a": job(**{"continue-on-error": True}), "b": job(needs="a")}, fail=["a"])
    assert played.steps == {"a": "failed", "b": "succeeded"}
    assert played.status == "succeeded"


MAYBE = {"a": job("vars.X == 'y'"), "b": job(needs="a"), "gate": job("always()", "b", steps=GREEN)}


def test_an_unknown_names_the_setting_that_settles_it():
    played = run(MAYBE)
    assert set(played.steps.values()) == {"unknown"}
    assert reason(played, "gate").endswith('"b" ends: it depends on --set vars.x=VALUE')
    assert played.status == "unknown"
    assert run(MAYBE, parameters={"vars.X": "y"}).status == "succeeded"
    assert run(MAYBE, parameters={"vars.X": "n"}).steps["gate"] == "failed"


@pytest.mark.parametrize(("fail", "status"), [([], "succeeded"), (["a"], "unknown")])
@pytest.mark.parametrize("last", [job("always()", "a", steps=LENIENT), job("!failure()", "a")])
def test_an_unknown_spreads_no_further_than_it_must(last, fail, status):
    played = run({"a": job("vars.X"), "last": last}, fail=fail)
    assert played.steps["last"] == status
    assert played.status == status


def test_no_expectation_holds_for_an_unknown():
    assert run(MAYBE, scenario="expect: {steps: {a: [succeeded, skipped]}}").unmet
    with pytest.raises(ScenarioError):
        run(MAYBE, scenario="expect: {steps: {a: unknown}}")


@pytest.mark.parametrize(
    ("test", "others", "whole"),
    [
        (matrix(), ["cancelled", "cancelled"], "failed"),
        (matrix(**{"fail-fast": False}), ["succeeded", "succeeded"], "failed"),
        (matrix(**{"fail-fast": "${{ vars.X }}"}), ["unknown", "unknown"], "failed"),
        (matrix(**{"max-parallel": 1}), ["succeeded", "cancelled"], "failed"),
        (matrix({"continue-on-error": "${{ matrix.v == 2 }}"}), ["succeeded"] * 2, "succeeded"),
        (matrix({"continue-on-error": "${{ matrix.v == 3 }}"}), ["cancelled"] * 2, "failed"),
        (matrix({"continue-on-error": "${{ vars.X }}"}), ["unknown"] * 2, "unknown"),
    ],
)
def test_what_a_failed_leg_does_to_the_others(test, others, whole):
    played = run({"test": test, "other": job()}, fail=["test[2]"])
    assert [played.steps["test[1]"], played.steps["test[3]"]] == others
    assert played.steps["test"] == whole
    assert played.steps["other"] == "succeeded"
    assert played.status == whole


@pytest.mark.parametrize(("leg", "status"), [("a[true]", "succeeded"), ("a[?]", "unknown")])
def test_only_a_computed_value_of_a_matrix_is_unknown(leg, status):
    strategy = {"matrix": {"beta": [True, "${{ vars.X }}"]}}
    jobs = {"a": job(strategy=strategy, **{"continue-on-error": "${{ matrix.beta }}"})}
    assert run(jobs, fail=[leg]).status == status


def test_legs_of_one_name_stay_apart():
    played = run({"a": job(strategy={"matrix": {"v": [1, 1]}})})
    assert list(played.steps) == ["a", "a[1]", "a[1]#2"]


def test_fail_each_takes_a_pattern():
    jobs = {"test": matrix(), "lint": job(), "ship": job(needs="test")}
    scenario = "failEach: {step: '%s'}\nexpect: {steps: {ship: skipped}}"
    assert not run(jobs, scenario=scenario % "test*").unmet
    assert run(jobs, scenario=scenario % "*t*").steps["lint"] == "failed"


INNER = callee({"up": job("inputs.go"), "tell": job(needs="up")}, go={"type": "boolean"})


@pytest.mark.parametrize(
    ("caller", "flags", "inner", "whole"),
    [
        (call(go=True), {}, "succeeded", "succeeded"),
        (call(go=True), {"fail": ["call/up"]}, "skipped", "failed"),
        (call("false", go=True), {}, "skipped", "skipped"),
        (call("vars.X", go=True), {}, "unknown", "unknown"),
        (call(go="${{ github.ref_type == 'tag' }}"), {"tag": "v1"}, "succeeded", "succeeded"),
        (call(go="${{ vars.X == 'y' }}"), {"fail": ["call"]}, "unknown", "failed"),
        # The unconfirmed rules: all that it calls is skipped, and a skip stands above it.
        (call(), {}, "skipped", "unknown"),
        (call("always()", "off", go=True), {}, "unknown", "unknown"),
    ],
)
def test_a_called_workflow(caller, flags, inner, whole):
    played = run({"off": job("false"), "call": caller}, sub=INNER, **flags)
    assert played.steps["call"] == whole
    assert played.steps["call/tell"] == inner


def test_a_called_workflow_has_inputs_of_its_own():
    jobs = {"call": call(go="${{ !inputs.go }}")}
    on = {"workflow_dispatch": {"inputs": {"go": {"type": "boolean", "default": True}}}}
    played = run(jobs, on, INNER, parameters={"inputs.go": "false"})
    assert played.steps["call/up"] == "succeeded"


def test_each_leg_of_a_call_passes_its_values():
    caller = call(go="${{ matrix.v == 1 }}") | {"strategy": {"matrix": {"v": [1, 2]}}}
    played = run({"call": caller}, sub=INNER)
    assert played.steps["call[1]/up"] == "succeeded"
    assert played.steps["call[2]/up"] == "skipped"


ON = {"push": {"branches": ["main"], "paths": ["src/**"]}, "release": {"types": ["published"]}}


@pytest.mark.parametrize(
    ("flags", "status", "why"),
    [
        ({"changed": ("./src/a",)}, "succeeded", None),
        ({}, "succeeded", "its filter on paths is taken to pass; --changed tests it"),
        ({"changed": ("docs/a",)}, "skipped", "'paths' leaves out every changed path"),
        ({"branch": "x"}, "skipped", "'branches' leaves out the branch 'x'"),
        ({"tag": "v1"}, "skipped", "'push' filters only branches, so no tag starts it"),
        ({"event": "schedule"}, "skipped", "the workflow has no 'schedule' trigger"),
        (
            {"event": "release", "parameters": {"github.event.action": "edited"}},
            "skipped",
            "'types' leaves out \"edited\"",
        ),
    ],
)
def test_filters(flags, status, why):
    played = run({"a": job("always()")}, ON, **flags)
    assert played.status == status
    assert played.steps["a"] == status
    assert reason(played) == why


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"event": "pull_requst"}, 'did you mean "pull_request"'),
        ({"event": "pull_request", "tag": "v1"}, "has no tag"),
        ({"tag": "refs/tags/v1"}, "must be a name alone"),
        ({"branch": "x", "tag": "v1"}, "give one of them"),
        ({"parameters": {"stage": "x"}}, "does not begin with a context"),
        ({"parameters": {"needs.a.result": "x"}}, "which the run decides"),
    ],
)
def test_flags_that_are_refused(flags, message):
    with pytest.raises(InputError, match=message):
        run({"a": job()}, **flags)


@pytest.mark.parametrize("text", ["event: psh", "set: {stage: x}", "{tag: v1, branch: main}"])
def test_scenarios_that_are_refused(text):
    with pytest.raises(ScenarioError):
        run({"a": job()}, scenario=text)


def test_a_branch_wins_over_the_tag_of_a_scenario():
    jobs = {"a": job("github.ref_type == 'tag'")}
    assert run(jobs, scenario="tag: v1").steps["a"] == "succeeded"
    assert run(jobs, scenario="tag: v1", branch="x").steps["a"] == "skipped"


CONDITIONS = [None, None, "always()", "failure()", "vars.X", "!cancelled() && vars.Y", "!vars.X"]


def random_jobs(rng, may_call):
    jobs = {}
    for name in "abcd" if may_call else "xy":
        needs = rng.sample(list(jobs), min(len(jobs), rng.randint(0, 2)))
        tests = [f"always() && needs.{need}.result != 'failure'" for need in needs]
        kinds = [{}, {"steps": LENIENT}, {"steps": GREEN}, *[{"uses": f"./{SUB}"}] * may_call]
        more = dict(rng.choice(kinds if needs else kinds[::3]))
        if rng.random() < 0.3:
            more["strategy"] = {"matrix": {"v": [1, 2]}, "max-parallel": rng.randint(1, 2)}
        if rng.random() < 0.3 and "uses" not in more:
            more["continue-on-error"] = rng.choice([True, "${{ vars.Y == 'y' }}"])
        jobs[name] = job(rng.choice(CONDITIONS + tests), needs, **more)
    return jobs


def test_what_is_known_holds_whatever_the_unknowns_are():
    rng = random.Random(7)
    for _ in range(150):
        called = {SUB: callee(random_jobs(rng, may_call=False))}
        plan = plan_of({"on": "push", "jobs": random_jobs(rng, may_call=True)}, called)
        fail = rng.sample(list(simulate_plan(plan, Scenario()).steps), rng.randint(0, 2))
        vague = simulate_plan(plan, Scenario(), fail=fail)
        for x, y in itertools.product(["", "y"], repeat=2):
            exact = simulate_plan(
                plan, Scenario(), fail=fail, parameters={"vars.x": x, "vars.y": y}
            )
            assert vague.status in (exact.status, "unknown")
            for name, status in vague.steps.items():
                assert status in (exact.steps[name], "unknown"), name


UNREAD = [
    {"run": './judge "${{ needs.a.result }}"'},
    {"run": "./judge", "env": {"ALL": "${{ join(needs.*.result, ' ') }}"}},
    {"if": "needs.a.result != 'success'", "uses": "x/y@v1", "with": {"script": "setFailed()"}},
    {"if": "needs.a.result != 'success'", "run": "./tell && exit 1"},
]


@pytest.mark.parametrize("step", UNREAD)
@pytest.mark.parametrize(("fail", "status"), [([], "succeeded"), (["a"], "unknown")])
def test_a_gate_that_cannot_be_read_is_unknown_after_a_failure(step, fail, status):
    played = run({"a": job(), "gate": job("always()", "a", steps=[step])}, fail=fail)
    assert played.steps["gate"] == status


@pytest.mark.parametrize(
    "step",
    [
        {"run": "echo ${{ needs.a.result }}"},
        {"run": "./clean ${{ needs.a.outputs.result }}"},
        {"if": "needs.a.result == 'success'", **UNREAD[0]},
        {"continue-on-error": True, **UNREAD[0]},
        {"if": "needs.a.result == 'failure'", "uses": "x/y@v1", "with": {"deep": False}},
        {"if": "needs.a.result == 'failure'", "run": "if ! ./clean; then\n  exit 1\nfi"},
    ],
)
def test_a_step_that_cannot_fail_over_a_result_leaves_no_doubt(step):
    last = job("always()", "a", steps=[{"run": "./work"}, step])
    assert run({"a": job(), "last": last}, fail=["a"]).steps["last"] == "succeeded"


@pytest.mark.parametrize(
    ("merged", "status"), [("true", "succeeded"), ("false", "skipped"), (None, "unknown")]
)
def test_a_merged_pull_request_has_the_ref_of_its_base(merged, status):
    values = {"github.event.pull_request.merged": merged} if merged else {}
    on = {"pull_request": {"types": ["closed"]}}
    played = run({"a": job("github.ref == 'refs/heads/main'")}, on, parameters=values)
    assert played.steps["a"] == status


@pytest.mark.parametrize(("action", "status"), [("closed", "unknown"), ("opened", "skipped")])
def test_only_a_closed_pull_request_may_have_the_ref_of_its_base(action, status):
    on = {"pull_request": {"types": ["opened", "closed"]}}
    values = {"github.event.action": action}
    played = run({"a": job("github.ref == 'refs/heads/main'")}, on, parameters=values)
    assert played.steps["a"] == status


def test_a_single_type_is_the_action():
    on = {"release": {"types": ["published"]}}
    assert run({"a": job("github.event.action == 'published'")}, on).steps["a"] == "succeeded"


def test_a_boolean_input_takes_no_text():
    on = {"workflow_dispatch": {"inputs": {"Go": {"type": "boolean"}}}}
    with pytest.raises(InputError, match="true or false"):
        run({"a": job("inputs.go")}, on, parameters={"inputs.go": "no"})


def test_the_ref_of_a_push_cannot_be_set():
    with pytest.raises(InputError, match="--branch or --tag"):
        run({"a": job()}, parameters={"github.ref": "refs/tags/v1"})


def test_a_long_chain_is_within_the_limit_on_waits():
    jobs = {f"j{n}": job(needs=[f"j{n - 1}"] if n else []) for n in range(1_500)}
    assert reason(run(jobs, fail=["j3"]), "j1499") == '"j3" failed'


@pytest.mark.parametrize("event", ["workflow_run", "pull_request_target"])
@pytest.mark.parametrize("branch", [None, "staging"])
def test_a_filter_on_another_branch_does_not_name_the_default_branch(event, branch):
    on = f"on: {{{event}: {{branches: [staging]}}}}"
    job = """production: {if: "github.ref == 'refs/heads/main'", runs-on: x, steps: [run: x]}"""
    plan = compile_text(f"{on}\njobs:\n  {job}\n")
    assert simulate_plan(plan, branch=branch).steps == {"production": "succeeded"}


@pytest.mark.parametrize("only", [job("vars.X"), matrix({"if": "vars.X"}), call("vars.X", go=True)])
def test_a_run_has_not_succeeded_if_no_job_is_known_to_run(only):
    played = run({"only": only, "off": job("false")}, sub=INNER)
    assert played.status == "unknown"
    assert "--set vars.x=VALUE" in reason(played)
    assert run({"only": only}, sub=INNER, scenario="expect: {run: succeeded}").unmet
    assert run({"only": only, "on": job()}, sub=INNER).status == "succeeded"
