"""A slip of the hand is named at its own line, once, wherever it is made."""

import re

import pytest

from support import RELEASE, findings
from waveplan.formats.shipwright.fields import DIALECT
from waveplan.syntax.yaml.reader import read

LINES = RELEASE.split("\n")


def each_slip(pattern, replacement, skip="#"):
    """The example with one match replaced, and the number of that line, for each match."""
    cases = []
    for index, line in enumerate(LINES):
        for match in [] if re.search(skip, line) else re.finditer(pattern, line):
            slipped = line[: match.start()] + match.expand(replacement) + line[match.end() :]
            cases.append(("\n".join([*LINES[:index], slipped, *LINES[index + 1 :]]), index + 1))
    assert len(cases) > 3
    return cases


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("cases", "message"),
    [
        (each_slip(r'("[^"]*)"', r"\1"), "this quote is never closed"),
        (each_slip(r": (?=\w)", ': "'), "this quote is never closed"),
        (each_slip(r": (?=\w)", ": '"), "this quote is never closed"),
        (each_slip(r"^ ", "\xa0"), "a no-break space cannot be used for indentation"),
        (each_slip(r"^( +) ", "\\1\xa0"), "a no-break space cannot be used for indentation"),
        (each_slip(r"^  ", "\u3000"), "a typographic space cannot be used for indentation"),
        # A mapping's only line is valid text without its colon, so stage 2 reports it.
        (each_slip(r":(?= |$)", "", skip="#|image:"), "a colon is missing after this name"),
    ],
    ids=["closing", "opening", "single", "first-space", "last-space", "wide-space", "colon"],
)
def test_slip_is_named_at_its_own_line(cases, message, newline):
    for text, line in cases:
        diagnostics = findings(text.replace("\n", newline))
        assert [(each.range.start.line, each.message) for each in diagnostics] == [(line, message)]


@pytest.mark.parametrize(
    ("text", "written", "words"),
    [
        ('a: "x\nb: c\\d\n', '"', "never closed"),
        ("a: 'x\n# it's\nb: 1", "'", "never closed"),
        ('a: "x\nb: ""\nc: 1', '"', "never closed"),
        ('a: ["x, "y"]', '"', "never closed"),
        ("a:\n  - id b # note\n    c: d", "id", "colon is missing"),
        ("a:\n  steps\n    # note\n    - id: b", "steps", "colon is missing"),
        ("a:\n  - << *b\n    c: d", "<<", "colon is missing"),
        ('{"a": 1,\n "b" 2}', '"b"', "colon is missing"),
        ('with: {ref "${{ variables.a }}"}', "ref", "colon is missing"),
        ("a:\n  - name:x\n    run: y", ":", "no space after it"),
        ("a\n  b: c\nd: e: f", "a", "colon is missing"),
        ("a: |\n\xa0\xa0text\nb: 1", "\xa0", "no-break space"),
        ("{a: !!null, b: 1}", ",", "part of the tag"),
        # What stands before another mistake is not blamed for it.
        ('a: "one\n  two"\nb: c: d', ":", "colon cannot begin"),
        ("a: |\n  \xa0b: c\nd: e: f", ":", "colon cannot begin"),
        ("a:\n  - build\n    with: b", ":", "colon cannot begin"),
        ("a: b\n  c {d: e}", ":", "colon cannot begin"),
        ("a: b\n  c: d", ":", "colon cannot begin"),
        ("a:\n  b:\n    some text\n c: d", "c", "indentation"),
        ("a: 'it's'", "s", "more text"),
    ],
)
def test_cause_and_place(text, written, words):
    [diagnostic] = read(text, "x.yaml", DIALECT)[1]
    assert diagnostic.at.written == written
    assert words in diagnostic.message


@pytest.mark.parametrize(
    "text",
    [
        "a: |\n  \xa0\xa0b: c\n  \xa0- d",
        'a: "b\n\xa0 c: d"',
        "a: some\n  \xa0text",
        "a: b\xa0c",
        "labels: {any text}",
        "two words: 1",
        "with: {matrix: {a b}}",
    ],
)
def test_text_that_looks_like_a_slip_is_read(text):
    assert read(text, "x.yaml", DIALECT)[1] == []
