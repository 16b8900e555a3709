"""The passages in which the user may say something about themselves, each with its vector.

They are statement notes, and the user's own first-person sentences, which extraction may have
missed.
"""

from __future__ import annotations

import re
from math import dist
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.cues.classifier import Reading
from memnotes.index.snapshot import Snapshot, StoredPassage
from memnotes.text.sentences import sentences

_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b", re.IGNORECASE)
_OF_THE_USER = re.compile(r"\buser\b", re.IGNORECASE)
_CLAUSE_BREAK = r"[,;:.!?()]\s|\b(?:and|but|so|because|since|as|which)\b"
# How sure it must be that a sentence is about the user: in a short turn, in a turn that also asks
# or says much else, and if it reads as a limit.
_LEAST_CERTAINTY, _LEAST_CERTAINTY_IN_TALK, _LEAST_CERTAINTY_OF_LIMIT = 0.6, 0.75, 0.35
_EXTRACTION_CREDIT = 0.4
# A missed allergy costs more than a needless line, so a small chance of a limit is enough.
SURE_LIMIT, _POSSIBLE_LIMIT = 0.35, 0.1
_LEAST_SHARE_OF_A_KIND, _SHARE_IF_ONLY_NAMED = 0.15, 0.34
RISKS = ("food", "body")
# Which risk a kind of word points to, in a limit or in a request.
RISK_OF_KIND = {"food": "food", "medicine": "body", "illness": "body", "exercise": "body"}
_SHORTEST_CLAUSE_WORDS, _MOST_WORDS_OF_A_BARE_LIMIT = 3, 12
_SHORT_TURN_CHARS = 300
# A dimension is stored as one byte: this many times its value, plus 128.
_SCALE = 400


class Statement(NamedTuple):
    """What a passage says of the user.

    `sentences` are those of a turn that say it. `certainty` is the chance that it is about the
    user, and `topic` is a label of the topic classifier. `limits` comes from `limits_in`.
    """

    number: int
    sentences: tuple[str, ...]
    certainty: float
    topic: str
    limits: dict[str, float]
    vector: bytes


def read_statements(index: Snapshot, numbers: range) -> list[Statement]:
    """Work out the statements among some passages. Coding sessions are left out."""
    kinds, exchanges = index.columns.kind, index.columns.exchange
    wanted = [
        number
        for number in numbers
        if kinds[number] in (catalog.STATEMENT, catalog.USER) and not exchanges[number]
    ]
    found = []
    for passage in index.passages(wanted).values():
        if passage.kind == catalog.USER:
            statement = _of_turn(passage)
        else:
            statement = _of_note(passage, was_extracted=bool(index.note(passage.file).conversation))
        if statement:
            found.append(statement)
    return found


def similarities(reading: Reading, statements: list[Statement]) -> dict[int, float]:
    """Give each statement's cosine with a text, by the passage's number."""
    if not any(reading.vector):
        return {statement.number: 0.0 for statement in statements}
    point = tuple(map(float, _packed(reading.vector)))
    return {
        statement.number: 1 - (dist(point, statement.vector) / _SCALE) ** 2 / 2
        for statement in statements
    }


def is_about_the_user(note_text: str) -> bool:
    """Tell "I live in Leeds." and "The user is vegan." from "The gate code is 4512."."""
    return bool(_FIRST_PERSON.search(note_text) or _OF_THE_USER.search(note_text))


def is_one_statement(turn_text: str) -> bool:
    """Say whether a turn is short and asks nothing, so that its sentences explain each other."""
    return len(turn_text) <= _SHORT_TURN_CHARS and "?" not in turn_text


def topics_of(reading: Reading) -> dict[str, float]:
    """Give the chance of each topic, taking it for granted that the text is not small talk."""
    chances = reading.chances("topics")
    del chances["chatter"]
    total = sum(chances.values())
    return {topic: chance / total for topic, chance in chances.items()}


def limits_in(text: str) -> dict[str, float]:
    """Give the chance that a text limits what is safe to eat ("food"), or to take or do ("body").

    One clause of it is enough. A very small chance is left out.
    """
    clauses = re.split(_CLAUSE_BREAK, text)
    parts = {text, *(part for part in clauses if len(part.split()) >= _SHORTEST_CLAUSE_WORDS)}
    is_short = len(text.split()) <= _MOST_WORDS_OF_A_BARE_LIMIT
    found: dict[str, float] = {}
    for part in parts:
        reading = Reading(part)
        # Clauses and long texts are easily misread, unless they name a food or the like.
        is_clear = reading.kinds - {"code"} or (part == text and is_short)
        if reading.is_english and is_clear:
            for risk, chance in _limits_of(reading).items():
                found[risk] = max(chance, found.get(risk, 0.0))
    return found


def _limits_of(reading: Reading) -> dict[str, float]:
    chances = reading.chances("limits")
    chance = 1 - chances["none"]
    if chance < _POSSIBLE_LIMIT:
        return {}
    named = {RISK_OF_KIND.get(kind) for kind in reading.kinds}
    found = {}
    for risk in RISKS:
        if chances[risk] + chances["both"] >= _LEAST_SHARE_OF_A_KIND * chance:
            found[risk] = chance
        elif risk in named:
            # "Allergic" is a word of illness, so an allergy to a food may matter for medicines too.
            found[risk] = chance * _SHARE_IF_ONLY_NAMED
    return found


def is_sure_limit(limits: dict[str, float]) -> bool:
    return any(chance >= SURE_LIMIT for chance in limits.values())


def _of_note(passage: StoredPassage, *, was_extracted: bool) -> Statement | None:
    certainty = float(is_about_the_user(passage.text))
    if was_extracted:
        # Extraction sometimes takes small talk for a fact, so it gets a second opinion.
        certainty *= min(1.0, _EXTRACTION_CREDIT + _certainty(passage.text))
    return _statement(passage, (), certainty)


def _certainty(sentence: str) -> float:
    """Return the chance that a sentence tells something lasting about the person who says it."""
    return 1 - Reading(sentence).chances("topics")["chatter"]


def _of_turn(passage: StoredPassage) -> Statement | None:
    if not _FIRST_PERSON.search(passage.text):
        return None
    least = _LEAST_CERTAINTY if is_one_statement(passage.text) else _LEAST_CERTAINTY_IN_TALK
    told = {}
    for sentence in sentences(passage.text):
        if _FIRST_PERSON.search(sentence) and not sentence.endswith("?"):
            certainty = _certainty(sentence)
            if certainty >= least or (
                certainty >= _LEAST_CERTAINTY_OF_LIMIT and is_sure_limit(limits_in(sentence))
            ):
                told[sentence] = certainty
    if not told:
        return None
    return _statement(passage, tuple(told), max(told.values()))


def _statement(passage: StoredPassage, told: tuple[str, ...], certainty: float) -> Statement | None:
    text = passage.text
    if told and not is_one_statement(text):
        text = " ".join(told)
    reading = Reading(text)
    if not (reading.is_english and any(reading.vector)):
        return None
    topics = topics_of(reading)
    topic = max(topics, key=topics.__getitem__)
    vector = _packed(reading.vector)
    return Statement(passage.number, told, certainty, topic, limits_in(text), vector)


def _packed(vector: list[float]) -> bytes:
    return bytes(min(255, max(0, round(value * _SCALE) + 128)) for value in vector)
