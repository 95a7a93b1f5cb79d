"""The names that reports give to files."""

import os

from waveplan.project.paths import report_name


def test_outside_a_repository_a_link_has_its_files_name(write):
    os.symlink(write("real/w.yaml", ""), "link.yaml")
    os.rmdir(".git")
    assert report_name("link.yaml") == "real/w.yaml"
