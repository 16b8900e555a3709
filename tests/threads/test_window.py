import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_server import anthropic_fault, openai_fault

from memnotes.errors import BudgetError, InputError
from memnotes.llm.shapes import text_of
from memnotes.text.tokens import estimate_tokens
from memnotes.threads.fitting import STRATEGIES, fit
from memnotes.threads.steps import NO_RESULT, StoredMessage
from memnotes.threads.window import SUMMARY_LEAD

texts = st.builds(
    lambda word, count: " ".join([word] * count),
    st.sampled_from(["tea", "日本", "x=1;"]),
    st.integers(1, 40),
)
call_ids = st.lists(st.sampled_from(["a", "b", "c.1"]), min_size=1, max_size=3, unique=True)


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def anthropic_calls(ids, text="x"):
    return say(
        "assistant",
        [{"type": "tool_use", "id": id, "name": "f", "input": {"q": text}} for id in ids],
    )


def anthropic_results(ids, text="x", more=False):
    results = [{"type": "tool_result", "tool_use_id": id, "content": text} for id in ids]
    return say("user", results + [{"type": "text", "text": text}] * more)


def openai_calls(ids, text="x"):
    function = {"name": "f", "arguments": json.dumps({"q": text}, ensure_ascii=False)}
    return say(
        "assistant",
        None,
        tool_calls=[{"id": id, "type": "function", "function": function} for id in ids],
    )


# In any order, so calls also lack their results, and results their calls.
messages = st.lists(
    st.one_of(
        st.builds(
            say, st.sampled_from(["user", "user", "assistant", "assistant", "system"]), texts
        ),
        st.builds(anthropic_calls, call_ids, texts),
        st.builds(anthropic_results, call_ids, texts, st.booleans()),
        st.builds(openai_calls, call_ids, texts),
        st.builds(say, st.just("tool"), texts, tool_call_id=st.sampled_from(["a", "b"])),
    ),
    min_size=3,
    max_size=25,
)


class Windows:
    """Keeps the summaries, as a thread does. Its summariser pays no heed to the size."""

    def __init__(self):
        self.folds, self.folded = {}, []

    def __call__(self, thread, budget, strategy="hybrid", last=20):
        window, fold = fit(
            [StoredMessage(message) for message in thread],
            budget,
            strategy,
            last,
            self.folds,
            self._summarise,
        )
        self.folds.update([fold] if fold else [])
        return window

    def _summarise(self, so_far, folded, tokens):
        self.folded.append(list(folded))
        return "\n".join(
            [*so_far.splitlines(), *(text_of(message)[:12] or "tools" for message in folded)]
        )


def talk(count):
    return [
        say(("user", "assistant")[n % 2], f"Message {n}. " + "word " * 30) for n in range(count)
    ]


def words_in(value):
    if isinstance(value, dict):
        return sum(map(words_in, value.values()))
    return sum(map(words_in, value)) if isinstance(value, list) else estimate_tokens(value or "")


@given(messages, st.integers(20, 1500), st.integers(1, 8))
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_invariants(strategy, thread, budget, last):
    windows = Windows()
    for part in (thread[: len(thread) // 2], thread):
        try:
            window = windows(part, budget, strategy, last)
        except BudgetError as error:
            if strategy != "full":
                needed = int(str(error).rpartition(" ")[2].replace(",", ""))
                assert budget < needed == windows(part, needed, "trim").tokens
            continue
        anthropic, openai = window.for_anthropic(), window.for_openai()
        assert max(words_in(anthropic), words_in(openai)) <= window.tokens <= budget
        assert anthropic_fault(anthropic["messages"]) is None
        assert openai_fault(openai["messages"]) is None
        assert {text_of(m) for m in part if m["role"] == "system"} == set(
            map(text_of, window.system)
        )
        asked, kept = (
            [text_of(m) for m in ms if m["role"] == "user" and text_of(m)]
            for ms in (part, window.messages)
        )
        assert kept == asked[len(asked) - len(kept) :] and bool(kept) == bool(asked)
        whole = windows(part, 10**6, "full").messages
        assert window.messages[-1:] == whole[-1:]
        assert not asked or window.messages == whole or anthropic["messages"][0]["role"] == "user"
        summaries = len(windows.folded)
        assert (windows(part, budget, strategy, last), len(windows.folded)) == (window, summaries)


def test_trim_sliding_and_full():
    thread, windows = [say("system", "Be brief."), *talk(9)], Windows()
    assert list(windows(thread, 230, "trim").messages) == thread[-5:]
    assert list(windows(thread, 9999, "sliding", 4).messages) == thread[-3:]
    assert windows(thread, 9999, "full").for_openai() == {"messages": thread}
    with pytest.raises(BudgetError, match="whole thread"):
        windows(thread, 230, "full")
    with pytest.raises(BudgetError, match=r"system prompt \(8 tokens\) and the latest exchange"):
        windows(thread, 30)
    with pytest.raises(InputError, match="no strategy"):
        windows(thread, 230, "newest")


def test_summary_keeps_only_the_latest_exchange():
    window = Windows()(talk(6), 9999, "summary")
    summary = SUMMARY_LEAD + "\n".join(f"Message {n}. w" for n in range(4))
    assert window.for_anthropic() == {"messages": [say("user", summary), *talk(6)[4:]]}


def test_hybrid_folds_at_65_percent_seldom_and_each_message_once():
    windows = Windows()
    for count in range(1, 100):
        window = windows(talk(count), 1000)
        assert window.tokens <= 650
        assert bool(window.summary) == (windows(talk(count), 10**6, "full").tokens > 650)
    assert [message for folded in windows.folded for message in folded] + list(
        window.messages
    ) == talk(99)
    assert len(windows.folded) <= 99 / 4
    assert list(windows(talk(99), 10**6).messages) == talk(99)


def test_a_summary_of_messages_that_changed_is_not_used():
    windows = Windows()
    assert "Message 0" in windows(talk(30), 1000).summary
    assert "Message 0" not in windows([say("user", "[forgotten]"), *talk(30)[1:]], 1000).summary


def test_a_long_tool_loop_keeps_the_request_and_the_latest_steps():
    loop = [
        message
        for n in range(40)
        for message in (anthropic_calls([f"c{n}"]), anthropic_results([f"c{n}"]))
    ]
    kept = Windows()([say("user", "Fix the build."), *loop], 600, "trim").for_anthropic()[
        "messages"
    ]
    assert kept == [say("user", "Fix the build."), *loop[1 - len(kept) :]] and len(kept) > 4


def test_a_late_result_joins_its_call_and_a_missing_one_is_filled_in():
    thread = [
        say("user", "Go."),
        openai_calls("ab"),
        say("user", "Hurry."),
        say("tool", "done", tool_call_id="b"),
    ]
    assert [m["content"] for m in Windows()(thread, 999).messages] == [
        "Go.",
        None,
        "done",
        NO_RESULT,
        "Hurry.",
    ]


def test_each_shape_converts_to_the_other():
    source = {"type": "base64", "media_type": "image/png", "data": "A" * 99_999}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + source["data"]}}
    anthropic = [
        say("user", [{"type": "image", "source": source}]),
        anthropic_calls("ab"),
        anthropic_results("ab"),
    ]
    openai = [
        say("user", [image]),
        openai_calls("ab"),
        *(say("tool", "x", tool_call_id=id) for id in "ab"),
    ]
    for thread in (anthropic, openai):
        window = Windows()(thread, 3000, "full")
        assert (window.for_anthropic()["messages"], window.for_openai()["messages"]) == (
            anthropic,
            openai,
        )
