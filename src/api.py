"""The public API, which `import waveplan` gives."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fsdecode
from typing import AnyStr, Generic, NamedTuple, TypeAlias, TypeVar

from .codes import CODES
from .diagnostics import (
    CatalogueError,
    Diagnostic,
    Edit,
    FileError,
    Fix,
    InputError,
    ManifestError,
    Related,
    ScenarioError,
    Severity,
    Stage,
    WaveplanError,
    has_errors,
)
from .diagnostics.base import Datum
from .diagnostics.errors import NoSuchStepError
from .diagnostics.lookup import require
from .execution.events import Details, Event, EventType, RunStatus, Status
from .formats import compile_manifest
from .lint.check import check
from .lint.fixes import Fixed, fix
from .manifest.shipwright import Capability, OutputKind
from .pipeline.assembly import assemble
from .pipeline.compilation import Compilation
from .plan.affected import Affected
from .plan.diff import Changed, Diff, FieldEdit
from .plan.diff import diff as diff_plans
from .plan.forms import (
    Bound,
    Engine,
    OnOverlap,
    PlanApprovals,
    PlanCommand,
    PlanEffects,
    PlanEnvironment,
    PlanExecution,
    PlanInput,
    PlanParameter,
    PlanPlace,
    PlanSecret,
    PlanSource,
    PlanUses,
)
from .plan.model import MAX_PLAN_BYTES, Plan, PlanStep
from .plan.stored import PlanMismatchError, read_plan
from .project.collector import collector_paused
from .project.failures import as_file_error
from .project.files import read_file, write_file
from .project.paths import report_name
from .project.settings import SettingsError
from .project.workspace import CatalogueSource, Workspace, merge_catalogues
from .providers.catalogue import Catalogue
from .report.diagnostics.formats import REPORT_FORMATS, ReportFormat
from .report.diff.formats import DIFF_FORMATS, DiffFormat
from .report.graph.drawing import draw_checked
from .report.graph.formats import GRAPH_FORMATS, GraphFormat
from .report.renderer import Renderer, Subject
from .report.terminal import coloured, plain
from .report.trace.formats import RUN_FORMATS, RunFormat
from .runner.library import resume_run, run_plan
from .simulate.play import Run, Unmet, play
from .simulate.reader import read_scenario
from .simulate.scenario import Outcome, Scenario, ScenarioRule
from .text.frozen import FrozenJson, FrozenMap, Json, JsonObject
from .text.source import Position, Range, Source, Span

# Every code's class is public too: see EXPORTS.
__all__ = [
    "Affected",
    "Bound",
    "Capability",
    "Catalogue",
    "CatalogueError",
    "Changed",
    "Datum",
    "Details",
    "Diagnostic",
    "Diff",
    "DiffFormat",
    "Edit",
    "Engine",
    "Event",
    "EventType",
    "FieldEdit",
    "FileError",
    "Fix",
    "FixResult",
    "FrozenJson",
    "FrozenMap",
    "GraphFormat",
    "InputError",
    "Json",
    "JsonObject",
    "ManifestError",
    "NoSuchStepError",
    "OnOverlap",
    "Outcome",
    "OutputKind",
    "Plan",
    "PlanApprovals",
    "PlanCommand",
    "PlanEffects",
    "PlanEnvironment",
    "PlanExecution",
    "PlanInput",
    "PlanMismatchError",
    "PlanParameter",
    "PlanPlace",
    "PlanSecret",
    "PlanSource",
    "PlanStep",
    "PlanUses",
    "Position",
    "Range",
    "Related",
    "ReportFormat",
    "Run",
    "RunFormat",
    "RunStatus",
    "Scenario",
    "ScenarioError",
    "ScenarioRule",
    "SettingsError",
    "Severity",
    "Source",
    "Span",
    "Stage",
    "Status",
    "Unmet",
    "WaveplanError",
    "check_file",
    "check_text",
    "compile_file",
    "compile_text",
    "diff_plans",
    "fix_file",
    "fix_text",
    "graph_file",
    "graph_text",
    "load_catalogue",
    "load_plan",
    "load_scenario",
    "parse_catalogue",
    "parse_plan",
    "parse_scenario",
    "render_diff",
    "render_report",
    "render_run",
    "resume_run",
    "run_plan",
    "simulate_plan",
]

_Path: TypeAlias = str | PathLike[str]
_Providers: TypeAlias = _Path | Catalogue | Iterable[_Path | Catalogue]
_Ids: TypeAlias = str | Iterable[str]
_Format = TypeVar("_Format", bound=str)


class FixResult(NamedTuple, Generic[AnyStr]):
    """A manifest after its safe fixes."""

    content: AnyStr
    applied: int  # the number of fixes
    diagnostics: tuple[Diagnostic, ...]  # those that remain


@contextmanager
def _public_call() -> Iterator[None]:
    """Pauses the collector, and raises the system's errors as FileErrors."""
    try:
        with collector_paused():
            yield
    except OSError as error:
        raise as_file_error(error) from None


@_public_call()
def check_text(
    text: str | bytes, *, name: str = "<text>", providers: _Providers = ()
) -> tuple[Diagnostic, ...]:
    """Returns every error and warning, in the order of the text."""
    return tuple(check(_compile_text(text, name, providers)))


@_public_call()
def check_file(path: _Path, *, providers: _Providers = ()) -> tuple[Diagnostic, ...]:
    """Returns what `waveplan check` finds, with the settings at or above the file."""
    _, compilation, ignore = _compile_file(path, providers)
    return tuple(check(compilation, ignore))


@_public_call()
def compile_text(
    text: str | bytes,
    *,
    name: str = "<text>",
    providers: _Providers = (),
    steps: _Ids = (),
    branch: str | None = None,
) -> Plan:
    """Returns a manifest's plan, or raises ManifestError. `steps` and `branch` are as the flags."""
    return _plan(_compile_text(text, name, providers, steps, branch))


@_public_call()
def compile_file(
    path: _Path, *, providers: _Providers = (), steps: _Ids = (), branch: str | None = None
) -> Plan:
    """Returns a plan as `compile_text` does, with the settings at or above the file."""
    _, compilation, _ = _compile_file(path, providers, steps, branch)
    return _plan(compilation)


@_public_call()
def fix_text(
    text: AnyStr, *, name: str = "<text>", providers: _Providers = ()
) -> FixResult[AnyStr]:
    """Returns the text with its safe fixes applied. Bytes keep their encoding."""
    compilation = _compile_text(text, name, providers)
    if isinstance(text, bytes):
        return _fix(text, compilation)
    content, applied, diagnostics = _fix(text.encode(errors="surrogatepass"), compilation)
    return FixResult(content.decode(errors="surrogatepass"), applied, diagnostics)


@_public_call()
def fix_file(path: _Path, *, providers: _Providers = ()) -> FixResult[bytes]:
    """Applies the safe fixes as `waveplan check --fix` does, and replaces the file atomically.

    Raises FileError, and leaves the file, if it is read-only or has changed since it was read.
    """
    content, compilation, ignore = _compile_file(path, providers)
    result = _fix(content, compilation, ignore)
    if result.applied:
        write_file(_path(path), result.content, replaces=content)
    return result


@_public_call()
def load_catalogue(path: _Path) -> Catalogue:
    """Returns the built-in providers and those of a file. Raises CatalogueError."""
    return merge_catalogues([_path(path)])


@_public_call()
def parse_catalogue(text: str | bytes, *, name: str = "<text>") -> Catalogue:
    """Returns a catalogue as `load_catalogue` does, from its text."""
    from .providers.reader import catalogue_from_text  # slow to import: jsonschema

    return catalogue_from_text(text, name=name)


@_public_call()
def load_plan(path: _Path) -> Plan:
    """Returns a stored plan. Raises PlanMismatchError if it was edited, or another InputError."""
    path = _path(path)
    return read_plan(read_file(path, MAX_PLAN_BYTES), report_name(path))


@_public_call()
def parse_plan(text: str | bytes, *, name: str = "<text>") -> Plan:
    """Returns a plan as `load_plan` does, from what `Plan.to_json` gives."""
    return read_plan(text, name)


@_public_call()
def load_scenario(path: _Path, plan: Plan) -> Scenario:
    """Returns a file's scenario. Raises ScenarioError if it is broken, or does not fit the plan."""
    path = _path(path)
    return read_scenario(read_file(path), report_name(path), plan)


@_public_call()
def parse_scenario(text: str | bytes, plan: Plan, *, name: str = "<text>") -> Scenario:
    """Returns a scenario as `load_scenario` does, from its text."""
    return read_scenario(text, name, plan)


@_public_call()
def simulate_plan(
    plan: Plan,
    scenario: Scenario | None = None,
    *,
    branch: str | None = None,
    fail: _Ids = (),
    parameters: Mapping[str, str] = FrozenMap(),
) -> Run:
    """Returns a run, played in virtual time. The keywords win over the scenario.

    Of a scenario with several runs, it returns the first that breaks an expectation, or else the
    first.
    """
    return play(plan, scenario or Scenario(), branch, _ids(fail), parameters)


@_public_call()
def render_report(
    diagnostics: Iterable[Diagnostic], format: ReportFormat = "text", *, colour: bool = False
) -> str:
    """Returns the diagnostics as `waveplan check` prints them."""
    return _render(REPORT_FORMATS, format, list(diagnostics), colour)


@_public_call()
def render_diff(diff: Diff, format: DiffFormat = "text", *, colour: bool = False) -> str:
    """Returns the difference as `waveplan diff` prints it."""
    return _render(DIFF_FORMATS, format, diff, colour)


@_public_call()
def render_run(run: Run, format: RunFormat = "tree", *, colour: bool = False) -> str:
    """Returns the run's events as `waveplan simulate` prints them."""
    return _render(RUN_FORMATS, format, run.events, colour)


@_public_call()
def graph_text(
    text: str | bytes,
    format: GraphFormat = "text",
    *,
    name: str = "<text>",
    providers: _Providers = (),
    colour: bool = False,
) -> str:
    """Returns what `waveplan graph` prints. Raises ManifestError for errors without a cycle."""
    return _graph(_compile_text(text, name, providers), format, colour)


@_public_call()
def graph_file(
    path: _Path, format: GraphFormat = "text", *, providers: _Providers = (), colour: bool = False
) -> str:
    """Returns a graph as `graph_text` does, with the settings at or above the file."""
    _, compilation, _ = _compile_file(path, providers)
    return _graph(compilation, format, colour)


def _compile_text(
    text: str | bytes, name: str, providers: _Providers, steps: _Ids = (), branch: str | None = None
) -> Compilation:
    return compile_manifest(text, name, merge_catalogues(_sources(providers)), _ids(steps), branch)


def _compile_file(
    path: _Path, providers: _Providers, steps: _Ids = (), branch: str | None = None
) -> tuple[bytes, Compilation, tuple[str, ...]]:
    """Returns the file's content, its compilation, and the codes that its settings ignore."""
    workspace, path = Workspace(_sources(providers)), _path(path)
    content = read_file(path)
    compilation = workspace.compile(path, content, _ids(steps), branch)
    return content, compilation, workspace.settings_for(path).ignore


def _plan(compilation: Compilation) -> Plan:
    """Returns the plan. Raises ManifestError with the errors that `check` reports."""
    if has_errors(compilation.unmasked):
        diagnostics = check(compilation)
        raise ManifestError(d for d in diagnostics if d.severity == "error" or d.stage != "lint")
    return assemble(compilation)


def _fix(
    content: bytes, compilation: Compilation, ignore: tuple[str, ...] = ()
) -> FixResult[bytes]:
    fixed = fix(Fixed(content, compilation, check(compilation, ignore), 0), ignore)
    return FixResult(fixed.content, fixed.applied, tuple(fixed.diagnostics))


def _graph(compilation: Compilation, format: GraphFormat, colour: bool) -> str:
    errors = [diagnostic for diagnostic in check(compilation) if diagnostic.severity == "error"]
    drawing = draw_checked(compilation, errors)
    if drawing is None:
        raise ManifestError(errors)
    return _render(GRAPH_FORMATS, format, drawing, colour)


def _render(
    formats: Mapping[_Format, Renderer[Subject]], format: _Format, subject: Subject, colour: bool
) -> str:
    require("format", format, list(formats))
    text = "".join(formats[format](subject, coloured if colour else plain))
    return text.encode(errors="backslashreplace").decode()  # A file's name may not be UTF-8.


def _path(path: _Path) -> str:
    if "\0" in (text := fsdecode(path)):
        raise InputError("a path cannot hold a NUL character")
    return text


def _sources(providers: _Providers) -> list[CatalogueSource]:
    sources = [providers] if isinstance(providers, str | PathLike | Catalogue) else providers
    return [source if isinstance(source, Catalogue) else _path(source) for source in sources]


def _ids(ids: _Ids) -> list[str]:
    """Returns the ids as a list. A lone string is one id, not its characters."""
    return [ids] if isinstance(ids, str) else list(ids)


EXPORTS: Mapping[str, object] = {
    **{name: globals()[name] for name in __all__},
    **{kind.__name__: kind for kind in CODES.values()},
}
