import datetime as dt
import json
import shutil
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.sessions import stored_turns
from support import chat, cli, files

from memnotes import Memory
from memnotes.remember.conversations import alignment
from memnotes.sources.records import Message
from memnotes.text.cleaning import Cleaner
from memnotes.vault import transcript

SAMPLES = Path(__file__).parent.parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["files"]
SAID = [
    "I'm allergic to sesame. Any tips for Tokyo?",
    "Carry a card.",
    "From now on give me prices in euros.",
    "Will do.",
]
KEY = "sk-ant-" + "api03-" + "Zq7x" * 12


def turns(memory):
    (note,) = memory.notes(type="transcript")
    return [turn.text for turn in transcript.live_turns(transcript.parse_turns(note.text))]


def test_a_conversation_gives_a_transcript_a_summary_and_linked_notes(memory):
    report = memory.ingest(chat(*SAID, id="a", date="2026-03-15T14:02:00+01:00", title="Tokyo"))
    assert (report.new, len(report.written)) == (1, 4)
    assert turns(memory) == SAID
    (session,) = memory.notes(type="session")
    assert session.path.startswith("sessions/2026/2026-03-15-tokyo-")
    learned = {
        (note.type, note.text, note.date.isoformat()) for note in memory.backlinks(session.path)
    }
    assert learned == {
        ("fact", "I'm allergic to sesame.", "2026-03-15T14:02:00+01:00"),
        ("procedure", "From now on give me prices in euros.", "2026-03-15T14:02:00+01:00"),
    }


def test_ordinary_text_on_standard_input(memory):
    done = cli(
        "ingest", "-", "--date", "2026-01-02", input="User: I live in Porto.\nAssistant: Lovely.\n"
    )
    assert "1 new, 0 grown, 0 unchanged, 0 skipped" in done.stderr
    assert [(note.text, note.date) for note in memory.notes(type="fact")] == [
        ("I live in Porto.", dt.date(2026, 1, 2))
    ]


@pytest.mark.parametrize("name", [name for name in EXPECTED if (SAMPLES / name).exists()])
def test_samples_leave_no_noise_and_import_the_same_anywhere(memory, home, name):
    assert not memory.ingest(SAMPLES / name).failed
    first = files(memory.path)
    stored = "".join(path + data.decode() for path, data in first.items())
    assert [noise for noise in EXPECTED[name].get("must_not_appear", []) if noise in stored] == []
    assert len(memory.notes(type="transcript")) == len(EXPECTED[name].get("conversations", []))
    shutil.copytree(SAMPLES, home / "copy")
    report = memory.ingest(home / "copy" / name)
    assert (files(memory.path), report.new, report.grown) == (first, 0, 0)
    other = Memory.init(home / "other")
    other.ingest(home / "copy" / name)
    assert files(other.path) == first


@pytest.mark.parametrize("details", [{"id": "a"}, {}])
def test_a_conversation_that_grew_adds_only_its_new_turns(memory, details):
    for count in range(1, 5):
        before = {
            path: data
            for path, data in files(memory.path).items()
            if not path.startswith("sessions/")
        }
        report = memory.ingest(chat(*SAID[:count], **details))
        assert (report.new, report.grown, turns(memory)) == (count == 1, count > 1, SAID[:count])
        assert all(files(memory.path)[path].startswith(data) for path, data in before.items())
    whole = files(memory.path)
    assert memory.ingest(chat(*SAID[:2], **details)).unchanged == 1
    assert files(memory.path) == whole
    assert len(memory.notes()) == 4


def test_conversations_that_only_open_alike_stay_apart(memory):
    opening = ["Please act as my travel agent. " * 5, "Gladly."]
    chats = [
        chat(*opening, f"Tell me about {place}.", "Sure.") for place in ("Oslo", "Lima", "Perth")
    ]
    assert memory.ingest(*chats).new == 3
    assert memory.ingest(*reversed(chats)).unchanged == 3


@pytest.mark.parametrize("title", [None, "Odd jobs"])
def test_a_title_does_not_outlive_the_turn_that_gave_it(memory, title):
    for question in ("How do I descale a kettle?", "When is the ferry to Mull?"):
        memory.ingest(chat("Hi", "Hello", question, "It depends.", id="a", title=title))
    (note,) = memory.notes(type="session")
    assert note.title == (title or "When is the ferry to Mull?")
    assert memory.context("descale kettle").text == ""


def test_a_rewound_turn_and_its_fact_are_retracted(memory):
    memory.ingest(chat("Hi", "Hello", "I drive a Saab.", "Nice car.", id="a"))
    memory.ingest(chat("Hi", "Hello", "What is a gearbox?", id="a"))
    assert turns(memory) == ["Hi", "Hello", "What is a gearbox?"]
    assert "Saab" in memory.notes(type="transcript")[0].text
    assert "Saab" not in memory.context("Saab").text
    assert memory.ingest(chat("Hi", "Hello", "I drive a Saab.", "Nice car.", id="a")).unchanged == 1


@given(
    st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.sampled_from("abc")), max_size=8),
    st.data(),
)
def test_importing_at_any_moments_gives_every_word_once(said, data):
    def source(count):
        messages = []
        for role, text in said[:count]:
            joined = messages and role == messages[-1].role == "assistant"
            messages.append(Message(role, f"{messages.pop().text}\n\n{text}" if joined else text))
        return alignment.read_source(messages, Cleaner())

    stored = []
    for count in [*sorted(data.draw(st.lists(st.integers(0, len(said))))), len(said)]:
        stored += alignment.additions(stored, alignment.with_stored_ids(source(count), stored), [])
    live = transcript.live_turns(stored)
    assert [(turn.role, word) for turn in live for word in turn.text.split()] == said


def test_a_half_written_line_is_picked_up_once_whole(memory, home):
    lines = [
        json.dumps(
            {
                "type": role,
                "uuid": text,
                "sessionId": "s",
                "message": {"role": role, "content": text},
            }
        )
        + "\n"
        for role, text in [("user", "One"), ("assistant", "Two"), ("assistant", "Three")]
    ]
    (home / "s.jsonl").write_text("".join(lines)[:-20])
    memory.ingest(home / "s.jsonl")
    (home / "s.jsonl").write_text("".join(lines))
    memory.ingest(home / "s.jsonl")
    assert turns(memory) == ["One", "Two", "Three"]
    (home / "fork.jsonl").write_text(
        "".join(lines).replace('"s"', '"fork"')
        + lines[0].replace("One", "Four").replace('"s"', '"fork"')
    )
    memory.ingest(home / "fork.jsonl")
    assert sum(note.text.count("One") for note in memory.notes(type="transcript")) == 1
    assert memory.search("Four")


def test_an_edited_summary_and_a_deleted_fact_stay_so(memory):
    memory.ingest(chat(*SAID[:2], id="a"))
    session = memory.path / memory.notes(type="session")[0].path
    session.write_text(session.read_text() + "\nMy own words.\n")
    (memory.path / memory.notes(type="fact")[0].path).unlink()
    body = memory.notes(type="session")[0].text
    memory.ingest(chat(*SAID, id="a"))
    assert memory.notes(type="session")[0].text == body
    assert (memory.notes(type="fact"), len(memory.notes(type="procedure"))) == ([], 1)


def test_secrets_and_recalled_blocks_are_never_written(memory):
    cli("config", "redact", r"EMP-\d+")
    memory.add("My dog is called Biscuit.")
    block = memory.context("my dog").text
    escaped = block.replace("<", "&lt;").replace(">", "&gt;")
    said = chat(
        f"{block}\nMy key is {KEY}",
        f"{escaped} <private>hush</private> EMP-4471",
        title=f"Key {KEY}",
    )
    assert "Redacted 4 secrets" in cli("ingest", "-", input=json.dumps(said)).stderr
    assert "Redacted 2 secrets" in cli("add", f"Deploy with {KEY}", "--title", KEY).stderr
    stored = "".join(path + data.decode() for path, data in files(memory.path).items()).lower()
    assert [text for text in ("zq7x", "hush", "4471", "recalled notes") if text in stored] == []
    assert stored.count("is called biscuit") == 1


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("My wifi password is hunter2horse.", "hunter2horse"),
        ("| password | Tuna4242x |", "Tuna4242x"),
        ("Mein Passwort ist Geheim123!", "Geheim123!"),
    ],
)
def test_a_secret_is_removed_where_it_is_echoed(memory, said, secret):
    memory.ingest(chat(said, f"Well, {secret} is weak.", "My PIN is 4821."))
    assert turns(memory)[1:] == ["Well, [redacted] is weak.", "My PIN is [redacted]."]
    assert secret.encode() not in b"".join(files(memory.path).values())


def test_good_files_go_in_beside_bad_ones(memory, home):
    (home / "in").mkdir()
    for name, text in {
        "a.json": '{"messages": [',
        "b.json": json.dumps(chat(*SAID)),
        "c.json": '{"x": 1}',
    }.items():
        (home / "in" / name).write_text(text)
    lines = cli("ingest", home / "in", home / "missing", status=1).stderr.splitlines()
    assert [line.startswith("error: ") for line in lines] == [True, True, True, False]
    assert turns(memory) == SAID


def test_dry_run_and_since(memory):
    chats = [chat(*SAID, id=day, date=day) for day in ("2025-01-01", "2026-01-01")]
    before = files(memory.path)
    assert memory.ingest(*chats, dry_run=True).new == 2
    assert files(memory.path) == before
    report = memory.ingest(*chats, since="2025-06-01")
    assert (report.new, len(report.skipped), report.failed) == (1, 1, False)


def test_discover_lists_and_asks(memory, home):
    (home / ".claude/projects/p").mkdir(parents=True)
    shutil.copy(SAMPLES / "claude-code.jsonl", home / ".claude/projects/p/s.jsonl")
    assert "claude-code" in cli("ingest", "--discover", status=1).stderr
    assert memory.notes() == []
    assert "1 new" in cli("ingest", "--discover", "--yes").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs TZ")
def test_a_day_is_the_local_day(memory, monkeypatch):
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "NZST-12")
        cli("ingest", "-", input=json.dumps(chat("I live in Nelson.", date="2026-06-15T20:00:00Z")))
        assert "[2026-06-16 " in cli("context", "Nelson").stdout
    time.tzset()
    assert memory.notes(type="fact")[0].date.isoformat() == "2026-06-15T20:00:00+00:00"


def test_a_changed_document_updates_its_note_unless_that_was_edited(memory, home):
    source = home / "manual.md"
    source.write_text("# Boiler\n\nSet it to 60 degrees. ![x](https://example.com/x.png)\n")
    (path,) = memory.ingest(source).written
    assert "![" not in memory.get(path).text
    source.write_text("# Boiler\n\nSet it to 55 degrees.\n")
    assert memory.ingest(source).updated == 1
    assert "55" in memory.context("boiler degrees").text
    note = memory.path / path
    note.write_text(note.read_text() + "Mine.\n")
    source.write_text("# Boiler\n\nSet it to 50 degrees.\n")
    assert "edited by hand" in memory.ingest(source).skipped[0].reason
    assert memory.get(path).text.endswith("55 degrees.\nMine.")


def test_documents_that_share_a_name_and_most_lines_are_both_kept(memory, home):
    clauses = "".join(f"Clause {number}.\n" for number in range(20))
    for ending in ("", "Signed."):
        for name in ("walrus", "marmot"):
            (home / name).mkdir(exist_ok=True)
            (home / name / "contract.md").write_text(f"For {name}.\n{clauses}{ending}")
            memory.ingest(home / name)
    assert sorted((note.text[:10], note.text[-7:]) for note in memory.notes()) == [
        ("For marmot", "Signed."),
        ("For walrus", "Signed."),
    ]


def test_a_purged_text_stays_out_when_its_source_changes(memory, home):
    (home / "a.md").write_text("Diagnosis: gout.")
    memory.purge(*memory.ingest(home / "a.md").written)
    memory.ingest("User: I take warfarin daily.\nAssistant: Noted.")
    memory.purge("take-warfarin")
    (home / "a.md").write_text("Diagnosis: gout. Follow-up in May.")
    memory.ingest(home / "a.md", "User: I take warfarin daily.\nAssistant: Understood.")
    assert memory.search("gout warfarin") == []


def test_text_before_the_first_speaker_is_kept(memory):
    memory.ingest("# Offsite\nThe budget is 40k.\n\nUser: Figs?\nAssistant: Yes.")
    assert turns(memory) == ["The budget is 40k.", "Figs?", "Yes."]


def test_the_same_words_on_another_day_are_another_conversation(memory):
    for _ in range(2):
        for year, city in enumerate(["Berlin", "Lisbon", "Berlin"], 2023):
            memory.ingest(chat(f"I live in {city}.", "Noted."), date=f"{year}-01-01")
    assert len(memory.notes(type="transcript")) == 3
    assert [note.text for note in memory.notes(type="fact")] == ["I live in Berlin."]


def test_a_pdf_is_recalled_with_its_file_and_page(memory, home):
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    writer = PdfWriter()
    font = DictionaryObject(
        {
            NameObject("/Subtype"): NameObject("/Type1"),
            NameObject("/BaseFont"): NameObject("/Helvetica"),
        }
    )
    for text in ("Unpack the grinder.", "Descale the burrs monthly."):
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        content = ContentStream(None, writer)
        content.set_data(f"BT /F 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.write(home / "grinder.pdf")
    memory.ingest(home / "grinder.pdf")
    heading, text = memory.context("how often to descale the burrs?").text.splitlines()[2:4]
    assert ("grinder" in heading, "Page 2" in heading, text) == (
        True,
        True,
        "Descale the burrs monthly.",
    )


def test_mem0_users_are_kept_apart(memory, home):
    items = [
        {"id": user, "memory": f"Likes {thing}", "user_id": user}
        for user, thing in (("ada", "tea"), ("ben", "gin"))
    ]
    (home / "mem0.json").write_text(json.dumps({"results": items}))
    memory.ingest(home / "mem0.json")
    assert memory.notes() == []
    assert [note.text for note in Memory(memory.path, user="ben").notes()] == ["Likes gin"]


def test_an_import_says_once_that_facts_come_from_english_only(memory):
    said = "Ich wohne seit drei Jahren in Köln und arbeite dort als Lehrerin an einer Schule."
    report = memory.ingest(chat(said, "Schön.", id="a"), chat(said, "Gut.", id="b"))
    assert (report.new, report.failed, len(report.warnings)) == (2, False, 1)
    assert "English" in report.warnings[0]


def test_two_chats_with_one_id_are_two_conversations(memory):
    first, second = chat("I live in Berlin.", "OK.", id="1"), chat("I drive a Saab.", "OK.", id="1")
    assert [memory.ingest(said).new for said in (first, second)] == [1, 1]
    assert {note.text for note in memory.notes(type="fact")} == {
        "I live in Berlin.",
        "I drive a Saab.",
    }
    assert memory.ingest(first, second).unchanged == 2
    assert memory.ingest(chat("I drive a Saab.", "OK.", "It is red.", id="1")).grown == 1


def test_exchanges_that_are_sent_one_by_one_stay_one_conversation(memory):
    for text in ("I live in Berlin.", "I drive a Saab."):
        memory.ingest(chat(text, f"You said: {text}", id="1"))
    assert len(memory.notes(type="transcript")) == 1


@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_line_with_a_trailing_comma_is_named(memory, home, line):
    lines = [json.dumps(message) for message in chat("One.", "Two.", "Three.")["messages"]]
    lines[line - 1] += ","
    (home / "chat.jsonl").write_text("\n".join(lines))
    report = memory.ingest(home / "chat.jsonl")
    assert (report.new, report.failed) == (1, True)
    assert report.skipped[0].reason.startswith(f"line {line} is not valid JSON")


@pytest.mark.parametrize("how", [{"mode": "rb"}, {"encoding": "utf-16"}])
def test_an_open_file_is_read_like_its_path(memory, home, how):
    (home / "café.md").write_text("# Café\n\nIt opens at nine.", encoding="utf-16")
    with open(home / "café.md", **how) as file:
        assert memory.ingest(file).new == 1
    assert memory.ingest(home / "café.md").unchanged == 1
    assert "not open for reading" in memory.ingest(file).skipped[0].reason


def test_langchain_messages_go_in_as_they_are(memory):
    messages = pytest.importorskip("langchain_core.messages")
    blocks = [{"type": "thinking", "thinking": "NOISE"}, {"type": "text", "text": "Noted."}]
    said = [
        messages.SystemMessage("NOISE"),
        messages.HumanMessage("I live in Berlin.", name="Ada"),
        messages.AIMessage("", tool_calls=[{"name": "find", "args": {}, "id": "1"}]),
        messages.ToolMessage("NOISE", tool_call_id="1"),
        messages.AIMessageChunk(blocks),
        messages.ChatMessage("Thanks.", role="user"),
    ]
    assert memory.ingest(said).new == memory.ingest({"messages": said}).unchanged == 1
    expected = [("user", "I live in Berlin."), ("assistant", "Noted."), ("user", "Thanks.")]
    assert stored_turns(memory) == expected


def test_a_claude_ai_manifest_says_what_to_download(memory, home):
    entry = {"category": "conversations", "filename": "conversations-000.zip", "export_url": "x"}
    (home / "manifest-1.json").write_text(json.dumps({"total_files": 1, "data_files": [entry]}))
    report = memory.ingest(home / "manifest-1.json")
    assert report.failed
    assert "export_url of conversations-000.zip" in report.skipped[0].reason
