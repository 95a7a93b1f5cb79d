"""GitHub Actions' workflow commands, which become annotations."""

from collections.abc import Iterable, Iterator

from ...manifest.diagnostics import Diagnostic


def render(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    for each in diagnostics:
        start, end = each.range
        place = f"file={_property(each.file)},line={start.line},endLine={end.line}"
        if start.line == end.line:  # GitHub refuses columns on a range of several lines.
            place += f",col={start.column},endColumn={end.column}"
        text = _data(f"{each.message}\nhelp: {each.help}")
        yield f"::{each.severity} {place},title={_property(each.code)}::{text}\n"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
