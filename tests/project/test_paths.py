"""The names that reports give to files."""

import os

from waveplan.project.paths import report_name
from waveplan.project.tree import CachedTree


def test_outside_a_repository_a_link_has_its_files_name(write):
    os.symlink(write("real/w.yaml", ""), "link.yaml")
    os.rmdir(".git")
    assert report_name("link.yaml") == "real/w.yaml"


def test_cached_tree_names_files_as_the_working_tree_does(write):
    write("inner/.git", "")
    os.symlink(write("inner/w.yaml", ""), "link.yaml")
    tree = CachedTree()
    for path in ["link.yaml", "inner/../inner/w.yaml", "link.yaml"]:
        assert tree.name(path) == report_name(path) == "inner/w.yaml"
        assert tree.real(path) == os.path.realpath("inner/w.yaml")
