"""Stage 7: converts the YAML nodes of `with` to values of their fields' types."""

import math
from collections.abc import Mapping as Table
from datetime import date
from functools import cache
from typing import NamedTuple, TypeAlias

from ...diagnostics import Diagnostic, Fix
from ...diagnostics.limits import TEXT_LIMIT
from ...manifest.codes.binding import WithKindMismatchError, WithTruncatedWarning
from ...manifest.model import ManifestStep
from ...manifest.placeholders import Reference, Template
from ...providers.schema.field import Field
from ...providers.schema.graph import ANY_KIND, Path
from ...providers.schema.patterns import Budget, Matcher
from ...providers.values import Broken, Output, Parameter, Secret, Value, joined
from ...syntax.shapes.validated import Fields
from ...syntax.yaml.edits import make_list, put_in_quotes, uncut_end
from ...syntax.yaml.nodes import Entry, Mapping, Node, Scalar, Sequence, descend, excerpt
from ...syntax.yaml.scalars import BOOLEAN_WORDS, kind_of, read_plain
from ..stage4_graph import Graph

_UNDECLARED = ("string", "number", "integer", "boolean", "secret")
_KEYWORD = (*ANY_KIND, "null", "secret")  # what a function takes

# (key, value). A list item has no key, so the item itself is used.
_Slot: TypeAlias = tuple[Node, Node]
_KindsByPath: TypeAlias = Table[Path, tuple[str, ...]]


class UndeclaredKey(NamedTuple):
    """A key that the provider does not declare, and that the plan leaves out."""

    key: Scalar
    within: str  # the dotted name of its mapping; empty for `with` itself
    entries: Table[str, Entry]  # of that mapping
    parent: Field
    reported: bool = False  # whether its value already has a diagnostic


class Binder:
    """Binds the `with` of one file's steps, one at a time, and collects their diagnostics."""

    def __init__(self, variables: Fields, graph: Graph) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.matcher = Matcher(Budget())
        self._variables = {name: variables.text(name) for name in variables.values}
        self._size = cache(lambda text: len(text.encode()))  # A long variable may be read often.
        self._templates, self._outputs = graph.templates, graph.outputs
        self._bytes_left = TEXT_LIMIT.maximum
        self._substituted: dict[tuple[str, str | None], tuple[Value, int]] = {}
        self._filled: dict[Field, dict[str, tuple[Value, int]]] = {}

    def begin(self, step: ManifestStep) -> None:
        """Sets the step that the other methods work on."""
        self._step = step
        self._unconstrained: tuple[str, ...] = ANY_KIND
        self._undeclared: list[UndeclaredKey] = []

    def arguments(self, schema: Field) -> tuple[dict[str, Value], list[UndeclaredKey]]:
        """Returns the declared values with their defaults, and the undeclared keys."""
        entries = self._step.arguments
        values = self._defaults(schema, entries, key_at(self._step, ())) if schema.defaults else {}
        for name, entry in entries.items():
            if field := schema.child(name, self.matcher):
                values[name] = self._bind(entry, field.possible_kinds, field, name)
            else:
                before = len(self.diagnostics)
                self._bind(entry, _UNDECLARED, None, name)
                self._undeclared.append(
                    UndeclaredKey(entry[0], "", entries, schema, len(self.diagnostics) > before)
                )
        return values, self._undeclared

    def keywords(self) -> dict[str, Value]:
        """Returns a function's arguments, which no schema constrains."""
        self._unconstrained = _KEYWORD
        entries = self._step.arguments
        return {name: self._bind(entry, _KEYWORD, None, name) for name, entry in entries.items()}

    def text(self, node: Scalar, takes_secret: bool) -> Value:
        """Returns a scalar as it is written, with its placeholders bound."""
        template = self._templates.get(node.text)
        if template is None:
            return node.text if self.fits(len(node.text.encode()), node) else Broken.VALUE
        if template.only and template.only.namespace == "secrets" and not takes_secret:
            return Broken.VALUE  # Stage 3 has reported it.
        return self._template(node, template, ("string", "secret"), "")

    def narrow(
        self, values: dict[str, Value], node: Mapping, kinds: _KindsByPath, path: Path = ()
    ) -> dict[str, Value]:
        """Returns the values, converting some again to the types that their schema branch needs."""
        return values | {
            name: self._narrow_part(values[name], entry, kinds, (*path, name))
            for name, entry in node.entries.items()
            if name in values
        }

    def _narrow_part(self, value: Value, entry: _Slot, kinds: _KindsByPath, path: Path) -> Value:
        node = entry[1]
        if path in kinds:
            return self._bind(entry, kinds[path], None, dotted(path))
        if isinstance(node, Sequence) and isinstance(value, list):
            items = enumerate(zip(value, node.items, strict=True))
            return [self._narrow_part(v, (item, item), kinds, (*path, i)) for i, (v, item) in items]
        if isinstance(node, Mapping) and isinstance(value, dict):
            return self.narrow(value, node, kinds, path)
        return value

    def _defaults(self, field: Field, given: Table[str, Entry], at: Node) -> dict[str, Value]:
        """Returns the defaults of the keys that are not given, with the defaults inside them."""
        defaults, filled = {}, self._filled.setdefault(field, {})
        for name in field.defaults:
            if name in given:
                continue
            if name not in filled:
                value = field.default(name, self.matcher)
                filled[name] = value, len(repr(value))
            self.matcher.budget.spend(1)
            value, size = filled[name]
            defaults[name] = value if self.fits(size, at) else Broken.VALUE
        return defaults

    def _bind(self, entry: _Slot, kinds: tuple[str, ...], field: Field | None, name: str) -> Value:
        node = entry[1]
        if isinstance(node, Scalar):
            if template := self._templates.get(node.text):
                return self._template(node, template, kinds, name)
            return self._literal(entry, node, kinds, name)
        if node.kind not in kinds:
            return self._mismatch(node, node.kind, kinds, name)
        if isinstance(node, Sequence):
            return [
                self._part((item, item), field, index, f"{name}[{index}]")
                for index, item in enumerate(node.items)
            ]
        assert isinstance(node, Mapping)
        given = {}
        for key, each in node.entries.items():
            if field and field.guards_secret and not field.child(key):
                self._undeclared.append(UndeclaredKey(each[0], name, node.entries, field))
            else:
                given[key] = self._part(each, field, key, f"{name}.{key}")
        return self._defaults(field, node.entries, node) | given if field else given

    def _part(self, entry: _Slot, parent: Field | None, at: str | int, name: str) -> Value:
        field = parent.child(at, self.matcher) if parent else None
        return self._bind(
            entry, field.possible_kinds if field else self._unconstrained, field, name
        )

    def _literal(self, entry: _Slot, node: Scalar, kinds: tuple[str, ...], name: str) -> Value:
        value = node.value
        kind = kind_of(value)
        if isinstance(value, float) and "integer" in kinds and kinds is not _UNDECLARED:
            if not math.isfinite(value):
                advice = "write a finite number"
                return self._mismatch(node, kind, kinds, name, advice)
            if value.is_integer() and abs(value) < 2**63:
                return int(value)
            if "number" not in kinds:
                if not value.is_integer():
                    self.diagnostics.append(
                        WithTruncatedWarning(name, self._step.step_id, excerpt(node), at=node)
                    )
                return int(value)
        if kind not in kinds:
            is_blank = node.start == node.end  # or has only a tag
            return self._mismatch(
                entry[0] if is_blank else node, "null" if is_blank else kind, kinds, name
            )
        assert not isinstance(value, date), "no field takes a date"
        fits = kind != "string" or self.fits(len(node.text.encode()), node)
        return value if fits else Broken.VALUE

    def _template(
        self, node: Scalar, template: Template, kinds: tuple[str, ...], name: str
    ) -> Value:
        if not template.sound:
            return Broken.VALUE
        only = template.only
        kind = "secret" if only and only.namespace == "secrets" else "string"
        if kind not in kinds:
            return self._mismatch(node, kind, kinds, name, only=only)
        if only and kind == "secret":
            return Secret(only.name)
        if "steps." in node.text and not self._reads_text(node, template, name):
            return Broken.VALUE
        if (key := (node.text, self._step.item)) in self._substituted:
            value, size = self._substituted[key]
            return value if self.fits(size, node) else Broken.VALUE
        pieces = list(map(self._piece, template.parts))
        size = sum(self._size(piece) for piece in pieces if isinstance(piece, str))
        if not self.fits(size, node):
            return Broken.VALUE
        self._substituted[key] = (value := joined(pieces)), size
        return value

    def _reads_text(self, node: Scalar, template: Template, name: str) -> bool:
        """Returns whether each output that the template reads is text, and reports the others."""
        sound = True
        for each in template.references:
            output = self._outputs.get(each.name, "string")
            if each.namespace == "steps" and output != "string":
                advice = "only artifact, deploy and runtime-inspect steps output text"
                advice += "" if output == "file" else '; pass this one as "input"'
                facts = (self._step.step_id, name, ("string",), output, None, advice, each.name)
                self.diagnostics.append(WithKindMismatchError(*facts, at=each.span(node)))
                sound = False
        return sound

    def fits(self, size: int, node: Node) -> bool:
        """Counts bytes of text against the file's limit, and reports the first excess."""
        if 0 <= self._bytes_left < size:
            at = node.use
            self.diagnostics.append(TEXT_LIMIT.exceeded(at.part(at.start, at.end)))
        self._bytes_left -= size
        return self._bytes_left >= 0

    def _piece(self, part: str | Reference) -> str | Output | Parameter | Broken:
        if isinstance(part, str):
            return part
        if part.namespace == "each":
            return Broken.VALUE if self._step.item is None else self._step.item
        if part.namespace == "variables":
            return self._variables[part.name]
        return Output(part.name) if part.namespace == "steps" else Parameter(part.name)

    def _mismatch(
        self,
        node: Node,
        kind: str,
        kinds: tuple[str, ...],
        name: str,
        advice: str = "",
        only: Reference | None = None,
    ) -> Broken:
        text = (
            excerpt(node) if isinstance(node, Scalar) and kind not in ("secret", "null") else None
        )
        fix = None
        if not advice:
            advice, fix = _advice_and_fix(node, kind, kinds)
        expected = () if kinds in (_UNDECLARED, ANY_KIND, _KEYWORD) else kinds
        expected = tuple(each for each in expected if each != "integer" or "number" not in kinds)
        at = only.span(node) if only and isinstance(node, Scalar) else node
        facts = (self._step.step_id, name, expected, kind, text, advice)
        self.diagnostics.append(WithKindMismatchError(*facts, at=at, fix=fix))
        return Broken.VALUE


def key_at(step: ManifestStep, path: Path) -> Node:
    """Returns the key of a value in `with`, or the provider's name if there is no `with`."""
    if not path and "with" in step.node.entries:
        return step.node.entries["with"][0]
    *parents, last = "with", *path
    parent = descend(step.node, parents)
    if isinstance(parent, Mapping) and last in parent.entries:
        return parent.entries[str(last)][0]
    if "with" in step.node.entries or step.uses is None:
        return descend(step.node, ["with", *path])
    return step.uses.name


def dotted(path: Path) -> str:
    """Returns a path as messages name a field, such as `auth.keys[0]`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]


def _advice_and_fix(node: Node, kind: str, kinds: tuple[str, ...]) -> tuple[str, Fix | None]:
    """Returns the advice, and the fix if there is one, for a value of the wrong kind."""
    if kinds == ("secret",):
        return 'declare it under spec.secrets with "fromEnv", and write "${{ secrets.NAME }}"', None
    if kind == "secret":
        return "only a secret field takes a secret; use a variable if this is none", None
    if kinds is _UNDECLARED:
        return "remove it: the provider has no such field, and this value fails the step", None
    if kind == "null":
        return "give it a value, or remove it", None
    if not isinstance(node, Scalar):
        if "array" in kinds:
            return 'write a list in "[ ]"', None
        if "object" in kinds:
            return "write a mapping, as in {KEY: value}", None
        return "write a single value", None
    if "string" in kinds:
        certain = isinstance(node.value, int | float | date) and kind != "boolean"
        certain &= uncut_end(node) == node.end  # Not so in `{goVersion: 1,20}`.
        fix = Fix("put it in quotes", certain, (put_in_quotes(node),))
        return ("remove its tag", None) if node.tag else ("put it in quotes", fix)
    if "array" in kinds:
        return "make it a list", make_list(node)
    if "${{" in node.text:
        return "a placeholder always gives text, so write the value itself", None
    if node.style and node.text and kind_of(read_plain(node.text)) in kinds:
        return "remove the quotes", None
    if kinds == ("null",):
        return "write null", None
    if "boolean" in kinds:
        only_here = ': in "with", words such as yes and no are text' * (node.text in BOOLEAN_WORDS)
        return f"write true or false{only_here}", None
    return "write a mapping" if "object" in kinds else "write a number, such as 80", None
