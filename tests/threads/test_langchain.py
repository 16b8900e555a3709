import pytest
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    ChatMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from model_server import anthropic_fault, openai_fault

from memnotes.errors import InputError

CALL = {"id": "c1", "name": "weather", "args": {"city": "Osaka"}}


def test_messages_go_in_as_they_are_and_come_back(memory):
    messages = [
        SystemMessage("Be brief."),
        HumanMessage("Will it rain?", name="Ada"),
        AIMessage("Checking.", tool_calls=[CALL]),
        ToolMessage("drizzle", tool_call_id="c1"),
        AIMessage("A little."),
    ]
    thread = memory.thread("t")
    thread.append(messages[0])
    thread.extend(messages[1:])
    assert convert_to_messages(thread.window(900).for_openai()["messages"]) == messages


def test_each_providers_blocks_give_valid_requests(memory):
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    use = {"type": "tool_use", "id": "c1", "name": "weather", "input": CALL["args"]}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "drizzle"}
    thread = memory.thread("t")
    thread.extend(
        [ChatMessage("Rain?", role="user"), AIMessage([thinking, use], tool_calls=[CALL])]
    )
    assert thread.window(900).for_anthropic()["messages"][1]["content"] == [thinking, use]
    thread.append(HumanMessage([result, "And tomorrow?"]))
    thread.append(AIMessageChunk([{"type": "reasoning", "reasoning": "Hmm."}, "Sun."]))
    window = thread.window(900)
    assert anthropic_fault(window.for_anthropic()["messages"]) is None
    assert openai_fault(window.for_openai()["messages"]) is None
    assert [message["role"] for message in window.messages][2:] == ["tool", "user", "assistant"]
    assert window.messages[2]["content"] == "drizzle"


def test_what_is_no_message_is_refused(memory):
    with pytest.raises(InputError, match="RemoveMessage"):
        memory.thread("t").extend([HumanMessage("Hello"), RemoveMessage(id="1")])
    assert memory.threads() == []
