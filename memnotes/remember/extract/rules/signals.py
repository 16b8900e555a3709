"""Signs, anywhere in a clause, of whether what it says will still matter next month."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules.chatter import EMPTY_WORDS
from memnotes.remember.extract.rules.nouns import CALENDAR, DAYS, SEASONS
from memnotes.remember.extract.rules.words import wordset
from memnotes.text.periods import MONTHS, WEEKDAYS

_POINTERS = wordset("""
    this that these those here you your above below now today tonight moment line them another about minutes mins
""")
_MOMENTARY = re.compile(
    r"""\b(?:
        (?:this|that|these|those)\ (?:one|ones|error|code|function|file|line|part|bit|idea|approach|version|option
            |way|answer|problem|issue|thing|stuff|case|example|script|pic|photo|time|morning|afternoon|evening|page)
        | (?:like|love|hate|prefer|about|with|of|for|do|use)\ (?:this|that|these|those)(?=\W*$|\ (?:and|too|more)\b)
        | (?:to|in|on|from|about|of)\ (?:that|those)\ \w+(?=\W*$) | (?:over|for|about)\ them | another\ one
        | your(?!\ (?:answers|replies|responses)) | how\ to\ \w+\ this
        | (?:to|for|with|of|about|love|like|how|what|when|that|if|as|than)\ you | (?:above|below)(?!\ \d)
        | (?:right|just|for)\ now | today | tonight | line\ \d+ | for\ a\ (?:sec|second|moment)
        | about\ to\ (?:die|start|leave|go|run) | in\ \w+\ (?:minutes|mins)(?=\W*$)
        | (?:starts?|begins?|arrives?)\ in\ \w+\ (?:minutes|mins)
        | fan\ of\ (?:this|that|these|those)
    )\b""",
    re.VERBOSE,
)
TROUBLE = wordset("""
    error errors exception bug bugs broken breaks failing fails failed crash crashes crashed crashing hangs hanging
    freezes stuck throws throwing returns returning prints undefined null nan typo wrong weird slow flaky traceback
    segfault glitch issue issues trouble problem dying dead leaking leaked acting
""")
_HABIT_WORDS = DAYS - frozenset(WEEKDAYS) | wordset("""
    always never usually normally generally typically mostly mainly regularly often rarely seldom every daily weekly
    monthly nightly yearly annually weekends weekdays mornings evenings nights twice exclusively nowadays anymore
""")
_HABIT = re.compile(
    r"\b(?:(?:once|times|days|hours) (?:a|per) (?:day|week|month|year)|these days|no longer)\b"
)
_LONG = re.compile(
    rf"""\b(?:
        (?:\w+\ )?(?:years?|yrs?|months|decades?)\b(?!\ ago)(?<!last\ year)(?<!next\ year)(?<!this\ year)
        | since\ (?:(?:19|20)\d\d|i\ was|we\ were|birth|childhood|college|school|uni|last\ \w+|{"|".join(MONTHS)})
        | (?:all\ my|my\ whole|my\ entire)\ life
    )""",
    re.VERBOSE,
)
_DATE_WORDS = CALENDAR | wordset("yesterday ago")
_DATE_HINTS = SEASONS | DAYS | wordset("week weekend month year weeks months years may night day")
_DATE = re.compile(
    rf"""\b(?:
        (?:last|next|this\ past|this\ coming)\ (?:week|weekend|month|year|night|{"|".join(sorted(SEASONS | DAYS))})
        | (?:this|in|in\ the|over\ the)\ (?:{"|".join(sorted(SEASONS))}) | this\ year | the\ other\ day
        | in\ \w+\ (?:weeks|months|years) | (?:in|on|of|until|\d\w*)\ may | may\ \d+
    )\b""",
    re.VERBOSE,
)
_NUMERIC_DATE = re.compile(
    r"\b(?:(?:in|until|of|from) (?:19|20)\d\d|\d{4}-\d\d-\d\d|on the \d\d?(?:st|nd|rd|th))\b"
)
_VAGUE = (EMPTY_WORDS | DAYS | SEASONS) - wordset("may") | wordset("""
    project projects side working worked started starting begun began building creating planning planned finished
    story stories situation task tasks activity activities event events change changes news personal various couple
    several busy hectic funny exciting huge long whole spending spent enjoy enjoyed enjoying loved liked holding
    finding happen happened weekend month months year years night morning possible certain particular latest
""")
_NAME = re.compile(r"(?<=[ (-])(?!I\b)(?:[a-z]?[A-Z]|[\"“`]\w)")


def is_momentary(mask: str, words: list[str]) -> bool:
    """Whether it points at something in this conversation, or at this very moment."""
    return not _POINTERS.isdisjoint(words) and bool(_MOMENTARY.search(mask))


def is_habitual(mask: str, words: list[str]) -> bool:
    return not _HABIT_WORDS.isdisjoint(words) or bool(_HABIT.search(mask))


def is_long_running(mask: str) -> bool:
    return bool(_LONG.search(mask))


def is_dated(mask: str, words: list[str]) -> bool:
    """Whether it names a time other than today."""
    if not _DATE_WORDS.isdisjoint(words):
        return "ago" not in words or {
            "minutes",
            "minute",
            "hour",
            "hours",
            "seconds",
            "moment",
        }.isdisjoint(words)
    return bool(
        (not _DATE_HINTS.isdisjoint(words) and _DATE.search(mask)) or _NUMERIC_DATE.search(mask)
    )


def has_name(text: str) -> bool:
    """Whether a word after the first is a proper name, by its capital or its quotation marks."""
    return bool(_NAME.search(text))


def is_vague(words: list[str]) -> bool:
    """Whether it would tell a later reader nothing: "I'm working on a new project", "We had a blast last year"."""
    return _VAGUE.issuperset(words)


def is_concrete(words: list[str]) -> bool:
    return not EMPTY_WORDS.issuperset(words)
