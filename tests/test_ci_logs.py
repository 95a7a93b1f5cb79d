"""Users' text never acts as a command in a CI log."""

import json

import pytest

from waveplan.report.terminal import defuse, defuse_stream


@pytest.mark.parametrize(
    ("text", "defused"),
    [
        ("::error::x", r"\u003a:error::x"),
        ("a\n \t\u3000\xa0::error::x", "a\n \t\u3000\xa0\\u003a:error::x"),
        ("a\r::error::x", "a\r\\u003a:error::x"),
        (":::error::x", r"\u003a::error::x"),
        ("a ###[error]x", r"a ###\u005berror]x"),
        ("a ##vso[task.complete]", r"a ##vso\u005btask.complete]"),
    ],
)
def test_a_command_is_escaped(text, defused):
    assert defuse(text) == defused


@pytest.mark.parametrize(
    "text", ["std::vector", 's1["a"]:::cycle', "## [a](b)", "|####  |", ":\n:"]
)
def test_other_text_is_kept(text):
    assert defuse(text) == text


def test_json_keeps_its_value():
    value = ["\\##[error]x", "::error::x"]
    assert json.loads(defuse(json.dumps(value, indent=2))) == value


def test_a_command_is_found_wherever_the_pieces_end():
    text = "a::b\n  ::error::x\nc ##[error]"
    assert "".join(defuse_stream(iter(text))) == defuse(text)
