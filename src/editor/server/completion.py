"""What can be written at the cursor."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ... import dag
from ...manifest.placeholders import NAME
from ...manifest.shipwright import INPUT_KINDS, OUTPUTS, WORKFLOW
from ...providers.catalogue import Catalogue, Provider
from ...providers.field import Field
from ...providers.wording import field_facts
from ...shapes.declarations import Boolean, Record, Text, shape_at
from ...yaml.edits import as_yaml
from ...yaml.tolerant import CURSOR, Cursor, RoughNode, read_at_cursor

_OPEN_PLACEHOLDER = re.compile(r"\$\{\{(\s*)([\w.-]*)$")


class Offer(NamedTuple):
    """`text` replaces `back` characters before the cursor and `ahead` characters after it."""

    label: str
    kind: Literal["field", "value", "reference"]
    description: str
    text: str
    back: int
    ahead: int = 0


def complete(text: str, offset: int, catalogue: Catalogue) -> list[Offer]:
    """Returns what can be written at the offset."""
    root, cursor = read_at_cursor(text, offset)
    return list(_Completer(root, cursor, catalogue).offers()) if cursor else []


class _Completer:
    def __init__(self, root: RoughNode, cursor: Cursor, catalogue: Catalogue) -> None:
        self._spec, self._cursor, self._catalogue = root.get("spec"), cursor, catalogue
        self._path = path = cursor.node.path
        in_step = path[:2] == ("spec", "steps") and len(path) > 2
        self._step = root.get(*path[:3]) if in_step else RoughNode()
        self._inner = path[3:] if in_step else ()

    def offers(self) -> Iterator[Offer]:
        inner = self._inner
        if inner == ("input",):
            yield from self._references(self._outputs(INPUT_KINDS), whole=True)
        elif inner[:1] == ("with",):
            yield from self._in_with()
        elif inner == ("when",):
            yield from self._keys({"branch": "The branches to run on."})
        elif inner[:1] == ("needs",) and len(inner) == 2:
            listed = {each.text for each in self._step.get("needs").children.values()}
            steps = self._possible_needs().items()
            yield from self._texts({n: _provider_name(s) for n, s in steps if n not in listed})
        elif inner in (("uses", "provider"), ("uses", "module")):
            fitting = (each for each in self._providers() if each.by == inner[1])
            yield from self._texts({each.name: each.description for each in fitting})
        elif inner == ("uses", "version"):
            yield from self._texts({each.version: "" for each in self._versions()})
        elif isinstance(shape := shape_at(WORKFLOW, self._path), Record):
            yield from self._keys({name: each.description for name, each in shape.fields.items()})
        elif isinstance(shape, Text):
            yield from self._texts(dict.fromkeys(shape.choices, ""))
        elif isinstance(shape, Boolean):
            yield from self._values(map(_choice, (True, False)))

    def _in_with(self) -> Iterator[Offer]:
        version = self._step.get("uses", "version").text
        provider = min(self._versions(), key=lambda each: each.version != version, default=None)
        field: Field | None = provider.arguments if provider else None
        if field and len(self._inner) == 1:
            yield from self._fields_of(field)
            return
        for part in self._inner[1:]:
            field = field and field.child(part)
        if field and field.secret:
            yield from self._references(self._declared("secrets"), whole=True)
        if field is None or "string" in field.kinds:
            references = self._declared("variables") | self._outputs(("string",))
            yield from self._references(references, whole=False)
        if field and "${{" not in self._cursor.before:
            yield from self._fields_of(field)
            switch = [True, False] if field.kinds == ("boolean",) else []
            yield from self._values(map(_choice, field.choices or switch))

    def _providers(self) -> list[Provider]:
        capability = self._step.get("capability").text
        return [
            p for p in self._catalogue if capability not in OUTPUTS or p.capability == capability
        ]

    def _versions(self) -> list[Provider]:
        return [p for p in self._providers() if self._step.get("uses", p.by).text == p.name]

    def _possible_needs(self) -> dict[str, RoughNode]:
        """Returns the steps that do not wait for this one, so that needing them closes no cycle."""
        listed = self._spec.get("steps").children.values()
        steps = {name: step for step in listed if (name := step.get("id").text)}
        needs = {
            name: [each.text for each in step.get("needs").children.values() if each.text in steps]
            for name, step in steps.items()
        }
        own = steps.keys() & {self._step.get("id").text}
        behind = dag.ancestors(dag.reverse(needs), own)
        return {name: step for name, step in steps.items() if name not in behind}

    def _outputs(self, kinds: tuple[str, ...]) -> dict[str, str]:
        return {
            f"steps.{name}.output": f"The {kind} that this step outputs."
            for name, step in self._possible_needs().items()
            if (kind := OUTPUTS.get(step.get("capability").text)) in kinds
            and re.fullmatch(NAME, name)
        }

    def _declared(self, namespace: str) -> dict[str, str]:
        names = map(str, self._spec.get(namespace).children)
        return {f"{namespace}.{name}": "" for name in names if re.fullmatch(NAME, name)}

    def _references(self, bodies: dict[str, str], whole: bool) -> Iterator[Offer]:
        """Yields placeholders: before `${{` is typed too, if the field takes a `whole` one."""
        before, after, in_flow = self._cursor.before, self._cursor.after, self._cursor.in_flow
        if typed := _OPEN_PLACEHOLDER.search(before):
            rest = re.match(r"([\w.-]*)(\s*\}\})?", after)
            assert rest is not None
            lead, tail = "" if typed[1] else " ", "" if rest[2] else " }}"
            for body, note in bodies.items():
                yield Offer(
                    body, "reference", note, lead + body + tail, len(typed[2]), len(rest[1])
                )
        elif whole:
            mark = '"' if in_flow else ""
            placeholders = {f"${{{{ {body} }}}}": note for body, note in bodies.items()}
            yield from self._values((p, mark + p + mark, n) for p, n in placeholders.items())

    def _fields_of(self, parent: Field) -> Iterator[Offer]:
        fields = {name: field for name in parent.names if (field := parent.child(name))}
        return self._keys(
            {n: f"{f.description} ({field_facts(parent, n)})".lstrip() for n, f in fields.items()}
        )

    def _keys(self, described: dict[str, str]) -> Iterator[Offer]:
        cursor = self._cursor
        taken = {str(name) for name in cursor.node.children if CURSOR not in str(name)}
        for name, description in described.items():
            if cursor.is_key and name not in taken:
                text = as_yaml(name) + ("" if cursor.has_colon else ": ")
                yield Offer(name, "field", description, text, len(cursor.before), len(cursor.after))

    def _texts(self, described: dict[str, str]) -> Iterator[Offer]:
        return self._values((name, as_yaml(name), note) for name, note in described.items())

    def _values(self, values: Iterable[tuple[str, str, str]]) -> Iterator[Offer]:
        """Yields an offer for each label, YAML and description, to replace the whole scalar."""
        before, after = self._cursor.before, self._cursor.after
        for label, text, description in values:
            if before[:1] in ("'", '"') and text in (label, f'"{label}"'):
                text = before[0] + label + before[0]  # A client filters by what is typed.
            yield Offer(label, "value", description, text, len(before), len(after))


def _provider_name(step: RoughNode) -> str:
    return step.get("uses", "provider").text or step.get("uses", "module").text


def _choice(value: object) -> tuple[str, str, str]:
    if isinstance(value, str):
        return value, as_yaml(value), ""
    return json.dumps(value), json.dumps(value), ""
