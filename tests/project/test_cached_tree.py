"""The cached tree of `check` resolves paths as the file system does."""

import os

import pytest

from waveplan.project.tree import CachedTree


@pytest.mark.parametrize(
    "path",
    ["a/b/f", "link/f", "link", "link/", "link/..", "link/../b/f", "file", "broken", "gone/f", "."],
)
def test_real_path(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/f").touch()
    for name, target in (("link", "a/b"), ("file", "link/f"), ("broken", "gone")):
        os.symlink(target, name)
    assert CachedTree().real(path) == os.path.realpath(path)
