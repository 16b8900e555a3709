"""Reads the output of `llm logs -n 0 --json -e`, which has one row for each model call."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from memnotes.sources.fields import Item, children, string, when
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import join_replies, say, settle

FORMAT = "llm"


def recognises(item: Item) -> bool:
    return "conversation_id" in item and ("prompt" in item or "response" in item)


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    threads: dict[str | None, list[Message | None]] = {}
    seen: set[str | None] = set()
    for row in filter(recognises, items):
        key, time = string(row, "id"), when(row, "datetime_utc")
        if key and key in seen:
            continue
        seen.add(key)
        thread = threads.setdefault(string(row, "conversation_id", "id"), [])
        thread.append(say("user", _typed_prompt(row), time, key and f"{key}:user"))
        response = string(row, "response") or ""
        thread.append(say("assistant", response, time, key and f"{key}:assistant"))
    # `conversation_name` is no title: it is the start of the first prompt, fragments and all.
    for identity, messages in threads.items():
        yield settle(
            source, partial(Conversation, FORMAT, join_replies(messages), identity), identity
        )


def _typed_prompt(row: Item) -> str:
    """Give the prompt without the fragments that `llm` put before it."""
    prompt = string(row, "prompt") or ""
    for fragment in children(row, "prompt_fragments"):
        content = string(fragment, "content")
        if content and prompt.startswith(content):
            rest = prompt.removeprefix(content)
            # A fragment ends its line. A prompt may merely open with the same word.
            if not rest.partition("\n")[0].strip():
                prompt = rest.lstrip()
    return prompt
