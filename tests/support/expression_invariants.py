"""What holds for any text that is read as one of GitHub's expressions or filters."""

from contextlib import suppress

from support.expressions import evaluate
from waveplan.formats.github.expressions.evaluator import value_or_unknown
from waveplan.formats.github.expressions.functions import EvaluationError
from waveplan.formats.github.expressions.parser import ExpressionError
from waveplan.formats.github.expressions.solver import Goal, find_witness, refutes
from waveplan.formats.github.expressions.templates import parse_condition
from waveplan.formats.github.expressions.values import truth
from waveplan.formats.github.triggers.globs import parse_pattern

EXPRESSIONS = [
    b"github.ref == 'refs/heads/main' && !inputs.dry",
    b"${{ startsWith(github.ref, 'refs/tags/') || vars.N > 0x10 && vars['N'] != null }}",
    b"contains(needs.*.result, 'failure') && !contains(fromJSON('[1, \"a\"]'), vars.N)",
    b"case(inputs.dry == true, format('{0}{{', vars.N), join(needs.*.result, '-')) <= '1e3'",
    b"vars.N == 'a' && (vars.N == 17 || !vars.N) && toJSON(inputs) != ''",
]
# A pattern, and on the next line a text.
FILTERS = [b"release/**\nrelease/a/b", b"**/docs/*.md\ndocs/a.md", b"v[0-9]+.\\*x?\nv12.*"]

_WORLDS = [
    {
        "github": {"ref": ref},
        "inputs": {"dry": dry},
        "vars": {"n": number},
        "needs": {"a": {"result": result}},
    }
    for ref, dry, number, result in [
        ("refs/heads/main", False, "17", "success"),
        ("refs/tags/v1", True, "a", "failure"),
        ("", None, "", "skipped"),
    ]
]


def expression(content):
    """What is concluded without knowing the contexts holds in each world that has them."""
    text = content.decode(errors="replace")
    try:
        tree = parse_condition(text).written
    except ExpressionError as error:
        return _check_refusal(text, error)
    sure, refuted = truth(value_or_unknown(tree, {})), refutes([Goal(tree, {})], 500)
    assert find_witness([Goal(tree, {})], 500) is None or not refuted
    for world in _WORLDS:
        with suppress(EvaluationError):
            actual = truth(evaluate(tree, world))
            assert sure is None or actual in (sure, None)
            assert not (refuted and actual)
    return None


def _check_refusal(text, error):
    assert 0 <= error.start <= error.end <= len(text)


def filter_pattern(content):
    written, _, text = content.decode(errors="replace").partition("\n")
    if pattern := parse_pattern(written):
        assert text.startswith(pattern.prefix) or not pattern.matches(text)
        assert not pattern.exact or pattern.matches(text) == (text == pattern.prefix)
        assert not pattern.exact or pattern.matches(pattern.prefix)
