"""The passages that a prompt calls for, best first, and where to stop."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.index.keywords import Keywords
from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list
from memnotes.recall.ranking import silence
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import narrower, questions_in
from memnotes.recall.ranking.rank import best_of, rank
from memnotes.text.safe import one_line

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

_USUAL_DEPTH, _GREATEST_DEPTH, _CHARS_PER_SEED = 48, 1000, 50
_MOST_PARTS_ANSWERED = 4
_MOST_MEMORIES = 12
_FILLER_CHARS = 20
_MOST_FOLLOWED, _LINKED_SHARE, _REPLY_SHARE = 3, 0.06, 0.06
# Beside a question, a part that asks nothing is most likely pasted.
_PASTED_SHARE = 0.03
# With no size to fill, a passage must have this share of the odds, and this share of the best one's.
_LEAST_SHARE, _LEAST_SHARE_OF_BEST = 0.0085, 0.02
# Even to fill a size, this is too little to be called relevant.
_NEGLIGIBLE_SHARE = 1e-6


def relevant_to(
    prompt: str, visible: VisiblePassages, room: float, fill: bool, embedder: Embedder | None
) -> tuple[list[Candidate], list[str]]:
    """The passages, and a line for each part of the prompt on why it was answered or not. `room` is in characters."""
    keywords = Keywords(visible.view.unscoped, skip_work=True)
    depth = (
        int(min(_GREATEST_DEPTH, _USUAL_DEPTH + room / _CHARS_PER_SEED)) if fill else _USUAL_DEPTH
    )
    explanation = []
    answered: list[tuple[Matches, silence.Verdict]] = []
    for question in questions_in(prompt, visible.view):
        matches = Matches(question, visible, keywords, depth, embedder)
        verdict = silence.judge(matches)
        for part in () if verdict.fits else narrower(question, visible.view):
            within = Matches(part, visible, keywords, depth, embedder)
            if (second := silence.judge(within)).fits:
                matches, verdict = within, second
                break
        explanation.append(
            f'"{one_line(matches.question.text, 60)}": {"answered" if verdict.fits else "nothing"}, as {verdict.reason}'
        )
        if verdict.fits:
            answered.append((matches, verdict))
    answered.sort(key=lambda pair: (not pair[0].question.is_question, -pair[1].cover))
    found: list[Candidate] = []
    for matches, _ in answered[:_MOST_PARTS_ANSWERED]:
        matches.widen()
        share = (
            1.0
            if matches.question.is_question == answered[0][0].question.is_question
            else _PASTED_SHARE
        )
        ranked = [candidate for candidate in rank(matches) if _says_something(candidate, matches)]
        ranked += _companions(ranked[:_MOST_FOLLOWED], matches, with_replies=not fill)
        found += [candidate._replace(score=candidate.score * share) for candidate in ranked]
    ranked = best_of(found)
    if not ranked:
        return [], explanation
    least = (
        _NEGLIGIBLE_SHARE
        if fill
        else min(ranked[0].score / 2, max(_LEAST_SHARE, _LEAST_SHARE_OF_BEST * ranked[0].score))
    )
    kept = [candidate for candidate in ranked if candidate.score >= least]
    return (kept if fill else _first_memories(kept)), explanation


def _first_memories(ranked: list[Candidate]) -> list[Candidate]:
    """Where scores do not fall off, as for a broad question, a count stops it. A run of passages is one memory."""
    taken: set[tuple[int, int]] = set()
    kept, memories = [], 0
    for candidate in ranked:
        file, position = candidate.passage.file, candidate.passage.position
        starts_one = taken.isdisjoint([(file, position - 1), (file, position + 1)])
        if not starts_one or memories < _MOST_MEMORIES:
            memories += starts_one
            taken.add((file, position))
            kept.append(candidate)
    return kept


def _says_something(candidate: Candidate, matches: Matches) -> bool:
    """A summary's list of topics is only for finding it. "Noted.", or another section, is only next to a match."""
    passage = candidate.passage
    if passage.kind == catalog.SUMMARY:
        return not is_topic_list(candidate)
    previous = matches.passages.get((passage.file, passage.position - 1))
    if not (
        passage.turn
        or passage.number in matches.scores
        or matches.nearest
        or matches.question.period
    ):
        return bool(previous and previous.heading == passage.heading)
    is_answer = bool(previous and "?" in previous.text)
    return len(passage.text) > _FILLER_CHARS or passage.number in matches.scores or is_answer


def _companions(best: list[Candidate], matches: Matches, *, with_replies: bool) -> list[Candidate]:
    """The notes that the best ones link to, and the replies to the best turns, which an early stop would cut off."""
    visible, found = matches.visible, []
    for candidate in best:
        passage = candidate.passage
        if not passage.turn:
            for linked in visible.view.links(candidate.note, "related", "body")[:_MOST_FOLLOWED]:
                found += visible.whole(
                    linked, candidate.score * _LINKED_SHARE, "is linked from a match"
                )[:1]
        elif with_replies and passage.kind == catalog.USER:
            reply = matches.passages.get((passage.file, passage.position + 1))
            if reply and reply.kind == catalog.ASSISTANT and len(reply.text) > _FILLER_CHARS:
                found.append(
                    Candidate(
                        reply, candidate.note, candidate.score * _REPLY_SHARE, ("answers a match",)
                    )
                )
    return found
