"""A conversation in progress: a transcript that is still growing."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memnotes.errors import InputError, VaultError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.llm import shapes
from memnotes.llm.choice import Model, chosen_backend
from memnotes.llm.shapes import Message
from memnotes.model import SPOKEN_ROLES, Context, Turn
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.remember.conversations import session, transcripts
from memnotes.settings import Settings
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import instant
from memnotes.text.redact import Redactor
from memnotes.text.safe import storable
from memnotes.threads import parts, storage, thinking
from memnotes.threads.echoes import KnownSecrets
from memnotes.threads.messages import checked, cleaning, from_langchain, rewritten
from memnotes.threads.steps import StoredMessage
from memnotes.threads.window import Window
from memnotes.threads.withholding import Withholding
from memnotes.vault import transcript
from memnotes.vault.note import NoteFile

_LONGEST_ID = 1000
# Roles of turns that are not messages. A summary's name is the key of what it covers.
_SUMMARY_ROLE = "summary"
_CLOSED_ROLE = "closed"
_KEY_PREFIX = "of-"


@dataclass(frozen=True)
class ThreadInfo:
    """A thread in a listing. `updated` is when its last message was added."""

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
    """A conversation in progress, from `Memory.thread`. Each user and agent has their own."""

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
        self.redacted = 0
        """How many secrets this object has removed from messages."""
        self._index = index
        self._vault = index.vault
        self._scope = scope
        self._settings = settings
        self._recall = recall
        self._cleaner = Cleaner(settings.redact)
        label = storable(Redactor(settings.redact).clean(id))
        self._parts = parts.ThreadParts(id, label, index, scope)
        self._left_out: frozenset[str] = frozenset()
        self._requests = thinking.RequestLog()
        # Recalled notes are never stored, but a model that fetched some with a tool must read them.
        self._unstored: dict[str, Message] = {}
        # The context given in the turn under way, by the query and the budget that asked for it.
        self._contexts: dict[tuple[str | None, int | None], Context] = {}

    @property
    def path(self) -> str | None:
        """The path of its latest transcript, or None before the first message."""
        return self._parts.latest_path()

    def append(self, message: str | Any, role: str = "user") -> None:
        """Add text in a `role`, or a whole message of Anthropic's, OpenAI's or LangChain's.

        It is on disk, without its secrets, when this returns.
        """
        if isinstance(message, str | list):
            message = {"role": role, "content": message}
        self.extend([message])

    def extend(self, messages: Iterable[Any]) -> None:
        """Add several whole messages. If one is invalid, none is added."""
        given = [checked(part) for message in messages for part in from_langchain(message)]
        if not given:
            return
        with self._vault.writing():
            secrets = KnownSecrets(self._parts.turns(), self._settings.redact)
            redacted_before = self._cleaner.redacted
            clean = cleaning(secrets.also_removed_by(self._cleaner.text))
            turns: list[Turn] = []
            last_turn_ids = []
            for message in given:
                request = None if turns else self._requests.last
                turns += storage.turns_of(rewritten(message, clean), request)
                last_turn_ids.append(turns[-1].id)
            self._parts.add_messages([*secrets.new_turns(), *turns])
        self.redacted += self._cleaner.redacted - redacted_before + secrets.count
        self._requests.last = None
        for message, turn_id in zip(given, last_turn_ids, strict=True):
            self._track_turn(message, turn_id, secrets)

    def messages(self) -> list[Message]:
        """Return every message in the shape it was given, less secrets and what was forgotten."""
        _, stored = self._read()
        return [item.message for item in stored]

    def window(
        self, budget: int, strategy: str = "hybrid", *, last: int = 20, llm: Model = None
    ) -> Window:
        """Return as much as fits in `budget` tokens.

        `full` keeps all, `trim` drops the oldest, and `sliding` keeps at most the `last` messages.
        `summary` folds all but the latest exchange into a summary, and `hybrid` folds the oldest
        once 65% of the budget is used. Raises BudgetError if the system prompt and the latest
        exchange do not fit.
        """
        from memnotes.threads.fitting import fit
        from memnotes.threads.folding import RollingSummariser

        turns, stored = self._read()
        for number, item in enumerate(stored):
            if item.turns[-1] in self._unstored:
                stored[number] = item._replace(message=self._unstored[item.turns[-1]])
        summariser = RollingSummariser(chosen_backend(self._settings, llm), self._cleaner)
        window, fold = fit(stored, budget, strategy, last, _summaries(turns), summariser)
        if fold:
            with self._vault.writing():
                # A purge may have come while the model wrote. Its text must not be stored again.
                if self._parts.turns()[: len(turns)] == turns:
                    name = _KEY_PREFIX + fold.key
                    self._parts.add_mark(storage.new_turn(_SUMMARY_ROLE, fold.text, name))
        self._left_out = frozenset(turn.id for turn in turns) - window.turns
        return replace(window, warnings=tuple(summariser.warnings), _log=self._requests)

    def context(self, query: str | None = None, *, budget: int | None = None) -> Context:
        """Return long-term context for `query`, or else for the user's last message.

        Of this thread, it recalls only what the last call of `window` on this object left out.
        While a tool loop with thinking is under way, it stays as it was when the loop began.
        """
        turns = self._parts.turns()
        if (query, budget) in self._contexts and _is_in_thinking_loop(turns):
            return self._contexts[query, budget]
        asks = [turn.text for turn in turns if turn.role == "user" and not turn.is_json]
        prompt = asks[-1] if query is None and asks else query
        given = {turn.id for turn in turns} - self._left_out
        given |= {session.session_id(file.conversation) for file in self._parts.files()}
        context = self._recall(prompt, budget=budget, fill=False, exclude=given)
        self._contexts[query, budget] = context
        return context

    def learn(self, *, llm: Model = None) -> Learned:
        """Summarise the thread so far and extract its facts, and leave it open."""
        from memnotes.remember.conversations.learn import Learner

        files = self._parts.files(afresh=True)
        if not files:
            raise InputError(
                f"there is no thread {self.id!r} in this scope; `memnotes thread list` shows them"
            )
        backend = chosen_backend(self._settings, llm)
        conversations = transcripts.Conversations(self._index)
        learner = Learner(conversations, self._cleaner, backend, upgrade=True)
        written, warnings = [], []
        for file in files:
            (stored,) = conversations.look_up([file.conversation])
            stored.transcript = file.path
            result = learner.learn(stored)
            written += result.written
            if result.error:
                warnings.append(f"{result.error}; the offline result is kept")
        tokens = (backend.input_tokens, backend.output_tokens) if backend else (0, 0)
        return Learned(tuple(written), tuple(warnings), *tokens)

    def close(self, *, llm: Model = None) -> Learned:
        """Do what `learn` does, and mark the thread as closed. A later message opens it again."""
        turns = self._parts.turns()
        learned = self.learn(llm=llm)
        with self._vault.writing():
            if not _is_closed(turns) and self._parts.turns() == turns:
                self._parts.add_mark(storage.new_turn(_CLOSED_ROLE))
        return learned

    def _track_turn(self, message: Message, turn_id: str, secrets: KnownSecrets) -> None:
        """Update the cached context and the unstored tool results, which last for one turn."""
        if thinking.starts_turn(message):
            self._contexts.clear()
            if message["role"] == "user":
                self._unstored.clear()
        elif shapes.results_in(message) and "memnotes" in str(message):
            redact = secrets.also_removed_by(Redactor(self._settings.redact).clean)
            self._unstored[turn_id] = rewritten(message, cleaning(redact))

    def _read(self) -> tuple[list[Turn], list[StoredMessage]]:
        """Return every turn, and the messages in them without what was forgotten."""

        def look_up(snapshot: Snapshot) -> Withholding | None:
            conversations = {file.conversation for file in self._parts.find(snapshot)}
            # A window holds the parts of every project, so it withholds for every project.
            view = View(self._vault, snapshot, self._scope.without_project())
            return Withholding(view, conversations) if conversations else None

        withholding = self._index.read(look_up)
        if withholding is None:
            return [], []
        turns = self._parts.turns()
        return turns, withholding.messages(turns)


def list_threads(view: View) -> list[ThreadInfo]:
    """Return the caller's own threads, the latest first."""
    threads: dict[str, list[NoteFile]] = {}
    for note in view.notes("transcript"):
        if (note.user, note.agent) != (view.scope.user, view.scope.agent):
            continue
        try:
            data = view.vault.read(note.path)
            if parts.THREAD_KEY.encode() not in data:
                continue
            file = NoteFile(note.path, data, view.vault.layout)
        except VaultError:
            continue
        if isinstance(file.values.get(parts.THREAD_KEY), str):
            threads.setdefault(file.text(parts.FIRST_PART_KEY) or note.id, []).append(file)
    found = [_describe(sorted(files, key=_part_number)) for files in threads.values()]
    return sorted(found, key=lambda info: (-instant(info.updated) if info.updated else 0, info.id))


def _part_number(file: NoteFile) -> int:
    number = file.text(parts.PART_KEY) or ""
    return int(number) if number.isdecimal() else 0


def _describe(files: Sequence[NoteFile]) -> ThreadInfo:
    turns = parts.merged(transcript.parse_turns(file.body) for file in files)
    times = [turn.time for turn in turns if turn.role in SPOKEN_ROLES]
    latest = files[-1]
    return ThreadInfo(
        id=latest.values[parts.THREAD_KEY],
        path=latest.path,
        messages=len(storage.messages_of(turns)),
        updated=times[-1] if times else None,
        closed=_is_closed(turns),
        project=latest.info.project,
    )


def _summaries(turns: Sequence[Turn]) -> dict[str, str]:
    """Return the stored summaries by their keys."""
    return {
        (turn.name or "").removeprefix(_KEY_PREFIX): turn.text
        for turn in turns
        if turn.role == _SUMMARY_ROLE and turn.text != transcript.PURGED_TEXT
    }


def _is_in_thinking_loop(turns: Sequence[Turn]) -> bool:
    """Tell whether the model has thought in this turn, and is still to give its answer."""
    stored = thinking.without_finished_thinking(storage.messages_of(turns))
    if not any(thinking.has_thinking(item.message) for item in stored):
        return False
    last = stored[-1].message
    return bool(shapes.calls_in(last) or shapes.results_in(last))


def _is_closed(turns: Sequence[Turn]) -> bool:
    roles = [turn.role for turn in turns if turn.role != _SUMMARY_ROLE]
    return roles[-1:] == [_CLOSED_ROLE]
