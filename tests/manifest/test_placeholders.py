"""Valid and malformed placeholders."""

import pytest

from waveplan.manifest.placeholders import Reference, flaws, split


def test_split():
    assert split("a${{ steps.b.output }}c") == ("a", Reference("steps", "b", 1, 22), "c")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${{ variables.a }}", []),
        ("a }}", [("stray", "}}")]),
        ("a {{ b }}", [("no-dollar", "{{ b }}")]),
        ("${{ env.a }}", [("body", "${{ env.a }}")]),
        ("${{ a ${{ b }} }}", [("nested", "${{ a ${{ b }} }}")]),
        ("${{ a } x ${{ variables.b }}", [("unclosed", "${{ a }")]),
        ("${{ a.b c", [("unclosed", "${{ a.b")]),
    ],
)
def test_flaws(text, expected):
    assert [(flaw, text[start:end]) for flaw, start, end in flaws(text)] == expected
