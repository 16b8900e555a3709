"""What a prompt needs to know about the person who writes it."""

from __future__ import annotations

import re
from typing import NamedTuple

from memnotes.index.cues.classifier import Reading
from memnotes.index.cues.statements import RISK_OF_KIND, RISKS, is_about_the_user
from memnotes.text.safe import storable

_LONGEST_PART = 600
_ADVICE = ("personal", "outing", *RISKS)
_LEAST_CHANCE_OF_CODE = 0.7
# A missed allergy costs more than a needless line, so a small chance of harm is enough.
_LEAST_RISK_IF_PERSONAL = 0.1
_LEAST_CHANCE_OF_OUTING = 0.4
_SURE_ADVICE = 0.9


class _Bars(NamedTuple):
    """The least chances that make a prompt personal, risky, or risky by a word such as "snack"."""

    certainty: float
    risk: float
    advice_with_a_named_risk: float


_USUAL = _Bars(certainty=0.6, risk=0.5, advice_with_a_named_risk=0.3)
# In a project, or beside pasted text, most prompts are about the work at hand.
_AT_WORK = _Bars(certainty=0.85, risk=0.7, advice_with_a_named_risk=0.7)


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

    @property
    def only_asks_for_advice(self) -> bool:
        chances = self.reading.chances("requests")
        return sum(chances[label] for label in _ADVICE) >= _SURE_ADVICE

    @property
    def names_a_risk(self) -> bool:
        return not self.risks.isdisjoint(_risks_named(self.reading))


def request_in(prompt: str, *, in_project: bool) -> Request | None:
    """Return the part of a prompt that needs to know about the user, if there is one."""
    for part in _likely_parts(prompt):
        is_at_work = in_project or part != prompt.strip()
        request = _read(_shortened(part), _AT_WORK if is_at_work else _USUAL)
        if request.reading.is_english and request.needs_the_person:
            return request
    return None


def is_about_code(prompt: str) -> bool:
    readings = [Reading(_shortened(part)) for part in _likely_parts(prompt)]
    return all(
        reading.is_english and reading.chances("requests")["coding"] >= _LEAST_CHANCE_OF_CODE
        for reading in readings
    )


def is_private_life(statement: str) -> bool:
    """Say whether a statement is about the user, and not about their work, studies or tools."""
    reading = Reading(statement)
    if not (reading.is_english and is_about_the_user(statement)):
        return False
    chances = reading.chances("topics")
    return sum(chances[topic] for topic in ("work", "learning", "tools", "chatter")) < 0.5


def _likely_parts(prompt: str) -> list[str]:
    """List the places where people put a request: the end and the start of the prompt."""
    paragraphs = re.split(r"\n\s*\n", prompt.strip())
    last_line = paragraphs[-1].rpartition("\n")[2]
    return list(dict.fromkeys([paragraphs[-1], last_line, paragraphs[0]]))


def _shortened(text: str) -> str:
    if len(text) > _LONGEST_PART:
        half = _LONGEST_PART // 2
        text = f"{text[:half]} {text[-half:]}"
    return storable(text)


def _read(text: str, bars: _Bars) -> Request:
    reading = Reading(text)
    chances = reading.chances("requests")
    advice = sum(chances[label] for label in _ADVICE)
    certainty = advice + chances["recall"]
    is_recall = certainty >= bars.certainty and chances["recall"] > advice
    is_personal = certainty >= bars.certainty and advice > 0.5

    risks = set()
    if is_personal and chances["outing"] >= _LEAST_CHANCE_OF_OUTING:
        risks = set(RISKS)
    elif is_personal:
        risks = {risk for risk in RISKS if chances[risk] >= _LEAST_RISK_IF_PERSONAL}
    elif chances["coding"] + chances["steering"] + chances["recall"] < 0.5:
        risks = {risk for risk in RISKS if chances[risk] >= bars.risk}
    # "Find me a hotel in Rome, and somewhere to eat" is mostly about something else.
    least_advice = _LEAST_RISK_IF_PERSONAL if is_recall else bars.advice_with_a_named_risk
    if advice >= max(least_advice, chances["coding"]):
        risks |= _risks_named(reading)
    return Request(text, reading, is_personal, is_recall, certainty, frozenset(risks))


def _risks_named(reading: Reading) -> set[str]:
    return {RISK_OF_KIND[kind] for kind in reading.kinds if kind in RISK_OF_KIND}
