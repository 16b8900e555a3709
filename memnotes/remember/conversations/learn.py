"""Reading a stored transcript: its facts, then its session note, which goes last so that a broken run resumes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING

from memnotes.errors import LLMError
from memnotes.index.snapshot import Snapshot
from memnotes.model import SPOKEN_ROLES, NoteInfo, Turn
from memnotes.notes.scope import Scope
from memnotes.notes.traces import FactWords, Traces
from memnotes.notes.view import View
from memnotes.remember import reconcile
from memnotes.remember.conversations import session
from memnotes.remember.conversations.session import Progress
from memnotes.remember.conversations.transcripts import (
    Conversations,
    StoredConversation,
    read_turns,
)
from memnotes.remember.extract.offline import extract
from memnotes.remember.findings import AUTOMATIC_CONFIDENCE, Statement, StoredFact, Summary
from memnotes.remember.known import StoredFacts
from memnotes.remember.summarise.chat import summarise
from memnotes.text.cleaning import Cleaner, without_remote_images
from memnotes.text.dates import from_iso, instant
from memnotes.vault import generated, names, transcript
from memnotes.vault.note import NoteFile
from memnotes.vault.project import Project

if TYPE_CHECKING:
    from memnotes.llm.backend import Backend


@dataclass
class LearningResult:
    """The notes that reading a conversation wrote. `error` is why the model's reading was not used."""

    written: list[str] = field(default_factory=list)
    used_model: bool = False
    error: LLMError | None = None


@dataclass
class _Reading:
    """One conversation while it is read."""

    stored: StoredConversation
    note: NoteInfo
    title: str | None
    began: date
    scope: Scope
    turns: list[Turn]
    session: NoteFile | None
    progress: Progress
    file: NoteFile
    # With the actions of a coding agent.
    all_turns: list[Turn]

    @property
    def has_new_work(self) -> bool:
        return self.note.is_work and self.progress.work_through != self.all_turns[-1].id

    def after(self, turn_id: str | None) -> list[Turn]:
        ids = [turn.id for turn in self.turns]
        return self.turns[ids.index(turn_id) + 1 :] if turn_id in ids else self.turns

    def scope_of(self, statement: Statement) -> Scope:
        """What is true of the person is true in every project."""
        return self.scope.without_project() if statement.personal else self.scope


class Learner:
    """For one batch. With `upgrade`, the model also reads conversations that were read offline by choice."""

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
        self._cleaner = cleaner
        self._upgrade = upgrade
        self._projects: dict[tuple[str, str | None], Project] = {}

    def learn(self, stored: StoredConversation) -> LearningResult:
        """The model is called with no lock held, so that other writers need not wait for it."""
        reading = self._open(stored)
        result = LearningResult()
        found = None
        if self.backend and self._awaits_model(reading):
            try:
                found = self._ask_model(self.backend, reading)
            except LLMError as error:
                result.error = error
        is_unread = reading.turns and (
            reading.after(reading.progress.through) or reading.has_new_work
        )
        if found or is_unread or result.error:
            with self._vault.writing():
                self._store(self._reopen(reading), found, result)
        return result

    def unread_by_model(self, stored: StoredConversation) -> list[Turn]:
        """What `learn` would send."""
        reading = self._open(stored)
        return (
            reading.after(reading.progress.llm_through)
            if self.backend and self._awaits_model(reading)
            else []
        )

    def _open(self, stored: StoredConversation) -> _Reading:
        file, turns = read_turns(self._vault, stored.transcript or "")
        spoken = [
            turn
            for turn in transcript.live_turns(turns)
            if turn.role in SPOKEN_ROLES and not turn.is_json
        ]
        spoken = [turn for turn in spoken if turn.text != transcript.PURGED_TEXT]
        note = file.info
        key = (note.project or "", note.project_root)
        if note.project and key not in self._projects:
            self._projects[key] = Project.as_recorded(*key)
        scope = Scope(self._projects.get(key), note.user, note.agent)
        began = from_iso(note.date) if note.date else date.today()
        return self._with_session(
            _Reading(
                stored,
                note,
                file.text("title"),
                began,
                scope,
                spoken,
                None,
                Progress(),
                file,
                turns,
            )
        )

    def _reopen(self, reading: _Reading) -> _Reading:
        """Another process may have read the same conversation meanwhile."""
        if reading.stored.session is None and not reading.stored.is_new:
            (found,) = self._conversations.look_up([reading.stored.id], afresh=True)
            reading.stored.session = found.session
        return self._with_session(reading)

    def _with_session(self, reading: _Reading) -> _Reading:
        path = reading.stored.session
        if path and self._vault.exists(path):
            reading.session = NoteFile(path, self._vault.read(path), self._vault.layout)
            reading.progress = Progress.of(reading.session)
        return reading

    def _awaits_model(self, reading: _Reading) -> bool:
        progress = reading.progress
        is_due = self._upgrade or progress.llm_due or bool(reading.after(progress.through))
        return is_due and bool(reading.after(progress.llm_through))

    def _ask_model(
        self, backend: Backend, reading: _Reading
    ) -> tuple[Summary, list[Statement]] | None:
        from memnotes.remember.extract.model import read_with_model

        withheld, barred, earlier = self._index.read(
            lambda snapshot: self._off_limits(snapshot, reading), refresh=False
        )
        turns = [
            turn for turn in reading.after(reading.progress.llm_through) if turn.id not in withheld
        ]
        if not turns:
            return None

        def nearest(texts: Sequence[str]) -> list[StoredFact]:
            scopes = [
                reading.scope.without_project(),
                *([reading.scope] if reading.scope.project else []),
            ]
            found = [
                known
                for scope in scopes
                for near in self._nearest(texts, scope)
                for known in near[:4]
            ]
            return [known for known in dict.fromkeys(found) if not known.note.forgotten]

        summary, statements = read_with_model(
            backend, turns, reading.began, nearest, earlier, self._cleaner
        )
        summary = summary or summarise(turns, statements)
        return summary, [
            statement for statement in statements if barred.isdisjoint(statement.turns)
        ]

    def _off_limits(
        self, snapshot: Snapshot, reading: _Reading
    ) -> tuple[set[str], set[str], str | None]:
        """Turns that are not sent, turns that may give no new fact, and what may be sent of the summary so far."""
        traces = Traces(View(self._vault, snapshot, reading.scope))
        passages = snapshot.passages_in(reading.note.path)
        withheld = {
            passage.turn
            for passage in passages
            if passage.turn and traces.withholds(reading.note, passage)
        }
        deleted = {
            turn
            for fact, turn in reading.progress.turns_by_fact()
            if not snapshot.notes_with_id(fact) and not self._facts.with_id(fact)
        }
        replies = {
            after.id
            for before, after in zip(reading.turns, reading.turns[1:], strict=False)
            if before.id in deleted
        }
        earlier = None
        if reading.session and reading.progress.llm_through:
            info = reading.session.info
            lines = snapshot.passages_in(info.path)
            earlier = "\n".join(
                f"{line.heading}: {line.text}" for line in lines if not traces.withholds(info, line)
            )
        return withheld, deleted | replies, earlier

    def _store(
        self,
        reading: _Reading,
        found: tuple[Summary, list[Statement]] | None,
        result: LearningResult,
    ) -> None:
        progress, stored = reading.progress, reading.stored
        summary: Summary | None
        if found:
            summary, statements = found
            progress.llm_through, result.used_model = reading.turns[-1].id, True
        else:
            statements = extract(reading.turns, reading.began)
            # A model's summary is not given up for an extractive one.
            if progress.llm_through:
                summary = None
            elif reading.note.is_work:
                summary = session.work_summary(reading.file, reading.all_turns)
            else:
                summary = summarise(reading.turns, statements, reading.title)
            unread = {turn.id for turn in reading.after(progress.through)}
            unread -= {turn for _, turn in progress.turns_by_fact()}
            statements = [
                statement for statement in statements if unread.issuperset(statement.turns)
            ]
        progress.through = reading.turns[-1].id
        if reading.note.is_work:
            progress.work_through = reading.all_turns[-1].id
        progress.llm_due = bool(result.error) or (progress.llm_due and not found)
        title = reading.title or (summary and summary.title) or "Conversation"
        path = (
            stored.session
            if reading.session
            else session.session_path(self._vault, stored.id, reading.began, title)
        )
        assert path
        self._record(reading, statements, names.link_to(path), result)
        if reading.session or self._vault.exists(path):
            session.update_session(
                self._vault, path, summary, progress, session.work_keys(reading.file)
            )
        else:
            values = {
                "id": session.session_id(stored.id),
                "type": "session",
                "title": title,
                "created": reading.began,
                "source": names.link_to(reading.note.path),
                **reading.scope.keys(),
                **session.work_keys(reading.file),
                "mn_conversation": stored.id,
            }
            session.create_session(self._vault, path, values, summary or Summary(title), progress)
            result.written.append(path)
        stored.session = path

    def _record(
        self,
        reading: _Reading,
        statements: Sequence[Statement],
        source: str,
        result: LearningResult,
    ) -> None:
        drafts = [self._draft(reading, statement, source) for statement in statements]
        stored_near: dict[str, list[StoredFact]] = {}
        for personal in (True, False):
            if group := [draft for draft in drafts if draft.statement.personal == personal]:
                found = self._facts.stored_near(
                    [draft.statement.text for draft in group], group[0].scope
                )
                stored_near |= {draft.id: near for draft, near in zip(group, found, strict=True)}
        earlier = reading.progress.turns_by_fact()
        for draft in drafts:
            entries = [f"{draft.id}:{turn}" for turn in draft.statement.turns]
            if self._facts.with_id(draft.id):
                reading.progress.made += entries
            elif not self._is_rewording(draft.statement, earlier):
                nearest = stored_near[draft.id] + self._facts.added_near(
                    draft.statement.text, draft.scope
                )
                verdict = reconcile.judge(draft, nearest + self._named(draft))
                if verdict.repeats:
                    verdict.repeats.confirmed += (draft.said,)
                    reading.progress.repeats += [
                        f"{verdict.repeats.note.id}:{turn}" for turn in draft.statement.turns
                    ]
                else:
                    result.written.append(
                        reconcile.write(self._vault, self._facts, draft, verdict).note.path
                    )
                    reading.progress.made += entries

    def _draft(self, reading: _Reading, statement: Statement, source: str) -> reconcile.Draft:
        cited = [turn for turn in reading.turns if turn.id in statement.turns]
        first = next((turn for turn in cited if turn.role == "user"), cited[0])
        said = first.time or reading.began
        # A plan is true now, whatever day it is for.
        began = (
            statement.valid_from
            if statement.valid_from and instant(statement.valid_from) < instant(said)
            else None
        )
        statement = replace(statement, text=without_remote_images(statement.text), valid_from=began)
        keys = {
            "confidence": AUTOMATIC_CONFIDENCE,
            "source": source,
            "mn_conversation": reading.stored.id,
            "mn_turns": statement.turns,
            **generated.stamp(statement.text),
        }
        note_id = names.derived_id(reading.stored.id, first.id, statement.text)
        return reconcile.Draft(
            note_id, statement, said, reading.scope_of(statement), first.name, keys
        )

    def _nearest(self, texts: Sequence[str], scope: Scope) -> list[list[StoredFact]]:
        stored = self._facts.stored_near(texts, scope)
        return [
            self._facts.added_near(text, scope) + near
            for text, near in zip(texts, stored, strict=True)
        ]

    def _named(self, draft: reconcile.Draft) -> list[StoredFact]:
        """The notes that a model pointed at. One project's fact cannot retire a global one."""
        statement = draft.statement
        found = filter(
            None, map(self._facts.with_id, filter(None, (statement.repeats, *statement.related)))
        )
        replaced = self._facts.with_id(statement.replaces or "")
        may_replace = replaced and (replaced.note.project or not draft.scope.project)
        others = [known for known in found if known is not replaced]
        return [*others, replaced] if replaced and may_replace else others

    def _is_rewording(self, statement: Statement, earlier: Sequence[tuple[str, str]]) -> bool:
        """Whether an earlier reading already took this fact from the same turn."""
        same_turn = filter(
            None, (self._facts.with_id(fact) for fact, turn in earlier if turn in statement.turns)
        )
        fact_words = FactWords(statement.text)
        return any(
            known.note.id in (statement.repeats, statement.replaces)
            or fact_words.is_echoed(known.text, nearby=False)
            or FactWords(known.text).is_echoed(statement.text, nearby=False)
            for known in same_turn
        )
