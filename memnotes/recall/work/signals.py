"""The places where an answer may be, and what speaks for each. A signal runs from about 0 to 1."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from math import log
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.work.matches import WorkMatches
from memnotes.text.commands import bare_command, is_routine
from memnotes.vault import actions

Signals = dict[str, float]

_EXCHANGES_READ = 20
_ACTIONS_READ = 80
_MOST_COMMANDS = 8
_WINDOW_LINES = 5
# How much of a line's match is still felt one line further on.
_CARRY = 0.75
_ASKS_HOW = re.compile(r"(?i)\b(?:command|run|how (?:do|can) (?:i|we)|type)\b")
_ASKS_WHY = re.compile(r"(?i)\b(?:why|was|were|reason|cause|how come|again)\b")
_ASKS_WHERE = re.compile(r"(?i)\b(?:files?|where)\b")
_FILE = re.compile(r"\w\.[a-z]{2,4}\b")
_IDENTIFIER = re.compile(r"[^/]*(?:[a-z][A-Z]|[A-Z]_[A-Z]|[a-z]_[a-z]+\b(?!\.))[^/]*")


class Place(NamedTuple):
    """An exchange with its lines, or a command with the one run that matches best."""

    lines: Sequence[StoredPassage]
    signals: Signals


def places_of(matches: WorkMatches) -> list[Place]:
    exchanges = matches.best_exchanges(_EXCHANGES_READ)
    if not exchanges:
        return []
    lines = {key: matches.index.passages_of_exchange(*key) for key in exchanges}
    covers = {
        key: max(_line_score(matches, line) for line in found) for key, found in lines.items()
    }
    best_line = max(covers.values())
    best_exchange = max(matches.exchange_scores[key] for key in exchanges)
    best_session = max(matches.session_scores[file] for file, _ in exchanges)
    places = []
    for key in exchanges:
        file, number = key
        signals = {
            "its exchange matches": matches.exchange_scores[key] / best_exchange,
            "its session matches": matches.session_scores[file] / best_session,
            "a line of its exchange matches": covers[key] / best_line,
            "a few lines together match": window_cover(matches, lines[key]),
            "the exchange before matches": (
                matches.exchange_scores.get((file, number - 1), 0) / best_exchange
            ),
            "its exchange is long": log(max(matches.lengths[key], 300) / 2000) / 2,
            "its session is long": log(max(matches.session_lengths[file], 2000) / 13_000) / 2,
            "its exchange edited files": any(line.heading == actions.EDIT for line in lines[key]),
            "its exchange failed in that way": _best_of(
                matches, lines[key], actions.FAILED_COMMAND
            ),
            "its exchange ran such a command": _best_of(matches, lines[key], actions.COMMAND),
        }
        places.append(Place(lines[key], signals))
    return places + _commands(matches, best_line)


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
    asks_how, asks_why, asks_where = (
        bool(cue.search(matches.prompt)) for cue in (_ASKS_HOW, _ASKS_WHY, _ASKS_WHERE)
    )
    replies = sum(line.kind == catalog.ASSISTANT for line in lines)
    found = []
    carried = replies_so_far = 0.0
    for line, cover, named in zip(lines, covers, names, strict=True):
        is_reply = line.kind == catalog.ASSISTANT
        is_command = line.heading == actions.COMMAND
        replies_so_far += is_reply
        found.append(
            {
                "has the words": cover / best,
                "follows a matching line": carried / best,
                "names something in code": bool(named),
                "names several things": (not is_command) * min(len(named), 4) / 4,
                "names an identifier": any(map(_IDENTIFIER.fullmatch, named)),
                "has a long name": (not is_command) * min(max(map(len, named), default=0), 24) / 24,
                "is late in the reply": replies_so_far / replies if is_reply else 0,
                "is long": log(min(max(len(line.text), 20), 300) / 100),
                "is code": line.heading == catalog.CODE,
                "is the user's": line.role == "user",
                "is a command": is_command,
                "is a matching command": is_command * cover,
                "is a command, as asked": is_command and asks_how,
                "is a command, but a reason is asked for": is_command and asks_why,
                "names a file, as asked": asks_where and any(map(_FILE.search, named)),
                "is a routine command": is_command and is_routine(_command(line)),
                "is a failure": line.heading == actions.FAILED_COMMAND,
                "is an edit": line.heading == actions.EDIT,
                "is a plan or a report": line.heading in (actions.PLAN, actions.REPORT),
            }
        )
        if line.kind != catalog.ACTION:
            carried = max(cover, carried * _CARRY)
    return found


def _commands(matches: WorkMatches, best_line: float) -> list[Place]:
    """Find the commands that worked and that match, by their description too."""
    kinds = matches.index.columns.kind
    covers = {n: cover for n, cover in matches.covers.items() if kinds[n] == catalog.ACTION}
    runs: dict[str, list[StoredPassage]] = defaultdict(list)
    for found in islice(matches.visible.best(covers, _ACTIONS_READ), _ACTIONS_READ):
        if found.passage.heading == actions.COMMAND:
            runs[_command(found.passage)].append(found.passage)
    places = []
    for command, lines in runs.items():
        line = max(lines, key=lambda line: _line_score(matches, line))
        signals = {
            "is a command that worked": 1,
            "the command matches best": _line_score(matches, line) / best_line,
            "the command has the words": covers[line.number],
            "the command was run often": log(len(lines)) / 2,
            "the command is routine": is_routine(command),
            "the command is long": log(min(max(len(line.text), 40), 300) / 100),
            "a command is asked for": bool(_ASKS_HOW.search(matches.prompt)),
            "a reason is asked for": bool(_ASKS_WHY.search(matches.prompt)),
        }
        places.append(Place([line], signals))
    places.sort(key=lambda place: -place.signals["the command matches best"])
    return places[:_MOST_COMMANDS]


def _command(line: StoredPassage) -> str:
    return bare_command(actions.read(actions.COMMAND, line.text).text)


def _line_score(matches: WorkMatches, line: StoredPassage) -> float:
    """A long line has many words by chance."""
    return matches.covers.get(line.number, 0.0) / (0.8 + 0.2 * len(line.text) / 100)


def _best_of(matches: WorkMatches, lines: Sequence[StoredPassage], kind: str) -> float:
    covers = (matches.covers.get(line.number, 0.0) for line in lines if line.heading == kind)
    return max(covers, default=0.0)
