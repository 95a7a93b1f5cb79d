"""Corrects what an early stage found, by what only a later one could know."""

from ..manifest.diagnostics import Diagnostic
from ..manifest.diagnostics.binding import WithKindMismatchError
from ..manifest.diagnostics.graph import KindMismatchError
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
        for each in found
        if not (isinstance(each, mismatches) and each.referenced_step_id in miscast)
    ]


def _placed(unknown: UnknownFieldError, providers: dict[str | None, Provider]) -> Diagnostic:
    """A provider's field that stands beside `with` is indented too little."""
    provider = providers.get(unknown.step_id) if unknown.step_id else None
    if provider and unknown.field in provider.fields:
        return unknown.replace(belongs_in='under "with"', suggestion=None, fix=None)
    return unknown
