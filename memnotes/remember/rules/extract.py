"""Pick out what a user says that is worth remembering."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence

from memnotes.dates import local_day
from memnotes.model import Turn
from memnotes.remember.findings import Statement
from memnotes.remember.rules.sentences import masked, sentences
from memnotes.remember.rules.when import resolve

_STANDING = re.compile(r"(?:please )?(?:always|never|from now on|whenever)\b")
_FACT = re.compile(
    r"(?:i|we) (?:live|work|use|prefer|moved|own|speak)\b|i(?:'m| am) (?:an?|allergic) |(?:my|our) \w+ is "
)


def is_standing(text: str) -> bool:
    return bool(_STANDING.match(masked(text)))


def extract(turns: Sequence[Turn], date: dt.date | None) -> list[Statement]:
    found = []
    for turn in turns:
        when = turn.time or date
        for sentence in sentences(turn.text) if turn.role == "user" and not turn.is_json else ():
            standing = is_standing(sentence)
            if "?" not in sentence and (standing or _FACT.match(masked(sentence))):
                text, since = resolve(sentence, local_day(when) if when else None)
                kind = "procedure" if standing else "fact"
                found.append(Statement(text, kind, (turn.id,), standing=standing, valid_from=since))
    return found
