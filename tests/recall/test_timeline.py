"""The timeline, and the questions about a period that draw on it."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import date

import pytest
from support import MEMNOTES, chat, cli

from memnotes import Memory
from memnotes.cli.timeline import activity_chart
from memnotes.errors import InputError


@pytest.fixture
def history(memory):
    berlin = memory.add("I live in Berlin.", date="2024-03-01")
    memory.add("The parking permit is valid.", date="2025-01-10", expires="2025-02-10")
    figs = chat("How do I repot a fig tree?", "Use a pot one size up.", title="Figs")
    memory.ingest(figs | {"date": "2025-05-20"})
    memory.add("The ferry to Naxos was late.", type="episode", date="2025-06-02")
    memory.add("I moved to Oslo.", date="2025-06-30", replaces=berlin)
    return memory


def recalled(memory, question, as_of="2025-09-01"):
    return memory.context(question, as_of=as_of).text


def test_the_timeline_lists_each_thing_once_by_date(history):
    assert [(str(e.date), e.kind, e.text, e.current) for e in history.timeline()] == [
        ("2024-03-01", "fact", "I live in Berlin.", False),
        ("2025-01-10", "fact", "The parking permit is valid.", False),
        ("2025-02-10", "ended", "The parking permit is valid.", False),
        ("2025-05-20", "conversation", "Figs", True),
        ("2025-06-02", "episode", "The ferry to Naxos was late.", True),
        ("2025-06-30", "change", "I moved to Oslo.", True),
    ]


def test_both_ends_of_a_range_count(history):
    entries = history.timeline(since="2025-06-02", until=date(2025, 6, 30))
    assert [entry.kind for entry in entries] == ["episode", "change"]
    with pytest.raises(InputError, match="after its end"):
        history.timeline(since="2025-07-01", until="2025-06-01")


def test_the_command_prints_markdown_or_json_and_no_chart_into_a_pipe(history):
    path = history.timeline()[-1].path
    assert cli("timeline", "--since", "2025-06-30").stdout == (
        f"## 2025-06-30\n\n- Change: I moved to Oslo. Before: I live in Berlin. ({path})\n"
    )
    (entry,) = json.loads(cli("timeline", "--since", "2025-06-30", "--json").stdout)
    assert (entry["date"], entry["replaces"]) == ("2025-06-30", ["I live in Berlin."])
    assert "someday" in cli("timeline", "--since", "someday", status=1).stderr


def test_forgotten_notes_and_other_peoples_leave_no_trace(history):
    Memory(history.path, user="ana").add("I keep bees.", date="2025-06-03")
    history.ingest(chat("I collect stamps.", "Nice.", date="2025-06-04"))
    history.forget(*history.matching("stamps")[:1], history.timeline()[0].path)
    for fact in history.notes(type="fact", since="2025-06-04", until="2025-06-04"):
        history.forget(fact)
    shown = [(entry.text, entry.replaces) for entry in history.timeline()]
    for text in (str(shown), recalled(history, "what happened in June?")):
        assert "Oslo" in text
        assert not any(word in text for word in ("bees", "stamps", "Berlin"))


def test_the_chart_has_a_bar_for_each_stretch_of_days():
    days = [date(2026, 1, 1)] * 4 + [date(2026, 1, 2), date(2026, 1, 4)]
    assert activity_chart(days).splitlines()[0] == "2026-01-01 █▂·▂ 2026-01-04"
    years = activity_chart([date(2001, 1, 1), date(2026, 1, 1)])
    assert max(map(len, years.splitlines())) <= 80


@pytest.mark.parametrize(
    ("question", "present", "absent"),
    [
        ("what happened in June?", ["Naxos", "Oslo"], ["fig", "permit"]),
        ("What did I do in May 2025?", ["fig"], ["Naxos"]),
        ("what has happened since May?", ["fig", "Naxos"], ["permit"]),
        ("what changed this year", ["Oslo", "no longer true: I live in Berlin"], ["fig"]),
        ("what have we talked about recently?", ["fig"], ["Naxos", "Oslo"]),
        ("recap the past three months", ["Naxos", "Oslo"], ["fig"]),
        ("what happened to the ferry in June?", ["Naxos"], ["no longer true"]),
        ("what happened in Ukraine in 2025?", [], ["no longer true", "fig"]),
    ],
)
def test_a_question_about_a_period(history, question, present, absent):
    text = recalled(history, question)
    assert [word for word in present + absent if word in text] == present


def test_a_month_without_a_year_is_the_last_one_in_which_anything_happened(history):
    assert "Naxos" in recalled(history, "what happened in June?", as_of="2026-12-01")


def test_a_long_period_is_covered_from_start_to_end(memory):
    memory.add("The ferry to Naxos was late.", type="episode", date="2025-02-01")
    for number in range(30):
        memory.add(f"Parcel {number} arrived.", type="episode", date="2025-08-20")
    assert "Naxos" in recalled(memory, "what happened this year?")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_the_chart_follows_at_a_terminal(history):
    controller, terminal = os.openpty()
    with subprocess.Popen([*MEMNOTES, "timeline"], stdout=terminal):
        os.close(terminal)
        shown = b""
        # Linux ends the output of a closed terminal with an error.
        with suppress(OSError):
            while chunk := os.read(controller, 4096):
                shown += chunk
    os.close(controller)
    assert "█" in shown.decode()
    assert "Each bar is 10 days." in shown.decode()
