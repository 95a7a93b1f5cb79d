"""Every code, with the class whose docstring is its manual page."""

from collections.abc import Iterable

from ..manifest.diagnostics import (
    Diagnostic,
    InputError,
    binding,
    graph,
    interpolation,
    parse,
    passwords,
    plan,
    providers,
    scenario,
    structure,
)
from ..manifest.lookup import require
from ..manifest.wording import quote
from . import conditions, controls, ignores, inputs, literals, needs, refs, releases, unused

_MODULES = (
    *(parse, structure, interpolation, graph, providers, binding, plan, passwords),
    *(controls, refs, literals, conditions, releases, inputs, unused, needs, ignores, scenario),
)

RULES: dict[str, type[Diagnostic]] = {
    each.code: each
    for module in _MODULES
    for each in vars(module).values()
    if Diagnostic in getattr(each, "__bases__", ()) and each.__doc__
}


def find_rule(code: str) -> type[Diagnostic]:
    require("code", code, RULES, '"waveplan explain" lists the codes')
    return RULES[code]


def require_warnings(codes: Iterable[str]) -> None:
    for code in codes:
        if find_rule(code).severity == "error":
            raise InputError(f"{quote(code)} is an error, which cannot be ignored")
