"""Choosing the passages that a prompt needs from chats, facts and notes, and where to stop."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.index.keywords import Keywords
from memnotes.notes.fact_words import FactWords
from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list
from memnotes.recall.ranking import silence
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import Question, questions_in, questions_within
from memnotes.recall.ranking.rank import best_of, rank
from memnotes.recall.ranking.weights import Fitted, fitted_for
from memnotes.text.safe import one_line
from memnotes.text.tokens import estimate_tokens

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

# How many matches are ranked: the usual number, and one more for so many characters to be filled.
USUAL_DEPTH, _GREATEST_DEPTH, _CHARS_PER_MATCH = 48, 1000, 50
_MOST_PARTS_ANSWERED = 4
# Beside a question, a part that asks nothing is most likely pasted.
_PASTED_SHARE = 0.03
# A turn this short, such as "Noted.", says nothing by itself.
_FILLER_CHARS = 20
# Links are followed from this many of the best passages, and to this many notes from each.
_MOST_FOLLOWED = 3
_MOST_RELATED_FACTS = 2
_COMPANION_SHARE = 0.06
_REST_OF_TURN_SHARE = 0.5
# Even to fill a size, this is too little to be called relevant.
_NEGLIGIBLE_SHARE = 1e-6
# With no size to fill, these limits hold however slowly the scores fall.
_LEAST_SHARE_OF_BEST = 0.02
_MOST_MEMORIES = 12
_MOST_NOTES, _MOST_NOTE_TOKENS, _HEADING_TOKENS = 4, 900, 45


def relevant_to(
    prompt: str, visible: VisiblePassages, room: float, fill: bool, embedder: Embedder | None
) -> tuple[list[Candidate], list[str]]:
    """Return the passages, best first, and why each part of the prompt was answered or not.

    With `fill`, all that is relevant is returned, to fill `room` characters.
    """
    keywords = Keywords(visible.view.statistics, skip_work=True)
    if not keywords.passage_count:
        return [], []
    depth = USUAL_DEPTH
    if fill:
        depth = int(min(_GREATEST_DEPTH, USUAL_DEPTH + room / _CHARS_PER_MATCH))
    explanation = []
    answered: list[tuple[Matches, silence.Verdict]] = []
    for question in questions_in(prompt, visible.view):
        matches, verdict = _first_that_fits(readings(question, visible, keywords, depth, embedder))
        outcome = "answered" if verdict.fits else "nothing"
        part = one_line(matches.question.text, 60)
        explanation.append(f'"{part}": {outcome}, as {verdict.reason}')
        if verdict.fits:
            answered.append((matches, verdict))
    answered.sort(key=lambda pair: (not pair[0].question.is_question, -pair[1].margin))
    parts = [matches for matches, _ in answered[:_MOST_PARTS_ANSWERED]]
    ranked = best_of([found for matches in parts for found in _answer(matches, parts[0], fill)])
    if fill or not ranked:
        return [found for found in ranked if found.score >= _NEGLIGIBLE_SHARE], explanation
    return cut_off(ranked, weights_for(parts[0]).least_share), explanation


def readings(
    question: Question,
    visible: VisiblePassages,
    keywords: Keywords,
    depth: int,
    embedder: Embedder | None,
) -> Iterator[Matches]:
    """Match a part of a prompt as a whole, and then each question within it."""
    # The embedding model is slow to load, and a prompt with no topic has no use for it.
    for_whole = embedder if silence.has_topic(question) else None
    yield Matches(question, visible, keywords, depth, for_whole)
    for within in questions_within(question, visible.view):
        yield Matches(within, visible, keywords, depth, for_whole)


def weights_for(matches: Matches) -> Fitted:
    return fitted_for(semantic=bool(matches.by_meaning))


def says_something(candidate: Candidate, matches: Matches) -> bool:
    """Rule out a summary's list of topics, and text that only happens to stand next to a match."""
    passage = candidate.passage
    if passage.kind == catalog.SUMMARY:
        return not is_topic_list(candidate)
    if passage.number in matches.scores:
        return True
    previous = matches.passages.get((passage.file, passage.position - 1))
    if passage.turn or matches.by_meaning or matches.question.period:
        is_answer = bool(previous and "?" in previous.text)
        return len(passage.text) > _FILLER_CHARS or is_answer
    return bool(previous and previous.heading == passage.heading)


def cut_off(ranked: list[Candidate], least_share: float) -> list[Candidate]:
    """Stop where the scores fall off, or else at a number of memories.

    A run of passages is one memory. Written notes are long, so they have tighter limits.
    """
    best = ranked[0].score
    least = min(best / 2, max(least_share, _LEAST_SHARE_OF_BEST * best))
    kept = []
    places: set[tuple[int, int]] = set()
    notes: set[int] = set()
    memories = note_tokens = 0
    for candidate in ranked:
        if candidate.score < least:
            break
        file, position = candidate.passage.file, candidate.passage.position
        is_new_memory = places.isdisjoint([(file, position - 1), (file, position + 1)])
        if is_new_memory and memories == _MOST_MEMORIES:
            continue
        if candidate.passage.kind == catalog.PROSE:
            tokens = estimate_tokens(candidate.passage.text) + _HEADING_TOKENS * is_new_memory
            is_full = len(notes | {file}) > _MOST_NOTES or note_tokens + tokens > _MOST_NOTE_TOKENS
            if notes and is_full:
                continue
            notes.add(file)
            note_tokens += tokens
        memories += is_new_memory
        places.add((file, position))
        kept.append(candidate)
    return kept


def _first_that_fits(choices: Iterator[Matches]) -> tuple[Matches, silence.Verdict]:
    judged = []
    for matches in choices:
        judged.append((matches, silence.judge(matches, weights_for(matches))))
        if judged[-1][1].fits:
            return judged[-1]
    return judged[0]


def _answer(matches: Matches, main_part: Matches, fill: bool) -> list[Candidate]:
    matches.widen()
    ranked = rank(matches, weights_for(matches))
    ranked = [candidate for candidate in ranked if says_something(candidate, matches)]
    leading = ranked[:_MOST_FOLLOWED]
    related = (other for best in leading for other in _related_facts(best, matches))
    ranked += islice(related, _MOST_RELATED_FACTS)
    if fill:
        ranked += [rest for found in ranked for rest in _rest_of_turn(found, matches)]
    for best in leading:
        ranked += _linked_notes(best, matches.visible)
        if not fill:
            ranked += _reply_to(best, matches)
    if main_part.question.is_question and not matches.question.is_question:
        return [candidate.scaled(_PASTED_SHARE) for candidate in ranked]
    return ranked


def _linked_notes(best: Candidate, visible: VisiblePassages) -> Iterator[Candidate]:
    if best.passage.turn:
        return
    for linked in visible.view.links(best.note, "related", "body")[:_MOST_FOLLOWED]:
        yield from visible.whole(linked, best.score * _COMPANION_SHARE, "is linked from a match")[
            :1
        ]


def _related_facts(best: Candidate, matches: Matches) -> Iterator[Candidate]:
    """Give the facts that are related to a match, since they may contradict it."""
    visible = matches.visible
    view = visible.view
    facts = [best.note] if best.passage.kind == catalog.STATEMENT else []
    if best.passage.turn:
        for origin in view.origins_in(best.note):
            if origin.turn == best.passage.turn:
                facts += view.with_id(origin.fact)
    score = best.score * _COMPANION_SHARE
    for fact in facts:
        for other in view.links(fact, "related") + view.backlinks(fact, "related"):
            for found in visible.whole(other, score, "is related to a matching fact")[:1]:
                if not _only_shares_other_words(view.text(fact), found, matches):
                    yield found


def _only_shares_other_words(fact: str, linked: Candidate, matches: Matches) -> bool:
    """Tell whether two facts are linked by a name or words that the question does not have."""
    return FactWords(fact).is_related(linked.passage.text) and not matches.terms_in(linked.passage)


def _rest_of_turn(found: Candidate, matches: Matches) -> Iterator[Candidate]:
    """Give the next passage of a user's long turn, so that what they said does not break off."""
    passage = found.passage
    following = matches.passages.get((passage.file, passage.position + 1))
    if passage.kind == catalog.USER and following and following.turn == passage.turn:
        score = found.score * _REST_OF_TURN_SHARE
        yield Candidate(following, found.note, score, ("continues a match",))


def _reply_to(best: Candidate, matches: Matches) -> Iterator[Candidate]:
    """Give the assistant's reply to a matching turn, which would often fall below the cut-off."""
    reply = matches.passages.get((best.passage.file, best.passage.position + 1))
    if best.passage.kind != catalog.USER or not reply:
        return
    if reply.kind == catalog.ASSISTANT and len(reply.text) > _FILLER_CHARS:
        yield Candidate(reply, best.note, best.score * _COMPANION_SHARE, ("answers a match",))
