"""The time from a change to its diagnostics, as an editor sees it."""

import json
import statistics
import subprocess
import time


def change_to_diagnostics(waveplan, path, rounds):
    """The median, in seconds on the clock."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([waveplan, "lsp"], **pipes) as server:

        def ask(method, params, **more):
            body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more})
            start = time.perf_counter()
            server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
            server.stdin.flush()
            length = int(server.stdout.readline().split()[1])
            while server.stdout.readline().strip():
                pass
            server.stdout.read(length)
            return time.perf_counter() - start

        text, document = path.read_text(), {"uri": path.as_uri(), "version": 0}
        ask("initialize", {"capabilities": {}}, id=1)
        opened = {**document, "languageId": "yaml", "text": text}
        ask("textDocument/didOpen", {"textDocument": opened})
        waits = []
        for version in range(1, rounds + 1):
            changes = [{"text": text.replace("[step", f"[step{version}x", 1)}]
            changed = {"textDocument": {**document, "version": version}, "contentChanges": changes}
            waits.append(ask("textDocument/didChange", changed))
        server.terminate()
    return statistics.median(waits)
