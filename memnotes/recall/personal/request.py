"""What a prompt needs to know about the person who writes it."""

from __future__ import annotations

import re
from typing import NamedTuple

from memnotes.index.cues.classifier import Reading
from memnotes.index.cues.statements import RISK_OF_KIND, is_about_the_user
from memnotes.text.safe import storable

_LONGEST_PART = 600
_RISKS = ("food", "body")
_ADVICE = ("personal", "outing", *_RISKS)
_LEAST_CHANCE, _LEAST_CHANCE_OF_CODE = 0.6, 0.7
# In a project, or beside pasted text, most prompts are about the work at hand.
_LEAST_CHANCE_AT_WORK = 0.85
# A missed allergy costs more than a needless line, so a small chance of harm is enough.
_LEAST_RISK, _LEAST_RISK_IF_PERSONAL, _LEAST_RISK_AT_WORK = 0.5, 0.12, 0.65
_LEAST_CHANCE_OF_OUTING = 0.4
# A request that names a food or a medicine is risky if it is this likely to ask for advice.
_LEAST_CHANCE_BESIDE_A_WORD = 0.3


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
    """Return the part of a prompt that needs to know about the user, if there is one."""
    for part in _likely_parts(prompt):
        request = _read(_shortened(part), is_at_work=in_project or part != prompt.strip())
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


def _read(text: str, *, is_at_work: bool) -> Request:
    reading = Reading(text)
    chances = reading.chances("requests")
    advice = sum(chances[label] for label in _ADVICE)
    certainty = advice + chances["recall"]
    needs_the_person = certainty >= (_LEAST_CHANCE_AT_WORK if is_at_work else _LEAST_CHANCE)
    is_recall = needs_the_person and chances["recall"] > advice
    is_personal = needs_the_person and not is_recall

    risks = set()
    if is_personal:
        risks = {risk for risk in _RISKS if chances[risk] >= _LEAST_RISK_IF_PERSONAL}
        if chances["outing"] >= _LEAST_CHANCE_OF_OUTING:
            risks = set(_RISKS)
    elif chances["coding"] + chances["steering"] + chances["recall"] < 0.5:
        least_risk = _LEAST_RISK_AT_WORK if is_at_work else _LEAST_RISK
        risks = {risk for risk in _RISKS if chances[risk] >= least_risk}
    # "Find me a hotel in Rome, and somewhere to eat" is mostly about something else.
    if advice >= _LEAST_CHANCE_BESIDE_A_WORD and advice > chances["coding"] + chances["recall"]:
        risks |= {risk for kind, risk in RISK_OF_KIND.items() if kind in reading.kinds}
    return Request(text, reading, is_personal, is_recall, certainty, frozenset(risks))
