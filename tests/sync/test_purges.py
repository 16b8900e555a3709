"""A tombstone wins, whichever machine syncs first."""

import pytest
from support import chat, files, write
from sync.machines import clones, dinner, edit, path_of, settle, traces

from memnotes.vault import frontmatter, generated

DIARY = "Saw the dentist about a molar.\nIt took an hour.\nThen I walked home by the river.\n"


@pytest.fixture
def pair(home):
    return clones(home)


@pytest.fixture(params=["purger first", "purger last"])
def meet(request, pair):
    return lambda: settle(*(pair if request.param == "purger first" else reversed(pair)))


def assert_gone(machines, word):
    for machine in machines:
        assert traces(machine, word) == []
        assert [problem for problem in machine.doctor() if problem.severity != "info"] == []


def test_a_purge_beats_an_edit_a_move_and_a_new_link(pair, meet):
    a, b = pair
    path = a.add("I'm allergic to sesame.").path
    settle(a, b)
    a.purge(path)
    edit(b, path, "sesame.", "sesame and its oil.")
    write(b, "menu.md", f"Mind [[{path[6:-3]}]] here.\n")
    b.forget(path)
    assert ["purged" in conflict.message for conflict in meet()] == [True]
    assert_gone(pair, "sesame")
    assert a.get("menu.md").text.strip() == "Mind [purged] here."


def test_a_purge_reaches_a_conversation_that_grew_elsewhere(pair, meet):
    a, b = pair
    a.ingest(dinner())
    settle(a, b)
    a.purge(path_of(a, "sesame"))
    grown = dinner(
        "I have a dog named Rex.", "Fine. Remember that you are allergic to sesame. Walk him daily."
    )
    b.ingest(grown)
    b.ingest(
        chat("I'm allergic to sesame.", "I will leave sesame out.", id="lunch", date="2026-04-01")
    )
    assert meet() == []
    assert_gone(pair, "sesame")
    assert len(a.notes(type="session")) == 2
    assert "Walk him daily" in a.get(path_of(a, "Rex", "transcript")).text
    before = files(a.path)
    a.ingest(grown)
    assert files(a.path) == before


@pytest.mark.parametrize(
    ("meet", "deleted_by_hand"), [("purger first", False), ("purger last", True)], indirect=["meet"]
)
def test_a_purge_reaches_a_conversation_that_both_imported(pair, meet, deleted_by_hand):
    a, b = pair
    a.ingest(dinner())
    b.ingest(dinner("I have a dog named Rex.", "Nice."))
    a.purge(path_of(a, "sesame"))
    if deleted_by_hand:
        (b.path / path_of(b, "sesame")).unlink()
    meet()
    assert_gone(pair, "sesame")
    assert len(a.notes(type="fact")) == 2


def test_two_machines_purge_two_facts_of_one_conversation(pair):
    a, b = pair
    a.ingest(dinner("Thanks.", "You are allergic to sesame. Enjoy. You live in Lisbon."))
    settle(a, b)
    a.purge(path_of(a, "sesame"))
    b.purge(path_of(b, "Lisbon"))
    assert settle(a, b) == []
    assert_gone(pair, "sesame")
    assert_gone(pair, "lisbon")
    assert "[purged] Enjoy. [purged]" in a.notes(type="transcript")[0].text


FAMILY = "I'm allergic to sesame, and my son Theo plays the oboe."


def family_chat():
    return chat(FAMILY, "No sesame then. Theo must practise.", id="family", date="2026-03-15")


def reword(machine, text):
    """Give the fact another text and id, as another extractor would have."""
    path = path_of(machine, "sesame")
    keys = {**machine.get(path).frontmatter, **generated.stamp(text), "id": "0123456789abcdef"}
    (machine.path / path).unlink()
    write(machine, "facts/reworded.md", frontmatter.compose(keys, text))


@pytest.mark.parametrize("wording", [None, "I have a sesame allergy."])
def test_a_sync_purges_the_clause_however_the_other_machine_worded_it(pair, meet, wording):
    a, b = pair
    for machine in pair:
        machine.ingest(family_chat())
    if wording:
        reword(b, wording)
    a.purge(path_of(a, "sesame"))
    meet()
    assert_gone(pair, "sesame")
    text = b.notes(type="transcript")[0].text
    assert "[purged], and my son Theo plays the oboe." in text
    assert "[purged] Theo must practise." in text


def test_a_rewording_that_an_older_release_let_through_is_purged_when_it_arrives(pair):
    a, b = pair
    a.ingest(family_chat())
    reword(a, "I have a sesame allergy.")
    reworded = (a.path / "facts/reworded.md").read_bytes().replace(b"0123456789", b"9876543210")
    a.purge("facts/reworded.md")
    settle(a, b)
    write(b, "facts/again.md", reworded)
    b.sync()
    assert [conflict.path for conflict in a.sync().conflicts] == ["facts/again.md"]
    settle(a, b)
    assert_gone(pair, "sesame")
    assert "my son Theo plays the oboe" in b.notes(type="transcript")[0].text


def test_a_purged_conversation_takes_what_was_learned_from_it_elsewhere(pair, meet):
    a, b = pair
    a.ingest(dinner())
    settle(a, b)
    a.purge(a.notes(type="session")[0].path)
    b.ingest(dinner("I have a dog named Rex.", "Nice."))
    meet()
    assert a.notes() == []
    assert_gone(pair, "sesame")


def test_a_purge_reaches_transcripts_that_are_kept_out_of_git(pair):
    a, b = pair
    edit(a, ".gitignore", "# transcripts/", "transcripts/")
    a.sync()
    b.sync()
    b.ingest(dinner())
    b.sync()
    a.sync()
    a.purge(path_of(a, "sesame"))
    a.sync()
    b.search("sesame")
    b.sync()
    assert_gone(pair, "sesame")
    assert "market hall" in b.notes(type="transcript")[0].text


@pytest.mark.parametrize(
    ("meet", "target"),
    [
        ("purger first", "diary.md"),
        ("purger last", "forgotten/diary.md"),
        ("purger first", "2026/march.md"),
    ],
    indirect=["meet"],
)
def test_a_purge_by_path_takes_the_old_note_and_not_its_successor(pair, meet, target):
    a, b = pair
    write(a, "diary.md", DIARY)
    settle(a, b)
    a.purge("diary.md")
    write(a, "diary.md", "It took an hour.\nThen I walked home by the river.\n")
    (b.path / "diary.md").unlink()
    write(b, target, DIARY + "The molar still hurts.\n")
    meet()
    assert_gone(pair, "molar")
    assert [note.path for note in b.notes()] == ["diary.md"]


def test_a_new_note_at_a_path_that_both_purged_stays(pair):
    a, b = pair
    write(a, "diary.md", DIARY)
    settle(a, b)
    a.purge("diary.md")
    b.purge("diary.md")
    write(b, "diary.md", "A fresh start.\n")
    assert settle(a, b) == []
    assert a.get("diary.md").text.strip() == "A fresh start."


def test_a_purge_by_path_follows_renames_across_three_machines(home):
    a, b, c = machines = clones(home, 3)
    write(a, "diary.md", DIARY)
    settle(a, b, c)
    (b.path / "diary.md").rename(b.path / "march.md")
    b.sync()
    c.sync()
    edit(c, "march.md", "an hour", "two hours")
    a.purge("diary.md")
    settle(a, b, c)
    assert_gone(machines, "molar")


def test_a_purge_under_a_new_name_takes_an_edit_under_the_old(pair):
    a, b = pair
    write(a, "diary.md", DIARY)
    settle(a, b)
    (a.path / "diary.md").rename(a.path / "march.md")
    a.sync()
    a.purge("march.md")
    a.sync()
    edit(b, "diary.md", "an hour", "two hours")
    settle(b, a)
    assert_gone(pair, "molar")


def test_a_conflict_copy_goes_unless_the_purger_chose_to_keep_it(home):
    a, b, c = machines = clones(home, 3)
    unseen, seen = a.add("I'm allergic to sesame.").path, a.add("I live in Berlin.").path
    settle(a, b, c)
    edit(b, seen, "Berlin", "Lisbon")
    edit(c, seen, "Berlin", "Oslo")
    settle(a, b, c)
    edit(b, unseen, "sesame", "sesame oil")
    edit(c, unseen, "sesame", "sesame seeds")
    assert len(settle(b, c)) == 1
    a.purge(unseen, seen)
    settle(a, b, c)
    assert [traces(machine, "sesame") for machine in machines] == [[], [], []]
    assert [note.text.strip() for note in a.notes()] == ["I live in Oslo."]


def test_purging_the_note_that_took_a_path_spares_the_one_that_left_it(pair):
    a, b = pair
    write(a, "diary.md", DIARY)
    settle(a, b)
    a.forget("diary.md")
    write(a, "diary.md", "A spiteful remark.\n")
    a.sync()
    a.purge("diary.md")
    edit(b, "diary.md", "an hour", "two hours")
    assert settle(a, b) == []
    assert [note.text for note in a.notes(forgotten=True)] == [
        DIARY.replace("an hour", "two hours").strip()
    ]
    assert traces(b, "spiteful") == []


def test_a_purged_note_that_was_written_again_in_part_takes_no_edit_along(pair):
    a, b = pair
    write(a, "diary.md", DIARY)
    settle(a, b)
    a.purge("diary.md")
    write(a, "walk.md", DIARY.partition("\n")[2])
    write(b, "diary.md", DIARY + "The molar still hurts.\n")
    settle(a, b)
    assert_gone(pair, "molar")
