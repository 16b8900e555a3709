"""A secret that is repeated without the words that gave it away."""

import os
import shutil

import pytest
from support import cli, files

from memnotes import Memory, places

PASSWORD = "Tr0ub4dor&3"


def everything_in(folder):
    return b"".join(files(folder).values())


@pytest.mark.parametrize(
    "echo", ["{}", "Try {}.", "(**{}**)", '{{"value":"a\\n{}"}}', "x -p{}", "试试{}吧", "{0},{0}"]
)
def test_an_echo_is_removed_in_a_later_append(memory, echo):
    memory.thread("t").append(f"My password is {PASSWORD}")
    thread = memory.thread("t")
    thread.append(echo.format(PASSWORD), "assistant")
    assert thread.messages()[-1]["content"] == echo.format("[redacted]")
    assert thread.redacted == echo.format("?").count("?")


def test_an_echo_is_removed_in_tools_and_in_the_same_batch(memory):
    call = {"type": "tool_use", "id": "c1", "name": "log_in", "input": {"password": PASSWORD}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": f"memnotes: {PASSWORD} is bad"}
    thread = memory.thread("t")
    thread.extend([{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}])
    assert "[redacted] is bad" in str(thread.window(900))
    assert PASSWORD.encode() not in everything_in(memory.path)


def test_an_echo_is_removed_in_another_process_and_the_secret_is_nowhere(memory, home):
    cli("thread", "append", "t", f"The password is {PASSWORD}")
    assert "Redacted 1 secret" in cli("thread", "append", "t", f"{PASSWORD} failed").stderr
    memory.thread("t").close()
    assert [message["content"] for message in memory.thread("t").messages()] == [
        "The password is [redacted]",
        "[redacted] failed",
    ]
    assert PASSWORD.encode() not in everything_in(home)
    assert os.name == "nt" or os.stat(places.state_file("fingerprint-key")).st_mode & 0o077 == 0


def test_the_vault_alone_cannot_confirm_a_guess(memory, home, monkeypatch):
    memory.thread("t").append(f"My password is {PASSWORD}")
    copy = shutil.copytree(memory.path, home / "copy")
    monkeypatch.setenv("MEMNOTES_CONFIG", str(home / "elsewhere/config.toml"))
    thread = Memory(copy).thread("t")
    thread.append(f"Is it {PASSWORD}")
    assert thread.redacted == 0


def test_other_text_stays(memory):
    thread = memory.thread("t")
    thread.append(f"My password is {PASSWORD}")
    text = f"{PASSWORD[:-1]} {PASSWORD.lower()}  and  v1.2.3-beta"
    thread.append(text)
    assert thread.messages()[-1]["content"] == text
