"""How long an editor waits for the language server."""

import json
import statistics
import subprocess
import time


def waits(waveplan, path, rounds):
    """Returns the median seconds on the clock for a change's diagnostics, and for a completion."""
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
        before = text[: text.rindex("[step") + len("[step")].split("\n")
        position = {"line": len(before) - 1, "character": len(before[-1])}
        in_last_needs = {"textDocument": document, "position": position}
        diagnostics, completions = [], []
        for version in range(1, rounds + 1):
            changes = [{"text": text.replace("[step", f"[step{version}x", 1)}]
            changed = {"textDocument": {**document, "version": version}, "contentChanges": changes}
            diagnostics.append(ask("textDocument/didChange", changed))
            completions.append(ask("textDocument/completion", in_last_needs, id=version + 1))
        server.terminate()
    return statistics.median(diagnostics), statistics.median(completions)
