"""Recognises the habits of other systems, and says how this format writes the same."""

from .explain import allow_for_habits, explain_habits

__all__ = ["allow_for_habits", "explain_habits"]
