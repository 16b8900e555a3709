"""Imports a batch: reads each source, stores what is new, and learns from it."""

from __future__ import annotations

import datetime as dt
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

from memnotes import places
from memnotes.errors import InputError, LLMAccessError, SettingsError, VaultError, WriteError
from memnotes.index.store import Index
from memnotes.model import ACTION_ROLE, WORK_FORMATS, OnProgress
from memnotes.notes.scope import Scope
from memnotes.notes.view import read_view
from memnotes.remember.conversations.folders import Folders
from memnotes.remember.conversations.learn import NOT_ENGLISH, Learner
from memnotes.remember.conversations.storing import Storer
from memnotes.remember.conversations.transcripts import Conversations, StoredConversation
from memnotes.remember.imported import Importer, Outcome
from memnotes.sources import read
from memnotes.sources.records import Conversation, Document, ForeignMemory, Record, Skipped
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import local_day
from memnotes.text.tokens import estimate_tokens

if TYPE_CHECKING:
    from memnotes.llm.backend import Backend

# A file or folder, text of several lines, an open file, or a transcript or a list of messages.
Source = str | os.PathLike[str] | BinaryIO | TextIO | Mapping[str, Any] | Sequence[Any]

_STREAM = "stdin"


@dataclass
class IngestReport:
    """What an import did. The counts are of conversations, memories and documents.

    `written` lists the new notes. In a dry run, `tokens_to_read` estimates what a model would be
    sent. `warnings` tells of what went in less well than it might, as when a model failed.
    """

    new: int = 0
    grown: int = 0
    updated: int = 0
    unchanged: int = 0
    upgraded: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    redacted: int = 0
    tokens_to_read: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    warnings: list[str] = field(default_factory=list)
    stopped: bool = False

    @property
    def failed(self) -> bool:
        return self.stopped or any(skipped.failed for skipped in self.skipped)


@dataclass(frozen=True)
class IngestOptions:
    format: str | None = None
    date: dt.date | None = None
    since: dt.date | None = None
    dry_run: bool = False
    upgrade: bool = False
    actions: bool = True
    exclude: tuple[str, ...] = ()


class Ingestion:
    """One batch. A bad file is reported, and the others still go in."""

    def __init__(
        self,
        index: Index,
        scope: Scope,
        cleaner: Cleaner,
        backend: Backend | None,
        options: IngestOptions,
    ) -> None:
        if options.upgrade and not backend:
            raise SettingsError(
                "an upgrade needs a model; choose one with --llm, or: memnotes config llm NAME"
            )
        if options.format not in (None, *read.FORMATS):
            raise InputError(
                f"there is no format {options.format!r}; the formats are {', '.join(read.FORMATS)}"
            )
        self.report = IngestReport()
        self.has_new_chats = False
        self._vault = index.vault
        self._scope = scope
        self._cleaner = cleaner
        self._backend = backend
        self._options = options
        self._conversations = Conversations(index)
        self._learner = Learner(self._conversations, cleaner, backend, upgrade=options.upgrade)
        self._importer = Importer(index, cleaner, dry_run=options.dry_run)
        self._folders = Folders(scope.project, index.vault.layout.projects, options.exclude)
        self._storer = Storer(
            self._conversations,
            scope,
            cleaner,
            self._folders,
            options.date,
            options.actions,
            options.dry_run,
        )

    def run(self, sources: Sequence[Source], progress: OnProgress | None) -> IngestReport:
        """Import the sources. `progress` gets the records done, and an estimate of the total."""
        with self._vault.flushing_in_bulk():
            if self._options.upgrade and not sources:
                self._upgrade_stored(progress)
            else:
                self._import(sources, progress)
            return self._finish()

    def _import(self, sources: Sequence[Source], progress: OnProgress | None) -> None:
        inputs = [found for source in sources for found in self._inputs(source)]
        done = 0
        for number, (name, records) in enumerate(inputs):
            for record in records:
                self._take(record, name)
                done += 1
                if progress:
                    progress(done, done + len(inputs) - number - 1)
                if self.report.stopped:
                    return

    def _upgrade_stored(self, progress: OnProgress | None) -> None:
        """Have the model read the transcripts that are already in the vault."""
        index = self._conversations.index
        notes = read_view(index, self._scope, lambda view: view.notes("transcript"), refresh=False)
        for done, stored in enumerate(self._conversations.look_up([note.id for note in notes]), 1):
            if not (self.report.stopped or stored.purged):
                used_model = self._learn(stored)
                self._count(Outcome("upgraded" if used_model else "unchanged"), stored.id)
            if progress:
                progress(done, len(notes))

    def _inputs(self, source: Source) -> Iterator[tuple[str, Iterable[Record]]]:
        """Yield a name and the records for each file that a source stands for."""
        format = self._options.format
        if isinstance(source, str) and "\n" in source:
            yield _STREAM, read.read_stream(io.StringIO(source), "text", format)
        elif isinstance(source, str | os.PathLike):
            yield from self._files(Path(source).expanduser())
        elif isinstance(source, Mapping | Sequence):
            yield "messages", [read.read_messages(source)]
        elif hasattr(source, "read"):
            path = getattr(source, "name", None)
            name = path if isinstance(path, str) and os.path.isfile(path) else _STREAM
            yield name, read.read_stream(source, name, format)
        else:
            raise InputError(
                f"a {type(source).__name__} cannot be imported; "
                "give a path, an open file or a list of messages"
            )

    def _files(self, given: Path) -> Iterator[tuple[str, Iterable[Record]]]:
        for found in read.find_files([given]):
            if isinstance(found, Skipped):
                yield found.source, [found]
                continue
            is_in_vault = places.is_within(str(found.resolve()), self._vault.root)
            if is_in_vault and found.suffix.lower() == ".md":
                yield str(found), [Skipped(str(found), "it is already in the vault")]
            else:
                yield str(found), read.read_file(found, self._options.format, named=found == given)

    def _take(self, record: Record, name: str) -> None:
        since = self._options.since
        if isinstance(record, Skipped):
            self.report.skipped.append(record)
        elif since and (last := _last_date(record)) and local_day(last) < local_day(since):
            self.report.skipped.append(Skipped(name, f"it is from before {local_day(since)}"))
        else:
            try:
                self._store(record, name)
            except VaultError as error:
                self.report.skipped.append(Skipped(name, str(error), failed=True))
                # A full or read-only disk would fail every later file too.
                self.report.stopped = isinstance(error, WriteError)

    def _store(self, record: Conversation | Document | ForeignMemory, name: str) -> None:
        if isinstance(record, Conversation):
            self._store_conversation(record, name)
        elif isinstance(record, Document):
            path = str(Path(name).resolve()) if name != _STREAM else None
            document = replace(record, date=record.date or self._options.date)
            self._count(self._importer.document(document, self._scope, path), name)
        else:
            user, agent = record.user or self._scope.user, record.agent or self._scope.agent
            scope = Scope(self._folders.project(record.cwd), user, agent)
            self._count(self._importer.memory(record, scope), name)

    def _store_conversation(self, conversation: Conversation, name: str) -> None:
        for outcome, stored, added in self._storer.store(conversation):
            if self._options.dry_run:
                spoken = [turn for turn in added if turn.role != ACTION_ROLE]
                self.report.tokens_to_read += sum(estimate_tokens(turn.text) for turn in spoken)
            elif added and conversation.format not in WORK_FORMATS:
                self.has_new_chats = True
            used_model = bool(stored and stored.transcript and self._learn(stored))
            is_upgrade = used_model and outcome.state == "unchanged"
            self._count(Outcome("upgraded") if is_upgrade else outcome, name)
        if count := conversation.not_understood:
            reason = f"{count:,} of its tool calls could not be understood"
            self.report.skipped.append(Skipped(name, reason))

    def _learn(self, stored: StoredConversation) -> bool:
        """Learn from a conversation, and tell whether a model read it, or in a dry run would."""
        if self._options.dry_run:
            unread = self._learner.unread_by_model(stored)
            self.report.tokens_to_read += sum(estimate_tokens(turn.text) for turn in unread)
            return bool(unread)
        result = self._learner.learn(stored)
        self.report.written += result.written
        if result.not_english and NOT_ENGLISH not in self.report.warnings:
            self.report.warnings.append(NOT_ENGLISH)
        if result.error:
            self.report.warnings.append(
                f"{stored.transcript}: {result.error}; the offline result is kept"
            )
            self.report.stopped = isinstance(result.error, LLMAccessError)
        return result.used_model

    def _count(self, outcome: Outcome, name: str) -> None:
        if outcome.state in ("new", "grown", "updated", "upgraded", "unchanged"):
            setattr(self.report, outcome.state, getattr(self.report, outcome.state) + 1)
        else:
            self.report.skipped.append(Skipped(name, outcome.state))
        if outcome.state == "new" and outcome.path and not self._options.dry_run:
            self.report.written.append(outcome.path)

    def _finish(self) -> IngestReport:
        self._importer.close()
        self.report.redacted = self._cleaner.redacted
        if self._backend:
            self.report.input_tokens = self._backend.input_tokens
            self.report.output_tokens = self._backend.output_tokens
        return self.report


def _last_date(record: Conversation | Document | ForeignMemory) -> dt.date | None:
    messages = record.messages if isinstance(record, Conversation) else ()
    times = (message.time for message in reversed(messages) if message.time)
    return next(times, record.date)
