"""Search: every match in rank order, with quoted phrases and `-word`. Unlike a context, it is never silenced."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from memnotes.index.keywords import Keywords
from memnotes.model import NoteInfo
from memnotes.notes.view import View
from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list, rank_order
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import read_question
from memnotes.recall.ranking.rank import rank
from memnotes.text import words
from memnotes.text.dates import from_iso, local_day
from memnotes.text.safe import storable
from memnotes.vault import names

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

_PHRASE = re.compile(r'((?<!\S)-)?["“”]([^"“”]+)["“”]')
_EXCLUDED = re.compile(r"(?<!\S)-(\w\S*)")
_WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0dff]+(?:\+\+|#)?")
_LEAST_DEPTH = 60
_LONGEST_QUERY = 10_000


class Filters(NamedTuple):
    """A note must have one of the types and all of the tags; `travel` also finds `travel/japan`."""

    types: Collection[str] = ()
    tags: Collection[str] = ()
    since: dt.date | None = None
    until: dt.date | None = None

    def admits_kind(self, note: NoteInfo) -> bool:
        held = [f"{tag}/" for tag in note.tags.split()]
        has_tags = all(
            any(tag.startswith(f"{names.tag_key(wanted)}/") for tag in held) for wanted in self.tags
        )
        return has_tags and (not self.types or note.type in self.types)

    def admits_date(self, written: str | None) -> bool:
        if not written:
            return not (self.since or self.until)
        day = local_day(from_iso(written))
        return local_day(self.since or day) <= day <= local_day(self.until or day)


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
    """Hits, best first. `suggestion` is a respelling that finds something; `elsewhere` counts other projects' notes."""

    suggestion: str | None = None
    elsewhere: int = 0


def search(
    view: View, query: str, limit: int, filters: Filters, history: bool, embedder: Embedder | None
) -> Results:
    query = storable(query)[:_LONGEST_QUERY]
    phrases = [(bool(minus), phrase) for minus, phrase in _PHRASE.findall(query)]
    loose = _PHRASE.sub(" ", query)
    excluded = [term for word in _EXCLUDED.findall(loose) for term in words.terms(word)[-1:]]
    text = " ".join(
        [_EXCLUDED.sub(" ", loose), *(phrase for minus, phrase in phrases if not minus)]
    ).strip()
    text = text or query.strip().lstrip("-")

    def admits(found: Candidate) -> bool:
        passage = found.passage
        wording = _wording(f"{passage.text} {passage.labels}") if phrases else ""
        return (
            filters.admits_date(passage.time or found.note.date)
            and all((_wording(phrase) in wording) != minus for minus, phrase in phrases)
            and not any(passage.number in keywords.passages_with(term) for term in excluded)
        )

    def wanted(note: NoteInfo) -> bool:
        return filters.admits_kind(note) and (history or view.is_current(note))

    visible, keywords = VisiblePassages(view, wanted, admits), Keywords(view.unscoped)
    question = read_question(text, view)
    if question.terms or question.extras:
        ranked = rank(
            Matches(
                question, visible, keywords, max(_LEAST_DEPTH, 2 * limit), embedder, loosely=False
            )
        )
    else:
        ranked = sorted(_literal_matches(visible, text), key=rank_order)
    # A summary line that only repeats a turn's words is no second hit.
    talked = {found.note.conversation for found in ranked if found.passage.turn}
    ranked = [
        found
        for found in ranked
        if found.score and not (is_topic_list(found) and found.note.conversation in talked)
    ]
    sought = {*question.terms, *question.extras, *question.speakers}
    results = Results(_hit(found, visible, sought) for found in ranked[:limit])
    results.elsewhere = len(visible.in_other_projects)
    if not results and not phrases:
        results.suggestion = _respelled(text, visible, keywords)
    return results


def _wording(text: str) -> str:
    """Words alone, so that a phrase is found whatever its case, accents and punctuation."""
    spaced = re.sub(
        r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7a3]", r" \g<0> ", words.fold(text).casefold()
    )
    return f" {' '.join(_WORD.findall(spaced))} "


def _literal_matches(visible: VisiblePassages, text: str) -> Iterator[Candidate]:
    """For a query such as "to be or not to be" or "=>", which has no index terms."""
    index = visible.view.unscoped
    for passage in (
        index.passages_containing(max(_wording(text).split(), key=len, default=text))
        if text
        else ()
    ):
        if (
            not _wording(text).strip() or _wording(text) in _wording(passage.text)
        ) and visible.holds(passage):
            yield Candidate(passage, index.note(passage.file), 1 / len(passage.text))


def _hit(found: Candidate, visible: VisiblePassages, sought: set[str]) -> Hit:
    passage, note = found.passage, found.note
    spans = tuple(
        word.span()
        for word in _WORD.finditer(passage.text)
        if sought.intersection(words.terms(word[0]))
    )
    outdated = not visible.view.is_current(note) or bool(visible.traces.outdated_by(note, passage))
    title, score = visible.traces.title(note), round(found.score, 4)
    return Hit(
        note.path,
        passage.line,
        title,
        note.type,
        found.when,
        score,
        passage.text,
        found.speaker,
        note.project,
        outdated,
        spans,
    )


def _respelled(text: str, visible: VisiblePassages, keywords: Keywords) -> str | None:
    """Words are only taken from passages that the caller may see."""
    from difflib import get_close_matches

    def respell(word: re.Match[str]) -> str:
        for term in words.terms(word[0])[:1]:
            lexicon = sorted(set(visible.view.unscoped.postings.terms_from(term[0])))
            for close in get_close_matches(term, lexicon, 5, 0.75):
                for found in islice(visible.best(keywords.passages_with(close), 8), 8):
                    for spelling in _WORD.findall(
                        f"{found.passage.text} {visible.traces.title(found.note)}"
                    ):
                        if close in words.terms(spelling):
                            return str(spelling)
        return word[0]

    suggestion = _WORD.sub(respell, text, count=8)
    return suggestion if suggestion != text else None
