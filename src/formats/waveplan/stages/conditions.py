"""Stage 4 of `waveplan/v1`: checks the steps and parameters that `when` and placeholders name."""

from collections.abc import Iterator

from ....diagnostics import Diagnostic
from ....diagnostics.source import Span
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import did_you_mean, join
from ....manifest.codes.interpolation import UndefinedParameterError
from ....manifest.conditions import STATUSES, Condition, parse_condition
from ....manifest.model import Manifest, ManifestStep
from ....pipeline.stage4_graph import Graph
from ....syntax.shapes.codes import InvalidValueError
from ....syntax.yaml.edits import guess
from ....syntax.yaml.nodes import Scalar, excerpt
from ..codes import GroupOutputError, InvalidConditionError
from .structure import outside_options

_STATUS_SYNONYMS = {"success": "succeeded", "failure": "failed", "error": "failed"}


def check_links(manifest: Manifest, graph: Graph) -> Iterator[Diagnostic]:
    """Yields the mistakes in conditions, and each read of a group's or a service's output."""
    checker = _ConditionChecker(manifest, graph)
    for index, step in graph.written.items():
        for name in step.when:
            yield from checker.mistakes(index, step.fields.within("when").key(name))
        for field, node, reference in graph.references(step):
            if reference.namespace != "steps":
                continue
            if error := _no_output(graph, step, field, reference.name, reference.span(node)):
                yield error


def _no_output(
    graph: Graph, step: ManifestStep, field: str, name: str, at: Span
) -> Diagnostic | None:
    """Returns an error if the step that an id names has no output to read."""
    if not (members := graph.members(name)):
        return None
    fields = graph.steps[members[0]].fields
    if name in graph.groups:
        return GroupOutputError(step.step_id, name, "each", at=at)
    if "workflow" in fields.values:
        return GroupOutputError(step.step_id, name, "workflow", at=at)
    if fields.flag("service"):
        problem = "reads the output of a service, which has none"
        advice = "let the service write a file, or give both steps one variable"
        return InvalidValueError(field, step.step_id, problem, None, advice, at=at)
    return None


class _ConditionChecker:
    def __init__(self, manifest: Manifest, graph: Graph) -> None:
        self._graph, self._doubtful_ids = graph, manifest.doubtful_ids
        self._parameters = manifest.parameters
        self._parameter_speller = Speller(manifest.parameters.values)
        self._step_speller = Speller([*graph.groups, *graph.indexes])

    def mistakes(self, index: int, key: Scalar) -> Iterator[Diagnostic]:
        step, condition = self._graph.steps[index], parse_condition(key.text)
        if condition is None:
            meant = self._meant_key(step, key.text)
            fix = guess(key, meant)
            yield InvalidConditionError(step.step_id, key.text, "key", meant, at=key, fix=fix)
        elif condition.subject == "parameter":
            yield from self._of_parameter(step, key, condition.name)
        elif condition.subject != "branch":
            yield from self._of_step(index, key, condition)
            if condition.subject == "status":
                yield from _unknown_statuses(step, key.text)

    def _meant_key(self, step: ManifestStep, text: str) -> str | None:
        if text in self._parameters.values:
            return f"parameters.{text}"
        needs = [need.text for need in step.needs]
        if text in needs or (text == "status" and len(needs) == 1):
            return f"steps.{text if text in needs else needs[0]}.status"
        keys = ["branch", *(f"parameters.{name}" for name in self._parameters.values)]
        keys += (f"steps.{need}.{part}" for need in needs for part in ("status", "output"))
        return Speller(keys).closest(text.replace("needs.", "steps.").replace(".result", ".status"))

    def _of_parameter(self, step: ManifestStep, key: Scalar, name: str) -> Iterator[Diagnostic]:
        if name not in self._parameters.values and not self._parameters.is_unknown(name):
            meant = self._parameter_speller.closest(name)
            fix = guess(key, meant and f"parameters.{meant}")
            yield UndefinedParameterError(step.step_id, "when", name, meant, at=key, fix=fix)
        parameter = self._parameters.within(name)
        for value in step.when_nodes(key.text):
            if error := outside_options(parameter, value, f"when.{key.text}", step.step_id):
                yield error

    def _of_step(self, index: int, key: Scalar, condition: Condition) -> Iterator[Diagnostic]:
        graph, name = self._graph, condition.name
        step, members = graph.steps[index], graph.members(name)
        if not members:
            is_need = any(need.text == name for need in step.needs)  # reported under `needs`
            if not is_need and graph.is_surely_undefined(name, self._doubtful_ids):
                meant = self._step_speller.closest(name, other_than=step.step_id)
                meant = meant and f"steps.{meant}.{condition.subject}"
                yield InvalidConditionError(
                    step.step_id, key.text, "no-step", meant, at=key, fix=guess(key, meant)
                )
        elif condition.subject == "output" and (
            error := _no_output(graph, step, "when", name, key)
        ):
            yield error
        elif index not in graph.incomplete and not graph.needs[index].keys() >= set(members):
            # If the step also reads that output, stage 4 reports the missing need, with a fix.
            is_read = any(f"steps.{name}.output" in node.text for _, node in step.texts)
            if not is_read:
                yield InvalidConditionError(step.step_id, key.text, "no-need", name, at=key)


def _unknown_statuses(step: ManifestStep, key: str) -> Iterator[Diagnostic]:
    for node in step.when_nodes(key):
        if node.text not in STATUSES:
            meant = _STATUS_SYNONYMS.get(node.text) or Speller(STATUSES).closest(node.text)
            problem, advice = f"must be {join(STATUSES, 'or')}", "write one of these"
            facts = (f"when.{key}", step.step_id, problem, excerpt(node))
            advice = did_you_mean(meant, advice)
            yield InvalidValueError(*facts, advice, at=node, fix=guess(node, meant))
