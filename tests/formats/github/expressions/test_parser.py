import pytest

from waveplan.formats.github.expressions.parser import ExpressionError, parse
from waveplan.formats.github.expressions.tree import literal_test, path_of, references


def refusal(text):
    with pytest.raises(ExpressionError) as caught:
        parse(text)
    return caught.value


@pytest.mark.parametrize(
    ("text", "part", "message"),
    [
        (" ", " ", "the expression is empty"),
        ("a ==", "==", "expected a value after this"),
        ("a = 1", "=", "expected an operator here: compare with '=='"),
        ('a == "b"', '"b"', "expected a value here: text goes in single quotes"),
        ("a == 'it''s", "'it''s", "this quote is never closed"),
        ("a && (b", "b", "expected ')' after this"),
        ("a[1 2]", "2", "expected ']' here"),
        ("a.", ".", "expected a name after this"),
        ("3.1.2", "3.1.2", "expected a value here"),
        ("a || lower(b)", "lower", "there is no function 'lower'"),
        ("!contains(a)", "contains(a)", "'contains' takes 2 arguments, not 1"),
        ("hashFiles()", "hashFiles()", "'hashFiles' takes at least 1 argument, not 0"),
        ("join(a,b,c)", "join(a,b,c)", "'join' takes at most 2 arguments, not 3"),
        ("case(a,b,c,d)", "case(a,b,c,d)", "'case' takes an odd number of arguments, not 4"),
    ],
)
def test_an_error_points_at_its_cause(text, part, message):
    error = refusal(text)
    assert text[error.start : error.end] == part
    assert str(error) == message


@pytest.mark.parametrize(
    "nest",
    [
        lambda n: "!" * n + "a",
        lambda n: "(" * n + "a" + ")" * n,
        lambda n: "a" + ".b" * n,
        lambda n: "a" + "==a" * n,
        lambda n: "a[" * n + "0" + "]" * n,
        lambda n: "join(" * n + "a" + ")" * n,
    ],
)
def test_fifty_levels_are_the_limit(nest):
    assert parse(nest(49))
    assert str(refusal(nest(50))).endswith("50 levels deep")
    assert str(refusal(nest(3000))).endswith("50 levels deep")


def test_a_long_chain_of_one_operator_is_one_level():
    assert len(parse("a" + " || a" * 999).operands) == 1000


def test_the_length_is_limited():
    assert parse("a" * 21_000)
    assert str(refusal("a" * 21_001)).endswith("21,000 characters")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Needs['A'].outputs.B-c", [("needs", "a", "outputs", "b-c")]),
        ("contains(needs.*.result, env)", [("needs", None, "result"), ("env",)]),
        ("needs[matrix.job].result", [("needs", None, "result"), ("matrix", "job")]),
        ("fromJSON(vars.x).y", [("vars", "x")]),
        ("a.true == null", [("a", "true")]),
    ],
)
def test_references(text, expected):
    assert [tuple(name.text for name in names) for names in references(parse(text))] == expected


def test_offsets_count_from_the_start_of_the_whole_text():
    text = "see needs['a'].result!"
    (names,) = references(parse(text, 4, 21))
    assert [text[name.start : name.end] for name in names] == ["needs", "'a'", "result"]


@pytest.mark.parametrize("text", ["a.B.c", "A . b .c", "a['b'].c", "(a.b).c", "a.b['C']"])
def test_every_spelling_of_a_reference_has_the_same_path(text):
    assert path_of(parse(text)) == "a.b.c"


@pytest.mark.parametrize(
    ("text", "part"), [("a.join(b)", "("), ("a.b$", "b$"), ("a.b.1", ".1"), ("a.b.", ".")]
)
def test_an_error_after_a_reference_points_at_its_cause(text, part):
    error = refusal(text)
    assert text[error.start : error.end] == part


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.b == 'x'", ("a.b", "==", "x")),
        ("null != a", ("a", "!=", None)),
        ("a == b", None),
        ("a < 1", None),
        ("a", None),
    ],
)
def test_a_literal_may_be_on_either_side_of_a_comparison(text, expected):
    parts = literal_test(parse(text))
    assert (parts and (path_of(parts[0]), parts[1], parts[2].value)) == expected
