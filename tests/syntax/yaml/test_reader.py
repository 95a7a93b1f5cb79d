"""Stage 1 reads YAML as go-yaml 3.0.1 does."""

import json

import pytest

from support import parse
from waveplan.syntax.yaml.nodes import is_null, to_data, walk
from waveplan.syntax.yaml.reader import read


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
        ("k: &a:b x", {"k": ":b x"}),
        ("[a:, b :, c::]", ["a:", "b :", "c::"]),
        ("""[{"a":}, "b:]", c":]""", [{"a": None}, "b:]", 'c":']),
        ("a: x?y # [z?]\nb: ['?']", {"a": "x?y", "b": ["?"]}),
        (r"""["it\'s", "\\'", "\\\'", 'a\', b\'c]""", ["it's", "\\'", "\\'", "a\\", "b\\'c"]),
        ("a: |\n  \\'", {"a": "\\'"}),
        ('"\U0010fffd\\U0010fffc\\\'"', "\U0010fffd\U0010fffc'"),
        ("a:\t1\t\nb: {c:\td:e}", {"a": 1, "b": {"c": "d:e"}}),
    ],
)
def test_accepted(text, data):
    document, found = parse(text)
    assert found == []
    assert to_data(document.root) == data


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("%YAML 1.2\n---\na: 1", "yaml-syntax", "YAML"),
        ('a: "x\\/y"', "yaml-syntax", "escape"),
        ("a: [x?y]", "yaml-syntax", '"?"'),
        ("{a: b:c, d: :80}", "yaml-syntax", "quotes"),
        ("{a: http://b?c}", "yaml-syntax", '"?"'),
        ("{a: b:?c}", "yaml-syntax", '"?"'),
        ("{needs:[a]}", "yaml-syntax", "no space after it"),
        ("{a: !!null, b: 1}", "yaml-syntax", "part of the tag"),
        (r'a: "\ud83d\ude80"', "yaml-syntax", "escaped as a surrogate pair"),
        (r'a: "\U00110000"', "yaml-syntax", "names no character"),
        ("[" * 2000, "limit-exceeded", "100"),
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
    ids=lambda value: repr(value)[:30],
)
def test_refused_in_our_own_words(text, code, words):
    [found] = parse(text)[1]
    assert found.code == code
    assert words in f"{found.message} {found.help}"


def test_our_own_formats_take_all_of_jsons_escapes():
    text = r'{"\uD83D\uDE80": ["a\/b \ud83d\ude80\ud83d\ude00", "\\ud83d\\ude80"]}'
    assert to_data(read(text, "x.json")[0].root) == json.loads(text)


def test_surrogate_pair_outside_double_quotes_is_text():
    root = read(r"[\ud83d\ude80, '\ud83d\ude80']", "x.yaml")[0].root
    assert to_data(root) == [r"\ud83d\ude80"] * 2


def test_half_a_surrogate_pair_is_refused_where_it_stands():
    [diagnostic] = read(r'["\ud83d\ude80", "\ud83d x"]', "x.json")[1]
    assert diagnostic.at.start == 18
    assert diagnostic.at.written == r"\ud83d"


@pytest.mark.parametrize("text", ["a:\nb: 1", "a:  # note\n\nb: 1", "x:\n  a :\nb: 1"])
def test_missing_value_stands_after_its_colon(text):
    [missing] = [node for node in walk(parse(text)[0].root) if is_null(node)]
    assert text[: missing.start].replace(" ", "").endswith("a:")
    assert text[missing.start - 1 : missing.end] == ":"
