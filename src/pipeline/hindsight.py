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
    # An unknown field of `spec` that a placeholder reads is a declaration, so is not undefined.
    strays = {e.field for e in found if isinstance(e, UnknownFieldError) and _is_stray_in_spec(e)}
    undefined = (UndefinedVariableError, UndefinedSecretError)
    homes = {
        each.name: "secrets" if isinstance(each, UndefinedSecretError) else "variables"
        for each in found
        if isinstance(each, undefined) and each.name in strays
    }
    return [
        _placed(each, providers, homes) if isinstance(each, UnknownFieldError) else each
        for each in found
        if not (isinstance(each, mismatches) and each.referenced_step_id in miscast)
        and not (isinstance(each, undefined) and each.name in homes)
    ]


def _is_stray_in_spec(unknown: UnknownFieldError) -> bool:
    return unknown.parent == "spec" and not unknown.suggestion


def _placed(
    unknown: UnknownFieldError, providers: dict[str | None, Provider], homes: dict[str, str]
) -> Diagnostic:
    """A provider's field, or a declaration, that is indented too little is told its home."""
    provider = providers.get(unknown.step_id) if unknown.step_id else None
    if provider and unknown.field in provider.fields:
        home = "with"
    elif unknown.field in homes and _is_stray_in_spec(unknown):
        home = homes[unknown.field]
    else:
        return unknown
    return unknown.replace(belongs_in=f'under "{home}"', suggestion=None, fix=None)
