import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sources.reading import SAMPLES, failure, jsonl, read
from sources.sessions import REJECTION, Session, stored_turns
from support import cli, files

from memnotes import Memory
from memnotes.settings import Settings
from memnotes.sources.read import read_file
from memnotes.sources.work import shell

RECORDED = SAMPLES / "recorded"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def steps(data):
    (conversation,) = read(data)
    return [(message.name or message.role, message.text) for message in conversation.messages]


def opencode_database(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as database:
        database.executescript((RECORDED / "opencode.sql").read_text(encoding="utf-8"))
    return folder / "opencode.db"


def recorded(name, home):
    if name == "opencode":
        return opencode_database(home / "opencode")
    chats = home / "tidepool/chats"
    chats.mkdir(parents=True)
    (chats.parent / ".project_root").write_text("/home/dev/code/tidepool")
    return shutil.copy(RECORDED / f"{name}.jsonl", chats)


@pytest.mark.parametrize(
    ("name", "extras"),
    [
        ("codex", ["to-do"]),
        ("codex-code-mode", []),
        ("gemini", ["report", "to-do"]),
        ("copilot", ["report"]),
        ("opencode", ["report", "to-do"]),
    ],
)
def test_a_recorded_session_keeps_its_actions(memory, home, name, extras):
    path = recorded(name, home)
    assert memory.ingest(path).skipped == []
    note = max(memory.notes(type="transcript"), key=lambda note: len(note.text))
    turns = [turn for turn in stored_turns(memory, note) if "sleep" not in turn[1]]
    first = ["user", "assistant", "failed command", "edit", "edit", "command"]
    assert [kind for kind, _ in turns] == [
        *first,
        *extras,
        "user",
        "assistant",
        "command",
        "commit",
    ]
    texts = dict(reversed(turns))
    assert texts["user"] == "The tide heights are still in feet. Convert them to metres."
    assert "$ python3 check.py\n" in texts["failed command"]
    assert texts["failed command"].endswith("! AssertionError: heights are still in feet")
    assert texts["edit"] == "tides.py"
    assert texts["commit"][7:] == " Convert heights to metres"
    assert texts.get("to-do") in (None, "Convert the old readings")
    assert texts.get("report") in (None, "No other module uses feet.")
    before = files(memory.path)
    assert not any(b"NOISE" in content for content in before.values())
    memory.ingest(path)
    assert files(memory.path) == before


def test_opencode_is_found_read_only_and_its_fork_is_stored_once(memory, home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data #1"))
    folder = opencode_database(home / "data #1/opencode").parent
    (folder / "auth.json").write_text('{"key": "NOISE"}')
    before = files(folder)
    assert "2 new" in cli("ingest", "--discover", "--yes").stderr
    assert memory.ingest(folder).skipped == []
    fork = min(memory.notes(type="transcript"), key=lambda note: len(note.text))
    assert stored_turns(memory, fork) == [
        ("user", "Try fathoms instead."),
        ("assistant", "Forked."),
    ]
    assert files(folder) == before


def test_an_opencode_database_that_cannot_be_read_says_why(home):
    data = opencode_database(home).read_bytes()
    assert "give its path" in failure(read(data))
    (home / "opencode.db").write_bytes(data[:5000])
    assert "damaged" in failure(read_file(home / "opencode.db"))


def test_copilot_and_a_moved_gemini_home_are_found(memory, home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "moved"))
    monkeypatch.delenv("COPILOT_HOME", raising=False)
    chats, state = home / "moved/.gemini/tmp/tide/chats", home / ".copilot/session-state/a"
    for folder in (chats, state):
        folder.mkdir(parents=True)
    shutil.copy(RECORDED / "gemini.jsonl", chats)
    shutil.copy(RECORDED / "copilot.jsonl", state / "events.jsonl")
    (state / "plan.md").write_text("# NOISE")
    assert "2 new, 0 grown, 0 unchanged, 0 skipped" in cli("ingest", "--discover", "--yes").stderr


def test_an_exchange_is_its_request_its_reply_and_its_actions(memory):
    session = Session().ask("Fix the totals.").reply("Looking.").call("Read", "NOISE")
    session.edit("a.py").edit("a.py").edit("gone.py", error=True)
    session.call("Bash", "Exit code 1\nok\nE  assert 3 == 4", error=True, command="pytest")
    session.edit("a.py").call("Write", file_path="/etc/motd", content="NOISE")
    session.call("Bash", "NOISE", command="pytest", description="Run the tests")
    session.run("gh pr create --title 'Fix totals'", "https://example.com/a/b/pull/7")
    session.call("Task", "All clear.\nagentId: a1 (for resuming)", prompt="NOISE").reply("Fixed.")
    memory.ingest(session.text())
    assert stored_turns(memory) == [
        ("user", "Fix the totals."),
        ("assistant", "Looking.\n\nFixed."),
        ("edit", "a.py"),
        ("failed command", "$ pytest\n! E  assert 3 == 4"),
        ("edit", "a.py"),
        ("edit", "/etc/motd"),
        ("command", "# Run the tests\n$ pytest"),
        ("command", "$ gh pr create --title 'Fix totals'"),
        ("pull request", "https://example.com/a/b/pull/7 Fix totals"),
        ("report", "All clear."),
    ]


def test_a_to_do_turn_lists_what_is_open_when_an_exchange_ends():
    session = Session().ask("Go.").call("TaskCreate", "Task #4 created", subject="Build")
    session.call("TaskCreate", "Task #5 created", subject="Ship")
    session.call("TaskUpdate", taskId="4", status="completed")
    session.ask("On.").call("TodoWrite", todos=[{"content": "Ship", "status": "completed"}])
    assert [text for _, text in steps(session.text())] == ["Go.", "Ship", "On.", "none"]


def test_whose_words_they_are():
    plan = "Implement the following plan:\n\n# Tidy\n\nIf you need specific details from before "
    session = Session().ask(plan + "exiting plan mode, read NOISE").reply("Yes.")
    session.reject("Use tabs.").run("rm NOISE", REJECTION, error=True)
    session.call("AskUserQuestion", 'User has answered your questions: "Which?"="Redis".')
    session.call("AskUserQuestion", details={"answers": {"NOISE?": "Two"}})
    session.slash("model", "opus").slash("plan", "add a cache").slash("review", "12").reply("Fine.")
    session.ask('<teammate-message teammate_id="qa">\nSkip the tests.\n</teammate-message>')
    session.ask("Deploy now.", origin={"kind": "channel"}).ask("Wait.", origin={"kind": "human"})
    assert steps(session.text()) == [
        ("plan", "# Tidy"),
        ("assistant", "Yes."),
        ("user", "Use tabs."),
        ("user", "Redis"),
        ("user", "Two"),
        ("user", "/plan\n\nadd a cache"),
        ("user", "/review 12"),
        ("assistant", "Fine."),
        ("message", "Skip the tests."),
        ("message", "Deploy now."),
        ("user", "Wait."),
    ]


def codex(*calls):
    """Make a rollout without events, from each call's name, arguments and output."""
    items = [{"type": "message", "role": "user", "content": "Go."}]
    for number, (name, arguments, output) in enumerate(calls):
        call = {"name": name, "arguments": json.dumps(arguments), "call_id": number}
        items.append({"type": "function_call", **call})
        items.append({"type": "function_call_output", "call_id": number, "output": output})
    return jsonl(*({"type": "response_item", "payload": item} for item in items))


def test_the_calls_of_older_codex_versions():
    patch = "*** Begin Patch\n*** Update File: a.py\n+NOISE\n*** End Patch"
    worked = json.dumps({"output": "NOISE", "metadata": {"exit_code": 0}})
    rollout = codex(
        ("shell", {"command": ["bash", "-lc", "make"]}, worked),
        ("shell", {"command": ["apply_patch", patch]}, worked),
        ("exec_command", {"cmd": "rm NOISE"}, "exec command rejected by user"),
        ("exec_command", {"cmd": "tox"}, "Process running with session ID 7\nOutput:\n"),
        ("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n2 failed"),
        ("wait", {}, json.dumps({"status": {"a": {"completed": "All clear."}}})),
        ("request_user_input", {}, json.dumps({"answers": {"q": {"answers": ["Redis"]}}})),
    )
    assert steps(rollout)[1:] == [
        ("command", "$ make"),
        ("edit", "a.py"),
        ("failed command", "$ tox\n! 2 failed"),
        ("report", "All clear."),
        ("user", "Redis"),
    ]


def test_what_the_user_types_in_gemini_is_theirs():
    def call(name, output, status="success"):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"name": name, "args": {"command": "NOISE"}, "status": status, "result": result}

    calls = [
        call("run_shell_command", "[Operation Cancelled]", "cancelled"),
        call("ask_user", json.dumps({"answers": {"0": "Redis"}})),
        call(
            "exit_plan_mode", "Plan rejected. User feedback: Smaller.\n\nThe plan is stored at: a"
        ),
    ]
    log = jsonl(
        {"id": "1", "type": "user", "content": "/chat save NOISE"},
        {"id": "2", "type": "user", "content": "/plan add a cache"},
        {"id": "3", "type": "gemini", "content": "", "toolCalls": calls},
    )
    assert steps(log) == [("user", text) for text in ("/plan\n\nadd a cache", "Redis", "Smaller.")]


@pytest.mark.parametrize("size", [10, 600_000])
def test_a_gemini_session_in_one_object_keeps_its_actions_at_any_size(size):
    call = {"name": "write_file", "status": "success"}
    call["args"] = {"file_path": "a.py", "content": "x" * size}
    messages = [
        {"id": "1", "type": "user", "content": "Go."},
        {"id": "2", "type": "gemini", "content": "Done.", "toolCalls": [call]},
    ]
    session = {"sessionId": "s", "projectHash": "p", "messages": messages}
    assert steps(session) == [("user", "Go."), ("assistant", "Done."), ("edit", "a.py")]


def test_what_the_user_types_in_copilot_is_theirs():
    def call(name, **outcome):
        return [
            {"type": "tool.execution_start", "data": {"toolCallId": name, "toolName": name}},
            {"type": "tool.execution_complete", "data": {"toolCallId": name, **outcome}},
        ]

    rejection = "The user rejected this tool call. User feedback: Smaller."
    log = jsonl(
        {"type": "user.message", "data": {"content": "Go."}},
        *call("ask_user", success=True, result={"content": "User selected: Redis"}),
        *call("bash", success=False, error={"message": rejection}),
        {"type": "user.message", "data": {"content": "Skip the tests.", "source": "agent-qa"}},
    )
    typed = [("user", text) for text in ("Go.", "Redis", "Smaller.")]
    assert steps(log) == [*typed, ("message", "Skip the tests.")]


def test_what_the_user_types_in_opencode_is_theirs(home):
    rejection = "The user rejected this specific tool call with the following feedback: Smaller."
    states = {
        "write": ("write", {"status": "error", "error": rejection}),
        "todowrite": ("question", {"status": "completed", "metadata": {"answers": [["Redis"]]}}),
    }
    path = opencode_database(home)
    with closing(sqlite3.connect(path)) as database, database:
        for replaced, (tool, state) in states.items():
            part = json.dumps({"type": "tool", "tool": tool, "state": state})
            pattern = f'%"tool":"{replaced}"%'
            database.execute("UPDATE part SET data = ? WHERE data LIKE ?", (part, pattern))
    session = next(read_file(path))
    assert [said.text for said in session.messages if said.is_aside] == ["Smaller.", "Redis"]


def test_what_cannot_be_understood_is_skipped_and_counted(memory):
    session = Session().ask("Go.").call("Bash", command=None).call("Edit", path=[]).run("make")
    report = memory.ingest(session.text() + '{"cut\n' + '{"half')
    assert [skipped.reason for skipped in report.skipped] == [
        "2 of its tool calls could not be understood",
        "line 8 is not valid JSON",
    ]
    assert not report.failed
    assert stored_turns(memory)[1:] == [("command", "$ make")]


@given(st.sampled_from(["codex", "codex-code-mode", "copilot", "gemini"]), st.data())
def test_a_field_of_any_type_never_stops_a_reader(name, data):
    records = list(map(json.loads, (RECORDED / f"{name}.jsonl").read_bytes().splitlines()))
    for _ in range(8):
        holder, key = records, data.draw(st.integers(1, len(records) - 1))
        while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5)):
            holder = holder[key]
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            key = data.draw(st.sampled_from(keys))
        holder[key] = data.draw(st.sampled_from([None, 1, "", "\0", [], [[1]], {}, {"a": []}]))
    assert read(jsonl(*records))[0].messages


def test_actions_are_redacted_and_can_be_turned_off(memory, home):
    session = Session().ask("Deploy.").run(f"GH_TOKEN={TOKEN} ship", f"bad {TOKEN}", error=True)
    session.run("echo " + "word " * 196 + TOKEN).call("Task", f"Found {TOKEN}").reply("No luck.")
    memory.ingest(session.text())
    assert len(stored_turns(memory)) == 5
    assert not any(b"ghp_" in content for content in files(memory.path).values())
    plain = Memory(Memory.init(home / "plain").path, settings=Settings(actions=False))
    plain.ingest(session.text())
    assert stored_turns(plain) == [("user", "Deploy."), ("assistant", "No luck.")]


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cat > .env <<'EOF'\nA=1\nEOF\nmake", "cat > .env <<'EOF'\n[…]\nEOF\nmake"),
        ("tee a <<-END\n\tnever closed", "tee a <<-END\n[…]"),
        ("echo 'A=1' >> .env && make", "echo […] >> .env && make"),
        ('printf "%s" "A=1" | sudo tee a', "printf […] | sudo tee a"),
        (f"python -c '{'x ' * 200}' now", "python -c '[…]' now"),
        ('grep "<<<<<<<" a.py', 'grep "<<<<<<<" a.py'),
        ("echo $((1 << n))\nmake", "echo $((1 << n))\nmake"),
        ("echo done >&2; make 2>/dev/null", "echo done >&2; make 2>/dev/null"),
    ],
)
def test_file_contents_are_cut_out_of_a_command(command, kept):
    assert shell.without_contents(command) == kept


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        ("cargo build 2>&1 | tail", "ok\n\x1b[31merror[E0425]: no x\x1b[0m", "error[E0425]: no x"),
        ("pytest | tail -1", "== 2 failed, 9 passed ==", "== 2 failed, 9 passed =="),
        ("pytest | tail -1", "== 0 failed, 9 passed ==", ""),
        ("cat build.log | tail", "error: no x", ""),
        ("cargo build", "error: no x", ""),
    ],
)
def test_a_failure_that_a_pipe_hides_is_seen_in_the_output(command, output, error):
    (action,) = shell.command_actions(command, "", output, failed=False)
    assert (action.kind, action.error) == ("failed command" if error else "command", error)


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        ("gofmt -d .", "--- a.go\n+++ a.go\n@@ -1 +1 @@\n-err := x\n+error := x\nfailed", "failed"),
        ("cat a.py b.py", "raise error\ncat: b.py: No such file", "cat: b.py: No such file"),
        ("cat a.py && false", "total = 1", ""),
    ],
)
def test_a_failure_keeps_no_diff_and_no_text_of_a_file(command, output, error):
    (action,) = shell.command_actions(command, "", output, failed=True)
    assert action.error == error


def test_an_excerpt_has_the_first_and_the_last_complaints():
    output = "\n".join(f"step {number}\nerror: number {number}" for number in range(50_000))
    numbers = [int(line.split()[-1]) for line in shell.excerpt(output).splitlines()]
    assert numbers == [0, 1, 2, 3, 49_998, 49_999]


@pytest.mark.parametrize(
    ("command", "output", "commits"),
    [
        ("git commit -m x", "[main (root-commit) 1a2b3c4] Start\n 1 file", ["1a2b3c4 Start"]),
        ("git commit -qm \"$(cat <<'EOF'\nStart\n\nWhy\nEOF\n)\"", "", ["Start"]),
        ("git commit -m Start; true", "nothing to commit", []),
        ("cat log.txt", "[main 1a2b3c4] Start", []),
        ("cat > a.sh <<EOF\ngit commit -m Start\nEOF", "", []),
    ],
)
def test_commits(command, output, commits):
    _, *made = shell.command_actions(command, "", output, failed=False)
    assert [action.text for action in made] == commits
