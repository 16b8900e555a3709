"""Reads the saved output of mem0's `get_all()`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from memnotes.sources.fields import Item, digest, string, tags, when
from memnotes.sources.records import ForeignMemory, Record, Skipped
from memnotes.sources.source import Source

FORMAT = "mem0"


def recognises(item: Item) -> bool:
    return isinstance(item.get("memory"), str) and any(
        key in item for key in ("id", "user_id", "created_at", "hash")
    )


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    memories = [_memory(item) for item in items if "memory" in item or "id" in item]
    is_shared = len({memory.user for memory in memories if memory.user}) > 1
    for memory in memories:
        if not memory.text:
            yield Skipped(source.label, "the memory has no text")
        else:
            yield memory if is_shared else replace(memory, user=None, agent=None)


def _memory(item: Item) -> ForeignMemory:
    text, user = string(item, "memory") or "", string(item, "user_id")
    return ForeignMemory(
        FORMAT,
        string(item, "id") or digest(f"{user}\n{text}"),
        text,
        date=when(item, "created_at", "updated_at"),
        tags=tags(item.get("categories")),
        expires=when(item, "expiration_date"),
        user=user,
        # With both scopes, a user would have to name the agent to see their own memory.
        agent=None if user else string(item, "agent_id"),
    )
