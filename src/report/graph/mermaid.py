"""A Mermaid flowchart. Thick arrows carry data, thin ones order, and dotted ones are inferred."""

import re
from collections.abc import Iterator

from .drawing import Drawing

_ARROWS = {"data": "==>", "order": "-->", "inferred": "-.->"}
_RED = "stroke:#d1242f"


def render(drawing: Drawing) -> Iterator[str]:
    yield "flowchart LR\n"
    for index, (title, group) in enumerate(drawing.groups.items()):
        yield f'  subgraph g{index} ["{title}"]\n'
        for box in group:
            lines = map(_text, filter(None, (box.name, box.provider, box.condition)))
            yield f'    s{box.number}["{"<br>".join(lines)}"]{":::cycle" * box.in_cycle}\n'
        yield "  end\n"
    for arrow in drawing.arrows:
        yield f"  s{arrow.start} {_ARROWS[arrow.kind]} s{arrow.end}\n"
    if marked := [str(index) for index, arrow in enumerate(drawing.arrows) if arrow.in_cycle]:
        yield f"  classDef cycle {_RED},stroke-width:2px\n  linkStyle {','.join(marked)} {_RED}\n"


def _text(text: str) -> str:
    """A label may hold Markdown, HTML, icons and formulas, so all else becomes an entity."""
    special = r"[^A-Za-z0-9 ,/.\-\x80-\U0010ffff]|(?<![A-Za-z0-9])[.-]|(?<=^\d)\.|(?<=direction) "
    return re.sub(special, lambda found: f"#{ord(found.group())};", text)
