"""Reading a stored transcript, and writing its facts and its session note.

The session note is written last, so that a run that breaks off reads the conversation again.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from memnotes.errors import LLMError
from memnotes.model import SPOKEN_ROLES, NoteInfo, Turn
from memnotes.notes.clauses import has_words
from memnotes.notes.scope import Scope
from memnotes.notes.traces import Traces
from memnotes.notes.view import View, read_view
from memnotes.remember.conversations import session
from memnotes.remember.conversations.learn_facts import FactWriter
from memnotes.remember.conversations.learn_rules import RECURS_KEY, RecurringRules
from memnotes.remember.conversations.session import Progress
from memnotes.remember.conversations.transcripts import (
    Conversations,
    StoredConversation,
    read_turns,
)
from memnotes.remember.extract.offline import extract, is_in_another_language
from memnotes.remember.findings import Statement, StoredFact, Summary
from memnotes.remember.known import StoredFacts
from memnotes.remember.summarise.chat import summarise
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import from_iso
from memnotes.vault import names, transcript
from memnotes.vault.note import NoteFile
from memnotes.vault.project import Project

if TYPE_CHECKING:
    from memnotes.llm.backend import Backend

NOT_ENGLISH = (
    "facts are picked offline from English only; other languages are stored and searched all the "
    "same. To have a model pick their facts, run: memnotes ingest --upgrade --llm BACKEND"
)
_SHOWN_TO_MODEL_PER_TEXT = 4


@dataclass
class LearningResult:
    """The notes that reading a conversation wrote.

    `error` is why the model's reading was not used. `not_english` says that the conversation was
    read offline, and is in a language from which that picks no facts.
    """

    written: list[str] = field(default_factory=list)
    used_model: bool = False
    error: LLMError | None = None
    not_english: bool = False


class _Findings(NamedTuple):
    """What a reading found. With no summary, the one in the session note stays."""

    summary: Summary | None
    statements: list[Statement]
    recurring_rules: Sequence[Statement] = ()


class _Shareable(NamedTuple):
    """What a model may be sent: the turns and the summary so far, without forgotten words.

    The turns in `barred` gave a fact that the user deleted, and may give no new one.
    """

    turns: list[Turn]
    summary: str | None
    barred: set[str]


@dataclass
class _Reading:
    """One conversation while it is read. `turns` are the spoken ones among `all_turns`."""

    stored: StoredConversation
    file: NoteFile
    scope: Scope
    began: date
    all_turns: list[Turn]
    turns: list[Turn]
    session: NoteFile | None = None
    progress: Progress = field(default_factory=Progress)

    @property
    def note(self) -> NoteInfo:
        return self.file.info

    @property
    def is_unread(self) -> bool:
        if not self.turns:
            return False
        has_new_work = self.note.is_work and self.progress.work_through != self.all_turns[-1].id
        return has_new_work or bool(self.after(self.progress.through))

    def after(self, turn_id: str | None) -> list[Turn]:
        ids = [turn.id for turn in self.turns]
        return self.turns[ids.index(turn_id) + 1 :] if turn_id in ids else self.turns


class Learner:
    """Reads the conversations of one batch.

    With `upgrade`, the model also reads conversations that were read offline by choice.
    """

    def __init__(
        self,
        conversations: Conversations,
        cleaner: Cleaner,
        backend: Backend | None,
        *,
        upgrade: bool = False,
    ) -> None:
        self.backend = backend
        self._conversations = conversations
        self._index = conversations.index
        self._vault = conversations.index.vault
        self._facts = StoredFacts(conversations.index)
        self._rules = RecurringRules(conversations.index)
        self._cleaner = cleaner
        self._upgrade = upgrade
        self._projects: dict[tuple[str, str | None], Project] = {}

    def learn(self, stored: StoredConversation) -> LearningResult:
        """Read what is new. No lock is held while the model works, so other writers can go on."""
        reading = self._open(stored)
        result = LearningResult()
        found = None
        if self.backend and self._awaits_model(reading):
            try:
                found = self._ask_model(self.backend, reading)
            except LLMError as error:
                result.error = error
        if found or reading.is_unread or result.error:
            with self._vault.writing():
                self._reload_session(reading)
                self._store(reading, found, result)
        return result

    def unread_by_model(self, stored: StoredConversation) -> list[Turn]:
        """Give the turns that `learn` would send to the model."""
        reading = self._open(stored)
        if self.backend and self._awaits_model(reading):
            return reading.after(reading.progress.llm_through)
        return []

    def _open(self, stored: StoredConversation) -> _Reading:
        file, turns = read_turns(self._vault, stored.transcript or "")
        spoken = [
            turn
            for turn in transcript.live_turns(turns)
            if turn.role in SPOKEN_ROLES
            and not turn.is_json
            and turn.text != transcript.PURGED_TEXT
        ]
        note = file.info
        key = (note.project or "", note.project_root)
        if note.project and key not in self._projects:
            self._projects[key] = Project.as_recorded(*key)
        scope = Scope(self._projects.get(key), note.user, note.agent)
        began = from_iso(note.date) if note.date else date.today()
        reading = _Reading(stored, file, scope, began, turns, spoken)
        self._load_session(reading)
        return reading

    def _reload_session(self, reading: _Reading) -> None:
        """Load the session note again, as another process may have written it meanwhile."""
        if reading.stored.session is None and not reading.stored.is_new:
            (found,) = self._conversations.look_up([reading.stored.id], afresh=True)
            reading.stored.session = found.session
        self._load_session(reading)

    def _load_session(self, reading: _Reading) -> None:
        path = reading.stored.session
        if path and self._vault.exists(path):
            reading.session = NoteFile(path, self._vault.read(path), self._vault.layout)
            reading.progress = Progress.of(reading.session)

    def _awaits_model(self, reading: _Reading) -> bool:
        progress = reading.progress
        is_due = self._upgrade or progress.llm_due or bool(reading.after(progress.through))
        return is_due and bool(reading.after(progress.llm_through))

    def _ask_model(self, backend: Backend, reading: _Reading) -> _Findings | None:
        from memnotes.remember.extract import model_work
        from memnotes.remember.extract.model import CHAT, read_with_model

        shareable = read_view(
            self._index, reading.scope, lambda view: self._shareable(view, reading), refresh=False
        )
        if not shareable.turns:
            return None
        summary, statements = read_with_model(
            backend,
            shareable.turns,
            reading.began,
            lambda texts: self._facts_to_show(texts, reading.scope),
            shareable.summary,
            self._cleaner,
            model_work.WORK if reading.note.is_work else CHAT,
        )
        if reading.note.is_work:
            offline = session.work_summary(reading.file, reading.all_turns)
            summary = model_work.completed(summary, offline, reading.file.text("title"))
        allowed = [each for each in statements if shareable.barred.isdisjoint(each.turns)]
        return _Findings(summary or summarise(shareable.turns, statements), allowed)

    def _facts_to_show(self, texts: Sequence[str], scope: Scope) -> list[StoredFact]:
        """Give the stored facts that a model should compare new ones with."""
        scopes = [scope.without_project(), scope] if scope.project else [scope]
        found: list[StoredFact] = []
        for each in scopes:
            for text, stored in zip(texts, self._facts.stored_near(texts, each), strict=True):
                found += (self._facts.added_near(text, each) + stored)[:_SHOWN_TO_MODEL_PER_TEXT]
        return [known for known in dict.fromkeys(found) if not known.note.forgotten]

    def _shareable(self, view: View, reading: _Reading) -> _Shareable:
        traces = Traces(view)
        progress = reading.progress
        unread = {turn.id for turn in reading.after(progress.llm_through)}
        visible = traces.withheld(reading.stored.id).visible_turns(reading.turns)
        turns = [turn for turn in visible if turn.id in unread and has_words(turn.text)]
        if turns and reading.note.is_work:
            from memnotes.remember.extract.model_work import with_actions

            passages = view.passages(reading.note)
            withheld = {
                each.turn or "" for each in passages if traces.withholds(reading.note, each)
            }
            turns = with_actions(turns, reading.all_turns, withheld)
        deleted = {
            turn
            for fact, turn in progress.turns_by_fact()
            if not view.statistics.count_with_id(fact) and not self._facts.with_id(fact)
        }
        replies = {reply.id for turn, reply in pairwise(reading.turns) if turn.id in deleted}
        summary = None
        if reading.session and progress.llm_through:
            info = reading.session.info
            lines = (traces.visible(info, line) for line in view.passages(info))
            summary = "\n".join(f"{line.heading}: {line.text}" for line in lines if line)
        return _Shareable(turns, summary, deleted | replies)

    def _read_offline(self, reading: _Reading) -> _Findings:
        progress, is_work = reading.progress, reading.note.is_work
        statements = extract(reading.turns, reading.began, at_work=is_work)
        summary: Summary | None
        if is_work:
            summary = _work_summary(reading)
        elif progress.llm_through:
            summary = None  # A model's summary is not given up for an extractive one.
        else:
            summary = summarise(reading.turns, statements, reading.file.text("title"))
        used = {turn for _, turn in progress.turns_by_fact()}
        unread = [turn for turn in reading.after(progress.through) if turn.id not in used]
        unread_ids = {turn.id for turn in unread}
        statements = [each for each in statements if unread_ids.issuperset(each.turns)]
        rules = self._rules.find(unread, reading.note, reading.scope) if is_work else []
        return _Findings(summary, statements, rules)

    def _store(self, reading: _Reading, found: _Findings | None, result: LearningResult) -> None:
        progress, stored = reading.progress, reading.stored
        progress.llm_due = bool(result.error) or (progress.llm_due and not found)
        if found:
            progress.llm_through = reading.turns[-1].id
            result.used_model = True
        else:
            found = self._read_offline(reading)
            result.not_english = is_in_another_language(reading.after(progress.through))
        progress.through = reading.turns[-1].id
        if reading.note.is_work:
            progress.work_through = reading.all_turns[-1].id
        title = reading.file.text("title") or (found.summary and found.summary.title)
        title = title or "Conversation"
        if reading.session:
            path = reading.session.path
        else:
            path = session.session_path(self._vault, stored.id, reading.began, title)
        writer = FactWriter(
            vault=self._vault,
            facts=self._facts,
            conversation=stored.id,
            turns=reading.turns,
            began=reading.began,
            scope=reading.scope,
            progress=progress,
            source=names.link_to(path),
        )
        result.written += writer.write(found.statements)
        result.written += writer.write(found.recurring_rules, {RECURS_KEY: True})
        if reading.session or self._vault.exists(path):
            keys = session.work_keys(reading.file)
            was_rewound = any(turn.role == transcript.RETRACTED for turn in reading.all_turns)
            retitle = was_rewound and not reading.file.text("title")
            session.update_session(
                self._vault, path, found.summary, progress, keys, retitle=retitle
            )
        else:
            self._create_session(reading, path, title, found.summary or Summary(title))
            result.written.append(path)
        stored.session = path

    def _create_session(self, reading: _Reading, path: str, title: str, summary: Summary) -> None:
        values = {
            "id": session.session_id(reading.stored.id),
            "type": "session",
            "title": title,
            "created": reading.began,
            "source": names.link_to(reading.note.path),
            **reading.scope.keys(),
            **session.work_keys(reading.file),
            "mn_conversation": reading.stored.id,
        }
        session.create_session(self._vault, path, values, summary, reading.progress)


def _work_summary(reading: _Reading) -> Summary:
    """Summarise a coding session offline, but keep the prose that a model wrote for it earlier."""
    offline = session.work_summary(reading.file, reading.all_turns)
    if not (reading.session and reading.progress.llm_through):
        return offline
    from memnotes.remember.extract.model_work import renewed

    has_gone_on = bool(reading.after(reading.progress.llm_through))
    return renewed(reading.session, offline, has_gone_on=has_gone_on)
