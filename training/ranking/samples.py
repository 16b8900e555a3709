"""Putting prompts to a vault, and recording the signals that recall sees."""

from __future__ import annotations

import re
from math import log
from typing import NamedTuple

from recall_sets import Question

from memnotes import Memory
from memnotes.index import catalog
from memnotes.index.keywords import Keywords
from memnotes.index.vectors import Embedder
from memnotes.notes.view import View
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.ranking import relevance, silence
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import questions_in, read_question
from memnotes.recall.ranking.rank import note_factor, quoted_turns
from memnotes.recall.ranking.signals import Evidence, Signals
from memnotes.recall.steering import is_steering

# A shorter passage may stand in an evidence turn by chance.
SHORTEST_PART_OF_TURN = 40


class Ranked(NamedTuple):
    """The candidates for one question. `answers` has, for each piece of evidence, their places."""

    group: str
    question: str
    signals: list[Signals]
    log_factors: list[float]
    lengths: list[int]
    answers: list[list[int]]


class Judged(NamedTuple):
    """The best matches for one prompt. `by_rule` is the verdict where no weight has a say."""

    group: str
    prompt: str
    should_answer: bool
    signals: list[Signals]
    by_rule: bool


class Sampler:
    """Records the signals of prompts in one vault. `group` names its data set."""

    def __init__(self, group: str, memory: Memory) -> None:
        self._group = group
        self._memory = memory

    def ranked(self, question: Question) -> Ranked:
        return self._memory._recall(lambda view, embedder: self._rank(question, view, embedder))

    def judged(self, prompts: list[str], kind: str, *, should_answer: bool) -> list[Judged]:
        """Record the prompts that get past the gate for those that only steer."""
        group = f"{self._group}, {kind}"

        def judge_all(view: View, embedder: Embedder | None) -> list[Judged]:
            visible, keywords = VisiblePassages(view), Keywords(view.statistics)
            return [
                Judged(group, prompt, should_answer, *_judge(prompt, visible, keywords, embedder))
                for prompt in prompts
                if not is_steering(prompt)
            ]

        return self._memory._recall(judge_all)

    def _rank(self, question: Question, view: View, embedder: Embedder | None) -> Ranked:
        asked = read_question(question.text, view)
        visible, keywords = VisiblePassages(view), Keywords(view.statistics)
        matches = Matches(asked, visible, keywords, relevance.USUAL_DEPTH, embedder)
        matches.widen()
        reached = list(map(visible.candidate, matches.passages.values()))
        quoted = quoted_turns(reached)
        candidates = []
        for place, candidate in enumerate(reached):
            is_repeat = place in quoted or _is_extracted_fact(candidate)
            if not is_repeat and relevance.says_something(candidate, matches):
                candidates.append(candidate)
        return Ranked(
            group=self._group,
            question=question.text,
            signals=list(map(Evidence(matches).of, candidates)),
            log_factors=[log(note_factor(candidate, view)) for candidate in candidates],
            lengths=[len(candidate.passage.text) for candidate in candidates],
            answers=[_places_of(evidence, candidates) for evidence in question.evidence],
        )


def _judge(
    prompt: str, visible: VisiblePassages, keywords: Keywords, embedder: Embedder | None
) -> tuple[list[Signals], bool]:
    signals: list[Signals] = []
    by_rule = False
    for part in questions_in(prompt, visible.view):
        for matches in relevance.readings(part, visible, keywords, silence.DEPTH, embedder):
            if verdict := silence.verdict_by_rule(matches):
                by_rule |= verdict.fits
            else:
                signals += silence.Coverage(matches).of_best_matches()
    return signals, by_rule


def _is_extracted_fact(candidate: Candidate) -> bool:
    """Tell a fact taken from a turn. The sets label only turns, so it is not right or wrong."""
    return candidate.passage.kind == catalog.STATEMENT and bool(candidate.note.conversation)


def _places_of(evidence: str, candidates: list[Candidate]) -> list[int]:
    wanted = _plain(evidence)
    places = []
    for place, (passage, note, _, _) in enumerate(candidates):
        text = _plain(passage.text)
        is_part = bool(passage.turn) and len(text) >= SHORTEST_PART_OF_TURN and text in wanted
        if note.path.startswith("manuals/"):
            file_name, _, phrase = evidence.partition(": ")
            is_answer = file_name in note.path and phrase.casefold() in text.casefold()
        else:
            is_answer = is_part or wanted in text
        if is_answer:
            places.append(place)
    return places


def _plain(text: str) -> str:
    return re.sub(r"\s+", " ", text).strip()
