"""A fact that is gone stays gone, though today's extraction would word it in another way."""

import shutil

import pytest
from support import chat, files

TALK = chat("I live in Berlin. I'm allergic to sesame.", "Noted.", id="talk", date="2026-01-05")


def fact_in_other_words(memory):
    """Import the talk, and give one fact the wording and the id that another extractor might."""
    memory.ingest(TALK)
    (fact,) = [note for note in memory.notes(type="fact") if "Berlin" in note.text]
    for path, data in files(memory.path).items():
        data = data.replace(fact.id.encode(), b"0123456789abcdef")
        if path == fact.path:
            data = data.replace(b"I live in Berlin.", b"The user's home is Berlin.")
        (memory.path / path).write_bytes(data)
    return fact.path


@pytest.mark.parametrize("deleted", [[], ["sessions"], ["sessions", "transcripts"]])
@pytest.mark.parametrize("how", ["forget", "purge"])
def test_no_import_brings_it_back(memory, how, deleted):
    getattr(memory, how)(fact_in_other_words(memory))
    for folder in deleted:
        shutil.rmtree(memory.path / folder)
    memory.ingest(TALK)
    assert len(memory.notes(type="session")) == 1
    assert [note.text for note in memory.notes(type="fact")] == ["I'm allergic to sesame."]
    assert [note.path for note in memory.notes() if "Berlin" in note.text] == []
    assert (b"Berlin" in b"".join(files(memory.path).values())) == (how == "forget")


def test_no_import_writes_a_wrong_note_again(memory):
    memory.ingest(TALK)
    (fact,) = [note for note in memory.notes(type="fact") if "Berlin" in note.text]
    memory.forget(fact, wrong=True)
    shutil.rmtree(memory.path / "sessions")
    memory.ingest(TALK)
    assert [note.text for note in memory.notes(type="fact")] == ["I'm allergic to sesame."]
    assert "I live in Berlin." in memory.notes(type="transcript")[0].text
