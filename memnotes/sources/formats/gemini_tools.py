"""What Gemini CLI's tool calls did, and what the user typed in answer to them."""

from __future__ import annotations

import re

from memnotes.model import Action
from memnotes.sources.fields import Item, child, children, kind, parsed, string, text_blocks
from memnotes.sources.work.shell import command_actions
from memnotes.sources.work.steps import required, to_do
from memnotes.vault import actions

_EXIT_CODE = re.compile(r"^Exit Code: (-?\d+)$", re.MULTILINE)
# The lines that the host puts around what a command printed.
_WRAPPING = re.compile(
    r"^(?:</?untrusted_context>|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*"
    r"|(?:Error|Stderr|Stdout|Output): \((?:none|empty)\))$",
    re.MULTILINE,
)
_OUTPUT_START = re.compile(r"^(?:Output|Stdout): ", re.MULTILINE)
_FEEDBACK = "Plan rejected. User feedback:"


def typed_words(call: Item) -> str:
    """Find what the user typed when they answered questions or turned a plan down."""
    if call.get("name") == "ask_user":
        answers = child(parsed(_output(call)), "answers")
        return "\n".join(text_blocks(list(answers.values())))
    if call.get("name") == "exit_plan_mode":
        return _output(call).partition(_FEEDBACK)[2].partition("\n\nThe plan is stored at:")[0]
    return ""


def actions_of(call: Item) -> list[Action]:
    """Describe a call. One that was cancelled, or has not ended, did nothing."""
    name, given, status = call.get("name"), child(call, "args"), kind(call, "status")
    if name == "run_shell_command" and status in ("success", "error"):
        return _command(given, _output(call), status)
    if status != "success":
        return []
    if name in ("replace", "write_file"):
        path = string(child(call, "resultDisplay"), "filePath") or required(given, "file_path")
        return [Action(actions.EDIT, path)]
    if name == "write_todos":
        return [to_do(children(given, "todos"))]
    if name == "invoke_agent":
        return _report(_output(call))
    return []


def _output(call: Item) -> str:
    responses = [
        child(child(part, "functionResponse"), "response") for part in children(call, "result")
    ]
    return "\n".join(string(response, "output", "error") or "" for response in responses)


def _command(given: Item, text: str, status: str) -> list[Action]:
    """Describe a command by its exit code, as a failed one has the status "success" too."""
    codes = _EXIT_CODE.findall(text)
    if status == "error" and not codes:
        return []
    failed = bool(codes) and codes[-1] != "0"
    output = _OUTPUT_START.split(_WRAPPING.sub("", text), maxsplit=1)[-1]
    description = string(given, "description") or ""
    return command_actions(required(given, "command"), description, output, failed=failed)


def _report(text: str) -> list[Action]:
    header, _, result = text.partition("\nResult:\n")
    if "Termination Reason: GOAL" not in header:
        return []
    return [Action(actions.REPORT, string(parsed(result), "response") or result)]
