"""Spending the room on the lines that are likeliest to hold what is still missing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from math import exp, sqrt
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import Size
from memnotes.recall.steering import is_steering
from memnotes.recall.work.shown import as_shown, shown_request
from memnotes.vault import actions

LEADS = "also names"

_LINES_COMPARED = 16
# An answer is often in more than one line of its exchange.
_ANSWERING_LINES = 1.5
_SPARE_LINES = 6
_HEADING = "[2026-01-01 work 00000000]\nassistant: "
# The best place is given in full. For the others, lines and requests are cut to these lengths.
_SHORT_LINE = 150
_SHORT_REQUEST = 45
_LEADS_SHARE = 0.12
# A name that can be searched for in the code: an identifier, a file or a flag.
_LEAD = re.compile(r"(?=.*(?:[a-z][A-Z]|\w[_.]\w|^--\w))[\w.-]{5,45}")


class Option(NamedTuple):
    """A line, what it names in code style, and its share of the odds within its place."""

    candidate: Candidate
    names: set[str]
    share: float


@dataclass
class _Place:
    """`odds` fall as its lines are taken, since the answer may be among those already."""

    odds: float
    options: list[Option]
    left: list[Option]
    request: list[Candidate]
    last: Candidate | None = None

    def cost(self, line: Candidate) -> str:
        """Return about the text that showing a line adds to the block."""
        if self.last:
            return f"ran: {line.passage.text}\n"
        request = "".join(f"user: {said.passage.text}\n" for said in self.request)
        return f"{_HEADING}{request}{line.passage.text}\n"


def choose(
    options: Sequence[tuple[float, list[Option]]],
    visible: VisiblePassages,
    room: Size,
    first: Sequence[Candidate],
) -> list[list[Candidate]]:
    """Pick from places, which come best first with their odds. Each line follows its request.

    The lines in `first` are given in any case.
    """
    places = [
        _place(odds, lines, visible, is_best=number == 0)
        for number, (odds, lines) in enumerate(options)
        if lines
    ]
    names = _chances_of_names(places)
    groups = [[line] for line in first]
    groups += _take(places, names, _text_of(groups), room.share(1 - _LEADS_SHARE))
    groups += [[line] for line in _leads(places, _text_of(groups), room.share(_LEADS_SHARE))]
    # Costs are estimated on the high side, so a few more lines are offered for what room is left.
    spare = _take(places, names, _text_of(groups), room.share(2))
    return groups + list(islice(spare, _SPARE_LINES))


def _chances_of_names(places: Sequence[_Place]) -> dict[str, float]:
    """A name that many likely lines have is likely to be part of the answer."""
    chances: dict[str, float] = defaultdict(float)
    for place in places:
        for option in place.options:
            for name in option.names:
                chances[name] += place.odds * option.share / len(option.names)
    return chances


def _text_of(groups: Sequence[Sequence[Candidate]]) -> str:
    return "".join(f"ran: {group[-1].passage.text}\n" for group in groups)


def _take(
    places: Sequence[_Place], names: dict[str, float], shown: str, room: Size
) -> Iterator[list[Candidate]]:
    """Take the best lines one by one, until they and what is `shown` fill the room."""
    room = room.plus(Size.of(shown), -1)
    while pick := _best(places, names, shown, room):
        place, option = pick
        place.left.remove(option)
        line = option.candidate
        size = Size.of(place.cost(line))
        if size.within(room) or not shown:
            room = room.plus(size, -1)
            shown += f"{line.passage.text}\n"
            yield [*place.request, line._replace(score=place.odds * option.share)]
            place.odds *= exp(-_ANSWERING_LINES * option.share)
            if not place.last or line.passage.position > place.last.passage.position:
                place.last = line


def _place(odds: float, lines: list[Option], visible: VisiblePassages, *, is_best: bool) -> _Place:
    left = []
    for option in nlargest(_LINES_COMPARED, lines, key=lambda line: line.share):
        passage = option.candidate.passage
        if not (passage.role == "user" and is_steering(passage.text)):
            line = as_shown(option.candidate, None if is_best else _SHORT_LINE)
            kept = {name for name in option.names if name in line.passage.text}
            left.append(Option(line, kept, option.share))
    request = []
    if len(lines) > 1:
        request = shown_request(lines[-1].candidate, visible, None if is_best else _SHORT_REQUEST)
    return _Place(odds, lines, left, request)


def _best(
    places: Sequence[_Place], names: dict[str, float], shown: str, room: Size
) -> tuple[_Place, Option] | None:
    """Find the line with the best chance for its length."""
    best, most = None, 0.0
    for place in places:
        for option in place.left:
            passage = option.candidate.passage
            # The user's own words only come with something that the agent said or did.
            if passage.role == "user" and not place.last:
                continue
            length = len(place.cost(option.candidate))
            if (length > room.chars and shown) or passage.text in shown:
                continue
            chance = place.odds * (1 - exp(-_ANSWERING_LINES * option.share))
            chance += sum(names[name] for name in option.names if name not in shown)
            worth = chance / sqrt(length + 20)
            if worth > most:
                best, most = (place, option), worth
    return best


def _leads(places: Sequence[_Place], shown: str, room: Size) -> Iterator[Candidate]:
    """List what else the shown exchanges name, as leads for whoever searches the code."""
    chances: dict[tuple[int, str], float] = defaultdict(float)
    for number, place in enumerate(places):
        for candidate, names, share in place.options if place.last else ():
            if candidate.passage.heading not in (actions.COMMAND, actions.FAILED_COMMAND):
                for name in names:
                    short = name.partition("(")[0].partition(":")[0].rpartition("/")[2]
                    if _LEAD.fullmatch(short):
                        chances[number, short] += place.odds * share / len(names)
    leads: dict[int, list[str]] = defaultdict(list)
    for number, name in sorted(chances, key=lambda key: (-chances[key], key)):
        size = Size.of(f", {name}" if number in leads else f"{LEADS}: {name}\n")
        if name not in shown and size.within(room):
            leads[number].append(name)
            room = room.plus(size, -1)
            shown += f" {name}"
    for number, chosen in leads.items():
        if last := places[number].last:
            text = ", ".join(chosen)
            passage = last.passage._replace(text=text, role=None)
            passage = passage._replace(kind=catalog.ACTION, heading=LEADS)
            yield last._replace(passage=passage, score=0.0, reasons=("is named there too",))
