"""Writing a thread's rolling summary, offline or with a model."""

from __future__ import annotations

import json
from collections.abc import Sequence

from memnotes.errors import LLMError
from memnotes.llm import shapes
from memnotes.llm.backend import Backend
from memnotes.llm.shapes import Message
from memnotes.model import Turn
from memnotes.remember.extract import prompts
from memnotes.remember.extract.offline import extract
from memnotes.remember.extract.requests import Room, as_data, chunks, clipped, lines
from memnotes.remember.summarise.chat import summarise
from memnotes.text.cleaning import Cleaner
from memnotes.text.safe import one_line
from memnotes.text.tokens import estimate_tokens

_OPENING = "The user began: "
_KEY_POINT = "The user said: "
_KEY_POINT_SHARE = 0.7
_LONGEST_POINT = 300
_TOOL_CHARS = 1000
_MOST_LINES = 60
_LONGEST_LINE = 500
_TOKENS_PER_WORD = 2


class RollingSummariser:
    """A `Summariser`. If the model fails, the summary is made offline, and `warnings` says why."""

    def __init__(self, backend: Backend | None, cleaner: Cleaner) -> None:
        self.warnings: list[str] = []
        self._backend = backend
        self._cleaner = cleaner

    def __call__(self, so_far: str, messages: Sequence[Message], tokens: int) -> str:
        turns = _turns(messages)
        if self._backend:
            try:
                return self._with_model(self._backend, self._cleaner.text(so_far), turns, tokens)
            except LLMError as error:
                self.warnings.append(f"{error}; the summary was made offline")
        new_lines = _offline_lines(turns, tokens, is_opening=not so_far)
        all_lines = list(dict.fromkeys([*so_far.splitlines(), *new_lines]))
        return self._cleaner.text(_most_lasting(all_lines, tokens))

    def _with_model(
        self, backend: Backend, summary: str, turns: Sequence[Turn], tokens: int
    ) -> str:
        room = Room.in_request(backend, prompts.FOLDING, prompts.FOLDING_SCHEMA)
        tokens = min(tokens, room.background)
        most_words = max(1, tokens // _TOKENS_PER_WORD)
        for chunk in chunks(list(map(self._shortened, turns)), self._cleaner, room.turns):
            prompt = as_data(
                most_words=most_words,
                summary_so_far=clipped(summary, room.background),
                conversation=[{"role": turn.role, "text": turn.text} for turn in chunk],
            )
            answer = backend.complete(prompts.FOLDING, prompt, prompts.FOLDING_SCHEMA)
            written = lines(answer["lines"], self._cleaner, _MOST_LINES, _LONGEST_LINE)
            if not written:
                raise LLMError("the model gave no summary")
            summary = clipped("\n".join(written), tokens)
        return summary

    def _shortened(self, turn: Turn) -> Turn:
        """Keep the start of a tool's text. It is cleaned first, as a cut may split a secret."""
        if turn.role != "tool":
            return turn
        return turn._replace(text=self._cleaner.text(turn.text)[:_TOOL_CHARS])


def _turns(messages: Sequence[Message]) -> list[Turn]:
    """Return what was said, and each tool call and result as a turn with the role "tool"."""
    turns = []
    for message in messages:
        for result in shapes.results_in(message):
            turns.append(Turn("", "tool", shapes.text_of(result)))
        if message["role"] != "tool" and (text := shapes.text_of(message)):
            turns.append(Turn("", message["role"], text, message.get("name")))
        for call in shapes.calls_in(message):
            name = str(call.get("name"))
            arguments = json.dumps(call.get("input"), ensure_ascii=False)
            turns.append(Turn("", "tool", f"{name} {arguments}", name))
    return [turn._replace(id=str(number)) for number, turn in enumerate(turns)]


def _offline_lines(turns: Sequence[Turn], tokens: int, *, is_opening: bool) -> list[str]:
    """Pick the lines that stand for these turns."""
    spoken = [turn for turn in turns if turn.role != "tool"]
    statements = extract(spoken, None)
    summary = summarise(spoken, statements)
    points = [*(statement.text for statement in statements), *summary.decisions, *summary.actions]
    picked = []
    requests = [turn.text for turn in spoken if turn.role == "user"]
    if is_opening and requests:
        opening = one_line(requests[0], min(_LONGEST_POINT, max(tokens, 20)))
        if opening not in points:
            picked.append(_OPENING + opening)
    picked += [_KEY_POINT + one_line(point, _LONGEST_POINT) for point in points]
    # An overview line is a speaker's name, a colon and a sentence.
    picked += [line for line in summary.overview if line.partition(": ")[2] not in points]
    tools = dict.fromkeys(turn.name for turn in turns if turn.role == "tool" and turn.name)
    if tools:
        picked.append(one_line(f"Tools used: {', '.join(tools)}", 200))
    return picked


def _most_lasting(candidates: Sequence[str], tokens: int) -> str:
    """Keep the lines that fit, in their order.

    The opening, which is often the goal, is kept longest, and then what the user stated. Among
    lines of one kind, the oldest goes first.
    """
    newest_first = list(reversed(candidates))
    lasting = [line for line in newest_first if line.startswith(_OPENING)]
    lasting += [line for line in newest_first if line.startswith(_KEY_POINT)]
    favoured = clipped("\n".join(lasting), int(tokens * _KEY_POINT_SHARE)).splitlines()
    by_priority = dict.fromkeys([*favoured, *newest_first])
    # `clipped` may cut a line, but only whole ones are wanted here.
    whole = [line for line in by_priority if line in candidates and estimate_tokens(line) <= tokens]
    kept = set(clipped("\n".join(whole), tokens - 1).splitlines())
    summary = "\n".join(line for line in candidates if line in kept)
    return summary or clipped("\n".join(candidates), tokens)
