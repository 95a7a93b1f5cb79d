"""Every code of every kind of file, with the class whose docstring is its manual page."""

from collections.abc import Iterable, Mapping

from .diagnostics import Diagnostic, InputError
from .diagnostics.lookup import require
from .formats import FORMATS
from .lint.registry import codes_in
from .plan import codes as plan_codes
from .simulate import codes as scenario_codes
from .text.wording import quote

CODES: Mapping[str, type[Diagnostic]] = {
    **{code: kind for format in FORMATS for code, kind in format.codes.items()},
    **codes_in(plan_codes, scenario_codes),
}


def find_code(code: str) -> type[Diagnostic]:
    """Returns a code's class. Raises InputError if there is no such code."""
    require("code", code, CODES, '"waveplan explain" lists the codes')
    return CODES[code]


def require_warnings(codes: Iterable[str]) -> None:
    """Raises InputError for a code that is not a warning's."""
    for code in codes:
        if find_code(code).severity == "error":
            raise InputError(f"{quote(code)} is an error, which cannot be ignored")
