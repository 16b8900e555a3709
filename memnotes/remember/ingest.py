"""A conversation's way in: read, clean, store the turns, then learn from them."""

from __future__ import annotations

import datetime as dt
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from memnotes import places
from memnotes.errors import InputError, LLMAccessError, VaultError, WriteError
from memnotes.index.store import Index
from memnotes.model import ACTION_ROLE, WORK_FORMATS, Turn
from memnotes.notes.scope import Scope
from memnotes.remember.conversations import alignment, transcripts
from memnotes.remember.conversations.learn import Learner
from memnotes.remember.conversations.transcripts import Conversations, StoredConversation
from memnotes.remember.imported import Importer, Outcome
from memnotes.sources import read
from memnotes.sources.records import Conversation, Document, ForeignMemory, Message, Record, Skipped
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import from_iso, local_day
from memnotes.text.safe import storable
from memnotes.text.tokens import estimate_tokens
from memnotes.vault import actions, names
from memnotes.vault.project import Project, repository_of
from memnotes.vault.transcript import PURGED_TEXT, RETRACTED

if TYPE_CHECKING:
    from memnotes.llm.backend import Backend

# A file or folder, text of several lines, an open binary stream, or a plain transcript or message list in memory.
Source = str | Path | BinaryIO | Mapping[str, Any] | Sequence[Mapping[str, Any]]


@dataclass
class IngestReport:
    """Counts are of conversations, memories and documents. `written` lists the new notes.

    `tokens_to_read` estimates what a model would be sent of the new turns; `warnings` are its failures.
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
        if options.format not in (None, *read.FORMATS):
            raise InputError(
                f"there is no format {options.format!r}; the formats are {', '.join(read.FORMATS)}"
            )
        self.report = IngestReport()
        self._vault = index.vault
        self._scope = scope
        self._cleaner = cleaner
        self._backend = backend
        self._options = options
        self._conversations = Conversations(index)
        self._learner = Learner(self._conversations, cleaner, backend, upgrade=options.upgrade)
        self._importer = Importer(index, cleaner, dry_run=options.dry_run)
        self._projects: dict[tuple[str, str | None], Project] = {}

    def run(
        self, sources: Iterable[Source], progress: Callable[[int, int], None] | None
    ) -> IngestReport:
        """Progress is counted in files, and within one file in its records."""
        inputs = [found for source in sources for found in self._inputs(source)]
        done = 0
        for number, (name, records) in enumerate(inputs):
            for record in records:
                self._take(record, name)
                done += 1
                if progress:
                    progress(done, done + len(inputs) - number - 1)
                if self.report.stopped:
                    return self._finish()
        return self._finish()

    def upgrade_stored(self, progress: Callable[[int, int], None] | None) -> IngestReport:
        """Have the model read the transcripts that are already in the vault."""
        aliases = self._vault.layout.projects
        notes = self._conversations.index.read(
            lambda snapshot: snapshot.notes("transcript"), refresh=False
        )
        notes = [note for note in notes if self._scope.sees(note, aliases) and not note.forgotten]
        for done, stored in enumerate(self._conversations.look_up([note.id for note in notes]), 1):
            if not (self.report.stopped or stored.purged):
                self._count(Outcome("upgraded" if self._learn(stored) else "unchanged"), stored.id)
            if progress:
                progress(done, len(notes))
        return self._finish()

    def _inputs(self, source: Source) -> Iterator[tuple[str, Iterable[Record]]]:
        if isinstance(source, str) and "\n" in source:
            yield (
                "stdin",
                read.read_stream(
                    io.BytesIO(storable(source).encode()), "text", self._options.format
                ),
            )
        elif isinstance(source, str | Path):
            given = Path(source).expanduser()
            for found in read.find_files([given]):
                if isinstance(found, Skipped):
                    yield found.source, [found]
                elif (
                    places.is_within(str(found.resolve()), self._vault.root)
                    and found.suffix.lower() == ".md"
                ):
                    yield str(found), [Skipped(str(found), "it is already in the vault")]
                else:
                    yield (
                        str(found),
                        read.read_file(found, self._options.format, named=found == given),
                    )
        elif isinstance(source, Mapping | Sequence):
            yield "messages", [read.read_messages(source)]
        else:
            yield "stdin", read.read_stream(source, format=self._options.format)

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
            source = str(Path(name).resolve()) if name != "stdin" else None
            self._count(
                self._importer.document(
                    replace(record, date=record.date or self._options.date), self._scope, source
                ),
                name,
            )
        else:
            owners = (record.user or self._scope.user, record.agent or self._scope.agent)
            self._count(
                self._importer.memory(record, Scope(self._project(record.cwd, None), *owners)), name
            )

    def _store_conversation(self, conversation: Conversation, name: str) -> None:
        source = alignment.read_source(self._with_project_paths(conversation), self._cleaner)
        turns = source.turns
        if not turns:
            self._count(Outcome("nothing was said in it"), name)
            return
        with self._vault.writing():
            stored = self._identify(conversation, turns)
            if stored.purged or stored.forgotten:
                self._count(Outcome("it was purged" if stored.purged else "it was forgotten"), name)
                return
            outcome = self._store_turns(conversation, stored, source)
        used_model = bool(stored.transcript) and self._learn(stored)
        self._count(
            Outcome("upgraded") if used_model and outcome.state == "unchanged" else outcome, name
        )

    def _identify(self, conversation: Conversation, turns: Sequence[Turn]) -> StoredConversation:
        """Without an id, by the opening turns: a stored conversation that this one continues, or else a new one."""
        if conversation.id:
            return self._conversations.look_up(
                [transcripts.conversation_id(self._scope, conversation.id)]
            )[0]

        def named_by(count: int) -> str:
            return transcripts.conversation_id(self._scope, *(turn.id for turn in turns[:count]))

        length = alignment.opening_length(turns)
        candidates = self._conversations.look_up(
            [named_by(count) for count in range(length, 0, -1)]
        )
        while True:
            parting = {
                stored.id: self._parting(stored, turns, conversation.date or self._options.date)
                for stored in candidates
                if stored.exists
            }
            for stored in candidates:
                if stored.exists and parting[stored.id] is None:
                    return stored
            if not candidates[0].exists:
                return candidates[0]
            length = max(length, parting[candidates[0].id] or 0) + 1
            candidates = self._conversations.look_up(
                [names.derived_id(named_by(length), str(length))]
            )

    def _parting(
        self, stored: StoredConversation, turns: Sequence[Turn], began: dt.date | None
    ) -> int | None:
        """Where they part, or None if they are one. The very same words on another day are another conversation."""
        if not stored.transcript:
            return None
        file, old = transcripts.read_turns(self._vault, stored.transcript)
        is_same_text = [turn.id for turn in old] == [turn.id for turn in turns]
        if (
            is_same_text
            and began
            and file.info.date
            and local_day(from_iso(file.info.date)) != local_day(began)
        ):
            return len(turns)
        return alignment.first_difference(old, turns)

    def _store_turns(
        self, conversation: Conversation, stored: StoredConversation, source: alignment.SourceTurns
    ) -> Outcome:
        turns = source.turns
        began = conversation.date or turns[0].time or self._options.date or dt.date.today()
        path = stored.transcript or transcripts.transcript_path(self._vault, stored.id, began)
        file, old = (
            transcripts.read_turns(self._vault, path) if self._vault.exists(path) else (None, [])
        )
        if file and file.info.id != stored.id:
            path, file, old = f"{path.removesuffix('.md')}-{stored.id}.md", None, []
        rewound = alignment.turns_of(conversation.rewound, self._cleaner)
        new = alignment.additions(old, source, rewound, stored.purged_turns if old else ())
        if not self._options.actions:
            new = [turn for turn in new if turn.role != ACTION_ROLE]
        if conversation.forks_share_keys:
            marks = [turn for turn in new if turn.role == RETRACTED]
            new = marks + self._conversations.without_forked(
                stored.id, new[len(marks) :], self._scope
            )
        purged = stored.purged_turns
        if not (conversation.id or self._scope.user or self._scope.agent):
            # With no id to go by, this may be a purged conversation with a word changed somewhere.
            purged = purged | self._conversations.purged_anywhere.intersection(
                turn.id for turn in new
            )
        new = [
            turn._replace(text=PURGED_TEXT) if turn.text and turn.id in purged else turn
            for turn in new
        ]
        self.report.tokens_to_read += (
            sum(estimate_tokens(turn.text) for turn in new) if self._options.dry_run else 0
        )
        if not self._options.dry_run and new:
            if file:
                transcripts.append_turns(self._vault, path, new)
            else:
                scope = Scope(
                    self._project(conversation.cwd, conversation.remote),
                    self._scope.user,
                    self._scope.agent,
                )
                title = None if purged else self._cleaner.label(conversation.title)
                values = {
                    "id": stored.id,
                    "type": "transcript",
                    "title": title,
                    "created": began,
                    **scope.keys(),
                    **self._work_keys(conversation),
                }
                transcripts.create_transcript(
                    self._vault, path, {**values, "mn_format": conversation.format}, new
                )
        if not self._options.dry_run and file:
            transcripts.set_keys(self._vault, file, self._work_keys(conversation))
        stored.is_new = not file and not stored.session
        stored.transcript = path if self._vault.exists(path) else None
        return Outcome("unchanged" if not new else "grown" if file else "new", path)

    def _work_keys(self, conversation: Conversation) -> dict[str, str | None]:
        if conversation.format not in WORK_FORMATS:
            return {}
        return {
            actions.SESSION_KEY: self._cleaner.label(conversation.id),
            actions.BRANCH_KEY: self._cleaner.label(conversation.git_branch),
        }

    def _with_project_paths(self, conversation: Conversation) -> list[Message]:
        """Make the paths of edits relative to the project's root."""
        messages = list(conversation.messages)
        if conversation.cwd:
            root = repository_of(conversation.cwd) or conversation.cwd
            for place, message in enumerate(messages):
                if message.role == ACTION_ROLE and message.name == actions.EDIT:
                    path = message.text.removeprefix(root + "/")
                    messages[place] = replace(message, text=path)
        return messages

    def _learn(self, stored: StoredConversation) -> bool:
        """Returns whether a model read it, or in a dry run would."""
        if self._options.dry_run:
            unread = self._learner.unread_by_model(stored)
            self.report.tokens_to_read += sum(estimate_tokens(turn.text) for turn in unread)
            return bool(unread)
        result = self._learner.learn(stored)
        self.report.written += result.written
        if result.error:
            self.report.warnings.append(
                f"{stored.transcript}: {result.error}; the offline result is kept"
            )
            self.report.stopped = isinstance(result.error, LLMAccessError)
        return result.used_model

    def _project(self, folder: str | None, remote: str | None) -> Project | None:
        if self._scope.project or not folder:
            return self._scope.project
        if (folder, remote) not in self._projects:
            self._projects[folder, remote] = Project(folder, remote)
        return self._projects[folder, remote]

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
            self.report.input_tokens, self.report.output_tokens = (
                self._backend.input_tokens,
                self._backend.output_tokens,
            )
        return self.report


def _last_date(record: Conversation | Document | ForeignMemory) -> dt.date | None:
    times = (
        [message.time for message in record.messages] if isinstance(record, Conversation) else []
    )
    return next(filter(None, reversed(times)), record.date)
