"""The check of a team's schema agrees with jsonschema, and spares its import."""

import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

import waveplan
from support import manifest, provider, step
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
        mistakes = schema_mistakes(read(json.dumps(schema), "s")[0].root, schema)
        is_refused = any("is JSON Schema 2020-12" in each.help for each in mistakes)
        assert is_refused != validator.is_valid(schema), value


def test_misspelt_type_in_a_list_is_reported_at_its_item():
    schema = {"items": {"type": ["string", "nul"]}}
    [mistake] = schema_mistakes(read(json.dumps(schema), "s")[0].root, schema)
    assert mistake.at.written == '"nul"'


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
