"""The evidence that a remark to a coding agent needs, as most describe the code at hand."""

from __future__ import annotations

import re

from memnotes.remember.extract.clauses import Clause, Sentence
from memnotes.remember.extract.wording import REMEMBER
from memnotes.text.english import THIS_PROJECT

LONGEST_SHORT_MESSAGE = 200
# A longer message in a work session is a task description or pasted text.
_LONGEST_REMARK = 1000
_FROM_NOW_ON = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|as a rule)\b"
)
_EVERY_TIME = re.compile(
    r"\b(?:always|n?ever|whenever|(?:every|each|any) (?:time|\w+ you)|(?:before|after|in) every"
    rf"|in {THIS_PROJECT})\b"
)
_OURS = re.compile(rf"(?:i|im|my|we|our|(?:in )?{THIS_PROJECT})\b")
# What is under way, liked or wanted in a work session is the task at hand.
_ON_THE_TASK = re.compile(
    r"(?:i'?m|i am|we're|we are) \w+ing\b|(?:i|we) (?:\S+ )?(?:like|love|hate|want|need)\b"
)
_COMMAND = re.compile(r"`[^`]* [^`]*`")
# snake_case, camelCase, or a name of three words in PascalCase. Products seldom look like these.
_IDENTIFIER = re.compile(r"\w_\w|\b[a-z]{3,}[A-Z][a-z]|(?:[A-Z][a-z]+){3}|`")


def worth_reading(sentences: list[Sentence], length: int) -> list[Sentence]:
    """Give a remark's sentences up to the last that could be kept."""
    if length > _LONGEST_REMARK:
        return []
    for count in range(len(sentences), 0, -1):
        mask = sentences[count - 1].mask
        may_be_an_order = length <= LONGEST_SHORT_MESSAGE and not mask.endswith("?")
        signs = (_FROM_NOW_ON, _EVERY_TIME, REMEMBER)
        if may_be_an_order or _OURS.match(mask) or any(sign.search(mask) for sign in signs):
            return sentences[:count]
    return []


def has_evidence(clause: Clause, is_rule: bool) -> bool:
    """A rule must say that it lasts. A fact must be about the speaker, the team or the project."""
    mask = clause.sentence.mask
    if names_code(clause, is_rule):
        return is_rule and bool(_FROM_NOW_ON.search(mask))
    if is_rule:
        return bool(_FROM_NOW_ON.search(mask) or _EVERY_TIME.search(mask))
    return bool(_OURS.match(mask, clause.start)) and not _ON_THE_TASK.match(mask, clause.start)


def names_code(clause: Clause, is_rule: bool) -> bool:
    """Tell whether a clause has an identifier in it. A rule may name a command to run."""
    return bool(_IDENTIFIER.search(_COMMAND.sub("", clause.text) if is_rule else clause.text))
