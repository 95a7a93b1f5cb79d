"""Each cyclic group is reported once."""

from support import findings, manifest, step


def test_cycle_lists_its_group_and_what_it_blocks():
    needs = {"late": "b", "a": "c, ghost", "b": "a", "c": "b", "later": "late", "free": ""}
    cycle, unknown = findings(manifest(*(step(k, more=f"needs: [{v}]") for k, v in needs.items())))
    assert cycle.steps == ("a", "b", "c")
    assert cycle.blocked == ("late", "later")
    assert [cycle.at.written, *(each.at.written for each in cycle.related)] == ["c", "b", "a"]
    assert unknown.step_id == "a"
    assert unknown.unknown_id == "ghost"
