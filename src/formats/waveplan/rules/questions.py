"""Warnings for steps that ignore a question's answer, or wait for an impossible one."""

from collections.abc import Iterator

from ....diagnostics import Diagnostic, Name, Related
from ....diagnostics.wording import quote, quote_all, step_name
from ....manifest.conditions import parse_condition
from ....manifest.model import ManifestStep
from ....pipeline.lint.codes import NeverRunsWarning
from ....pipeline.planning.checked import CheckedManifest


class IgnoredAnswerWarning(Diagnostic):
    """A step needs an `optional` confirmation, and so runs after `no` too.

    `no` fails the question, but the failure of an optional step blocks nothing. To let `no` stop
    the step and not fail the run, name the question's status in `when`.

    Wrong:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - {id: ok, ask: {prompt: Ship it}, optional: true}
            - {id: ship, needs: [ok], run: ./ship.sh}

    Right:
        apiVersion: waveplan/v1
        kind: Workflow
        metadata: {name: site}
        spec:
          steps:
            - {id: ok, ask: {prompt: Ship it}, optional: true}
            - {id: ship, needs: [ok], when: {steps.ok.status: [succeeded]}, run: ./ship.sh}
    """

    code = "ignored-answer"
    severity = "warning"
    stage = "lint"
    step_id: Name | None
    question: Name

    @property
    def message(self) -> str:
        return (
            f'{step_name(self.step_id)} runs even if the answer to {quote(self.question)} is "no"'
        )

    @property
    def help(self) -> str:
        condition = f"steps.{self.question}.status: [succeeded]"
        return f'put {quote(condition)} in "when", or remove "optional" from the question'


class ImpossibleAnswerWarning(NeverRunsWarning):
    _options: tuple[Name, ...] = ()  # none for a confirmation

    @property
    def message(self) -> str:
        outputs = quote_all(self._options or ["yes"], "or")
        return f"{step_name(self.step_id)} never runs: {quote(self.key)} can only be {outputs}"

    @property
    def help(self) -> str:
        if self._options:
            return "write one of the question's options, exactly"
        status = quote(f"{self.key.removesuffix('output')}status: [failed]")
        return f'write "yes"; a "no" fails the question, and is matched by {status}'


def impossible_answers(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    graph = workflow.graph
    for step in graph.written.values():
        for key, values in step.when.items():
            match parse_condition(key):
                case ("output", name) if values and name in graph.indexes:
                    asked = graph.steps[graph.indexes[name]]
                    options = tuple(n.text for n in asked.fields.within("ask").scalars("options"))
                    outputs = {"confirm": ("yes",), "select": options}.get(_kind(asked))
                    if outputs and set(outputs).isdisjoint(values):
                        at = step.when_nodes(key)[0]
                        yield ImpossibleAnswerWarning(step.step_id, key, None, options, at=at)


def ignored_answers(workflow: CheckedManifest, _: list[Diagnostic]) -> Iterator[Diagnostic]:
    graph = workflow.graph
    optional_questions = {
        i for i, s in enumerate(graph.steps) if s.fields.flag("optional") and _kind(s) == "confirm"
    }
    # A step that reads the output fails without one, and has a warning of its own.
    reads = {(read.reader, read.producer) for read in graph.reads}
    for index, step in graph.written.items() if optional_questions else ():
        named = {each.name for each in map(parse_condition, step.when) if each}
        ignored = {
            entry: graph.steps[need]
            for need, entry in graph.needs[index].items()
            if need in optional_questions
            and (index, need) not in reads
            and "when" not in step.unknown
            if named.isdisjoint([entry.text, graph.name(need)])
        }
        for entry, asked in ignored.items():
            related = (Related("this lets it run", asked.fields.key("optional").use),)
            yield IgnoredAnswerWarning(step.step_id, entry.text, at=entry, related=related)


def _kind(step: ManifestStep) -> str:
    """Returns the kind of a step's question, or "" if it has no valid question."""
    ask = step.fields.within("ask")
    if ask.node is None or ask.is_unknown("kind") or ask.is_unknown("options"):
        return ""
    kind = ask.text("kind", "confirm")
    return kind if (kind == "select") == ("options" in ask.values) else ""
