"""Stage 7: each step's `with` is bound to its provider's fields, and held to their constraints."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from ...diagnostics import Diagnostic
from ...diagnostics.base import Excerpt
from ...manifest.codes.binding import WithInvalidError, WithMissingError, WithUnknownWarning
from ...manifest.model import Step
from ...manifest.shipwright import STEP
from ...providers import simple_checks
from ...providers.budget import Budget, OverBudgetError
from ...providers.catalogue import Provider
from ...providers.patterns import Matcher
from ...providers.schema import Json, Path, Schema, kinds_of_type
from ...providers.simple_checks import Violation
from ...providers.values import Pending
from ...providers.wording import literal, rule
from ...shapes.validated import Fields
from ...text.spelling import Speller
from ...yaml.edits import guess
from ...yaml.nodes import Mapping, Node, Scalar, descend
from ..stage4_graph import Graph
from .binder import Binder, Stray, dotted


def bind(
    graph: Graph, providers: Sequence[Provider | None], variables: Fields
) -> tuple[list[dict[str, Any]], list[Diagnostic]]:
    """A step without a provider binds nothing."""
    matcher = Matcher(Budget())
    binder = Binder(variables, graph.outputs, matcher)
    reporter = _Reporter()
    checker = cache(lambda provider: _checker(provider, matcher))
    bound: list[dict[str, Any]] = []
    for (step, _, templates), provider in zip(graph.templated, providers, strict=True):
        values: dict[str, Any] = {}
        if provider and (step.arguments or provider.schema):
            binder.begin(step.step_id, templates)
            at = _key_at(step, ())
            try:
                values, strays = binder.arguments(step.arguments, provider.arguments, at)
                violations = checker(provider)(values)
                if (kinds := _branch_kinds(violations)) and step.arguments:
                    values = binder.narrow(values, step.node.entries["with"], kinds, ())
                    violations = checker(provider)(values)
            except OverBudgetError as error:
                binder.found.append(error.limit.exceeded(at))
                return bound + [{} for _ in providers[len(bound) :]], binder.found
            if violations or strays:
                binder.found += reporter.report(step, provider, violations, strays)
        bound.append(values)
    return bound, binder.found


def _checker(provider: Provider, matcher: Matcher) -> Callable[[dict[str, Any]], list[Violation]]:
    if provider.builtin:
        return lambda values: list(simple_checks.violations(provider.schema, values))
    from ...providers.schema_checks import Evaluator

    return partial(Evaluator(Schema(provider.schema), matcher).violations, provider.schema)


def _branch_kinds(violations: list[Violation]) -> dict[Path, tuple[str, ...]]:
    """Returns the kinds that values turn out to need, now that it is known which branches apply."""
    return {
        each.path: ("secret",) if each.keyword == "x-secret" else kinds_of_type(each.schema)
        for each in violations
        if each.path and each.keyword in ("type", "x-secret")
    }


class _Reporter:
    """Words violations. What depends on the schema alone is worked out once for a file."""

    def __init__(self) -> None:
        self._speller = cache(Speller)
        self._wordings: dict[tuple[int, str], tuple[Json, str, Speller]] = {}

    def report(
        self, step: Step, provider: Provider, violations: list[Violation], strays: list[Stray]
    ) -> Iterator[Diagnostic]:
        meant = {stray.key: self._meant(stray) for stray in strays}
        misspelt = {(each.within, name): each.key for each in strays if (name := meant[each.key])}
        explained = {stray.key for stray in strays if stray.reported}
        for each in violations:
            if each.keyword not in ("required", "dependentRequired"):
                yield self._invalid(step, provider, each)
            elif key := misspelt.get((dotted(each.path), each.key or "")):
                # The step fails, so the one diagnostic for this slip is the error, not the warning.
                if key not in explained:
                    yield _missing(step, provider, each, key)
                explained.add(key)
            elif "with" not in step.unknown and not _is_misplaced(step, each):
                yield _missing(step, provider, each, None)
        for stray in (stray for stray in strays if stray.key not in explained):
            key, name = stray.key, meant[stray.key]
            field = f"{stray.within}.{key.text}" if stray.within else key.text
            facts, fix = (step.step_id, provider.name, field), guess(key, name)
            if stray.parent.closed:
                problem = rule("additionalProperties", {})
                yield WithInvalidError(*facts, problem, None, name, at=key, fix=fix)
            else:
                yield WithUnknownWarning(*facts, name, at=key, fix=fix)

    def _meant(self, stray: Stray) -> str | None:
        name = self._speller(stray.parent.names).closest(stray.key.text.partition(":")[0])
        return None if name in stray.entries else name

    def _invalid(self, step: Step, provider: Provider, each: Violation) -> Diagnostic:
        path, found, meant = each.path, None, None
        problem, speller = self._wording(each.schema, each.keyword)
        at: Node
        if each.key is not None:
            path, at = (*path, each.key), _key_at(step, (*path, each.key))
            meant = speller.closest(each.key)
        elif isinstance(each.value, dict | Pending) or each.keyword == "x-secret":
            at = _key_at(step, path)
        else:
            at = descend(step.node, ["with", *path])
            found = None if isinstance(each.value, list) else Excerpt(literal(each.value), at)
            if each.keyword == "enum" and isinstance(each.value, str):
                meant = speller.closest(each.value)
        facts = (step.step_id, provider.name, dotted(path) or "with", problem)
        return WithInvalidError(*facts, found, meant, at=at, fix=guess(at, meant))

    def _wording(self, schema: Json, keyword: str) -> tuple[str, Speller]:
        """Returns what the keyword asks, and a speller for the values or keys that it takes."""
        if (key := (id(schema), keyword)) not in self._wordings:
            words = schema.get("enum" if keyword == "enum" else "properties", ())
            speller = Speller(word for word in words if isinstance(word, str))
            self._wordings[key] = schema, rule(keyword, schema), speller  # the schema keeps its id
        return self._wordings[key][1:]


def _is_misplaced(step: Step, missing: Violation) -> bool:
    """Whether the key stands beside `with`, where stage 2 has reported it."""
    return missing.key in step.node.entries and missing.key not in STEP.fields


def _missing(step: Step, provider: Provider, each: Violation, slip: Scalar | None) -> Diagnostic:
    at = slip or _key_at(
        step, each.path if each.because_of is None else (*each.path, each.because_of)
    )
    field = dotted((*each.path, each.key or ""))
    facts = (step.step_id, provider.name, field, each.because_of, slip.text if slip else None)
    return WithMissingError(*facts, at=at, fix=guess(at, each.key) if slip else None)


def _key_at(step: Step, path: Path) -> Node:
    """The key of a value in `with`; the provider's name if there is no `with` to point at."""
    *parents, last = "with", *path
    parent = descend(step.node, parents)
    if isinstance(parent, Mapping) and last in parent.entries:
        return parent.entries[str(last)][0]
    if "with" in step.node.entries or step.uses is None:
        return descend(step.node, ["with", *path])
    return step.uses.name
