"""Reads Claude Code's session files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from memnotes.model import ACTION_ROLE, Action
from memnotes.sources.fields import (
    Item,
    child,
    children,
    cut_tags,
    flag,
    kind,
    paragraphs,
    string,
    text_blocks,
    when,
)
from memnotes.sources.formats.claude_code_tools import READING_TOOLS, Tools, typed_words
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import say, settle
from memnotes.sources.work.steps import CallReader, arrange, as_messages, slash_command
from memnotes.vault import actions

FORMAT = "claude-code"

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_INJECTED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection")
_INJECTED_STARTS = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "Caveat: The messages below",
    "[Request interrupted by user",
)
_BOOKKEEPING = (
    "custom-title",
    "ai-title",
    "file-history-snapshot",
    "queue-operation",
    "last-prompt",
)
_PLAN_LEAD = "Implement the following plan:"
_PLAN_TRAILER = "If you need specific details from before exiting plan mode"
_TEAMMATE_TAG = re.compile(r"</?teammate-message\b[^<>]*>")


@dataclass
class _Prompt:
    """A typed prompt. A record belongs to the nearest prompt above it in the parent graph."""

    parent: _Prompt | None
    rewound: bool = False


def recognises(item: Item) -> bool:
    if kind(item) in ("user", "assistant"):
        return bool(child(item, "message")) and ("uuid" in item or "sessionId" in item)
    return "parentUuid" in item or "leafUuid" in item or kind(item) in _BOOKKEEPING


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    session = _Session()
    for item in items:
        session.add(item)
    yield settle(source, session.conversation)


class _Session:
    def __init__(self) -> None:
        self._id: str | None = None
        self._cwd: str | None = None
        self._titles: dict[str, str | None] = {}
        self._steps: list[tuple[Message, _Prompt | None]] = []
        self._prompts: list[_Prompt] = []
        self._prompt_of: dict[str | None, _Prompt | None] = {}
        self._prompt_under: dict[str, _Prompt] = {}
        self._tools = Tools()
        self._open_calls: dict[str | None, Item] = {}
        self._unanswered_command: Message | None = None
        self._calls = CallReader()
        self._folders_passed: dict[str, None] = {}

    def add(self, item: Item) -> None:
        record_type = kind(item)
        if record_type in ("custom-title", "ai-title"):
            self._titles[record_type] = string(item, "customTitle", "aiTitle")
        uuid = string(item, "uuid")
        if flag(item, "isSidechain") or uuid in self._prompt_of:
            return
        cwd = string(item, "cwd")
        self._cwd = self._cwd or cwd
        parent = string(item, "parentUuid")
        prompt = self._prompt_of.get(parent or string(item, "logicalParentUuid"))
        steps = self._tool_steps(item)
        message = _message(item, uuid)
        if message:
            # A resumed session may open with records that still bear the id of the one before.
            self._id = string(item, "sessionId") or self._id
            if record_type == "user" and (message.role == "user" or message.sent_as):
                prompt = self._open_prompt(parent, prompt)
                self._unanswered_command = None
            steps.append(message)
        elif record_type == "user" and (command := _slash_command(item, uuid)):
            steps += self._hold_or_keep(command, item)
        if self._unanswered_command and any(not step.is_aside for step in steps):
            steps.insert(0, self._unanswered_command)
            self._unanswered_command = None
        self._steps += [(self._placed(step, item), prompt) for step in steps]
        if cwd and not steps:
            self._folders_passed[cwd] = None
        if uuid:
            self._prompt_of[uuid] = prompt

    def conversation(self) -> Conversation:
        for prompt in self._prompts:
            prompt.rewound = prompt.rewound or bool(prompt.parent and prompt.parent.rewound)
        kept: list[Message] = []
        rewound: list[Message] = []
        for step, above in self._steps:
            (rewound if above and above.rewound else kept).append(step)
        return Conversation(
            FORMAT,
            arrange(kept),
            self._id,
            self._titles.get("custom-title") or self._titles.get("ai-title"),
            cwd=self._cwd,
            rewound=arrange(rewound),
            forks_share_keys=True,
            not_understood=self._calls.not_understood,
        )

    def _open_prompt(self, parent: str | None, above: _Prompt | None) -> _Prompt:
        """Start a prompt. If its parent already has one, the user has taken that one back."""
        prompt = _Prompt(above)
        self._prompts.append(prompt)
        if parent:
            if parent in self._prompt_under:
                self._prompt_under[parent].rewound = True
            self._prompt_under[parent] = prompt
        return prompt

    def _hold_or_keep(self, command: Message, item: Item) -> list[Message]:
        """Keep a slash command with words. Hold one like `/review 12` until it is answered."""
        self._unanswered_command = None
        if "\n" in command.text:
            return [command]
        # The host's own commands, such as /model, open with their name instead.
        if _text_of(item).startswith("<command-message>"):
            self._unanswered_command = command
        return []

    def _tool_steps(self, item: Item) -> list[Message]:
        """Note a record's calls, and describe those whose results it brings."""
        steps = []
        for block in children(child(item, "message"), "content"):
            if block.get("type") == "tool_use":
                self._open_calls[string(block, "id")] = block
            elif block.get("type") == "tool_result":
                steps += self._result_steps(item, block)
        return steps

    def _result_steps(self, item: Item, result: Item) -> list[Message]:
        key = string(result, "tool_use_id")
        call, details = self._open_calls.pop(key, {}), child(item, "toolUseResult")
        if call.get("name") in READING_TOOLS and not flag(result, "is_error"):
            return []
        describe = partial(self._tools.actions_of, call, result, details)
        words = typed_words(call, result, details)
        return self._calls.read(words, describe, when(item, "timestamp"), key)

    def _placed(self, step: Message, item: Item) -> Message:
        """Give a step its branch, and every folder that the agent was in since the last step."""
        passed = self._folders_passed if step.role != "user" else {}
        self._folders_passed = {}
        folders = tuple(dict.fromkeys(filter(None, (string(item, "cwd"), *passed))))
        return replace(step, folders=folders, git_branch=string(item, "gitBranch"))


def _message(item: Item, uuid: str | None) -> Message | None:
    role, body, attachment = kind(item), child(item, "message"), child(item, "attachment")
    is_queued = role == "attachment" and _is_queued_prompt(attachment)
    if is_queued:
        role, texts = "user", text_blocks(attachment.get("prompt"))
    else:
        texts = text_blocks(body.get("content"))
    if not texts or body.get("model") == "<synthetic>":
        return None
    if any(flag(item, name) for name in _NOT_SAID):
        return None
    if role == "user":
        texts = [cut_tags(text, *_INJECTED_TAGS).strip() for text in texts]
        texts = [text for text in texts if not text.startswith(_INJECTED_STARTS)]
    message = say(role, paragraphs(texts), when(item, "timestamp"), uuid)
    if not message or message.role != "user":
        return message
    action = _words_of_others(message.text, attachment if is_queued else item)
    if not action:
        return message
    if is_queued and not _is_human(attachment):
        return next(iter(as_messages([action], message.time, uuid)), None)
    text = action.text.strip() or message.text
    return replace(message, role=ACTION_ROLE, name=action.kind, text=text, sent_as=message.text)


def _words_of_others(text: str, record: Item) -> Action | None:
    """Recognise a prompt that the user did not write: an accepted plan, or an agent's message."""
    if text.startswith(_PLAN_LEAD):
        plan = text.removeprefix(_PLAN_LEAD).partition(_PLAN_TRAILER)[0]
        return Action(actions.PLAN, plan)
    if plan_content := string(record, "planContent"):
        return Action(actions.PLAN, plan_content)
    has_block = text.startswith("<teammate-message") or "\n<teammate-message" in text
    if has_block or not _is_human(record):
        return Action(actions.MESSAGE, _TEAMMATE_TAG.sub("", text))
    return None


def _slash_command(item: Item, uuid: str | None) -> Message | None:
    text = _text_of(item)
    if not text.startswith("<command-"):
        return None
    if not _is_human(item) or any(flag(item, name) for name in _NOT_SAID):
        return None
    name, arguments = _inside(text, "command-name"), _inside(text, "command-args")
    return slash_command(name, arguments, when(item, "timestamp"), uuid) if name else None


def _text_of(item: Item) -> str:
    return "".join(text_blocks(child(item, "message").get("content"))).lstrip()


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _is_queued_prompt(attachment: Item) -> bool:
    return kind(attachment) == "queued_command" and kind(attachment, "commandMode") == "prompt"


def _is_human(record: Item) -> bool:
    return (kind(child(record, "origin"), "kind") or kind(record, "origin")) in ("", "human")
