"""Step keys and the plan digest. Anyone can recompute them from the plan's JSON."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from hashlib import sha256

from .json_types import Bound, PlanCommand, PlanSecret, PlanSource
from .model import Plan, PlanStep, encode
from .value_codec import renamed

canonical = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode


def fingerprint(value: object) -> str:
    """Returns the hash of a value's canonical JSON."""
    return "sha256:" + sha256(canonical(value).encode(errors="surrogatepass")).hexdigest()


def sealed(plan: Plan) -> Plan:
    """Returns the plan with its steps' keys and its digest."""
    plan = replace(plan, steps=with_keys(plan.steps, plan.source, plan.secrets))
    return replace(plan, digest=digest_of(encode(plan)))


def with_keys(
    steps: Iterable[PlanStep], source: PlanSource, secrets: Mapping[str, PlanSecret]
) -> tuple[PlanStep, ...]:
    """Returns the steps with their keys. Each must come after its dependencies."""
    keys: dict[str, str] = {}
    keyed = []
    for step in steps:
        keys[step.id] = key_of(step, source, secrets, keys)
        keyed.append(step._replace(key=keys[step.id]))
    return tuple(keyed)


def key_of(
    step: PlanStep, source: PlanSource, secrets: Mapping[str, PlanSecret], keys: Mapping[str, str]
) -> str:
    """Returns a step's key, given its dependencies' `keys`. Raises KeyError for unknown names."""
    key, secret = keys.__getitem__, secrets.__getitem__
    work = work_of(step, key, secret)
    work["input"] = work["input"] or {"source": source}
    return fingerprint(work)


def work_of(
    step: PlanStep, new_id: Callable[[str], str], secret: Callable[[str], object]
) -> dict[str, object]:
    """Returns the fields that define what a step computes, with ids and secrets mapped."""
    work: dict[str, object] = {
        "capability": step.capability,
        "uses": step.uses,
        "input": step.input and {"step": new_id(step.input["step"])},
        "with": _all_renamed(step.arguments, new_id, secret),
        "needs": sorted(map(new_id, step.needs)),
        "effects": step.effects,
    }
    if command := step.command:
        work["command"] = _command_renamed(command, new_id, secret)
        if step.ready:
            work["ready"] = _command_renamed(step.ready, new_id, secret)
        if step.shell != "sh" and ("script" in command or "script" in (step.ready or ())):
            work["shell"] = step.shell
        if step.folder != ".":
            work["folder"] = step.folder
        work["env"] = _all_renamed(step.env, new_id, secret)
        work["dir"] = step.dir and renamed(step.dir, new_id, secret)
    return work


def _command_renamed(
    command: PlanCommand, new_id: Callable[[str], str], secret: Callable[[str], object]
) -> Mapping[str, object]:
    if "run" in command:
        return {"run": [renamed(each, new_id, secret) for each in command["run"]]}
    if ask := command.get("ask"):
        return {"ask": {**ask, "prompt": renamed(ask["prompt"], new_id, secret)}}
    return command


def _all_renamed(
    values: Mapping[str, Bound], new_id: Callable[[str], str], secret: Callable[[str], object]
) -> dict[str, Bound]:
    return {name: renamed(each, new_id, secret) for name, each in values.items()} if values else {}


def digest_of(data: Mapping[str, object]) -> str:
    """Returns the digest of a plan's JSON form."""
    return fingerprint({name: value for name, value in data.items() if name != "digest"})
