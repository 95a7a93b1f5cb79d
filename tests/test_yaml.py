"""Stage 1 reads YAML as go-yaml 3.0.1 does."""

import math
from datetime import date

import pytest

from support import FIXTURES, findings
from waveplan.manifest import events
from waveplan.manifest.durations import duration_text, nanoseconds
from waveplan.manifest.nodes import is_null, to_data, walk
from waveplan.manifest.scalars import read_plain
from waveplan.pipeline.stage1_parse import parse

needs_c_parser = pytest.mark.skipif(events.CParser is None, reason="the pure parser refuses these")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("true", True), ("FALSE", False), ("~", None), ("Null", None), ("1.20", 1.2)],
        *[("1e3", 1000.0), (".5", 0.5), ("010", 8), ("0o10", 8), ("0x1F", 31), ("0b11", 3)],
        *[("1_000", 1000), ("+5", 5), ("09", 9.0), ("-.inf", -math.inf), ("9" * 30, 1e30)],
        *[("2026-01-31", date(2026, 1, 31)), ("2026-01-31T10:00:00Z", date(2026, 1, 31))],
        *[(t, t) for t in ("yes", "no", "on", "tRUE", "1:30", "1.26.1", "2026-13-01", "9" * 5000)],
    ],
    ids=lambda value: repr(value)[:20],
)
def test_plain_scalar(text, value):
    assert (read_plain(text), type(read_plain(text))) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("a: !!str 1.20", {"a": "1.20"}),
        ("{ref: ghcr.io/x:1, b: [c:d]}", {"ref": "ghcr.io/x:1", "b": ["c:d"]}),
        ('{"a":1,"b":x:y}', {"a": 1, "b": "x:y"}),
        ("a: 1\n---\n", {"a": 1}),
        ("%YAML 1.1\n---\na: 1\n...\n", {"a": 1}),
        ("a: 1\n# one\n\t# two\nb: 2", {"a": 1, "b": 2}),
        (
            "[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {<<: [*a, *b], x: 0}]",
            [{"x": 1, "y": 1}, {"y": 2, "z": 2}, {"x": 0, "y": 1, "z": 2}],
        ),
        ("[&a {x: {p: 1}}, {<<: *a, x: {q: 2}}]", [{"x": {"p": 1}}, {"x": {"q": 2}}]),
        ("[&a 1, &a 2, *a]", [1, 2, 2]),
        ('{"<<": 1}', {"<<": 1}),
        pytest.param("a:\t1\t\nb: {c:\td:e}", {"a": 1, "b": {"c": "d:e"}}, marks=needs_c_parser),
    ],
)
def test_accepted(text, data):
    document, found = parse(text)
    assert (found, to_data(document.root)) == ([], data)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("%YAML 1.2\n---\na: 1", "yaml-syntax", "YAML"),
        ('a: "x\\/y"', "yaml-syntax", "escape"),
        pytest.param("a: [x?y]", "yaml-syntax", '"?"', marks=needs_c_parser),
        pytest.param("{a: b:c, d: :80}", "yaml-syntax", "quotes", marks=needs_c_parser),
        ("a: &x [*x]", "yaml-syntax", "inside the value it names"),
        ("a: *.go", "yaml-syntax", "quotes"),
        ("a: *nope", "yaml-syntax", "names no anchor"),
        ("a: {<<: text}", "yaml-syntax", "mappings alone"),
        ("a: 'open", "yaml-syntax", "never closed"),
        ("a: b: c", "yaml-syntax", "colon"),
        ("a:\n\tb: 1", "yaml-syntax", "spaces"),
        ("a: 1\n\ufeffb: 2", "yaml-syntax", "byte-order mark"),
        ("a: \x1b[31m", "yaml-syntax", "control character"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\n", "yaml-syntax", "merge conflict"),
        ("```yaml\na: 1\n```", "yaml-syntax", "code fence"),
        ("a:\xa01\nb: 2", "yaml-syntax", "no-break space"),
        ("a: 1\nb:\xa02\nc: 3", "yaml-syntax", "no-break space"),
        ("a: !!int x", "yaml-syntax", "tag"),
        ("a: &a {b: 1}\nc: {<<: *a, <<: *a}", "duplicate-key", "<<: [*a, *b]"),
        ("a: 1\n---\nb: 2", "multiple-documents", "second document"),
        ("# nothing\n---\n", "empty-manifest", "waveplan init"),
        (b"\xff\x00\x81junk", "bad-encoding", "UTF-8"),
        ("a: b".encode("utf-16-le"), "bad-encoding", "UTF-8"),
    ],
)
def test_refused_in_our_own_words(text, code, words):
    [found] = parse(text)[1]
    assert found.code == code
    assert words in f"{found.message} {found.help}"


@pytest.mark.parametrize(
    "path", [path for path in FIXTURES if b"\t" not in path.read_bytes()], ids=lambda p: p.stem
)
def test_pure_parser_finds_the_same(path, monkeypatch):
    with_c = findings(path.read_bytes())
    monkeypatch.setattr(events, "CParser", None)
    assert findings(path.read_bytes()) == with_c


@pytest.mark.parametrize("text", ["a:\nb: 1", "a:  # note\n\nb: 1", "x:\n  a :\nb: 1"])
def test_pure_parser_puts_a_missing_value_after_its_colon(text, monkeypatch):
    monkeypatch.setattr(events, "CParser", None)
    [missing] = [node for node in walk(parse(text)[0].root) if is_null(node)]
    assert text[: missing.start].replace(" ", "").endswith("a:")
    assert text[missing.start - 1 : missing.end] == ":"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[("0", 0), ("1h30m", 5400), ("1.5h", 5400), ("-2s", -2), (".5s", 0.5), ("1µs", 1e-6)],
        *[(text, None) for text in ("30", "1d", "30 m", "m", "1h\n", "9999999h")],
    ],
)
def test_duration(text, seconds):
    assert nanoseconds(text) == (None if seconds is None else round(seconds * 10**9))


@pytest.mark.parametrize("text", ["0s", "250ms", "0.5ms", "1.5s", "10s", "1m40s", "2h", "1h5s"])
def test_duration_is_shown_as_it_would_be_written(text):
    assert duration_text(nanoseconds(text)) == text
