"""Lists every format. A new one needs a module in `formats/` with `recognises` and `read`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from memnotes.sources.fields import Item
from memnotes.sources.formats import (
    aider,
    basic_memory,
    chatgpt,
    claude_ai,
    claude_code,
    claude_memory,
    codex,
    copilot,
    documents,
    gemini,
    labelled,
    llm_logs,
    mem0,
    messages,
    opencode,
    pdf,
)
from memnotes.sources.records import Record
from memnotes.sources.source import Source


class JsonReader(NamedTuple):
    """A JSON format. `read` gets the file's objects, from the first that is recognised."""

    recognises: Callable[[Item], bool]
    read: Callable[[Iterator[Item], Source], Iterator[Record]]


class FileReader(NamedTuple):
    """Any other format. `recognises` may look only at the opening of the source."""

    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Record]]


# Within a table the first match wins, so the looser formats come last.
JSON_READERS = {
    claude_code.FORMAT: JsonReader(claude_code.recognises, claude_code.read),
    codex.FORMAT: JsonReader(codex.recognises, codex.read),
    gemini.FORMAT: JsonReader(gemini.recognises, gemini.read),
    copilot.FORMAT: JsonReader(copilot.recognises, copilot.read),
    chatgpt.FORMAT: JsonReader(chatgpt.recognises, chatgpt.read),
    claude_ai.FORMAT: JsonReader(claude_ai.recognises, claude_ai.read),
    llm_logs.FORMAT: JsonReader(llm_logs.recognises, llm_logs.read),
    mem0.FORMAT: JsonReader(mem0.recognises, mem0.read),
    messages.FORMAT: JsonReader(messages.recognises, messages.read),
}
BINARY_READERS = {
    opencode.FORMAT: FileReader(opencode.recognises, opencode.read),
    pdf.FORMAT: FileReader(pdf.recognises, pdf.read),
}
TEXT_READERS = {
    aider.FORMAT: FileReader(aider.recognises, aider.read),
    claude_memory.FORMAT: FileReader(claude_memory.recognises, claude_memory.read),
    basic_memory.FORMAT: FileReader(basic_memory.recognises, basic_memory.read),
    labelled.FORMAT: FileReader(labelled.recognises, labelled.read),
    documents.MARKDOWN: FileReader(documents.is_markdown, documents.read_markdown),
    documents.TEXT: FileReader(documents.is_text, documents.read_text),
}
