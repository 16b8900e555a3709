"""A coding agent's actions are forgotten and purged like any text, and no import undoes it."""

import json

import pytest
from support import files

from memnotes import Memory, Settings

SAID = "I take warfarin every morning. Please fix the reminder script."


def session(home):
    """Write a Claude Code transcript in which commands repeat the fact."""

    def command(number, text):
        call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": text}}
        result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": "ok"}
        return [("assistant", [call]), ("user", [result])]

    messages = [
        ("user", SAID),
        *command(1, "grep -n warfarin remind.py"),
        *command(2, "pytest tests/test_remind.py"),
        ("assistant", [{"type": "text", "text": "The script is fixed."}]),
        ("user", "Now commit the change to the reminder script."),
        *command(3, "echo 'I take warfarin every morning' >> NOTES"),
        ("assistant", [{"type": "text", "text": "It is committed."}]),
    ]
    records = [
        {
            "type": role,
            "uuid": f"m{number}",
            "parentUuid": f"m{number - 1}" if number else None,
            "sessionId": "reminders",
            "gitBranch": "fix-warfarin",
            "timestamp": f"2026-01-05T10:{number:02}:00Z",
            "message": {"role": role, "content": content},
        }
        for number, (role, content) in enumerate(messages)
    ]
    file = home / "reminders.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return file


@pytest.mark.parametrize("actions_come", ["at once", "with a later import"])
@pytest.mark.parametrize("how", ["forget", "purge"])
def test_actions_lose_the_fact_and_keep_the_rest(memory, home, how, actions_come):
    source = session(home)
    Memory(memory.path, settings=Settings(actions=actions_come == "at once")).ingest(source)
    assert ("pytest" in memory.notes(type="transcript")[0].text) == (actions_come == "at once")
    (fact,) = memory.notes(type="fact")
    getattr(memory, how)(fact)
    memory.ingest(source)
    shown = [
        *memory.notes(),
        *memory.search("warfarin reminder"),
        memory.context("warfarin script"),
    ]
    assert [item for item in shown if "warfarin" in item.text.lower()] == []
    text = memory.notes(type="transcript")[0].text
    assert "$ pytest tests/test_remind.py" in text
    assert "Please fix the reminder script." in text
    if how == "purge":
        stored = files(memory.path)
        assert [path for path in stored if b"warfarin" in path.encode() + stored[path]] == []


@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_coding_session_goes_whole_and_no_import_brings_it_back(memory, home, how):
    source = session(home)
    memory.ingest(source)
    assert memory.search("pytest")
    getattr(memory, how)(*memory.notes(type="session"))
    before = files(memory.path)
    assert len(memory.ingest(source).skipped) == 1
    assert files(memory.path) == before
    assert memory.notes() == []
    assert list(memory.search("pytest")) == []
    assert (b"pytest" in b"".join(before.values())) == (how == "forget")
