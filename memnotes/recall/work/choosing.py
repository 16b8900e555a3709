"""Spending the room on the lines that are likeliest to hold what is still missing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import exp
from typing import NamedTuple

from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import Size
from memnotes.recall.steering import is_steering
from memnotes.recall.work.shown import as_shown, shown_request

_LINES_COMPARED = 24
# An answer is usually in more than one line of its exchange.
_ANSWERING_LINES = 2
# A line that names nothing new is worth this much of its chance.
_NOTHING_NEW = 0.3
_HEADING = "[2026-01-01 work 00000000]\nassistant: "
# Lines of the best place are given whole, and those of the others are cut to this.
_SHORT_LINE = 130


class Option(NamedTuple):
    """A line, what it names in code style, and its share of the odds within its place."""

    candidate: Candidate
    names: set[str]
    share: float


class _Item(NamedTuple):
    """A line as it would be shown, the names in it that are not shown yet, and its chance."""

    text: str
    names: set[str]
    chance: float
    line: Candidate


@dataclass
class _Place:
    """`odds` fall as its lines are taken, since the answer may be among those already."""

    odds: float
    items: list[_Item]
    request: list[Candidate]
    is_open: bool = False


def choose(
    options: Sequence[tuple[float, list[Option]]], visible: VisiblePassages, room: Size, first: Sequence[Candidate]
) -> list[list[Candidate]]:
    """Pick from places, which come best first with their odds. Each line follows its request.

    The lines in `first` are given in any case.
    """
    places = [
        _place(odds, lines, visible, is_best=number == 0)
        for number, (odds, lines) in enumerate(options)
        if lines
    ]
    groups = [[line] for line in first]
    shown = "".join(f"ran: {line.passage.text}\n" for line in first)
    room = room.plus(Size.of(shown), -1)
    while pick := _best(places):
        place, item = pick
        place.items.remove(item)
        size = Size.of(_added_text(place, item))
        if not size.within(room):
            continue
        room = room.plus(size, -1)
        shown += f"{item.text}\n"
        place.is_open = True
        groups.append([*place.request, item.line._replace(score=place.odds * item.chance)])
        place.odds *= 1 - item.chance
        for other in places:
            other.items = _after(other.items, item, shown, room)
    return groups


def _place(odds: float, lines: list[Option], visible: VisiblePassages, *, is_best: bool) -> _Place:
    items = []
    for candidate, names, share in nlargest(_LINES_COMPARED, lines, key=lambda line: line.share):
        if not (candidate.passage.role == "user" and is_steering(candidate.passage.text)):
            line = as_shown(candidate, None if is_best else _SHORT_LINE)
            items.append(_Item(line.passage.text, names, _chance(share), line))
    return _Place(odds, items, shown_request(lines[-1].candidate, visible) if lines[1:] else [])


def _chance(share: float) -> float:
    return 1 - exp(-_ANSWERING_LINES * share)


def _best(places: Sequence[_Place]) -> tuple[_Place, _Item] | None:
    best, most = None, 0.0
    for place in places:
        for item in place.items:
            # The user's own words only come with something that the agent said or did.
            if place.is_open or item.line.passage.role != "user":
                worth = place.odds * item.chance / (len(_added_text(place, item)) + 20) ** 0.5
                if worth > most:
                    best, most = (place, item), worth
    return best


def _added_text(place: _Place, item: _Item) -> str:
    if place.is_open:
        return f"ran: {item.text}\n"
    request = "".join(f"user: {line.passage.text}\n" for line in place.request)
    return f"{_HEADING}{request}{item.text}\n"


def _after(items: list[_Item], taken: _Item, shown: str, room: Size) -> list[_Item]:
    """Drop what is shown now or cannot fit, and lower the chance of what names nothing new."""
    kept = []
    for item in items:
        if len(item.text) > room.chars or item.text in shown:
            continue
        if item.names and (new := {n for n in item.names if n not in taken.text}) != item.names:
            item = item._replace(names=new, chance=item.chance * (1 if new else _NOTHING_NEW))
        kept.append(item)
    return kept
