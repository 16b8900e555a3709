"""The profile: what is true of the person now, by topic. It is derived from the facts when read."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass

from memnotes.index.cues.classifier import Reading
from memnotes.index.cues.statements import is_about_the_user, topics_of
from memnotes.model import NoteInfo
from memnotes.notes.view import View, age_order, start_of
from memnotes.text.dates import from_iso

# The heading for each label of the topic classifier, in the order of the profile.
_HEADINGS = {
    "identity": "About",
    "health": "Health",
    "diet": "Allergies and diet",
    "home": "Home",
    "people": "Family and friends",
    "pets": "Pets",
    "work": "Work",
    "learning": "Learning",
    "tools": "Tools and devices",
    "food": "Food and drink",
    "sport": "Sport",
    "travel": "Travel",
    "leisure": "Interests",
    "money": "Money and belongings",
    "other": "Other",
}
# The classifier learned from what people say of themselves, so other facts must be clearer.
_LEAST_TOPIC_CHANCE, _LEAST_TOPIC_CHANCE_OF_OTHER_FACT = 0.25, 0.6


@dataclass(frozen=True)
class ProfileLine:
    """A current fact. `path` is its note, and `source` the conversation that it came from, if any.

    `speaker` names who said it, in a conversation between named people.
    """

    topic: str
    text: str
    path: str
    date: dt.date | None
    source: str | None
    speaker: str | None


def profile(view: View) -> list[ProfileLine]:
    lines = []
    for topic, notes in facts_by_topic(view).items():
        for note in notes:
            start = start_of(note)
            transcripts = view.remembered(view.with_id(note.conversation or ""))
            line = ProfileLine(
                topic=topic,
                text=view.text(note),
                path=note.path,
                date=from_iso(start) if start else None,
                source=transcripts[0].path if transcripts else None,
                speaker=note.speaker,
            )
            lines.append(line)
    return lines


def facts_by_topic(view: View) -> dict[str, list[NoteInfo]]:
    """Group the current facts under their headings, the most important and newest first."""
    grouped: dict[str, list[NoteInfo]] = {heading: [] for heading in _HEADINGS.values()}
    for note in sorted(view.notes("fact", "core"), key=_most_important_first):
        text = view.text(note)
        is_about_a_project = note.project and not is_about_the_user(text)
        if text and view.is_current(note) and not is_about_a_project:
            grouped[_HEADINGS[_topic_of(text)]].append(note)
    return {heading: notes for heading, notes in grouped.items() if notes}


def _most_important_first(note: NoteInfo) -> tuple[float, float]:
    return -note.importance, -age_order(note)[0]


def _topic_of(text: str) -> str:
    reading = Reading(text)
    if not reading.is_english:
        return "other"
    chances = topics_of(reading)
    best = max(chances, key=chances.__getitem__)
    least = _LEAST_TOPIC_CHANCE if is_about_the_user(text) else _LEAST_TOPIC_CHANCE_OF_OTHER_FACT
    return best if chances[best] > least else "other"
