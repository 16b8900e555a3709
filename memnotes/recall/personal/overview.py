"""Broad questions, such as "what do you know about me?" and "what happened in June?".

They have no topic to search for, so the profile or the timeline answers them.
"""

from __future__ import annotations

import re
from datetime import date
from itertools import zip_longest
from typing import TYPE_CHECKING

from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list
from memnotes.text.periods import Period, period_in

if TYPE_CHECKING:
    from memnotes.recall.timeline import Happening

_LONGEST_QUESTION = 120
_ABOUT_ME = (
    r"\b(?:(?:know|known|remember|learned|learnt|tell me|told you|have)(?: \w+)? (?:about|of|on)"
    r" (?:me|myself)|who am i|describe me|(?:show|what's|what is)(?: me)? my profile)"
    r"(?: so far| now| already| please)?\W*$"
)
_ABOUT_EVENTS = (
    r"\b(?:happen|chang|new\b|going on|went on|talk|discuss|chat|convers|recap|summar|catch me up"
    r"|(?:did|have|was|were) (?:i|we)\b)"
)
_RECENTLY = r"\b(?:recent(?:ly)?|lately|of late|latest)\b"
# A question is broad if it has no other words than these, besides its period.
_BROAD_WORDS = frozenset(
    """
    a about all an and any anything are at back been can catch change changed changes chat chats
    chatted chatting conversation conversations could did discuss discussed discussing do doing
    done during everything far for from get give going got had happen happened happening has have
    i in is life me most my new of on our over please recap remind s since so summarise summarize
    summary talk talked talking tell that the things to topics up us ve was we went were what which
    with work worked working you
    """.split()  # noqa: SIM905
)
_MOST_FACTS, _MOST_HAPPENINGS, _MOST_RECENT = 30, 24, 8
_LINES_OF_A_SUMMARY = 2


def asks_about_me(prompt: str) -> bool:
    if len(prompt) > _LONGEST_QUESTION or not re.search(r"(?i)\b(?:me|my|myself|am)\b", prompt):
        return False
    return bool(re.search(_ABOUT_ME, prompt.lower().replace("’", "'")))


def what_happened(prompt: str, visible: VisiblePassages) -> list[Candidate]:
    """Answer a broad question about a period, with what matters most first. Others get nothing."""
    if len(prompt) > _LONGEST_QUESTION:
        return []
    question = prompt.lower()
    if not re.search(_ABOUT_EVENTS, question):
        return []
    period = period_in(question, visible.view.today)
    rest, is_recent = re.subn(_RECENTLY, " ", question)
    if period:
        rest = rest.replace(period.phrase, " ")
    if not (period or is_recent) or not _BROAD_WORDS.issuperset(re.findall(r"\w+", rest)):
        return []
    return _events(question, period, visible)


def main_facts(visible: VisiblePassages) -> list[Candidate]:
    """Take from each topic of the profile in turn, so that a small budget covers them all."""
    from memnotes.recall.profile import facts_by_topic

    rounds = zip_longest(*facts_by_topic(visible.view).values())
    notes = [note for one_of_each in rounds for note in one_of_each if note]
    return [
        found
        for note in notes[:_MOST_FACTS]
        for found in visible.whole(note, 0.0, "a fact about the user")
    ]


def _events(question: str, period: Period | None, visible: VisiblePassages) -> list[Candidate]:
    from memnotes.recall.timeline import happenings

    today = visible.view.today
    found = [each for each in happenings(visible.view) if each.day <= today]
    if period:
        found = _within(found, period, today if "since" in question else None)
    kinds = ["change", "episode", "conversation", "fact"]
    if re.search("chang|new", question):
        kinds = ["change", "fact", "episode"]
    elif re.search("talk|discuss|chat|convers", question):
        kinds = ["conversation"]
    newest_first = [each for each in reversed(found) if each.kind in kinds]
    if not period:
        newest_first = newest_first[:_MOST_RECENT]
    chosen = sorted(newest_first, key=lambda each: kinds.index(each.kind))[:_MOST_HAPPENINGS]
    # Every happening gets its first line before any gets a second.
    rounds = zip_longest(*(_lines(each, visible) for each in chosen))
    return [line for one_of_each in rounds for line in one_of_each if line]


def _within(found: list[Happening], period: Period, until: date | None) -> list[Happening]:
    """Keep those of a period. A month with no year is the last such month in which any fell."""
    if period.any_year:
        days = [each.day for each in found if period.days_from(each.day) == 0]
        period = period.latest(until or max(days, default=date.today()))
    return [each for each in found if period.first <= each.day <= (until or period.last)]


def _lines(happening: Happening, visible: VisiblePassages) -> list[Candidate]:
    view, note = visible.view, happening.note
    if not view.is_current(note):
        return []
    lines = [
        line
        for line in visible.whole(note, 0.0, f"on the timeline, as a {happening.kind}")
        if not is_topic_list(line) and not visible.traces.outdated_by(note, line.passage)
    ]
    if lines and happening.replaced:
        before = " ".join(map(view.text, happening.replaced))
        passage = lines[0].passage
        text = f"{passage.text} (Before, and no longer true: {before})"
        lines[0] = lines[0]._replace(passage=passage._replace(text=text))
    return lines[:_LINES_OF_A_SUMMARY]
