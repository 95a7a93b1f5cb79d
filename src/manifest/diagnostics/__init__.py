"""Diagnostics as typed values: a module for each stage, and a class for each code."""

from .base import (
    CatalogueError,
    Diagnostic,
    Edit,
    Excerpt,
    Fix,
    InputError,
    ManifestError,
    Name,
    Related,
    ScenarioError,
    Wording,
    has_errors,
)

__all__ = [
    "CatalogueError",
    "Diagnostic",
    "Edit",
    "Excerpt",
    "Fix",
    "InputError",
    "ManifestError",
    "Name",
    "Related",
    "ScenarioError",
    "Wording",
    "has_errors",
]
