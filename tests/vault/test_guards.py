"""Slips and differences between systems must not leak a note, lose a write or hang silently."""

import json
import os
import subprocess
import sys

import pytest
from support import MEMNOTES, chat, cli, write

from memnotes import Memory, places
from memnotes.errors import WriteError
from memnotes.vault import stray_scopes
from memnotes.vault.files import Vault

TEXT = "The locker code is 4711.\n"


def found_by(memory, **scope):
    return bool(Memory(memory.path, **scope).search("locker code"))


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("---\nscope_user: ada\n", 2),
        ("---\r\ntitle: Gym\r\n\r\nscope_user: 'ada'  # mine\r\n\r\n", 4),
        ("---\nscope_user: ada\n--\n", 2),
        ("scope_user: ada\n---\n", 1),
        ("—\nscope_user: ada\n—\n", 2),
        ("<!-- draft -->\n---\nscope_user: ada\n---\n", 3),
        ("---\nscope_user:ada\n---\n", 2),
        ("---\nid: a1\nscope_user:ada\n---\n", 3),
        ("---\ntitle: Gym\nscope_user = ada\n---\n", 3),
        ("---\ntitle: Gym\nScope-User: ada\n---\n", 3),
        ("---\nmeta:\n  scope_user: ada\n---\n", 3),
        ("---\ntitle: Gym\n---\n---\nscope_user: ada\n---\n", 5),
    ],
)
def test_a_scope_that_yaml_does_not_read_still_withholds_the_note(memory, top, line):
    write(memory, "notes/gym.md", top + TEXT)
    assert not found_by(memory) and not found_by(memory, user="bob")
    assert found_by(memory, user="ada")
    problems = Memory(memory.path, user="ada").doctor()
    reported = [(p.path, p.line) for p in problems if p.message == stray_scopes.MESSAGE]
    assert reported == [("notes/gym.md", line)]


def test_a_stray_scope_holds_for_agents_and_projects_and_after_a_pin(memory):
    write(memory, "notes/gym.md", f"---\nscope_agent:coach\nscope_project: sport\n{TEXT}")
    Memory(memory.path, agent="coach").pin("notes/gym.md")
    assert found_by(memory, agent="coach", project="sport")
    assert not found_by(memory, project="sport")
    assert not found_by(memory, agent="coach", project="work")


@pytest.mark.parametrize(
    "text",
    [
        f"{TEXT}\nscope_user: ada\n",
        f"```yaml\n---\nscope_user: ada\n---\n```\n{TEXT}",
        f"---\ntitle: Gym\nscope_user:\n---\n{TEXT}",
        f"---\nid: a1\n---\nscope_user: ada\n{TEXT}",
    ],
)
def test_a_scope_that_is_only_mentioned_or_left_empty_hides_nothing(memory, text):
    write(memory, "notes/gym.md", text)
    assert found_by(memory)


def test_a_writer_says_whom_it_waits_for_and_then_goes_on(memory):
    with Vault(memory.path).writing():
        adding = subprocess.Popen(
            [*MEMNOTES, "add", TEXT],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        message = adding.stderr.readline()
        assert f"Waiting for process {os.getpid()} (" in message and str(memory.path) in message
        assert not found_by(memory)
    adding.communicate(timeout=60)
    assert adding.returncode == 0 and found_by(memory)


@pytest.mark.parametrize(
    ("call", "change", "left"),
    [
        ("replace", lambda vault: vault.replace("a.md", b"old", b"new"), {"a.md": b"new"}),
        ("rename", lambda vault: vault.move("a.md", "b.md"), {"b.md": b"old"}),
        ("unlink", lambda vault: vault.delete("a.md"), {}),
    ],
)
def test_on_windows_a_write_waits_for_a_reader(memory, monkeypatch, call, change, left):
    """Windows is imitated: the call is refused while `refusals` lasts."""
    real, refusals = getattr(os, call), []

    def refusing(*paths):
        if refusals and any(path.endswith("a.md") for path in paths):
            raise PermissionError(13, refusals.pop())
        real(*paths)

    write(memory, "a.md", "old")
    vault = Vault(memory.path)
    with vault.writing(), monkeypatch.context() as patch:
        patch.setattr(os, call, refusing)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(places, "_RETRY_PAUSES", (0, 0))
        refusals += ["Access is denied"] * 3
        with pytest.raises(WriteError, match="Access is denied"):
            change(vault)
        assert vault.read("a.md") == b"old"
        refusals += ["Access is denied"] * 2
        change(vault)
    assert {name: vault.read(name) for name in ("a.md", "b.md") if vault.exists(name)} == left


def test_no_text_depends_on_the_systems_encoding(memory, monkeypatch):
    """A file opened in the default encoding is an error here, and the locale is plain ASCII."""
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    monkeypatch.setenv("PYTHONWARNDEFAULTENCODING", "1")
    monkeypatch.setenv("PYTHONWARNINGS", "error::EncodingWarning")
    text = "Zoë's locker code is 4711 ✅"
    cli("add", "-", input=text)
    cli("ingest", "-", input=json.dumps(chat("I live in Zürich.", "Noted."), ensure_ascii=False))
    for command in (["connect", "codex"], ["config", "hook_budget", 500], ["reindex"], ["doctor"]):
        cli(*command)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "The locker code?"}
    assert text in cli("hook", input=json.dumps(event)).stdout
    assert text in cli("context", "locker code").stdout
    assert "I live in Zürich." in cli("list", "--type", "fact").stdout
    if sys.platform == "linux":  # Elsewhere, file names are Unicode in any locale.
        assert "set PYTHONUTF8=1" in cli("add", "-", input="I was born in Łódź.", status=1).stderr


@pytest.mark.parametrize(("system", "ignores_case"), [("darwin", True), ("linux", False)])
def test_exclude_ignores_case_where_the_system_does(home, monkeypatch, system, ignores_case):
    excluded = ["~/Clients/Caf\u00e9"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        assert places.is_excluded(str(home / "Clients/Caf\u00e9/app"), excluded)
        assert places.is_excluded(str(home / "clients/CAFE\u0301/app"), excluded) == ignores_case
        assert not places.is_excluded(str(home / "Clients/Caf\u00e9s"), excluded)
