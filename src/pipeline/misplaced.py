"""Tells an unknown field where it belongs, where only a later stage can know that."""

from collections.abc import Mapping

from ..diagnostics import Diagnostic
from ..manifest.codes.interpolation import UndefinedSecretError, UndefinedVariableError
from ..providers.catalogue import Provider
from ..shapes.codes import UnknownFieldError


def with_homes(
    diagnostics: list[Diagnostic], providers: Mapping[str | None, Provider]
) -> list[Diagnostic]:
    """`providers` are by step id. A field of `spec` that a placeholder reads is a declaration."""
    namespaces = {
        each.rests_on: "secrets" if isinstance(each, UndefinedSecretError) else "variables"
        for each in diagnostics
        if isinstance(each, UndefinedVariableError | UndefinedSecretError)
    }

    def placed(unknown: UnknownFieldError) -> Diagnostic:
        provider = providers.get(unknown.step_id) if unknown.step_id else None
        is_argument = provider and unknown.field in provider.fields
        home = "with" if is_argument else namespaces.get(unknown.upsets)
        if home is None:
            return unknown
        return unknown.replace(belongs_in=f'under "{home}"', suggestion=None, fix=None)

    return [placed(each) if isinstance(each, UnknownFieldError) else each for each in diagnostics]
