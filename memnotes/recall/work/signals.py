"""The places where an answer may be, and what speaks for each. A signal runs from about 0 to 1."""

from __future__ import annotations

import re
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from math import log
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.work.matches import WorkMatches
from memnotes.recall.work.shown import command_in
from memnotes.text import words
from memnotes.text.commands import is_routine
from memnotes.text.replies import names_a_cause, tells_of_change
from memnotes.vault import actions

Signals = dict[str, float]

_EXCHANGES_READ = 28
_OPENING_LINES = 6
_ENDING_LINES = 20
_WINDOW_LINES = 3
_FILE = re.compile(r"\w\.[a-z]{2,4}\b")
_REASON = re.compile(r"(?i)\b(?:because|since|so that|instead|otherwise|rather than)\b")


class Place(NamedTuple):
    """An exchange with its lines, or a command with the one run that matches best."""

    lines: Sequence[StoredPassage]
    signals: Signals


def places_of(matches: WorkMatches) -> list[Place]:
    exchanges = matches.best_exchanges(_EXCHANGES_READ)
    if not exchanges:
        return []
    best_exchange = max(matches.exchange_scores[key] for key in exchanges)
    best_session = max(matches.session_scores[file] for file, _ in exchanges)
    places = []
    for file, number in exchanges:
        lines = matches.lines_of((file, number))
        before, after = (matches.exchange_scores.get((file, number + step), 0) for step in (-1, 1))
        opening = [line for line in matches.lines_of((file, 1)) if _is_asked(line)]
        best_covers = nlargest(3, (matches.covers.get(line.number, 0.0) for line in lines))
        signals = {
            "its exchange matches": matches.exchange_scores[file, number] / best_exchange,
            "its session matches": matches.session_scores[file] / best_session,
            "its session has the words": matches.session_covers[file],
            "its session began with such a request": window_cover(
                matches, opening[:_OPENING_LINES]
            ),
            "lines of its exchange match": sum(best_covers) / 3,
            "a few lines together match": window_cover(matches, lines),
            "words stand together as asked": log(1 + shared_pairs(matches, lines)),
            "the exchange before matches": before / best_exchange,
            "the exchange after matches": after / best_exchange,
            "its exchange is long": log(len(lines)) / 3,
            "its session is long": log(max(matches.session_lengths[file], 2000) / 13_000) / 2,
            "its exchange edited files": any(line.heading == actions.EDIT for line in lines),
            "its exchange ran such a command": _best_of(matches, lines, actions.COMMAND),
        }
        places.append(Place(lines, signals))
    return places


def window_cover(matches: WorkMatches, lines: Sequence[StoredPassage]) -> float:
    """Return the largest share of the prompt's weight that a few lines in a row have."""
    terms = [matches.terms_in.get(line.number, {}) for line in lines]
    best = 0.0
    for start in (start for start, found in enumerate(terms) if found):
        together: dict[str, float] = {}
        for found in terms[start : start + _WINDOW_LINES]:
            for term, weight in found.items():
                together[term] = max(weight, together.get(term, 0))
        best = max(best, sum(together.values()))
    return best / matches.total_weight


def line_signals(
    matches: WorkMatches, lines: Sequence[StoredPassage], names: Sequence[set[str]]
) -> list[Signals]:
    """Describe each line of one exchange. `names` has what each names in code style."""
    covers = [matches.covers.get(line.number, 0.0) for line in lines]
    best = max(covers) or 1.0
    asks_how, asks_why, asks_where = matches.asks_how, matches.asks_why, matches.asks_where
    replies = sum(line.kind == catalog.ASSISTANT for line in lines)
    found = []
    replies_so_far = 0
    for line, cover, named in zip(lines, covers, names, strict=True):
        is_reply = line.kind == catalog.ASSISTANT
        is_command = line.heading == actions.COMMAND
        is_edit = line.heading == actions.EDIT
        replies_so_far += is_reply
        found.append(
            {
                "has the words": cover / best,
                "names something in code": bool(named),
                "names several things": (not is_command) * min(len(named), 4) / 4,
                "has a long name": (not is_command) * min(max(map(len, named), default=0), 24) / 24,
                "is late in the reply": replies_so_far / replies if is_reply else 0,
                "is near the reply's end": is_reply and replies - replies_so_far < _ENDING_LINES,
                "is narration": line.heading == catalog.NARRATION,
                "is long": log(min(max(len(line.text), 20), 300) / 100),
                "names a cause": names_a_cause(line.text),
                "gives a reason": bool(_REASON.search(line.text)),
                "tells of a change": tells_of_change(line.text),
                "is plain prose, as a reason is asked for": asks_why and is_reply and not named,
                "is the user's": line.role == "user",
                "is a command": is_command,
                "is a matching command": is_command * cover,
                "is a command, as asked": is_command and asks_how,
                "is a command, but a reason is asked for": is_command and asks_why,
                "names a file, as asked": asks_where and any(map(_FILE.search, named)),
                "is a routine command": is_command and is_routine(command_in(line)),
                "is a failure": line.heading == actions.FAILED_COMMAND,
                "is an edit": is_edit,
                "is an edit, as asked": is_edit and asks_where,
                "is a plan or a report": line.heading in (actions.PLAN, actions.REPORT),
            }
        )
    return found


def _is_asked(line: StoredPassage) -> bool:
    return line.role == "user" or line.heading == actions.PLAN


def shared_pairs(matches: WorkMatches, lines: Sequence[StoredPassage]) -> float:
    """Weigh the pairs of words that follow each other both in the prompt and in a line."""
    shared: set[tuple[str, str]] = set()
    for line in lines:
        found = matches.terms_in.get(line.number, {})
        if any(first in found and second in found for first, second in matches.pairs):
            shared |= matches.pairs.intersection(pairwise(words.terms(line.text)))
    return sum(min(matches.weights.get(term, 0) for term in pair) for pair in shared)


def _best_of(matches: WorkMatches, lines: Sequence[StoredPassage], kind: str) -> float:
    covers = (matches.covers.get(line.number, 0.0) for line in lines if line.heading == kind)
    return max(covers, default=0.0)
