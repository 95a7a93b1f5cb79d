"""Diagnostics as typed values: a module for each stage, and a class for each code."""

from .base import (
    CatalogueError,
    Diagnostic,
    Edit,
    Fix,
    InputError,
    ManifestError,
    Related,
    ScenarioError,
    has_errors,
)

__all__ = [
    "CatalogueError",
    "Diagnostic",
    "Edit",
    "Fix",
    "InputError",
    "ManifestError",
    "Related",
    "ScenarioError",
    "has_errors",
]
