"""Ranking: signals give each passage its odds of being the answer, and its note adjusts them."""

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
from memnotes.recall.ranking.weights import Fitted

_RECENCY_BONUS, _RECENCY_DAYS = 0.25, 90
_EPISODE_HALF_LIFE_DAYS, _FADED = 365, 0.3
_QUOTATION_SHARE = 0.2
# `--explain` names a signal that adds this much to the log-odds.
_WORTH_NAMING = 0.4


def rank(matches: Matches, fitted: Fitted) -> list[Candidate]:
    """Rank the passages, best first. Their scores add up to 1."""
    view, evidence = matches.visible.view, Evidence(matches)
    weight = fitted.ranking.get
    found = []
    for passage in matches.passages.values():
        candidate = matches.visible.candidate(passage)
        signals = evidence.of(candidate)
        effects = [(weight(name, 0.0) * value, name) for name, value in signals.items() if value]
        effects.sort(reverse=True)
        odds = exp(sum(effect for effect, _ in effects)) * note_factor(candidate, view)
        reasons = tuple(name for effect, name in effects if effect > _WORTH_NAMING)
        found.append(Candidate(passage, candidate.note, odds, reasons))
    found.sort(key=rank_order)
    for place, turn in quoted_turns(found).items():
        # A fact goes after the turn that it quotes, to be dropped as a repeat. A summary goes last.
        share = 0 if found[place].passage.kind == catalog.SUMMARY else _QUOTATION_SHARE
        found[place] = found[place]._replace(score=turn.score * share)
    total = sum(candidate.score for candidate in found) or 1.0
    return sorted((candidate.scaled(1 / total) for candidate in found), key=rank_order)


def best_of(candidates: list[Candidate]) -> list[Candidate]:
    """Sort the candidates best first, and keep each passage once."""
    best: dict[int, Candidate] = {}
    for candidate in sorted(candidates, key=rank_order):
        best.setdefault(candidate.passage.number, candidate)
    return list(best.values())


def note_factor(candidate: Candidate, view: View) -> float:
    """Weigh a note's importance, confidence, success and age. A note with none of them gets 1."""
    note, day = candidate.note, candidate.day
    factor: float = 3 ** (note.importance - 0.5)
    age = 0
    if day:
        age = max(0, (view.today - day).days)
        factor *= 1 + _RECENCY_BONUS * (exp(-age / _RECENCY_DAYS) - 0.5)
    confidence = note.confidence
    if candidate.passage.kind == catalog.STATEMENT:
        record = view.track_record(note)
        confidence = record.confidence
        success_rate = (record.successes + 1) / (record.successes + record.failures + 2)
        factor *= (2 * success_rate) ** 1.5
        if note.type == "episode" and not record.confirmations:
            factor *= max(_FADED, 0.5 ** (age / _EPISODE_HALF_LIFE_DAYS))
    return factor * (0.2 + confidence) / (0.2 + USUAL_CONFIDENCE)


def quoted_turns(candidates: list[Candidate]) -> dict[int, Candidate]:
    """Find the facts and summary lines that only quote a turn. Map their places to that turn."""
    turns: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if candidate.passage.turn:
            turns[candidate.note.conversation].append(candidate)
    quoted = {}
    for place, (passage, note, _, _) in enumerate(candidates):
        if passage.turn or note.pinned or note.conversation not in turns:
            continue
        statement = bare_statement(passage.text).rstrip(".")
        for turn in turns[note.conversation]:
            if statement in turn.passage.text.casefold():
                quoted[place] = turn
                break
    return quoted
