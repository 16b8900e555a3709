"""Sentences, periods, Markdown structure and encodings."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from memnotes.remember.extract.dating import resolve
from memnotes.text import markdown
from memnotes.text.encoding import decode
from memnotes.text.periods import period_in
from memnotes.text.prose import prose_lines
from memnotes.text.sentences import sentences

ANY_TEXT = st.text(alphabet='ab Dr.!?。\n\r#`~-="')


def test_sentences_end_at_marks_and_line_breaks_but_not_at_abbreviations():
    text = 'Dr. Roy gave me 5 mg. daily. He said "rest." Why?\n- v1.2 is out\n好。是'
    assert sentences(text) == [
        "Dr. Roy gave me 5 mg. daily.",
        'He said "rest."',
        "Why?",
        "- v1.2 is out",
        "好。",
        "是",
    ]


@given(ANY_TEXT)
def test_splitting_loses_no_character(text):
    assert markdown.change_prose(text, str) == text
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert markdown.without_code(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "phrase", ["last month", "seven days ago", "last week", "last weekend", "3 months ago"]
)
@given(today=st.dates(date(1990, 1, 1), date(2090, 1, 1)))
def test_a_question_and_a_statement_mean_the_same_days(phrase, today):
    asked = period_in(f"what did I do {phrase}?", today)
    assert asked.first == resolve(f"I moved {phrase}.", today, past=True).since


def test_last_month_is_the_whole_calendar_month():
    assert period_in("last month?", date(2026, 3, 11))[:2] == (date(2026, 2, 1), date(2026, 2, 28))


def test_headings_may_be_underlined_and_are_not_found_in_code():
    text = "Boiler\n======\n\n```sh\n# comment\n```\n\nParts\n---\n- a\n- b\n---\n\n### Seal ###\n"
    found = [(heading.level, heading.title) for heading in markdown.outline(text).headings]
    assert found == [(1, "Boiler"), (2, "Parts"), (3, "Seal")]


def test_an_underlined_heading_is_a_title_and_finds_its_section(memory):
    write(memory, "a.md", "Boiler\n======\n\nBleed it in autumn.\n")
    assert [(hit.title, hit.text) for hit in memory.search("boiler")] == [
        ("Boiler", "Bleed it in autumn.")
    ]


def test_a_fence_may_open_and_close_within_a_line_of_chat():
    text = "see this ```py\nI am code\nmore code```\nI am prose"
    assert list(prose_lines(text)) == ["see this", "I am prose"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Мы перенесли поставку на апрель.", "cp1251"),
        ("Я не ем орехи.", "cp1251"),
        ("Да", "cp1251"),
        ("Запустить docker compose up", "cp1251"),
        ("Größe", "cp1252"),
        ("Café", "cp1252"),
        ("Ação e coração, €5", "cp1252"),
    ],
)
def test_windows_encodings_are_read_and_named_by_doctor(memory, text, encoding):
    assert decode(text.encode(encoding)).text == text
    write(memory, "a.md", text.encode(encoding))
    assert memory.get("a.md").text == text
    (problem,) = [problem for problem in memory.doctor() if problem.path == "a.md"]
    assert encoding in problem.message


def test_doctor_names_the_line_of_a_stray_byte(memory):
    write(memory, "a.md", "café crème\n".encode() + b"\xff")
    assert [problem.line for problem in memory.doctor() if problem.path == "a.md"] == [2]
