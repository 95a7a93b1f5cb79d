"""Stage 6 of `waveplan/v1`: loads and compiles the file of each `workflow` step."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

from ....diagnostics import Diagnostic, Excerpt, has_errors
from ....diagnostics.limits import Limit
from ....manifest.model import ManifestStep
from ....pipeline.compilation import Compilation
from ....pipeline.format import Request
from ....pipeline.loader import LoadedFile, Loader, NotLoaded
from ....pipeline.run import run
from ....pipeline.stage4_graph import Graph
from ....providers.actions import Command
from ....providers.values import Waiting
from .. import API_VERSION
from ..codes import FileCycleError, InvalidWorkflowError, WorkflowProblem

DEPTH_LIMIT = Limit("includes", 20, "workflows inside one another", "include them from higher up")
FILE_LIMIT = Limit("files", 2_000, "included files", "include fewer workflows")


class Nested(NamedTuple):
    """A file's `Loader`, together with the chain of files that include it."""

    loader: Loader
    above: Mapping[str, str]  # the chain's file names by identity, outermost first
    folder: str  # relative to the workspace
    compiled: dict[tuple[str, str], Compilation | None]  # by identity and folder; shared by all

    @property
    def identity(self) -> str:
        return self.loader.identity

    def load(self, path: str, within: str = ".") -> LoadedFile | NotLoaded:
        return self.loader.load(path, within)

    def list_directory(self, path: str, within: str = ".") -> list[str] | None:
        return self.loader.list_directory(path, within)


def resolve_workflows(
    request: Request, graph: Graph, commands: Mapping[int, Command]
) -> tuple[dict[int, Compilation], list[Diagnostic]]:
    """Returns the file of each step that includes one, by the step's index."""
    nested = request.loader
    if nested is not None and not isinstance(nested, Nested):
        nested = Nested(nested, {nested.identity: request.document.source.name}, ".", {})
    files: dict[int, Compilation] = {}
    diagnostics: list[Diagnostic] = []
    by_path: dict[str | Waiting, Compilation] = {}
    for index, command in commands.items():
        step, path = graph.steps[index], command.workflow
        if not isinstance(path, str | Waiting) or "\0" in str(path):
            continue
        outcome = by_path.get(path) or _resolve(request, nested, step, path)
        if isinstance(outcome, Compilation):
            files[index] = by_path[path] = outcome
        elif outcome:
            diagnostics.append(outcome)
    return files, diagnostics


def _resolve(
    request: Request, nested: Nested | None, step: ManifestStep, path: str | Waiting
) -> Compilation | Diagnostic | None:
    """Returns the compiled file or an error, or None if the file limit was already reported."""
    at = step.fields.scalar("workflow")
    assert at is not None
    shown = Excerpt(path if isinstance(path, str) else at.text, at)

    def error(problem: WorkflowProblem, detail: str = "") -> Diagnostic:
        return InvalidWorkflowError(step.step_id, shown, problem, detail, at=at)

    if not isinstance(path, str):
        return error("pending")
    if nested is None:
        return error("no-folder")
    target = posixpath.normpath(posixpath.join(nested.folder, path))
    if target.partition("/")[0] in ("", ".."):
        return error("outside")
    loaded = nested.load(path)
    if isinstance(loaded, NotLoaded):
        return error(*loaded)
    if loaded.identity in nested.above:
        names = tuple(nested.above.values())[list(nested.above).index(loaded.identity) :]
        return FileCycleError((step.name,), (), (*names, names[0]), at=at)
    if len(nested.above) > DEPTH_LIMIT.maximum:
        return DEPTH_LIMIT.exceeded(at)
    folder = posixpath.dirname(target) or "."
    if (key := (loaded.identity, folder)) not in nested.compiled:
        if (count := len(nested.compiled)) > FILE_LIMIT.maximum:
            return None
        nested.compiled[key] = None
        if count == FILE_LIMIT.maximum:
            return FILE_LIMIT.exceeded(at)
        above = {**nested.above, loaded.identity: loaded.name}
        inner = Nested(loaded.loader, above, folder, nested.compiled)
        nested.compiled[key] = run(
            loaded.content, loaded.name, request.formats, loaded.catalogue, loader=inner
        )
    file = nested.compiled[key]
    if file is None or file.format is request.format:
        return file
    # If the file seems meant as waveplan/v1, its own errors explain the problem better.
    is_meant = API_VERSION in file.document.source.text and not file.format.claims_document(
        file.document
    )
    return file if is_meant and has_errors(file.unmasked) else error("format")
