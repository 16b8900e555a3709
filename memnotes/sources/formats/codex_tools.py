"""What Codex's tool calls did. A rollout may hold one twice: as a call, and as an event."""

from __future__ import annotations

import re
import shlex

from memnotes.model import Action
from memnotes.sources.fields import Item, child, children, kind, parsed, string, text_blocks
from memnotes.sources.work.shell import command_actions
from memnotes.sources.work.steps import NotUnderstoodError, patch_edits, required, to_do
from memnotes.vault import actions

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell_call")
_SCRIPT_FLAGS = ("-c", "-lc", "-command")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_APPLIES_PATCH = re.compile(r"\bapply_?patch\b[^\n]{0,40}?\s*\*\*\* Begin Patch")
_NOTIFICATION = "<subagent_notification>"


def arguments_of(call: Item) -> Item:
    """Read a call's arguments, which most calls hold as JSON inside a string."""
    return parsed(call.get("arguments")) or child(call, "action") or call


def event_actions(event: Item) -> list[Action]:
    """Describe a finished item, or one of the older events."""
    status = kind(event, "status")
    if kind(event) == "commandexecution" and status in ("completed", "failed"):
        failed = status == "failed" or string(event, "exit_code") not in (None, "0")
        output = string(event, "aggregated_output") or ""
        return _shell(_command_line(event), output, failed)
    if kind(event) in ("filechange", "patch_apply_end"):
        has_worked = status == "completed" or event.get("success") is True
        return _changed_files(child(event, "changes")) if has_worked else []
    if kind(event) == "plan":
        return [Action(actions.PLAN, required(event, "text"))]
    if kind(event) == "collabagenttoolcall":
        return _reports(child(event, "agents_states"))
    return []


def notified_reports(message: Item) -> list[Action]:
    """Find the final reports of sub-agents in a message that the host sent as the user's."""
    reports = []
    for text in map(str.strip, text_blocks(message.get("content"))):
        if text.startswith(_NOTIFICATION):
            notice = text.removeprefix(_NOTIFICATION).rpartition("</")[0]
            reports += _reports(parsed(notice))
    return reports


def answers_in(call: Item, result: Item) -> str:
    """Find what the user answered to the agent's questions."""
    if call.get("name") != "request_user_input":
        return ""
    answers = child(parsed(result.get("output")), "answers")
    chosen = [text_blocks(child(answers, question).get("answers")) for question in answers]
    return "\n".join(text.removeprefix("user_note: ") for texts in chosen for text in texts)


class Calls:
    """Reads one session's calls in order, because a long command ends in a later call."""

    def __init__(self) -> None:
        self._running: dict[str | None, tuple[str, list[str]]] = {}

    def actions_of(self, call: Item, result: Item) -> list[Action]:
        """Describe a call whose output has arrived."""
        name, given = string(call, "name", "type"), arguments_of(call)
        text = "\n".join(text_blocks(result.get("output")))
        if name in _SHELL_TOOLS:
            return self._command(_command_line(given), [], text)
        if name == "write_stdin" and string(given, "session_id") in self._running:
            return self._command(*self._running.pop(string(given, "session_id")), text)
        if name == "apply_patch" and _outcome(text)[0] == "0":
            return patch_edits(required(given, "input", "patch"))
        if name == "update_plan" and text.startswith("Plan updated"):
            return [to_do(children(given, "plan"))]
        if name in ("wait", "wait_agent"):
            return _reports(child(parsed(text), "status"))
        return []

    def _command(self, command: str, outputs: list[str], text: str) -> list[Action]:
        """Describe a command once it has an exit code. Until then, keep its output."""
        code, output = _outcome(text)
        outputs.append(output)
        if code is not None:
            return _shell(command, "".join(outputs), code != "0")
        if running := _STILL_RUNNING.search(text):
            self._running[running[1]] = (command, outputs)
        return []


def _outcome(text: str) -> tuple[str | None, str]:
    """Split a tool's output into its exit code and what it printed."""
    if older := parsed(text):
        return string(child(older, "metadata"), "exit_code"), string(older, "output") or ""
    if text.startswith("Success. Updated"):
        return "0", text
    header, _, output = text.partition("Output:\n")
    code = _EXIT_CODE.search(header)
    return code[1] if code else None, output


def _shell(command: str, output: str, failed: bool) -> list[Action]:
    if _APPLIES_PATCH.search(command):
        return [] if failed else patch_edits(command)
    return command_actions(command, "", output, failed=failed)


def _command_line(given: Item) -> str:
    """Give the script that a shell was asked to run, or else the program and its arguments."""
    words = text_blocks(given.get("cmd", given.get("command")))
    if not words:
        raise NotUnderstoodError
    if len(words) == 1 or (_is_shell(words[0]) and words[-2].lower() in _SCRIPT_FLAGS):
        return words[-1]
    return shlex.join(words)


def _is_shell(program: str) -> bool:
    return program.lower().removesuffix(".exe").endswith(("sh", "powershell"))


def _changed_files(changes: Item) -> list[Action]:
    edits = []
    for path in changes:
        edits.append(Action(actions.EDIT, path))
        if moved_to := string(child(changes, path), "move_path"):
            edits.append(Action(actions.EDIT, moved_to))
    return edits


def _reports(states: Item) -> list[Action]:
    """List the reports in states such as `{"completed": "its last message"}`."""
    texts = [string(child(states, agent), "completed") for agent in states]
    return [Action(actions.REPORT, text) for text in texts if text]
