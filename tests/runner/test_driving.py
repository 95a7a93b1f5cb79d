"""A runtime that the caller brings."""

import pytest

import waveplan


class Echo:
    """A step's output is its last argument, and a question's is "no"."""

    def __init__(self, bindings):
        self.bindings, self.ended = bindings, []

    def record(self, events): ...

    def start(self, attempt):
        output = "no" if attempt.step.ask else self.bindings.command(attempt.step)[-1]
        self.ended.append(waveplan.Ending(attempt, None, {"output": output}))

    def wait(self, until_ns):
        ended, self.ended = self.ended, []
        return 0, ended


def test_it_follows_the_runners_rules():
    flow = waveplan.Workflow("w")
    find = flow.step("find", run=["echo", flow.parameter("more")], expand=True)
    flow.step("ship", run=["x"], needs=[flow.step("sure", ask={"prompt": "?"}, needs=[find])])
    run = waveplan.drive_plan(flow.compile(), Echo, parameters={"more": "[{id: a, run: [x]}]"})
    assert run.status == "failed"
    assert dict(run.steps) == {
        "find": "succeeded",
        "find/a": "succeeded",
        "sure": "failed",
        "ship": "not-run",
    }
    assert run.events[-1].type == "run-finished"


def test_a_missing_parameter_is_refused():
    flow = waveplan.Workflow("w")
    flow.step("a", run=["echo", flow.parameter("sha")])
    with pytest.raises(waveplan.InputError, match="sha"):
        waveplan.drive_plan(flow.compile(), Echo)
