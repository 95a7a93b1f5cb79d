"""Reads a stored plan, and checks that it is consistent with itself."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

from .. import dag
from ..manifest.diagnostics import InputError
from ..manifest.limits import MAX_PLAN_BYTES
from ..manifest.source import encoding_of
from ..manifest.wording import printable, quote
from .keys import Json, digest_of, key_of
from .model import FORMAT_VERSION, Plan, steps_read
from .shape import flaw_in_shape

_DIGEST_MISMATCH = "the digest does not match the plan's content"


class PlanMismatchError(InputError):
    """The plan was changed after it was compiled. `problems` says how that shows."""

    def __init__(self, name: str, problems: tuple[str, ...]) -> None:
        super().__init__(name, problems)
        self.name, self.problems = name, problems

    def __str__(self) -> str:
        return "\n".join(f"{printable(self.name)}: {problem}" for problem in self.problems)


def read_plan(content: bytes | str, name: str) -> Plan:
    """Raises InputError for what is no plan, and PlanMismatchError for one that was edited."""
    try:
        data = _parse(content)
        intact = data["digest"] == digest_of(data)
        flaw = flaw_in_shape(data)
        problems = [flaw] if flaw else list(_inconsistencies(data))
    except RecursionError:
        raise InputError(f"{printable(name)}: not a plan: it is nested too deeply") from None
    except InputError as error:
        raise InputError(f"{printable(name)}: {error}") from None
    if flaw and intact:
        raise InputError(f"{printable(name)}: not a plan: {flaw}")
    if problems or not intact:
        raise PlanMismatchError(name, (*problems, *([] if intact else [_DIGEST_MISMATCH])))
    return Plan(data)


def _parse(content: bytes | str) -> Json:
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
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"the plan has formatVersion {version}, and this waveplan reads up to "
            f"{FORMAT_VERSION}; upgrade waveplan"
        )
    if version != FORMAT_VERSION or not isinstance(data.get("digest"), str):
        raise InputError(f'not a plan: it lacks "formatVersion": {FORMAT_VERSION} or its "digest"')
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


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """Readers differ on which of two equal keys counts, so a runner might see what we do not."""
    data = dict(pairs)
    if len(data) < len(pairs):
        raise InputError("not a plan: one of its objects has a key twice")
    return data


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _inconsistencies(plan: Json) -> Iterator[str]:
    steps = {step["id"]: step for step in plan["steps"]}
    if len(steps) < len(plan["steps"]):
        yield "two steps have one id"
    graph = {}
    for name, step in steps.items():
        graph[name] = [other for other in (*step["needs"], *step["after"]) if other in steps]
        for other in (*step["needs"], *step["after"], *step["conflicts"]):
            if other not in steps:
                yield f"step {quote(name)} names {quote(other)}, which is not in the plan"
        for other in sorted(set(steps_read(step["input"], step["with"])) - set(step["needs"])):
            yield f"step {quote(name)} reads the output of {quote(other)} but does not need it"
    waves = dag.waves(graph)
    yield from _wrong_waves(plan, steps, waves)
    yield from _wrong_keys(plan, [steps[name] for wave in waves for name in wave])


def _wrong_waves(plan: Json, steps: dict[str, Json], waves: list[list[str]]) -> Iterator[str]:
    right = {name: number for number, wave in enumerate(waves) for name in wave}
    listed = {name: number for number, wave in enumerate(plan["waves"]) for name in wave}
    for name, step in steps.items():
        if name not in right:
            yield f"step {quote(name)} is in or behind a cycle"
        elif right[name] != step["wave"] or right[name] != listed.get(name):
            yield f"step {quote(name)} is in the wrong wave: it belongs in wave {right[name]}"
    in_order = [name for wave in plan["waves"] for name in wave] == list(steps)
    if all(listed.get(name) == right.get(name) for name in steps) and not in_order:
        yield '"waves" and "steps" do not list the same steps in the same order'


def _wrong_keys(plan: Json, steps: list[Json]) -> Iterator[str]:
    """A step is not named if its key is right by its needs' stored keys, or by their true ones."""
    stored = {step["id"]: step["key"] for step in steps}
    true: dict[str, str] = {}
    for step in steps:
        name, candidates = step["id"], []
        with suppress(KeyError):
            candidates.append(key_of(step, plan, true))
            if candidates[0] != step["key"]:
                candidates.append(key_of(step, plan, stored))
        true[name] = candidates[0] if candidates else step["key"]
        if step["key"] not in candidates:
            yield f"step {quote(name)} has a key that does not match what it computes"
