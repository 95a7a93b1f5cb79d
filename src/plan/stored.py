"""Reads a stored plan, and checks that it is consistent with itself."""

import json
import math
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeAlias

from ..diagnostics import InputError
from ..diagnostics.frozen import Json, JsonObject
from ..diagnostics.source import encoding_of
from ..diagnostics.wording import printable, quote
from .bulk_check import surely_fits
from .keys import digest_of
from .model import MAX_PLAN_BYTES, NEWEST_FORMAT_VERSION, Plan, decode
from .verify import inconsistencies

PlanCheck: TypeAlias = Callable[[Plan], Iterable[str]]  # returns a sentence for each problem

_DIGEST_MISMATCH = "the digest does not match the plan's content"


class PlanMismatchError(InputError):
    """The plan was changed after it was compiled. `problems` lists the mismatches."""

    def __init__(self, name: str, problems: tuple[str, ...]) -> None:
        super().__init__(name, problems)
        self.name, self.problems = name, problems

    def __str__(self) -> str:
        return "\n".join(f"{printable(self.name)}: {problem}" for problem in self.problems)


def parse_plan(content: bytes | str, name: str, checks: Iterable[PlanCheck]) -> Plan:
    """Raises InputError if this is not a plan, and PlanMismatchError if it was edited."""
    try:
        data = _parse(content)
        # `inconsistencies` checks the digests of a plan that has generations.
        intact = "generations" in data or data["digest"] == digest_of(data)
        violation = _schema_violation(data)
        plan = None if violation else decode(data)
        every = (inconsistencies, *checks)
        problems = [each for check in every for each in check(plan)] if plan else [str(violation)]
    except RecursionError:
        raise InputError(f"{printable(name)}: not a plan: it is nested too deeply") from None
    except InputError as error:
        raise InputError(f"{printable(name)}: {error}") from None
    if violation and intact:
        raise InputError(f"{printable(name)}: not a plan: {violation}")
    if plan is None or problems or not intact:
        raise PlanMismatchError(name, (*problems, *([] if intact else [_DIGEST_MISMATCH])))
    return plan


def _parse(content: bytes | str) -> JsonObject:
    if len(content) > MAX_PLAN_BYTES:
        raise InputError(f"past the limit of {MAX_PLAN_BYTES:,} bytes in a plan")
    try:
        text = content if isinstance(content, str) else content.decode(encoding_of(content))
        data = json.loads(
            text.removeprefix("\ufeff"),
            object_pairs_hook=_without_repeats,
            parse_float=_finite,
            parse_constant=_finite,
        )
    except UnicodeDecodeError:
        raise InputError("not a plan: it is not UTF-8 text, or it is cut off") from None
    except json.JSONDecodeError as error:
        _refuse_json(error)
    except InputError:
        raise
    except ValueError:
        raise InputError("not a plan: it holds a number that is out of range") from None
    version = data.get("formatVersion") if isinstance(data, dict) else None
    if type(version) is int and version > NEWEST_FORMAT_VERSION:
        raise InputError(
            f"the plan has formatVersion {version}, and this waveplan reads up to "
            f"{NEWEST_FORMAT_VERSION}; upgrade waveplan"
        )
    if type(version) is not int or version < 1 or not isinstance(data.get("digest"), str):
        raise InputError('not a plan: it lacks its "formatVersion" or its "digest"')
    return dict(data)


def _refuse_json(error: json.JSONDecodeError) -> NoReturn:
    text = error.doc.strip()
    if not text.startswith("{"):
        raise InputError('not a plan: a plan is the JSON that "waveplan compile" writes') from None
    cause = "is not valid JSON"
    if error.pos >= len(text) or not text.endswith("}"):
        cause = "is cut off, or is not valid JSON,"
    place = f"line {error.lineno}, column {error.colno}"
    raise InputError(f"the plan {cause} at {place}; compile it again") from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    """Rejects duplicate keys, because JSON parsers disagree about which one wins."""
    data = dict(pairs)
    if len(data) < len(pairs):
        raise InputError("not a plan: one of its objects has a key twice")
    return data


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _schema_violation(plan: JsonObject) -> str | None:
    """Returns the first schema violation, or None."""
    name = "plan.schema.json" if plan["formatVersion"] == 1 else "plan-2.schema.json"
    package = __name__.partition(".")[0]
    schema = json.loads(pkgutil.get_data(f"{package}.schemas", name) or "")
    if surely_fits(schema, plan):
        return None
    # Imported here because it is slow to load, and only a damaged plan needs it.
    from jsonschema import Draft202012Validator, validators

    # JSON Schema takes 2.0 for an integer, which nothing that reads a plan expects.
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, v: type(v) is int)
    extend: Any = validators.extend
    for error in extend(Draft202012Validator, type_checker=types)(schema).iter_errors(plan):
        place = quote("/" + "/".join(map(str, error.absolute_path)))
        return f"the value at {place} is not as {name} describes it"
    return None
