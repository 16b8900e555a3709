import datetime as dt
import json
from itertools import permutations
from pathlib import Path

import pytest
from support import chat, cli, write

BERLIN, LISBON = "I live in Berlin.", "I live in Lisbon."


def current(memory):
    return [note.text for note in memory.notes(type="fact")]


def test_a_repeat_confirms_and_a_change_supersedes(memory):
    first = memory.add(BERLIN, date="2025-01-10")
    before = (memory.path / first.path).read_bytes()
    again = memory.add("i live in berlin", date="2025-02-01")
    assert (again.path, again.repeated, memory.get(first.path).confidence) == (
        first.path,
        True,
        0.9,
    )
    moved = memory.add("I moved to Lisbon.", date="2025-06-10")
    assert (moved.replaced, current(memory)) == ((first.path,), ["I moved to Lisbon."])
    assert (memory.path / first.path).read_bytes() == before
    chain = json.loads(cli("history", first.path, "--json").stdout)
    assert [(n["valid_from"], n["valid_to"]) for n in chain] == [
        ("2025-01-10", "2025-06-10"),
        ("2025-06-10", None),
    ]
    (memory.path / moved.path).unlink()
    assert current(memory) == [BERLIN]


@pytest.mark.parametrize(
    "order",
    list(permutations([(BERLIN, "2025-01-01"), (LISBON, "2025-03-01"), (BERLIN, "2025-06-01")])),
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
    assert [note.text for note in memory.history(memory.notes(type="fact")[0].path)] == [
        BERLIN,
        LISBON,
        BERLIN,
    ]
    for day, text in (("2025-02-01", BERLIN), ("2025-04-01", LISBON), ("2025-07-01", BERLIN)):
        assert {
            part.text
            for part in memory.context("where do I live?", as_of=day).parts
            if not part.outdated
        } <= {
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
    assert [(part.text, part.outdated) for part in parts] == [
        ("I live in Bern.", False),
        (BERLIN, True),
    ]


def test_replaces_says_so_outright_and_survives_a_rename(memory):
    old = memory.add("The spare key is under the pot.").path
    cli("add", "Ask the neighbour to let you in.", "--replaces", Path(old).stem[:9])
    (memory.path / old).rename(memory.path / "facts/renamed.md")
    assert current(memory) == ["Ask the neighbour to let you in."]


def test_two_machines_replacing_one_fact_and_a_cycle_are_settled_by_date(memory):
    notes = {
        "a": ("01", ""),
        "b": ("03", "a"),
        "c": ("02", "a"),
        "x": ("01", "y"),
        "y": ("02", "x"),
    }
    for name, (month, target) in notes.items():
        write(
            memory,
            f"facts/{name}.md",
            f"---\ncreated: 2025-{month}-01\nsupersedes: {target}\n---\n{name}",
        )
    assert sorted(current(memory)) == ["b", "y"]


def test_expiry(memory):
    memory.add(
        "The gate code is 4512.", expires=dt.date.today() - dt.timedelta(1), date="2025-01-01"
    )
    memory.add("The door code is 9981.", expires="today")
    assert current(memory) == ["The door code is 9981."]
    assert "4512" not in memory.context("gate code").text
    assert "4512" in memory.context("gate code", as_of="2025-02-01").text
    assert len(memory.notes(history=True)) == 2


def test_backlinks_are_derived_from_the_linking_note(memory):
    first = memory.add("My sister Ines lives in Braga.").path
    write(memory, "vet.md", f'---\nrelated: "[[{Path(first).stem}]]"\n---\nInes is a vet.\n')
    memory.add("I play the oboe.")
    assert cli("show", first).stdout.endswith("Linked from:\n  vet.md\n")


def test_outcomes_show_and_move_the_rank(memory):
    good, bad = (
        memory.add(f"Restart the router {how}.", type="procedure").path
        for how in ("at the wall", "by app")
    )
    for path, result in ((good, "success"), (good, "success"), (bad, "failure")):
        cli("outcome", path, result)
    assert "worked 2 of 2 times" in memory.context("restart router").text
    assert [hit.path for hit in memory.search("restart router")] == [good, bad]


def test_a_models_oldest_pin_is_paged_out(memory):
    write(memory, "memnotes.toml", "format = 1\nbudget = 300")
    mine = memory.add("Call me Sam.", pin=True).path
    first, second, third = (
        memory.add(f"The {thing} is blue.").path for thing in ("kettle", "door", "van")
    )
    assert [memory.pin(path, by_model=True) for path in (first, second, third)] == [[], [], [first]]
    assert {note.path for note in memory.notes() if note.pinned} == {mine, second, third}
