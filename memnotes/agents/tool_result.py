"""Telling from a hook event whether the agent's command failed.

Codex and Gemini CLI run the hook after every command, and it should leave a success as fast as
Python starts. So this module imports neither `json` nor `re`.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CLAUDE_FAILURE, CODEX_RESULT, GEMINI_RESULT = "PostToolUseFailure", "PostToolUse", "AfterTool"
TOOL_EVENTS = (CLAUDE_FAILURE, CODEX_RESULT, GEMINI_RESULT)

# How much of the end of Codex's transcript is searched for the command's record.
_TAIL_BYTES = 2_000_000
_SIGNS_OF_FAILURE = ("error", "fail", "fatal", "panic", "denied", "cannot", "not found", "no such")


class _ScannerOptions:
    strict = False
    object_hook = object_pairs_hook = None
    parse_int = parse_float = parse_constant = float


def read_object(data: bytes) -> "dict[str, Any]":
    """Parse a JSON object with the C scanner behind `json`. Anything else gives an empty one."""
    try:
        from _json import make_scanner

        scan = make_scanner(_ScannerOptions)  # type: ignore[arg-type]
        value, _ = scan(data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)
    except Exception:  # noqa: BLE001  Without `json` loaded, its errors are of no fixed kind.
        return {}
    return value if isinstance(value, dict) else {}


def error_of(event: "dict[str, Any]") -> str:
    """Return what a failed command printed, or nothing for a success or an interruption."""
    name = event.get("hook_event_name")
    if name == CLAUDE_FAILURE:
        return "" if event.get("is_interrupt") else text_at(event, "error")
    if name == CODEX_RESULT:
        return _codex_error(event)
    if name == GEMINI_RESULT:
        return _gemini_error(event)
    return ""


def text_at(value: object, *keys: str) -> str:
    """Return the text under nested keys, or nothing if something else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def _gemini_error(event: "dict[str, Any]") -> str:
    """Read the `Exit Code` line, since Gemini CLI sets `error` only if a command could not run."""
    report = text_at(event, "tool_response", "llmContent")
    output, has_code, code = report.rpartition("\nExit Code: ")
    if has_code and code[:1].isdigit() and code[0] != "0":
        return output.partition("Output: ")[2] or output
    return text_at(event, "tool_response", "error", "message")


def _codex_error(event: "dict[str, Any]") -> str:
    """Take the status from the transcript, since the event has only the output."""
    output = text_at(event, "tool_response")
    status = _codex_status(text_at(event, "transcript_path"), text_at(event, "tool_use_id"))
    if status:
        return output if status == "failed" else ""
    # A transcript in Codex's legacy mode gets the status only after the hook has run.
    lowered = output.lower()
    return output if any(sign in lowered for sign in _SIGNS_OF_FAILURE) else ""


def _codex_status(transcript: str, call_id: str) -> str:
    if not (call_id and os.path.isfile(transcript)):
        return ""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
            tail = file.read()
    except OSError:
        return ""
    end = len(tail)
    while (found := tail.rfind(f'"{call_id}"'.encode(errors="replace"), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, found) + 1
        record = read_object(tail[end:].partition(b"\n")[0])
        if text_at(record, "payload", "item", "id") == call_id:
            return text_at(record, "payload", "item", "status")
    return ""
