"""A fix that may cut a list in two is a guess."""

import pytest

from support import compiled, manifest, step


def only_finding(fields):
    [diagnostic] = compiled(manifest(step("a"), step("b"), step("c", more=fields))).unmasked
    return diagnostic


@pytest.mark.parametrize(
    ("fields", "items"),
    [
        ("when: {branch: main, dev}", "[main, dev]"),
        (
            "when: {branch: 'main','a, b' , release/1.x, fix:1}",
            "['main','a, b' , release/1.x, fix:1]",
        ),
        ("when: {branch: main, # a: b\n      dev,}", "[main, # a: b\n        dev]"),
        ("needs: a, b", "[a, b]"),
        ("needs: a, b, attempts: 2", "[a, b]"),
    ],
)
def test_list_without_brackets_is_one_mistake_with_a_guess(fields, items):
    fix = only_finding(fields).fix
    assert not fix.safe
    assert [edit.text for edit in fix.edits] == [items]


@pytest.mark.parametrize(
    "fields", ["needs: a", "needs: a,", "needs: a, attempts: 2", 'needs: a, "attempts" : 2']
)
def test_lone_item_has_a_safe_fix(fields):
    fix = only_finding(fields).fix
    assert fix.safe
    assert [edit.text for edit in fix.edits] == ["[a]"]


def test_quoting_a_placeholder_before_a_comma_is_a_guess():
    assert not only_finding("with: {goVersion: ${{ variables.a }}, b}").fix.safe
