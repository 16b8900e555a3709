"""Spending the room on the lines that are likeliest to hold what is still missing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from math import exp
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import Size
from memnotes.recall.steering import is_steering
from memnotes.recall.work.shown import as_shown, shown_request
from memnotes.vault import actions

NAMES = "also names"

_LINES_COMPARED = 24
_NAMES_COMPARED = 10
_LONGEST_NAME = 45
# An answer is usually in more than one line of its exchange.
_ANSWERING_LINES = 2
_NAME_WORTH = 2.5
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
    """A line as it would be shown, or with no `line` a single name."""

    text: str
    names: set[str]
    chance: float
    line: Candidate | None = None


@dataclass
class _Place:
    """`odds` fall as its lines are taken, since the answer may be among those already."""

    odds: float
    items: list[_Item]
    request: list[Candidate]
    lines: list[Candidate] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def choose(
    options: Sequence[tuple[float, list[Option]]], visible: VisiblePassages, room: Size
) -> list[list[Candidate]]:
    """Pick from places, which come best first with their odds. Each line follows its request."""
    places = [
        _place(odds, lines, visible, is_best=number == 0)
        for number, (odds, lines) in enumerate(options)
        if lines
    ]
    groups = []
    shown = ""
    while pick := _best(places):
        place, item = pick
        place.items.remove(item)
        size = Size.of(_added_text(place, item))
        if not size.within(room):
            continue
        room = room.plus(size, -1)
        shown += f"{item.text}\n"
        if item.line:
            place.lines.append(item.line._replace(score=place.odds * item.chance))
            groups.append([*place.request, place.lines[-1]])
        else:
            place.names.append(item.text)
        place.odds *= 1 - item.chance
        for other in places:
            other.items = _after(other.items, item, shown, room)
    return groups + [[_names_line(place)] for place in places if place.names]


def _place(odds: float, lines: list[Option], visible: VisiblePassages, *, is_best: bool) -> _Place:
    items = []
    for candidate, names, share in nlargest(_LINES_COMPARED, lines, key=lambda line: line.share):
        if not (candidate.passage.role == "user" and is_steering(candidate.passage.text)):
            line = as_shown(candidate, None if is_best else _SHORT_LINE)
            items.append(_Item(line.passage.text, names, _chance(share), line))
    chances: dict[str, float] = defaultdict(float)
    for candidate, names, share in lines:
        if candidate.passage.heading not in (actions.COMMAND, actions.FAILED_COMMAND):
            for name in sorted(names):
                chances[name] += _NAME_WORTH * share / len(names) * (len(name) <= _LONGEST_NAME)
    for name in nlargest(_NAMES_COMPARED, filter(chances.get, chances), key=chances.__getitem__):
        items.append(_Item(name, {name}, _chance(chances[name])))
    return _Place(odds, items, shown_request(lines[-1].candidate, visible) if lines[1:] else [])


def _chance(share: float) -> float:
    return 1 - exp(-_ANSWERING_LINES * share)


def _best(places: Sequence[_Place]) -> tuple[_Place, _Item] | None:
    best, most = None, 0.0
    for place in places:
        for item in place.items:
            # Names, and the user's own words, only come with something that the agent said or did.
            if place.lines or (item.line and item.line.passage.role != "user"):
                worth = place.odds * item.chance / (len(_added_text(place, item)) + 20) ** 0.5
                if worth > most:
                    best, most = (place, item), worth
    return best


def _added_text(place: _Place, item: _Item) -> str:
    if not item.line:
        return f", {item.text}" if place.names else f"{NAMES}: {item.text}\n"
    if place.lines:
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


def _names_line(place: _Place) -> Candidate:
    """List more of what an exchange names, as leads for whoever searches the code."""
    last = max(place.lines, key=lambda line: line.passage.position)
    passage = last.passage._replace(
        text=", ".join(place.names), kind=catalog.ACTION, heading=NAMES, role=None
    )
    return last._replace(passage=passage, score=0.0)
