"""This reads dates as people and programs write them. A time keeps its zone; a day is local."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta

from memnotes.errors import InputError

# Extraction adds this to a note, as in "yesterday (2026-03-14)".
ADDED_DATE = re.compile(r" \((?:week of )?\d{4}[\d-]*\)")
_LONGEST_DATE = 80
_YEARS = range(1000, 9000)
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CDT": -5,
    "CET": 1,
    "CEST": 2,
}


def parse_date(value: str | float | date) -> date:
    """Read a day (`date`) or a moment (`datetime`), also from epoch seconds or milliseconds.

    Raises InputError for anything invalid, incomplete or ambiguous, such as 01/02/2026.
    """
    if isinstance(value, date):
        return value
    text = str(value).strip()
    try:
        parsed = _parse(text)
        if parsed.year >= _YEARS.start:
            # 9999 means "never", and is too near the end of the calendar to convert between zones.
            return parsed if parsed.year in _YEARS else date(_YEARS[-1], 12, 31)
    except (ValueError, ArithmeticError, OSError):
        pass
    raise InputError(f"{text[:_LONGEST_DATE]!r} is not a date; write it like 2026-03-15")


def parse_day_or_word(value: str | date) -> date:
    """Read a date that was given as an argument, which may also be "today" or "yesterday"."""
    word = value.strip().lower() if isinstance(value, str) else None
    if word == "today":
        return date.today()
    if word == "yesterday":
        return date.today() - timedelta(days=1)
    return parse_date(value)


def from_iso(text: str) -> date:
    """Read the day or the moment that `isoformat` wrote."""
    if len(text) > len("2026-03-15"):
        return datetime.fromisoformat(text)
    return date.fromisoformat(text)


def local_day(when: date) -> date:
    if not isinstance(when, datetime):
        return when
    if when.tzinfo and when.year > 1970:
        return when.astimezone().date()
    return when.date()


def instant(when: date, *, end_of_day: bool = False) -> float:
    """Return epoch seconds, so that days, local times and zoned times can be compared."""
    if not isinstance(when, datetime):
        when = datetime.combine(when, time.max if end_of_day else time.min)
    # Windows knows no local zone before 1970.
    if not when.tzinfo and when.year <= 1970:
        when = when.replace(tzinfo=UTC)
    return when.timestamp()


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def _parse(text: str) -> date:
    if len(text) > _LONGEST_DATE:
        raise ValueError(text)
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}(\.0+)?", text):
        seconds = float(text)
        return datetime.fromtimestamp(int(seconds / 1000 if seconds > 1e11 else seconds), UTC)
    try:
        parsed = from_iso(text)
    except ValueError:
        parsed = _parse_typed(text)
    return parsed.replace(microsecond=0) if isinstance(parsed, datetime) else parsed


def _parse_typed(text: str) -> date:
    from dateutil import parser

    text = re.sub(
        r"^(\d{4})\s*[年년]\s*(\d+)\s*[月월]\s*(\d+)\s*[日일]", r"\1-\2-\3 ", " ".join(text.split())
    )
    # dateutil gives "GMT+1" the POSIX sign, the reverse of what people and JavaScript mean.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\([A-Za-z ]+\)$", "", text)

    def read(default: datetime, dayfirst: bool) -> datetime:
        return parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_zone_offset)

    # A part that the text leaves out comes from the default, so two defaults reveal it.
    first = read(datetime(2000, 1, 1), dayfirst=False)
    other = read(datetime(2004, 3, 3, 1), dayfirst=False)
    if first.date() != other.date():
        raise ValueError("the year, month or day is missing")
    if not re.match(r"\d{4}", text) and read(first, dayfirst=True).date() != first.date():
        raise InputError(
            f"{text!r} is ambiguous, as day and month could be swapped; write it like 2026-03-15"
        )
    return first if first.hour == other.hour else first.date()


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600
