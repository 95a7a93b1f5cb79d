import pytest

from support.expressions import evaluate
from waveplan.formats.github.expressions.parser import ExpressionError
from waveplan.formats.github.expressions.templates import parse_condition, parse_template
from waveplan.formats.github.expressions.values import truth


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("plain }} {0}", "plain }} {0}"),
        ("${{ 1 == 1 }}", True),
        (" ${{ 1 == 1 }}", " true"),
        ("{${{ '}}' }}} ${{ 'it''s' }}'", "{}}} it's'"),
        ("${{ 1 }}" * 300, "1" * 300),
    ],
)
def test_the_value_of_a_template(text, value):
    assert evaluate(parse_template(text), {}) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ab ${{ x }", "this '${{' is never closed"),
        ("ab ${{ 'x }}", "a quote in this expression is never closed"),
    ],
)
def test_an_unclosed_placeholder(text, message):
    with pytest.raises(ExpressionError) as caught:
        parse_template(text)
    assert str(caught.value) == message
    assert caught.value.start == 3


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("", False),
        ("true", False),
        ("${{ true || false }}", False),
        ("Always()", True),
        ("${{ !cancelled() }}", True),
        ("true || failure()", True),
        ("${{ success() }} && false", True),
    ],
)
def test_success_is_implied_without_a_status_function(text, runs):
    scope = {"success()": False, "cancelled()": False}
    assert truth(evaluate(parse_condition(text).tree, scope)) is runs


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("a\n", "expression"),
        ("${{ a }}", "expression"),
        ("${{ a }}${{ b }}", "expression"),
        ("${{ a }} && b", "mixed"),
        ("!${{ a }}", "mixed"),
        ("${{ a }}\n", "unconfirmed"),
        ("${{ 'false' }}", "unconfirmed"),
    ],
)
def test_the_form_of_a_condition(text, form):
    assert parse_condition(text).form == form
