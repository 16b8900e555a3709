import json

import pytest
from model_server import note, reading
from support import chat

from memnotes.agents.chat import Chat
from memnotes.errors import SettingsError


def facts(memory):
    return [found.text for found in memory.notes(type="fact")]


def test_a_function_reads_an_import(memory):
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return f"```json\n{json.dumps(reading(note('Ich wohne in Graz.', 't1')))}\n```"

    report = memory.ingest(chat("Übrigens wohne ich in Graz."), llm=model)
    assert facts(memory) == ["Ich wohne in Graz."]
    assert "Übrigens" in prompts[0] and "JSON Schema" in prompts[0]
    assert report.input_tokens > report.output_tokens > 0


def test_a_function_folds_and_closes_a_thread(memory):
    thread = memory.thread("t")
    thread.extend(chat(*["Tell me more about it. " * 5] * 30)["messages"])
    assert thread.window(600, llm=lambda _: '{"lines": ["All of it."]}').summary == "All of it."
    thread.close(llm=lambda _: json.dumps(reading(note("I like detail.", "t1"))))
    assert facts(memory) == ["I like detail."]


def test_a_function_consolidates(memory):
    for day in ("2026-03-03", "2026-03-10", "2026-03-17"):
        memory.add(f"I went bouldering on {day}.", type="episode", date=day)
    answer = {"facts": [{"episodes": ["e1", "e2", "e3"], "text": "I boulder on Tuesdays."}]}
    proposals = memory.consolidate(llm=lambda _: json.dumps(answer))
    assert ("generalise", "I boulder on Tuesdays.") in [(p.action, p.text) for p in proposals]


def test_a_function_chats(memory):
    shown = []
    session = Chat(memory, "t", llm=lambda _: "Hello.", budget=900, show=shown.append, say=print)
    assert session.run(["Hi"]) and "".join(shown) == "Hello.\n"


def broken(prompt):
    raise ConnectionError("no route")


async def waits(prompt):
    return "{}"


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (broken, "raised ConnectionError: no route"),
        (lambda prompt: None, "returned NoneType"),
        (lambda: "", "raised TypeError"),
        (waits, "is async"),
        (lambda prompt: "Nothing.", "not the JSON"),
    ],
)
def test_a_function_that_fails_leaves_the_offline_result(memory, function, cause):
    report = memory.ingest(chat("I live in Lisbon."), llm=function)
    assert cause in " ".join(report.warnings)
    assert facts(memory) == ["I live in Lisbon."]


def test_anything_else_is_refused(memory):
    with pytest.raises(SettingsError, match="function from a prompt to a reply; got int"):
        memory.ingest(chat("Hello"), llm=7)
