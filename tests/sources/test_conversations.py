from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.reading import SAMPLES, conversations, failure, jsonl, read, turns

from memnotes.errors import InputError
from memnotes.sources.read import read_messages

HI = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
SAID = [("user", "Hi"), ("assistant", "Hello")]


def test_plain_transcript_keeps_names_zones_and_separate_user_turns():
    messages = [
        {
            "role": "User",
            "name": "Mira",
            "content": "a\0b\ud800\r\nc",
            "time": "2026-03-15T23:30:00-08:00",
        },
        {"Role": "user", "name": "Jonas", "content": "Yes"},
        {"role": "assistant", "content": "One"},
        {"role": "assistant", "content": "Two"},
    ]
    transcript = {"id": 7, "date": "15 March 2026", "title": "Trip", "messages": messages}
    (found,) = read(transcript)
    assert (found.id, found.date, found.title) == ("7", date(2026, 3, 15), "Trip")
    assert [(m.name, m.text) for m in found.messages] == [
        ("Mira", "ab\ufffd\nc"),
        ("Jonas", "Yes"),
        (None, "One\n\nTwo"),
    ]
    assert found.messages[0].time.isoformat() == "2026-03-15T23:30:00-08:00"
    assert read_messages(transcript) == found


@pytest.mark.parametrize(
    ("data", "count"),
    [
        (HI, 1),
        (jsonl(*HI), 1),
        (jsonl(HI, HI), 2),
        ([HI, HI], 2),
        (jsonl({"messages": HI}, {"messages": HI}), 2),
    ],
)
def test_layouts_of_message_lists(data, count):
    assert [turns(found) for found in read(data)] == [SAID] * count


@pytest.mark.parametrize("value", ["2026-02-30", "01/02/2026", "soon"])
def test_a_bad_date_is_named_and_costs_only_its_conversation(value):
    bad, good = read([{"date": value, "messages": HI}, {"messages": HI}])
    assert value in failure([bad])
    assert turns(good) == SAID
    with pytest.raises(InputError, match=f"message 1.*{value}"):
        read_messages([{"role": "user", "content": "Hi", "time": value}])


@pytest.mark.parametrize(
    "data", [[], {}, "Hi", [1], {"messages": 3}, [{"role": "Mira", "content": "Hi"}]]
)
def test_read_messages_refuses_what_is_no_transcript(data):
    with pytest.raises(InputError, match='"user"'):
        read_messages(data)


@given(
    st.lists(
        st.text(st.characters(exclude_characters="\0\r", codec="utf-8")).filter(str.strip),
        min_size=1,
    )
)
def test_any_text_reads_back(texts):
    (found,) = read(jsonl(*({"role": "user", "content": text} for text in texts)))
    assert [message.text for message in found.messages] == [text.strip() for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        "User: Hi\nAssistant: Hello",
        "HUMAN: Hi\r\n\r\nai: Hello\r\n",
        "**User:** Hi\n\n---\n\n**Assistant**: Hello",
        "## User\n\nHi\n\n## Assistant\n\nHello",
        "System: be brief\n[10:02] User: Hi\n[10:03] Claude: Hello",
        "You said:\nHi\nChatGPT said:\nHello",
    ],
)
def test_labelled_text(text):
    assert [turns(found) for found in read(text, "chat.md")] == [SAID]


@pytest.mark.parametrize(
    "reply",
    [
        "See\n```\nUser: no\n```",
        "```\nUser: no\n```",
        "a\n    user: root\nSystem: Linux\n## AI\nClaude: b",
        "```",
    ],
)
def test_a_reply_s_own_labels_open_no_turn(reply):
    (found,) = read(f"User: Hi\nAssistant: {reply}\nUser: Bye")
    assert turns(found) == [("user", "Hi"), ("assistant", reply), ("user", "Bye")]


def test_labelled_text_takes_a_title_a_date_and_names():
    (found,) = read("# Trip\nDate: March 15, 2026\n\nUser (Mira): Hi\nAssistant: Hello")
    assert (found.title, found.date, found.messages[0].name) == ("Trip", date(2026, 3, 15), "Mira")


def test_a_document_that_quotes_a_chat_stays_a_document():
    assert (
        read("Some prose. " * 50 + "\nUser: Hi\nAssistant: Hello", "guide.md")[0].format
        == "markdown"
    )


def test_a_half_written_line_is_picked_up_once_whole():
    text = jsonl(*HI)
    assert turns(read(text[:-5])[0]) == SAID[:1]
    assert turns(read(text)[0]) == SAID


def test_oldest_codex_files():
    def item(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    header = {"id": "old", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    context = item("user", "<environment_context>\n<cwd>/code</cwd></environment_context>")
    (found,) = read(
        jsonl(
            header,
            {"record_type": "state"},
            context,
            item("user", "Hi"),
            item("assistant", "Hello"),
        )
    )
    assert (found.format, found.id, found.cwd, turns(found)) == ("codex", "old", "/code", SAID)
    assert found.date == datetime(2025, 8, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("codex-legacy.jsonl", '"source":"cli"', '"source":{"subagent":"review"}'),
        ("gemini.jsonl", "main", "subagent"),
    ],
)
def test_subagent_sessions_are_skipped(name, old, new):
    (skipped,) = read((SAMPLES / name).read_bytes().decode().replace(old, new))
    assert (skipped.reason, skipped.failed) == ("it is a subagent's session", False)


def test_gemini_without_a_header_rewinds_to_a_compressed_copy():
    said = [
        {"id": str(n), "type": "user", "content": text}
        for n, text in enumerate(["one", "two", "three"])
    ]
    (found,) = read(
        jsonl(*said, {"$set": {"messages": [{**said[1], "id": "copy"}]}}, {"$rewindTo": "copy"})
    )
    assert (turns(found), [m.text for m in found.rewound]) == ([("user", "one")], ["two", "three"])


def test_gemini_compression_logged_as_plain_messages_repeats_nothing():
    def said(key, role, text, minute):
        return {
            "id": key,
            "type": role,
            "content": text,
            "timestamp": f"2026-01-01T10:0{minute}:00Z",
        }

    before = [said("a", "user", "Hi", 0), said("b", "gemini", "Hello", 0)]
    snapshot = said("c", "user", "<scratchpad/><state_snapshot>x</state_snapshot>", 1)
    copies = [
        said("d", "gemini", "Got it. Thanks for the additional context!", 1),
        said("e", "user", "Hi", 1),
    ]
    (found,) = read(
        jsonl(
            *before, snapshot, *copies, {"$patch": {"removeIds": ["a"]}}, said("f", "user", "Hi", 1)
        )
    )
    assert turns(found) == [*SAID, ("user", "Hi")]


def test_a_cycle_in_a_chatgpt_tree_ends():
    def node(parent, role, text):
        content = {"content_type": "text", "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content}}

    mapping = {"a": node("b", "user", "Hi"), "b": node("a", "assistant", "Hello【1†source】")}
    assert turns(read({"conversations": [{"mapping": mapping, "current_node": "b"}]})[0]) == SAID


@pytest.mark.parametrize("ending", ["  ", ""])
def test_aider_tool_output_over_several_lines(ending):
    text = "# aider chat started at 2026-09-14 09:12:03\n\n"
    text += f"#### Hi{ending}\n\nHello\n\n> Ran\nnoise{ending}\n"
    assert turns(read(text)[0]) == SAID


def test_aider_ids_hold_as_a_session_grows_and_differ_by_first_message():
    start = "# aider chat started at 2026-09-14 09:12:03\n\n#### Hi  \n"
    (first,), (grown,), (other,) = (
        read(start),
        read(start + "\nHello\n\n#### half"),
        read(start.replace("Hi", "Yo")),
    )
    assert first.id == grown.id != other.id
    assert turns(grown) == SAID


def test_an_llm_prompt_that_merely_opens_like_its_fragment_is_whole():
    row = {
        "conversation_id": "c",
        "prompt": "Hi there",
        "response": "",
        "prompt_fragments": [{"content": "Hi"}],
    }
    assert turns(conversations(read([row]))[0]) == [("user", "Hi there")]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("codex-legacy.jsonl", '"num_turns":1', '"num_turns":1.0'),
        ("claude-ai-conversations.json", '"human"', '"ｈｕｍａｎ."'),
        ("aider.chat.history.md", "#### The buoy API is flaky.", "####\xa0The buoy API is flaky. "),
    ],
)
def test_retyped_values_read_the_same(name, old, new):
    text = (SAMPLES / name).read_bytes().decode()
    assert old in text
    assert read(text.replace(old, new)) == read(text)
