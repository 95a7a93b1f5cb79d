"""Completion in manifests, catalogues and scenarios."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from .. import dag
from ..execution.simulation.shape import SCENARIO
from ..formats import MANIFEST_FORMATS
from ..manifest.capabilities import INPUT_KINDS, OUTPUTS
from ..manifest.conditions import STATUSES, parse_condition
from ..manifest.placeholders import NAME
from ..pipeline.format import ManifestFormat
from ..providers.catalogue import Catalogue, Provider
from ..providers.schema.field import Field
from ..providers.schema.wording import field_facts
from ..providers.shape import CATALOGUE
from ..syntax.shapes.declarations import Text, shape_at
from ..syntax.yaml.edits import as_yaml
from ..syntax.yaml.tolerant import CURSOR, Cursor, RoughNode, read_at_cursor, read_roughly
from .offers import Offer, by_shape, choices, keys, texts, values

_OPEN_PLACEHOLDER = re.compile(r"\$\{\{(\s*)([\w.-]*)$")
_BLANK_LINE = r"[ \t]*(?:#.*)?\r?\n"
_STEPS = re.compile(rf"\n *steps:(?:{_BLANK_LINE})++(?=( *)- )")
_ANCHOR_OR_ALIAS = re.compile(r"[&*](?<=[\s\[{,:].)[\w-]")


def complete(text: str, offset: int, catalogue: Catalogue) -> list[Offer]:
    """Returns a manifest's completions at the offset."""
    root, cursor = read_manifest_at(text, offset)
    if cursor is None:
        return []
    by_version = {each.api_version: each for each in MANIFEST_FORMATS}
    if cursor.node.path == ("apiVersion",):
        return list(texts(cursor, {v: each.shape.description for v, each in by_version.items()}))
    format = by_version.get(root.get("apiVersion").text, MANIFEST_FORMATS[0])
    return list(_Completer(root, cursor, format, catalogue).offers())


def _provider_name(step: RoughNode) -> str:
    return step.get("uses", "provider").text or step.get("uses", "module").text


class _Completer:
    def __init__(
        self, root: RoughNode, cursor: Cursor, format: ManifestFormat, catalogue: Catalogue
    ) -> None:
        self._spec, self._cursor = root.get("spec"), cursor
        self._format, self._catalogue = format, format.providers(catalogue)
        path = cursor.node.path
        in_step = path[:2] == ("spec", "steps") and len(path) > 2
        self._step = root.get(*path[:3]) if in_step else RoughNode()
        self._step_path = path[3:] if in_step else ()  # the path inside the step
        capability = shape_at(format.shape, ("spec", "steps", 0, "capability"))
        # A fixed set of capabilities determines a step's providers and the type of its output.
        self._has_fixed_capabilities = isinstance(capability, Text) and bool(capability.choices)

    def offers(self) -> Iterator[Offer]:
        cursor = self._cursor
        if self._step_path and not self._step_has(self._step_path[0]):
            return
        match self._step_path:
            case ("input",):
                yield from self._references(self._outputs(INPUT_KINDS), whole=True)
            case ("with", *_):
                yield from self._with_offers()
            case ("when",):
                yield from keys(cursor, self._conditions())
            case ("when", str(key), int()):
                yield from texts(cursor, dict.fromkeys(self._condition_values(key), ""))
            case ("needs", _):
                yield from texts(cursor, self._addable_needs())
            case ("uses",) if not cursor.is_key:
                yield from self._whole_uses()
            case ("uses", "provider" | "module" as by):
                fitting = (each for each in self._providers() if each.by == by)
                yield from texts(cursor, {each.name: each.description for each in fitting})
            case ("uses", "version"):
                yield from texts(cursor, {each.version: "" for each in self._versions()})
            case ("env", _):
                yield from self._references(
                    self._declared("secrets") | self._text_placeholders(), whole=False
                )
            case ("run" | "ready", int()) | ("dir",) | ("reads" | "writes" | "removes", _):
                yield from self._references(self._text_placeholders(), whole=False)
            case _:
                yield from by_shape(cursor, self._format.shape)

    def _step_has(self, field: str | int) -> bool:
        """Whether the format's steps have the field."""
        return shape_at(self._format.shape, ("spec", "steps", 0, field)) is not None

    def _with_offers(self) -> Iterator[Offer]:
        version = self._step.get("uses", "version").text
        provider = min(self._versions(), key=lambda each: each.version != version, default=None)
        field: Field | None = provider.arguments if provider else None
        if field and len(self._step_path) == 1:
            yield from self._fields_of(field)
            return
        for part in self._step_path[1:]:
            field = field and field.child(part)
        if field and field.secret:
            yield from self._references(self._declared("secrets"), whole=True)
        if field is None or "string" in field.kinds:
            secrets = self._declared("secrets") if self._step.get("call").text else {}
            yield from self._references(secrets | self._text_placeholders(), whole=False)
        if field and "${{" not in self._cursor.before:
            yield from self._fields_of(field)
            switch = [True, False] if field.kinds == ("boolean",) else []
            yield from choices(self._cursor, field.choices or switch)

    def _conditions(self) -> dict[str, str]:
        """Returns the keys that the step's `when` may have, with their descriptions."""
        described = {"branch": "The branches to run on."}
        if "parameter" in self._format.condition_subjects:
            described |= dict.fromkeys(self._declared("parameters"), "The values to run for.")
        if "status" in self._format.condition_subjects:
            steps = self._possible_needs()
            for name in self._needs():
                described[f"steps.{name}.status"] = "The ways that it may have ended."
                if name not in steps or self._output_kind(steps[name]):
                    described[f"steps.{name}.output"] = "The outputs to run for."
        return described

    def _condition_values(self, key: str) -> list[str]:
        condition = parse_condition(key)
        if condition is None or key not in self._conditions():
            return []
        options = _items(self._spec.get("parameters", condition.name, "options"))
        known = {"status": STATUSES, "parameter": options}.get(condition.subject, ())
        return [each for each in known if each not in _items(self._step.get("when", key))]

    def _whole_uses(self) -> Iterator[Offer]:
        """Yields the whole value of `uses`, for each provider that fits."""
        before, after = self._cursor.before, self._cursor.after
        for each in self._providers():
            text = f"{{{each.by}: {as_yaml(each.name)}, version: {as_yaml(each.version)}}}"
            has_versions = len(self._catalogue.named(each.by, each.name)) > 1
            label = f"{each.name}@{each.version}" if has_versions else each.name
            yield Offer(label, "value", each.description, text, len(before), len(after))

    def _providers(self) -> list[Provider]:
        # A capability that is a free label says nothing of the provider.
        capability = self._step.get("capability").text if self._has_fixed_capabilities else ""
        return [
            p for p in self._catalogue if capability not in OUTPUTS or p.capability == capability
        ]

    def _versions(self) -> list[Provider]:
        return [p for p in self._providers() if self._step.get("uses", p.by).text == p.name]

    def _needs(self) -> list[str]:
        return _items(self._step.get("needs"))

    def _addable_needs(self) -> dict[str, str]:
        """Returns the steps and `each` items that can be added to `needs`, with their providers."""
        listed, steps = set(self._needs()), self._possible_needs()
        providers = {
            name: _provider_name(step) for name, step in steps.items() if name not in listed
        }
        items = {
            f"{name}[{item}]": provider
            for name, provider in providers.items()
            for item in _items(steps[name].get("each"))
        }
        return providers | {name: note for name, note in items.items() if name not in listed}

    def _possible_needs(self) -> dict[str, RoughNode]:
        """Returns the steps that this step can depend on without creating a cycle."""
        listed = self._spec.get("steps").children.values()
        steps = {name: step for step in listed if (name := step.get("id").text)}
        needs = {
            name: steps.keys()
            & {
                each if each in steps else each.partition("[")[0]
                for each in _items(step.get("needs"))
            }
            for name, step in steps.items()
        }
        own = steps.keys() & {self._step.get("id").text}
        dependants = dag.ancestors(dag.reverse(needs), own)
        return {name: step for name, step in steps.items() if name not in dependants}

    def _text_placeholders(self) -> dict[str, str]:
        """Returns the bodies of the placeholders that text may hold, with their descriptions."""
        has_items = self._step_has("each") and self._step.get("each").children
        item = {"each": "This step's item of `each`."} if has_items else {}
        declared = self._declared("variables") | self._declared("parameters")
        return item | declared | self._outputs(("string",))

    def _outputs(self, kinds: tuple[str, ...]) -> dict[str, str]:
        return {
            f"steps.{name}.output": f"The {kind} that this step outputs."
            for name, step in self._possible_needs().items()
            if (kind := self._output_kind(step)) in kinds and re.fullmatch(NAME, name)
        }

    def _output_kind(self, step: RoughNode) -> str | None:
        if self._has_fixed_capabilities:
            return OUTPUTS.get(step.get("capability").text)
        return None if step.get("each").children else "string"

    def _declared(self, namespace: str) -> dict[str, str]:
        if namespace not in self._format.syntax.namespaces:
            return {}
        names = map(str, self._spec.get(namespace).children)
        return {f"{namespace}.{name}": "" for name in names if re.fullmatch(NAME, name)}

    def _references(self, bodies: Mapping[str, str], whole: bool) -> Iterator[Offer]:
        """Yields placeholders once `${{` is typed, or at once if the `whole` value must be one."""
        before, after, in_flow = self._cursor.before, self._cursor.after, self._cursor.in_flow
        if typed := _OPEN_PLACEHOLDER.search(before):
            rest = re.match(r"([\w.-]*)(\s*\}\})?", after)
            assert rest is not None
            prefix, suffix = "" if typed[1] else " ", "" if rest[2] else " }}"
            for body, note in bodies.items():
                yield Offer(
                    body, "reference", note, prefix + body + suffix, len(typed[2]), len(rest[1])
                )
        elif whole:
            quote = '"' if in_flow else ""
            placeholders = {f"${{{{ {body} }}}}": note for body, note in bodies.items()}
            yield from values(
                self._cursor, ((p, quote + p + quote, n) for p, n in placeholders.items())
            )

    def _fields_of(self, parent: Field) -> Iterator[Offer]:
        fields = {name: field for name in parent.names if (field := parent.child(name))}
        return keys(
            self._cursor,
            {n: f"{f.description} ({field_facts(parent, n)})".lstrip() for n, f in fields.items()},
        )


def _items(node: RoughNode) -> list[str]:
    """Returns a list's items, except the one that is being typed."""
    return [each.text for each in node.children.values() if each.text and CURSOR not in each.text]


def complete_catalogue(text: str, offset: int) -> list[Offer]:
    """Returns a catalogue's completions. A provider's field names come from its `with`."""
    root, cursor = read_at_cursor(text, offset)
    if cursor is None:
        return []
    match cursor.node.path[2:]:
        case ("effects", _, _, "field") | ("behaviour", "binaryFields" | "shellFields", _):
            names = root.get(*cursor.node.path[:2], "with", "properties").children
            return list(texts(cursor, _undescribed(names)))
    return list(by_shape(cursor, CATALOGUE))


def complete_scenario(text: str, offset: int, manifests: Iterable[str]) -> list[Offer]:
    """Returns a scenario's completions. Names come from the texts of the open `manifests`."""
    cursor = read_at_cursor(text, offset)[1]
    specs = (read_roughly(each).get("spec") for each in manifests)
    return list(_in_scenario(cursor, specs)) if cursor else []


def _in_scenario(cursor: Cursor, specs: Iterable[RoughNode]) -> Iterator[Offer]:
    steps = (step for spec in specs for step in spec.get("steps").children.values())
    match cursor.node.path:
        case ("expect", "steps"):
            return keys(cursor, _undescribed(step.get("id").text for step in steps))
        case ("failEach", "provider") | ("rules", _, "match", "provider"):
            return texts(cursor, _undescribed(map(_provider_name, steps)))
        case ("failEach", "step") | ("rules", _, "match", "step"):
            return texts(cursor, _undescribed(step.get("id").text for step in steps))
        case ("failEach", "capability") | ("rules", _, "match", "capability"):
            return texts(cursor, _undescribed(step.get("capability").text for step in steps))
        case ("set",):
            names = (name for spec in specs for name in spec.get("parameters").children)
            return keys(cursor, _undescribed(names))
        case ("set", name):
            lists = (spec.get("parameters", name, "options").children for spec in specs)
            return texts(cursor, _undescribed(o.text for each in lists for o in each.values()))
    return by_shape(cursor, SCENARIO)


def _undescribed(names: Iterable[str | int]) -> dict[str, str]:
    return {name: "" for name in names if isinstance(name, str) and name and CURSOR not in name}


def read_manifest_at(text: str, offset: int) -> tuple[RoughNode, Cursor | None]:
    """Returns the root and the cursor, as `read_at_cursor` does. Do not edit the nodes.

    For speed, each step that the cursor is not in is parsed alone, and cached by its text.
    """
    heading = _STEPS.search(text)
    if heading is None:
        return read_at_cursor(text, offset)
    indent, end = heading[1], heading.end()
    item = re.compile(rf"{indent}- .*\n(?:{indent} .*\n|{_BLANK_LINE})*+")
    pieces, cached_steps, shift = [text[:end]], dict[str, str](), 0
    while match := item.match(text, end):
        piece, end = match[0], match.end()
        # The cursor's line may follow the step's last, and belong to it.
        is_edited = match.start() <= offset and text.find("\n", end, offset) < 0
        if not is_edited and not _ANCHOR_OR_ALIAS.search(piece):
            marker = f"\1{end}"  # No YAML holds this character.
            cached_steps[marker], piece = piece, f"{indent}- {marker}\n"
            shift += len(match[0]) - len(piece) if end <= offset else 0
        pieces.append(piece)
    root, cursor = read_at_cursor("".join([*pieces, text[end:]]), offset - shift)
    steps = root.get("spec", "steps").children
    for index, step in steps.items():
        if step.text in cached_steps:
            steps[index] = _read_step(cached_steps[step.text])
    return root, cursor


@lru_cache(maxsize=16_384)
def _read_step(item: str) -> RoughNode:
    return read_roughly(item).get(0)
