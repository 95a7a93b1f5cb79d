import pytest

from waveplan.formats.github.triggers.globs import parse_pattern, selects


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("main", "main", "Main"),
        ("fix/*", "fix/a", "fix/a/b"),
        ("fix/**", "fix/a/b", "fix"),
        ("**.py", "a/b.py", "a/bpy"),
        ("**/a.md", "a.md", "ba.md"),
        ("d/**/*.md", "d/a.md", "da.md"),
        ("d/**/a", "d/b/c/a", "d/ba"),
        ("*.tsx?", "a.ts", "a.tsxx"),
        ("abc+d?e", "abcce", "ababce"),
        ("v[0-9]+.[1a-c]", "v10.b", "v.1"),
        (r"a\*", "a*", "ab"),
        ("*a" * 40 + "b", "a" * 200 + "b", "a" * 200),
    ],
    ids=lambda text: text[:12],
)
def test_matching(pattern, hit, miss):
    assert parse_pattern(pattern).matches(hit)
    assert not parse_pattern(pattern).matches(miss)


@pytest.mark.parametrize("pattern", ["[a", "[]", "[!a]", "+a", "*?", "a\\"])
def test_a_pattern_without_a_meaning_decides_nothing(pattern):
    assert selects([pattern], ["a"]) == {None}


@pytest.mark.parametrize(("text", "selected"), [("a", True), ("ab", False), ("abc", True)])
def test_the_last_match_wins(text, selected):
    assert selects(["a*", "!ab*", "abc"], [text]) == {selected}
