"""What a rule is."""

from typing import NamedTuple

from ..diagnostics import Diagnostic
from ..pipeline.format import Finder


class Rule(NamedTuple):
    warning: type[Diagnostic]  # its docstring is the manual's page
    find: Finder
