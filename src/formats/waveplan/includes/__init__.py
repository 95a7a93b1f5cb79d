"""Includes other manifests in place of `workflow` steps, and checks the parameters they get."""

import posixpath
from collections.abc import Mapping

from ....diagnostics import Diagnostic, Excerpt, has_errors
from ....diagnostics.spelling import Speller
from ....manifest.codes.passwords import PasswordInTextError
from ....manifest.model import ManifestStep
from ....manifest.passwords import judge_passwords
from ....pipeline.manifests import Include, Includes, ManifestResult
from ....providers.actions import Given
from ....providers.values import Parameter, Value, Waiting
from ....syntax.shapes.validated import Fields
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import Scalar
from ..codes import InvalidWorkflowError, MissingParameterError, UnknownParameterError
from ..stages.structure import not_an_option, options_of
from .splicing import splice
from .workflows import Nested, resolve_workflows


def include(result: ManifestResult, earlier: list[Diagnostic]) -> list[Diagnostic]:
    """Adds the included files to the result. `earlier` has the manifest's diagnostics so far."""
    request, workflow = result.request, result.workflow
    assert workflow is not None
    files, diagnostics = resolve_workflows(request, workflow.graph, workflow.commands)
    parts: dict[int, Include] = {}
    for index, file in files.items():
        step, inner = workflow.graph.steps[index], file.result
        if not (
            file.format is request.format and isinstance(inner, ManifestResult) and inner.workflow
        ):
            continue
        values, declared = workflow.arguments[index], inner.workflow.manifest.parameters
        given, mistakes = _bind_parameters(step, values, declared, workflow.manifest.parameters)
        diagnostics += mistakes
        if inner.includes.workflows is None or has_errors(file.unmasked):
            continue
        path, at = str(workflow.commands[index].workflow), step.fields.written("workflow")
        if not inner.workflow.graph.steps:
            diagnostics.append(
                InvalidWorkflowError(step.step_id, Excerpt(path, at), "empty", at=at)
            )
        parts[index] = Include(
            inner.workflow, inner.includes.workflows, posixpath.dirname(path), given
        )
    wanted = sum(command.workflow is not None for command in workflow.commands.values())
    is_sound = len(parts) == wanted and not has_errors([*earlier, *diagnostics])
    result.includes = Includes(files, parts if is_sound else None)
    if not is_sound or isinstance(request.loader, Nested):
        return diagnostics
    spliced, mistakes = splice(workflow, parts, request)
    result.includes = result.includes._replace(spliced=spliced)
    joined = [(each.at,) for each in mistakes if isinstance(each, PasswordInTextError)]
    passwords, unlifted = judge_passwords(request.document, joined)
    result.passwords = [*result.passwords, *passwords]
    diagnostics += (each for each in mistakes if not isinstance(each, PasswordInTextError))
    return diagnostics + unlifted


def _bind_parameters(
    step: ManifestStep, values: Mapping[str, Value], declared: Fields, outer: Fields
) -> tuple[dict[str, Given], list[Diagnostic]]:
    """Returns each declared parameter's value. `outer` has the including file's parameters."""
    diagnostics: list[Diagnostic] = []
    speller, meant_names = Speller(n for n in declared.values if n not in values), set()
    for name in values:
        if name not in declared.values and not declared.is_unknown(name):
            key, meant = step.arguments[name][0], speller.closest(name)
            meant_names.add(meant)
            fix = guess(key, meant)
            diagnostics.append(
                UnknownParameterError(step.step_id, f"with.{name}", name, meant, at=key, fix=fix)
            )
    given = {}
    for name in declared.values:
        parameter = declared.within(name)
        options = options_of(parameter)
        given[name] = Given(values.get(name, parameter.text("default")), options)
        if name in values and options and _is_never_one_of(values[name], options, outer):
            node, advice = step.arguments[name][1], "write one of these"
            assert isinstance(node, Scalar)
            diagnostics.append(not_an_option(node, options, f"with.{name}", step.step_id, advice))
        is_required = (
            "default" not in parameter.values and not parameter.unknown and parameter.whole
        )
        if is_required and name not in (*values, *meant_names) and "with" not in step.unknown:
            at = step.fields.key("with" if "with" in step.fields.values else "workflow")
            diagnostics.append(MissingParameterError(step.step_id, "workflow", name, at=at))
    return given, diagnostics


def _is_never_one_of(value: Value, options: tuple[str, ...], outer: Fields) -> bool:
    """Whether the value is sure to be no option. Other run-time values are checked by the run."""
    match value:
        case Waiting((Parameter(source),)) if possible := options_of(outer.within(source)):
            return set(options).isdisjoint(possible)
    return isinstance(value, str) and value not in options
