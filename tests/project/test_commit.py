"""Which manifests `check --pre-commit` takes a commit to affect."""

import os

import pytest

from support import manifest, step

BROKEN = manifest(step("a", more="needs: [x]"))
PROJECT = "[project]\nname = 'a'\n"


@pytest.fixture(autouse=True)
def repository(write, git):
    for folder in ("a", "b", "c", "a/old"):
        write(f"{folder}/w.yaml", BROKEN)
    write("a/waveplan.toml", 'providers = ["../own.txt"]\nexclude = ["old"]')
    write("b/pyproject.toml", PROJECT + "[tool.waveplan]\n")
    write("c/pyproject.toml", PROJECT)
    write("own.txt", "providers: []")
    write("flag.yaml", "providers: []")
    git("add", ".")
    git("commit", "-m", "first")
    write("a/untracked.yaml", BROKEN)


@pytest.mark.parametrize(
    ("name", "content", "affected"),
    [
        ("README.md", "", ""),
        ("own.txt", "providers: []\n", "a"),
        ("flag.yaml", "providers: []\n", "abc"),
        ("waveplan.toml", "", "abc"),
        ("b/pyproject.toml", PROJECT, "b"),
        ("b/pyproject.toml", PROJECT + "[tool.waveplan]\nignore = []", "b"),
        ("c/pyproject.toml", PROJECT + "version = '2'", ""),
    ],
)
def test_staged_change(name, content, affected, reported, write, git):
    git("add", write(name, content))
    wanted = {f"{folder}/w.yaml" for folder in affected}
    assert reported("--pre-commit", "--providers", "flag.yaml") == wanted


def test_settings_behind_a_link(reported, write, git):
    os.symlink("../" + write("team.toml", ""), "c/waveplan.toml")
    git("add", "c", "team.toml")
    git("commit", "-m", "second")
    git("add", write("team.toml", "ignore = []"))
    assert reported("--pre-commit") == {"c/w.yaml"}


def test_named_files_count_though_nothing_is_staged(reported):
    assert reported("--pre-commit", "own.txt", "c/w.yaml") == {"a/w.yaml", "c/w.yaml"}
