"""Nothing that shows a catalogue shows a secret's default, or a URL's password."""

import json

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

import waveplan
from support import catalogue, findings, manifest, provider, step
from waveplan.formats.shipwright.schema import workflow_schema
from waveplan.providers.reader import catalogue_from_text

HEAD = "providers:\n  - name: p\n    version: '1'\n    capability: test\n    with:\n"
MARK = "{x-secret: true}"
SECRET_DEFAULTS = [
    "properties: {a: {default: {t: hunter2}, properties: {t: MARK}}}",
    "properties: {a: {default: [hunter2], items: MARK}}",
    "properties: {a: {default: {k: [hunter2]}, additionalProperties: {items: MARK}}}",
    "{properties: {t: {$ref: '#/$defs/s', default: hunter2}}, $defs: {s: MARK}}",
    "{properties: {t: {$ref: '#/$defs/s', x-secret: true}}, $defs: {s: {default: hunter2}}}",
    "allOf: [{properties: {t: {default: hunter2}}}, {properties: {t: MARK}}]",
    "{properties: {t: {default: hunter2}}, patternProperties: {t: MARK}}",
]
BROKEN = [
    "properties: {t: {x-secret: true, defualt: hunter2}}",
    "properties: {t: {x-secert: true, default: hunter2}}",
    "properties: {t: {x-secret: true, type: strng, default:hunter2}}",
    "properties: {t: {x-secret: true, default: a, default: hunter2}}",
    "{properties: {t: {$ref: '#/$defs/z', default: hunter2}}, $defs: {s: MARK}}",
    'properties:\n  t:\n    x-secret: true\n    default: "hunter2',
    "properties:\n  t:\n    default:\n      a: b: hunter2\n    x-secret: true",
    "properties: {t: {x-secret: true, default: [a,\nb, @hunter2]}}",
    "properties:\n  t:\n    x-secret: true\n    default hunter2\n    type: string",
]


def text_of(schema):
    lines = schema.replace("MARK", MARK).splitlines()
    return HEAD + "".join(f"      {line}\n" for line in lines)


def mistakes(schema):
    with pytest.raises(waveplan.CatalogueError) as raised:
        catalogue(provider("p", f"with: {schema}"))
    return raised.value.diagnostics


@pytest.mark.parametrize("schema", SECRET_DEFAULTS)
def test_default_that_holds_a_secret_is_refused(schema, cli, write):
    result = cli("providers", "--providers", write("p.yaml", text_of(schema)))
    assert result.stderr.count("would put a secret into every plan") == 1


@pytest.mark.parametrize("schema", SECRET_DEFAULTS + BROKEN)
def test_report_hides_the_default(schema, cli, write):
    result = cli("providers", "--providers", write("p.yaml", text_of(schema)))
    assert result.exit_code == 2
    assert "hunter2" not in result.stdout + result.stderr


def test_harmless_default_stays_in_view():
    [mistake] = mistakes(f"{{properties: {{t: {MARK}, n: {{type: integer, default: many}}}}}}")
    assert mistake.at.written == "many"


def test_misspelt_default_is_masked_in_a_file_of_many_words():
    keys = ", ".join(f"w{number}: 1" for number in range(20_000))
    text = text_of(
        f"examples: [{{{keys}}}]\nproperties: {{t: {{x-secret: true, defualt: hunter2}}}}"
    )
    with pytest.raises(waveplan.CatalogueError) as raised:
        catalogue_from_text(text)
    assert "hunter2" not in raised.value.diagnostics[0].at.source.text


def test_syntax_error_below_a_default_stays_in_view():
    text = text_of("properties:\n  t:\n    x-secret: true\n    default: hunter2\n    type: a: b")
    with pytest.raises(waveplan.CatalogueError) as raised:
        catalogue_from_text(text)
    shown = raised.value.diagnostics[0].at.source.text
    assert shown == text.replace("hunter2", "*******")


def test_default_may_leave_out_the_secret_part():
    schema = f"{{properties: {{a: {{default: {{user: u}}, properties: {{t: {MARK}}}}}}}}}"
    [*_, own] = catalogue(provider("p", f"with: {schema}"))
    assert own.arguments.defaults == {"a": {"user": "u"}}


URL = "postgres://app:hunter2@db/x"


@pytest.mark.parametrize(
    "schema",
    [
        *({keyword: URL} for keyword in ("description", "title", "const", "pattern")),
        *({keyword: [URL, "b"]} for keyword in ("enum", "examples")),
        {"pattern": "a", "patternErrorMessage": URL},
        {"not": {"const": {"a": URL}}},
    ],
)
@pytest.mark.parametrize("command", [["providers"], ["providers", "p"], ["schema"]])
def test_password_in_a_url_is_not_printed(schema, command, cli, write):
    entry = {"name": "p", "version": "1", "capability": "test", "description": URL}
    text = json.dumps({"providers": [entry | {"with": {"properties": {"db": schema}}}]})
    result = cli(*command, "--providers", write("p.json", text))
    assert result.exit_code == 0
    assert "hunter2" not in result.stdout


@pytest.mark.parametrize("schema", [f"{{enum: ['{URL}', b]}}", f"{{not: {{const: '{URL}'}}}}"])
def test_editor_takes_what_check_takes_beside_a_password(schema):
    own = catalogue(provider("p", f"with: {{properties: {{db: {schema}}}}}"))
    text = manifest(step("a", "p", "with: {db: b}"))
    assert findings(text, own) == []
    assert Draft7Validator(workflow_schema(own)).is_valid(YAML(typ="safe").load(text))
