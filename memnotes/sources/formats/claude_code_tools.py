"""What Claude Code's tool calls did, and what the user typed in answer to them."""

from __future__ import annotations

import re

from memnotes.model import Action
from memnotes.sources.fields import Item, child, children, cut_tags, flag, string, text_blocks
from memnotes.sources.work.shell import command_actions
from memnotes.sources.work.steps import required, to_do
from memnotes.vault import actions

# These are most of a session's calls, and give no action.
READING_TOOLS = ("Read", "Grep", "Glob")

_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_REJECTION = "The user doesn't want to"
_NOT_RUN = (_REJECTION, "<tool_use_error>", "Permission ", "[Request interrupted", "PreToolUse")
# The host puts this where the user's words would be, when they choose to discuss a question.
_WANTS_TO_CLARIFY = "The user wants to clarify"
_ANSWER = re.compile(r'"="(.*?)"(?=, "|\. You can now| user notes:|\.?$)', re.DOTALL)
_TASK_NUMBER = re.compile(r"#(\d+)")
_REPORT_TRAILER = re.compile(r"^agentId: \w+ \(", re.MULTILINE)
_AGENT_OUTPUT = re.compile(r"<task_type>\w*agent</task_type>.*?<output>(.*)</output>", re.DOTALL)


def output_of(result: Item) -> str:
    """Read the text of a `tool_result` block, without the host's reminders."""
    return cut_tags("\n".join(text_blocks(result.get("content"))), "system-reminder").strip()


def typed_words(call: Item, result: Item, details: Item) -> str:
    """Find what the user typed when they rejected a call or answered its questions."""
    if flag(result, "is_error"):
        output = output_of(result)
        words = output.partition("the user said:")[2].strip()
        is_typed = output.startswith(_REJECTION) and not words.startswith(_WANTS_TO_CLARIFY)
        return words if is_typed else ""
    if call.get("name") != "AskUserQuestion":
        return ""
    answers = text_blocks(list(child(details, "answers").values()))
    return "\n".join(answers or _ANSWER.findall(output_of(result)))


class Tools:
    """Reads one session's calls in order, because its task list is changed an item at a time."""

    def __init__(self) -> None:
        self._tasks: dict[str, Item] = {}
        self._tasks_made = 0

    def actions_of(self, call: Item, result: Item, details: Item) -> list[Action]:
        """Describe a finished call. `details` is the record's `toolUseResult`."""
        name, given = call.get("name"), child(call, "input")
        failed = flag(result, "is_error")
        if name in ("Bash", "PowerShell"):
            return _command(given, output_of(result), failed)
        if failed:
            return []
        if name in _EDIT_TOOLS:
            return [Action(actions.EDIT, required(given, "file_path", "notebook_path"))]
        if name == "TodoWrite":
            return [to_do(children(given, "todos"))]
        if name == "TaskCreate":
            return self._create_task(given, output_of(result))
        if name == "TaskUpdate":
            return self._update_task(given)
        if name == "ExitPlanMode":
            return [Action(actions.PLAN, string(details, "plan") or string(given, "plan") or "")]
        if name in ("Task", "Agent"):
            return _report(given, output_of(result), details)
        if name == "TaskOutput" and (report := _AGENT_OUTPUT.search(output_of(result))):
            return [Action(actions.REPORT, report[1])]
        return []

    def _create_task(self, given: Item, output: str) -> list[Action]:
        self._tasks_made += 1
        number = _TASK_NUMBER.search(output)
        task_id = number[1] if number else str(self._tasks_made)
        self._tasks[task_id] = {"subject": required(given, "subject")}
        return [to_do(self._tasks.values())]

    def _update_task(self, given: Item) -> list[Action]:
        task_id = required(given, "taskId")
        if task_id not in self._tasks:
            return []
        changes = {key: given[key] for key in ("subject", "status") if string(given, key)}
        self._tasks[task_id] = {**self._tasks[task_id], **changes}
        return [to_do(self._tasks.values())]


def _command(given: Item, output: str, failed: bool) -> list[Action]:
    if failed and output.startswith(_NOT_RUN):
        return []
    description = string(given, "description") or ""
    return command_actions(required(given, "command"), description, output, failed=failed)


def _report(given: Item, output: str, details: Item) -> list[Action]:
    """Keep a sub-agent's final report. One that runs in the background has none yet."""
    has_finished = string(details, "status") in (None, "completed")
    is_launch = output.startswith(("Async agent launched", "Spawned successfully"))
    if flag(given, "run_in_background") or is_launch or not has_finished:
        return []
    return [Action(actions.REPORT, _REPORT_TRAILER.split(output)[0])]
