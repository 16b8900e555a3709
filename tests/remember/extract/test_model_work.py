"""A coding session's note, written by a model."""

import json

import pytest
from model_server import failure, note

PROSE = {
    "title": "Fix rounding in invoice totals",
    "goal": "Make the invoice totals add up.",
    "cause": ["`total` rounded each line before adding."],
    "done": ["It now rounds once, at the end.", "Commit: 0000000 made up"],
    "decided": [],
    "dropped": ["Floats, which drift."],
    "open": ["Credit notes are unchecked."],
}


class Session:
    """Writes a Claude Code transcript."""

    def __init__(self, folder):
        self.path = folder / "session.jsonl"
        self._records = []

    def say(self, role, content):
        number = len(self._records)
        record = {
            "type": role,
            "uuid": f"u{number}",
            "parentUuid": f"u{number - 1}" if number else None,
            "sessionId": "s-1",
            "cwd": str(self.path.parent),
            "gitBranch": "totals",
            "timestamp": f"2026-03-02T10:{number:02}:00Z",
            "message": {"role": role, "content": content},
        }
        self._records.append(json.dumps(record) + "\n")
        self.path.write_text("".join(self._records))

    def use(self, tool, output="", *, failed=False, **arguments):
        call = f"c{len(self._records)}"
        self.say("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        self.say("user", [result])

    def edit(self, name):
        self.use("Edit", file_path=str(self.path.parent / name), old_string="a", new_string="b")


@pytest.fixture
def session(home):
    (home / "shop").mkdir()
    session = Session(home / "shop")
    session.say("user", "The invoice totals are off by a cent, please look into it")
    session.use("Bash", "invoice.py", command="ls src")
    session.use("Bash", "Exit code 1\nAssertionError: 9.99", failed=True, command="pytest -q")
    session.edit("invoice.py")
    session.use("Bash", "1 passed", command="pytest -q")
    session.say("assistant", "I changed `total` so that it rounds once, at the end.")
    return session


def session_note(memory):
    (found,) = memory.notes(type="session")
    return found


def test_the_model_writes_the_prose_and_the_rest_is_derived(memory, server, session):
    from_an_action = note("The tests run with pytest.", "t3", about="project")
    server.answer({"summary": PROSE, "notes": [from_an_action]})
    memory.ingest(session.path, llm="anthropic")
    request, reply, done = server.data()["conversation"]
    assert [request["role"], reply["role"], done["role"]] == ["user", "assistant", "action"]
    assert "! AssertionError" in done["text"] and "edit: invoice.py" in done["text"]
    assert "ls src" not in done["text"]
    assert memory.notes(type="fact") == []
    assert session_note(memory).title == PROSE["title"]
    assert session_note(memory).text.split("\n\n") == [
        "## Goal\n- Make the invoice totals add up.",
        "## Cause\n- `total` rounded each line before adding.",
        "## Done\n- It now rounds once, at the end.",
        "## Tried and dropped\n- Floats, which drift.",
        "## Open\n- Credit notes are unchecked.",
        "## Files\n- `invoice.py`",
        "## Commands\n- `pytest -q`",
        "## Resume\n- On branch `totals`. `claude --resume s-1`",
    ]


@pytest.mark.parametrize("reply", [failure(400), {"summary": {}, "notes": []}])
def test_without_prose_from_the_model_the_offline_note_is_kept(memory, server, session, reply):
    server.answer(reply)
    memory.ingest(session.path, llm="anthropic")
    text = session_note(memory).text
    assert "## Goal\n- The invoice totals are off" in text and "claude --resume s-1" in text


def test_later_work_renews_the_derived_parts_and_then_the_prose(memory, server, session):
    server.answer({"summary": PROSE, "notes": []})
    memory.ingest(session.path, llm="anthropic")
    session.say("user", "Now check the credit notes too")
    session.edit("credit.py")
    session.say("assistant", "Credit notes round once as well now.")
    memory.ingest(session.path, llm="none")
    found = session_note(memory)
    assert found.title == PROSE["title"] and "Floats, which drift." in found.text
    assert "credit.py" in found.text and "unchecked" not in found.text

    later = {**PROSE, "title": "Fix rounding everywhere", "done": ["Both round once."]}
    server.answer({"summary": later, "notes": []})
    memory.ingest(session.path, llm="anthropic", upgrade=True)
    sent = server.data()
    assert "Floats, which drift." in sent["summary_so_far"]
    assert [turn["text"] for turn in sent["conversation"]][2:] == ["edit: credit.py"]
    found = session_note(memory)
    assert found.title == later["title"] and "Both round once." in found.text
    assert "credit.py, invoice.py" in found.text
