import random

import pytest

from support.expressions import PARTIAL, evaluate, expression, world
from waveplan.formats.github.expressions.functions import EvaluationError
from waveplan.formats.github.expressions.parser import parse
from waveplan.formats.github.expressions.solver import Goal, find_witness, refutes
from waveplan.formats.github.expressions.values import truth


def answer(text, steps=10_000):
    """Whether the text can be true (None if the solver cannot tell), and the witness."""
    goals = [Goal(parse(text), PARTIAL)]
    witness = find_witness(goals, steps)
    return False if refutes(goals, steps) else None if witness is None else True, witness


@pytest.mark.parametrize(
    "text",
    [
        "x == 'a' && x == 'b'",
        "x == 'a' && 'A' != X",
        "x && !x",
        "x == true && x == 'true'",
        "x == 1 && x == 2",
        "(x == 'a' || x == 'b') && !(x == 'b' || x == 'a')",
        "x == 'a' && startsWith(x, 'b')",
        "startsWith(x, 'refs/tags/') && x == 'refs/heads/main'",
        "startsWith(x, 'refs/tags/') && startsWith(x, 'refs/heads/')",
        "contains(x, y) && !contains(x,y)",
        "c.text == '1' && c.text == '1.0'",
        "c.result != 'success' && c.result != 'failure' && c.result != 'skipped'",
    ],
)
def test_never_true(text):
    assert answer(text)[0] is False


@pytest.mark.parametrize(
    ("text", "witness"),
    [
        ("true", {}),
        ("x == 'a' && y != 'b' && y", {"x": "a", "y": True}),
        ("x == '1' && x == '1.0'", {"x": True}),
        ("x.pr && x.pr.draft == true", {"x.pr.draft": True}),
        ("contains(x.labels.*.name, 'ci')", {"x.labels.*.name": ["ci"]}),
        ("startsWith(c.ref, 'refs/tags/v')", {"c.ref": "refs/tags/v"}),
        ("x > 3", {"x": 4}),
        ("fromJSON(c.text)", {"c.text": "true"}),
        ("hashFiles('a') != ''", {"hashfiles()": "other"}),
    ],
)
def test_a_witness(text, witness):
    assert answer(text) == (True, witness)


def test_goals_share_their_unknowns():
    goals = [Goal(parse("x == 'a'"), {}), Goal(parse("x != 'b'"), {}, wanted=False)]
    assert refutes(goals, 100)


def test_what_is_neither_refuted_nor_witnessed_is_left_open():
    assert answer("x > 3 && x < 2")[0] is None


def test_the_search_is_bounded():
    assert answer("x == 'a' && x == 'b'", steps=3)[0] is None


@pytest.mark.parametrize(
    ("last", "possible"),
    [("x", True), ("x == 'a' && x == 'b'", False), ("x && y && (!x || !y)", False)],
)
def test_a_hundred_unknowns(last, possible):
    clauses = " && ".join(f"(v.a{n} == 'a' || v.b{n})" for n in range(50))
    assert answer(f"{clauses} && {last}")[0] is possible
    assert answer(f"{last} && {clauses}")[0] is possible


def holds(tree, scope, assumed):
    try:
        return truth(evaluate(tree, scope, assumed))
    except EvaluationError:
        return False


def test_answers_agree_with_trying_values():
    rng = random.Random(1)
    worlds = [world(rng) for _ in range(60)]
    for _ in range(300):
        tree = parse(text := " && ".join(expression(rng, rng.choice([1, 2])) for _ in range(3)))
        possible, witness = answer(text)
        if possible is False:
            assert not any(holds(tree, scope, {}) for scope in worlds), text
        elif possible:
            assert holds(tree, PARTIAL, witness) is not False, text
