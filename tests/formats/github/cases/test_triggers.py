"""Branches and tags that must pass a filter and a condition at once."""

from itertools import product

import pytest

import waveplan
from support.github_plans import job, plan_of
from waveplan.formats.github.cases import triggers
from waveplan.formats.github.cases.triggers import NameTest, distinct_names, substring_test
from waveplan.formats.github.triggers.globs import parse_pattern

WORKFLOW = """
on: {push: {branches: [main], tags: ['%s']}}
jobs:
  publish: {if: "%s", runs-on: x, steps: [run: ./publish]}
"""


@pytest.mark.parametrize("pattern", ["v*.*.*", "v[0-9]+.[0-9]+", "V*"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("startsWith(github.ref_name, 'v4')", "startsWith(github.ref_name, 'v5')"),
        ("startsWith(github.ref, 'refs/tags/v4')", "github.ref == 'other'"),
        ("startsWith(github.ref_name, 'v1')", "startsWith(github.ref_name, 'v')"),
        ("endsWith(github.ref, '.0')", "github.ref == 'other'"),
    ],
)
def test_a_diff_finds_the_tags_that_an_edit_affects(write, cli, pattern, old, new):
    files = write("old.yml", WORKFLOW % (pattern, old)), write("new.yml", WORKFLOW % (pattern, new))
    output = cli("diff", *files).stdout
    assert "on push tag " in output
    assert "what runs is the same" not in output


def test_the_names_cover_every_outcome_of_a_brute_force_search():
    patterns, parts = ["v*.*", "**/a", "[0-9]+a?"], [("startswith", "V4"), ("contains", "a.")]

    def outcome(name):
        matches = (parse_pattern(each).matches(name) for each in patterns)
        return *matches, name.startswith("v4"), "a." in name

    tests = *map(NameTest, patterns), *(substring_test(*each, "") for each in parts)
    names = ("".join(each) for size in range(1, 6) for each in product("v4a./", repeat=size))
    valid = (name for name in names if all(name.replace("/", ".").split(".")))
    assert set(map(outcome, valid)) <= set(map(outcome, distinct_names(tests)))


def test_a_search_that_is_cut_short_is_reported(write, cli, monkeypatch):
    monkeypatch.setattr(triggers, "_MOST_STATES", 1)
    name = write("ci.yml", WORKFLOW % ("r*.*", "startsWith(github.ref_name, 'r7')"))
    assert 'only some values of "on.push" were tried' in cli("simulate", name, "--table").stdout


@pytest.mark.parametrize("filters", [{}, {"branches": ["d*"]}])
@pytest.mark.parametrize(
    "condition",
    [
        "startsWith(github.ref, 'refs/heads/gh-readonly-queue/%s')",
        "startsWith(github.ref, 'refs/heads/gh-readonly-queue/%s/pr-')",
        "startsWith(github.ref_name, 'gh-readonly-queue/%s/')",
        "contains(github.ref, '/%s/')",
        "contains(github.ref, 'gh-readonly-queue/%s/')",
        "github.event.merge_group.base_ref == 'refs/heads/%s'",
    ],
)
def test_the_base_branches_of_a_merge_queue_are_told_apart(filters, condition):
    old, new = (
        plan_of({"on": {"merge_group": filters}, "jobs": {"a": job(condition % base)}})
        for base in ("dev", "docs")
    )
    table = waveplan.render_table(waveplan.simulate_table(old), "markdown").splitlines()
    assert "merge_group to dev" in table[0]
    assert sorted(table[-1].strip("| ").split(" | ")[1:]) == ["runs", "skipped"]
    diff = waveplan.render_diff(waveplan.diff_plans(old, new))
    assert '"a" was skipped, and now runs' in diff
