"""A manifest's steps, variables, parameters and secrets: where each is declared and used."""

from collections.abc import Collection, Iterator
from functools import partial

from ...diagnostics.secrecy.urls import without_passwords
from ...diagnostics.wording import count, kind_name
from ...manifest.conditions import parse_condition
from ...manifest.model import ManifestStep
from ...syntax.yaml.nodes import Scalar
from ...syntax.yaml.offsets import locate
from ..drawing import FLAGS
from ..names import Fact, Mention, Names, Symbol, in_order, wave_fact
from ..planning.checked import CheckedManifest
from ..stage4_graph import Graph


def names_in(workflow: CheckedManifest, condition_subjects: Collection[str]) -> Names:
    manifest, symbols = workflow.manifest, list(_symbols(workflow))
    declarations = (Mention(s.namespace, s.name, s.label, declares=True) for s in symbols)
    return Names(
        in_order([*declarations, *_uses(workflow, condition_subjects)]),
        symbols,
        partial(_facts, workflow),
        manifest.declared,
        list(zip(manifest.steps, workflow.providers, strict=True)),
    )


def _uses(workflow: CheckedManifest, condition_subjects: Collection[str]) -> Iterator[Mention]:
    graph = workflow.graph
    for step in graph.written.values():
        yield from (_step_mention(graph, entry, entry.text, 0) for entry in step.needs)
        if "status" in condition_subjects:
            yield from _in_conditions(graph, step)
        for _, node, reference in graph.references(step):
            if name := reference.name:
                start = node.text.index(".", reference.start) + 1
                at = locate(node, start, start + len(name))
                yield Mention(reference.namespace, name, at, in_placeholder=True)


def _in_conditions(graph: Graph, step: ManifestStep) -> Iterator[Mention]:
    when = step.fields.within("when").node
    for key, _ in when.entries.values() if when else ():
        condition, start = parse_condition(key.text), key.text.find(".") + 1
        if condition and condition.subject == "parameter":
            yield Mention("parameters", condition.name, locate(key, start, len(key.text)))
        elif condition and condition.subject != "branch":
            yield _step_mention(graph, key, condition.name, start)


def _step_mention(graph: Graph, node: Scalar, name: str, start: int) -> Mention:
    """Returns the mention at `start` of a scalar's text. In `id[item]`, it is the id."""
    if name in graph.indexes:
        name = graph.steps[graph.indexes[name]].step_id or name
    is_whole = name == node.text
    return Mention("steps", name, node if is_whole else locate(node, start, start + len(name)))


def _symbols(workflow: CheckedManifest) -> Iterator[Symbol]:
    for namespace, fields in workflow.manifest.declared.items():
        for name, entry in fields.node.entries.items() if fields.node else ():
            yield Symbol(namespace, name, namespace[:-1], *entry)
    for step in workflow.graph.written.values():
        if step.id:
            provider = step.uses.name.text if step.uses else "step"
            yield Symbol("steps", step.id.text, provider, step.id, step.node)


def _facts(workflow: CheckedManifest, name: str) -> list[Fact]:
    graph = workflow.graph
    if not (members := graph.members(name)):
        return []
    facts = [wave_fact(workflow.schedule.waves, members[0])]
    if provider := workflow.providers[members[0]]:
        facts.append(Fact("uses", provider.name))
    fields = graph.steps[members[0]].fields
    facts += (Fact(flag) for flag in FLAGS if fields.flag(flag))
    if name in graph.groups:
        facts.append(Fact(f"stands for {count(len(members), 'step')}"))
    elif (output := graph.outputs.get(name)) and not fields.flag("service"):
        facts.append(Fact(f"outputs {'a string' if output == 'string' else kind_name(output)}"))
    if description := fields.text("description").strip():
        facts.append(Fact("described as", without_passwords(description)))
    return facts
