"""The `exclude` setting."""

import json
import os
from itertools import filterfalse

import pytest

from waveplan.project.paths import relative_to
from waveplan.project.workspace import Workspace

PATTERNS = [
    *(
        "a",
        "a/",
        "/a",
        "a/*",
        "a/**",
        "a/**/",
        "a/*/",
        "**/b",
        "a/**/w.yaml",
        "a/b",
        "b/",
        "*",
        "*/",
    ),
    *("**", "/*", "*.yaml", "w.yaml/", "[ab]", "[!a]", "?.yaml", "a ", "# a", "\\#.yaml", "[a"),
]
TREE = [
    f"{folder}{name}"
    for folder in ("", "a/", "b/", "a/b/", "a/a/", "b/a/b/")
    for name in ("w.yaml", "#.yaml")
]


@pytest.mark.parametrize("first", PATTERNS)
def test_exclude_agrees_with_git(first, write, git):
    for name in TREE:
        write(name, "")
    for second in ("", "!a", "!b/", "!a/b", "!w.yaml", "!*/", "!a/**", "!a/*"):
        patterns = [first, second] if second else [first]
        write(".gitignore", "\n".join(patterns))
        write("waveplan.toml", f"exclude = {json.dumps(patterns)}")
        kept = set(git("ls-files", "--others", "--exclude-standard", "*.yaml").split())
        assert set(filterfalse(Workspace().excludes, TREE)) == kept, patterns


@pytest.mark.parametrize("pattern", ["./ci/old", "ci\\old", "ci\\old\\"])
def test_exclude_takes_a_path_as_it_is_typed(pattern, write):
    write("waveplan.toml", f"exclude = ['{pattern}', '!', '[z-a]']")
    assert Workspace().settings_for("w.yaml").excludes(write("ci/old/w.yaml", ""))
    assert not Workspace().excludes(write("ci/w.yaml", ""))


def test_paths_compare_without_case_on_windows(write, tmp_path, monkeypatch):
    write("waveplan.toml", 'exclude = ["Vendor"]')
    assert not Workspace().excludes(write("vendor/w.yaml", ""))
    assert relative_to("/repo/Ci/w.yaml", "/REPO") is None
    monkeypatch.setattr(os.path, "normcase", str.lower)
    assert Workspace().excludes("vendor/w.yaml")
    assert relative_to("/repo/Ci/w.yaml", "/REPO") == "Ci/w.yaml"
