"""Search: every match in rank order, with quoted phrases and `-word`. It is never silenced."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memnotes.index.keywords import Keywords
from memnotes.index.snapshot import StoredPassage
from memnotes.model import NoteInfo
from memnotes.notes.view import View
from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list, rank_order
from memnotes.recall.filters import Filters
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import read_question
from memnotes.recall.ranking.rank import rank
from memnotes.recall.ranking.relevance import weights_for
from memnotes.text import words
from memnotes.text.safe import storable

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

_PHRASE = re.compile(r'((?<!\S)-)?["“”]([^"“”]+)["“”]')
_EXCLUDED = re.compile(r"(?<!\S)-(\w\S*)")
_WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0dff]+(?:\+\+|#)?")
_OWN_WORD = rf"[{words.UNSPACED}]|\bv(?=\d)"
_LEAST_DEPTH = 60
_LONGEST_QUERY = 10_000


@dataclass(frozen=True)
class Hit:
    """A passage that a search found. `matches` are the spans of `text` that matched."""

    path: str
    line: int
    title: str
    type: str
    date: dt.date | None
    score: float
    text: str
    speaker: str | None = None
    project: str | None = None
    outdated: bool = False
    matches: tuple[tuple[int, int], ...] = ()


class Results(list[Hit]):
    """The hits of a search, best first.

    `suggestion` is a spelling that finds something, and `elsewhere` counts other projects' notes.
    """

    suggestion: str | None = None
    elsewhere: int = 0


class _Query(NamedTuple):
    """`text` is what to look for, which includes the `phrases` that must be there."""

    text: str
    phrases: list[str]
    excluded_phrases: list[str]
    excluded_terms: list[str]

    def admits(self, passage: StoredPassage, keywords: Keywords) -> bool:
        if any(passage.number in keywords.passages_with(term) for term in self.excluded_terms):
            return False
        if not (self.phrases or self.excluded_phrases):
            return True
        wording = _wording(f"{passage.text} {passage.labels}")
        if any(_wording(phrase) in wording for phrase in self.excluded_phrases):
            return False
        return all(_wording(phrase) in wording for phrase in self.phrases)


def search(
    view: View, text: str, limit: int, filters: Filters, history: bool, embedder: Embedder | None
) -> Results:
    text = storable(text)[:_LONGEST_QUERY]
    query = _parse(text)
    keywords = Keywords(view.statistics)
    keywords.include_inflections(text)

    def wanted(note: NoteInfo) -> bool:
        return filters.admits_kind(note) and (history or view.is_current(note))

    def admits(found: Candidate) -> bool:
        written = found.passage.time or found.note.date
        return filters.admits_date(written) and query.admits(found.passage, keywords)

    visible = VisiblePassages(view, wanted, admits)
    question = read_question(query.text, view, with_grammar=True)
    sought = {*question.terms, *question.extras, *question.speakers}
    if question.terms or question.extras:
        depth = max(_LEAST_DEPTH, 2 * limit)
        matches = Matches(question, visible, keywords, depth, embedder, loosely=False)
        ranked = _without_repeats(rank(matches, weights_for(matches)))
        sought.update(*matches.variants.values())
        sought.update(*map(keywords.foreign_stems, _WORD.findall(query.text)))
    else:
        ranked = _without_repeats(sorted(_literal_matches(visible, query.text), key=rank_order))

    def is_sought(word: str) -> bool:
        return not sought.isdisjoint([*words.terms(word), *keywords.foreign_stems(word)])

    results = Results(_hit(found, visible, is_sought) for found in ranked[:limit])
    results.elsewhere = len(visible.in_other_projects)
    if not (results or query.phrases or query.excluded_phrases):
        results.suggestion = _respelled(query.text, visible, keywords)
    return results


def _parse(text: str) -> _Query:
    quoted = _PHRASE.findall(text)
    phrases = [phrase for minus, phrase in quoted if not minus]
    excluded_phrases = [phrase for minus, phrase in quoted if minus]
    unquoted = _PHRASE.sub(" ", text)
    excluded = [term for word in _EXCLUDED.findall(unquoted) for term in words.terms(word)[-1:]]
    sought = " ".join([_EXCLUDED.sub(" ", unquoted), *phrases]).strip()
    return _Query(sought or text.strip().lstrip("-"), phrases, excluded_phrases, excluded)


def _without_repeats(ranked: list[Candidate]) -> list[Candidate]:
    """Drop the summary lines that only repeat the words of a turn that was found too."""
    conversations = {found.note.conversation for found in ranked if found.passage.turn}
    return [
        found
        for found in ranked
        if found.score and not (is_topic_list(found) and found.note.conversation in conversations)
    ]


def _wording(text: str) -> str:
    """Reduce text to its words, so that a phrase is found whatever its case and punctuation.

    Each character of unspaced script counts as a word, and so does the "v" of a version.
    """
    spaced = re.sub(_OWN_WORD, r" \g<0> ", words.fold(text).casefold())
    return f" {' '.join(_WORD.findall(spaced))} "


def _literal_matches(visible: VisiblePassages, text: str) -> Iterator[Candidate]:
    """Scan for a query that has no index terms, such as "to be or not to be" or "=>"."""
    if not text:
        return
    wording = _wording(text)
    longest = max(wording.split(), key=len, default=text)
    for passage in visible.containing(longest):
        if wording.isspace() or wording in _wording(passage.text):
            yield visible.candidate(passage, 1 / len(passage.text))


def _hit(found: Candidate, visible: VisiblePassages, is_sought: Callable[[str], bool]) -> Hit:
    passage, note = found.passage, found.note
    current, outdated = visible.traces.current_and_outdated(note, passage)
    # A turn that has one outdated clause is still a good hit for its others.
    sought_in_current, sought_in_outdated = (
        sum(map(is_sought, _WORD.findall(part))) for part in (current, outdated)
    )
    still_holds = not outdated or sought_in_current > sought_in_outdated
    is_current = visible.view.is_current(note) and still_holds
    return Hit(
        path=note.path,
        line=passage.line,
        title=visible.traces.title(note),
        type=note.type,
        date=found.when,
        score=round(found.score, 4),
        text=passage.text,
        speaker=found.speaker,
        project=note.project,
        outdated=not is_current,
        matches=tuple(word.span() for word in _WORD.finditer(passage.text) if is_sought(word[0])),
    )


def _respelled(text: str, visible: VisiblePassages, keywords: Keywords) -> str | None:
    """Suggest a spelling, with words taken only from passages that the caller may see."""
    from difflib import get_close_matches

    def spellings(term: str) -> Iterator[str]:
        for found in islice(visible.best(keywords.passages_with(term), 8), 8):
            shown = f"{found.passage.text} {visible.traces.title(found.note)}"
            yield from (word for word in _WORD.findall(shown) if term in words.terms(word))

    def respell(word: re.Match[str]) -> str:
        for term in words.terms(word[0])[:1]:
            lexicon = sorted(set(visible.view.statistics.postings.terms_from(term[0])))
            for close in get_close_matches(term, lexicon, 5, 0.75):
                for spelling in spellings(close):
                    return spelling
        return word[0]

    suggestion = _WORD.sub(respell, text, count=8)
    return suggestion if suggestion != text else None
