"""What speaks for a line of a coding session as part of the answer. Each signal is about 0 to 1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import log

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.work.matches import Exchange, WorkMatches
from memnotes.text.replies import code_names, is_lead_in
from memnotes.vault import actions

Signals = dict[str, float]

_EXCHANGES_READ = 10
_LINES_READ = 40
_MOST_LINES_OF_AN_EXCHANGE = 250
# How much of a line's match is still felt one line further on.
_CARRY = 0.75


def lines_with_signals(matches: WorkMatches) -> list[tuple[StoredPassage, Signals]]:
    """Describe every line of the best exchanges, and the best lines of any other."""
    best = matches.best_exchanges(_EXCHANGES_READ)
    # What was asked for is often done in the next exchange, after a "yes".
    following = [(file, number + 1) for file, number in best[:3]]
    chosen = [key for key in dict.fromkeys(best + following) if key in matches.lengths]
    found: list[tuple[StoredPassage, Signals]] = []
    for exchange in chosen:
        lines = matches.index.passages_of_exchange(*exchange)
        if len(lines) > _MOST_LINES_OF_AN_EXCHANGE:
            half = _MOST_LINES_OF_AN_EXCHANGE // 2
            matching = [line for line in lines[:-half] if line.number in matches.line_cover]
            lines = matching[:half] + lines[-half:]
        found += _describe(matches, exchange, list(filter(matches.visible.holds, lines)))
    for candidate in islice(matches.visible.best(matches.line_cover, _LINES_READ), _LINES_READ):
        line = candidate.passage
        if (line.file, line.exchange) not in chosen:
            found += _describe(matches, (line.file, line.exchange), [line])
    return found


def _describe(
    matches: WorkMatches, exchange: Exchange, lines: Sequence[StoredPassage]
) -> Iterator[tuple[StoredPassage, Signals]]:
    covers = [matches.line_cover.get(line.number, 0.0) for line in lines]
    names = [code_names(line.text) for line in lines]
    mentions = Counter(name for found in names for name in found)
    name_covers: dict[str, float] = {}
    for found, cover in zip(names, covers, strict=True):
        for name in found:
            name_covers[name] = max(cover, name_covers.get(name, 0.0))
    file, number = exchange
    shared = {
        "its exchange matches": matches.exchange_score.get(exchange, 0.0),
        "its exchange has the words": matches.exchange_cover.get(exchange, 0.0),
        "its session has the words": matches.session_cover.get(file, 0.0),
        "the exchange before matches": matches.exchange_score.get((file, number - 1), 0.0),
        "a line of its exchange matches": max(covers, default=0.0),
        "its exchange is long": log(max(matches.lengths.get(exchange, 0), 300) / 3000) / 3,
        "its exchange has a matching failure": max(
            (
                c
                for c, line in zip(covers, lines, strict=True)
                if line.heading == actions.FAILED_COMMAND
            ),
            default=0,
        ),
        "its exchange edited files": any(line.heading == actions.EDIT for line in lines),
    }
    carried = failure = 0.0
    for line, cover, found in zip(lines, covers, names, strict=True):
        is_command = line.heading == actions.COMMAND
        is_reply = line.kind == catalog.ASSISTANT
        yield (
            line,
            shared
            | {
                "has the words": cover,
                "follows a matching line": carried,
                "follows a matching failure": failure,
                "names something in code": bool(found),
                "names what the exchange is about": log(
                    max((mentions[n] for n in found), default=1)
                )
                / 2,
                "names what a matching line names": max((name_covers[n] for n in found), default=0),
                "is long": log(min(max(len(line.text), 20), 300) / 100),
                "is a lead-in": is_reply and is_lead_in(line.text),
                "is code": line.heading == catalog.CODE,
                "is the user's": line.role == "user",
                "is a command": is_command,
                "is a matching command": is_command * cover,
                "is a failure": line.heading == actions.FAILED_COMMAND,
                "is an edit": line.heading == actions.EDIT,
                "is a plan or a report": line.heading in (actions.PLAN, actions.REPORT),
                "is from a session note": line.kind == catalog.SUMMARY,
            },
        )
        carried = max(cover, carried * _CARRY) if line.kind != catalog.ACTION else carried
        if line.heading == actions.FAILED_COMMAND:
            failure = max(failure, cover)
