"""Writing the date after "yesterday" or "next month", so that a note can be read on any day."""

from __future__ import annotations

import re
from datetime import date
from typing import NamedTuple

from memnotes.text.periods import calendar_periods, relative_periods
from memnotes.text.prose import masked

_END_OF_VALIDITY = re.compile(r"\b(?:until|till|by|before) $")
_POSSESSIVE_OR_DATED = re.compile(r"'| \(\d{4}")


class Dated(NamedTuple):
    """Text with its dates written out. `since` is the start of its first period that has begun."""

    text: str
    since: date | None


def resolve(text: str, today: date | None, *, past: bool = False) -> Dated:
    """Write the date after each relative time. `past` says that the text is in the past tense."""
    mask = masked(text)
    since = _stated_start(mask, today, past)
    if today is None:
        return Dated(text, since)
    parts, done = [], 0
    for start, period in relative_periods(mask, today, past=past):
        end = start + len(period.phrase)
        if _POSSESSIVE_OR_DATED.match(mask, end):
            continue
        parts += [text[done:end], f" ({period.label})"]
        done = end
        if since is None and period.first <= today and not _END_OF_VALIDITY.search(mask, 0, start):
            since = period.first
    return Dated("".join(parts) + text[done:], since)


def _stated_start(mask: str, today: date | None, past: bool) -> date | None:
    """Find the start that "since 2019" gives, or in a past clause "in March"."""
    leads = ("since ", "in ") if past else ("since ",)
    for period in calendar_periods(mask.replace("as of ", "since ")):
        if not period.phrase.startswith(leads):
            continue
        if today:
            start = period.latest(today).first
            return start if start <= today else None
        if not period.any_year:
            return period.first
    return None
