import json
import shlex
import signal
import subprocess
import sys

import pytest
from model_server import Says, failure, reading
from support import MEMNOTES, cli, write

from memnotes.agents.chat import Chat
from memnotes.settings import save_setting

SECRET = "ghp_" + "aB3" * 12


def talk(memory, *lines, thread="t", **options):
    """Returns what was shown, what was said beside it, and whether all went well."""
    shown, said = [], []
    chat = Chat(memory, thread, llm="anthropic", budget=8000, show=shown.append, say=said.append)
    succeeded = chat.run(lines, **options)
    return "".join(shown), "\n".join(said), succeeded


def calls(name, **arguments):
    return Says(
        [{"type": "tool_use", "id": f"{name}-1", "name": name, "input": arguments}], "tool_use"
    )


def contents(memory):
    return [message["content"] for message in memory.thread("t").messages()]


def test_it_recalls_remembers_and_resumes(memory, server):
    memory.add("I am allergic to sesame.")
    server.answer("Yes.", "Nice.", reading(), "Bees.", reading())
    assert talk(memory, "Am I allergic to sesame?", "I keep bees.", system="Be brief.")[::2] == (
        "Yes.\nNice.\n",
        True,
    )
    assert (
        server.requests[0]["system"].startswith("Be brief.")
        and "allergic to sesame." in server.requests[0]["system"]
    )
    assert "I keep bees." in [note.text for note in memory.notes(type="fact")]
    assert "They talked." in memory.notes(type="session")[0].text and memory.threads()[0].closed
    talk(memory, "Do I keep bees?", system="Be brief.")
    assert [message["content"] for message in server.requests[3]["messages"]][2:] == [
        "I keep bees.",
        "Nice.",
        "Do I keep bees?",
    ]
    assert "bees" not in server.requests[3]["system"]
    assert contents(memory).count("Be brief.") == 1


def test_the_model_has_the_tools(memory, server):
    steps = [
        calls("memory_save", text="The boiler was serviced in May."),
        calls("memory_context", query="boiler"),
    ]
    server.answer(*steps, calls("memory_read", path="../x"), "Done.", reading())
    shown, said, _ = talk(memory, "Note that down.")
    assert shown == "Done.\n" and "[memory_save" in said
    saved, recalled, failed = (
        message["content"][0] for message in server.requests[3]["messages"][2::2]
    )
    assert saved["content"].startswith("Saved facts/") and "serviced in May" in recalled["content"]
    assert failed["is_error"] is True
    assert "<memnotes>" not in str(contents(memory))


def test_endless_tool_use_is_stopped(memory, server):
    server.answer(
        lambda request: calls("memory_search", query="x") if request.get("stream") else reading()
    )
    _, said, succeeded = talk(memory, "Go.")
    assert "used tools 8 times" in said and not succeeded


def test_errors_lose_no_turn(memory, server):
    server.answer(failure(400, "bad day"), Says("Half a", stop=None), "Whole.", failure(400))
    _, said, succeeded = talk(memory, "I keep bees.", "Two", "Three")
    assert "bad day" in said and "broke off" in said and not succeeded
    assert contents(memory) == ["I keep bees.", "Two", "Half a", "Three", "Whole."]
    assert [note.text for note in memory.notes(type="fact")] == ["I keep bees."]


def test_output_cannot_drive_the_terminal_and_secrets_are_not_sent(memory, server):
    write(memory, "core/deploy.md", f"Deploy with {SECRET}")
    server.answer("abcd\x1b]0;title\x07\x1b[2J\x9bz", reading())
    shown, said, _ = talk(memory, f"Is {SECRET} right?")
    assert shown.startswith("abcd") and shown.rstrip().isprintable()
    assert "Deploy with [redacted]" in server.requests[0]["system"] and "aB3" not in json.dumps(
        server.requests
    )
    assert "A secret was removed" in said


def test_commands(memory, server):
    server.answer("Lisbon is lovely.", "Fine.", reading())
    commands = [
        "/remember I play the oboe.",
        "/remember I play chess.",
        "/context oboe",
        "/forget play",
        "/nope",
    ]
    shown, said, _ = talk(
        memory,
        *commands,
        "I live in Lisbon.",
        "/forget lisbon",
        "/etc/hosts is odd",
        "/quit",
        "Unread",
    )
    assert "I play the oboe." in shown and "2 notes match" in said and "no command /nope" in said
    assert sorted(note.text for note in memory.notes(type="fact")) == [
        "I play chess.",
        "I play the oboe.",
    ]
    assert "Lisbon" not in json.dumps([server.requests[1], server.data(2)])
    assert contents(memory)[-2:] == ["/etc/hosts is odd", "Fine."]


def test_chat_needs_a_model(memory):
    assert "needs a model" in cli("chat", input="Hello\n", status=1).stderr
    assert memory.threads() == []


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_an_interrupt_keeps_the_partial_reply_and_the_chat_goes_on(memory):
    code = """import sys, time
prompt = sys.stdin.read()
print('Second.' if 'Again' in prompt else 'Half', flush=True)
time.sleep(0 if 'Again' in prompt else 60)"""
    save_setting("command", shlex.join([sys.executable, "-S", "-c", code]))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*MEMNOTES, "chat", "--llm", "command", "--thread", "t"]
    # A test run in the background inherits an ignored SIGINT.
    with subprocess.Popen(
        command, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    ) as chat:
        print("Hello", file=chat.stdin, flush=True)
        assert chat.stdout.readline() == "Half\n"
        chat.send_signal(signal.SIGINT)
        out, err = chat.communicate("Again\n", timeout=60)
    assert (out, chat.returncode) == ("Second.\n", 0) and "Interrupted" in err
    assert contents(memory) == ["Hello", "Half", "Again", "Second."]
