"""Which words of a conversation go with a fact. Forgetting, purging and outdating all ask here.

- In a turn that the fact was taken from, the words that it was taken from go.
- In the reply to that turn, a clause with one telling word of the fact goes. So does such a clause
  in the summary and the title. A word that the user's remaining text shows anyway does not count.
- Anywhere else, only a clause that states the fact goes.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from memnotes.model import ACTION_ROLE, Turn
from memnotes.notes import clauses
from memnotes.notes.clauses import Span
from memnotes.notes.fact_words import FactWords
from memnotes.text import words
from memnotes.text.sentences import sentences
from memnotes.vault import actions, transcript
from memnotes.vault.exchanges import exchanges_of

# Half a command or half a path would mislead, so these lose whole lines.
_TAKEN_BY_LINE = (actions.COMMAND, actions.FAILED_COMMAND, actions.EDIT)
# A term that more facts than this have is too slow to look them up by, unless it is their rarest.
_MOST_FACTS_PER_TERM = 20


class Dialogue:
    """The turns of a conversation, in order and by their ids."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self.turns = {turn.id: turn for turn in turns if turn.role != transcript.RETRACTED}
        self._order = list(self.turns.values())
        self._places = {turn_id: place for place, turn_id in enumerate(self.turns)}

    def replies_to(self, turn_id: str) -> list[str]:
        """List what answered a turn, actions too, up to the next turn of a user."""
        if turn_id not in self.turns:
            return []
        replies: list[str] = []
        for place in range(self._places[turn_id] + 1, len(self._order)):
            turn = self._order[place]
            if turn.role == "user" and not turn.is_json:
                # In a talk between people, the other speaker's turn is the reply.
                if not replies and turn.name != self.turns[turn_id].name:
                    replies.append(turn.id)
                break
            if turn.role != ACTION_ROLE:
                replies.append(turn.id)
        return replies + self._actions_by_request.get(turn_id, [])

    @cached_property
    def _actions_by_request(self) -> dict[str, list[str]]:
        """The actions of each request. A later import may have put them at the very end."""
        return {
            request.id: [turn.id for turn in following if turn.role == ACTION_ROLE]
            for request, *following in exchanges_of(self._order)
        }


class Trace(NamedTuple):
    """A fact in one conversation. `sources` has, by turn, the words that it was taken from."""

    fact_words: FactWords
    sources: dict[str, list[Span]]


class CitedFact(NamedTuple):
    """A fact's words, and the turns that it cites, each with all the facts taken from it."""

    fact_words: FactWords
    turns: Mapping[str, Collection[FactWords]]

    def trace(self, dialogue: Dialogue, already: Collection[str] = ()) -> Trace:
        """Find the fact's words in its turns. The turns in `already` may have lost them before."""
        sources = {}
        for turn_id in filter(dialogue.turns.__contains__, self.turns):
            text = dialogue.turns[turn_id].text
            if turn_id in already:
                spans = self.fact_words.quoted_in(text) or self.fact_words.stated_in(text)
            else:
                spans = self.fact_words.source_in(text) or self._all_but_others(turn_id, text)
            sources[turn_id] = spans
        return Trace(self.fact_words, sources)

    def _all_but_others(self, turn_id: str, text: str) -> list[Span]:
        """Take all of a turn but its other facts, for a note whose wording matches no part."""
        spared = [span for other in self.turns[turn_id] for span in other.source_in(text)]
        rest = [span for span in clauses.clauses_in(text) if not clauses.overlap([span], spared)]
        return rest if spared and rest else [(0, len(text))]


class Removal:
    """The words that go with some facts from one conversation."""

    def __init__(self, dialogue: Dialogue, traces: Sequence[Trace]) -> None:
        self._dialogue = dialogue
        self._traces = traces
        self._sources: dict[str, list[Span]] = defaultdict(list)
        self._answered: dict[str, list[tuple[Trace, str]]] = defaultdict(list)
        for trace in traces:
            for turn_id, spans in trace.sources.items():
                self._sources[turn_id] += spans
                for reply in dialogue.replies_to(turn_id):
                    self._answered[reply].append((trace, turn_id))
        self._spans_of_source = cache(self._find_spans_of_source)
        self._terms_kept_in = cache(self._find_terms_kept_in)

    def is_source(self, turn_id: str) -> bool:
        return turn_id in self._sources

    def is_source_or_reply(self, turn_id: str | None) -> bool:
        return turn_id in self._sources or turn_id in self._answered

    def in_turn(self, turn: Turn) -> list[Span]:
        """Find what goes from a turn. Its text may be any part of the stored turn."""
        text = turn.text
        is_prose = not (turn.role == ACTION_ROLE and turn.name in _TAKEN_BY_LINE)
        if turn.id in self._sources:
            spans = self._in_source(turn.id, text)
        else:
            spans = self.stated_in(text, is_prose=is_prose)
        giveaways: set[str] = set()
        for trace, source in self._answered.get(turn.id, ()):
            giveaways |= trace.fact_words.telling - self._terms_kept_in(source)
        spans += _clauses_with(giveaways, text)
        if spans and not is_prose:
            lines = (line.span() for line in re.finditer(".+", text))
            return [line for line in lines if clauses.overlap([line], spans)]
        return clauses.tidied(text, spans)

    def in_summary(self, text: str) -> list[Span]:
        """Find what goes from a title, or from a line of a session note."""
        if not self._traces:
            return []
        giveaways = self._telling.intersection(words.terms(text))
        if giveaways:
            giveaways -= self._terms_kept_by_users
        return clauses.tidied(text, self.stated_in(text) + _clauses_with(giveaways, text))

    def blanked_summary(self, body: str, mark: str) -> tuple[str, list[str]]:
        """Return a session note's body with marks, and the words that these replace.

        A line that has no words left is dropped, and the headings stay.
        """
        kept, removed = [], []
        for line in body.splitlines(keepends=True):
            item = line.strip().removeprefix("- ")
            spans = [] if line.startswith("## ") else self.in_summary(item)
            removed += [item[start:end] for start, end in spans]
            left = clauses.blanked(item, spans, mark)
            if not spans:
                kept.append(line)
            elif left != mark:
                kept.append(line.replace(item, left, 1))
        return "".join(kept), removed

    def stated_in(self, text: str, *, is_prose: bool = True) -> list[Span]:
        """Find the clauses that state one of the facts outright."""
        if not self._traces:
            return []
        terms = self._wordings.keys() & words.terms(text)
        spans = []
        for wording in {wording for term in terms for wording in self._wordings[term]}:
            spans += wording.stated_in(text, is_prose=is_prose)
        return spans

    def _in_source(self, turn_id: str, text: str) -> list[Span]:
        """Carry the spans of the stored turn over to a text that holds parts of that turn."""
        stored = self._dialogue.turns[turn_id].text
        spans = self._spans_of_source(turn_id)
        if text == stored:
            return list(spans)
        found = []
        for start, end in clauses.unmarked_spans(text):
            piece = text[start:end]
            if not clauses.has_words(piece):
                continue
            offset = stored.find(piece)
            if offset < 0:
                found.append((start, end))
                continue
            shift = start - offset
            for first, last in spans:
                first, last = max(start, first + shift), min(end, last + shift)
                if first < last:
                    found.append((first, last))
        return found

    def _find_spans_of_source(self, turn_id: str) -> list[Span]:
        """Add to what was taken from a turn any other clause of it that states one of the facts."""
        taken = self._sources.get(turn_id, [])
        stated = self.stated_in(self._dialogue.turns[turn_id].text)
        return sorted(taken + [span for span in stated if not clauses.overlap([span], taken)])

    def _find_terms_kept_in(self, turn_id: str) -> set[str]:
        text = self._dialogue.turns[turn_id].text
        kept = clauses.outside(text, self._spans_of_source(turn_id))
        return set(words.terms(" ".join(text[start:end] for start, end in kept)))

    @cached_property
    def _terms_kept_by_users(self) -> set[str]:
        terms: set[str] = set()
        for turn in self._dialogue.turns.values():
            if turn.role == "user" and not turn.is_json and turn.id not in self._answered:
                terms |= self._terms_kept_in(turn.id)
        return terms

    @cached_property
    def _telling(self) -> set[str]:
        return {term for trace in self._traces for term in trace.fact_words.telling}

    @cached_property
    def _wordings(self) -> dict[str, list[FactWords]]:
        """Index each fact by its rarer terms, so that many facts need not each read every turn.

        A model's note is not in the user's words, so the words it came from are a wording too.
        """
        wordings = [trace.fact_words for trace in self._traces]
        for trace in self._traces:
            for said in map(FactWords, self._source_sentences(trace)):
                if said.is_specific and said.terms != trace.fact_words.terms:
                    wordings.append(said)
        counts = Counter(term for wording in wordings for term in wording.telling)
        by_term = defaultdict(list)
        for wording in wordings:
            rarest = min((counts[term] for term in wording.telling), default=0)
            for term in wording.telling:
                if counts[term] <= max(rarest, _MOST_FACTS_PER_TERM):
                    by_term[term].append(wording)
        return by_term

    def _source_sentences(self, trace: Trace) -> Iterator[str]:
        for turn_id, spans in trace.sources.items():
            for start, end in spans:
                yield from sentences(self._dialogue.turns[turn_id].text[start:end])


def _clauses_with(terms: set[str], text: str) -> list[Span]:
    if not terms:
        return []
    found = []
    for start, end in clauses.clauses_in(text):
        if not terms.isdisjoint(words.terms(text[start:end])):
            found.append((start, end))
    return found
