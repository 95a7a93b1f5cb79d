"""What re-keys a step, and what `diff` makes of it."""

import hashlib
import json
import re
from copy import deepcopy
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import waveplan
from support import RELEASE, plan_of
from support.strategies import as_text, reachable, workflows


def keys(plan):
    return {each.id: each.key for each in plan.steps}


@given(workflows(), st.data())
def test_edit_rekeys_its_step_and_its_descendants(workflow, data):
    before = plan_of(as_text(workflow))
    edited = data.draw(st.sampled_from(workflow["spec"]["steps"]))
    edited["with"]["binaryName"] = "edited"
    after = plan_of(as_text(workflow))
    graph = {each.id: each.needs for each in after.steps}
    descendants = {name for name in graph if edited["id"] in reachable(graph, name)}
    assert {name for name, _ in keys(before).items() - keys(after).items()} == {
        edited["id"],
        *descendants,
    }
    changes = waveplan.diff_plans(before, after)
    assert [each.id for each in changes.changed] == [edited["id"]]
    assert dict(changes.affected) == dict.fromkeys(descendants, (edited["id"],))


@given(workflows())
def test_renaming_rekeys_nothing(workflow):
    text = as_text(workflow)
    before, after = plan_of(text), plan_of(re.sub(r"\bs(\d)", r"renamed\1", text))
    assert list(keys(before).values()) == list(keys(after).values())
    changes = waveplan.diff_plans(before, after)
    assert changes[:6] == ((), (), tuple(zip(keys(before), keys(after), strict=True)), (), (), ())


@given(workflows())
def test_reformatting_changes_nothing(workflow):
    other = deepcopy(workflow)
    for each in other["spec"]["steps"]:
        each["needs"].reverse()
    YAML(typ="safe").dump(other, text := StringIO())
    assert plan_of(f"# other\n{text.getvalue()}").to_json() == plan_of(as_text(workflow)).to_json()


@given(workflows(), workflows())
def test_plans_with_different_digests_never_show_an_empty_diff(one, other):
    old, new = plan_of(as_text(one)), plan_of(as_text(other))
    one["spec"]["steps"].reverse()
    for each in (new, plan_of(as_text(one))):
        assert bool(waveplan.diff_plans(old, each)) == (old.digest != each.digest)


@given(workflows(), st.data())
def test_selection_keeps_ancestors_with_their_keys(workflow, data):
    whole = plan_of(as_text(workflow))
    name = data.draw(st.sampled_from(sorted(keys(whole))))
    wanted = {name, *reachable({each.id: each.needs for each in whole.steps}, name)}
    assert keys(plan_of(as_text(workflow), steps=[name])) == {n: keys(whole)[n] for n in wanted}


@pytest.mark.parametrize(
    ("old", "new", "rekeyed"),
    [
        ("attempts: 2", "attempts: 5", set()),
        ("[main]", "[next]", set()),
        ("image", "picture", set()),
        (r"\bregistry\b", "login", set()),
        ("REGISTRY_PASSWORD", "OTHER", {"publish"}),
        ("acme/api", "acme/web", {"publish"}),
        ("coverage: 80", "coverage: 81", {"unit", "publish"}),
        ("spec:", "spec:\n  source: {path: api}", {"build", "unit", "vuln", "publish"}),
    ],
)
def test_what_a_key_covers(old, new, rekeyed):
    edited = re.sub(old.replace("[", r"\["), new, RELEASE)
    assert edited != RELEASE
    assert set(dict(keys(plan_of(RELEASE)).items() - keys(plan_of(edited)).items())) == rekeyed


def test_key_and_digest_follow_the_documented_form():
    def hashed(value):
        text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"

    plan = plan_of(RELEASE).to_dict()
    build, unit, vuln, publish = plan["steps"]
    assert publish["key"] == hashed(
        {
            "capability": "artifact",
            "uses": {"provider": "container", "version": "1"},
            "with": publish["with"] | {"creds": {"secret": {"fromEnv": "REGISTRY_PASSWORD"}}},
            "input": {"step": build["key"]},
            "effects": publish["effects"],
            "needs": sorted(each["key"] for each in (build, unit, vuln)),
        }
    )
    assert plan.pop("digest") == hashed(plan)
