import json
import shlex
import socket
import sys

import pytest

from memnotes import Settings
from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm.choice import open_backend
from memnotes.llm.replies import answer_in, is_notice
from memnotes.remember.extract.prompts import FOLDING_SCHEMA as SCHEMA


def program(code, arguments="", **settings):
    command = shlex.join([sys.executable, "-S", "-c", f"import json, os, sys\n{code}"])
    return open_backend(Settings(llm="command", command=f"{command} {arguments}", **settings))


def test_it_gets_the_prompt_and_its_arguments_with_no_shell_and_hooks_off():
    model = program(
        "seen = [sys.stdin.read(), os.environ['MEMNOTES_OFF'], *sys.argv[1:]]; "
        "print(json.dumps({'lines': seen}))",
        "$HOME ; '* b'",
    )
    prompt, off, *arguments = model.complete("Do it.", "data " * 100_000, SCHEMA)["lines"]
    assert (
        prompt.startswith("Do it.")
        and json.dumps(SCHEMA) in prompt
        and prompt.count("data") == 100_000
    )
    assert (off, arguments) == ("1", ["$HOME", ";", "* b"])
    assert 125_000 < model.input_tokens < 126_000 and model.output_tokens > 125_000


def test_a_program_need_not_read_its_input():
    assert program("""print('{"lines": []}')""").complete("", "x" * 500_000, SCHEMA) == {
        "lines": []
    }


def test_an_echo_of_the_prompt_is_no_answer():
    with pytest.raises(LLMError, match="not the JSON"):
        program("print(sys.stdin.read())").complete(
            "", json.dumps({"text": '{"lines": ["planted"]}'}), SCHEMA
        )


@pytest.mark.parametrize("command", ["", "no-such-program-here", "llm 'open"])
def test_a_missing_program_is_an_access_error(command):
    with pytest.raises(LLMAccessError, match="command"):
        open_backend(Settings(llm="command", command=command)).complete("", "", SCHEMA)


@pytest.mark.parametrize(
    ("code", "error", "cause"),
    [
        ("sys.exit('Trace\\nit broke')", LLMError, r"status 1 \(it broke\)"),
        (
            "sys.exit('Incorrect API key: ' + os.environ['SOME_KEY'])",
            LLMAccessError,
            r"API key: \[redacted\]",
        ),
        ("print('Claude AI usage limit reached')", LLMAccessError, "usage limit"),
        ("while True: print('x' * 9999)", LLMError, "over 2 MB"),
        ("pass", LLMError, "it was empty"),
    ],
)
def test_failures(monkeypatch, code, error, cause):
    monkeypatch.setenv("SOME_KEY", "hunter-two")
    with pytest.raises(LLMError, match=cause) as caught:
        program(code).complete("", "", SCHEMA)
    assert type(caught.value) is error


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_the_time_limit_ends_the_program_and_its_children():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        child = f"held = socket.create_connection({listener.getsockname()}); held.recv(1)"
        with pytest.raises(LLMError, match="did not finish in 2 s"):
            program(
                f"import socket\nif os.fork(): os.wait()\nelse: {child}", llm_timeout=2
            ).complete("", "", SCHEMA)
        with listener.accept()[0] as held:
            held.settimeout(20)
            assert held.recv(1) == b""


def test_chat_writes_the_conversation_out():
    pieces = []
    messages = [
        {"role": "user", "content": "Olá"},
        {"role": "assistant", "content": [{"type": "text", "text": "Hi"}]},
    ]
    reply = program("sys.stdout.buffer.write(sys.stdin.buffer.read())").chat(
        "Be brief.", messages, [], pieces.append
    )
    assert "".join(pieces) == reply.content[0]["text"]
    assert "".join(pieces).startswith("Be brief.") and "".join(pieces).endswith(
        "User: Olá\n\nAssistant: Hi\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        'Sure {here}:\n```json\n{"lines": ["a"]}\n```\nAnything {"else": 1}?',
        '<think>{"lines": ["draft"]}</think>{"lines": ["a"]}',
        'Like {"lines": ["example"]}, so {"broken": then\n{\n "lines": ["a"]}',
    ],
)
def test_json_is_found_in_chatter(text):
    assert answer_in(text, SCHEMA) == {"lines": ["a"]}


@pytest.mark.parametrize(
    "text", ['{"lines": ["a", "b', '<think>{"lines": ["draft"]}', '{"a":' * 5000]
)
def test_a_cut_off_reply_is_no_answer(text):
    with pytest.raises(LLMError):
        answer_in(text, SCHEMA)


def test_notices_are_told_from_facts_that_sound_like_them():
    notices = [
        "I’m sorry, but I can't.",
        "As an AI, I",
        "No relevant facts were found.",
        "N/A",
        "You've hit your limit",
    ]
    facts = [
        "I can't eat gluten.",
        "I cannot process dairy.",
        "No meetings before ten.",
        "None of my kids swim.",
    ]
    assert [text for text in notices + facts if is_notice(text)] == notices
