"""A run as a tree, and as events."""

import pytest

import waveplan
from support import manifest, step
from support.runs import plan, task


def test_the_ending_gives_the_result_and_the_steps_that_set_the_time():
    subject = waveplan.compile_text(manifest(step("a"), step("b", more="needs: [a]")))
    assert waveplan.render_run(waveplan.simulate_plan(subject)).splitlines()[-3:] == [
        "run succeeded in 2s",
        "time set by: a -> b",
        "time lost waiting for waves to end: 0s",
    ]


@pytest.mark.parametrize("format", ["tree", "jsonl"])
def test_password_in_a_parameter_is_masked(format):
    subject = plan(task("a", ["curl", "${{ parameters.url }}"]), parameters={"url": {}})
    run = waveplan.simulate_plan(subject, parameters={"url": "https://bob:hunter2@a.example"})
    assert "https://bob:***@a.example" in waveplan.render_run(run, format)
    assert "hunter2" not in waveplan.render_run(run, format)
