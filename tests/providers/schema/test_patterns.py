"""A team's patterns: Python's verdict, within a budget."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waveplan.providers.schema import patterns
from waveplan.providers.schema.patterns import Matcher


def search(pattern, text):
    return Matcher(patterns.Budget()).search(pattern, text)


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
    if pattern.endswith(r"\B"):  # From Python 3.14, `re` finds one in empty text.
        assert not search(pattern, texts.pop(0))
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
    if pattern.endswith(r"\B"):  # From Python 3.14, `re` finds one in empty text.
        assert not search(pattern, texts.pop(0))
    assert [search(pattern, t) for t in texts] == [bool(re.search(pattern, t)) for t in texts]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "pattern",
    [
        *("^(?:ab){e<=1}$", "a{e}", "^[[:alpha:]]$", "[a&&b]", "[a||b]", "[+--]", "[]-a]", "[^]a]"),
        *("(?x)a{1, 2}", "(?x)a # [ ( \n b", "(?#[)a{e}", "(?x:a b) ", "(?x)a\xa0b", "^a{}$"),
        *(
            r"^\w$",
            r"^[\W]$",
            r"^[^\W\d]$",
            r"^\s$",
            r"^[\Sa]$",
            r"(?a)\s",
            r"(?a)^(?u:\w)",
            r"a\b",
        ),
        *(
            r"\B",
            r"(?a)\B",
            "(?i)^ß$",
            r"\N{DIGIT ONE}{2}",
            r"[\x61-\x62-]",
            r"[\w-]",
            r"[\b]",
            "[^^]",
        ),
    ],
)
def test_syntax_that_the_regex_package_reads_otherwise(pattern):
    texts = ["", "a", "ab", "ab ", "ac", "a{e}", "ab{e<=1}", "a]", "a{1,2}", "a{}", "a\xa0b", "11"]
    texts += [*"&|,-]^é²\x1c\b\u0301", "a\u0301", "ss"]
    if pattern.endswith(r"\B"):  # From Python 3.14, `re` finds one in empty text.
        assert not search(pattern, texts.pop(0))
    assert [search(pattern, t) for t in texts] == [bool(re.search(pattern, t)) for t in texts]


@pytest.mark.parametrize("pattern", ["^([a-z0-9]+-?)+$", "^(a*)*$", "a*a*a*a*a*a*b", "^(?=(a+)+$)"])
def test_pattern_that_backtracks_gets_a_verdict(pattern):
    assert not search(pattern, "a" * 200 + "_")


def test_pattern_that_backtracks_without_end_is_stopped():
    with pytest.raises(patterns.OverBudgetError) as raised:
        Matcher(patterns.Budget(), seconds=0.01).search("^(a|aa)*$", "a" * 200 + "_")
    assert raised.value.limit is patterns.PATTERN_LIMIT


def test_matches_share_one_allowance(monkeypatch):
    monkeypatch.setattr(patterns, "process_time", iter(range(0, 100, 2)).__next__)
    matcher = Matcher(patterns.Budget())
    assert matcher.search("a", "a")
    assert matcher.search("b", "b")
    with pytest.raises(patterns.OverBudgetError):
        matcher.search("c", "c")


@pytest.mark.parametrize("pattern", ["(){300000}", "(?:a{600}){600}", "(?x)(a{600}) {600}"])
def test_pattern_that_is_too_large_to_unroll_is_refused(pattern):
    with pytest.raises(patterns.OverBudgetError):
        search(pattern, "a")
