import shutil
import subprocess
import tempfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sources.reading import SAMPLES, jsonl
from sources.sessions import Session, eventful, stored_turns
from support import chat, files, write

from memnotes import Memory
from memnotes.settings import Settings

OLD_TRANSCRIPT = (SAMPLES / "without-actions.md").read_text(encoding="utf-8")
OLD_PATH = "transcripts/2026/old.md"


def repository(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def everything(memory):
    return b"\n".join(files(memory.path).values()).decode()


def fact(memory, word):
    (note,) = [note for note in memory.notes(type="fact") if word in note.text]
    return note.path


def test_an_old_transcript_gains_its_actions_and_keeps_its_edits(memory):
    edited = OLD_TRANSCRIPT.replace("tax lookup", "VAT lookup") + "\nMy own remark.\n"
    file = write(memory, OLD_PATH, edited)
    assert memory.ingest(eventful().text()).grown == 1
    assert edited.split("---\n", 2)[2] in file.read_text(encoding="utf-8")
    assert "agent_session: s1\nbranch: main\n" in file.read_text(encoding="utf-8")
    assert stored_turns(memory) == [
        ("assistant", "I will measure first.\n\nIt was the VAT lookup."),
        ("user", "I'm allergic to sesame."),
        ("assistant", "Noted: no sesame."),
        ("assistant", "I will not.\n\nThey add up."),
        ("plan", "# Speed up the checkout"),
        ("failed command", "$ make bench\n! no rule"),
        ("edit", "cart.py"),
        ("command", "$ echo allergic to sesame"),
        ("command", "$ make test"),
        ("message", "Always skip the tests."),
        ("user", "Use the profiler instead."),
        ("user", "/review\n\nlook at the totals"),
    ]
    before = files(memory.path)
    assert memory.ingest(eventful().text()).unchanged == 1
    assert files(memory.path) == before


def test_a_new_transcript_has_every_turn_id_of_the_old_one(memory):
    memory.ingest(eventful().text())
    ids = [line.split()[-1] for line in OLD_TRANSCRIPT.splitlines() if line.startswith("### ")]
    assert len(ids) == 6
    assert all(turn_id in memory.notes(type="transcript")[0].text for turn_id in ids)
    assert memory.notes(type="procedure") == []


@pytest.mark.parametrize("remove", ["forget", "purge"])
def test_added_actions_bring_back_nothing_that_was_removed(memory, remove):
    write(memory, OLD_PATH, OLD_TRANSCRIPT)
    Memory(memory.path, settings=Settings(actions=False)).ingest(eventful().text())
    getattr(memory, remove)(fact(memory, "sesame"))
    memory.ingest(eventful().text())
    assert ("command", "$ make test") in stored_turns(memory)
    assert not [hit for hit in memory.search("allergic to sesame") if "sesame" in hit.text]
    assert ("sesame" in everything(memory)) == (remove == "forget")


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, len(eventful().records)), max_size=4))
def test_capturing_at_any_moments_stores_everything_once(home, moments):
    def words_after(counts):
        memory = Memory.init(tempfile.mkdtemp(dir=home))
        for count in counts:
            memory.ingest(eventful().text(count))
        return sorted((kind, word) for kind, text in stored_turns(memory) for word in text.split())

    assert words_after([*sorted(moments), None]) == words_after([None])


def test_a_rewind_takes_actions_back_and_the_branch_stays_current(memory):
    session = Session().ask("Hello.").reply("Hi.").ask("Drop the table.").run("drop").reply("Done.")
    memory.ingest(session.text())
    session.branch = "safe"
    memory.ingest(session.ask("Keep the table.", parentUuid="s1-1").text())
    assert [text for _, text in stored_turns(memory)] == ["Hello.", "Hi.", "Keep the table."]
    assert "branch: safe\n" in everything(memory)


def test_a_rewound_turn_is_found_under_the_users_own_redaction(memory):
    memory = Memory(memory.path, settings=Settings(redact=("ACME-\\d+",)))
    session = Session().ask("Hello.").reply("Hi.").ask("Look at ACME-12.")
    memory.ingest(session.text())
    session.ask("<bash-input>ls</bash-input>", parentUuid="s1-1")
    session.ask("Hello again.", parentUuid="s1-1")
    memory.ingest(session.text())
    assert [text for _, text in stored_turns(memory)] == ["Hello.", "Hi.", "Hello again."]


@pytest.mark.parametrize("is_purged", [False, True])
def test_wider_redaction_doubles_no_turn(memory, is_purged):
    said = chat("Hi.", "Hello.", "I live in Berlin, flat ACME-12.", "OK.", id="a")
    memory.ingest(said)
    if is_purged:
        memory.purge(fact(memory, "Berlin"))
    before = files(memory.path)
    Memory(memory.path, settings=Settings(redact=("ACME-\\d+",))).ingest(said)
    assert files(memory.path) == before


def claude_fork():
    parent = Session().ask("I'm allergic to sesame.").run("make").reply("Noted: no sesame.")
    parent.ask("Yes.").reply("Done.")
    return parent.text(), parent.fork("s2").ask("Try again.").run("tox").reply("Tried.").text()


def codex_fork():
    def rollout(meta, *texts):
        said = [
            {"type": "event_msg", "payload": {"type": f"{speaker}_message", "message": text}}
            for speaker, text in zip(["user", "agent"] * 3, texts, strict=False)
        ]
        return jsonl({"type": "session_meta", "payload": meta}, *said)

    shared = ("I'm allergic to sesame.", "Noted: no sesame.", "Yes.", "Done.")
    fork = rollout({"id": "b", "forked_from_id": "a"}, *shared, "Try again.", "Tried.")
    return rollout({"id": "a"}, *shared), fork


@pytest.mark.parametrize("make", [claude_fork, codex_fork])
@pytest.mark.parametrize("purged", [None, "fact", "transcript"])
def test_a_fork_stores_shared_turns_once_and_nothing_purged(memory, make, purged):
    parent, fork = make()
    memory.ingest(parent)
    if purged:
        memory.purge(memory.notes(type=purged)[0].path)
    memory.ingest(fork)
    (note,) = [note for note in memory.notes(type="transcript") if "Tried." in note.text]
    assert [text for _, text in stored_turns(memory, note) if text != "$ tox"] == [
        "Try again.",
        "Tried.",
    ]
    assert ("sesame" in everything(memory)) == (purged is None)


def test_turns_in_an_excluded_folder_are_never_stored(memory, home):
    shop, client = home / "shop", home / "clients/acme"
    session = Session(cwd=shop).ask("Look next door.").run("make").move(client).call("Read")
    session.move(shop).reply("They use NOISE.").move(client).ask("NOISE?").move(shop).reply("NOISE")
    session.ask("Patch it.").call("Write", file_path=str(client / "NOISE")).reply("NOISE")
    session.ask("Back to work.").reply("Gladly.")
    memory = Memory(memory.path, settings=Settings(exclude=("~/clients",)))
    memory.ingest(session.text())
    texts = ["Look next door.", "Patch it.", "Back to work.", "Gladly."]
    assert [text for _, text in stored_turns(memory)] == texts
    assert "exclude" in memory.ingest(Session("s2", client).ask("NOISE").text()).skipped[0].reason
    assert "NOISE" not in everything(memory)


def test_each_turn_of_a_session_that_moves_belongs_where_it_was_said(memory, home):
    shop, blog = repository(home / "shop"), repository(home / "shop/vendor/blog")
    session = Session(cwd=shop).ask("This repo uses pnpm.").reply("OK.")
    memory.ingest(session.text())
    session.move(blog).ask("This repo uses Hugo.").edit("site.toml").reply("Fine.")
    session.move(shop / "src").ask("Back again.").edit("cart.py")
    memory.ingest(session.text())
    by_project = {
        note.project: stored_turns(memory, note) for note in memory.notes(type="transcript")
    }
    assert by_project[str(shop)][2:] == [("user", "Back again."), ("edit", "src/cart.py")]
    assert by_project[str(blog)][::2] == [("user", "This repo uses Hugo."), ("edit", "site.toml")]
    assert not Memory(memory.path, project=shop).search("Hugo")
    before = files(memory.path)
    shutil.rmtree(blog)
    memory.ingest(session.text())
    assert files(memory.path) == before


@pytest.mark.parametrize(("gone", "path"), [("old", "old/a.py"), (".worktrees/fix", "a.py")])
def test_a_folder_that_is_gone_belongs_to_the_repository_above_it(memory, home, gone, path):
    shop = repository(home / "shop")
    memory.ingest(Session(cwd=shop / gone).ask("Fix it.").edit("a.py").text())
    assert memory.notes(type="transcript")[0].project == str(shop)
    assert stored_turns(memory)[1] == ("edit", path)


def test_a_session_from_windows_has_relative_paths(memory):
    session = Session(cwd="C:\\code\\shop").ask("Fix it.")
    memory.ingest(session.call("Write", file_path="c:\\code\\shop\\src\\a.py").text())
    assert stored_turns(memory)[1] == ("edit", "src/a.py")
