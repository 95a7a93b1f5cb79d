"""Takes a GitHub workflow through the stages and the proofs."""

import posixpath
import re
from typing import NamedTuple

from waveplan.formats.github.format import FORMAT
from waveplan.formats.github.planning.extraction import job_data
from waveplan.pipeline.lint.check import check as lint
from waveplan.pipeline.loader import LoadedFile, NotLoaded
from waveplan.pipeline.run import run
from waveplan.providers.catalogue import builtin_catalogue


class Files(NamedTuple):
    """A loader over a function that returns the file at a path from the root, or None."""

    read: object
    identity: str

    def load(self, path, within="."):
        name = posixpath.normpath(path.removeprefix("../../"))
        if name == ".github/workflows":
            return NotLoaded("unreadable")
        content = self.read(name)
        return NotLoaded("missing") if content is None else LoadedFile(name, content, None, self)

    def list_directory(self, path, within="."):
        return None


class Checked(NamedTuple):
    diagnostics: list
    graph: object = None

    @property
    def codes(self):
        return [each.code for each in self.diagnostics]

    @property
    def jobs(self):
        return {job.id: job_data(self.graph, index) for index, job in enumerate(self.graph.jobs)}


def workflow(jobs, on="push"):
    """Returns a workflow's text. `jobs` is in YAML's flow style, such as `a: {}, b: {needs: a}`.

    Each job gets a `runs-on`, unless its first key is `uses`.
    """
    text, depth = "", 0
    for part in re.split(r"(?=[{}])", jobs):
        if depth == 0 and re.match(r"\{(?!uses:)", part):
            part = "{runs-on: x, " + part[1:]
        depth += part.startswith("{") - part.startswith("}")
        text += part
    return f"on: {on}\njobs: {{{text}}}\n"


def check(content, load=None, path="ci.yml"):
    loader = load and Files(load, f"/.github/workflows/{path}")
    compilation = run(content, path, [FORMAT], builtin_catalogue(), loader=loader)
    checked = compilation.result.checked
    return Checked(lint(compilation), checked and checked.graph)
