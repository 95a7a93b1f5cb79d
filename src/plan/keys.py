"""Keys and the digest. They are worked out from a plan's JSON alone, so anyone can check them."""

import json
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

Json = dict[str, Any]

canonical = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode


def fingerprint(value: object) -> str:
    return "sha256:" + sha256(canonical(value).encode(errors="surrogatepass")).hexdigest()


def rename(bound: Json, step: Callable[[str], object], secret: Callable[[str], object]) -> Json:
    """A bound value or an input, with something else for each step id and secret name in it."""
    if "value" in bound:
        return bound
    [(form, content)] = bound.items()
    if form == "entries":
        return {form: {name: rename(each, step, secret) for name, each in content.items()}}
    if form in ("parts", "items"):
        return {form: [rename(each, step, secret) for each in content]}
    return {form: step(content) if form == "step" else secret(content)}


def key_of(step: Json, plan: Json, keys: Mapping[str, str]) -> str:
    """`keys` has those of the steps that it needs. Raises KeyError for a name that is unknown."""
    key, secret = keys.__getitem__, plan["secrets"].__getitem__
    return fingerprint(
        {
            "capability": step["capability"],
            "uses": step["uses"],
            "with": {name: rename(bound, key, secret) for name, bound in step["with"].items()},
            "input": {"step": key(step["input"]["step"])}
            if step["input"]
            else {"source": plan["source"]},
            "effects": step["effects"],
            "needs": sorted(map(key, step["needs"])),
        }
    )


def digest_of(plan: Json) -> str:
    return fingerprint({name: value for name, value in plan.items() if name != "digest"})


def with_keys(plan: Json) -> Json:
    keys: dict[str, str] = {}
    for step in plan["steps"]:
        keys[step["id"]] = step["key"] = key_of(step, plan, keys)
    return plan


def with_digest(plan: Json) -> Json:
    return plan | {"digest": digest_of(plan)}
