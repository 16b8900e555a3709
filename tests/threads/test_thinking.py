"""Signed thinking, against a server that applies Anthropic's rule."""

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_server import Says, Signer, anthropic_fault, reading, thought

from memnotes.agents.chat import Chat
from memnotes.errors import BudgetError
from memnotes.threads.fitting import STRATEGIES, fit
from memnotes.threads.steps import StoredMessage


def call(number, name="look", **arguments):
    return {"type": "tool_use", "id": f"c{number}", "name": name, "input": arguments}


def result(number, text="done"):
    return [{"type": "tool_result", "tool_use_id": f"c{number}", "content": text}]


def thoughts_in(request):
    return str(request["messages"]).count("'signature'")


@pytest.fixture
def ask(server):
    http = anthropic.DefaultHttpxClient(trust_env=False)
    client = anthropic.Anthropic(api_key="k", http_client=http, max_retries=0)
    return lambda request: client.messages.create(model="m", max_tokens=9, **request)


def test_the_server_refuses_thinking_under_another_system_prompt(server, ask):
    server.answer(Says([thought(), call(1)], "tool_use"))
    messages = [{"role": "user", "content": "Go."}]
    reply = ask({"system": "Monday", "messages": messages})
    messages += [
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": result(1)},
    ]
    ask({"system": "Monday", "messages": messages})
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        ask({"system": "Tuesday", "messages": messages})


def test_chat_goes_on_after_a_tool_call(memory, server):
    memory.add("I am allergic to sesame.")
    save = call(1, "memory_save", text="The boiler was serviced in May.")
    search = call(2, "memory_context", query="boiler")
    steps = [Says([thought(), save], "tool_use"), Says([thought(), search], "tool_use")]
    server.answer(*steps, "Done.", "Sesame.", reading())
    said = []
    chat = Chat(memory, "t", llm="anthropic", budget=8000, show=print, say=said.append)
    assert chat.run(["When was the boiler serviced?", "Am I allergic to sesame?"]), said
    assert list(map(thoughts_in, server.requests[:4])) == [0, 1, 2, 0]
    assert server.requests[2]["system"] != server.requests[3]["system"]


def test_the_context_holds_still_within_a_tool_loop(memory, server, ask):
    server.answer(Says([thought(), call(1)], "tool_use"), Says([thought(), *Says("May.").blocks]))
    thread = memory.thread("t")
    thread.append("When was the boiler serviced?")
    thread.append(ask(thread.window(4000).for_anthropic(thread.context().text)))
    memory.add("The boiler was serviced in May.")
    thread.append(result(1))
    thread.append(ask(thread.window(4000).for_anthropic(thread.context().text)))
    thread.append("So when was the boiler serviced?")
    ask(thread.window(4000).for_anthropic(thread.context().text))
    assert list(map(thoughts_in, server.requests)) == [0, 1, 0]
    assert "in May" in server.requests[2]["system"]
    assert str(thread.messages()).count("'signature'") == 2


def test_thinking_is_left_out_if_the_caller_changes_the_context(memory, server, ask):
    server.answer(*(Says([thought(), call(number)], "tool_use") for number in range(5)))
    memory.thread("t").append("Go.")
    for number, context in enumerate(["one", "one", "two", "two", "one"]):
        thread = memory.thread("t")
        thread.append(ask(thread.window(4000).for_anthropic(context)))
        thread.append(result(number))
        assert server.requests[-1]["system"] == context
    assert list(map(thoughts_in, server.requests)) == [0, 1, 0, 1, 0]


def test_a_loop_does_not_fold_until_the_budget_is_full(memory, server, ask):
    server.answer(*(Says([thought(), call(number)], "tool_use") for number in range(12)))
    thread = memory.thread("t")
    thread.append("Go.")
    for number in range(12):
        window = thread.window(1200)
        assert window.tokens <= 1200
        thread.append(ask(window.for_anthropic()))
        thread.append(result(number, "word " * 50))
    counts = list(map(thoughts_in, server.requests))
    fold = counts.index(0, 1)
    assert fold >= 7 and counts == [*range(fold), *range(12 - fold)]


rounds = st.lists(st.tuples(st.booleans(), st.integers(1, 150)), max_size=8)


@given(st.lists(rounds, min_size=1, max_size=4), st.integers(300, 1500), st.integers(2, 12))
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_window_breaks_a_signature(strategy, turns, budget, last):
    signer, folds, thread = Signer(), {}, []

    def reply(blocks):
        stored = [StoredMessage(message) for message in thread]
        window, fold = fit(stored, budget, strategy, last, folds, lambda *_: f"Fold {len(folds)}")
        folds.update([fold] if fold else [])
        request = window.for_anthropic(f"Context {turn}")
        assert (anthropic_fault(request["messages"]), signer.fault(request)) == (None, None)
        assert window.tokens <= budget
        thread.append({"role": "assistant", "content": signer.signed(request, blocks)})

    try:
        for turn, loop in enumerate(turns):
            thread.append({"role": "user", "content": f"Question {turn}"})
            for thinks, words in loop:
                number = len(thread)
                reply([thought(), call(number)] if thinks else [call(number)])
                thread.append({"role": "user", "content": result(number, "word " * words)})
            reply([thought(), {"type": "text", "text": "Answer."}])
    except BudgetError:
        assert strategy == "full"
