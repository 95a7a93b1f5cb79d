"""Drops the diagnostics that only follow from another's mistake."""

from .base import Diagnostic


def drop_cascades(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Returns the diagnostics whose premise no other one upsets."""
    upset = {diagnostic.upsets for diagnostic in diagnostics} - {None}
    return [diagnostic for diagnostic in diagnostics if diagnostic.rests_on not in upset]
