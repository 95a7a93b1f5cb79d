"""`waveplan lsp`"""

import click

from ..project.failures import require_extra
from .inputs import providers_option


@click.command("lsp")
@providers_option
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True)  # Some clients add it.
def command(providers: tuple[str, ...]) -> int:
    """Run the language server, on standard input and output.

    The exit status is 1 if the client leaves without a shutdown request.
    """
    require_extra("lsp", "pygls", "the language server")
    from ..editor.server import WaveplanServer

    server = WaveplanServer(providers)
    server.start_io()
    return 0 if server.was_shut_down else 1
