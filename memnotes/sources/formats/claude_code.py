"""Claude Code's session files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from memnotes.sources.fields import (
    Item,
    child,
    cut_tags,
    flag,
    kind,
    paragraphs,
    string,
    text_blocks,
    when,
)
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import join_replies, say, settle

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


@dataclass
class _Prompt:
    """A typed prompt. Every later record belongs to the nearest one above it in the parent graph."""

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
        self._said: list[tuple[Message, _Prompt | None]] = []
        self._prompts: list[_Prompt] = []
        self._prompt_of: dict[str | None, _Prompt | None] = {}
        self._prompt_under: dict[str, _Prompt] = {}

    def add(self, item: Item) -> None:
        if kind(item) in ("custom-title", "ai-title"):
            self._titles[kind(item)] = string(item, "customTitle", "aiTitle")
        uuid = string(item, "uuid")
        if flag(item, "isSidechain") or uuid in self._prompt_of:
            return
        self._cwd = self._cwd or string(item, "cwd")
        parent = string(item, "parentUuid")
        prompt = self._prompt_of.get(parent or string(item, "logicalParentUuid"))
        if message := _message(item, uuid):
            # A resumed session may open with records that still bear the id of the one before.
            self._id = string(item, "sessionId") or self._id
            if kind(item) == "user":
                prompt = self._open_prompt(parent, prompt)
            self._said.append((message, prompt))
        if uuid:
            self._prompt_of[uuid] = prompt

    def conversation(self) -> Conversation:
        for prompt in self._prompts:
            prompt.rewound = prompt.rewound or bool(prompt.parent and prompt.parent.rewound)
        return Conversation(
            FORMAT,
            join_replies(
                message for message, prompt in self._said if not (prompt and prompt.rewound)
            ),
            self._id,
            self._titles.get("custom-title") or self._titles.get("ai-title"),
            cwd=self._cwd,
            rewound=join_replies(
                message for message, prompt in self._said if prompt and prompt.rewound
            ),
            forks_share_keys=True,
        )

    def _open_prompt(self, parent: str | None, above: _Prompt | None) -> _Prompt:
        """A second prompt under one parent takes the first one back."""
        prompt = _Prompt(above)
        self._prompts.append(prompt)
        if parent:
            if parent in self._prompt_under:
                self._prompt_under[parent].rewound = True
            self._prompt_under[parent] = prompt
        return prompt


def _message(item: Item, uuid: str | None) -> Message | None:
    role, body, attachment = kind(item), child(item, "message"), child(item, "attachment")
    if role == "attachment" and _is_queued_prompt(attachment):
        role, texts = "user", text_blocks(attachment.get("prompt"))
    else:
        texts = text_blocks(body.get("content"))
    if (
        not texts
        or body.get("model") == "<synthetic>"
        or any(flag(item, name) for name in _NOT_SAID)
    ):
        return None
    if role == "user":
        texts = [cut_tags(text, *_INJECTED_TAGS).strip() for text in texts]
        texts = [text for text in texts if not text.startswith(_INJECTED_STARTS)]
    return say(role, paragraphs(texts), when(item, "timestamp"), uuid)


def _is_queued_prompt(attachment: Item) -> bool:
    is_prompt = kind(attachment) == "queued_command" and kind(attachment, "commandMode") == "prompt"
    return is_prompt and kind(child(attachment, "origin"), "kind") in ("", "human")
