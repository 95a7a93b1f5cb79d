"""`waveplan graph`"""

import sys

import click

from ..report.graph import mermaid
from ..report.graph.drawing import draw_checked
from ..report.graph.formats import GRAPH_FORMATS, GraphFormat
from .console import FINDINGS, paint_for, print_diagnostics, say, show
from .inputs import format_option, lint_input, providers_option


@click.command("graph")
@click.argument("file")
@format_option(GRAPH_FORMATS)
@providers_option
def command(file: str, format: GraphFormat, providers: tuple[str, ...]) -> int:
    """Show a manifest's waves.

    A step "reads" a need whose output it takes, and goes "after" one that its effects order it
    behind, for the path in brackets. In mermaid and dot, those arrows are thick and dotted. A
    cycle is drawn in red.
    """
    compilation, diagnostics = lint_input(file, providers)
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    print_diagnostics(errors)
    if drawing := draw_checked(compilation, errors):
        show(GRAPH_FORMATS[format], drawing, sys.stdout)
        if format == "mermaid" and (excess := mermaid.excess(drawing)):
            say(f"{paint_for(sys.stderr)('yellow', 'warning')}: {excess}; use --format dot")
    return FINDINGS if errors else 0
