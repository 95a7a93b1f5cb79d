"""Reading a catalogue from text."""

import pytest

import waveplan
from support import catalogue, provider
from waveplan.providers.catalogue import builtin_catalogue
from waveplan.providers.reader import catalogue_from_text, read_catalogue
from waveplan.syntax.shapes import validator


def test_catalogue_from_text_adds_to_the_built_in_providers():
    catalogue = catalogue_from_text("providers: [{name: own, version: '1', capability: test}]")
    assert catalogue.names() == [*builtin_catalogue().names(), "own"]


def test_mistake_in_text_has_the_given_name():
    with pytest.raises(waveplan.CatalogueError) as raised:
        catalogue_from_text("providers: 1", name="team.yaml")
    assert [each.at.source.name for each in raised.value.diagnostics] == ["team.yaml"]


NUMBERED = "with: {properties: {n: {type: integer}}}, effects: {writes: [%s]}"


def test_number_may_be_part_of_a_path():
    [*_, own] = catalogue(provider("own", NUMBERED % "{path: 'out/${{ with.n }}'}"))
    assert own.effects["writes"] == ({"path": "out/${{ with.n }}"},)


def test_number_is_no_path():
    with pytest.raises(waveplan.CatalogueError) as raised:
        catalogue(provider("own", NUMBERED % "{field: n}"))
    [diagnostic] = raised.value.diagnostics
    assert "cannot hold a path" in diagnostic.message


@pytest.mark.parametrize("default", ["[{type: 1}]", "{a: {type: 1}}"])
def test_data_in_a_schema_is_not_read_as_a_schema(default):
    [*_, own] = catalogue(provider("own", f"with: {{properties: {{v: {{default: {default}}}}}}}"))
    assert list(own.arguments.defaults) == ["v"]


def test_a_list_of_broken_entries_is_read_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(validator, "SEARCH_LIMIT", validator.SEARCH_LIMIT._replace(maximum=5))
    with pytest.raises(waveplan.CatalogueError) as caught:
        read_catalogue(f"providers: [{'{},' * 50}]", "providers.yaml")
    codes = [each.code for each in caught.value.diagnostics]
    assert codes.count("limit-exceeded") == 1
    assert len(codes) < 15
