"""What a prompt needs to know about the person who writes it."""

from __future__ import annotations

import re
from typing import NamedTuple

from memnotes.index.cues.classifier import Reading
from memnotes.index.cues.statements import is_about_the_user
from memnotes.text.safe import storable

_LONGEST_PART = 600
_PART_BREAK = r"[,;:.!?]\s|\b(?:and|with|including)\b"
_SHORTEST_CLAUSE_WORDS = 3
_LEAST_CHANCE, _LEAST_CHANCE_OF_CODE = 0.55, 0.7
# In a project, or beside pasted text, most prompts are about the work at hand.
_LEAST_CHANCE_AT_WORK = 0.85
# A missed allergy costs more than a needless line, so a small chance of harm is enough.
_LEAST_RISK, _LEAST_RISK_IF_PERSONAL, _LEAST_RISK_OF_CLAUSE = 0.3, 0.12, 0.6
_LEAST_CHANCE_OF_OUTING = 0.4


class Request(NamedTuple):
    """The part of a prompt that asks for something.

    It `is_personal` if the best answer depends on who asks, as for "book me a flight". It
    `is_recall` if it asks about them, as "where do I live?" does. `certainty` is the chance that
    it is either. `risks` holds "food" if the answer may be something to eat or drink, and "body"
    if it may be medicine or exercise.
    """

    text: str
    reading: Reading
    is_personal: bool
    is_recall: bool
    certainty: float
    risks: frozenset[str]

    @property
    def needs_the_person(self) -> bool:
        return self.is_personal or self.is_recall or bool(self.risks)


def request_in(prompt: str, *, in_project: bool) -> Request | None:
    """Find the request in a prompt's last or first paragraph, where people put it."""
    paragraphs = re.split(r"\n\s*\n", prompt.strip())
    at_work = in_project or len(paragraphs) > 1
    for paragraph in dict.fromkeys([paragraphs[-1], paragraphs[0]]):
        if len(paragraph) > _LONGEST_PART:
            half = _LONGEST_PART // 2
            paragraph = f"{paragraph[:half]} {paragraph[-half:]}"
        request = _read(storable(paragraph), _LEAST_CHANCE_AT_WORK if at_work else _LEAST_CHANCE)
        if request.reading.is_english and request.needs_the_person:
            return request
    return None


def is_about_code(prompt: str) -> bool:
    reading = Reading(storable(prompt[:_LONGEST_PART]))
    return reading.is_english and reading.chances("requests")["coding"] >= _LEAST_CHANCE_OF_CODE


def is_private_life(statement: str) -> bool:
    """Say whether a statement is about the user, and not about their work, studies or tools."""
    reading = Reading(statement)
    if not (reading.is_english and is_about_the_user(statement)):
        return False
    chances = reading.chances("topics")
    return sum(chances[topic] for topic in ("work", "learning", "tools", "chatter")) < 0.5


def _read(text: str, least_chance: float) -> Request:
    reading = Reading(text)
    chances = reading.chances("requests")
    asks_for_advice = sum(chances[label] for label in ("personal", "outing", "food", "body"))
    certainty = asks_for_advice + chances["recall"]
    needs_the_person = certainty >= least_chance
    is_recall = needs_the_person and chances["recall"] > asks_for_advice
    is_personal = needs_the_person and not is_recall
    risks = set()
    if chances["coding"] + chances["steering"] + chances["recall"] < 0.5:
        risks = _risks(chances, _LEAST_RISK_IF_PERSONAL if is_personal else _LEAST_RISK)
    if is_personal and chances["outing"] >= _LEAST_CHANCE_OF_OUTING:
        risks = {"food", "body"}
    # "Find me a hotel in Rome, and somewhere to eat" is mostly about something else.
    for clause in re.split(_PART_BREAK, text) if is_personal else ():
        if len(clause.split()) >= _SHORTEST_CLAUSE_WORDS:
            risks |= _risks(Reading(clause).chances("requests"), _LEAST_RISK_OF_CLAUSE)
    return Request(text, reading, is_personal, is_recall, certainty, frozenset(risks))


def _risks(chances: dict[str, float], least: float) -> set[str]:
    return {risk for risk in ("food", "body") if chances[risk] >= least}
