"""A conversation in progress: a transcript that is still growing."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from memnotes.errors import InputError, VaultError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.llm import shapes
from memnotes.llm.choice import chosen_backend
from memnotes.llm.shapes import Message
from memnotes.model import SPOKEN_ROLES, Context, Turn
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.remember.conversations import session, transcripts
from memnotes.settings import Settings
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import instant, now
from memnotes.text.redact import Redactor
from memnotes.text.safe import storable
from memnotes.threads import storage
from memnotes.threads.window import StoredMessage, Window, fit
from memnotes.threads.withholding import Withholding
from memnotes.vault import names, transcript
from memnotes.vault.note import NoteFile

_ID_KEY = "mn_thread"
_LONGEST_ID = 1000
# Roles of turns that are not messages. A summary's name is the key of what it covers.
_SUMMARY, _CLOSED = "summary", "closed"
_KEY_PREFIX = "of-"


@dataclass(frozen=True)
class ThreadInfo:
    """`updated` is when its last message was added."""

    id: str
    path: str
    messages: int
    updated: dt.date | None
    closed: bool
    project: str | None = None


@dataclass(frozen=True)
class Learned:
    """`written` lists the new notes. `warnings` says why a model's reading was not used."""

    written: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0


class Thread:
    """Get one from `Memory.thread`. It begins with its first message; each user and agent has their own."""

    def __init__(
        self,
        id: str,
        index: Index,
        scope: Scope,
        settings: Settings,
        recall: Callable[..., Context],
    ) -> None:
        if not isinstance(id, str) or not id.strip() or len(id) > _LONGEST_ID:
            raise InputError(f"a thread's id must be text of 1 to {_LONGEST_ID:,} characters")
        self.id = id
        self._index = index
        self._vault = index.vault
        self._scope = scope
        self._settings = settings
        self._recall = recall
        self._cleaner = Cleaner(settings.redact)
        self._conversation = transcripts.conversation_id(scope, "thread", id)
        self._paths: list[str] = []
        self._left_out: frozenset[str] = frozenset()
        # Recalled notes are never stored, yet a model that fetched some with a tool must get to read them.
        self._unstored: dict[str, Message] = {}
        self.redacted = 0
        """How many secrets this object has removed from messages."""

    @property
    def path(self) -> str | None:
        """Its transcript, or None before the first message."""
        return next(reversed(self._files()), None)

    def append(self, message: str | Any, role: str = "user") -> None:
        """Add text in a `role`, or a whole message: Anthropic's or OpenAI's, as a dict or as the SDK returned it.

        It is on disk, without its secrets, when this returns.
        """
        self.extend(
            [{"role": role, "content": message} if isinstance(message, str | list) else message]
        )

    def extend(self, messages: Iterable[Any]) -> None:
        """Add several whole messages: all of them, or if one is invalid, none."""
        checked = list(map(storage.checked, messages))
        before = self._cleaner.redacted
        clean = storage.cleaning(self._cleaner.text)
        turns = [storage.turns_of(storage.rewritten(message, clean)) for message in checked]
        self._write([turn for stored in turns for turn in stored])
        self.redacted += self._cleaner.redacted - before
        for message, stored in zip(checked, turns, strict=True):
            if shapes.results_in(message) and "memnotes" in str(message):
                redact = storage.cleaning(Redactor(self._settings.redact).clean)
                self._unstored[stored[-1].id] = storage.rewritten(message, redact)
            elif message["role"] == "user" and not shapes.results_in(message):
                self._unstored.clear()

    def messages(self) -> list[Message]:
        """Every message in the shape it was given, less secrets and whatever was forgotten."""
        return [said.message for said in self._read()[1]]

    def window(
        self, budget: int, strategy: str = "hybrid", *, last: int = 20, llm: str | None = None
    ) -> Window:
        """As much as fits in `budget` tokens. Raises BudgetError if the system prompt and latest exchange do not.

        `full` keeps all, `trim` drops the oldest, `sliding` keeps at most the `last` messages, `summary` folds
        all but the latest exchange into a summary, and `hybrid` folds the oldest once 65% of the budget is used.
        """
        from memnotes.threads.folding import RollingSummariser

        turns, said = self._read()
        said = [
            item._replace(message=self._unstored.get(item.turns[-1], item.message)) for item in said
        ]
        summaries = (
            turn for turn in turns if turn.role == _SUMMARY and turn.text != transcript.PURGED_TEXT
        )
        folds = {(turn.name or "").removeprefix(_KEY_PREFIX): turn.text for turn in summaries}
        summariser = RollingSummariser(chosen_backend(self._settings, llm), self._cleaner)
        window, fold = fit(said, budget, strategy, last, folds, summariser)
        if fold:
            with self._vault.writing():
                # A purge may have come while the model wrote, and its text must not be stored again.
                if self._turns()[: len(turns)] == turns:
                    self._write([_mark(_SUMMARY, fold.text, _KEY_PREFIX + fold.key)])
        self._left_out = frozenset(turn.id for turn in turns) - window.turns
        return replace(window, warnings=tuple(summariser.warnings))

    def context(self, query: str | None = None, *, budget: int | None = None) -> Context:
        """Long-term context for the user's last message, or for `query`, that does not repeat the window.

        Of this thread, it recalls only what the last call of `window` on this object left out.
        """
        turns = self._turns()
        if query is None:
            query = next(
                (turn.text for turn in reversed(turns) if turn.role == "user" and not turn.is_json),
                None,
            )
        given = {turn.id for turn in turns} - self._left_out | {
            session.session_id(self._conversation)
        }
        return self._recall(query, budget=budget, fill=False, exclude=given)

    def learn(self, *, llm: str | None = None) -> Learned:
        """Summarise the thread so far and extract its facts, and leave it open."""
        from memnotes.remember.conversations.learn import Learner

        if not (paths := self._files(afresh=True)):
            raise InputError(
                f"there is no thread {self.id!r} in this scope; `memnotes thread list` shows them"
            )
        backend = chosen_backend(self._settings, llm)
        conversations = transcripts.Conversations(self._index)
        learner = Learner(conversations, self._cleaner, backend, upgrade=True)
        (stored,) = conversations.look_up([self._conversation])
        results = []
        for stored.transcript in paths:
            results.append(learner.learn(stored))
        return Learned(
            tuple(path for result in results for path in result.written),
            tuple(
                f"{result.error}; the offline result is kept" for result in results if result.error
            ),
            *((backend.input_tokens, backend.output_tokens) if backend else (0, 0)),
        )

    def close(self, *, llm: str | None = None) -> Learned:
        """`learn`, and mark the thread as closed. A later message opens it again."""
        turns = self._turns()
        learned = self.learn(llm=llm)
        with self._vault.writing():
            if not _is_closed(turns) and self._turns() == turns:
                self._write([_mark(_CLOSED)])
        return learned

    def _files(self, *, afresh: bool = False) -> list[str]:
        """Usually one; two machines that began the thread on different days made one each.

        The vault is scanned only when the thread is not where it was last seen.
        """
        if not afresh and not self._paths:
            self._paths = self._index.read(partial(self._look_up, strict=False), refresh=False)
        if afresh or not (self._paths and all(map(self._vault.exists, self._paths))):
            self._paths = self._index.read(self._look_up)
        return self._paths

    def _look_up(self, snapshot: Snapshot, strict: bool = True) -> list[str]:
        notes = [
            note for note in snapshot.notes_with_id(self._conversation) if note.type == "transcript"
        ]
        is_purged = View(self._vault, snapshot, self._scope).is_purged(self._conversation)
        paths = [] if is_purged else [note.path for note in notes if not note.forgotten]
        if strict and is_purged:
            raise InputError(f"the thread {self.id!r} was purged; use another id")
        if strict and notes and not paths:
            raise InputError(
                f"the thread {self.id!r} was forgotten; use another id, or restore {notes[0].path}"
            )
        return paths

    def _turns(self) -> list[Turn]:
        return _merged([transcripts.read_turns(self._vault, path)[1] for path in self._files()])

    def _read(self) -> tuple[list[Turn], list[StoredMessage]]:
        def look_up(snapshot: Snapshot) -> tuple[list[str], Withholding]:
            return self._look_up(snapshot), Withholding(
                View(self._vault, snapshot, self._scope), self._conversation
            )

        self._paths, withholding = self._index.read(look_up)
        turns = self._turns() if self._paths else []
        return turns, withholding.messages(turns)

    def _write(self, turns: Sequence[Turn]) -> None:
        if not turns:
            return
        with self._vault.writing():
            if path := self.path:
                transcripts.append_turns(self._vault, path, turns)
                return
            began = now()
            name = storable(Redactor(self._settings.redact).clean(self.id))
            values = {
                "id": self._conversation,
                "type": "transcript",
                "created": began,
                **self._scope.keys(),
            }
            path = transcripts.transcript_path(self._vault, self._conversation, began)
            if self._vault.exists(path):
                path = f"{path.removesuffix('.md')}-{self._conversation}.md"
            transcripts.create_transcript(self._vault, path, {**values, _ID_KEY: name}, turns)
            self._paths = [path]


def list_threads(view: View) -> list[ThreadInfo]:
    """The caller's own threads, the latest first."""
    files: dict[str, list[NoteFile]] = {}
    for note in view.notes("transcript"):
        with suppress(VaultError):
            is_own = (note.user, note.agent) == (view.scope.user, view.scope.agent)
            if is_own and _ID_KEY.encode() in (data := view.vault.read(note.path)):
                files.setdefault(note.id, []).append(NoteFile(note.path, data, view.vault.layout))
    found = [
        _describe(copies)
        for copies in files.values()
        if isinstance(copies[-1].values.get(_ID_KEY), str)
    ]
    return sorted(found, key=lambda info: (-instant(info.updated) if info.updated else 0, info.id))


def _describe(copies: Sequence[NoteFile]) -> ThreadInfo:
    turns = _merged([transcript.parse_turns(file.body) for file in copies])
    updated = next((turn.time for turn in reversed(turns) if turn.role in SPOKEN_ROLES), None)
    count, file = len(storage.messages_of(turns)), copies[-1]
    return ThreadInfo(
        file.values[_ID_KEY], file.path, count, updated, _is_closed(turns), file.info.project
    )


def _merged(copies: Iterable[Sequence[Turn]]) -> list[Turn]:
    return transcript.live_turns(
        {(turn.id, turn.role): turn for turns in copies for turn in turns}.values()
    )


def _is_closed(turns: Sequence[Turn]) -> bool:
    return next((turn.role for turn in reversed(turns) if turn.role != _SUMMARY), None) == _CLOSED


def _mark(role: str, text: str = "", name: str | None = None) -> Turn:
    return Turn(names.random_id()[: transcript.TURN_ID_LENGTH], role, text, name, now())
