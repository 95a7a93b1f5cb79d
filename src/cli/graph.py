"""`waveplan graph`"""

import sys

import click

from ..report.graph import mermaid
from ..report.graph.drawing import draw
from .console import FINDINGS, paint_for, print_diagnostics, say, show
from .inputs import format_option, lint_input, providers_option


@click.command("graph")
@click.argument("file")
@format_option("text", "mermaid", "dot")
@providers_option
def command(file: str, form: str, providers: tuple[str, ...]) -> int:
    """Show a manifest's waves.

    A step "reads" a need whose output it takes, and goes "after" one that its effects order it
    behind, for the path in brackets. In mermaid and dot, those arrows are thick and dotted. A
    cycle is drawn in red.
    """
    compilation, found = lint_input(file, providers)
    errors = [each for each in found if each.severity == "error"]
    print_diagnostics(errors)
    if compilation.workflow and (not errors or any(each.code == "cycle" for each in errors)):
        # Beside another error, a path may be text that the report has masked.
        drawing = draw(compilation.workflow, paths=all(each.code == "cycle" for each in errors))
        show("graph", form, drawing, sys.stdout)
        if form == "mermaid" and (excess := mermaid.excess(drawing)):
            say(f"{paint_for(sys.stderr)('yellow', 'warning')}: {excess}; use --format dot")
    return FINDINGS if errors else 0
