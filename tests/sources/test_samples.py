import json
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.reading import EXPECTED, SAMPLES, conversations, read, turns

from memnotes.sources import source
from memnotes.sources.read import FORMATS, find_files, read_file
from memnotes.sources.records import ForeignMemory, Skipped

CHATS = [name for name, expected in EXPECTED.items() if expected["conversations"]]
TEXTS = [name for name in EXPECTED if not name.endswith((".zip", "/"))]
ROLE = re.compile(r'("(?:role|sender|type)": ?)("(?:user|human|assistant|gemini)")')
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "roles in capitals": lambda text: ROLE.sub(
        lambda match: match[1] + match[2].upper(), text
    ).encode(),
}


def sample(name):
    return list(read_file(SAMPLES / name))


@pytest.mark.parametrize("name", CHATS)
def test_conversations_are_as_expected(name):
    records, expected = sample(name), EXPECTED[name]
    found = conversations(records)
    assert not [record for record in records if isinstance(record, Skipped) and record.failed]
    for conversation, wanted in zip(found, expected["conversations"], strict=True):
        assert conversation.format == expected["format"]
        assert turns(conversation) == [(turn["role"], turn["text"]) for turn in wanted["turns"]]
        assert (
            conversation.id[:19] if conversation.format == "aider" else conversation.id
        ) == wanted["id"]
        assert all(
            getattr(conversation, key) == wanted[key] for key in ("title", "cwd") if key in wanted
        )
    kept = repr([replace(conversation, rewound=()) for conversation in found])
    assert [noise for noise in expected["must_not_appear"] if noise in kept] == []


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("way", SAVED)
def test_another_way_of_saving_reads_the_same(name, way):
    data = (SAMPLES / name).read_bytes()
    records = read(data, name)
    # A line end after a half-written last line adds a report of that line.
    assert read(SAVED[way](data.decode()), name)[: len(records)] == records


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_chunk_borders_and_names_change_nothing(name, encoding, monkeypatch):
    text = (SAMPLES / name).read_bytes().decode()
    whole = read(text, format=EXPECTED[name]["format"])
    monkeypatch.setattr(source, "CHUNK_BYTES", 331)
    assert read(text.replace("\n", "\r\n").encode(encoding)) == whole


@pytest.mark.parametrize("name", [name for name in CHATS if name.endswith(".jsonl")])
def test_unknown_and_broken_lines_are_passed_over(name):
    text = (SAMPLES / name).read_bytes().decode()
    noisy = 'cut off"}\n{"a": 1}\n' + f'{{"type": "novel"}}\n{text}'.replace(
        "\n", '\n{"type": "novel"}\n\n{"x\n', 3
    )
    *records, skipped = read(noisy)
    assert records == read(text)
    assert (skipped.reason, skipped.failed) == ("lines 1, 6, 10, 14 are not valid JSON", False)


@pytest.mark.parametrize(
    ("name", "marker"),
    [
        ("claude-code.jsonl", "cc-rewound"),
        ("codex-legacy.jsonl", "codex-rolled-back"),
        ("gemini.jsonl", "gemini-rewound"),
        ("claude-ai-conversations.json", "claudeai-edited-away"),
    ],
)
def test_what_was_taken_back_is_reported(name, marker):
    rewound = [message.text.split(":")[0] for message in sample(name)[0].rewound]
    assert rewound == [f"NOISE-{marker}-prompt", f"NOISE-{marker}-answer"]


def test_a_joined_reply_keeps_its_first_key_and_time():
    (session,) = sample("claude-code.jsonl")
    assert session.messages[1].key == "ae8c0675-72c2-4c85-bd39-b3232d96321b"
    assert session.messages[1].time == datetime(2026, 9, 14, 9, 1, 3, tzinfo=UTC)
    assert session.forks_share_keys


def test_codex_knows_its_remote():
    assert sample("codex-paginated.jsonl")[0].remote == "https://example.org/mira/tidepool.git"


def test_claude_memory_folder():
    records = [
        record
        for path in find_files([SAMPLES / "claude-memory"])
        for record in read_file(path, named=False)
    ]
    memories = [record for record in records if isinstance(record, ForeignMemory)]
    assert [(memory.format, memory.title, memory.text, memory.tags) for memory in memories] == [
        (
            "claude-auto-memory",
            wanted["name"],
            wanted["text"],
            (wanted["type"],) if wanted["type"] else (),
        )
        for wanted in EXPECTED["claude-memory/"]["memories"]
    ]
    assert (memories[0].type, memories[0].date) == (
        "procedure",
        datetime(2026, 9, 14, 9, 30, tzinfo=UTC),
    )
    assert "NOISE" not in repr(records)


def test_mem0_keeps_several_users_apart_and_makes_one_global():
    memories = sample("mem0.json")
    assert [{"text": m.text, "user_id": m.user} for m in memories] == EXPECTED["mem0.json"][
        "memories"
    ]
    assert memories[0].date.utcoffset() == timedelta(hours=-7)
    (alone,) = read(json.loads((SAMPLES / "mem0.json").read_bytes())["results"][1:])
    assert (alone.text, alone.user, alone.agent) == ("Plays the cello", None, None)


def test_basic_memory_keeps_tags_and_links():
    (note,), expected = sample("basic-memory.md"), EXPECTED["basic-memory.md"]
    assert (note.format, note.title, list(note.tags)) == (
        "basic-memory",
        expected["title"],
        expected["tags"],
    )
    assert note.key == "stations/harbour-gauge"
    assert re.findall(r"\[\[(.*?)\]\]", note.text) == [
        target for _, target in expected["relations"]
    ]
    assert all(observation["text"] in note.text for observation in expected["observations"])


def slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


@given(
    st.sampled_from([name for name in TEXTS if ".json" in name]), st.randoms(use_true_random=True)
)
def test_fields_of_any_type_never_raise_or_leak_unstorable_text(name, random):
    text = (SAMPLES / name).read_bytes().decode()
    value = (
        [json.loads(line) for line in text.split("\n")[:-1]]
        if name.endswith("l")
        else json.loads(text)
    )
    places = slots(value)
    for holder, key in random.sample(places, len(places) // 10):
        holder[key] = random.choice(
            [None, True, -1, 1e300, "", "a\0\ud800", [], [[1]], {}, {"text": {}}]
        )
    records = read(value)
    assert records
    assert not re.search(r"\\x00|\\ud800", repr(records))


@given(
    st.sampled_from([*TEXTS, "chatgpt-export.zip"]), st.sampled_from([None, *FORMATS]), st.data()
)
def test_damaged_bytes_always_give_a_record(name, format, data):
    whole = (SAMPLES / name).read_bytes()
    start = data.draw(st.integers(0, len(whole)))
    assert read(
        whole[:start] + data.draw(st.binary()) + whole[start + data.draw(st.integers(0, 9000)) :],
        name,
        format,
    )
