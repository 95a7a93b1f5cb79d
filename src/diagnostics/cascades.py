"""Drops the diagnostics that only follow from another's mistake."""

from .base import Diagnostic


def drop_cascades(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A stage cannot know what a later one will find, so a diagnostic states what it rests on."""
    upset = {each.upsets for each in diagnostics} - {None}
    return [each for each in diagnostics if each.rests_on not in upset]
