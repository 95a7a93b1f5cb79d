"""The findings about triggers and concurrency groups."""

import shlex

import pytest

import waveplan
from support.github import check, workflow

CI = ".github/workflows/ci.yml"


@pytest.fixture
def dead(write):
    write(".github/workflows/tests.yml", "name: 'Run tests' # all\n" + workflow("a: {}"))
    write("docs/index.md", "")
    write("vendor/lib/file", "")
    write(".gitmodules", '[submodule "lib"]\n\tpath = vendor/lib\n')

    def marked(on):
        diagnostics = waveplan.check_file(write(CI, workflow("a: {}", f"{{{on}}}")))
        assert {each.code for each in diagnostics} <= {"dead-trigger"}
        return [(each.at.written, each.fix and each.fix.edits[0].text) for each in diagnostics]

    return marked


@pytest.mark.parametrize(
    ("on", "written", "fixed"),
    [
        ("workflow_run: {workflows: [Run test]}", "Run test", '"Run tests"'),
        ("workflow_run: {workflows: [Run tests, Deploy]}", "Deploy", None),
        ("push: {paths: [docs]}", "docs", '"docs/**"'),
        ("push: {paths-ignore: [docs/]}", "docs/", '"docs/**"'),
        ("push: {paths: [./setup.py]}", "./setup.py", "setup.py"),
        ("push: {paths: [.github/workflows/deploy.yml]}", ".github/workflows/deploy.yml", None),
        ("push: {branches: [$default-branch]}", "$default-branch", None),
        ("push: {branches: main dev}", "main dev", None),
        ("push: {tags-ignore: ['*']}", "tags-ignore", None),
        ("pull_request: {paths: ['!docs/**']}", "paths", None),
        ("pull_request: {types: [synchronise]}", "synchronise", "synchronize"),
    ],
)
def test_an_entry_that_nothing_matches(dead, on, written, fixed):
    assert dead(on) == [(written, fixed)]


@pytest.mark.parametrize(
    "on",
    [
        "workflow_run: {workflows: [Run tests, pages-build-deployment, 'Deploy *']}",
        "workflow_run: {workflows: [.github/workflows/ci.yml]}",
        "push: {paths: [docs, docs/**, docs/index.md, later.txt, vendor/lib, ../..]}",
        "push: {paths: [.github/workflows/tests.yml], paths-ignore: [.github/workflows/x.yml]}",
        "push: {branches: ['**'], tags-ignore: ['**']}",
        "push: {branches: ['!*'], tags: [v*]}",
        "pull_request: {types: [a_new_type]}",
    ],
)
def test_an_entry_that_may_match(dead, on):
    assert dead(on) == []


def test_an_unreadable_workflow_may_have_any_name(dead, write):
    write(".github/workflows/broken.yml", "name: [")
    assert dead("workflow_run: {workflows: [Deploy]}") == []


@pytest.mark.parametrize("line", ["name: Deploy", 'name: "Deploy"', "name:  deploy\r"])
def test_a_name_is_found_however_it_is_written(dead, write, line):
    write(".github/workflows/other.yml", f"{line}\non: push\n")
    assert dead("workflow_run: {workflows: [Deploy]}") == []


def test_the_name_of_a_job_is_not_that_of_its_workflow(dead, write):
    write(
        ".github/workflows/other.yml", "on: push\njobs:\n  a:\n    name: Deploy\n    runs-on: x\n"
    )
    assert dead("workflow_run: {workflows: [Deploy]}") == [("Deploy", None)]


def test_the_replay_shows_that_nothing_starts(write, cli):
    text = workflow("a: {}", "{push: {branches: ['!gh-pages']}}")
    [warning] = check(text).diagnostics
    write("ci.yml", text)
    replay = cli(*shlex.split(warning.help.partition("To see it: waveplan")[2]))
    assert "'branches' leaves out" in replay.stdout


@pytest.mark.parametrize(("event", "expected"), [("release", ["release"]), ("merge_group", [])])
def test_a_trigger_that_skips_every_job(event, expected):
    text = workflow("a: {if: github.event_name == 'push'}, b: {needs: a}", f"[push, {event}]")
    assert [each.event for each in check(text).diagnostics] == expected


@pytest.mark.parametrize(
    ("on", "group", "cancels", "is_shared"),
    [
        ("pull_request", "github.workflow", "true", True),
        ("pull_request_target", "github.ref", "true", True),
        ("workflow_run", "github.ref", "true", True),
        ("pull_request", "github.ref", "true", False),
        ("pull_request_target", "github.head_ref || github.ref", "true", False),
        ("pull_request", "github.workflow", "false", False),
        ("[push, pull_request]", "github.workflow", "${{ github.event_name == 'push' }}", False),
        ("{pull_request: {types: [closed]}}", "github.workflow", "true", False),
        ("{workflow_run: {branches: [main]}}", "github.ref", "true", False),
        ("workflow_run", "github.workflow", "true", False),
        ("push", "github.workflow", "true", False),
    ],
)
def test_a_group_that_pull_requests_share(on, group, cancels, is_shared):
    concurrency = f'concurrency: {{group: "${{{{ {group} }}}}", cancel-in-progress: "{cancels}"}}'
    for text in (workflow("a: {}", on) + concurrency, workflow(f"a: {{{concurrency}}}", on)):
        assert check(text).codes == ["shared-concurrency"] * is_shared


def test_a_job_that_pull_requests_skip_may_have_one_group():
    text = """
on: [push, pull_request]
jobs:
  build: {runs-on: x, if: github.event_name == 'push'}
  deploy: {runs-on: x, needs: build, concurrency: {group: pages, cancel-in-progress: true}}
"""
    assert check(text).codes == []
