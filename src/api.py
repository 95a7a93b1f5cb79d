"""The public API, which `import waveplan` gives."""

from collections.abc import Iterable
from os import PathLike, fspath
from typing import TypeAlias

from .diagnostics import CatalogueError, Diagnostic, InputError, ManifestError, ScenarioError
from .diagnostics.limits import LimitExceededError
from .execution.events import Event
from .formats import compile_manifest
from .lint.check import check
from .lint.ignores import BadIgnoreWarning
from .lint.rules.conditions import LiteralBranchWarning, NeverRunsWarning, SkippedProducerWarning
from .lint.rules.controls import NotImplementedWarning, UnenforcedControlWarning
from .lint.rules.inputs import BinaryNameMismatchWarning, WrongInputWarning
from .lint.rules.literals import NotInterpolatedWarning
from .lint.rules.needs import DuplicateNeedWarning, NoStepsWarning
from .lint.rules.refs import BadRefWarning
from .lint.rules.releases import UngatedReleaseWarning
from .lint.rules.unused import UnusedSecretWarning, UnusedVariableWarning
from .manifest.codes.binding import (
    WithInvalidError,
    WithKindMismatchError,
    WithMissingError,
    WithUnknownWarning,
)
from .manifest.codes.graph import (
    CycleError,
    DuplicateStepIdError,
    InvalidInputError,
    KindMismatchError,
    UndeclaredDataReferenceError,
    UnknownNeedsError,
    UnknownStepReferenceError,
)
from .manifest.codes.interpolation import (
    BadPlaceholderError,
    SecretInTextError,
    UndefinedSecretError,
    UndefinedVariableError,
)
from .manifest.codes.passwords import PasswordInTextError
from .manifest.codes.planning import InvalidEffectsError, OverlapForbiddenError, SkippedOutputError
from .manifest.codes.providers import (
    UnknownProviderError,
    UnsupportedVersionError,
    WrongCapabilityError,
)
from .manifest.codes.structure import (
    IgnoredFieldWarning,
    InvalidSourceError,
    UnsupportedApiVersionError,
    UnsupportedKindError,
)
from .pipeline.assembly import assemble
from .plan.diff import Diff
from .plan.diff import diff as diff_plans
from .plan.model import MAX_PLAN_BYTES, Plan, PlanStep
from .plan.stored import PlanMismatchError, read_plan
from .project.files import read_file
from .project.paths import report_name
from .project.workspace import Workspace, load_catalogue
from .shapes.codes import (
    InvalidValueError,
    MissingFieldError,
    NumberTruncatedWarning,
    UnknownFieldError,
    WrongTypeError,
)
from .simulate.codes import ShadowedRuleError, UnknownStepError
from .simulate.play import Run, play
from .simulate.reader import read_scenario
from .simulate.scenario import Scenario
from .yaml.codes import (
    BadEncodingError,
    DuplicateKeyError,
    EmptyManifestError,
    MultipleDocumentsError,
    YamlSyntaxError,
)

__all__ = [
    "BadEncodingError",
    "BadIgnoreWarning",
    "BadPlaceholderError",
    "BadRefWarning",
    "BinaryNameMismatchWarning",
    "CatalogueError",
    "CycleError",
    "Diagnostic",
    "Diff",
    "DuplicateKeyError",
    "DuplicateNeedWarning",
    "DuplicateStepIdError",
    "EmptyManifestError",
    "Event",
    "IgnoredFieldWarning",
    "InputError",
    "InvalidEffectsError",
    "InvalidInputError",
    "InvalidSourceError",
    "InvalidValueError",
    "KindMismatchError",
    "LimitExceededError",
    "LiteralBranchWarning",
    "ManifestError",
    "MissingFieldError",
    "MultipleDocumentsError",
    "NeverRunsWarning",
    "NoStepsWarning",
    "NotImplementedWarning",
    "NotInterpolatedWarning",
    "NumberTruncatedWarning",
    "OverlapForbiddenError",
    "PasswordInTextError",
    "Plan",
    "PlanMismatchError",
    "PlanStep",
    "Run",
    "Scenario",
    "ScenarioError",
    "SecretInTextError",
    "ShadowedRuleError",
    "SkippedOutputError",
    "SkippedProducerWarning",
    "UndeclaredDataReferenceError",
    "UndefinedSecretError",
    "UndefinedVariableError",
    "UnenforcedControlWarning",
    "UngatedReleaseWarning",
    "UnknownFieldError",
    "UnknownNeedsError",
    "UnknownProviderError",
    "UnknownStepError",
    "UnknownStepReferenceError",
    "UnsupportedApiVersionError",
    "UnsupportedKindError",
    "UnsupportedVersionError",
    "UnusedSecretWarning",
    "UnusedVariableWarning",
    "WithInvalidError",
    "WithKindMismatchError",
    "WithMissingError",
    "WithUnknownWarning",
    "WrongCapabilityError",
    "WrongInputWarning",
    "WrongTypeError",
    "YamlSyntaxError",
    "check_file",
    "check_text",
    "compile_file",
    "compile_text",
    "diff_plans",
    "load_plan",
    "load_scenario",
    "parse_plan",
    "parse_scenario",
    "simulate_plan",
]

_Path: TypeAlias = str | PathLike[str]
_Paths: TypeAlias = _Path | Iterable[_Path]
_Ids: TypeAlias = str | Iterable[str]


def check_text(
    text: str | bytes, *, name: str = "<text>", providers: _Paths = ()
) -> tuple[Diagnostic, ...]:
    """Every error and warning, in the order of the text. `providers` are catalogue files."""
    return tuple(check(compile_manifest(text, name, load_catalogue(_listed(providers)))))


def check_file(path: _Path, *, providers: _Paths = ()) -> tuple[Diagnostic, ...]:
    """As `waveplan check`, with the settings at or above the file."""
    workspace, path = Workspace(_listed(providers)), fspath(path)
    compilation = workspace.compile(path, read_file(path))
    return tuple(check(compilation, workspace.settings_for(path).ignore))


def compile_text(
    text: str | bytes,
    *,
    name: str = "<text>",
    providers: _Paths = (),
    steps: _Ids = (),
    branch: str | None = None,
) -> Plan:
    """Raises ManifestError if the manifest has errors. `steps` and `branch` are as the flags."""
    return assemble(
        compile_manifest(text, name, load_catalogue(_listed(providers)), _listed(steps), branch)
    )


def compile_file(
    path: _Path, *, providers: _Paths = (), steps: _Ids = (), branch: str | None = None
) -> Plan:
    """As `compile_text`, with the settings at or above the file."""
    workspace, path = Workspace(_listed(providers)), fspath(path)
    return assemble(workspace.compile(path, read_file(path), _listed(steps), branch))


def load_plan(path: _Path) -> Plan:
    """Raises PlanMismatchError for a plan that was edited, and InputError for what is none."""
    path = fspath(path)
    return read_plan(read_file(path, MAX_PLAN_BYTES), report_name(path))


def parse_plan(text: str | bytes, *, name: str = "<text>") -> Plan:
    """As `load_plan`, for what `Plan.to_json` gives."""
    return read_plan(text, name)


def load_scenario(path: _Path, plan: Plan) -> Scenario:
    """Raises ScenarioError if the scenario is broken, or does not fit the plan."""
    path = fspath(path)
    return read_scenario(read_file(path), report_name(path), plan)


def parse_scenario(text: str | bytes, plan: Plan, *, name: str = "<text>") -> Scenario:
    """As `load_scenario`, for a scenario's text."""
    return read_scenario(text, name, plan)


def simulate_plan(
    plan: Plan, scenario: Scenario | None = None, *, branch: str | None = None, fail: _Ids = ()
) -> Run:
    """Plays a run in virtual time. `branch` and `fail` win over the scenario."""
    return play(plan, scenario or Scenario(), branch, _listed(fail))


def _listed(given: _Paths) -> list[str]:
    """A lone string is one item, not its characters."""
    return (
        [fspath(given)] if isinstance(given, str | PathLike) else [fspath(each) for each in given]
    )
