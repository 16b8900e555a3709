import json
import subprocess
import sys

import pytest
from model_server import Raw, Says, failure

from memnotes import Settings
from memnotes.errors import LLMAccessError, LLMError, SettingsError
from memnotes.llm.choice import open_backend
from memnotes.remember.extract.prompts import FOLDING_SCHEMA as SCHEMA

KEY = "sk-ant-test-" + "Ab1" * 10
ANSWER = {"lines": ["one"]}
HELLO = [{"role": "user", "content": "Hello"}]


def backend(**settings):
    return open_backend(Settings(llm="anthropic", **settings))


def complete(**settings):
    return backend(**settings).complete("Do it.", "The data.", SCHEMA)


@pytest.mark.parametrize("name", ["none", "gpt"])
def test_an_unset_or_unknown_back_end_is_a_settings_error(name):
    with pytest.raises(SettingsError, match="anthropic or command"):
        open_backend(Settings(llm=name))


def test_opening_does_not_import_the_sdk():
    code = """import sys, memnotes, memnotes.llm.choice as choice
for name in ("anthropic", "openai"):
    choice.open_backend(memnotes.Settings(name))
    print(name in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert done.stdout.split() == [b"False", b"False"]


def test_the_request_has_the_schema_twice_and_tokens_add_up(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    thinking = {"type": "thinking", "thinking": '{"lines": ["a draft"]}', "signature": "s"}
    server.answer(Says([{"type": "text", "text": json.dumps(ANSWER)}, thinking]))
    model = backend(model="small")
    assert [model.complete("Do it.", "The data.", SCHEMA) for _ in range(2)] == [ANSWER, ANSWER]
    request = server.requests[0]
    assert request["model"] == "small"
    sent = request["output_config"]["format"]
    assert (sent["type"], sent["schema"]["required"]) == ("json_schema", ["lines"])
    assert '"maxItems"' in json.dumps(SCHEMA) and '"maxItems"' not in json.dumps(sent)
    assert json.dumps(SCHEMA) in request["system"]
    assert KEY in str(server.headers[0])
    assert (model.input_tokens, model.output_tokens) == (200, 40)


def test_a_local_server_needs_no_key_and_gets_no_proxy_or_profile(server, monkeypatch):
    server.answer(ANSWER)
    monkeypatch.setenv("ANTHROPIC_PROFILE", "missing")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "not an address")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with type(server)() as proxy:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.url)
        assert complete(base_url=f"{server.url}/v1/", llm_timeout=5) == ANSWER


def test_without_a_key_nothing_is_sent():
    with pytest.raises(LLMAccessError, match="ANTHROPIC_API_KEY is not set"):
        complete()


def test_a_bad_key_or_address_is_named_without_a_call(server, monkeypatch):
    with pytest.raises(LLMAccessError, match="is not an address"):
        complete(base_url="localhost:80x")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "clé\nsecrète")
    with pytest.raises(LLMAccessError, match="characters that no key has"):
        complete()
    assert server.requests == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Says(json.dumps(ANSWER), "max_tokens"), "cut off"),
        (Says(json.dumps(ANSWER), "model_context_window_exceeded"), "window is full"),
        (Says(json.dumps(ANSWER), "refusal"), "refused"),
        (Says(json.dumps(ANSWER), "schema_enforcement_failed"), "schema"),
        (Says(json.dumps(ANSWER), "something_new"), "something_new"),
        (Says([]), "it was empty"),
        ("Sorry,\nI can't.", "not the JSON"),
        ({"lines": "one"}, "not the JSON"),
        (
            Raw(200, "<html>Sign in</html>", {"content-type": "text/html"}),
            "not an Anthropic message",
        ),
        (Raw(200, "{broken"), "not an Anthropic message"),
        (Raw(200, '{"choices": []}'), "not an Anthropic message"),
        (Raw(307, "", {"location": "/elsewhere"}), "answered 307"),
        (failure(400, "prompt is too long"), "prompt is too long"),
    ],
)
def test_a_bad_reply_is_an_error_and_is_not_retried(server, reply, cause):
    server.answer(reply)
    with pytest.raises(LLMError, match=cause) as caught:
        complete()
    assert type(caught.value) is LLMError
    assert "\n" not in str(caught.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (failure(401, f"bad key {KEY}"), 1),
        (failure(403), 1),
        (failure(404, "no such model"), 1),
        (failure(400, "Your credit balance is too low"), 1),
        (failure(429), 3),
        (failure(429, retry_after="86400"), 1),
    ],
)
def test_access_errors(server, monkeypatch, reply, tries):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    server.answer(reply)
    with pytest.raises(LLMAccessError) as caught:
        complete()
    assert "Ab1" not in str(caught.value)
    assert len(server.requests) == tries


def test_retries_are_bounded_and_stop_while_the_server_is_down(server):
    model = backend()
    server.answer(*[failure(529)] * 4, ANSWER, failure(500), ANSWER)
    for tries in (3, 4):
        with pytest.raises(LLMError, match="529"):
            model.complete("", "x", SCHEMA)
        assert len(server.requests) == tries
    assert [model.complete("", "x", SCHEMA) for _ in range(2)] == [ANSWER, ANSWER]


def test_a_silent_server_meets_the_time_limit(server):
    server.answer(Says("", hang=True))
    with pytest.raises(LLMError, match="llm_timeout"):
        complete(llm_timeout=1)
    assert len(server.requests) == 1


def test_chat_streams_text_and_returns_calls(server):
    call = {"type": "tool_use", "id": "c1", "name": "look", "input": {"for": "tea"}}
    server.answer(failure(529), Says([{"type": "text", "text": "Let me see."}, call], "tool_use"))
    pieces = []
    reply = backend(chat_model="large").chat("Be brief.", HELLO, [], pieces.append)
    assert pieces == ["Let m", "e see", "."]
    assert reply.content == [{"type": "text", "text": "Let me see."}, call]
    assert (server.requests[1]["model"], server.requests[1]["system"]) == ("large", "Be brief.")


@pytest.mark.parametrize("reply", [Says("Half a", stop=None), Raw(200, "<html>")])
def test_a_stream_that_breaks_off_is_an_error(server, reply):
    server.answer(reply)
    with pytest.raises(LLMError, match=r"broke off|not an Anthropic message"):
        backend().chat("", HELLO, [], print)
    assert len(server.requests) == 1
