"""Which steps can be in one run."""

from waveplan.manifest.conditions import branches_of, can_run_together


def test_steps_run_together_if_they_share_a_branch():
    conditions = [{}, {"branch": ["a"]}, {"branch": ["b"]}, {"branch": ["a"], "tag": ["v1"]}]
    assert can_run_together(list(map(branches_of, conditions))) == [0b111, 0b011, 0b101, 0]
