"""This reads periods as people name them, such as "last March" or "seven days ago"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_UP_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty"""
_TENS = ("thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBERS = {word: value for value, word in enumerate(_UP_TO_TWENTY.split())}
NUMBERS |= {word: 10 * value for value, word in enumerate(_TENS, 3)}

_COUNTS = NUMBERS | {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3}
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
_DAY_NUMBERS = {name: number for number, name in enumerate(WEEKDAYS)}
_DAY_NUMBERS |= {"mon": 0, "tue": 1, "tues": 1, "wed": 2, "thurs": 3, "fri": 4}
_SATURDAY = 5
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}
_UNIT = "|".join(_DAYS_IN)
_DAY_OR_MONTH = "|".join([*_DAY_NUMBERS, *MONTHS])
# "The last week of term" is not counted from today, and in "this may help" there is no month.
_RELATIVE = (
    rf"(?<![\w.-])(?:(?P<day>{'|'.join(_DAY_OFFSETS)})"
    r"|(?<!the )(?<!my )(?<!our )(?<!every )(?!this may )"
    rf"(?P<step>{'|'.join(_STEPS)}) (?P<name>weekend|week|month|year|{_DAY_OR_MONTH})"
    rf"|on (?P<weekday>{'|'.join(WEEKDAYS)})"
    rf"|(?P<back>{_COUNT}) (?P<back_unit>{_UNIT})s? ago"
    rf"|in (?P<ahead>{_COUNT}) (?P<ahead_unit>{_UNIT})s?)\b"
)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"((?:19|20)\d\d)\b"
_CALENDAR = (
    rf"\b(?:(in|of|during|since) )?(?:{_DAY} (?:of )?)?({_MONTH})\b"
    rf"(?:\.? {_DAY})?(?:,? ?(?:of )?(\d{{4}}))?"
)
# The long patterns are slow to compile, so they are used only when these short ones match.
_RELATIVE_HINT = re.compile("day|night|last |this |next | ago|week|month|year")
_CALENDAR_HINT = re.compile(r"\d|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec")


class Period(NamedTuple):
    """A period holds the days from `first` to `last`, and the phrase that named them.

    With `any_year`, only their months and days count.
    """

    first: date
    last: date
    phrase: str = ""
    any_year: bool = False

    @property
    def label(self) -> str:
        """Write the period in figures, as precisely as it was named. A weekend is its Saturday."""
        days = (self.last - self.first).days + 1
        if days > 31:
            return str(self.first.year)
        if days > 7:
            return f"{self.first.year}-{self.first.month:02}"
        return f"week of {self.first}" if days == 7 else str(self.first)

    def latest(self, today: date) -> Period:
        """Move a period that names no year to its latest occurrence."""
        if not self.any_year:
            return self
        year = today.year - 1 if self.first.month > today.month else today.year
        first = date(year, self.first.month, 1) + timedelta(self.first.day - 1)
        return Period(first, first + (self.last - self.first), self.phrase)

    def days_from(self, day: date) -> int:
        """Count how far a day is before (negative) or after the period. Within it, that is 0."""
        if self.any_year:
            day = date(self.first.year, day.month, day.day)
        if day < self.first:
            return (day - self.first).days
        return max(0, (day - self.last).days)


def period_in(question: str, today: date) -> Period | None:
    """Find the period that a question about the past names."""
    text = question.lower()
    if stated := next(calendar_periods(text), None):
        return stated
    if recent := _up_to_today(text, today):
        return recent
    for _, period in relative_periods(text, today, past=True):
        if period.first <= today:
            return period._replace(last=min(period.last, today))
    return None


def _up_to_today(lowered: str, today: date) -> Period | None:
    """Read "the past two weeks" or "the last 30 days"."""
    if "past " not in lowered and "last " not in lowered:
        return None
    found = re.search(rf"\b(?:past|last) ({_COUNT}) ({_UNIT})s?\b(?! of)", lowered)
    found = found or re.search(rf"\bthe (?:past|last) ()({_UNIT})\b(?! of)", lowered)
    if not found:
        return None
    count = int(found[1]) if found[1].isdigit() else _COUNTS.get(found[1]) or 1
    first = max(1, today.toordinal() - count * _DAYS_IN[found[2]])
    return Period(date.fromordinal(first), today, found[0])


def calendar_periods(lowered: str) -> Iterator[Period]:
    """Find the dates, months, seasons and years in lower-case text, the most precise first."""
    if not _CALENDAR_HINT.search(lowered):
        return
    for found in re.finditer(r"\b\d{4}-\d\d-\d\d\b", lowered):
        with suppress(ValueError):
            day = date.fromisoformat(found[0])
            yield Period(day, day, found[0])
    for found in re.finditer(_CALENDAR, lowered):
        lead, day_before, name, day_after, year = found.groups()
        # "May" and "march" are also verbs, and "Jan" is a name.
        if lead or day_before or day_after or year:
            month = next(number for number, full in enumerate(MONTHS, 1) if full.startswith(name))
            with suppress(ValueError):
                first = date(int(year or 2000), month, int(day_before or day_after or 1))
                last = first if day_before or day_after else _months_from(first, 0).last
                yield Period(first, last, found[0], any_year=not year)
    for found in re.finditer(rf"\b({'|'.join(_SEASON_STARTS)}) (?:of )?{_YEAR}", lowered):
        first = date(int(found[2]), _SEASON_STARTS[found[1]], 1)
        yield Period(first, _months_from(first, 2).last, found[0])
    for found in re.finditer(rf"\b(?:in|during|of|since) {_YEAR}", lowered):
        yield _year(int(found[1]))._replace(phrase=found[0])


def relative_periods(lowered: str, today: date, *, past: bool) -> Iterator[tuple[int, Period]]:
    """Find the periods that are counted from today, each with the place where its phrase starts.

    In text about the `past`, "on Friday" is the last one, and "in two weeks" is how long something
    took.
    """
    if not _RELATIVE_HINT.search(lowered):
        return
    ignored_form = "ahead" if past else "weekday"
    for found in re.finditer(_RELATIVE, lowered):
        if not found[ignored_form]:
            with suppress(ValueError, OverflowError):  # It is off the end of the calendar.
                yield found.start(), _relative(found, today, past)._replace(phrase=found[0])


def _relative(found: re.Match[str], today: date, past: bool) -> Period:
    if found["day"]:
        return _shifted(today, "day", _DAY_OFFSETS[found["day"]])
    if found["weekday"]:
        return _named(today, found["weekday"], -1, past)
    if found["step"]:
        return _named(today, found["name"], _STEPS[found["step"]], past)
    count = found["back"] or found["ahead"]
    steps = _COUNTS[count] if count in _COUNTS else int(count)
    if found["back"]:
        steps = -steps
    unit = found["back_unit"] or found["ahead_unit"]
    if unit == "week":
        return _shifted(today, "day", 7 * steps)
    return _shifted(today, unit, steps)


def _named(today: date, name: str, step: int, past: bool) -> Period:
    """Read "last", "this" or "next" (`step` -1, 0 or 1) before a month, a weekday or a unit."""
    if name in MONTHS:
        gap = MONTHS.index(name) + 1 - today.month
        return _months_from(today, _nearest(gap, step, 12) if step else gap)
    if name not in _DAY_NUMBERS and name != "weekend":
        return _shifted(today, name, step)
    is_weekend = name == "weekend"
    weekday = min(today.weekday(), _SATURDAY) if is_weekend else today.weekday()
    gap = _DAY_NUMBERS.get(name, _SATURDAY) - weekday
    if step or gap:
        usual_direction = -1 if past else 1
        gap = _nearest(gap, step or usual_direction, 7)
    first = today + timedelta(gap + weekday - today.weekday())
    last = first + timedelta(days=1) if is_weekend else first
    return Period(first, last)


def _nearest(gap: int, direction: int, cycle: int) -> int:
    """Return the distance to the nearest occurrence strictly before or after now."""
    distance = (gap * direction) % cycle
    return direction * (distance or cycle)


def _shifted(today: date, unit: str, steps: int) -> Period:
    if unit == "day":
        day = today + timedelta(steps)
        return Period(day, day)
    if unit == "week":
        monday = today + timedelta(7 * steps - today.weekday())
        return Period(monday, monday + timedelta(6))
    if unit == "month":
        return _months_from(today, steps)
    return _year(today.year + steps)


def _months_from(day: date, steps: int) -> Period:
    """Return the whole month that is `steps` months from the day's own."""
    year, month = divmod(day.year * 12 + day.month - 1 + steps, 12)
    first = date(year, month + 1, 1)
    return Period(first, (first + timedelta(31)).replace(day=1) - timedelta(1))


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31))
