import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from model_server import Says, failure, note, reading
from support import cli, files

from memnotes import Memory
from memnotes.errors import InputError
from memnotes.index import store

SECRET = "ghp_" + "aB3" * 12
CALL = {
    "type": "tool_use",
    "id": "c1",
    "name": "weather",
    "input": {"city": " Osaka\r\n", "days": 2},
}
ANTHROPIC = [
    {"role": "user", "content": "Will it rain?\n```\n### user · 0123456789ab\n```"},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Hmm, zebras. ", "signature": "c2ln"},
            {"type": "text", "text": "Checking the barometer."},
            CALL,
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "c1", "content": "drizzle"},
            {"type": "text", "text": "So?"},
        ],
    },
]
OPENAI = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "Will it rain?", "name": "Ada"},
    {
        "role": "assistant",
        "content": "Checking the barometer.",
        "tool_calls": [
            {
                "id": "c1",
                "type": "function",
                "function": {"name": "weather", "arguments": '{"a":1}'},
            }
        ],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "drizzle"},
]


def result(content):
    return [{"type": "tool_result", "tool_use_id": "c1", "content": content}]


def long_thread(memory, *opening):
    thread = memory.thread("long")
    filler = [
        f"Could section {n} of the report be a little shorter than it is now?" for n in range(40)
    ]
    thread.extend(
        {"role": ("user", "assistant")[n % 2], "content": text}
        for n, text in enumerate([*opening, *filler])
    )
    return thread


def stored(memory):
    return "".join(f"{path}{data.decode()}" for path, data in files(memory.path).items())


@pytest.mark.parametrize(
    ("messages", "shape"), [(ANTHROPIC, "for_anthropic"), (OPENAI, "for_openai")]
)
def test_messages_round_trip_and_only_speech_is_recalled(memory, messages, shape):
    memory.thread("t").extend(messages)
    again = Memory(memory.path).thread("t")
    assert again.messages() == messages
    assert getattr(again.window(2000), shape)() == {"messages": messages}
    assert [hit.text for hit in memory.search("barometer")] == ["Checking the barometer."]
    assert not memory.search("drizzle zebras brief weather")


def test_windows_and_replies_pass_through_the_real_sdks(memory, server):
    import anthropic

    openai = pytest.importorskip("openai")
    claude = anthropic.Anthropic(
        api_key="k", http_client=anthropic.DefaultHttpxClient(trust_env=False)
    )
    gpt = openai.OpenAI(
        api_key="k", base_url=server.url, http_client=openai.DefaultHttpxClient(trust_env=False)
    )
    server.answer(Says([CALL], "tool_use"))
    thread = long_thread(memory)
    thread.append("Be brief.", "system")
    thread.append("Will it rain?")
    thread.append(
        claude.messages.create(model="m", max_tokens=9, **thread.window(700).for_anthropic("Notes"))
    )
    thread.append(result("drizzle"))
    thread.append(
        gpt.chat.completions.create(model="m", **thread.window(700).for_openai()).choices[0].message
    )
    thread.append({"role": "tool", "tool_call_id": "c1", "content": "sun"})
    claude.messages.create(model="m", max_tokens=9, **thread.window(1000).for_anthropic())
    assert server.requests[0]["system"] == "Be brief.\n\nNotes"
    assert [m["role"] for m in server.requests[1]["messages"][-3:]] == ["user", "assistant", "tool"]
    assert [m["content"] for m in server.requests[2]["messages"][-4:]] == [
        [CALL],
        result("drizzle"),
        [CALL],
        result("sun"),
    ]


@pytest.mark.parametrize(
    "bad",
    [
        7,
        {"role": "summary", "content": "x"},
        {"role": "user", "content": " "},
        {"role": "user", "content": ["x"]},
        {"role": "user", "content": b"x"},
        {"role": "user", "content": [CALL]},
        {"role": "tool", "content": "x"},
        {"role": "assistant", "tool_calls": [{}]},
    ],
)
def test_one_bad_message_adds_none(memory, bad):
    with pytest.raises(InputError):
        memory.thread("t").extend([{"role": "user", "content": "Fine."}, bad])
    assert memory.threads() == []


def test_any_id_is_safe_and_threads_never_mix(memory):
    ids = ["../../x", "A", "a", "a ", "null", "con", "日本\n---\nid: 1", "[[x]]", "123"]
    for id in ids:
        memory.thread(id).append(f"For {id!r}")
    ada = Memory(memory.path, user="ada")
    ada.thread("a").append("Mine")
    assert [memory.thread(id).messages() for id in ids] == [
        [{"role": "user", "content": f"For {id!r}"}] for id in ids
    ]
    assert sorted(info.id for info in memory.threads()) == sorted(ids)
    assert [(info.id, info.messages) for info in ada.threads()] == [("a", 1)]
    assert len(list(memory.path.glob("transcripts/*/*.md"))) == len(ids) + 1


def test_appends_from_many_writers_all_arrive(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Memory(memory.path).thread("t").append(str(n)), range(12)))
    assert sorted(int(message["content"]) for message in memory.thread("t").messages()) == list(
        range(12)
    )


def test_appending_does_not_scan_the_vault(memory, monkeypatch):
    for text in ("one", "two"):
        memory.thread("t").append(text)
    scans, scan = [], store.scan
    monkeypatch.setattr(store, "scan", lambda *arguments: scans.append(1) or scan(*arguments))
    Memory(memory.path).thread("t").append("three")
    assert scans == []
    assert len(memory.thread("t").messages()) == 3 and scans


def test_a_moved_transcript_is_found_and_another_machines_copy_is_merged(memory, home):
    thread = memory.thread("t")
    thread.append("Hello")
    other = Memory(shutil.copytree(memory.path, home / "other")).thread("t")
    (memory.path / thread.path).rename(memory.path / "transcripts/a.md")
    for copy in (thread, other):
        copy.append("Again")
    shutil.copy(home / "other" / other.path, memory.path / "transcripts/b.md")
    assert [message["content"] for message in thread.messages()] == ["Hello", "Again", "Again"]
    assert [info.messages for info in memory.threads()] == [3]


def test_secrets_are_removed_everywhere(memory):
    thread = memory.thread(f"id {SECRET}")
    thinking = {"type": "thinking", "thinking": f"Use {SECRET}", "signature": "s"}
    thread.append(f"Use {SECRET}", "system")
    thread.append(
        [thinking, {**CALL, "input": {"password": "hunter2x", "id": SECRET, "n": "plain"}}],
        "assistant",
    )
    thread.append(result([{"type": "text", "text": f"<private>Oslo</private> {SECRET}"}]))
    assert not any(word in stored(memory) for word in ("aB3", "hunter2x", "Oslo"))
    assert thread.messages()[1]["content"] == [
        {**CALL, "input": {"password": "[redacted]", "id": "[redacted]", "n": "plain"}}
    ]


def test_recalled_notes_reach_the_model_but_are_not_stored(memory):
    memory.add("I am allergic to sesame.")
    block = memory.context("sesame").text
    thread = memory.thread("t")
    thread.append("What do I avoid?")
    thread.append([CALL], "assistant")
    thread.append(result(block))
    assert thread.window(900).messages[-1]["content"] == result(block)
    assert "sesame" not in (memory.path / thread.path).read_text()


def test_the_summary_is_stored_and_folded_turns_are_still_recalled(memory):
    thread = long_thread(memory, "My greenhouse has quinces in it. Do they like frost?", "They do.")
    thread.append("Which fruit is in the greenhouse?")
    assert thread.context().text == ""
    window = thread.window(600)
    assert "quinces" in window.summary and "quinces" not in str(window.messages)
    before = files(memory.path)
    assert Memory(memory.path).thread("long").window(600) == window
    assert files(memory.path) == before
    assert "quinces" in thread.context().text and "Which fruit" not in thread.context().text


def test_a_model_writes_the_summary_once_and_its_failure_falls_back(memory, server):
    thread = long_thread(memory, "I keep bees.", "Nice.")
    server.answer({"lines": [f"The user keeps bees. {SECRET}"]}, failure(401))
    assert [thread.window(600, llm="anthropic").summary for _ in range(2)] == [
        "The user keeps bees. [redacted]"
    ] * 2
    assert len(server.requests) == 1
    window = long_thread(memory, "I play the oboe.", "Nice.").window(600, llm="anthropic")
    assert "made offline" in window.warnings[0] and "oboe" in window.summary


@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_removed_fact_does_not_return_through_the_window(memory, server, how):
    thread = memory.thread("long")
    thread.append("I live in Lisbon.")
    save = {**CALL, "name": "save", "input": {"text": "Lives in Lisbon."}}
    thread.append(
        [{"type": "text", "text": "Lisbon is lovely. Shall we start?"}, save], "assistant"
    )
    thread.append(result("Saved: I live in Lisbon."))
    server.answer({"lines": ["Their home is Portugal's capital."]})
    assert "Portugal" in long_thread(memory).window(600, llm="anthropic").summary
    thread.close()
    getattr(memory, how)(memory.notes(type="fact")[0].path)
    for window in (thread.window(600), thread.window(9000, "full")):
        assert "Lisbon" not in str(window) and "Portugal" not in str(window)
    assert "Shall we start?" in str(window) and window.messages[1]["content"][1]["name"] == "save"
    assert "Lisbon" not in memory.get(thread.path).text
    assert how == "forget" or not (
        "lisbon" in stored(memory).lower() or "Portugal" in stored(memory)
    )
    thread.append("Is Lisbon sunny?")
    assert thread.window(600).messages[-1]["content"] == "Is Lisbon sunny?"


@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_removed_note_does_not_return_through_a_tool_result(memory, how):
    path = memory.add("I play the oboe.").path
    thread = memory.thread("t")
    for content, role in (
        ("Hobbies?", "user"),
        ([CALL], "assistant"),
        (result("I play the oboe."), "user"),
    ):
        thread.append(content, role)
    thread.append("Thanks.")
    getattr(memory, how)(path)
    assert "oboe" not in str(thread.window(900))
    assert how == "forget" or "oboe" not in stored(memory)


def test_closing_learns_and_a_later_message_reopens(memory, server):
    thread = memory.thread("t")
    thread.append("I live in Lisbon.")
    assert [path.split("/")[0] for path in thread.close().written] == ["facts", "sessions"]
    before = files(memory.path)
    assert (
        memory.threads()[0].closed and thread.close().written == () and files(memory.path) == before
    )
    thread.append("I moved to Porto.")
    assert not memory.threads()[0].closed
    server.answer(reading(note("I moved to Porto.", "t2")))
    assert thread.close(llm="anthropic").input_tokens == 100
    assert [found.text for found in memory.notes(type="fact")] == ["I moved to Porto."]
    assert len(memory.notes(type="session")) == 1
    assert [problem for problem in memory.doctor() if problem.severity != "info"] == []


@pytest.mark.parametrize(("how", "state"), [("forget", "forgotten"), ("purge", "purged")])
def test_a_removed_thread_takes_no_more_messages(memory, how, state):
    thread = memory.thread("t")
    thread.append("Hello")
    getattr(memory, how)(thread.path)
    for use in (
        thread.messages,
        lambda: thread.append("More"),
        lambda: memory.thread("t").append("More"),
    ):
        with pytest.raises(InputError, match=state):
            use()
    assert memory.threads() == []


def test_on_the_command_line(memory):
    path = cli("thread", "append", "t", "I live in Lisbon.").stdout.strip()
    cli("thread", "append", "t", "-", "--messages", input=json.dumps(OPENAI[2:]))
    assert "not valid JSON" in cli("thread", "append", "t", "{", "--messages", status=1).stderr
    assert (
        json.loads(cli("thread", "window", "t", "--format", "openai").stdout)["messages"][1:]
        == OPENAI[2:]
    )
    assert "cannot hold" in cli("thread", "window", "t", "--budget", "5", status=1).stderr
    assert "no thread" in cli("thread", "window", "t", "--user", "ada", status=1).stderr
    assert cli("thread", "close", "t").stdout.startswith("facts/live-in-lisbon")
    (listed,) = json.loads(cli("thread", "list", "--json").stdout)
    assert (listed["id"], listed["path"], listed["messages"], listed["closed"]) == (
        "t",
        path,
        3,
        True,
    )
