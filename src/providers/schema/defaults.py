"""Checks that each default in a provider's schema is valid for its field and is no secret."""

from collections.abc import Iterator

from ... import dag
from ...diagnostics import Diagnostic
from ...syntax.shapes.codes import InvalidValueError
from ...syntax.yaml.nodes import Mapping, Node, Sequence, descend, value_or_key
from ..values import Value
from .evaluator import Evaluator
from .field import Field, WithSchema
from .graph import SchemaObject
from .patterns import Matcher
from .wording import rule
from .written import SchemaNodes


class DefaultChecker:
    """Checks the defaults in one catalogue. The schemas must have no other errors."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._is_secret: dict[tuple[int, int], bool] = {}

    @property
    def public(self) -> set[tuple[int, int]]:
        """The start and end of each default that is known to hold no secret."""
        return {span for span, is_secret in self._is_secret.items() if not is_secret}

    def check(self, node: Node, whole: WithSchema) -> list[Diagnostic]:
        """Returns the errors in a schema's defaults. Raises OverBudgetError."""
        evaluator, nodes = Evaluator(whole, self._matcher), SchemaNodes(node, whole.root)
        holders = [schema for schema in whole.subschemas if "default" in schema]
        described = (
            self._fields_by_default(whole.arguments) if holders and whole.secret_holders else {}
        )
        diagnostics: list[Diagnostic] = []
        for schema in holders:
            # Not `whole.field`, which would keep a Field for every default.
            own, default = Field(whole, [schema], []), descend(nodes[schema], ["default"])
            fields = (own, *described.get(id(schema), ())) if whole.secret_holders else ()
            parts = [part for field in fields for part in self._secret_parts(field, default)]
            span = (default.start, default.end)
            self._is_secret[span] = self._is_secret.get(span, False) or bool(parts)
            refused = [part for field, part in parts if field.requires_secret(part.kind)]
            if refused:
                problem, advice, at = "would put a secret into every plan", "remove it", refused[0]
            elif _problems(evaluator, schema, schema["default"]) and (
                left := _problems(evaluator, schema, own.filled(schema["default"], self._matcher))
            ):
                problem, advice, at = left[0], "write a value that the field takes", default
            else:
                continue
            diagnostics.append(InvalidValueError("default", None, problem, None, advice, at=at))
        return diagnostics

    def _fields_by_default(self, root: Field) -> dict[int, list[Field]]:
        """Maps the id of each subschema that has a default to the fields that it describes.

        This is needed because one subschema may give the default while another marks the secret.
        """
        described: dict[int, list[Field]] = {}
        for field in dag.reachable([root], lambda each: each.children(self._matcher), set()):
            self._matcher.budget.spend(10 + len(field.schemas))
            for schema in (schema for schema in field.schemas if "default" in schema):
                described.setdefault(id(schema), []).append(field)
        return described

    def _secret_parts(self, field: Field, node: Node) -> Iterator[tuple[Field, Node]]:
        """Yields the value and each nested value, if its field may hold a secret."""
        self._matcher.budget.spend(1)
        if field.secret:
            yield field, node
        parts: list[tuple[str | int, Node]] = []
        if isinstance(node, Mapping):
            parts += [(name, value_or_key(entry)) for name, entry in node.entries.items()]
        elif isinstance(node, Sequence):
            parts += enumerate(node.items)
        for key, part in parts:
            if child := field.child(key, self._matcher):
                yield from self._secret_parts(child, part)


def _problems(evaluator: Evaluator, schema: SchemaObject, value: Value) -> list[str]:
    # If only one branch marks a value as secret, the error is reported at the steps that take it.
    violations = evaluator.violations(schema, value)
    return [rule(each.keyword, each.schema) for each in violations if each.keyword != "x-secret"]
