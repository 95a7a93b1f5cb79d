"""Random GitHub expressions over partly unknown contexts, and the contexts that they stand for."""

from waveplan.formats.github.expressions.evaluator import ExpressionEvaluator
from waveplan.formats.github.expressions.values import unknown

RESULTS = ("success", "failure", "skipped")
SCALARS = [None, True, False, 0, 1, 2, "", "a", "A", "ab", "1", " 1", "0", "true", "refs/tags/v1"]
VALUES = [*SCALARS, ["a", 1], {"k": "a"}, [{"k": "a"}, {}], {"k": {"k": 1}}]
LEAVES = [
    *["null", "true", "false", "0", "1", "2", "''", "'a'", "'AB'", "'1'", "'true'", "'success'"],
    *["'refs/'", "'refs/tags/v1'", "'refs/heads/'", "c.*.k", "c", "c.pair", "c.pair.*.k"],
    *["x", "x", "x", "y", "y", "x.k", "x[0]", "x.*", "x.*.k", "c.ref", "c.text", "c.result"],
    *["c.object", "c.object.k", "c.object.rest", "c.missing"],
]
FORMS = [
    *["({} && {})", "({} || {})", "!{}", "({} == {})", "({} != {})"] * 4,
    *["({} < {})", "({} >= {})", "contains({}, {})", "startsWith({}, {})", "endsWith({}, {})"],
    *["format('a{{0}}{{1}}', {}, {})", "format('{{0}}', {})", "join({}, {})", "toJSON({})"],
    *["fromJSON({})", "case({} == {}, {}, {})", "({})[{}]", "({}).*", "({}).k"],
]


def expression(rng, depth, forms=FORMS, leaves=LEAVES):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(leaves)
    parts = [expression(rng, depth - 1, forms, leaves) for _ in range(4)]
    return rng.choice(forms).format(*parts)


def _context(ref, text, result, partial):
    return {"ref": ref, "text": text, "result": result, "object": partial, "pair": [partial, text]}


PARTIAL = {
    "c": _context(
        unknown("c.ref", prefix="refs/tags/"),
        unknown("c.text", prefix=""),
        unknown("c.result", choices=RESULTS),
        unknown("c.object", known={"k": "a"}),
    )
}


def world(rng):
    """Returns one of the scopes that PARTIAL stands for."""
    context = _context(
        "refs/tags/" + rng.choice(["", "v1", "V1", "a"]),
        rng.choice([value for value in SCALARS if isinstance(value, str)]),
        rng.choice(RESULTS),
        {"k": "a", "rest": rng.choice(VALUES)},
    )
    return {"c": context, "x": rng.choice(VALUES), "y": rng.choice(VALUES)}


def evaluate(tree, scope, assumed=None):
    return ExpressionEvaluator(scope, assumed).value(tree)
