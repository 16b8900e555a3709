"""Reads the conversations in a ChatGPT data export."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from memnotes.sources.fields import Item, child, flag, kind, listed, paragraphs, string, when
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.turns import say, settle, split_branch
from memnotes.text.dates import instant

FORMAT = "chatgpt"

_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】|[\ue203\ue204\ue206]")


def recognises(item: Item) -> bool:
    has_own_keys = any(key in item for key in ("current_node", "conversation_id", "create_time"))
    nodes = child(item, "mapping").values()
    has_messages = any(isinstance(node, dict) and "message" in node for node in nodes)
    return "mapping" in item and (has_own_keys or has_messages)


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    for item in filter(recognises, items):
        if flag(item, "is_do_not_remember"):
            yield Skipped(source.label, 'it is marked "do not remember"')
        else:
            yield settle(
                source, partial(_conversation, item), string(item, "conversation_id", "id")
            )


def _conversation(item: Item) -> Conversation:
    nodes = {key: node for key, node in child(item, "mapping").items() if isinstance(node, dict)}
    parents = {key: string(node, "parent") for key, node in nodes.items()}
    leaf = string(item, "current_node")
    if leaf not in nodes:
        leaves = nodes.keys() - parents.values() or nodes.keys()
        leaf = max(leaves, key=lambda key: (_made_at(nodes[key]), key), default=None)
    kept, others = split_branch({key: _message(node) for key, node in nodes.items()}, parents, leaf)
    identity = string(item, "conversation_id", "id")
    return Conversation(
        FORMAT, kept, identity, string(item, "title"), when(item, "create_time"), rewound=others
    )


def _made_at(node: Item) -> float:
    time = when(child(node, "message"), "create_time")
    return instant(time) if time else 0


def _message(node: Item) -> Message | None:
    body = child(node, "message")
    content = child(body, "content")
    if (
        kind(body, "recipient") not in ("", "all")
        or kind(content, "content_type") not in ("text", "multimodal_text")
        or flag(child(body, "metadata"), "is_visually_hidden_from_conversation")
    ):
        return None
    parts = [_part_text(part) for part in listed(content.get("parts"))]
    text = _CITATION.sub("", paragraphs(parts))
    role = kind(child(body, "author"), "role")
    return say(role, text, when(body, "create_time"), string(body, "id"))


def _part_text(part: object) -> str:
    if isinstance(part, dict) and kind(part, "content_type") == "audio_transcription":
        part = part.get("text")
    return part if isinstance(part, str) else ""
