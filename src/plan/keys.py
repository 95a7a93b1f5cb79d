"""Keys and the digest. They follow from a plan's JSON alone, so anyone can check them."""

import json
from collections.abc import Mapping
from hashlib import sha256

from .bound import renamed
from .forms import PlanSecret, PlanSource
from .model import PlanStep

canonical = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode


def fingerprint(value: object) -> str:
    """Returns the hash of a value's canonical JSON."""
    return "sha256:" + sha256(canonical(value).encode(errors="surrogatepass")).hexdigest()


def key_of(
    step: PlanStep, source: PlanSource, secrets: Mapping[str, PlanSecret], keys: Mapping[str, str]
) -> str:
    """`keys` has those of the steps that it needs. Raises KeyError for a name that is unknown."""
    key, secret = keys.__getitem__, secrets.__getitem__
    return fingerprint(
        {
            "capability": step.capability,
            "uses": step.uses,
            "with": {name: renamed(bound, key, secret) for name, bound in step.arguments.items()},
            "input": {"step": key(step.input["step"])} if step.input else {"source": source},
            "effects": step.effects,
            "needs": sorted(map(key, step.needs)),
        }
    )


def digest_of(data: Mapping[str, object]) -> str:
    """Returns the digest of a plan's JSON form."""
    return fingerprint({name: value for name, value in data.items() if name != "digest"})
