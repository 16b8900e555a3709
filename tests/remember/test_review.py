import pytest
from cli.test_commands import on_a_terminal, unix_only
from support import chat, cli

from memnotes.remember.conversations import learn
from memnotes.remember.findings import Statement

BROOKLYN, NEW_YORK = "I live in Brooklyn.", "I live in New York."


def facts(memory):
    return {note.text for note in memory.notes(type="fact")}


@unix_only
@pytest.mark.parametrize(
    ("answer", "left"), [("b", {BROOKLYN, NEW_YORK}), ("r", {NEW_YORK}), ("w", {BROOKLYN})]
)
def test_facts_that_may_conflict_are_asked_about_once(memory, answer, left):
    memory.add(BROOKLYN, date="2026-01-01")
    memory.add(NEW_YORK, date="2026-02-01")
    assert "may conflict" in cli("review").stderr
    assert "These two may conflict" in on_a_terminal("review", typed=f"{answer}\nq\n")
    assert facts(memory) == left
    assert memory.unsure_pairs() == []


@unix_only
@pytest.mark.parametrize(("answer", "is_recalled"), [("w", True), ("f", False)])
def test_a_wrong_note_leaves_its_turn_and_a_forgotten_one_does_not(memory, answer, is_recalled):
    memory.ingest(chat("I keep bees.", "OK.")["messages"])
    on_a_terminal("review", typed=f"{answer}\n")
    assert facts(memory) == set()
    assert ("bees" in memory.context("do I keep bees?").text) is is_recalled


@pytest.fixture
def older_vault(memory, monkeypatch):
    """A vault filled by an extractor that took every turn of the user for a fact."""

    def keep_everything(turns, date, at_work):
        return [Statement(turn.text, turns=(turn.id,)) for turn in turns if turn.role == "user"]

    said = ["I keep bees.", "OK.", "My tea went cold.", "OK.", "The kettle is broken again.", "OK."]
    with monkeypatch.context() as patched:
        patched.setattr(learn, "extract", keep_everything)
        memory.ingest(chat(*said)["messages"])
    return memory


def test_nothing_is_dropped_unasked(older_vault):
    assert cli("review").stderr.count("would not be extracted today") == 2
    assert len(facts(older_vault)) == 3


@unix_only
def test_unedited_notes_that_would_not_be_written_today_can_be_dropped(older_vault):
    (kettle,) = [note for note in older_vault.notes(type="fact") if "kettle" in note.text]
    file = older_vault.path / kettle.path
    file.write_text(file.read_text().replace("again", "for good"))
    on_a_terminal("review", typed="a\nq\n")
    assert facts(older_vault) == {"I keep bees.", "The kettle is broken for good."}
    assert "went cold" in older_vault.context("did my tea go cold?").text


def test_a_purged_fact_stays_purged_when_it_would_be_worded_differently(memory, monkeypatch):
    said = chat("I keep bees, best winter feed?", "Fondant.", id="bees")
    with monkeypatch.context() as patched:
        patched.setattr(
            learn,
            "extract",
            lambda turns, date, at_work: [Statement("The user keeps bees.", turns=(turns[0].id,))],
        )
        memory.ingest(said)
    cli("forget", "--purge", "--yes", memory.notes(type="fact")[0].path)
    said["messages"] += chat("I play the oboe.", "OK.")["messages"]
    memory.ingest(said)
    assert facts(memory) == {"I play the oboe."}
