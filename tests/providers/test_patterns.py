"""A team's patterns: Python's verdict, within a budget."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waveplan.editor.schema.ecma import is_portable
from waveplan.providers import budget
from waveplan.providers.patterns import Matcher


def search(pattern, text):
    return Matcher(budget.Budget()).search(pattern, text)


ATOMS = ["a", "b", "A", ".", "[ab]", "[^a]", r"\w", r"\s", "^", "$", r"\Z", r"\b", "(?<=a)", ""]
FORMS = [
    *("{}{}", "{}{}", "(?:{}|{})", "(?:{})*{}", "({})+{}", "(?:{})?{}", "(?:{})*?{}"),
    *("(?:{}){{2,3}}{}", "(?:{}){{2,}}?{}", "(?={}){}", "(?!{}){}", "(?i:{}){}", "(?ms:{}){}"),
]
PATTERNS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=7,
)


@settings(max_examples=500)
@given(PATTERNS, st.booleans(), st.lists(st.text("abA é\n", max_size=6), min_size=4, max_size=4))
def test_verdict_is_that_of_re(pattern, whole, texts):
    pattern = f"^{pattern}$" if whole else pattern
    assert [search(pattern, t) for t in texts] == [bool(re.search(pattern, t)) for t in texts]


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"^(a+)b\1$", r"(?i)(a)\1", r"^(?P<x>a|b)+(?P=x)$", r"^(a)?(?(1)b|c)$", r"^(a)?\1b"),
        *("^a*+a", "^(?:ab|a)++b", "^(?>a|ab)$", "^(?>a+?)b", r"^(?=(a+))\1b", "(?<!a)b", "(?!)"),
        *("(?x) a  b # c", r"(?a)^\w$", r"(?a:\w)", "^a{,2}$", "^a{2}b"),
    ],
)
def test_rarer_syntax(pattern):
    texts = ["", "a", "aa", "aA", "ab", "aab", "aba", "aabaa", "aaba", "abb", "b", "c", "é"]
    assert [search(pattern, t) for t in texts] == [bool(re.search(pattern, t)) for t in texts]


@pytest.mark.parametrize(
    "pattern", ["^([a-z0-9]+-?)+$", "^(a|aa)*$", "^(a*)*$", "a*a*a*a*a*a*b", "^(?=(a+)+$)"]
)
def test_pattern_that_backtracks_gets_a_verdict(pattern):
    assert not search(pattern, "a" * 2_000 + "_")


@pytest.mark.parametrize("pattern", [r"^(a*)*(a*)*(a*)*\1\2\3$", "(){1000000000}"])
def test_what_remembering_cannot_shorten_ends_at_the_budget(pattern, monkeypatch):
    monkeypatch.setattr(budget, "OPERATION_LIMIT", budget.OPERATION_LIMIT._replace(maximum=10_000))
    with pytest.raises(budget.OverBudgetError):
        search(pattern, "a" * 200 + "_")


@pytest.mark.parametrize(
    "pattern", [r"^[a-z\-]+$", r"\d{1,3}?\.\w", r"^(?!a)(?:b|(c))*\/", r"[^\]\b]\u00e9é", "(?<=a)b"]
)
def test_portable_pattern(pattern):
    assert is_portable(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"a\Z", r"\Aa", "(?i)a", "(?i:a)", "(?P<x>a)", "a*+", "a{2}+", "(?>a)", "a{,2}", "(?#x)"),
        *(r"a\-b", r"\_", r"[\ ]", "a{", "a}", "a]", "[]a]", "[^]a]", "(?=a)*", r"(a)?\1", r"\B"),
        *(r"\a", r"\101", r"\N{DASH}", r"\U0001F680", "🚀*", r"\ud83d\ude80*"),
    ],
)
def test_pattern_that_ecma_262_reads_otherwise(pattern):
    assert not is_portable(pattern)
