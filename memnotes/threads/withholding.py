"""Keeping what was forgotten out of a thread's messages, and so out of its window and its summary."""

from __future__ import annotations

from collections.abc import Sequence

from memnotes.llm import shapes
from memnotes.model import SPOKEN_ROLES, STATEMENT_TYPES, Turn
from memnotes.notes.traces import FactWords, Traces
from memnotes.notes.view import View
from memnotes.recall.listing import WITHHELD_TEXT
from memnotes.threads.storage import messages_of, rewritten
from memnotes.threads.window import StoredMessage


class Withholding:
    """What one conversation must hold back, as of one look at the index."""

    def __init__(self, view: View, conversation: str) -> None:
        self._traces, purged = Traces(view).withheld_in(conversation)
        self._sources = purged.union(*(trace.turns for trace in self._traces))
        # A tool may have fetched a note from any conversation.
        notes = view.notes(*STATEMENT_TYPES, "core", forgotten_too=True)
        self._words_of_facts = [FactWords(view.text(note)) for note in notes if note.forgotten]

    def messages(self, turns: Sequence[Turn]) -> list[StoredMessage]:
        """The exchange under way is spared mere echoes: someone who brings a matter up again means to."""
        asks = [
            number for number, turn in enumerate(turns) if turn.role == "user" and not turn.is_json
        ]
        latest = (
            {turn.id for turn in turns[asks[-1] :]}
            if asks and turns[asks[-1]].id not in self._sources
            else set()
        )
        found = messages_of([self._spoken(turn, turn.id in latest) for turn in turns])
        found = [said if latest.issuperset(said.turns) else self._tools(said) for said in found]
        return [said for said in found if said.message.get("content") != []]

    def _spoken(self, turn: Turn, spared: bool) -> Turn:
        if turn.id in self._sources:
            return turn._replace(text=WITHHELD_TEXT)
        if spared or turn.is_json or turn.role not in SPOKEN_ROLES or not self._traces:
            return turn
        text = turn.text
        for trace in self._traces:
            text = trace.fact_words.blanked(text, WITHHELD_TEXT, nearby=turn.id in trace.replies)
        return turn._replace(text=text)

    def _tools(self, said: StoredMessage) -> StoredMessage:
        """Line by line, as the words of a fact may be scattered over any long result."""
        message = said.message
        if not self._words_of_facts or message["role"] in shapes.SYSTEM_ROLES:
            return said
        spoken = {
            block["text"]
            for block in shapes.blocks_of(message.get("content"))
            if block["type"] == "text"
        }
        kept = {call["name"] for call in shapes.calls_in(message)} | (
            spoken if message["role"] != "tool" else set()
        )

        def line_by_line(key: str, text: str) -> str:
            return text if text in kept else "\n".join(map(self._line, text.split("\n")))

        return said._replace(message=rewritten(message, line_by_line))

    def _line(self, line: str) -> str:
        return (
            WITHHELD_TEXT
            if any(fact_words.is_echoed(line, nearby=False) for fact_words in self._words_of_facts)
            else line
        )
