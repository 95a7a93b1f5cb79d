"""Reading a catalogue from text."""

import pytest

import waveplan
from waveplan.providers.catalogue import builtin_catalogue
from waveplan.providers.reader import catalogue_from_text


def test_catalogue_from_text_adds_to_the_built_in_providers():
    catalogue = catalogue_from_text("providers: [{name: own, version: '1', capability: test}]")
    assert catalogue.names() == [*builtin_catalogue().names(), "own"]


def test_mistake_in_text_has_the_given_name():
    with pytest.raises(waveplan.CatalogueError) as raised:
        catalogue_from_text("providers: 1", name="team.yaml")
    assert [each.at.source.name for each in raised.value.diagnostics] == ["team.yaml"]
