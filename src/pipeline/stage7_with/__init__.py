"""Stage 7: converts each step's `with` to its provider's field types, and validates it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from ...manifest.model import Manifest
from ...providers.catalogue import Provider
from ...providers.schema import simple_checks
from ...providers.schema.graph import Path, kinds_of_type
from ...providers.schema.patterns import Matcher, OverBudgetError
from ...providers.schema.simple_checks import Violation
from ...providers.values import Value
from ...syntax.yaml.nodes import Mapping
from .binder import Binder, key_at

_Checker: TypeAlias = Callable[[dict[str, Value]], list[Violation]]


def bind(
    binder: Binder, manifest: Manifest, providers: Sequence[Provider | None]
) -> list[dict[str, Value]]:
    """Returns each step's bound `with`, or {} if no provider takes it. `binder` gets the errors."""
    reporter = None
    checkers: dict[int, _Checker] = {}  # by the provider's id
    bound: list[dict[str, Value]] = [{} for _ in providers]
    for index, (step, provider) in enumerate(zip(manifest.steps, providers, strict=True)):
        if not provider or not (step.arguments or provider.schema):
            continue
        binder.begin(step)
        try:
            values, undeclared = binder.arguments(provider.arguments)
            if id(provider) not in checkers:
                checkers[id(provider)] = _checker(provider, binder.matcher)
            violations = checkers[id(provider)](values)
            kinds = _branch_kinds(violations) if violations else None
            if kinds and isinstance(node := step.node.get("with"), Mapping):
                values = binder.narrow(values, node, kinds)
                violations = checkers[id(provider)](values)
        except OverBudgetError as error:
            binder.diagnostics.append(error.limit.exceeded(key_at(step, ())))
            break
        if violations or undeclared:
            from .reporter import Reporter  # Imported here because only errors need it.

            reporter = reporter or Reporter(manifest.step_fields)
            binder.diagnostics += reporter.report(step, provider, violations, undeclared)
        bound[index] = values
    return bound


def _checker(provider: Provider, matcher: Matcher) -> _Checker:
    if provider.builtin:
        return partial(simple_checks.violations, provider.schema)
    from ...providers.schema.evaluator import Evaluator

    return partial(Evaluator(provider.with_schema, matcher).violations, provider.schema)


def _branch_kinds(violations: list[Violation]) -> dict[Path, tuple[str, ...]]:
    """Returns the types that values need under the schema branches that turned out to apply."""
    return {
        each.path: ("secret",) if each.keyword == "x-secret" else kinds_of_type(each.schema)
        for each in violations
        if each.path and each.keyword in ("type", "x-secret")
    }
