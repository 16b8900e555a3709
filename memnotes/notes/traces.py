"""The text that a fact came from: its turn, the assistant's echo of it, and its trace in the summary and title.

Such text is withheld once the fact is forgotten, marked once it is replaced, and removed when it is purged.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.model import NoteInfo
from memnotes.notes.view import View
from memnotes.text import words
from memnotes.text.sentences import change_sentences
from memnotes.text.vocabulary import weight_of
from memnotes.vault import log, names

NEUTRAL_TITLE = "Conversation"


class FactWords:
    """What gives a fact away."""

    def __init__(self, text: str) -> None:
        self.terms = frozenset(words.terms(text))
        self.telling = frozenset(term for term in self.terms if weight_of(term) == 1) or self.terms
        tokens = words.tokens(text)[1:]
        self._names = (
            frozenset(words.terms(" ".join(token for token in tokens if token[0].isupper())))
            & self.telling
        )

    def is_echoed(self, text: str, *, nearby: bool) -> bool:
        """One telling word is an echo `nearby` (the reply, the summary, the title); further off it takes more."""
        found = set(words.terms(text))
        shared = self.telling & found
        if nearby or not shared:
            return bool(shared)
        return len(shared) * 2 > len(self.telling) or bool(self._names and self._names <= found)

    def blanked(self, text: str, mark: str, *, nearby: bool) -> str:
        """The text with a mark in place of each sentence that is an echo."""
        return change_sentences(
            text, lambda said: mark if self.is_echoed(said, nearby=nearby) else said
        )

    def is_related(self, text: str) -> bool:
        shared = self.telling.intersection(words.terms(text))
        return len(shared) > 1 or bool(shared & self._names)


class Trace(NamedTuple):
    """A fact, the turns of one conversation that said it, and the replies to those."""

    fact: NoteInfo
    fact_words: FactWords
    turns: frozenset[str]
    replies: frozenset[str]

    def covers(self, passage: StoredPassage) -> bool:
        if passage.turn in self.turns:
            return True
        return self.fact_words.is_echoed(
            passage.text, nearby=passage.turn in self.replies or passage.kind == catalog.SUMMARY
        )


class Traces:
    """Looked up for a conversation when one of its passages is first asked about."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.withheld_in = cache(self._look_up_withheld)
        self._outdated = cache(self._look_up_outdated)

    def withholds(self, note: NoteInfo, passage: StoredPassage) -> bool:
        forgotten, purged_turns = self.withheld_in(_conversation_of(note))
        return passage.turn in purged_turns or any(trace.covers(passage) for trace in forgotten)

    def outdated_by(self, note: NoteInfo, passage: StoredPassage) -> list[NoteInfo]:
        """The replaced, expired or corrected facts that this passage states."""
        return [
            trace.fact
            for trace in self._outdated(_conversation_of(note))
            if self._states(trace, passage)
        ]

    def title(self, note: NoteInfo) -> str:
        forgotten, _ = self.withheld_in(_conversation_of(note))
        return (
            NEUTRAL_TITLE
            if any(trace.fact_words.is_echoed(note.title, nearby=True) for trace in forgotten)
            else note.title
        )

    def has_withheld_text(self, note: NoteInfo) -> bool:
        return any(self.withheld_in(_conversation_of(note)))

    def _states(self, trace: Trace, passage: StoredPassage) -> bool:
        """Stricter than withholding: a wrong mark misleads, and the turn that brings the news often names the old."""
        is_source = passage.turn in trace.turns
        if is_source or passage.turn in trace.replies:
            # A correction by hand may have changed the one telling word.
            shared = trace.fact_words.terms.intersection(words.terms(passage.text))
            return trace.fact_words.is_echoed(passage.text, nearby=True) or (
                is_source and 2 * len(shared) >= len(trace.fact_words.terms)
            )
        if passage.kind != catalog.SUMMARY or not trace.fact_words.is_echoed(
            passage.text, nearby=False
        ):
            return False
        versions = self._view.current_versions(trace.fact)
        words_of_facts = (FactWords(self._view.text(new)) for new in versions)
        return not any(
            fact_words.is_echoed(passage.text, nearby=False) for fact_words in words_of_facts
        )

    def _was_restated(self, fact: NoteInfo) -> bool:
        """A note that gave way to one that says the same, or to a merger of duplicates, is not out of date."""
        wording = words.fold(self._view.text(fact)).casefold().strip(".").split()
        versions = self._view.current_versions(fact)
        merged = (
            names.derived_id(
                "merged", *sorted(old.id for old in self._view.links(new, "supersedes"))
            )
            for new in versions
        )
        if not {new.id for new in versions}.isdisjoint(merged):
            return True
        return any(
            words.fold(self._view.text(new)).casefold().strip(".").split() == wording
            for new in versions
        )

    def _look_up_withheld(self, conversation: str | None) -> tuple[list[Trace], set[str]]:
        """The traces of forgotten facts, and the turns that were purged."""
        if not conversation:
            return [], set()
        index = self._view.unscoped
        forgotten = [
            trace_of(self._view, fact, conversation)
            for fact in index.facts_said_in(conversation, forgotten=True)
            if not self._view.was_wrong(fact)
        ]
        return forgotten, {
            turn
            for event in index.events_in(conversation)
            if event.kind == log.PURGE
            for turn in event.turns
        }

    def _look_up_outdated(self, conversation: str | None) -> list[Trace]:
        view = self._view
        return [
            trace_of(view, fact, conversation or "")
            for fact in (
                view.unscoped.facts_said_in(conversation, forgotten=False) if conversation else ()
            )
            if (fact.edited or view.has_ended(fact))
            and view.sees(fact)
            and not self._was_restated(fact)
        ]


def _conversation_of(note: NoteInfo) -> str | None:
    return note.conversation if note.type in ("session", "transcript") else None


def trace_of(view: View, fact: NoteInfo, conversation: str) -> Trace:
    turns = frozenset(
        origin.turn for origin in view.origins(fact) if origin.conversation == conversation
    )
    replies = set()
    for turn in turns:
        for last in {
            passage.file: passage for passage in view.unscoped.passages_of_turn(turn)
        }.values():
            following = view.unscoped.passages_between(
                last.file, last.position + 1, last.position + 1
            )
            replies |= {passage.turn for passage in following if passage.turn}
    return Trace(fact, FactWords(view.text(fact)), turns, frozenset(replies))
