"""What coding sessions have on a prompt: whole exchanges are ranked, and then their single lines."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from functools import cache
from math import exp, log

from memnotes.index import catalog
from memnotes.recall.candidates import Candidate, VisiblePassages, rank_order
from memnotes.recall.steering import is_steering, steering_odds
from memnotes.recall.work.matches import Exchange, WorkMatches
from memnotes.recall.work.shown import as_shown, shown_request
from memnotes.recall.work.signals import Signals, lines_with_signals
from memnotes.text.commands import bare_command
from memnotes.text.replies import code_names
from memnotes.vault import actions

# training/work/recall.py fits these.
WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")

# The log-odds from which a prompt is answered. A missed answer costs more than a stray one.
LEAST_ODDS = -1.0
_MOST_LINES = 200
_USUAL_CHARS = 1700
# With no size to fill, a line must have this share of the odds of the best one.
_LEAST_SHARE_OF_BEST = 0.02
# A line that names nothing new is worth this much of its odds.
_NOTHING_NEW = 0.35
# The first line of an exchange must also pay for a heading and the request.
_NEW_EXCHANGE = 0.6


def recall_work(
    prompt: str, visible: VisiblePassages, *, fill: bool
) -> tuple[Iterator[list[Candidate]] | None, str]:
    """Give lines, best first and each after its request, or None. The text says why."""
    matches = WorkMatches(prompt, visible)
    evidence = evidence_for(prompt, matches)
    if not evidence or _total(evidence, _weights()["speaking"]) < LEAST_ODDS:
        return None, "coding sessions: nothing, as no exchange matches well enough"
    cover = evidence["an exchange has the words"]
    reason = f"coding sessions: answered, as an exchange has {cover:.0%} of the prompt's words"
    return _with_requests(_ranked(matches), visible, fill), reason


def evidence_for(prompt: str, matches: WorkMatches) -> Signals:
    """Describe how well the sessions match at all. It is empty if no word of the prompt does."""
    best = matches.best_exchanges(3)
    if not best:
        return {}
    cover = max(matches.exchange_cover[exchange] for exchange in best)
    kinds = matches.index.columns.kind
    # People ask in the same stock phrases again and again, so their own lines are no evidence.
    outcomes = {n: share for n, share in matches.line_cover.items() if kinds[n] != catalog.USER}
    line = next(matches.visible.best(outcomes, 8), None)
    line_cover = line.score if line else 0.0
    return {
        "any": 1,
        "it reads like steering": max(-6, min(steering_odds(prompt), 2)) / 4,
        "an exchange has the words": cover,
        "a line has the words": line_cover,
        "an exchange has rare words": log(1 + min(cover * matches.total_weight, 4)),
        "a line has rare words": log(1 + min(line_cover * matches.total_weight, 3)),
    }


def _ranked(matches: WorkMatches) -> list[Candidate]:
    """Score each line with its share of the odds. A command's runs add up."""
    merged: dict[str, Candidate] = {}
    found = []
    for line, signals in lines_with_signals(matches):
        effects = {name: _weights()["lines"][name] * value for name, value in signals.items()}
        reasons = tuple(name for name, effect in effects.items() if effect > 0.8)
        note = matches.index.note(line.file)
        found.append(Candidate(line, note, exp(sum(effects.values())), reasons))
    total = sum(candidate.score for candidate in found)
    for candidate in sorted(found, key=rank_order)[:_MOST_LINES]:
        line = candidate.passage
        if line.role == "user" and is_steering(line.text):
            continue
        key = line.text
        if line.heading == actions.COMMAND:
            key = bare_command(actions.read(line.heading, line.text).text)
        first = merged.get(key) or as_shown(candidate)._replace(score=0.0)
        merged[key] = first._replace(score=first.score + candidate.score / total)
    return sorted(merged.values(), key=rank_order)


def _with_requests(
    ranked: list[Candidate], visible: VisiblePassages, fill: bool
) -> Iterator[list[Candidate]]:
    """Pick lines one at a time, favouring those that add something for the room they take."""
    names = {line: code_names(line.passage.text) for line in ranked}
    named: set[str] = set()
    requests: dict[Exchange, list[Candidate]] = {}

    def exchange_of(line: Candidate) -> Exchange:
        return line.passage.file, line.passage.exchange

    def worth(line: Candidate) -> float:
        value: float = line.score / (len(line.passage.text) + 40) ** 0.5
        if names[line] and names[line] <= named:
            value *= _NOTHING_NEW
        if exchange_of(line) not in requests:
            # What the user said only comes with something that came of it.
            value *= 0 if line.passage.role == "user" else _NEW_EXCHANGE
        return value

    if not fill:
        ranked = [line for line in ranked if line.score >= _LEAST_SHARE_OF_BEST * ranked[0].score]
    used = 0
    while ranked and (fill or used < _USUAL_CHARS):
        line = max(ranked, key=worth)
        if not worth(line):
            return
        ranked.remove(line)
        if exchange_of(line) not in requests:
            requests[exchange_of(line)] = shown_request(line, visible)
            used += sum(len(request.passage.text) for request in requests[exchange_of(line)])
        named |= names[line]
        used += len(line.passage.text)
        yield [*requests[exchange_of(line)], line]


@cache
def _weights() -> dict[str, dict[str, float]]:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        weights: dict[str, dict[str, float]] = json.load(file)
    return weights


def _total(signals: Signals, by_name: Mapping[str, float]) -> float:
    return sum(by_name[name] * value for name, value in signals.items())
