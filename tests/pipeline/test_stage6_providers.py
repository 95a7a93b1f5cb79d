"""A step with a wrong provider or version is still checked as far as it can be."""

import pytest

from support import catalogue, codes, findings, manifest, marked, provider, step


@pytest.mark.parametrize(
    ("version", "code"), [(", version: v1", "unsupported-version"), ("", "missing-field")]
)
def test_wrong_version_hides_no_mistake_in_with(version, code):
    text = manifest(step("a", more='with: {go-version: "1.26"}').replace(', version: "1"', version))
    assert codes(text) == [code, "with-unknown"]


@pytest.mark.parametrize(
    ("version", "unknown"),
    [("v1", ["two"]), ("1.0", ["two"]), ("1.4", ["two"]), ("v2", ["one"]), ("3", []), ("new", [])],
)
def test_with_is_held_against_the_version_that_is_meant(version, unknown):
    first = provider("own", "with: {properties: {one: {}}}")
    second = provider("own", "with: {properties: {two: {}}}").replace('"1"', '"2"')
    text = manifest(step("a", "own", "with: {one: x, two: x}").replace('"1"', version))
    assert marked(text, catalogue(first, second)) == [
        ("unsupported-version", version),
        *[("with-unknown", name) for name in unknown],
    ]


def test_go_command_is_not_taken_for_a_slip():
    [error] = findings(manifest(step("a", "go-command", capability="test")))
    assert error.fix is None
    assert 'no release is known to offer it; use "go-integration-test"' in error.help
