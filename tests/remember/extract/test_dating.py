from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnotes.remember.extract.dating import resolve

SUNDAY = date(2026, 3, 15)


@pytest.mark.parametrize(
    ("phrase", "label", "since"),
    [
        ("yesterday", "2026-03-14", date(2026, 3, 14)),
        ("the day before yesterday", "2026-03-13", date(2026, 3, 13)),
        ("last Friday", "2026-03-13", date(2026, 3, 13)),
        ("last Sunday", "2026-03-08", date(2026, 3, 8)),
        ("last weekend", "2026-03-07", date(2026, 3, 7)),
        ("last week", "week of 2026-03-02", date(2026, 3, 2)),
        ("two weeks ago", "2026-03-01", date(2026, 3, 1)),
        ("3 months ago", "2025-12", date(2025, 12, 1)),
        ("last June", "2025-06", date(2025, 6, 1)),
        ("next Tuesday", "2026-03-17", None),
        ("next month", "2026-04", None),
        ("in two years", "2028", None),
    ],
)
def test_writes_the_date_after_the_phrase(phrase, label, since):
    assert resolve(f"It is {phrase}.", SUNDAY) == (f"It is {phrase} ({label}).", since)


@pytest.mark.parametrize(
    "text",
    [
        "I left in the last week of term.",
        'I sang "Yesterday".',
        "I left yesterday (2020-01-01).",
        "Did it in 2 days.",
    ],
)
def test_leaves_alone(text):
    assert resolve(text, SUNDAY, past=True) == (text, None)


def test_a_stated_start_needs_no_rewriting():
    assert resolve("I moved in November.", SUNDAY, past=True) == (
        "I moved in November.",
        date(2025, 11, 1),
    )
    assert resolve("Vegan since 2019.", None) == ("Vegan since 2019.", date(2019, 1, 1))
    assert resolve("My exam is in November.", SUNDAY).since is None


@given(st.dates(date(1000, 1, 1)))
def test_last_friday_is_a_friday_within_the_past_week(today):
    since = resolve("last Friday", today).since
    assert since.weekday() == 4
    assert 1 <= (today - since).days <= 7


def test_a_date_off_the_calendar_is_left_out():
    assert resolve("tomorrow", date.max) == ("tomorrow", None)
