"""Finding the passages that a question reaches: those that match it, and their neighbours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.index.keywords import Keywords
from memnotes.index.snapshot import StoredPassage
from memnotes.notes.clauses import WITHHELD_TEXT
from memnotes.recall.candidates import VisiblePassages
from memnotes.recall.ranking.query import Question
from memnotes.text import words
from memnotes.text.periods import Period

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

# How many passages on either side of a matching turn are looked at too.
_REACH = 2
_VARIANT_WEIGHT = 0.5
# Assistants write at length and echo the user, so they would crowd out every other candidate.
_ASSISTANT_SHARE = 0.55
_SUMMARY_SHARE = 0.6
_MOST_DATED_NOTES, _MOST_UNMATCHED = 12, 40
# People tell of a day in the week after it.
_DAYS_BEFORE, _DAYS_AFTER = timedelta(1), timedelta(7)
# Below this cosine, two texts have nothing to do with each other.
_LEAST_SIMILARITY = 0.2
# Unless this many of the best matches by words are embedded, the words alone decide.
_MUST_BE_EMBEDDED = 3


class Matches:
    """The candidates for one question.

    `by_words` and `by_meaning` hold the passages that match, best first. `passages` holds all that
    were reached, by note and position. With `loosely`, longer and misspelt words match too.
    """

    def __init__(
        self,
        question: Question,
        visible: VisiblePassages,
        keywords: Keywords,
        depth: int,
        embedder: Embedder | None = None,
        *,
        loosely: bool = True,
    ) -> None:
        self.question = question
        self.visible = visible
        self.keywords = keywords
        keywords.include_inflections(question.text)
        find_variants = keywords.variants if loosely else keywords.foreign_variants
        self.variants = {term: find_variants(term) for term in question.terms}
        self._holders = {term: keywords.passages_with(term) for term in question.terms}
        self._phrases: dict[StoredPassage, int] = {}
        self.scores = self._score()
        self.by_words = self._best(self.scores, depth)
        self.by_meaning: list[StoredPassage] = []
        if embedder:
            self._match_meaning(embedder, depth)
        self.passages: dict[tuple[int, int], StoredPassage] = {}
        self._add(self.by_words + self.by_meaning)

    def widen(self) -> None:
        """Add the passages around the matches, and those of the people and days that are named."""
        self._add_neighbours()
        room = _MOST_UNMATCHED - len(self.by_words)
        if self.question.speakers and room > 0:
            # With few matches, add what the named people said about themselves.
            told = self.visible.turns_with_facts_of(self.question.speakers)
            self._add(islice(told, room))
        if self.question.period:
            self._add_dated(self.question.period.latest(self.visible.view.today))

    def similarity(self, passage: StoredPassage) -> float:
        return float(self._similarities[passage.number]) if self.by_meaning else 0.0

    def terms_in(self, passage: StoredPassage) -> set[str]:
        """Return the question's terms that the passage has."""
        if WITHHELD_TEXT in passage.text:
            return set(words.terms(passage.text)).intersection(self._holders)
        return {term for term, holders in self._holders.items() if passage.number in holders}

    def phrases_in(self, passage: StoredPassage) -> int:
        """Count the question's pairs of words that stand side by side in the passage."""
        if passage not in self._phrases:
            self._phrases[passage] = self._count_phrases(passage)
        return self._phrases[passage]

    def _count_phrases(self, passage: StoredPassage) -> int:
        own = self.terms_in(passage)
        lacking = self.question.terms.keys() - own
        possible = {pair for pair in self.question.pairs if lacking.isdisjoint(pair)}
        if len(own) < 2 or not possible:
            return 0
        return len(possible.intersection(pairwise(words.terms(passage.text))))

    def variants_in(self, passage: StoredPassage) -> set[str]:
        """Return the question's terms that the passage has in another form or spelling."""
        return {
            term
            for term, forms in self.variants.items()
            for form in forms
            if passage.number in self.keywords.passages_with(form)
        }

    def _score(self) -> dict[int, float]:
        question = self.question
        weights: dict[str, float] = {}
        for term, forms in self.variants.items():
            weights |= dict.fromkeys(forms, _VARIANT_WEIGHT * question.terms[term])
        scores = self.keywords.scores(weights | question.terms | question.extras)
        # Between people, a name only marks who is addressed. Elsewhere it is a topic.
        kinds = self.visible.view.statistics.columns.kind
        by_name = self.keywords.scores(dict.fromkeys(sorted(question.speakers), 1.0))
        for number, score in by_name.items():
            if kinds[number] not in (catalog.NAMED, catalog.SUMMARY):
                scores[number] = scores.get(number, 0.0) + score
        return scores

    def _match_meaning(self, embedder: Embedder, depth: int) -> None:
        index = self.visible.view.unscoped
        self._similarities, near = embedder.similarities(index, self.question.topic, 8 * depth)
        # A match that waits to be embedded has exactly 0, and would lose to any that does not.
        if not all(self._similarities[found.number] for found in self.by_words[:_MUST_BE_EMBEDDED]):
            return
        related = {
            number: cosine
            for number, cosine in near.items()
            if cosine > _LEAST_SIMILARITY and self.keywords.counted[number]
        }
        # Cosines lie closer together than keyword scores do, so the shares apply more gently.
        self.by_meaning = self._best(related, depth // 2, strength=0.5)

    def _best(
        self, scores: dict[int, float], depth: int, strength: float = 1
    ) -> list[StoredPassage]:
        shares = {catalog.SUMMARY: _SUMMARY_SHARE**strength}
        if not self.question.about_assistant:
            shares[catalog.ASSISTANT] = _ASSISTANT_SHARE**strength
        kinds = self.keywords.counted
        if any(kind in kinds for kind in shares):
            scores = {
                number: score * shares.get(kinds[number], 1) for number, score in scores.items()
            }
        best = self.visible.best(scores, depth, self.question.terms)
        return [found.passage for found in islice(best, depth)]

    def _add_neighbours(self) -> None:
        wanted: dict[int, set[int]] = defaultdict(set)
        for (file, position), passage in self.passages.items():
            if passage.kind != catalog.SUMMARY:
                reach = _REACH if passage.turn else 1
                wanted[file].update(range(max(0, position - reach), position + reach + 1))
        for file, positions in wanted.items():
            missing = [position for position in positions if (file, position) not in self.passages]
            self._add(self.visible.at(file, missing))

    def _add_dated(self, period: Period) -> None:
        dated = self.visible.files_dated(period.first - _DAYS_BEFORE, period.last + _DAYS_AFTER)
        for file in islice(dated, _MOST_DATED_NOTES):
            self._add(self.visible.at(file, range(_MOST_UNMATCHED)))

    def _add(self, passages: Iterable[StoredPassage]) -> None:
        for passage in passages:
            if self.keywords.counted[passage.number]:
                self.passages[passage.file, passage.position] = passage
