"""Corrects what an early stage found, by what only a later one could know."""

from ..manifest.diagnostics import Diagnostic
from ..manifest.diagnostics.binding import WithKindMismatchError
from ..manifest.diagnostics.graph import KindMismatchError
from ..manifest.diagnostics.interpolation import UndefinedSecretError, UndefinedVariableError
from ..manifest.diagnostics.providers import WrongCapabilityError
from ..manifest.diagnostics.structure import UnknownFieldError
from ..providers.catalogue import Provider


def in_hindsight(
    found: list[Diagnostic], providers: dict[str | None, Provider]
) -> list[Diagnostic]:
    """`providers` are by step id."""
    # A step's output follows from its capability, which only stage 6 can show to be wrong.
    miscast = {each.step_id for each in found if isinstance(each, WrongCapabilityError)} - {None}
    mismatches = (KindMismatchError, WithKindMismatchError)
    return [
        _placed(each, providers) if isinstance(each, UnknownFieldError) else each
        for each in _place_declarations(found)
        if not (isinstance(each, mismatches) and each.referenced_step_id in miscast)
    ]


def _place_declarations(found: list[Diagnostic]) -> list[Diagnostic]:
    """An unknown field of `spec` that a placeholder reads is indented too little."""
    strays = {
        each.field: each
        for each in found
        if isinstance(each, UnknownFieldError) and each.parent == "spec" and not each.suggestion
    }
    kept, homes = [], {}
    for each in found:
        if isinstance(each, UndefinedVariableError | UndefinedSecretError) and each.name in strays:
            home = "secrets" if isinstance(each, UndefinedSecretError) else "variables"
            homes[id(strays[each.name])] = f'under "{home}"'
        else:
            kept.append(each)
    return [
        each.replace(belongs_in=homes[id(each)]) if id(each) in homes else each for each in kept
    ]


def _placed(unknown: UnknownFieldError, providers: dict[str | None, Provider]) -> Diagnostic:
    """A provider's field that stands beside `with` is indented too little."""
    provider = providers.get(unknown.step_id) if unknown.step_id else None
    if provider and unknown.field in provider.fields:
        return unknown.replace(belongs_in='under "with"', suggestion=None, fix=None)
    return unknown
