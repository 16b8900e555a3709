"""Reads the conversations in a Claude.ai data export."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from memnotes.sources.fields import Item, children, kind, paragraphs, string, text_blocks, when
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.turns import say, settle, split_branch
from memnotes.text.dates import instant
from memnotes.text.safe import one_line

FORMAT = "claude-ai"


def recognises(item: Item) -> bool:
    return "chat_messages" in item or _is_manifest(item)


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    for item in items:
        if "chat_messages" in item:
            yield settle(source, partial(_conversation, item), string(item, "uuid"))
        elif _is_manifest(item):
            yield _what_to_download(item, source)


def _is_manifest(item: Item) -> bool:
    return any("export_url" in entry for entry in children(item, "data_files"))


def _what_to_download(manifest: Item, source: Source) -> Skipped:
    """Name the files to download. In a folder this is no failure, as they may lie beside it."""
    entries = children(manifest, "data_files")
    wanted = [entry for entry in entries if kind(entry, "category") == "conversations"]
    names = one_line(", ".join(string(entry, "filename") or "" for entry in wanted), 200)
    reason = (
        "it only lists the links of a Claude.ai export; in a browser that is signed in, "
        f"open the export_url of {names or 'the conversations'}, and import what it downloads"
    )
    return Skipped(source.label, reason, failed=source.named)


def _conversation(item: Item) -> Conversation:
    entries = [entry for entry in children(item, "chat_messages") if "sender" in entry]
    nodes = {string(entry, "uuid") or f"#{number}": entry for number, entry in enumerate(entries)}
    # Older exports name no parents: there, each message follows the one before.
    before = dict(zip(nodes, [None, *nodes], strict=False))
    parents = {
        key: string(node, "parent_message_uuid") or before[key] for key, node in nodes.items()
    }
    leaf = string(item, "current_leaf_message_uuid")
    if leaf not in nodes:
        inner = set(parents.values())
        leaves = [key for key in reversed(nodes) if key not in inner] or list(nodes)
        leaf = max(leaves, key=lambda key: _made_at(nodes[key]), default=None)
    kept, others = split_branch({key: _message(node) for key, node in nodes.items()}, parents, leaf)
    return Conversation(
        FORMAT,
        kept,
        string(item, "uuid"),
        string(item, "name"),
        when(item, "created_at"),
        rewound=others,
    )


def _made_at(node: Item) -> float:
    time = when(node, "created_at")
    return instant(time) if time else 0


def _message(node: Item) -> Message | None:
    # `text` mixes in reasoning and tool placeholders, so it serves only where there are no blocks.
    text = paragraphs(text_blocks(node.get("content") or node.get("text")))
    return say(kind(node, "sender"), text, when(node, "created_at"), string(node, "uuid"))
