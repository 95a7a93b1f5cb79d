"""Questions and added steps in a simulated run."""

import json

import pytest

from support.runs import plan, question, task
from waveplan import InputError, parse_scenario, simulate_plan

GATED = plan(question("ok"), task("ship", needs=["ok"]))
GROWING = plan(task("find", expand=True), task("end", needs=["find"]))


def played(subject, outputs, rest="", **options):
    rules = [f"{{match: {{step: '{k}'}}, outcomes: [{{output: {v}}}]}}" for k, v in outputs.items()]
    scenario = parse_scenario(f"name: s\nrules: [{', '.join(rules)}]\n{rest}", subject)
    return simulate_plan(subject, scenario, **options)


def listing(*steps):
    return json.dumps(json.dumps(steps))


def test_question_is_confirmed_by_default():
    assert simulate_plan(GATED).status == "succeeded"


def test_no_fails_the_question():
    assert played(GATED, {"ok": "no"}).steps == {"ok": "failed", "ship": "not-run"}


def test_answer_that_a_run_would_refuse_is_an_error():
    with pytest.raises(InputError, match='must be "yes" or "no"'):
        played(GATED, {"ok": "maybe"})


def test_scenario_names_the_steps_that_it_adds():
    outputs = {"find": listing(task("more", expand=True)), "find/more": listing(task("x"))}
    expect = "expect: {steps: {find/more/x: failed, find: failed, end: not-run}}"
    assert played(GROWING, outputs, expect, fail=["find/more/x"]).unmet == ()


def test_step_that_was_not_added_is_not_run():
    expect = "expect: {steps: {find/x: succeeded}}"
    (unmet,) = played(GROWING, {"find": listing(task("x"))}, expect, fail=["find"]).unmet
    assert unmet.actual == "not-run"


def test_rule_for_a_step_that_nothing_adds_is_refused():
    with pytest.raises(InputError, match='"find/y" matches no step'):
        played(GROWING, {"find": listing(task("x")), "find/y": "text"})


def test_mistake_fails_the_step():
    assert played(GROWING, {"find": "nonsense"}).steps == {"find": "failed", "end": "not-run"}
