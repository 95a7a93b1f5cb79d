"""Graphviz. Thick arrows carry data, thin ones order, and dashed ones are inferred."""

from collections.abc import Iterator

from ...pipeline.drawing import Drawing

_STYLES = {"data": "penwidth=2.5", "order": "penwidth=1", "inferred": "style=dashed"}
_RED = ', color="#d1242f"'


def render(drawing: Drawing) -> Iterator[str]:
    yield "digraph workflow {\n"
    yield f'  graph [label="{_text(drawing.name)}", labelloc=t, rankdir=LR, fontname=Helvetica];\n'
    yield "  node [shape=box, style=rounded, fontname=Helvetica];\n"
    for index, (title, group) in enumerate(drawing.groups.items()):
        yield f'  subgraph cluster_{index} {{\n    label="{title}"; color=gray;\n'
        for box in group:
            label = "\\n".join(map(_text, filter(None, (box.name, box.provider, box.condition))))
            yield f'    s{box.number} [label="{label}"{_RED * box.in_cycle}];\n'
        yield "  }\n"
    for arrow in drawing.arrows:
        label = arrow.path and f', label="{_text(arrow.path)}", fontname=Helvetica'
        style = _STYLES[arrow.kind] + label + _RED * arrow.in_cycle
        yield f"  s{arrow.start} -> s{arrow.end} [{style}];\n"
    yield "}\n"


def _text(text: str) -> str:
    """Returns a label, escaped: Graphviz reads entities in quotes too, and CI runners `##[`."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return escaped.replace("##", "#&#35;")
