"""Reads GitHub Copilot CLI's sessions, each a file of events."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from memnotes.model import Action
from memnotes.sources.fields import Item, child, children, flag, kind, string, when
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import say, settle
from memnotes.sources.work.shell import command_actions
from memnotes.sources.work.steps import CallReader, arrange, as_messages, patch_edits, required
from memnotes.vault import actions

FORMAT = "copilot"

_SHELL_STATUS = re.compile(r"<[^<>\n]*with exit code (-?\d+)>$")
_ANSWER_LEADS = ("User responded: ", "User selected: ")
_FEEDBACK = "The user rejected this tool call. User feedback: "


def recognises(item: Item) -> bool:
    return kind(item) in ("session.start", "user.message") and bool(child(item, "data"))


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    session = _Session()
    for item in items:
        # A sub-agent's events stand among its parent's.
        if not (item.get("agentId") or child(item, "data").get("parentToolCallId")):
            session.add(item)
    yield settle(source, session.conversation)


class _Session:
    def __init__(self) -> None:
        self._header = Conversation(FORMAT, (), forks_share_keys=True)
        self._folders: tuple[str, ...] = ()
        self._branch: str | None = None
        self._steps: list[Message] = []
        self._open_calls: dict[str | None, Item] = {}
        self._calls = CallReader()

    def add(self, item: Item) -> None:
        event, data = kind(item), child(item, "data")
        steps: list[Message | None] = []
        if event.startswith("session."):
            self._note_context(event, data)
        elif event == "user.message":
            steps += _prompt(item, data)
        elif event == "assistant.message":
            text = string(data, "content") or ""
            steps.append(say("assistant", text, when(item, "timestamp"), string(item, "id")))
        elif event == "tool.execution_start":
            self._open_calls[string(data, "toolCallId")] = data
        elif event == "tool.execution_complete":
            call = self._open_calls.pop(string(data, "toolCallId"), {})
            time, key = when(item, "timestamp"), string(item, "id")
            describe = partial(_actions_of, call, data)
            steps += self._calls.read(_typed_words(call, data), describe, time, key)
        for step in filter(None, steps):
            self._steps.append(replace(step, folders=self._folders, git_branch=self._branch))

    def conversation(self) -> Conversation:
        return replace(
            self._header, messages=arrange(self._steps), not_understood=self._calls.not_understood
        )

    def _note_context(self, event: str, data: Item) -> None:
        header = self._header
        if event == "session.start":
            header = replace(header, id=string(data, "sessionId"), date=when(data, "startTime"))
        elif event == "session.title_changed":
            header = replace(header, title=string(data, "title"))
        context = data if event == "session.context_changed" else child(data, "context")
        if cwd := string(context, "cwd"):
            self._folders = (cwd,)
            header = replace(header, cwd=header.cwd or cwd)
            self._branch = string(context, "branch")
        self._header = header


def _prompt(item: Item, data: Item) -> list[Message | None]:
    """Read a prompt. The host sends skills, reminders and other agents' words as prompts too."""
    text, time, key = string(data, "content") or "", when(item, "timestamp"), string(item, "id")
    origin = kind(data, "source")
    if origin.startswith("agent-"):
        return [*as_messages([Action(actions.MESSAGE, text)], time, key)]
    is_typed = origin in ("", "user") and not flag(data, "isAutopilotContinuation")
    return [say("user", text, time, key)] if is_typed else []


def _typed_words(call: Item, result: Item) -> str:
    output = string(child(result, "result"), "content") or ""
    if call.get("toolName") == "ask_user" and output.startswith(_ANSWER_LEADS):
        return output.partition(": ")[2]
    error = string(child(result, "error"), "message") or ""
    return error.removeprefix(_FEEDBACK) if error.startswith(_FEEDBACK) else ""


def _actions_of(call: Item, result: Item) -> list[Action]:
    """Describe a call. Its `success` means that the tool ran, even if a command failed."""
    name, given = call.get("toolName"), child(call, "arguments")
    output = string(child(result, "result"), "content") or ""
    if not flag(result, "success"):
        return []
    if name in ("bash", "powershell"):
        status = _SHELL_STATUS.search(output)
        failed = bool(status and status[1] != "0")
        printed = output[: status.start()] if status else output
        description = string(given, "description") or ""
        return command_actions(required(given, "command"), description, printed, failed=failed)
    if changes := children(result, "fileEdits"):
        return [Action(actions.EDIT, required(change, "path")) for change in changes]
    if name in ("edit", "create"):
        return [Action(actions.EDIT, required(given, "path"))]
    if name == "apply_patch":
        return patch_edits(string(call, "arguments") or required(given, "input", "patch"))
    if name == "task" and kind(given, "mode") != "background":
        return [Action(actions.REPORT, output)]
    return []
