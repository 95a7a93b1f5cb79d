"""Keeps open documents checked, and answers the client's requests."""

import asyncio
from collections.abc import Callable, Collection
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ... import __version__
from ...project.collector import collector_paused
from ...project.settings import FILE_NAMES
from .analysis import Analysis, Context, analyse, context_of
from .client import client_of
from .diagnostics import protocol_diagnostics
from .positions import Positions
from .requests import APPLY_FIX, OpenDocument, features

_WATCHED = ("**/*.{yaml,yml,json}", *(f"**/{name}" for name in FILE_NAMES))


class Server(LanguageServer):
    def __init__(self, providers: Collection[str]) -> None:
        # Applying partial changes, pygls would break lines at characters where editors do not.
        whole = types.TextDocumentSyncKind.Full
        super().__init__("waveplan", __version__, text_document_sync_kind=whole)
        self.was_shut_down = False
        self._client = client_of(types.ClientCapabilities())
        self._providers = providers
        self._analyses: dict[str, tuple[str, Analysis]] = {}  # by URI, with the text
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._shown: dict[str, Context | None] = {}  # by URI, for each open document
        self._on(types.INITIALIZE, lambda p: self._register_features(p.capabilities))
        self._on(types.SHUTDOWN, lambda _: self._shut_down())
        self._on(types.INITIALIZED, lambda _: self._watch_files())
        self._on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._publish(p.text_document.uri))
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, lambda p: self._publish_soon(p.text_document.uri))
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._forget(p.text_document.uri))
        self._on(types.TEXT_DOCUMENT_DID_SAVE, lambda _: self._refresh())
        self._on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _: self._refresh())

    def _register_features(self, capabilities: types.ClientCapabilities) -> None:
        """Registers the features, which pygls then announces in its answer to `initialize`."""
        self._client = client = client_of(capabilities)
        for method, (answer, options) in features(client).items():
            self._on(method, self._with_document(answer), options)
        if client.applies_edits and not client.action_literals:

            @self.command(APPLY_FIX)
            def apply_fix(edit: types.WorkspaceEdit) -> None:
                self.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit))

    def _shut_down(self) -> None:
        self.was_shut_down = True
        for uri in list(self._timers):
            self._cancel(uri)

    def _on(self, method: str, handle: Callable[[Any], Any], options: Any = None) -> None:
        self.feature(method, options)(lambda params: handle(params))  # pygls marks the function.

    def _with_document(self, answer: Callable[[OpenDocument, Any], Any]) -> Callable[[Any], Any]:
        def handle(params: Any) -> Any:
            opened = self._opened(params.text_document.uri)
            return answer(opened, params) if opened else None

        return handle

    def _opened(self, uri: str) -> OpenDocument | None:
        """Returns the document if it is an open workflow, or else None."""
        if uri not in self._shown:
            return None
        document = self.workspace.get_text_document(uri)
        text = document.source
        if (context := context_of(document.path, text, self._providers)) is None:
            return None
        positions = Positions(text, self.workspace.position_codec.client_num_units)
        return OpenDocument(
            uri, positions, context, self._client, lambda: self._analysis(uri, text, context)
        )

    def _analysis(self, uri: str, text: str, context: Context) -> Analysis:
        cached = self._analyses.get(uri)
        if cached is None or (cached[0], cached[1].context) != (text, context):
            with collector_paused():
                cached = self._analyses[uri] = text, analyse(text, context)
        return cached[1]

    def _publish_soon(self, uri: str) -> None:
        """Publishes after a wait for further changes, which is longer for a larger document."""
        self._cancel(uri)
        size = len(self.workspace.get_text_document(uri).source)
        delay = min(0.005 + size / 2e6, 0.4)
        self._timers[uri] = asyncio.get_running_loop().call_later(delay, self._publish, uri)

    def _cancel(self, uri: str) -> None:
        if timer := self._timers.pop(uri, None):
            timer.cancel()

    def _publish(self, uri: str, only_if_new: bool = False) -> None:
        before = self._shown.setdefault(uri, None)
        opened = self._opened(uri)
        context = opened.context if opened else None
        if only_if_new and context == before:
            return
        self._cancel(uri)
        self._shown[uri] = context
        if context and context.problem and context.problem != (before and before.problem):
            message = f"waveplan: {context.problem}"
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        diagnostics = (
            protocol_diagnostics(opened.analysis(), uri, opened.positions, self._client)
            if opened
            else []
        )
        document = self.workspace.get_text_document(uri)
        version = document.version if self._client.diagnostic_versions else None
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )

    def _refresh(self) -> None:
        """Checks again each document whose settings or catalogue have changed."""
        for uri in list(self._shown):
            self._publish(uri, only_if_new=True)

    def _forget(self, uri: str) -> None:
        self._cancel(uri)
        self._analyses.pop(uri, None)
        self._shown.pop(uri, None)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _watch_files(self) -> None:
        if self._client.watches_files:
            watchers = [types.FileSystemWatcher(pattern) for pattern in _WATCHED]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration(
                "files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options
            )
            self.client_register_capability(types.RegistrationParams([registration]))
