"""Turn "yesterday" and "next month" into dates, so that a note stays true after the day it was said."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import NamedTuple

from memnotes.remember.rules.sentences import masked
from memnotes.remember.rules.words import MONTHS, NUMBERS, WEEKDAYS

_DAY_OFFSETS = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "the day after tomorrow": 2,
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}
_COUNTS = NUMBERS | {"a": 1, "an": 1, "a couple of": 2, "a couple": 2}
_SHORT_DAYS = {"mon": 0, "tue": 1, "tues": 1, "wed": 2, "thurs": 3, "fri": 4}
_DAY_NUMBERS = {name: number for number, name in enumerate(WEEKDAYS)} | _SHORT_DAYS
_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = "(?:day|week|month|year)"
_RELATIVE = re.compile(
    rf"""
    (?<![\w.-])(?:
        (?P<day>{"|".join(_DAY_OFFSETS).replace(" ", "[ ]")})
        # "The last week of term" and "every next Monday" are not counted from today.
        | (?<!the[ ])(?<!my[ ])(?<!our[ ])(?<!every[ ])(?P<step>{"|".join(_STEPS).replace(" ", "[ ]")})[ ]
          (?P<period>weekend|week|month|year|{"|".join((*_DAY_NUMBERS, *MONTHS))})
        | (?P<back>{_COUNT.replace(" ", "[ ]")})[ ](?P<back_unit>{_UNIT})s?[ ]ago
        | in[ ](?P<ahead>{_COUNT.replace(" ", "[ ]")})[ ](?P<ahead_unit>{_UNIT})s?
    )\b(?!'|[ ]\(\d{{4}})
    """,
    re.VERBOSE,
)
_HINT = re.compile("day|night|last |this |next | ago|week|month|year")
_STATED = re.compile(rf"\b(?:since|in|as of) (?:(?P<month>{'|'.join(MONTHS)})\b ?)?(?P<year>(?:19|20)\d\d\b)?")
_END_OF_VALIDITY = re.compile(r"\b(?:until|till|by|before) $")


class Dated(NamedTuple):
    """Text with its dates written out. `since` is the first day of the first period named that is not yet to come."""

    text: str
    since: date | None


class _Period(NamedTuple):
    start: date
    label: str


def resolve(text: str, today: date | None, *, past: bool = False) -> Dated:
    """Write the date after each relative time. In a `past` clause, "in two weeks" is how long something took."""
    mask = masked(text)
    since = _stated_start(mask, today, past)
    if today is None or not _HINT.search(mask):
        return Dated(text, since)
    parts, done = [], 0
    for found in _RELATIVE.finditer(mask):
        period = None if past and found["ahead"] else _period(found, today, past)
        if period:
            parts += [text[done : found.end()], f" ({period.label})"]
            done = found.end()
            if since is None and period.start <= today and not _END_OF_VALIDITY.search(mask, 0, found.start()):
                since = period.start
    return Dated("".join(parts) + text[done:], since)


def _stated_start(mask: str, today: date | None, past: bool) -> date | None:
    """The start that "since 2019" gives, or in a past clause "in March"."""
    for found in _STATED.finditer(mask) if past or "since" in mask else ():
        if not past and found[0].startswith("in"):
            continue
        month = MONTHS.index(found["month"]) + 1 if found["month"] else 1
        if found["year"]:
            start = date(int(found["year"]), month, 1)
            return start if today is None or start <= today else None
        if found["month"] and today and today.year > 1:
            return date(today.year - (month > today.month), month, 1)
    return None


def _period(found: re.Match[str], today: date, past: bool) -> _Period | None:
    try:
        if found["day"]:
            return _shifted(today, "day", _DAY_OFFSETS[found["day"]])
        if found["step"]:
            return _named(today, found["period"], _STEPS[found["step"]], past)
        count = found["back"] or found["ahead"]
        steps = (_COUNTS[count] if count in _COUNTS else int(count)) * (-1 if found["back"] else 1)
        unit = found["back_unit"] or found["ahead_unit"]
        return _shifted(today, "day", 7 * steps) if unit == "week" else _shifted(today, unit, steps)
    except (ValueError, OverflowError):  # Off the end of the calendar.
        return None


def _named(today: date, name: str, step: int, past: bool) -> _Period:
    if name in MONTHS:
        gap = MONTHS.index(name) + 1 - today.month
        return _shifted(today, "month", _nearest(gap, step, 12) if step else gap)
    if name in _DAY_NUMBERS or name == "weekend":
        weekday = min(today.weekday(), 5) if name == "weekend" else today.weekday()
        gap = _DAY_NUMBERS.get(name, 5) - weekday
        days = _nearest(gap, step or (-1 if past else 1), 7) if step or gap else 0
        return _shifted(today, "day", days + weekday - today.weekday())
    return _shifted(today, name, step)


def _nearest(gap: int, direction: int, cycle: int) -> int:
    """The distance to the nearest occurrence strictly before or after now."""
    return direction * (gap * direction % cycle or cycle)


def _shifted(today: date, unit: str, steps: int) -> _Period:
    if unit == "day":
        day = today + timedelta(steps)
        return _Period(day, day.isoformat())
    if unit == "week":
        monday = today + timedelta(7 * steps - today.weekday())
        return _Period(monday, f"week of {monday}")
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
        return _Period(date(year, month + 1, 1), f"{year}-{month + 1:02}")
    return _Period(date(today.year + steps, 1, 1), str(today.year + steps))
