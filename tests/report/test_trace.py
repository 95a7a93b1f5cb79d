"""A run as a tree."""

import waveplan
from support import manifest, step


def test_the_ending_gives_the_result_and_the_steps_that_set_the_time():
    plan = waveplan.compile_text(manifest(step("a"), step("b", more="needs: [a]")))
    assert waveplan.render_run(waveplan.simulate_plan(plan)).splitlines()[-3:] == [
        "run succeeded in 2s",
        "time set by: a -> b",
        "time lost waiting for waves to end: 0s",
    ]
