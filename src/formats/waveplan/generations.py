"""Compiles the steps that an `expand` step outputs, and adds them to the plan as a generation."""

from collections.abc import Collection

from yaml import safe_dump

from ...diagnostics import Diagnostic, InputError, has_errors
from ...diagnostics.limits import Limit
from ...diagnostics.wording import count, quote
from ...manifest.codes.interpolation import UndefinedSecretError
from ...manifest.model import Manifest
from ...pipeline.compilation import Compilation
from ...pipeline.format import ManifestFormat, Request
from ...pipeline.planning.assembly import planned_steps
from ...pipeline.planning.checked import CheckedManifest
from ...pipeline.run import run_stages
from ...pipeline.stage1_parse import STEP_LIMIT
from ...plan.effects.added_steps import after_recorded
from ...plan.growth import append, expanders
from ...plan.keys import key_of
from ...plan.model import MAX_PLAN_BYTES, Plan, PlanStep
from ...plan.value_codec import from_bound
from ...providers.actions import Given, Placement
from ...providers.catalogue import Catalogue
from ...syntax.shapes.codes import InvalidValueError, WrongTypeError
from ...syntax.yaml.nodes import Mapping, Node, Sequence, descend
from ...syntax.yaml.reader import read
from . import API_VERSION
from .codes import SecretNotGivenError
from .fields import DEFAULT_MAX_GENERATIONS
from .includes.splicing import passed_secrets, splice
from .manifest_stages import WaveplanStages
from .plan import groups_of, with_commands

_SIZE_LIMIT = Limit("plan", MAX_PLAN_BYTES, "bytes in a plan", "add fewer or smaller steps")
_GROWN_STEP_LIMIT = STEP_LIMIT._replace(unit="steps in the whole plan", advice="add fewer steps")


class GrowthError(InputError):
    """The generated steps have errors. The message is the reason that the `expand` step fails."""

    def __init__(self, diagnostics: Collection[Diagnostic]) -> None:
        errors = [each for each in diagnostics if each.severity == "error"]
        lead = "a mistake" if len(errors) == 1 else f"{count(len(errors), 'mistake')}, the first"
        super().__init__(f"its steps have {lead}: {errors[0].code}: {errors[0].message}")
        self.diagnostics = diagnostics


class _OutputStages(WaveplanStages):
    """The stages for generated steps, which are a bare list instead of a whole manifest."""

    def __init__(
        self, request: Request, format: ManifestFormat, plan: Plan, expander: PlanStep
    ) -> None:
        super().__init__(request, format)
        self._plan, self._expander = plan, expander

    def structure(self, root: Node) -> tuple[Manifest | None, list[Diagnostic]]:
        """Runs stage 2 on a manifest built from the scope's declarations and the listed steps."""
        plan, expander = self._plan, self._expander
        if not isinstance(root, Sequence):
            advice = 'write a list of steps, or "[]" for none'
            return None, [WrongTypeError("output", None, "array", root.kind, None, advice, at=root)]
        scope = expander.expand
        assert scope is not None
        spec = {
            "execution": {"shell": expander.shell},
            "variables": dict(scope["variables"]),
            "parameters": {
                name: {"options": list(each["options"])} if each["options"] else {}
                for name, each in scope["parameters"].items()
            },
            "secrets": {name: dict(plan.secrets[real]) for name, real in scope["secrets"].items()},
            "steps": None,
        }
        head = {
            "apiVersion": API_VERSION,
            "kind": "Workflow",
            "metadata": {"name": "_"},
            "spec": spec,
        }
        document, diagnostics = read(
            safe_dump(head, default_style='"', allow_unicode=True), "<plan>"
        )
        if document.root is None:
            return None, [each.replace(at=root) for each in diagnostics]
        mapping = descend(document.root, ["spec"])
        assert isinstance(mapping, Mapping)
        mapping.entries["steps"] = mapping.entries["steps"][0], root
        return super().structure(document.root)


def grow(
    plan: Plan, expander: PlanStep, output: str, catalogue: Catalogue, format: ManifestFormat
) -> Plan:
    """Returns the plan with the steps that the output lists; the same plan if it lists none.

    Raises GrowthError for a mistake in them, and InputError if the step cannot add any.
    """
    step_id, scope = expander.id, expander.expand
    if scope is None or any(each["step"] == step_id for each in plan.generations):
        raise InputError(f"step {quote(step_id)} does not expand, or has done so already")
    # The output's final line feed was stripped, which may leave the CR of a CRLF.
    document, diagnostics = format.parse(output.removesuffix("\r"), f"<output of {step_id}>")
    request = Request(document, format, [format], catalogue, None, (), None)
    stages = _OutputStages(request, format, plan, expander)
    compilation = run_stages(stages, diagnostics)
    root, workflow = document.root, stages.workflow
    if [each.code for each in compilation.unmasked] == ["empty-manifest"]:
        return plan
    _raise_errors(compilation, compilation.unmasked, step_id)
    assert root is not None
    assert workflow is not None
    if not workflow.graph.steps:
        return plan
    _raise_errors(compilation, _limit_errors(plan, step_id, workflow, root), step_id)
    origin = Placement(
        manifest=workflow.manifest,
        prefix=f"{step_id}/",
        folder=expander.folder,
        groups=(step_id,),
        parameters={
            name: Given(from_bound(each["value"]), each["options"])
            for name, each in scope["parameters"].items()
        },
        secrets=scope["secrets"],
        priority=expander.priority,
    )
    moved, diagnostics = splice(workflow, {}, request._replace(branch=plan.branch), origin)
    _raise_errors(compilation, diagnostics, step_id)
    assert moved is not None
    variables = {name: each["fromEnv"] for name, each in plan.secrets.items()}
    _raise_errors(
        compilation, [*_duplicate_ids(plan, moved), *passed_secrets(moved, variables)], step_id
    )
    steps = _placed(plan, expander, list(with_commands(planned_steps(moved), moved)))
    groups = {name: parent for name, parent in groups_of(moved).items() if name != step_id}
    grown = append(plan, step_id, steps, groups, list(moved.graph.indexes))
    if grown.generations[-1]["bytes"] > _SIZE_LIMIT.maximum:
        _raise_errors(compilation, [_SIZE_LIMIT.exceeded(root)], step_id)
    return grown


def _raise_errors(compilation: Compilation, diagnostics: list[Diagnostic], step_id: str) -> None:
    """Raises GrowthError for errors in the output. The plan's own declarations are valid."""
    source, own = compilation.document.source, list[Diagnostic]()
    for each in diagnostics:
        if isinstance(each, UndefinedSecretError):
            facts = (each.step_id, each.field, each.name, each.suggestion)
            own.append(SecretNotGivenError(*facts, step_id, at=each.at))
        elif each.at.source is source:
            own.append(
                each.replace(related=tuple(r for r in each.related if r.at.source is source))
            )
    if has_errors(own):
        raise GrowthError(compilation._replace(unmasked=own).diagnostics())


def _limit_errors(
    plan: Plan, step_id: str, workflow: CheckedManifest, root: Node
) -> list[Diagnostic]:
    most = plan.execution.get("maxGenerations", DEFAULT_MAX_GENERATIONS)
    if len(list(expanders(plan, step_id))) >= most:
        advice = 'end the loop with an empty list, or raise "execution.maxGenerations"'
        return [Limit("generations", most, "generations", advice).exceeded(root)]
    room = max(STEP_LIMIT.maximum - len(plan.steps), 0)
    if len(workflow.graph.steps) > room:
        return [_GROWN_STEP_LIMIT.exceeded(workflow.graph.span(room))]
    return []


def _duplicate_ids(plan: Plan, moved: CheckedManifest) -> list[Diagnostic]:
    graph, problem = moved.graph, "gives an id that the plan has already"
    return [
        InvalidValueError(
            "id", name, problem, None, "choose another", at=graph.span(graph.members(name)[0])
        )
        for name in (*graph.groups, *graph.indexes)
        if name in plan.steps_by_id or name in plan.groups
    ]


def _placed(plan: Plan, expander: PlanStep, steps: list[PlanStep]) -> list[PlanStep]:
    """Returns the steps in wave order, with their edges to recorded steps, waves and keys."""
    added: dict[str, PlanStep] = {}

    def known(name: str) -> PlanStep:
        return added.get(name) or plan.step(name)

    for step in after_recorded(plan, expander.id, steps):
        # A parameter of an included workflow may stand for the output of a recorded step.
        needs = tuple(dict.fromkeys([*step.needs, *step.reads]))
        wave = 1 + max(known(name).wave for name in (expander.id, *needs, *step.after))
        step = step._replace(needs=needs, wave=wave)
        keys = {name: known(name).key for name in needs}
        added[step.id] = step._replace(key=key_of(step, plan.source, plan.secrets, keys))
    return sorted(added.values(), key=lambda step: step.wave)
