from pathlib import Path

from support import chat, cli, files, write

from memnotes import Memory, places

BERLIN, LISBON = "I live in Berlin.", "I live in Lisbon."


def current(memory):
    return [note.text for note in memory.notes(type="fact")]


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
    found += [
        *memory.search("warfarin vegetables carrots", history=True),
        *memory.notes(history=True),
    ]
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
        memory.add(f"I live in {city}.", date=f"202{n}-01-01").path
        for n, city in enumerate(["Oslo", "Lima", "Bern"])
    ]
    memory.forget(paths[1])
    assert current(memory) == ["I live in Bern."]
    memory.purge(Path(paths[1]).stem)
    assert [note.text for note in memory.history(paths[2])] == [
        "I live in Oslo.",
        "I live in Bern.",
    ]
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
    memory.ingest(
        SECRETIVE, chat("I take warfarin every morning.", "Noted.", id="b", date="2026-02-01")
    )
    (fact,) = memory.matching("warfarin")
    write(memory, "mine.md", f"See [[{Path(fact.path).stem}|my pills]] today.")
    memory.search("warfarin")
    assert "--yes" in cli("forget", fact.path, "--purge", status=1).stderr
    assert "Git history" in cli("forget", fact.path, "--purge", "--yes").stderr

    def traces():
        found = files(memory.path) | files(Path(places.cache_root()))
        return [
            path for path, data in found.items() if b"warfarin" in (path.encode() + data).lower()
        ]

    assert traces() == []
    assert memory.get("mine").text == "See my pills today."
    assert "Carrots are fine" in memory.context("carrots").text
    assert [note.text for note in memory.backlinks(memory.notes(type="session")[-1].path)] == [
        "I play the oboe."
    ]
    memory.ingest(SECRETIVE)
    assert traces() == []
    for note in memory.notes(type=["transcript", "session"]):
        (memory.path / note.path).unlink()
    memory.ingest(SECRETIVE)
    assert traces() == []


def test_a_purge_spares_the_other_turns_even_retracted_ones(memory):
    memory.ingest(
        chat("Hi", "Hello", "I drive a Saab.", id="a"),
        chat("Hi", "Hello", "I take warfarin daily.", id="a"),
    )
    file = memory.path / memory.notes(type="transcript")[0].path
    before = file.read_text(encoding="utf-8")
    memory.purge("take-warfarin")
    assert file.read_text(encoding="utf-8") == before.replace("I take warfarin daily.", "[purged]")


def test_a_purge_removes_links_of_both_kinds_and_names_what_it_edits(memory):
    write(memory, "people/Quen By.md", "A friend.")
    write(
        memory,
        "daily/a.md",
        "Met [[Quen By]], see [her page](../people/Quen%20By.md) and [b](Quen By.md).",
    )
    purged = memory.purge("Quen By")
    assert (purged.deleted, purged.edited) == (("people/Quen By.md",), ("daily/a.md",))
    assert memory.get("daily/a.md").text == "Met [purged], see her page and [b](Quen By.md)."


def test_a_purge_refuses_an_id_that_another_note_has_too(memory):
    for name in ("canoe", "passport"):
        write(memory, f"{name}.md", f"---\nid: 1\n---\nMy {name}")
    assert (
        "same id as passport.md" in cli("forget", "canoe.md", "--purge", "--yes", status=1).stderr
    )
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
