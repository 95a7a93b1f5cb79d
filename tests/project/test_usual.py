"""The manifest that a command takes when none is named."""

import pytest

from waveplan import InputError
from waveplan.project.usual import usual_manifest


@pytest.mark.parametrize("name", [".shipwright/workflow.yaml", "waveplan.yaml", "waveplan.yml"])
def test_is_found_from_a_subfolder(name, write, monkeypatch):
    write(name, "")
    write("a/b/file", "")
    monkeypatch.chdir("a/b")
    assert usual_manifest() == f"../../{name}"


def test_nearest_wins(write, monkeypatch):
    write(".shipwright/workflow.yaml", "")
    write("a/waveplan.yaml", "")
    monkeypatch.chdir("a")
    assert usual_manifest() == "waveplan.yaml"


def test_search_ends_at_the_root(write, monkeypatch):
    write("waveplan.yaml", "")
    write("inner/.git/HEAD", "")
    monkeypatch.chdir("inner")
    with pytest.raises(InputError, match="there is no"):
        usual_manifest()


def test_several_are_named(write):
    write("waveplan.yaml", "")
    write(".shipwright/workflow.yaml", "")
    with pytest.raises(InputError, match=r"several: .shipwright/workflow.yaml and waveplan.yaml"):
        usual_manifest()
