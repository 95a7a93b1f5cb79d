"""Warnings that follow from what a catalogue says of a provider's behaviour."""

import pytest

from support import catalogue, codes, findings, manifest, marked, output, provider, step
from waveplan import CatalogueError
from waveplan.providers.catalogue import builtin_catalogue

BUILD = step("a")
READS = f"needs: [a], input: {output('a')}"
TEXT = "with: {properties: {out: {type: string}, run: {type: string}}}"


def image(more="", fields="ref: x"):
    return step("image", "container", f"with: {{{fields}}}, {more}")


def test_every_builtin_provider_says_what_a_shell_reads():
    assert [each.name for each in builtin_catalogue() if each.behaviour.shell_fields is None] == []


def test_builtin_behaviour_names_declared_fields():
    for each in builtin_catalogue():
        assert {*each.behaviour.binary_fields, *each.behaviour.shell_fields} <= each.fields.keys()


@pytest.mark.parametrize("builder", ["go", "rust"])
@pytest.mark.parametrize("reader", ["go", "go-test", "go-integration-test", "clippy", "changelog"])
def test_binary_is_no_source(builder, reader):
    text = manifest(step("a", builder), step("b", reader, READS))
    assert marked(text) == [("wrong-input", "${{ steps.a.output }}")]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([BUILD, image("needs: [a]")], ["wrong-input"]),
        ([BUILD, image("needs: [a], input: ''")], ["wrong-input"]),
        ([BUILD, step("b", "changelog", "needs: [a]"), image("needs: [b]")], ["wrong-input"]),
        ([BUILD, image(READS)], []),
        ([BUILD, image()], []),
        ([BUILD, image(READS.replace("input", "inptu"))], ["unknown-field"]),
        ([BUILD, image("needs: [a], input: [a]")], ["wrong-type"]),
        ([BUILD, image("needs: [a]", "ref: x, input: a")], ["with-unknown"]),
        ([step("a", "changelog"), step("b", "go-test", READS)], []),
        ([BUILD, step("b", "go-integration-test", f"{READS}, with: {{command: ./app}}")], []),
        ([BUILD, step("b", "go-test", f"input: {output('a')}")], ["undeclared-data-reference"]),
        ([BUILD, step("b", "go-test", READS.replace('"$', '"x$'))], ["invalid-input"]),
        ([BUILD, step("a", "changelog"), step("b", "go-test", READS)], ["duplicate-step-id"]),
    ],
)
def test_wrong_input(steps, expected):
    assert codes(manifest(*steps)) == expected


def test_missing_input_names_the_builder_that_is_needed_directly():
    [warning] = findings(manifest(step("b", more="needs: [a]"), BUILD, image("needs: [b]")))
    assert '"${{ steps.b.output }}"' in warning.help


def test_not_implemented():
    deploy = step("d", "nomad-deploy", "with: {artifactRef: x, environment: y}")
    assert marked(manifest(deploy)) == [("not-implemented", "nomad-deploy")]


def test_entry_that_replaces_a_builtin_one_is_implemented():
    own = catalogue(provider("nomad-deploy", "description: x").replace("build", "deploy"))
    assert codes(manifest(step("d", "nomad-deploy")), own) == []


@pytest.mark.parametrize("text", ["$CI_COMMIT_SHA", "${tag}", "${TAG:-dev}", "$(date +%s)"])
def test_shell_syntax_where_no_shell_reads(text):
    assert marked(manifest(image(fields=f"ref: 'a:v{text}-x'"))) == [("not-interpolated", text)]


@pytest.mark.parametrize("user", ["robot$ci", "$oauthtoken", "a$", "$1", "$Team"])
def test_dollar_in_a_name_is_text(user):
    assert codes(manifest(image(fields=f"ref: x, registryUser: '{user}'"))) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [("go-integration-test", []), ("rust-command", [("not-interpolated", "$FLAGS")])],
)
@pytest.mark.parametrize(
    ("command", "before"),
    [("test $FLAGS", ""), ("'${{ variables.v }}'", "variables: {v: test $FLAGS}")],
)
def test_only_a_shell_expands(name, expected, command, before):
    text = manifest(step("a", name, f"with: {{command: {command}}}"), before=before)
    assert marked(text) == expected


def test_variable_read_in_shell_syntax_is_one_mistake():
    [warning] = findings(manifest(image(fields="ref: a:$TAG"), before="variables: {TAG: x}"))
    assert warning.help == 'did you mean "${{ variables.TAG }}"?'


def test_shell_syntax_in_a_secret_field_is_one_mistake():
    text = manifest(image(fields="ref: x, registryUser: u, creds: $TOKEN"))
    assert codes(text) == ["with-kind-mismatch"]


@pytest.mark.parametrize(
    ("behaviour", "steps", "expected"),
    [
        ("", [BUILD, step("b", "own", f"{READS}, with: {{out: $HOME}}")], []),
        ("", [step("a", "own"), step("b", "go-test", READS)], []),
        ("implemented: no", [step("a", "own")], ["not-implemented"]),
        ("input: source", [BUILD, step("b", "own", READS)], ["wrong-input"]),
        ("input: binary", [BUILD, step("b", "own", "needs: [a]")], ["wrong-input"]),
        ("output: binary", [step("a", "own"), step("b", "go-test", READS)], ["wrong-input"]),
        ("output: binary", [step("a", "own"), image(READS)], []),
        (
            "output: binary, binaryFields: [out]",
            [step("a", "own", "with: {out: api}"), image(READS)],
            ["binary-name-mismatch"],
        ),
        (
            "input: binary, defaultBinary: server",
            [BUILD, step("b", "own", READS)],
            ["binary-name-mismatch"],
        ),
        ("shellFields: []", [step("a", "own", "with: {run: $HOME}")], ["not-interpolated"]),
        ("shellFields: [run]", [step("a", "own", "with: {run: $HOME}")], []),
    ],
)
def test_a_team_states_behaviour(behaviour, steps, expected):
    own = catalogue(provider("own", f"{TEXT}, behaviour: {{{behaviour}}}"))
    assert codes(manifest(*steps), own) == expected


def test_binary_named_by_a_default_of_the_schema():
    body = "with: {properties: {out: {default: api}}}"
    own = catalogue(provider("own", f"{body}, behaviour: {{output: binary, binaryFields: [out]}}"))
    [warning] = findings(manifest(step("a", "own"), image(READS)), own)
    assert warning.built == "api"


def test_behaviour_names_only_declared_fields():
    with pytest.raises(CatalogueError) as raised:
        catalogue(provider("own", f"{TEXT}, behaviour: {{shellFields: [rnu]}}"))
    assert [each.help for each in raised.value.diagnostics] == ['did you mean "run"?']
