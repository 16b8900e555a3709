"""Ranking: the signals give each passage its odds of being the answer, and its note's standing adjusts them."""

from __future__ import annotations

from collections import defaultdict
from math import exp

from memnotes.index import catalog
from memnotes.model import USUAL_CONFIDENCE
from memnotes.notes.view import View
from memnotes.recall.candidates import Candidate, rank_order
from memnotes.recall.pack import bare_statement
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.signals import Evidence
from memnotes.recall.ranking.weights import KEYWORD_WEIGHTS, SEMANTIC_WEIGHTS

_RECENCY_BONUS, _RECENCY_DAYS = 0.25, 90
_EPISODE_HALF_LIFE_DAYS, _FADED = 365, 0.3
_QUOTATION_SHARE = 0.2


def rank(matches: Matches) -> list[Candidate]:
    """Best first. A score is the passage's share of the odds, so all of them add up to 1."""
    view, evidence = matches.visible.view, Evidence(matches)
    weights = SEMANTIC_WEIGHTS if matches.nearest else KEYWORD_WEIGHTS
    found = []
    for passage in matches.passages.values():
        candidate = Candidate(passage, view.unscoped.note(passage.file), 0.0)
        effects = {
            name: weights[name] * value for name, value in evidence.of(candidate).items() if value
        }
        reasons = tuple(
            sorted(
                (name for name in effects if effects[name] > 0.4), key=lambda name: -effects[name]
            )
        )
        found.append(
            candidate._replace(
                score=exp(sum(effects.values())) * _standing(candidate, view), reasons=reasons
            )
        )
    found = _behind_their_sources(sorted(found, key=rank_order))
    total = sum(candidate.score for candidate in found) or 1.0
    return sorted(
        (candidate._replace(score=candidate.score / total) for candidate in found), key=rank_order
    )


def best_of(candidates: list[Candidate]) -> list[Candidate]:
    """Best first, and each passage once."""
    best: dict[int, Candidate] = {}
    for candidate in sorted(candidates, key=rank_order):
        best.setdefault(candidate.passage.number, candidate)
    return list(best.values())


def _standing(candidate: Candidate, view: View) -> float:
    """Importance, confidence, success and age. A note with none of them stands at 1."""
    note = candidate.note
    factor = 3 ** (note.importance - 0.5)
    age = max(0, (view.today - day).days) if (day := candidate.day) else None
    factor *= 1 if age is None else 1 + _RECENCY_BONUS * (exp(-age / _RECENCY_DAYS) - 0.5)
    if candidate.passage.kind != catalog.STATEMENT:
        return float(factor * (0.2 + note.confidence) / (0.2 + USUAL_CONFIDENCE))
    record = view.track_record(note)
    factor *= (0.2 + record.confidence) / (0.2 + USUAL_CONFIDENCE)
    factor *= (2 * (record.successes + 1) / (record.successes + record.failures + 2)) ** 1.5
    if note.type == "episode" and age and not record.confirmations:
        factor *= max(_FADED, 0.5 ** (age / _EPISODE_HALF_LIFE_DAYS))
    return float(factor)


def _behind_their_sources(ranked: list[Candidate]) -> list[Candidate]:
    """A fact that only quotes a turn goes after it, to be dropped as a repeat. A summary line goes last."""
    turns: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in ranked:
        if candidate.passage.turn:
            turns[candidate.note.conversation].append(candidate)

    def placed(candidate: Candidate) -> Candidate:
        if not candidate.passage.turn and not candidate.note.pinned:
            quoted = bare_statement(candidate.passage.text).rstrip(".")
            for turn in turns.get(candidate.note.conversation, ()):
                if quoted in turn.passage.text.casefold():
                    share = 0 if candidate.passage.kind == catalog.SUMMARY else _QUOTATION_SHARE
                    return candidate._replace(score=turn.score * share)
        return candidate

    return list(map(placed, ranked))
