"""One line for each diagnostic, as editors and grep read them."""

from collections.abc import Iterable, Iterator

from ...diagnostics import Diagnostic


def render(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    for diagnostic in diagnostics:
        yield f"{diagnostic} ({diagnostic.help})\n"
