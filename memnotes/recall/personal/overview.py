"""Broad questions, such as "what do you know about me?" and "what happened in June?".

They have no topic to search for, so the profile or the timeline answers them.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from itertools import zip_longest
from typing import TYPE_CHECKING, TypeVar

from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list
from memnotes.text.periods import Period, period_in

if TYPE_CHECKING:
    from memnotes.recall.timeline import Happening

T = TypeVar("T")

_LONGEST_QUESTION = 120
_ABOUT_ME = (
    r"\b(?:(?:know|known|remember|learned|learnt|tell me|told you|have)(?: \w+)? (?:about|of|on)"
    r" (?:me|myself)|who am i|describe me|(?:show|what's|what is)(?: me)? my profile"
    r"|what are my preferences)(?: so far| now| already| please)?\W*$"
)
_ABOUT_TALK = r"\b(?:talk|discuss|chat|convers)"
_ABOUT_CHANGE = r"\b(?:chang|new\b)"
_ABOUT_EVENTS = (
    rf"{_ABOUT_TALK}|{_ABOUT_CHANGE}|\b(?:happen|going on|went on|recap|summar|overview"
    r"|catch me up|(?:did|have|was|were) (?:i|we)\b)"
)
_RECENTLY = r"\b(?:recent(?:ly)?|lately|of late|latest|have we (?:talked about|discussed))\b"
# A question is broad if it has no other words than these, besides its period.
_BROAD_WORDS = frozenset(
    """
    a about all an and any anything are at back been can catch change changed changes chat chats
    chatted chatting conversation conversations could did discuss discussed discussing do doing
    done during earlier everything far for from get give going got had happen happened happening
    has have i in is life me most my new of on our over overview please recap remind s since so
    summarise summarize summary talk talked talking tell that the things to topics up us ve was we
    went were what which with work worked working you
    """.split()  # noqa: SIM905
)
_MOST_FACTS, _MOST_HAPPENINGS, _MOST_RECENT = 30, 24, 8
_LINES_OF_A_SUMMARY = 2
# A period is covered in this many equal stretches, so that its last days do not crowd out the rest.
_STRETCHES = 8


def asks_about_me(prompt: str) -> bool:
    if len(prompt) > _LONGEST_QUESTION or not re.search(r"(?i)\b(?:me|my|myself|am)\b", prompt):
        return False
    return bool(re.search(_ABOUT_ME, prompt.lower().replace("’", "'")))


def main_facts(visible: VisiblePassages) -> list[Candidate]:
    """Take from each topic of the profile in turn, so that a small budget covers them all."""
    from memnotes.recall.profile import facts_by_topic

    found = []
    for note in _in_turn(facts_by_topic(visible.view).values())[:_MOST_FACTS]:
        found += visible.whole(note, 0.0, "a fact about the user")
    return found


def what_happened(prompt: str, visible: VisiblePassages) -> list[Candidate]:
    """Answer a broad question about a period, with what matters most first. Others get nothing."""
    question = prompt.lower()
    if len(question) > _LONGEST_QUESTION or not re.search(_ABOUT_EVENTS, question):
        return []
    period = period_in(question, visible.view.today)
    rest, is_recent = re.subn(_RECENTLY, " ", question)
    if period:
        rest = rest.replace(period.phrase, " ")
    if not (period or is_recent) or not _BROAD_WORDS.issuperset(re.findall(r"\w+", rest)):
        return []
    chosen = _happenings_asked_for(question, period, visible)
    # Every happening gets its first line before any gets a second.
    return _in_turn(_lines(each, visible) for each in chosen)


def _happenings_asked_for(
    question: str, period: Period | None, visible: VisiblePassages
) -> list[Happening]:
    from memnotes.recall.timeline import happenings

    kinds = ["change", "episode", "conversation", "fact"]
    if re.search(_ABOUT_CHANGE, question):
        kinds = ["change", "episode", "fact"]
    elif re.search(_ABOUT_TALK, question):
        kinds = ["conversation"]
    view = visible.view
    found = [
        each
        for each in reversed(happenings(view))
        if each.kind in kinds and each.day <= view.today and view.is_current(each.note)
    ]
    if period is None:
        return sorted(found[:_MOST_RECENT], key=lambda each: kinds.index(each.kind))
    found = _within(found, period, view.today, is_open="since" in question)
    found.sort(key=lambda each: (kinds.index(each.kind), -each.note.importance))
    changes = [each for each in found if each.kind == "change"]
    return [*changes, *_spread_over_time(found[len(changes) :])][:_MOST_HAPPENINGS]


def _within(found: list[Happening], period: Period, today: date, is_open: bool) -> list[Happening]:
    """Keep the happenings of a period, and all later ones too if it `is_open`.

    A month with no year is the last such month in which anything happened.
    """
    if is_open:
        period = period.latest(today)._replace(last=today)
    elif period.any_year:
        days = [each.day for each in found if period.days_from(each.day) == 0]
        period = period.latest(max(days, default=today))
    return [each for each in found if period.first <= each.day <= period.last]


def _spread_over_time(found: list[Happening]) -> list[Happening]:
    """Take from each stretch of time in turn, and keep the order within a stretch."""
    if not found:
        return []
    first = min(each.day for each in found)
    span = (max(each.day for each in found) - first).days + 1
    stretches = defaultdict(list)
    for each in found:
        stretches[(each.day - first).days * _STRETCHES // span].append(each)
    return _in_turn(stretches.values())


def _in_turn(lists: Iterable[list[T]]) -> list[T]:
    """Take the first item of every list, then the second of every list, and so on."""
    return [item for items in zip_longest(*lists) for item in items if item is not None]


def _lines(happening: Happening, visible: VisiblePassages) -> list[Candidate]:
    note = happening.note
    lines = [
        line
        for line in visible.whole(note, 0.0, f"on the timeline ({happening.kind})")
        if not is_topic_list(line) and not visible.traces.outdated_by(note, line.passage)
    ]
    if lines and happening.replaced:
        before = " ".join(map(visible.view.text, happening.replaced))
        passage = lines[0].passage
        text = f"{passage.text} (Before, and no longer true: {before})"
        lines[0] = lines[0]._replace(passage=passage._replace(text=text))
    return lines[:_LINES_OF_A_SUMMARY]
