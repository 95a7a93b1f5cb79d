"""The dialect that follows YAML 1.2."""

import pytest

from waveplan.syntax.yaml.dialect import Dialect
from waveplan.syntax.yaml.nodes import to_data
from waveplan.syntax.yaml.reader import read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[on, yes, 010, 1_000, 2024-01-02, 0b1]", ["on", "yes", 10, "1_000", "2024-01-02", "0b1"]),
        ("[0x1F, 0o17, -0x1, 1e3, True, ~, !!int 010]", [31, 15, "-0x1", 1000.0, True, None, 10]),
        ("[&a 010, *a]", [10, 10]),
        ("[&a {x: 1}, {<<: *a}]", [{"x": 1}, {"<<": {"x": 1}}]),
        ('%YAML 1.2\n---\n[a?b, "\\/"]', ["a?b", "/"]),
        ("{push:, pull_request:}", {"push": None, "pull_request": None}),
        ("[{a: [x], b:}, 'c:]']", [{"a": ["x"], "b": None}, "c:]"]),
    ],
)
def test_values(text, expected):
    document, _ = read(text, "w.yaml", Dialect(yaml_1_2=True))
    assert to_data(document.root) == expected


@pytest.mark.parametrize("text", ["on: [push:]", "on: {a:, b: [c:, d]}", "env: {A: b:}"])
def test_colon_at_the_end_of_a_value_is_not_dropped(text):
    [diagnostic] = read(text, "w.yaml", Dialect(yaml_1_2=True))[1]
    assert diagnostic.code == "yaml-syntax"
    assert diagnostic.at.start == text.rindex(":")
