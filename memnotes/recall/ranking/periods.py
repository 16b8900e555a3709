"""The stretch of time that a question names, such as "last March" or "on 8 May, 2023"."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_UNIT_DAYS = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_HINT = re.compile(r"\d|day|week|month|year|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|last")


class Period(NamedTuple):
    """From `first` to `last`. With `any_year`, only their months and days count. `phrase` is what named it."""

    first: date
    last: date
    phrase: str
    any_year: bool = False

    def latest(self, today: date) -> Period:
        """With no year named, its last occurrence."""
        if not self.any_year:
            return self
        year = today.year - (self.first.month > today.month)
        first = date(year, self.first.month, 1) + timedelta(self.first.day - 1)
        return Period(first, first + (self.last - self.first), self.phrase)

    def days_from(self, day: date) -> int:
        """0 within the period, negative before it, positive after it."""
        if self.any_year:
            day = date(self.first.year, day.month, day.day)
        return (day - self.first).days if day < self.first else max(0, (day - self.last).days)


def period_in(question: str, today: date) -> Period | None:
    text = question.lower()
    if not _HINT.search(text):
        return None
    try:
        return _calendar_period(text, today) or _relative_period(text, today)
    except (ValueError, OverflowError):
        return None


def _calendar_period(text: str, today: date) -> Period | None:
    if found := re.search(r"\b\d{4}-\d\d-\d\d\b", text):
        return Period(date.fromisoformat(found[0]), date.fromisoformat(found[0]), found[0])
    day = r"(\d\d?)(?:st|nd|rd|th)?\b"
    pattern = (
        rf"\b(?:(last|in|of|during|this) )?(?:{day} (?:of )?)?({_MONTH})\b(?:\.? {day})?(?:,? ?(?:of )?(\d{{4}}))?"
    )
    for found in re.finditer(pattern, text):
        lead, day_before, name, day_after, year = found.groups()
        # "May" and "march" are also verbs, and "Jan" is a name.
        if not (lead or day_before or day_after or year):
            continue
        month = next(number for number, full in enumerate(_MONTHS, 1) if full.startswith(name))
        implied = {"last": today.year - (month >= today.month), "this": today.year}.get(lead)
        first = date(int(year or implied or 2000), month, int(day_before or day_after or 1))
        last = first if day_before or day_after else _months_later(first, 1)
        return Period(first, last, found[0], any_year=not (year or implied))
    if found := re.search(rf"\b({'|'.join(_SEASON_STARTS)}) (?:of )?((?:19|20)\d\d)\b", text):
        first = date(int(found[2]), _SEASON_STARTS[found[1]], 1)
        return Period(first, _months_later(first, 3), found[0])
    if found := re.search(r"\b(?:in|during|of) ((?:19|20)\d\d)\b", text):
        return Period(date(int(found[1]), 1, 1), date(int(found[1]), 12, 31), found[0])
    return None


def _relative_period(text: str, today: date) -> Period | None:
    def back(first: int, last: int, phrase: str) -> Period:
        return Period(today - timedelta(first), today - timedelta(last), phrase)

    if "yesterday" in text:
        return back(1, 1, "yesterday")
    if found := re.search(rf"\b(?:last|on) ({'|'.join(_WEEKDAYS)})\b", text):
        days = (today.weekday() - _WEEKDAYS.index(found[1])) % 7 or 7
        return back(days, days, found[0])
    if found := re.search(rf"\b(\d+|{'|'.join(_COUNTS)}) (day|week|month|year)s? ago\b", text):
        unit = _UNIT_DAYS[found[2]]
        days = unit * (_COUNTS.get(found[1]) or int(found[1]))
        return back(days + unit // 2, days - unit // 2, found[0])
    if found := re.search(r"\b(last|this) (weekend|week|month|year)\b", text):
        elapsed = {"month": today.day - 1, "year": today.timetuple().tm_yday - 1}.get(found[2], today.weekday())
        if found[1] == "this":
            return back(elapsed, 0, found[0])
        return back(elapsed + _UNIT_DAYS[found[2]], elapsed + 1, found[0])
    return None


def _months_later(first: date, months: int) -> date:
    """The last day of the stretch of `months` that starts on `first`."""
    year, month = divmod(first.month - 1 + months, 12)
    return date(first.year + year, month + 1, 1) - timedelta(1)
