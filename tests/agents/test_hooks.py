import json
import os
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from model_server import note, reading
from support import MEMNOTES, cli, files, write

from memnotes import Memory, places
from memnotes.agents import capture, hook_log, hooks
from memnotes.agents.hook_event import parse_event
from memnotes.agents.hook_log import recent_failures, record_failure
from memnotes.agents.hook_state import Window
from memnotes.index.store import Index
from memnotes.settings import save_setting
from memnotes.text.cleaning import Cleaner
from memnotes.vault.files import Vault
from memnotes.vault.lock import lock_folder

BOILER = "What is the boiler code?"
ERROR = "tides.c:3: fatal error: harbour/moorings.h: No such file or directory"


class Agent:
    """Writes a transcript as Claude Code does, and sends its events."""

    def __init__(self, home, session="s1", project="project"):
        self.session = session
        self.folder = home / project
        self.transcript = home / f"{session}.jsonl"
        self.folder.mkdir(exist_ok=True)
        self.count = 0

    def say(self, role, text, seconds=-60):
        self.count += 1
        ids = {
            "uuid": f"{self.session}-{self.count}",
            "parentUuid": f"{self.session}-{self.count - 1}",
        }
        record = {
            "type": role,
            "sessionId": self.session,
            "cwd": str(self.folder),
            "timestamp": at(seconds),
            **ids,
        }
        self.append({**record, "message": {"role": role, "content": text}})

    def use_tool(self, name, arguments, error=None):
        call = f"call-{self.count}"
        self.say("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        result = {"tool_use_id": call, "content": error or "ok", "is_error": bool(error)}
        self.say("user", [{"type": "tool_result", **result}])

    def append(self, *records):
        with self.transcript.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def payload(self, name, **fields):
        common = {
            "session_id": self.session,
            "cwd": str(self.folder),
            "transcript_path": str(self.transcript),
        }
        return json.dumps({"hook_event_name": name, **common, **fields})

    def send(self, name, **fields):
        """Send an event, and return the context that the hook gave."""
        reply = hooks.answer(self.payload(name, **fields).encode, None)
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""

    def ask(self, prompt=BOILER):
        return self.send("UserPromptSubmit", prompt=prompt)


@pytest.fixture
def agent(home):
    return Agent(home)


@pytest.fixture
def inline(monkeypatch):
    """Capture runs in this process, so that a test need not wait for it."""
    monkeypatch.setattr(hooks, "_detach", lambda event, vault: capture.capture(vault, event))
    monkeypatch.setattr(capture, "_LAG_SECONDS", (0,))


@pytest.fixture
def earlier_fix(memory, home):
    """An earlier session in the same project met ERROR, and resolved it."""
    earlier = Agent(home, "earlier")
    earlier.say("user", "Build the tide tables.")
    earlier.use_tool("Bash", {"command": "make tides"}, f"Exit code 2\n{ERROR}")
    earlier.use_tool("Bash", {"command": "git submodule update --init"})
    earlier.use_tool("Bash", {"command": "make tides"})
    earlier.say("assistant", "The moorings header is in a submodule, which was not checked out.")
    memory.ingest(earlier.transcript)


def command_event(agent, host, output, exit_code):
    """Return the name and fields of a host's event after `make tides`."""
    fields = {"tool_input": {"command": "make tides"}, "tool_use_id": f"call_{exit_code}"}
    if host == "claude-code":
        error = f"Exit code {exit_code}\n{output}"
        return "PostToolUseFailure", {**fields, "error": error, "is_interrupt": not exit_code}
    if host == "gemini":
        code = f"\nExit Code: {exit_code}" if exit_code else ""
        response = {"llmContent": f"Output: {output}{code}\nProcess Group PGID: 7"}
        return "AfterTool", {**fields, "tool_response": response, "timestamp": at(0)}
    if host == "codex":
        item = {"id": fields["tool_use_id"], "status": "failed" if exit_code else "completed"}
        agent.append({"payload": {"item": item}}, {"payload": {"call_id": item["id"]}})
    return "PostToolUse", {**fields, "tool_response": output}


def at(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def stored(memory):
    return "\n".join(note.text for note in memory.notes(type="transcript"))


def run_and_list_imports(arguments, payload):
    command = [sys.executable, "-X", "importtime", *MEMNOTES[1:], *arguments]
    done = subprocess.run(command, input=payload, capture_output=True, encoding="utf-8", check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def eventually(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail(f"it never happened; the log has {recent_failures()}")


@pytest.mark.parametrize("name", ["UserPromptSubmit", "BeforeAgent"])
def test_a_prompt_is_answered_in_the_hosts_form(memory, agent, name):
    memory.add("The boiler code is 4711.")
    reply = json.loads(cli("hook", input=agent.payload(name, prompt=BOILER)).stdout)
    assert reply == {
        "hookSpecificOutput": {
            "hookEventName": name,
            "additionalContext": memory.context(BOILER).text,
        }
    }


def test_nothing_is_given_twice_until_the_window_is_emptied(memory, agent, home):
    memory.add("I'm allergic to sesame.", pin=True)
    memory.add("The boiler code is 4711.")
    before = files(memory.path)
    assert "sesame" in agent.send("SessionStart", source="startup")
    first = agent.ask()
    assert "4711" in first and "sesame" not in first
    assert agent.ask() == agent.send("SessionStart", source="resume", transcript_path=None) == ""
    assert "4711" in Agent(home, "s2").ask()
    for source in ("compact", "clear"):
        assert "sesame" in agent.send("SessionStart", source=source)
        assert agent.ask() == first
    assert "sesame" in agent.send(
        "SessionStart", source="resume", transcript_path=None, timestamp=at(0)
    )
    kept = b"".join(files(home / os.path.dirname(Window(str(memory.path), "s1").folder)).values())
    assert kept and b"sesame" not in kept and b"boiler" not in kept
    assert files(memory.path) == before


def test_a_session_starts_with_its_own_projects_last_work(earlier_fix, agent, home):
    assert "Build the tide tables" in agent.send("SessionStart", source="startup")
    assert Agent(home, "s2", "other").send("SessionStart", source="startup") == ""


def test_a_prompt_that_only_steers_gets_nothing(earlier_fix, agent):
    for prompt in ("yes do option 1", "ok, go ahead and build it", "try again"):
        assert agent.ask(prompt) == ""
    assert "submodule" in agent.ask("moorings header missing")


@pytest.mark.parametrize("has_start_event", [True, False])
def test_a_standing_instruction_is_given_once(memory, agent, has_start_event):
    memory.add("From now on, always answer in metric units.")
    given = [agent.send("SessionStart", source="startup")] if has_start_event else []
    given += map(agent.ask, ["How far away is the moon?", "Which units do I want?", "yes"])
    assert "".join(given).count("metric") == 1


def test_own_turns_are_recalled_only_once_compacted_away(memory, agent, inline):
    agent.say("user", "Look up the boiler code.")
    agent.say("assistant", "The boiler code is 4711.")
    agent.send("Stop")
    assert agent.ask() == ""
    agent.send("PreCompact", trigger="auto")
    agent.say("user", "And the spare boiler code?", seconds=5)
    agent.say("assistant", "The spare boiler code is 9000.", seconds=5)
    agent.send("Stop")
    recalled = agent.ask()
    assert "4711" in recalled and "9000" not in recalled


def test_gemini_empties_the_window_only_when_it_really_compressed(memory, agent, inline):
    def message(kind, text, seconds):
        return {"id": text, "type": kind, "content": [{"text": text}], "timestamp": at(seconds)}

    memory.add("Always answer in metric units.", pin=True)
    agent.append(
        {"sessionId": "s1", "startTime": at(-90)},
        message("user", "Hi", -80),
        message("gemini", "Hey", -80),
    )
    assert "metric" in agent.send("SessionStart", source="startup")
    agent.send("PreCompress", trigger="auto")
    assert "Hey" in stored(memory)
    assert agent.send("BeforeAgent", prompt="Zebra?") == ""
    canned = "Got it. Thanks for the additional context!"
    agent.append(
        message("user", "<state_snapshot>x</state_snapshot>", -9), message("gemini", canned, -9)
    )
    agent.send("AfterAgent")
    assert "metric" in agent.send("BeforeAgent", prompt="Zebra?")
    agent.send("AfterAgent")
    assert agent.send("BeforeAgent", prompt="Zebra?") == ""


def test_the_briefing_that_gemini_puts_before_a_prompt_is_not_the_query(memory, agent):
    memory.add("The boiler code is 4711.")
    assert (
        agent.send("BeforeAgent", prompt=f"<hook_context>{BOILER}</hook_context>\n\nZebra?") == ""
    )


@pytest.mark.parametrize("host", ["claude-code", "codex", "codex in legacy mode", "gemini"])
def test_a_known_failure_gets_its_fix_once_and_only_in_its_project(earlier_fix, agent, home, host):
    def after(agent, output):
        name, fields = command_event(agent, host, output, 2)
        return agent.send(name, **fields)

    assert after(agent, "error: the disk quota is exceeded") == ""
    assert after(Agent(home, "s2", "other"), ERROR) == ""
    assert "git submodule update --init" in after(agent, ERROR)
    assert after(agent, ERROR) == ""
    assert recent_failures() == []


@pytest.mark.parametrize("host", ["claude-code", "codex", "codex in legacy mode", "gemini"])
def test_a_success_is_left_before_anything_heavy_is_imported(earlier_fix, agent, host):
    def run(output, exit_code):
        name, fields = command_event(agent, host, output, exit_code)
        return run_and_list_imports(["hook"], agent.payload(name, **fields))

    # Only the status tells this from a failure, except where the hook is given none.
    reply, imported = run("All built." if "legacy" in host else ERROR, 0)
    assert reply == ""
    assert not imported & {"click", "json", "memnotes.memory"}
    reply, imported = run(ERROR, 2)
    assert "submodule" in reply and "memnotes.memory" in imported


def test_a_sub_agent_has_a_window_of_its_own(memory, agent):
    memory.add("The boiler code is 4711.")
    for _ in range(2):
        assert "4711" in agent.send("UserPromptSubmit", prompt=BOILER, agent_id="a1")
        assert agent.send("UserPromptSubmit", prompt=BOILER, agent_id="a1") == ""
        agent.send("PreCompact", agent_id="a1")
    assert "4711" in agent.ask()
    agent.send("PreCompact", agent_id="a1")
    assert agent.ask() == ""


def test_gemini_is_told_what_its_entities_stand_for(memory, agent):
    memory.add("The boiler code is 4711.")
    memory.add("Dump the tides with: tides < in.csv > out.csv", type="procedure")
    assert "&lt;" not in agent.send("BeforeAgent", prompt=BOILER, timestamp=at(0))
    text = agent.send("BeforeAgent", prompt="How do I dump the tides?", timestamp=at(0))
    assert "tides < in.csv" in text and "&lt; and &gt; stand for" in text
    assert Cleaner().text(text.replace("<", "&lt;").replace(">", "&gt;")) == ""


def test_it_answers_and_captures_when_the_cache_cannot_be_written(
    memory, agent, home, inline, monkeypatch
):
    memory.add("I'm allergic to sesame.", pin=True)
    memory.add("The boiler code is 4711.")
    (home / "file").touch()
    monkeypatch.setenv("MEMNOTES_CACHE", str(home / "file/cache"))
    assert "sesame" in agent.send("SessionStart", source="startup")
    assert "sesame" in agent.send("SessionStart", source="compact")
    assert "4711" in agent.ask()
    agent.say("user", "Paint the boat.")
    agent.send("SessionEnd")
    assert "Paint the boat." in stored(memory)


def test_the_project_is_the_payloads_folder_and_no_vault_is_found_upward(memory, home):
    cloned = Memory.init(home / "cloned")
    cloned.add("The boiler code is planted.")
    Memory(memory.path, project=cloned.path).add("The boiler code is 4711.")
    Memory(memory.path, project="other").add("The boiler code is 9000.")
    payload = Agent(home, project="cloned").payload("UserPromptSubmit", prompt=BOILER)
    reply = cli("hook", input=payload, cwd=cloned.path).stdout
    assert "4711" in reply and "planted" not in reply and "9000" not in reply


def test_sizes_stay_within_the_budget_and_the_hosts_limit(memory, agent, home):
    for number in range(60):
        write(memory, f"core/n{number}.md", f"Boiler code {number}: {'пароль котла ' * 38}")
    assert 0 < len(agent.ask()) < 600 * 4.5
    save_setting("hook_budget", 50_000)
    text = Agent(home, "s2").ask()
    assert hooks.MAX_BYTES / 2 < len(text.encode()) <= hooks.MAX_BYTES and text.endswith(
        "</memnotes>\n"
    )


@pytest.mark.parametrize(
    "data", [b"", b"\xff\x00", b"[]", b"[" * 100_000, b'{"hook_event_name": ["private"]}']
)
def test_garbage_is_logged_without_being_quoted(memory, data):
    assert hooks.answer(lambda: data, None, "codex") == ""
    (failure,) = recent_failures()
    assert (
        "codex hook: standard input was not a JSON object" in failure and "private" not in failure
    )


def test_unknown_events_and_odd_fields_are_no_failure(memory, agent):
    assert agent.send("PreToolUse") == agent.send("Stop", transcript_path=None) == ""
    assert agent.send("UserPromptSubmit", prompt=7, cwd=[], session_id="../\ud800") == ""
    assert recent_failures() == []


def test_it_exits_0_in_silence_with_bad_flags_or_no_vault(agent):
    payload = agent.payload("UserPromptSubmit", prompt=BOILER)
    for arguments in (["hook", "--bogus"], ["hook"], ["--vault", "gone", "hook"]):
        done = cli(*arguments, input=payload)
        assert done.stdout + done.stderr == ""
    flag, none, gone = recent_failures()
    assert "--bogus" in flag and "there is no vault yet" in none and "gone" in gone


def test_a_vault_that_was_moved_is_reported_as_gone(agent, home):
    cli("init", home / "notes")
    (home / "notes").rename(home / "moved")
    cli("hook", input=agent.payload("UserPromptSubmit", prompt=BOILER))
    (failure,) = recent_failures()
    assert f"the vault at {home / 'notes'} is gone" in failure


def test_the_switch_and_excluded_folders_turn_it_off(memory, agent, home, inline, monkeypatch):
    memory.add("The boiler code is 4711.")
    agent.say("user", "I live in Lisbon.")
    with monkeypatch.context() as patch:
        patch.setenv("MEMNOTES_OFF", "1")
        assert agent.ask() == agent.send("Stop") == ""
    save_setting("exclude", ["~/project"])
    assert Agent(home, project="project/below").ask() == agent.send("Stop") == ""
    agent.send("Stop", cwd=str(home))
    assert stored(memory) == ""
    assert "4711" in Agent(home, project="project-two").ask()


def test_the_prompt_path_imports_only_json_and_itself_beyond_context(memory, agent):
    def imports(*arguments):
        payload = agent.payload("BeforeAgent", prompt=BOILER)
        output, imported = run_and_list_imports(arguments, payload)
        assert "4711" in output
        return imported

    os.utime(memory.path / memory.add("The boiler code is 4711.").path, (1e9, 1e9))
    context = imports("context", BOILER)
    more = imports("hook") - context
    assert [name for name in more if "json" not in name and "agents" not in name] == []


def test_a_slow_recall_gives_way_and_is_finished_in_the_background(memory, agent, monkeypatch):
    memory.add("The boiler code is 4711.")
    started = []
    with monkeypatch.context() as patch, lock_folder(Index(Vault(memory.path)).folder):
        patch.setattr(hooks, "RECALL_SECONDS", 0.05)
        patch.setattr(hooks, "_detach", lambda event, vault: started.append(event.transcript))
        assert agent.ask() == ""
    assert started == [""] and "updated in the background" in recent_failures()[0]
    assert "4711" in agent.ask()


def test_the_hook_returns_while_capture_waits_and_no_turn_is_lost_or_doubled(memory, agent):
    (agent.folder / "memnotes.py").write_text(
        "raise SystemExit('a repository must not supply code')", encoding="utf-8"
    )
    program = [sys.executable, "-P", *MEMNOTES[1:], "hook"]
    with lock_folder(Window(str(memory.path), agent.session).make()):
        for number in range(3):
            agent.say("user", f"Question {number}")
            agent.say("assistant", f"Answer {number}")
            payload = agent.payload("Stop", last_assistant_message=f"Answer {number}").encode()
            done = subprocess.run(
                program, input=payload, capture_output=True, cwd=agent.folder, timeout=60
            )
            assert (done.returncode, done.stdout) == (0, b"")
        assert stored(memory) == ""
    eventually(lambda: memory.notes(type="session"))
    assert [stored(memory).count(f"Answer {number}") for number in range(3)] == [1, 1, 1]
    assert memory.notes(type="transcript")[0].project == str(agent.folder)


def test_capture_waits_for_a_transcript_that_lags(memory, agent, monkeypatch):
    monkeypatch.setattr(capture, "_LAG_SECONDS", (0, 60))
    agent.say("user", "Which unit?")
    event = parse_event(agent.payload("Stop", last_assistant_message="Metres.").encode())
    worker = threading.Thread(target=capture.capture, args=(str(memory.path), event))
    worker.start()
    eventually(lambda: "Which unit?" in stored(memory))
    agent.say("assistant", "Metres.")
    worker.join()
    assert "Metres." in stored(memory)


def test_a_model_is_called_only_at_compaction_and_at_the_end(
    memory, agent, inline, server, monkeypatch
):
    monkeypatch.setenv("MEMNOTES_LLM", "anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    server.answer(reading(note("The user owns a sailing boat.", "t1")))
    calls = []
    for name in ("Stop", "PreCompress", "PreCompact", "Stop", "SessionEnd"):
        agent.say("user", f"The sailing boat needs paint, said before {name}.")
        agent.say("assistant", "Indeed.")
        agent.send(name, trigger="auto")
        calls.append(len(server.requests))
    assert calls == [0, 0, 1, 1, 2]
    assert "The user owns a sailing boat." in [fact.text for fact in memory.notes(type="fact")]


def test_a_model_that_fails_costs_no_turn_and_is_logged(memory, agent, inline, monkeypatch):
    monkeypatch.setenv("MEMNOTES_LLM", "command")
    save_setting("command", "no-such-model")
    agent.say("user", "I live in Lisbon.")
    agent.send("SessionEnd")
    assert [fact.text for fact in memory.notes(type="fact")] == ["I live in Lisbon."]
    assert "no-such-model" in recent_failures()[0]


def test_only_a_conversation_is_captured(memory, agent, home, inline):
    agent.send("SessionEnd")
    assert recent_failures() == []
    (home / "diary.md").write_text("# Diary\n\nA private page.", encoding="utf-8")
    agent.send("SessionEnd", transcript_path=str(home / "diary.md"))
    agent.send("SessionEnd", transcript_path=str(home))
    assert memory.notes() == [] and len(recent_failures()) == 2


def test_old_conversations_are_pruned(memory, agent, inline):
    old, recent = (Window(str(memory.path), name).make() for name in ("old", "recent"))
    os.utime(old, (0, 0))
    agent.send("SessionEnd")
    assert (os.path.exists(old), os.path.exists(recent)) == (False, True)


def test_the_log_is_bounded_recent_and_free_of_prompts_and_secrets():
    os.makedirs(places.cache_root())
    with open(hook_log.log_file(), "w", encoding="utf-8") as log:
        log.write("2020-01-01 00:00:00 Stop: long ago\n")
    assert recent_failures() == []
    for number in range(60):
        record_failure("Stop", f"failure {number} " + "x " * 1000)
    for _ in range(2):
        record_failure("Stop", ValueError("my private prompt"))
    record_failure("Stop", "refused ghp_" + "a1B2c3" * 6)
    failures = recent_failures()
    assert len(failures) == 50 and max(map(len, failures)) <= 420
    assert (
        "failure 59" in failures[-3] and "ValueError" in failures[-2] and "refused" in failures[-1]
    )
    assert "private" not in failures[-2] and "a1B2c3" not in failures[-1]
