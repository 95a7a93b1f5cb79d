"""The language server: tracks open documents, publishes diagnostics and routes requests."""

import asyncio
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from .. import __version__
from ..project.collector import collector_paused
from ..project.paths import identity
from ..project.recording import RecordingTree, changed_paths
from ..project.settings import FILE_NAMES
from .analysis import Analysis, CatalogueFile, DocumentContext, OpenTree, analyse, context_of
from .completion import read_manifest_at
from .protocol import Positions, client_of, context_diagnostics, protocol_diagnostic
from .requests import APPLY_FIX, OpenDocument, features

_WATCHED = ("**/*.{yaml,yml,json}", *(f"**/{name}" for name in FILE_NAMES))


class _CachedAnalysis(NamedTuple):
    """An analysis, with the text and the other files that it was made from."""

    text: str
    analysis: Analysis
    tree: RecordingTree


class WaveplanServer(LanguageServer):
    def __init__(self, providers: Collection[str]) -> None:
        # Incremental sync is unsafe: pygls splits lines at characters that editors do not.
        whole = types.TextDocumentSyncKind.Full
        super().__init__("waveplan", __version__, text_document_sync_kind=whole)
        self.was_shut_down = False
        self._client = client_of(types.ClientCapabilities())
        self._providers = providers
        self._analyses: dict[str, _CachedAnalysis] = {}  # by URI
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._contexts: dict[str, DocumentContext | None] = {}  # by URI, for each open document
        self._closed: dict[str, CatalogueFile] = {}  # broken catalogues that are not open
        self._on(types.INITIALIZE, lambda p: self._register_features(p.capabilities))
        self._on(types.SHUTDOWN, lambda _: self._shut_down())
        self._on(types.INITIALIZED, lambda _: self._watch_files())
        self._on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._open(p.text_document))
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
        self.feature(method, options)(lambda params: handle(params))  # pygls tags the function.

    def _with_document(self, answer: Callable[[OpenDocument, Any], Any]) -> Callable[[Any], Any]:
        def handle(params: Any) -> Any:
            opened = self._opened(params.text_document.uri)
            return answer(opened, params) if opened else None

        return handle

    def _opened(self, uri: str) -> OpenDocument | None:
        """Returns the document if it is open and one of ours, or else None."""
        if uri not in self._contexts:
            return None
        document, shown = self.workspace.get_text_document(uri), self._contexts[uri]
        path, text, previous_kind = document.path, document.source, shown.kind if shown else None
        if identity(path) in (identity(each.path) for each in self._catalogues()):
            previous_kind = "catalogue"
        context = context_of(path, text, self._providers, self._tree(), previous_kind)
        if context is None:
            return None
        return OpenDocument(
            uri,
            self._positions(text),
            context,
            self._client,
            lambda: self._analysis(uri, path, text, context),
            [self.workspace.get_text_document(each).source for each in self._manifests()],
        )

    def _positions(self, text: str) -> Positions:
        return Positions(text, self.workspace.position_codec.client_num_units)

    def _tree(self) -> OpenTree:
        documents = map(self.workspace.get_text_document, self._contexts)
        # Another scheme, such as git's, shows an older version under the same path.
        texts = {identity(d.path): d.source for d in documents if d.uri.startswith("file:")}
        return OpenTree(texts)

    def _manifests(self) -> list[str]:
        return [uri for uri, each in self._contexts.items() if each and each.kind == "manifest"]

    def _catalogues(self) -> list[CatalogueFile]:
        """Returns the catalogues that the open manifests use."""
        return [file for context in self._contexts.values() if context for file in context.files]

    def _analysis(self, uri: str, path: str, text: str, context: DocumentContext) -> Analysis:
        cached = None if self._is_stale(uri) else self._analyses.get(uri)
        if cached is None or (cached.text, cached.analysis.context) != (text, context):
            tree = RecordingTree(self._tree())
            with collector_paused():
                cached = _CachedAnalysis(text, analyse(path, text, context, tree), tree)
            self._analyses[uri] = cached
        return cached.analysis

    def _is_stale(self, uri: str) -> bool:
        """Whether a file that the document calls or includes has changed since its analysis."""
        cached = self._analyses.get(uri)
        return bool(cached and changed_paths(cached.tree.answers.items(), self._tree()))

    def _publish_soon(self, uri: str) -> None:
        """Publishes once typing pauses. The delay is longer for a larger document."""
        self._cancel(uri)
        size = len(self.workspace.get_text_document(uri).source)
        delay = min(0.005 + size / 2e6, 0.4)
        self._timers[uri] = asyncio.get_running_loop().call_later(delay, self._check, uri)

    def _cancel(self, uri: str) -> None:
        if timer := self._timers.pop(uri, None):
            timer.cancel()

    def _open(self, document: types.TextDocumentItem) -> None:
        self._check(document.uri)
        if document.uri in self._manifests():
            with collector_paused():
                read_manifest_at(document.text, 0)  # Warms the cache for completion.

    def _check(self, uri: str) -> None:
        """Checks a document that is new or edited, and those that depend on it."""
        in_use = self._catalogues()
        self._publish(uri)
        context = self._contexts[uri]
        is_catalogue = context is not None and context.kind == "catalogue"
        if is_catalogue or self._catalogues() != in_use or any(map(self._is_stale, self._contexts)):
            self._refresh()

    def _publish(self, uri: str, only_if_changed: bool = False) -> None:
        before = self._contexts.setdefault(uri, None)
        opened = self._opened(uri)
        context = opened.context if opened else None
        if only_if_changed and context == before and not self._is_stale(uri):
            return
        self._cancel(uri)
        self._contexts[uri] = context
        if context and context.problem and context.problem != (before and before.problem):
            message = f"waveplan: {context.problem}"
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        diagnostics: list[types.Diagnostic] = []
        if opened:
            own, positions = opened.analysis().diagnostics, opened.positions
            diagnostics += context_diagnostics(opened.context, positions)
            diagnostics += (protocol_diagnostic(each, uri, positions, self._client) for each in own)
        self._publish_closed()  # First, as a client may spell a catalogue's URI in another way.
        document = self.workspace.get_text_document(uri)
        self._send(uri, diagnostics, document.version if self._client.diagnostic_versions else None)

    def _publish_closed(self) -> None:
        """Shows the errors of the catalogues that are in use but not open, and clears old ones."""
        open_files = self._tree().open_texts
        broken = {
            Path(each.path).as_uri(): each
            for each in self._catalogues()
            if each.diagnostics and identity(each.path) not in open_files
        }
        for uri in self._closed.keys() - broken.keys() - self._contexts.keys():
            self._send(uri, [])
        for uri, file in broken.items():
            if file is not self._closed.get(uri):
                positions, errors = self._positions(file.text), file.diagnostics
                self._send(
                    uri, [protocol_diagnostic(e, uri, positions, self._client) for e in errors]
                )
        self._closed = broken

    def _send(
        self, uri: str, diagnostics: list[types.Diagnostic], version: int | None = None
    ) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self.text_document_publish_diagnostics(params)

    def _refresh(self) -> None:
        """Rechecks each document whose settings, catalogues or included files have changed."""
        for uri in list(self._contexts):
            self._publish(uri, only_if_changed=True)

    def _forget(self, uri: str) -> None:
        self._cancel(uri)
        self._analyses.pop(uri, None)
        self._contexts.pop(uri, None)
        self._send(uri, [])
        self._refresh()  # A catalogue's unsaved edits no longer count.
        self._publish_closed()

    def _watch_files(self) -> None:
        if self._client.watches_files:
            watchers = [types.FileSystemWatcher(pattern) for pattern in _WATCHED]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration(
                "files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options
            )
            self.client_register_capability(types.RegistrationParams([registration]))
