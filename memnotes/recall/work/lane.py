"""What coding sessions have on a prompt. Exchanges are ranked first, and then their lines."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from functools import cache
from math import exp, log

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import Size
from memnotes.recall.steering import steering_odds
from memnotes.recall.work.choosing import Option, choose
from memnotes.recall.work.commands import Commands
from memnotes.recall.work.failures import earlier_fix
from memnotes.recall.work.matches import WorkMatches
from memnotes.recall.work.shown import command_in
from memnotes.recall.work.signals import (
    Place,
    Signals,
    line_signals,
    places_of,
    shared_pairs,
    window_cover,
)
from memnotes.text.commands import is_routine
from memnotes.text.replies import code_names
from memnotes.vault import actions

# training/work/recall.py fits these.
WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")

_OURS = re.compile(r"(?i)\b(?:we|our|did|was|again)\b")
# A match is close if one line has this share of the prompt's weight.
_CLOSE_COVER = 0.7
# A term that weighs no more than this is a number, very common, or only a part of a word.
_LEAST_WEIGHT = 0.3
_MOST_PLACES = 12
# A place must have this share of the odds of the best one.
_LEAST_SHARE_OF_BEST = 0.06
# The fitted odds are surer than they should be of a question that they were not fitted to.
_DOUBT = 0.85
_MOST_LINES_OF_AN_EXCHANGE = 300


class WorkAnswer:
    """Decides whether the sessions answer a prompt, says why in `reason`, and gives the lines."""

    def __init__(self, prompt: str, visible: VisiblePassages) -> None:
        self._matches = WorkMatches(prompt, visible)
        evidence = evidence_for(self._matches)
        self._fix = earlier_fix(prompt, "", self._matches) if evidence else []
        self._commands = Commands(self._matches)
        self._usual = self._commands.usual()
        self.is_a_command = bool(self._usual)
        self.is_close = self._matches.best_cover >= _CLOSE_COVER
        self.exists = False
        if self._fix:
            self.reason = "answered, as the same error was resolved before"
            self.exists = True
        elif not evidence or _odds(evidence, "on topic") < 0:
            self.reason = "nothing, as none matches well enough"
        elif _odds(evidence, "stands alone") < 0:
            self.reason = "nothing, as it seems to steer the conversation at hand"
        else:
            cover = evidence["a few lines have the words"]
            self.reason = f"answered, as a few lines have {cover:.0%} of the prompt's words"
            self.exists = True

    def lines(self, room: Size) -> list[list[Candidate]]:
        """Give the lines that are worth the room, each after its request."""
        places = places_of(self._matches)
        shares = _shares([_DOUBT * _odds(place.signals, "places") for place in places])
        odds = list(zip(shares, places, strict=True))
        # A command is judged by itself, as its exchange may be about something else.
        for command in self._commands.places():
            odds.append((1 / (1 + exp(-_odds(command.signals, "commands"))), command))
        best = sorted(odds, key=lambda pair: -pair[0])[:_MOST_PLACES]
        best = [pair for pair in best if pair[0] >= _LEAST_SHARE_OF_BEST * best[0][0]]
        options = [(share, _options(place, self._matches)) for share, place in best]
        return choose(options, self._matches.visible, room, first=self._fix or self._usual)


def evidence_for(matches: WorkMatches) -> Signals:
    """Describe how well the sessions match at all. It is empty if no word of the prompt does."""
    best = matches.best_exchanges(4)
    if not best:
        return {}
    cover = pairs = 0.0
    for exchange in best:
        # People ask in the same stock phrases again and again, so their lines are no evidence.
        lines = matches.lines_of(exchange)
        outcome = [line for line in lines if line.kind != catalog.USER]
        cover = max(cover, window_cover(matches, outcome))
        pairs = max(pairs, shared_pairs(matches, outcome))
    known = {term for found in matches.terms_in.values() for term in found}
    counted = {term for term, weight in matches.weights.items() if weight > _LEAST_WEIGHT}
    total = matches.total_weight
    return {
        "any": 1,
        "it reads like steering": max(-6, min(steering_odds(matches.prompt), 2)) / 4,
        "a few lines have the words": cover,
        "a few lines have rare words": log(1 + min(cover * total, 3)),
        "an exchange matches": max(matches.exchange_scores[key] for key in best) / total,
        "a session matches": max(matches.session_scores[file] for file, _ in best) / total,
        "a session has the words": max(matches.session_covers[file] for file, _ in best),
        "words stand together as asked": log(1 + pairs),
        "it speaks of the past or of us": bool(_OURS.search(matches.prompt)),
        "it has words that no session has": log(1 + len(counted - known)),
        "it has telling words": log(1 + min(total, 4)),
        "it is long": log(1 + len(counted)) / 3,
        "the sessions have the words": sum(matches.weights[t] for t in known) / total,
    }


def lines_of(place: Place, matches: WorkMatches) -> list[tuple[Candidate, set[str], Signals]]:
    """List the lines of a place that say something, each with its code names and its signals."""
    lines = list(place.lines)
    if len(lines) > _MOST_LINES_OF_AN_EXCHANGE:
        half = _MOST_LINES_OF_AN_EXCHANGE // 2
        matching = [line for line in lines[:-half] if line.number in matches.covers]
        lines = matching[:half] + lines[-half:]
    lines = [line for line in lines if not _is_idle(line, matches)]
    if not lines:
        return []
    names = [code_names(line.text) for line in lines]
    candidates = map(matches.visible.candidate, lines)
    return list(zip(candidates, names, line_signals(matches, lines, names), strict=True))


def _is_idle(line: StoredPassage, matches: WorkMatches) -> bool:
    """Say whether a line is a command that only looked around, and has no word of the prompt."""
    is_unmatched = line.heading == actions.COMMAND and line.number not in matches.covers
    return is_unmatched and is_routine(command_in(line))


def _options(place: Place, matches: WorkMatches) -> list[Option]:
    lines = lines_of(place, matches)
    shares = _shares([_odds(signals, "lines") for *_, signals in lines])
    weights = _weights()["commands"] | _weights()["places"]
    reasons = tuple(name for name, value in place.signals.items() if weights[name] * value > 1)
    return [
        Option(candidate._replace(reasons=reasons), names, share)
        for (candidate, names, _), share in zip(lines, shares, strict=True)
    ]


def _shares(log_odds: Sequence[float]) -> list[float]:
    odds = list(map(exp, log_odds))
    total = sum(odds)
    return [value / total for value in odds]


def _odds(signals: Signals, model: str) -> float:
    weights = _weights()[model]
    return sum(weights[name] * value for name, value in signals.items())


@cache
def _weights() -> dict[str, dict[str, float]]:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        weights: dict[str, dict[str, float]] = json.load(file)
    return weights
