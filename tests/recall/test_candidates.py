from datetime import date

import pytest

from memnotes import Memory
from memnotes.recall.candidates import VisiblePassages

CHAT = [
    {"role": "user", "content": "I keep bees. What should I plant for them?"},
    {"role": "assistant", "content": "Try borage."},
]


def texts_by_every_lookup(memory):
    """Look up the first turn in each way, by keys that are taken from the whole index."""

    def look_up(view):
        visible = VisiblePassages(view)
        (transcript,) = view.unscoped.notes("transcript")
        first = view.unscoped.passages_in(transcript.path)[0]
        dated = visible.files_dated(date(2025, 3, 1), date(2025, 3, 1))
        lookups = [
            visible.at(first.file, [first.position]),
            visible.of_turn(first.turn),
            [passage for passage in visible.containing("bees") if passage.turn],
            [each for file in dated for each in visible.at(file, [0]) if each.turn],
        ]
        return [" ".join(passage.text for passage in found) for found in lookups]

    return memory._read(look_up)


@pytest.fixture
def ana(memory):
    ana = Memory(memory.path, user="ana")
    ana.ingest(CHAT, date="2025-03-01")
    return ana


def test_no_lookup_gives_another_users_passage(ana):
    assert texts_by_every_lookup(ana) == [CHAT[0]["content"]] * 4
    assert texts_by_every_lookup(Memory(ana.path, user="bo")) == [""] * 4


def test_no_lookup_gives_forgotten_words(ana):
    ana.forget(*ana.notes(type="fact"))
    found = texts_by_every_lookup(ana)
    assert "What should I plant" in found[0]
    assert "keep bees" not in " ".join(found)
