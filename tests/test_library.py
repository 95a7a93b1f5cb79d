"""`import waveplan`"""

import pickle

import pytest

import waveplan
from support import EXAMPLES, RELEASE, manifest, step


def test_compile():
    plan = waveplan.compile_file(EXAMPLES / "release.yaml")
    assert plan.waves == (("build",), ("unit", "vuln"), ("publish",))
    assert plan == waveplan.compile_text(RELEASE) == pickle.loads(pickle.dumps(plan))
    assert waveplan.compile_text(RELEASE, steps="unit").waves == (("build",), ("unit",))


def test_providers_are_files():
    text = (EXAMPLES / "web" / "site.yaml").read_bytes()
    assert waveplan.check_text(text, providers=EXAMPLES / "web" / "providers.yaml") == ()
    assert {each.code for each in waveplan.check_text(text)} == {"unknown-provider"}


def test_errors_are_typed_values_in_one_exception():
    with pytest.raises(
        waveplan.ManifestError, match=r"<text>:6:\d+: error\[unknown-need\]"
    ) as raised:
        waveplan.compile_text(manifest(step("a", more="needs: [x]")))
    [found] = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert isinstance(found, waveplan.UnknownNeedsError)
    assert (found.step_id, found.unknown_id) == ("a", "x")
    with pytest.raises(AttributeError):
        found.step_id = "b"


def test_warnings_do_not_stop_a_plan():
    text = manifest(step("a"), before="variables: {v: x}")
    assert [each.severity for each in waveplan.check_text(text)] == ["warning"]
    assert waveplan.compile_text(text).waves == (("a",),)


def test_plan_is_deeply_immutable():
    plan = waveplan.compile_text(RELEASE)
    text, publish = plan.to_json(), plan.step("publish")
    with pytest.raises(AttributeError):
        plan.name = "other"
    for mapping in (
        plan.secrets["registry"],
        publish.arguments["ref"],
        publish.when,
        publish.needs,
    ):
        with pytest.raises(TypeError):
            mapping[0] = "other"
    plan.to_dict()["steps"][0].clear()
    assert plan.to_json() == text


def test_public_names():
    assert all(hasattr(waveplan, name) for name in dir(waveplan))
    assert not hasattr(waveplan, "read_file")
