"""Constraints on bound values, by jsonschema. Importing it is slow, so only teams' providers do."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from .catalogue import Provider
from .simple_checks import Violation, missing_keys
from .values import Pending, holds_pending

_Keyword = Callable[[Any, Any, Any, Any], Any]
_STANDARD: dict[str, _Keyword] = dict(Draft202012Validator.VALIDATORS)
_MOST_IN_A_STEP = 1_000  # jsonschema takes longer over an error than all our stages together
_READ_WHOLE_VALUE = ("enum", "const", "uniqueItems")
_READ_TEXT = ("type", "pattern", "minLength", "maxLength")
_TURN_ON_A_MATCH = ("not", "oneOf", "contains")


def violations(provider: Provider, values: dict[str, Any]) -> list[Violation]:
    """Only those that hold whatever the pending values turn out to be."""
    found: dict[tuple[object, ...], Violation] = {}
    for error in islice(_validator(provider).iter_errors(values), _MOST_IN_A_STEP):
        for each in _violations_in(error):
            found.setdefault((each.path, each.key), each)
    return list(found.values())


def _violations_in(error: Any) -> list[Violation]:
    path, keyword, schema = tuple(error.absolute_path), error.validator or "false", error.schema
    if keyword in ("required", "dependentRequired"):
        return missing_keys(keyword, schema, error.instance, path)
    if keyword == "additionalProperties":
        patterns = schema.get("patternProperties", ())
        return [
            Violation(path, keyword, schema, error.instance, name)
            for name in error.instance
            if name not in schema.get("properties", ())
            and not any(re.search(pattern, name) for pattern in patterns)
        ]
    if "propertyNames" in error.relative_schema_path and isinstance(error.instance, str):
        return [Violation(path, "propertyNames", schema, error.instance, error.instance)]
    if keyword in ("anyOf", "oneOf"):
        # Where one option alone takes this kind of value, that is the one that was meant.
        unfit = {e.relative_schema_path[0] for e in error.context if e.validator == "type"}
        fitting = [e for e in error.context if e.relative_schema_path[0] not in unfit]
        if len({e.relative_schema_path[0] for e in fitting}) == 1:
            return [each for inner in fitting for each in _violations_in(inner)]
    return [Violation(path, keyword, schema if isinstance(schema, dict) else {}, error.instance)]


@lru_cache(maxsize=256)
def _validator(provider: Provider) -> Any:
    keywords = _Tolerance().keywords()
    # With `$schema`, a `$ref` to the root would bring the standard keywords back. The empty
    # registry fetches nothing.
    schema = {key: value for key, value in provider.schema.items() if key != "$schema"}
    extend: Any = validators.extend
    return extend(Draft202012Validator, keywords)(schema, registry=Registry())


class _Tolerance:
    """Keywords that pass over pending values, and draw no conclusion from having passed."""

    def __init__(self) -> None:
        self._passed_over = 0

    def keywords(self) -> dict[str, _Keyword]:
        return {
            **{name: self._reading(name) for name in (*_READ_WHOLE_VALUE, *_READ_TEXT)},
            **{name: self._matching(name) for name in _TURN_ON_A_MATCH},
            "if": self._if,
        }

    def _reading(self, keyword: str) -> _Keyword:
        def check(validator: Any, rule: Any, value: Any, schema: Any) -> Any:
            whole = keyword in _READ_WHOLE_VALUE
            if isinstance(value, Pending) or (whole and holds_pending(value)):
                self._passed_over += 1
                return ()
            return _STANDARD[keyword](validator, rule, value, schema)

        return check

    def _matching(self, keyword: str) -> _Keyword:
        def check(validator: Any, rule: Any, value: Any, schema: Any) -> list[ValidationError]:
            before = self._passed_over
            errors = list(_STANDARD[keyword](validator, rule, value, schema))
            return errors if self._passed_over == before else []

        return check

    def _if(self, validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        before = self._passed_over
        holds = validator.evolve(schema=rule).is_valid(value)
        branch = "then" if holds else "else"
        if branch in schema and (not holds or self._passed_over == before):
            yield from validator.descend(value, schema[branch], schema_path=branch)
