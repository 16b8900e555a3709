import datetime as dt
import json
from itertools import permutations
from pathlib import Path

import pytest
from support import chat, cli, files, write

from memnotes import Memory, places

BERLIN, LISBON = "I live in Berlin.", "I live in Lisbon."


def current(memory):
    return [note.text for note in memory.notes(type="fact")]


def test_a_repeat_confirms_and_a_change_supersedes(memory):
    first = memory.add(BERLIN, date="2025-01-10")
    before = (memory.path / first.path).read_bytes()
    again = memory.add("i live in berlin", date="2025-02-01")
    assert (again.path, again.repeated, memory.get(first.path).confidence) == (first.path, True, 0.9)
    moved = memory.add("I moved to Lisbon.", date="2025-06-10")
    assert (moved.replaced, current(memory)) == ((first.path,), ["I moved to Lisbon."])
    assert (memory.path / first.path).read_bytes() == before
    chain = json.loads(cli("history", first.path, "--json").stdout)
    assert [(n["valid_from"], n["valid_to"]) for n in chain] == [("2025-01-10", "2025-06-10"), ("2025-06-10", None)]
    (memory.path / moved.path).unlink()
    assert current(memory) == [BERLIN]


@pytest.mark.parametrize(
    "order", list(permutations([(BERLIN, "2025-01-01"), (LISBON, "2025-03-01"), (BERLIN, "2025-06-01")]))
)
@pytest.mark.parametrize("way", ["add", "ingest", "batch"])
def test_berlin_lisbon_berlin_is_three_facts_in_any_order(memory, order, way):
    chats = [chat(text, "OK.", id=day, date=day) for text, day in order]
    if way == "batch":
        memory.ingest(*chats)
    for (text, day), said in zip(order, chats, strict=True):
        if way != "batch":
            memory.add(text, date=day) if way == "add" else memory.ingest(said)
    assert current(memory) == [BERLIN]
    assert [note.text for note in memory.history(memory.notes(type="fact")[0].path)] == [BERLIN, LISBON, BERLIN]
    for day, text in (("2025-02-01", BERLIN), ("2025-04-01", LISBON), ("2025-07-01", BERLIN)):
        assert {part.text for part in memory.context("where do I live?", as_of=day).parts if not part.outdated} <= {
            text,
            "OK.",
        }
        assert text in memory.context("where do I live?", as_of=day).text
    assert memory.context("where do I live?", as_of="2024-12-31").text == ""


def test_outdated_text_comes_after_the_current_fact_and_is_marked(memory):
    memory.ingest(chat(BERLIN, "Berlin is a fine city to live in.", date="2025-01-01"))
    memory.add(LISBON, date="2025-06-01")
    for prompt in ("where do I live?", "Berlin"):
        text = memory.context(prompt, budget=500).text
        assert text.index("Lisbon") < text.index("[outdated") < text.index("Berlin")


def test_only_the_sentence_that_ended_is_marked(memory):
    memory.ingest(chat(f"{BERLIN} Book the Hotel Kumo for three nights.", date="2025-01-01"))
    memory.add(LISBON)
    marked = {part.text: part.outdated for part in memory.context("Hotel Kumo").parts}
    assert marked == {"Book the Hotel Kumo for three nights.": False, LISBON: False, BERLIN: True}


def test_a_fact_corrected_by_hand_outranks_its_source(memory):
    memory.ingest(chat(BERLIN, "OK."))
    file = memory.path / memory.notes(type="fact")[0].path
    file.write_text(file.read_text().replace(BERLIN, "I live in Bern."))
    parts = memory.context("where do I live?").parts
    assert [(part.text, part.outdated) for part in parts] == [("I live in Bern.", False), (BERLIN, True)]


def test_replaces_says_so_outright_and_survives_a_rename(memory):
    old = memory.add("The spare key is under the pot.").path
    cli("add", "Ask the neighbour to let you in.", "--replaces", Path(old).stem[:9])
    (memory.path / old).rename(memory.path / "facts/renamed.md")
    assert current(memory) == ["Ask the neighbour to let you in."]


def test_two_machines_replacing_one_fact_and_a_cycle_are_settled_by_date(memory):
    notes = {"a": ("01", ""), "b": ("03", "a"), "c": ("02", "a"), "x": ("01", "y"), "y": ("02", "x")}
    for name, (month, target) in notes.items():
        write(memory, f"facts/{name}.md", f"---\ncreated: 2025-{month}-01\nsupersedes: {target}\n---\n{name}")
    assert sorted(current(memory)) == ["b", "y"]


def test_expiry(memory):
    memory.add("The gate code is 4512.", expires=dt.date.today() - dt.timedelta(1), date="2025-01-01")
    memory.add("The door code is 9981.", expires="today")
    assert current(memory) == ["The door code is 9981."]
    assert "4512" not in memory.context("gate code").text
    assert "4512" in memory.context("gate code", as_of="2025-02-01").text
    assert len(memory.notes(history=True)) == 2


def test_relatives_are_linked(memory):
    first = memory.add("My sister Ines lives in Braga.").path
    second = memory.add("My sister Ines is a vet.").path
    memory.add("I play the oboe.")
    assert f"[[{Path(first).stem}]]" in (memory.path / second).read_text()
    assert cli("show", first).stdout.endswith(f"Linked from:\n  {second}\n")


def test_outcomes_show_and_move_the_rank(memory):
    good, bad = (memory.add(f"Restart the router {how}.", type="procedure").path for how in ("at the wall", "by app"))
    for path, result in ((good, "success"), (good, "success"), (bad, "failure")):
        cli("outcome", path, result)
    assert "worked 2 of 2 times" in memory.context("restart router").text
    assert [hit.path for hit in memory.search("restart router")] == [good, bad]


def test_a_models_oldest_pin_is_paged_out(memory):
    write(memory, "memnotes.toml", "format = 1\nbudget = 300")
    mine = memory.add("Call me Sam.", pin=True).path
    first, second, third = (memory.add(f"The {thing} is blue.").path for thing in ("kettle", "door", "van"))
    assert [memory.pin(path, by_model=True) for path in (first, second, third)] == [[], [], [first]]
    assert {note.path for note in memory.notes() if note.pinned} == {mine, second, third}


SECRETIVE = chat(
    "I take warfarin every morning. Which vegetables are safe?",
    "With warfarin, keep your greens steady. Carrots are fine.",
    "Thanks. I play the oboe. Which reeds are good?",
    "Try softer reeds.",
    id="a",
    date="2026-01-05",
    title="Warfarin and vegetables",
)


def everything_shown(memory):
    found = [memory.context("warfarin vegetables carrots", budget=2000), memory.context()]
    found += [*memory.search("warfarin vegetables carrots", history=True), *memory.notes(history=True)]
    return " ".join(f"{getattr(item, 'title', '')} {item.text}" for item in found).lower()


def test_forgetting_withholds_the_source_and_restoring_undoes_it(memory):
    memory.ingest(SECRETIVE)
    before = files(memory.path)
    assert "warfarin" in everything_shown(memory)
    (moved,) = cli("forget", "take-warfarin").stdout.split()
    assert "warfarin" not in everything_shown(memory)
    assert "oboe" in everything_shown(memory)
    after = files(memory.path)
    memory.ingest(SECRETIVE)
    assert files(memory.path) == after
    cli("restore", moved)
    assert files(memory.path) == before


def test_forgetting_the_middle_of_a_chain_keeps_the_chain(memory):
    paths = [
        memory.add(f"I live in {city}.", date=f"202{n}-01-01").path for n, city in enumerate(["Oslo", "Lima", "Bern"])
    ]
    memory.forget(paths[1])
    assert current(memory) == ["I live in Bern."]
    memory.purge(Path(paths[1]).stem)
    assert [note.text for note in memory.history(paths[2])] == ["I live in Oslo.", "I live in Bern."]
    assert b"lima" not in b"".join(files(memory.path).values()).lower()


def test_a_conversation_is_forgotten_and_restored_whole(memory):
    memory.ingest(SECRETIVE)
    before = files(memory.path)
    moved = memory.forget(memory.notes(type="session")[0].path)
    assert (len(moved), memory.notes()) == (4, [])
    assert memory.ingest(SECRETIVE).skipped[0].reason == "it was forgotten"
    memory.restore(moved[-1])
    assert files(memory.path) == before


def test_a_purge_leaves_no_trace_and_no_import_undoes_it(memory, monkeypatch):
    memory.ingest(SECRETIVE, chat("I take warfarin every morning.", "Noted.", id="b", date="2026-02-01"))
    (fact,) = memory.matching("warfarin")
    write(memory, "mine.md", f"See [[{Path(fact.path).stem}|my pills]] today.")
    memory.search("warfarin")
    assert "--yes" in cli("forget", fact.path, "--purge", status=1).stderr
    assert "Git history" in cli("forget", fact.path, "--purge", "--yes").stderr

    def traces():
        found = files(memory.path) | files(Path(places.cache_root()))
        return [path for path, data in found.items() if b"warfarin" in (path.encode() + data).lower()]

    assert traces() == []
    assert memory.get("mine").text == "See my pills today."
    assert "Carrots are fine" in memory.context("carrots").text
    assert [note.text for note in memory.backlinks(memory.notes(type="session")[-1].path)] == ["I play the oboe."]
    memory.ingest(SECRETIVE)
    assert traces() == []
    for note in memory.notes(type=["transcript", "session"]):
        (memory.path / note.path).unlink()
    memory.ingest(SECRETIVE)
    assert traces() == []


def test_a_purge_spares_the_other_turns_even_retracted_ones(memory):
    memory.ingest(chat("Hi", "Hello", "I drive a Saab.", id="a"), chat("Hi", "Hello", "I take warfarin daily.", id="a"))
    file = memory.path / memory.notes(type="transcript")[0].path
    before = file.read_text(encoding="utf-8")
    memory.purge("take-warfarin")
    assert file.read_text(encoding="utf-8") == before.replace("I take warfarin daily.", "[purged]")


def test_a_purge_removes_links_of_both_kinds_and_names_what_it_edits(memory):
    write(memory, "people/Quen By.md", "A friend.")
    write(memory, "daily/a.md", "Met [[Quen By]], see [her page](../people/Quen%20By.md) and [b](Quen By.md).")
    purged = memory.purge("Quen By")
    assert (purged.deleted, purged.edited) == (("people/Quen By.md",), ("daily/a.md",))
    assert memory.get("daily/a.md").text == "Met [purged], see her page and [b](Quen By.md)."


def test_a_purge_refuses_an_id_that_another_note_has_too(memory):
    for name in ("canoe", "passport"):
        write(memory, f"{name}.md", f"---\nid: 1\n---\nMy {name}")
    assert "same id as passport.md" in cli("forget", "canoe.md", "--purge", "--yes", status=1).stderr
    assert len(memory.notes()) == 2


def test_a_new_note_may_take_a_purged_ones_path(memory):
    write(memory, "a.md", "walrus")
    memory.purge("a.md")
    write(memory, "a.md", "marmot")
    assert memory.get("a.md").text == "marmot"


def test_forgetting_by_query_or_scope_shows_and_asks(memory):
    memory.add(BERLIN)
    Memory(memory.path, user="ada").add("I play the oboe.")
    assert BERLIN in cli("forget", "--query", "berlin", status=1).stderr
    assert "say what to forget" in cli("forget", "--all", "--yes", status=1).stderr
    assert "Nothing matches" in cli("forget", "--query", "berlin", "--user", "ada", "--yes").stderr
    assert "oboe" in cli("forget", "--all", "--user", "ada", "--yes").stdout
    assert current(Memory(memory.path, user="ada")) == [BERLIN]
    cli("forget", "--query", "berlin", "--yes")
    assert current(memory) == []
