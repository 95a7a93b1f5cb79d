import random

import pytest

from support.expressions import PARTIAL, evaluate, expression, world
from waveplan.formats.github.expressions.functions import EvaluationError
from waveplan.formats.github.expressions.parser import parse
from waveplan.formats.github.expressions.values import Unknown, truth, unknown

JOBS = {"jobs": {"A": {"result": "success"}, "b": {"result": "skipped", "n": [1, {}]}}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("true == 'true'", False),
        ("null != false", False),
        ("'1.0' == 1", True),
        ("'1.0' == '1'", False),
        ("'a' < 'B'", True),
        ("'a' <= 1", False),
        ("2 >= '2'", True),
        ("!'false'", False),
        ("!NaN", True),
        ("0 || '' || 'c'", "c"),
        ("1 && null && 2", None),
        ("1 || 0 && 0", 1.0),
        ("1 == 2 > 1", True),
        ("JOBS.a['RESULT']", "success"),
        ("jobs.c.result", None),
        ("jobs.b.n[-1]", None),
        ("join(jobs.*.result, '+')", "success+skipped"),
        ("join(jobs.*.n[0])", "1"),
        ("contains(jobs.*.result, 'SKIPPED')", True),
        ("contains(jobs.*.result, 'skip')", False),
        ("endsWith(123, 3)", True),
        ("format('{{{0}}} {1}', 0x10, jobs)", "{16} Object"),
        ("toJSON(jobs.b.n)", "[\n  1,\n  {}\n]"),
        ("fromJSON('{\"a\": [true]}').A[0]", True),
        ("fromJSON('[]') == fromJSON('[]')", False),
        ("case(false, 'a', true, 'b', 'c')", "b"),
    ],
)
def test_known_values(text, expected):
    assert repr(evaluate(parse(text), JOBS)) == repr(expected)


@pytest.mark.parametrize(
    "text",
    [
        "fromJSON('')",
        "fromJSON('" + "[" * 20_000 + "')",
        "format('{')",
        "format('{1}', 1)",
        "case(1, 2, 3)",
        "format('{0}{0}{0}{0}', " * 40 + "'a'" + ")" * 40,
        "toJSON(" * 45 + "'a'" + ")" * 45,
    ],
    ids=lambda text: text[:20],
)
def test_failures(text):
    with pytest.raises(EvaluationError):
        evaluate(parse(text), {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("false && x", False),
        ("x && false", False),
        ("x || true", True),
        ("x && true", None),
        ("x && fromJSON('')", None),
        ("c.ref == 'refs/heads/main'", False),
        ("c.ref == 'refs/tags/v1'", None),
        ("startsWith(c.ref, 'REFS/tags')", True),
        ("startsWith(c.ref, 'refs/heads/')", False),
        ("startsWith(c.ref, 'refs/tags/v')", None),
        ("contains(c.ref, 'tags')", True),
        ("contains(c.ref, 'heads')", None),
        ("c.result == 'passed'", False),
        ("c.object.k == 'a'", True),
        ("c.object.other", None),
        ("c.object == null", False),
        ("format('{0}!', x)", True),
        ("(x == 1) == 'true'", False),
        ("always()", True),
        ("failure()", None),
    ],
)
def test_what_is_sure_despite_unknowns(text, expected):
    assert truth(evaluate(parse(text), PARTIAL)) is expected


def test_an_unknown_names_only_the_paths_that_matter():
    value = evaluate(parse("(false && a) || Vars['X'] == c.object.b || d['e.f']"), PARTIAL)
    assert value.paths == ("vars.x", "c.object.b", "d['e.f']")


@pytest.mark.parametrize(
    "text", ["contains(needs.*.result, 'failure')", "contains(toJSON(needs), 'failure')"]
)
def test_an_assumption_settles_an_unknown_inside_a_context(text):
    scope = {"needs": {"a": {"result": unknown("needs.a.result")}}}
    assert evaluate(parse(text), scope).paths == ("needs.a.result",)
    assert evaluate(parse(text), scope, {"needs.a.result": "failure"}) is True


def test_the_caller_gives_the_hash_of_files():
    assert evaluate(parse("hashFiles('a')"), {"hashfiles()": "abc"}) == "abc"


def describes(claim, value):
    if isinstance(claim, Unknown):
        return (
            claim.truth in (None, truth(value))
            and (claim.prefix is None or value.startswith(claim.prefix))
            and (not claim.choices or repr(value) in map(repr, claim.choices))
        )
    if isinstance(claim, list):
        return len(claim) == len(value) and all(map(describes, claim, value))
    if isinstance(claim, dict):
        return all(describes(claim[key], value[key]) for key in claim)
    return repr(claim) == repr(value)


def outcome(tree, scope):
    try:
        return evaluate(tree, scope)
    except EvaluationError:
        return EvaluationError


def test_a_result_holds_for_every_value_of_the_unknowns():
    rng = random.Random(1)
    worlds = [world(rng) for _ in range(12)]
    for _ in range(1000):
        tree = parse(text := expression(rng, 3))
        claim = outcome(tree, PARTIAL)
        for scope in worlds:
            value = outcome(tree, scope)
            assert value is EvaluationError or describes(claim, value), (text, scope)
