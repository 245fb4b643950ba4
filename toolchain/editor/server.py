"""The language server. Its own thread only passes messages: another reads syntax, and a process elaborates."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from pairc.compiler.editing import Analysis, Meaning
from pairc.isa import Diagnostic, PaircError

from .messages import Translator
from .questions import Snapshot
from .worker import Worker, WorkerFailed

# A text is checked once no key has been pressed for so long.
PAUSE_SECONDS = 0.2
# A question waits so long for types, and is then answered from the syntax alone.
PATIENCE_SECONDS = 15

Answer = TypeVar("Answer")


@dataclass
class _Document:
    """`reads` has the files on which its last analysis depended."""

    uri: str
    path: Path
    text: str = ""
    version: int = 0
    reads: set[Path] = field(default_factory=set)
    publishing: asyncio.Task[None] | None = None
    analysis: asyncio.Task[Analysis] | None = None

    def forget(self) -> None:
        for task in (self.publishing, self.analysis):
            if task:
                task.cancel()
        self.publishing = self.analysis = None


class _Session:
    def __init__(self, server: LanguageServer, machine: str | None) -> None:
        self._server = server
        self._machine = machine
        self._documents: dict[str, _Document] = {}
        self._reader = ThreadPoolExecutor(1)
        self._worker = Worker()

    # What the editor tells.

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        uri = params.text_document.uri
        # A text that has no file yet is taken to lie in the current folder.
        name = to_fs_path(uri) if uri.startswith("file:") else re.sub(r"\W", "_", uri) + ".pair"
        self._documents[uri] = _Document(uri, Path(name or "").resolve())
        self.changed(params)

    def changed(self, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
        if document := self._documents.get(params.text_document.uri):
            text = self._server.workspace.get_text_document(document.uri).source
            # A space in the place of a byte-order mark keeps the columns.
            document.text = re.sub("\r\n?", "\n", re.sub("^\ufeff", " ", text))
            document.version = params.text_document.version
            self._check(document, *(each for each in self._documents.values() if document.path in each.reads))

    def saved(self, params: types.DidSaveTextDocumentParams) -> None:
        """The file may be new, or others may have changed on the disk."""
        self._check(*self._documents.values())

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._documents.pop(params.text_document.uri, None):
            document.forget()
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, []))
            self._check(*(each for each in self._documents.values() if document.path in each.reads))

    async def shut_down(self, params: None) -> None:
        for document in self._documents.values():
            document.forget()
        await self._worker.stop()

    # What the editor asks.

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        found = await self._meaning(params)
        if found is None:
            return None
        meaning, translator = found
        return translator.hover(meaning, translator.place(params.position)[0])

    async def definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        found = await self._meaning(params)
        if found is None:
            return None
        meaning, translator = found
        return [translator.location(symbol.location) for symbol in meaning.symbols if symbol.location] or None

    async def completion(self, params: types.CompletionParams) -> list[types.CompletionItem] | None:
        if not (document := self._documents.get(params.text_document.uri)):
            return None
        snapshot, translator = self._moment(document)
        cursor, symbols = await self._read(partial(snapshot.completions, *translator.place(params.position)))
        if symbols is None:
            try:
                symbols = await asyncio.wait_for(self._worker.call(partial(snapshot.members, cursor)), PATIENCE_SECONDS)
            except (TimeoutError, WorkerFailed):
                return None
        typed = translator.span(cursor.line, cursor.column, len(cursor.word))
        return [translator.completion(symbol, rank, typed) for rank, symbol in enumerate(symbols)]

    async def formatting(self, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
        """A text with a syntax error is left alone. Its diagnostics say why."""
        if not (document := self._documents.get(params.text_document.uri)):
            return None
        snapshot, translator = self._moment(document)
        source = self._server.workspace.get_text_document(document.uri).source
        try:
            text = await self._read(snapshot.formatted)
        except PaircError as error:
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, str(error)))
            return None
        if text is None or text == snapshot.text:
            return None
        return [types.TextEdit(translator.whole(), text.replace("\n", "\r\n") if "\r\n" in source else text)]

    # The work.

    def _moment(self, document: _Document) -> tuple[Snapshot, Translator]:
        documents = [*self._documents.values(), document]
        texts, uris = {each.path: each.text for each in documents}, {each.path: each.uri for each in documents}
        codec = self._server.workspace.position_codec
        return Snapshot(document.path, texts, self._machine), Translator(codec, document.path, texts, uris)

    async def _read(self, question: Callable[[], Answer]) -> Answer:
        return await asyncio.get_running_loop().run_in_executor(self._reader, question)

    def _check(self, *documents: _Document) -> None:
        for document in documents:
            document.forget()
            document.publishing = asyncio.create_task(self._publish(document))

    async def _publish(self, document: _Document) -> None:
        """Like the compiler, it tells of syntax errors alone while there are any."""
        await asyncio.sleep(PAUSE_SECONDS)
        snapshot, translator = self._moment(document)
        errors = await self._read(snapshot.syntax_errors)
        analysis = Analysis(list(errors)) if errors else await asyncio.shield(self._analysis(document))
        diagnostics = [translator.diagnostic(each, types.DiagnosticSeverity.Error) for each in analysis.errors]
        diagnostics += [translator.diagnostic(each, types.DiagnosticSeverity.Warning) for each in analysis.warnings]
        params = types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
        self._server.text_document_publish_diagnostics(params)

    def _analysis(self, document: _Document) -> asyncio.Task[Analysis]:
        async def analyse(snapshot: Snapshot) -> Analysis:
            try:
                analysis, document.reads = await self._worker.call(snapshot.analysis)
            except WorkerFailed as failure:
                return Analysis(warnings=[Diagnostic(f"this file is not checked, since {failure}")])
            return analysis

        if document.analysis is None:
            document.analysis = asyncio.create_task(analyse(self._moment(document)[0]))
        return document.analysis

    async def _meaning(self, params: types.HoverParams | types.DefinitionParams) -> tuple[Meaning, Translator] | None:
        if not (document := self._documents.get(params.text_document.uri)):
            return None
        snapshot, translator = self._moment(document)
        await asyncio.wait([task := self._analysis(document)], timeout=PATIENCE_SECONDS)
        analysis = task.result() if task.done() and not task.cancelled() else Analysis()
        meaning = await self._read(partial(snapshot.meaning, *translator.place(params.position), analysis))
        return (meaning, translator) if meaning else None


def serve(machine: str | None) -> None:
    """On standard input and output, until the editor ends it."""
    # Whole texts, since pygls would apply a change to lines that also end at a form feed.
    server = LanguageServer("pairc", version("pairc"), types.TextDocumentSyncKind.Full)
    session = _Session(server, machine)
    features: dict[str, Callable[..., object]] = {
        types.TEXT_DOCUMENT_DID_OPEN: session.opened,
        types.TEXT_DOCUMENT_DID_CHANGE: session.changed,
        types.TEXT_DOCUMENT_DID_SAVE: session.saved,
        types.TEXT_DOCUMENT_DID_CLOSE: session.closed,
        types.SHUTDOWN: session.shut_down,
        types.TEXT_DOCUMENT_HOVER: session.hover,
        types.TEXT_DOCUMENT_DEFINITION: session.definition,
        types.TEXT_DOCUMENT_COMPLETION: session.completion,
        types.TEXT_DOCUMENT_FORMATTING: session.formatting,
    }
    options = {types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(trigger_characters=[".", "@"])}
    for name, handler in features.items():
        # pygls sets attributes on a handler, which a bound method does not allow.
        server.feature(name, options.get(name))(partial(handler))
    server.start_io()
