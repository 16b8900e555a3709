import json
import subprocess
import sys
from pathlib import Path

import pytest
from model_server import ModelServer, Raw, Says, failure, note, reading
from support import chat, cli

from memnotes import Memory, Settings
from memnotes.errors import LLMAccessError, LLMError, SettingsError
from memnotes.llm.choice import open_backend
from memnotes.llm.endpoint import Endpoint
from memnotes.llm.openai_api import OPENAI_MODEL
from memnotes.remember.extract.prompts import FOLDING_SCHEMA as SCHEMA
from memnotes.settings import load_settings, save_setting
from memnotes.text.tokens import estimate_tokens

ANSWER = {"lines": ["one"]}
HELLO = [{"role": "user", "content": "Hello"}]
TOOL = {"name": "look", "description": "Looks.", "input_schema": {"type": "object"}}


def backend(llm="openai", **settings):
    return open_backend(Settings(llm=llm, **settings))


def complete(llm="openai", **settings):
    return backend(llm, **settings).complete("Do it.", "The data.", SCHEMA)


@pytest.mark.parametrize("llm", ["openai", "ollama"])
def test_the_request_has_the_schema_twice_and_needs_no_key(server, llm):
    server.answer(ANSWER)
    model = backend(llm, model="small")
    assert [model.complete("Do it.", "The data.", SCHEMA) for _ in range(2)] == [ANSWER, ANSWER]
    request = server.requests[0]
    assert (request["model"], server.paths[0]) == ("small", "/v1/chat/completions")
    assert request["response_format"]["json_schema"]["schema"] == SCHEMA
    assert json.dumps(SCHEMA) in request["messages"][0]["content"]
    assert (model.input_tokens, model.output_tokens) == (200, 40)


def test_each_back_end_sends_only_its_own_key(server, monkeypatch):
    server.answer(ANSWER)
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, f"value-of-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-gateway: value-of-OPENAI_CUSTOM_HEADERS")
    for llm in ("openai", "ollama", "anthropic"):
        complete(llm)
    to_openai, to_ollama, to_anthropic = map(str, server.headers)
    assert "of-OPENAI_API_KEY" in to_openai and "of-ANTHROPIC" not in to_openai
    assert "value-of" not in to_ollama
    assert "of-ANTHROPIC_API_KEY" in to_anthropic and "of-OPENAI" not in to_anthropic


@pytest.mark.parametrize(
    ("llm", "address"),
    [("openai", "https://api.anthropic.com"), ("anthropic", "https://API.openai.com./v1")],
)
def test_a_key_is_not_given_for_the_other_providers_host(monkeypatch, llm, address):
    monkeypatch.setenv(f"{llm.upper()}_API_KEY", "key")
    with pytest.raises(LLMAccessError, match="belongs to the"):
        Endpoint(Settings(llm=llm, base_url=address)).checked_key()


def test_one_providers_address_and_model_are_not_used_for_another(server, monkeypatch):
    server.answer(ANSWER)
    with ModelServer() as gateway:
        for name, value in {"llm": "anthropic", "base_url": gateway.url, "model": "big"}.items():
            save_setting(name, value)
        save_setting("llm_timeout", 5)
        open_backend(load_settings(), "openai").complete("", "x", SCHEMA)
        monkeypatch.setenv("MEMNOTES_LLM", "ollama")
        open_backend(load_settings()).complete("", "x", SCHEMA)
    assert [request["model"] for request in server.requests] == ["tiny", "tiny"]


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://localhost:11434"),
        ("0.0.0.0", "http://localhost:11434"),
        (":8000", "http://localhost:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("https://localhost/ollama", "https://localhost/ollama"),
    ],
)
def test_ollamas_address(monkeypatch, given, address):
    monkeypatch.setenv("OLLAMA_HOST", given)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:1")
    assert Endpoint(Settings(llm="ollama")).address == address


@pytest.mark.parametrize(
    ("models", "chosen"),
    [(["only"], "only"), (["a", OPENAI_MODEL], OPENAI_MODEL), (None, OPENAI_MODEL)],
)
def test_the_default_model(server, models, chosen):
    server.models = models
    server.answer(ANSWER)
    complete()
    assert server.requests[0]["model"] == chosen


@pytest.mark.parametrize(
    ("models", "remedy"), [([], "ollama pull NAME"), (["a", "b"], r"\(a, b\).*config model NAME")]
)
def test_the_user_is_asked_to_name_a_model_where_none_is_obvious(server, models, remedy):
    server.models = models
    with pytest.raises(LLMAccessError, match=remedy):
        complete("ollama")
    assert server.requests == []


@pytest.mark.parametrize(
    ("reply", "kind", "remedy"),
    [
        (failure(404, "model 'big' not found"), LLMAccessError, "ollama pull big"),
        (failure(401), LLMAccessError, "check OLLAMA_API_KEY"),
        (failure(400, "the request exceeds the available context size"), LLMError, "llm_context"),
        (Says(json.dumps(ANSWER), "max_tokens"), LLMError, "cut off.*llm_context"),
        (Says(json.dumps(ANSWER), "content_filter"), LLMError, "refused"),
        ("Sure! Here it is.", LLMError, "not the JSON.*stronger model"),
        (Says([]), LLMError, "it was empty"),
        (Raw(200, "<html>", {"content-type": "text/html"}), LLMError, "check base_url"),
        (Raw(200, '{"choices": []}'), LLMError, "check base_url"),
        (Raw(200, '{"error": {"message": "No model is loaded"}}'), LLMError, "No model is loaded"),
        (Raw(400, '[{"error": {"message": "Unknown field"}}]'), LLMError, "Unknown field"),
        (Says(json.dumps(ANSWER), "error"), LLMError, "failed in the middle"),
        (Raw(307, "", {"location": "/elsewhere"}), LLMError, "answered 307"),
    ],
)
def test_a_failure_names_its_remedy(server, reply, kind, remedy):
    server.answer(reply)
    with pytest.raises(LLMError, match=remedy) as caught:
        complete("ollama", model="big")
    assert type(caught.value) is kind
    assert len(server.requests) == 1


def test_what_is_missing_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(LLMAccessError, match="needs the openai extra"):
        complete()
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(LLMAccessError, match="OPENAI_API_KEY is not set"):
        complete()


def test_a_server_that_is_down_leaves_the_offline_result(memory, monkeypatch):
    with ModelServer() as stopped:
        monkeypatch.setenv("OLLAMA_HOST", stopped.url)
    report = memory.ingest(chat("I live in Lisbon."), llm="ollama")
    assert "ollama serve" in report.warnings[0]
    assert [found.text for found in memory.notes(type="fact")] == ["I live in Lisbon."]


def test_a_refused_schema_is_left_out_from_then_on(server):
    server.answer(failure(400, "response_format json_schema is not supported"), ANSWER)
    model = backend()
    assert [model.complete("", "x", SCHEMA) for _ in range(2)] == [ANSWER, ANSWER]
    assert ["response_format" in request for request in server.requests] == [True, False, False]


def test_chat_streams_text_and_returns_calls(server):
    calls = [
        {"type": "tool_use", "id": f"c{number}", "name": "look", "input": {"for": word}}
        for number, word in enumerate(["green tea", "cake"])
    ]
    blocks = [{"type": "text", "text": "Let me see."}, *calls]
    server.answer(failure(503), Says(blocks, "tool_use"))
    pieces = []
    model = backend(model="small")
    assert model.chat("Be brief.", HELLO, [TOOL], pieces.append).content == blocks
    assert pieces == ["Let m", "e see", "."]
    request = server.requests[1]
    assert request["messages"] == [{"role": "system", "content": "Be brief."}, *HELLO]
    assert (request["model"], request["tools"][0]["function"]["name"]) == ("small", "look")
    assert model.input_tokens == 100


def streamed(*deltas):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}]})
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return Raw(200, body, {"content-type": "text/event-stream"})


def test_content_may_be_a_list_of_blocks(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    text = {"type": "text", "text": json.dumps(ANSWER)}
    message = {"content": [thinking, text]}
    server.answer(Raw(200, json.dumps({"choices": [{"message": message}]})), streamed(message))
    assert complete() == ANSWER
    assert backend().chat("", HELLO, [], print).content == [text]


def piece(call_id=None, **function):
    return {"tool_calls": [{"index": 0, "id": call_id, "function": function or None}]}


@pytest.mark.parametrize(
    ("pieces", "count"),
    [
        ([piece("a", name="look", arguments={"n": 1})], 1),
        ([piece("a"), piece(name="look", arguments='{"n": 1}')], 1),
        ([piece("a", name="look", arguments='{"n"'), piece(name="look", arguments=": 1}")], 1),
        ([piece(name="look", arguments='{"n"'), piece(arguments=": 1}")], 1),
        ([piece(name="look", arguments='{"n": 1}')] * 2, 2),
        ([piece(call_id, name="look", arguments='{"n": 1}') for call_id in "ab"], 2),
    ],
)
def test_a_tool_call_is_put_together_however_it_is_cut(server, pieces, count):
    server.answer(streamed(*pieces))
    calls = backend().chat("", HELLO, [TOOL], print).content
    assert [(call["name"], call["input"]) for call in calls] == [("look", {"n": 1})] * count
    assert len({call["id"] for call in calls if call["id"]}) == count


def test_chat_adapts_to_a_model_that_refuses_tools(server):
    server.answer(
        failure(400, "Function tools with reasoning_effort are not supported"),
        failure(400, "tiny does not support tools"),
        "Hi.",
    )
    model = backend()
    assert model.chat("", HELLO, [TOOL], print).content == [{"type": "text", "text": "Hi."}]
    assert server.requests[1]["reasoning_effort"] == "none"
    assert "tools" not in server.requests[2] and not model.has_tools


@pytest.mark.parametrize("reply", [Says("Half a", stop=None), Raw(200, "<html>")])
def test_a_stream_that_breaks_off_is_an_error(server, reply):
    server.answer(reply)
    with pytest.raises(LLMError, match=r"broke off|not a chat completion"):
        backend().chat("", HELLO, [], print)
    assert len(server.requests) == 1


def size_of(request):
    texts = [message["content"] or "" for message in request["messages"]]
    tools = json.dumps(request["tools"]) if "tools" in request else ""
    return estimate_tokens("".join(texts) + tools)


@pytest.mark.parametrize(("setting", "context"), [(0, 4096), (9000, 9000)])
def test_every_request_of_an_import_fits_the_context(memory, server, setting, context):
    for number in range(12):
        memory.add(f"Ledger {number} of mine is about " + f"item{number} " * 50)
    lines = [f'Item "{number}" of the ledger.' for number in range(500)]
    server.answer(reading(overview=["A long line about it all. " * 11 + str(n) for n in range(6)]))
    settings = Settings(llm="ollama", llm_context=setting)
    Memory(memory.path, settings=settings).ingest(chat("\n".join(lines), *lines[:40]))
    sent = [server.data(number) for number in range(len(server.requests))]
    said = "".join(turn["text"] for data in sent for turn in data["conversation"])
    assert said == "\n".join(lines) + "".join(lines[:40])
    assert "summary_so_far" in sent[-1] and "existing_notes" in sent[0]
    assert context * 0.5 < max(map(size_of, server.requests)) <= context * 0.75


def test_a_context_too_small_for_the_instructions_is_refused():
    with pytest.raises(SettingsError, match="at least 4000"):
        save_setting("llm_context", "2048")


def test_chat_on_the_command_line_uses_tools_and_fits_the_context(memory, server):
    memory.thread("t").extend(chat(*["Tell me more about it. " * 20] * 40)["messages"])
    call = {"type": "tool_use", "id": "c1", "name": "memory_save", "input": {"text": "Bees buzz."}}
    replies = [Says([call], "tool_use"), "Noted."]

    def answer(request):
        if request.get("stream"):
            return replies.pop(0)
        return {"lines": ["They talked."], **reading(note("I keep bees.", "t1"))}

    server.answer(answer)
    done = cli("chat", "--llm", "ollama", "--thread", "t", input="Note that bees buzz.\n")
    assert done.stdout == "Noted.\n" and "warning" not in done.stderr
    assert sorted(found.text for found in memory.notes(type="fact")) == [
        "Bees buzz.",
        "I keep bees.",
    ]
    assert max(map(size_of, server.requests)) <= 4096 * 0.75


def test_the_benchmark_scores_the_users_model_and_counts_its_failures(server, tmp_path):
    save_setting("model", "mine")
    cases = [
        {"text": "Two hives stand in the yard.", "durable": True, "key": "hives"},
        {"text": "What a day.", "durable": False},
        {"text": "I live in Porto.", "durable": True, "key": "porto"},
    ]
    file = tmp_path / "cases.jsonl"
    file.write_text("\n".join(map(json.dumps, cases)))
    server.answer(
        reading(note("I have two hives.", "t1")), reading(note("I had a day.", "t1")), "No JSON."
    )
    script = Path(__file__).parents[2] / "benchmarks" / "facts.py"
    command = [sys.executable, script, "--extraction", file, "--llm", "ollama"]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert scores == {"precision": 0.5, "recall": 1.0, "failures": 1}
    assert {request["model"] for request in server.requests} == {"mine"}
