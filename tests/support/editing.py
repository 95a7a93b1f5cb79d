"""A document in a real client of a language server."""

import asyncio

from lsprotocol import types


class Document:
    def __init__(self, client, path):
        self.client, self.text, self.version = client, "", 0
        self.id = types.TextDocumentIdentifier(path.as_uri())

    async def open(self, text):
        self.text = text
        self.client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(self.id.uri, "yaml", 0, text))
        )
        return await self.diagnostics()

    def change(self, text):
        self.text, self.version = text, self.version + 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.id.uri)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    async def published(self):
        waiting = self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return await asyncio.wait_for(waiting, 60)

    async def diagnostics(self):
        """Waits for those of this document."""
        self.client.diagnostics.pop(self.id.uri, None)
        async with asyncio.timeout(60):
            while self.id.uri not in self.client.diagnostics:
                await asyncio.sleep(0.002)
        return list(self.client.diagnostics[self.id.uri])

    def at(self, words, past=0):
        """The position, in UTF-16, of the first place that has these words."""
        *lines, last = self.text[: self.text.index(words) + past].split("\n")
        return types.Position(len(lines), len(last.encode("utf-16-le")) // 2)

    def offset(self, position):
        lines = self.text.split("\n")
        start = lines[position.line].encode("utf-16-le")[: 2 * position.character]
        return sum(len(line) + 1 for line in lines[: position.line]) + len(
            start.decode("utf-16-le")
        )

    def written(self, where):
        return self.text[self.offset(where.start) : self.offset(where.end)]

    def edited(self, edit):
        text = self.text
        for each in sorted(edit.changes[self.id.uri], key=lambda e: e.range.start, reverse=True):
            text = (
                text[: self.offset(each.range.start)]
                + each.new_text
                + text[self.offset(each.range.end) :]
            )
        return text

    async def complete(self, words):
        """What is offered just after these words."""
        params = types.CompletionParams(self.id, self.at(words, len(words)))
        found = await self.client.text_document_completion_async(params)
        return {each.label: each for each in getattr(found, "items", found)}
