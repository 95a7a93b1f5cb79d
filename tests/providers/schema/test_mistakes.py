"""The check of a team's schema agrees with jsonschema, and spares its import."""

import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

import waveplan
from support import manifest, provider, step
from waveplan.providers.schema.graph import Schema
from waveplan.providers.schema.mistakes import KEYWORDS, schema_mistakes
from waveplan.syntax.yaml.reader import read

SCALARS = [None, True, 0, -1, 1.5, "x", "string"]
LISTS = [[], *([each] * size for each in SCALARS for size in (1, 2))]
VALUES = [*SCALARS, *LISTS, {}, *({"a": each} for each in SCALARS + LISTS)]


@pytest.mark.parametrize("keyword", KEYWORDS)
def test_keyword_takes_what_the_meta_schema_takes(keyword):
    validator = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    for value in VALUES:
        schema = {"items": {keyword: value}}
        mistakes = mistakes_in(schema)
        is_refused = any("is JSON Schema 2020-12" in each.help for each in mistakes)
        assert is_refused != validator.is_valid(schema), value


def mistakes_in(schema):
    return schema_mistakes(read(json.dumps(schema), "s")[0].root, schema)


def test_misspelt_type_in_a_list_is_reported_at_its_item():
    schema = {"items": {"type": ["string", "nul"]}}
    [mistake] = mistakes_in(schema)
    assert mistake.at.written == '"nul"'


def test_mistakes_are_found_at_any_depth_of_any_subschema():
    inner = {"allOf": [{}, {"properties": {"a": {}, "b": 1}}, 2]}
    mistakes = mistakes_in({"items": {"contentSchema": {"not": inner}}})
    assert {(each.field, each.at.written) for each in mistakes} == {("b", "1"), ("allOf", "2")}


def test_the_search_for_mistakes_ends_past_the_limit_on_findings():
    assert len(mistakes_in({"allOf": [1] * 2000})) == 1001


def test_flags_that_conflict_are_no_regular_expression():
    [mistake] = mistakes_in({"items": {"pattern": "(?a)(?u)x"}})
    assert "is not a valid regular expression" in mistake.message


DEFINITIONS = {
    "a/b": {"const": "slash"},
    "a~1b": {"const": "tilde"},
    "a b": {"const": "space"},
    "0": {"anyOf": [{}, {"const": "item"}]},
    "x": {"$anchor": "plain", "const": "anchor"},
    "y": {"$dynamicAnchor": "dynamic", "const": "dynamic", "default": {}},
}


@pytest.mark.parametrize(
    ("reference", "value"),
    [
        ("#/$defs/a~1b", "slash"),
        ("#/$defs/a~01b", "tilde"),
        ("#/%24defs/a%20b", "space"),
        ("#/$defs/0/anyOf/1", "item"),
        ("#plain", "anchor"),
        ("#dynamic", "dynamic"),
    ],
)
def test_reference_leads_where_it_does_in_jsonschema(reference, value):
    schema = {"$defs": DEFINITIONS, "items": {"$ref": reference}}
    assert mistakes_in(schema) == []
    assert Schema(schema).follow(reference)["const"] == value
    assert Draft202012Validator(schema).is_valid([value])


@pytest.mark.parametrize(
    "reference",
    [
        *("", "plain", "other.json#/items", "#/", "#absent", "#/$defs", "#/$defs/y/default"),
        *("#/$defs/0/anyOf/2", "#/$defs/0/anyOf/first", "#/$defs/x/const/0"),
    ],
)
def test_reference_to_anything_but_a_subschema_is_refused(reference):
    [mistake] = mistakes_in({"$defs": DEFINITIONS, "items": {"$ref": reference}})
    assert "must point to a schema" in mistake.message


def test_every_keyword_of_the_standard_is_known():
    assert set(Draft202012Validator.VALIDATORS) <= set(KEYWORDS)


@pytest.mark.parametrize(
    "arguments",
    ["check w.yaml --providers own.yaml", "verify p.json", "diff p.json p.json", "simulate p.json"],
)
def test_usual_input_loads_no_jsonschema(arguments, write, tmp_path):
    fields = "with: {properties: {a: {type: [string, integer], default: x}}}"
    write("own.yaml", "providers:\n" + provider("own", fields))
    write("w.yaml", manifest(step("a", "own")))
    write("p.json", waveplan.compile_text(manifest(step("a"))).to_json())
    command = [sys.executable, "-X", "importtime", "-m", "waveplan", *arguments.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert " jsonschema" not in result.stderr
