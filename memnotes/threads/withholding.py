"""Keeping what was forgotten out of a thread's messages, and so out of its window and summary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memnotes.llm import shapes
from memnotes.model import SPOKEN_ROLES, STATEMENT_TYPES, Turn
from memnotes.notes.clauses import WITHHELD_TEXT
from memnotes.notes.fact_words import FactWords
from memnotes.notes.traces import Traces
from memnotes.notes.view import View
from memnotes.threads.messages import rewritten
from memnotes.threads.steps import StoredMessage
from memnotes.threads.storage import messages_of


class Withholding:
    """Hides forgotten facts in one thread's messages. It reads the index once, when made."""

    def __init__(self, view: View, conversations: Iterable[str]) -> None:
        self._withheld = list(map(Traces(view).withheld, conversations))
        self._source_turns = {turn for part in self._withheld for turn in part.source_turns}
        # A tool may have fetched a note from any conversation.
        notes = view.notes(*STATEMENT_TYPES, "core", forgotten_too=True)
        forgotten = [note for note in notes if note.forgotten and not view.was_wrong(note)]
        self._forgotten = [FactWords(view.text(note)) for note in forgotten]

    def messages(self, turns: Sequence[Turn]) -> list[StoredMessage]:
        """Return the messages that these turns store, with a mark in place of what is withheld."""
        spared = self._latest_exchange(turns)
        found = []
        for stored in messages_of(self._visible_turns(turns, spared)):
            if not spared.issuperset(stored.turns):
                stored = self._without_echoes_in_tools(stored)
            if stored.message.get("content") != [] or stored.message.get("tool_calls"):
                found.append(stored)
        return found

    def _latest_exchange(self, turns: Sequence[Turn]) -> set[str]:
        """Return the latest exchange's turns. They stay whole, so the user can raise a matter."""
        asks = [n for n, turn in enumerate(turns) if turn.role == "user" and not turn.is_json]
        if not asks or turns[asks[-1]].id in self._source_turns:
            return set()
        return {turn.id for turn in turns[asks[-1] :]}

    def _visible_turns(self, turns: Sequence[Turn], spared: set[str]) -> list[Turn]:
        visible = turns
        for part in self._withheld:
            visible = part.visible_turns(visible)
        found = []
        for turn, shown in zip(turns, visible, strict=True):
            stays_whole = turn.id in spared or turn.role not in SPOKEN_ROLES
            found.append(turn if stays_whole else shown)
        return found

    def _without_echoes_in_tools(self, stored: StoredMessage) -> StoredMessage:
        """Hide each line of a tool call or result that states a forgotten fact."""
        message = stored.message
        if not self._forgotten or message["role"] in shapes.SYSTEM_ROLES:
            return stored
        untouched = {call["name"] for call in shapes.calls_in(message)}
        if message["role"] != "tool":
            untouched.update(block["text"] for block in shapes.blocks_of_type(message, "text"))

        def line_by_line(key: str, text: str) -> str:
            if text in untouched:
                return text
            return "\n".join(map(self._visible_line, text.split("\n")))

        return stored._replace(message=rewritten(message, line_by_line))

    def _visible_line(self, line: str) -> str:
        is_echo = any(list(fact.stated_in(line)) for fact in self._forgotten)
        return WITHHELD_TEXT if is_echo else line
