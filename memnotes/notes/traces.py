"""What may be shown of a conversation, once facts that it stated are forgotten or out of date.

`Traces.visible` gives a passage's text, and `removal.py` decides which words go with a fact.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from memnotes.index.snapshot import StoredPassage
from memnotes.model import ACTION_ROLE, NoteInfo, Turn
from memnotes.notes import clauses
from memnotes.notes.clauses import WITHHELD_TEXT, Span
from memnotes.notes.fact_words import FactWords
from memnotes.notes.removal import CitedFact, Dialogue, Removal, Trace
from memnotes.notes.view import CONVERSATION_TYPES, View
from memnotes.text import words
from memnotes.vault import log, names, transcript

if TYPE_CHECKING:
    from memnotes.vault.note import NoteFile

NEUTRAL_TITLE = "Conversation"


class Sources:
    """Which turns of one conversation each of its facts was taken from."""

    def __init__(self, view: View, conversation: str) -> None:
        self._view = view
        self._turns: dict[str, list[str]] = defaultdict(list)
        self._facts: dict[str, list[str]] = defaultdict(list)
        self._words: dict[str, list[FactWords]] = {}
        for origin in view.unscoped.origins_in(conversation):
            self._turns[origin.fact].append(origin.turn)
            self._facts[origin.turn].append(origin.fact)

    def turns_of(self, fact: NoteInfo) -> list[str]:
        return self._turns.get(fact.id, [])

    def notes_from(self, turn_id: str) -> list[NoteInfo]:
        """List the notes that were taken from a turn."""
        ids = self._facts.get(turn_id, [])
        return [note for note_id in ids for note in self._view.unscoped.notes_with_id(note_id)]

    def cited(self, fact: NoteInfo) -> CitedFact:
        turns = {turn_id: self._words_from(turn_id) for turn_id in self.turns_of(fact)}
        return CitedFact(FactWords(self._view.text(fact)), turns)

    def _words_from(self, turn_id: str) -> list[FactWords]:
        if turn_id not in self._words:
            notes = self.notes_from(turn_id)
            self._words[turn_id] = [FactWords(self._view.text(note)) for note in notes]
        return self._words[turn_id]


class Withheld(NamedTuple):
    """What one conversation holds back. It can be used after the index is closed."""

    forgotten: list[CitedFact]
    purged_turns: set[str]

    @property
    def source_turns(self) -> set[str]:
        """The turns that stated a fact which is now forgotten, and those that were purged whole."""
        return self.purged_turns.union(*(fact.turns for fact in self.forgotten))

    def removal(self, dialogue: Dialogue) -> Removal:
        return Removal(dialogue, [fact.trace(dialogue) for fact in self.forgotten])

    def visible_turns(self, turns: Sequence[Turn]) -> list[Turn]:
        """Withhold words from all of the conversation's turns. JSON is left as it is."""
        if not (self.forgotten or self.purged_turns):
            return list(turns)
        removal = self.removal(Dialogue(turns))
        visible = []
        for turn in turns:
            if turn.is_json or turn.text in ("", transcript.PURGED_TEXT):
                text = turn.text
            elif turn.id in self.purged_turns:
                text = WITHHELD_TEXT
            else:
                text = clauses.blanked(turn.text, removal.in_turn(turn), WITHHELD_TEXT)
            visible.append(turn._replace(text=text))
        return visible


class Traces:
    """Withholds the words of forgotten facts, and finds those of facts that no longer hold."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._conversation = cache(partial(_Conversation, view))

    def visible(self, note: NoteInfo, passage: StoredPassage) -> StoredPassage | None:
        """Return a passage with `[forgotten]` in place of withheld words, or None if all are."""
        conversation = self._conversation_of(note)
        if conversation is None or not conversation.withholds_text:
            return passage
        if passage.turn in conversation.withheld.purged_turns:
            return None
        spans = _spans_in(conversation.removal, note, passage)
        if not spans:
            return passage
        text = clauses.blanked(passage.text, spans, WITHHELD_TEXT)
        return None if text == WITHHELD_TEXT else passage._replace(text=text)

    def withholds(self, note: NoteInfo, passage: StoredPassage) -> bool:
        """Say whether any of a passage is withheld. What `visible` returns never is."""
        return self.visible(note, passage) != passage

    def gave_a_forgotten_fact(self, note: NoteInfo, passage: StoredPassage) -> bool:
        """Say whether a passage's turn gave a fact that is forgotten, or was dropped as wrong."""
        conversation = self._conversation_of(note)
        facts = conversation.forgotten_facts if conversation else []
        origins = (origin for fact in facts for origin in self._view.origins(fact))
        return any(origin.turn == passage.turn for origin in origins)

    def withheld(self, conversation: str) -> Withheld:
        return self._conversation(conversation).withheld

    def visible_body(self, file: NoteFile) -> str:
        """Return the body of any note, without the words that are withheld."""
        conversation = self._conversation_of(file.info)
        if conversation is None or not conversation.withholds_text:
            return file.body
        if file.info.type == "session":
            return conversation.removal.blanked_summary(file.body, WITHHELD_TEXT)[0]
        texts = {}
        for turn in conversation.withheld.visible_turns(transcript.parse_turns(file.body)):
            # A thread's summaries and tool calls may repeat the fact in any words.
            if turn.is_json or turn.role == "summary":
                texts[turn.id] = WITHHELD_TEXT
            elif turn.role != transcript.RETRACTED:
                texts[turn.id] = turn.text
        return transcript.with_texts(file.body, texts)

    def title(self, note: NoteInfo) -> str:
        """Return a note's title, or a neutral one if it gives a forgotten fact away."""
        conversation = self._conversation_of(note)
        if conversation and conversation.removal.in_summary(note.title):
            return NEUTRAL_TITLE
        return note.title

    def outdated_by(self, note: NoteInfo, passage: StoredPassage) -> list[NoteInfo]:
        """List the replaced, expired or corrected facts that a passage states."""
        return list(self._outdated_spans(note, passage))

    def current_and_outdated(self, note: NoteInfo, passage: StoredPassage) -> tuple[str, str]:
        """Split a passage's text into what still holds and what does not. Either may be empty."""
        text = passage.text
        by_fact = self._outdated_spans(note, passage)
        spans = clauses.tidied(text, [span for found in by_fact.values() for span in found])
        if not spans:
            return text, ""
        current = clauses.joined(text, clauses.outside(text, spans))
        return (current, clauses.joined(text, spans)) if current else ("", text)

    def _outdated_spans(self, note: NoteInfo, passage: StoredPassage) -> dict[NoteInfo, list[Span]]:
        """Find the words of each ended fact in a passage.

        Later turns are passed over, as the one that brings the news often names the old fact.
        """
        conversation = self._conversation_of(note)
        if conversation is None:
            return {}
        found = {}
        for fact, removal in conversation.outdated:
            spans = []
            if removal.is_source_or_reply(passage.turn):
                spans = _spans_in(removal, note, passage)
            elif note.type == "session":
                spans = removal.stated_in(passage.text)
                if spans and self._states_successor(fact, passage.text, spans):
                    spans = []
            if spans:
                found[fact] = spans
        return found

    def _states_successor(self, fact: NoteInfo, text: str, spans: list[Span]) -> bool:
        for version in self._view.current_versions(fact):
            if clauses.overlap(FactWords(self._view.text(version)).stated_in(text), spans):
                return True
        return False

    def _conversation_of(self, note: NoteInfo) -> _Conversation | None:
        if note.type in CONVERSATION_TYPES and note.conversation:
            return self._conversation(note.conversation)
        return None


class _Conversation:
    """What the index knows of one conversation. Each part is looked up when first needed."""

    def __init__(self, view: View, conversation: str) -> None:
        self._view = view
        # A forgotten fact is withheld from everyone, also from those who never saw its note.
        self._index = view.unscoped
        self._id = conversation

    @cached_property
    def forgotten_facts(self) -> list[NoteInfo]:
        return self._index.facts_said_in(self._id, forgotten=True)

    @cached_property
    def withheld(self) -> Withheld:
        facts = [fact for fact in self.forgotten_facts if not self._view.was_wrong(fact)]
        forgotten = [self._sources.cited(fact) for fact in facts]
        purges = [event for event in self._index.events_in(self._id) if event.kind == log.PURGE]
        return Withheld(forgotten, {turn for event in purges for turn in event.turns})

    @property
    def withholds_text(self) -> bool:
        return any(self.withheld)

    @cached_property
    def removal(self) -> Removal:
        if not self.withheld.forgotten:
            return Removal(Dialogue([]), [])
        return self.withheld.removal(self._dialogue)

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._view, self._id)

    @cached_property
    def outdated(self) -> list[tuple[NoteInfo, Removal]]:
        view = self._view
        found = []
        for fact in self._index.facts_said_in(self._id, forgotten=False):
            is_outdated = fact.edited or view.has_ended(fact)
            if is_outdated and view.sees(fact) and not _was_restated(view, fact):
                found.append((fact, Removal(self._dialogue, [self._sure_trace(fact)])))
        return found

    def _sure_trace(self, fact: NoteInfo) -> Trace:
        """Take only words that are known to state the fact, since a wrong mark misleads."""
        fact_words = FactWords(self._view.text(fact))
        turns = self._dialogue.turns
        said = [turns[turn] for turn in self._sources.turns_of(fact) if turn in turns]
        return Trace(fact_words, {turn.id: fact_words.source_in(turn.text) for turn in said})

    @cached_property
    def _dialogue(self) -> Dialogue:
        """Put the turns together again from their passages, which is faster than the file."""
        notes = self._index.notes_of_conversation(self._id)
        transcripts = [note for note in notes if note.type == "transcript"]
        passages = (passage for note in transcripts for passage in self._view.passages(note))
        grouped = groupby(passages, key=lambda passage: passage.turn)
        return Dialogue(_as_turn(parts) for turn_id, parts in grouped if turn_id)


def _as_turn(passages: Iterable[StoredPassage]) -> Turn:
    first, *others = passages
    text = first.text + "".join(passage.joint + passage.text for passage in others)
    name = first.heading if first.role == ACTION_ROLE else first.speaker
    return Turn(first.turn or "", first.role or "", text, name)


def _spans_in(removal: Removal, note: NoteInfo, passage: StoredPassage) -> list[Span]:
    if note.type == "session":
        return removal.in_summary(passage.text)
    return removal.in_turn(_as_turn([passage]))


def _was_restated(view: View, fact: NoteInfo) -> bool:
    """Say whether a note gave way to one that says the same, or to a merger of duplicates."""

    def wording(note: NoteInfo) -> list[str]:
        return words.fold(view.text(note)).casefold().strip(".").split()

    for version in view.current_versions(fact):
        replaced = sorted(old.id for old in view.links(version, "supersedes"))
        if version.id == names.derived_id("merged", *replaced) or wording(version) == wording(fact):
            return True
    return False
