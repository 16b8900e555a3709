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
from memnotes.remember.extract.requests import as_data, chunks, lines
from memnotes.remember.extract.rules.extract import extract
from memnotes.remember.summarise.chat import summarise
from memnotes.text.cleaning import Cleaner
from memnotes.text.safe import one_line
from memnotes.text.tokens import estimate_tokens
from memnotes.threads.window import clipped

_OPENING, _KEY_POINT = "The user began: ", "The user said: "
_KEY_POINT_SHARE = 0.7
_TOOL_CHARS = 1000
_MOST_LINES = 60
_TOKENS_PER_WORD = 2


class RollingSummariser:
    """A `Summariser`. If the model fails, the summary is made offline, and `warnings` says why."""

    def __init__(self, backend: Backend | None, cleaner: Cleaner) -> None:
        self.warnings: list[str] = []
        self._backend = backend
        self._cleaner = cleaner

    def __call__(self, so_far: str, messages: Sequence[Message], tokens: int) -> str:
        turns = [turn._replace(id=str(number)) for number, turn in enumerate(_turns(messages))]
        if self._backend:
            try:
                return self._with_model(self._backend, self._cleaner.text(so_far), turns, tokens)
            except LLMError as error:
                self.warnings.append(f"{error}; the summary was made offline")
        return self._cleaner.text(_offline(so_far, turns, tokens))

    def _with_model(
        self, backend: Backend, summary: str, turns: Sequence[Turn], tokens: int
    ) -> str:
        cleaned = [turn._replace(text=self._cleaner.text(turn.text)) for turn in turns]
        brief = [
            turn._replace(text=turn.text[:_TOOL_CHARS]) if turn.role == "tool" else turn
            for turn in cleaned
        ]
        for chunk in chunks(brief, self._cleaner):
            conversation = [{"role": turn.role, "text": turn.text} for turn in chunk]
            words = max(1, tokens // _TOKENS_PER_WORD)
            prompt = as_data(most_words=words, summary_so_far=summary, conversation=conversation)
            answer = backend.complete(prompts.FOLDING, prompt, prompts.FOLDING_SCHEMA)
            if not (written := lines(answer["lines"], self._cleaner, _MOST_LINES, 500)):
                raise LLMError("the model gave no summary")
            summary = clipped("\n".join(written), tokens)
        return summary


def _turns(messages: Sequence[Message]) -> list[Turn]:
    turns = []
    for message in messages:
        for result in shapes.results_in(message):
            turns.append(Turn("", "tool", shapes.text_of(result)))
        if message["role"] != "tool" and (text := shapes.text_of(message)):
            turns.append(Turn("", message["role"], text, message.get("name")))
        for call in shapes.calls_in(message):
            arguments = json.dumps(call.get("input"), ensure_ascii=False)
            turns.append(Turn("", "tool", f"{call.get('name')} {arguments}", str(call.get("name"))))
    return turns


def _offline(so_far: str, turns: Sequence[Turn], tokens: int) -> str:
    """The opening, which is often the goal, lasts longest, then what the user stated. Else the oldest goes first."""
    spoken = [turn for turn in turns if turn.role != "tool"]
    statements = extract(spoken, None)
    summary = summarise(spoken, statements)
    points = dict.fromkeys(
        [*(statement.text for statement in statements), *summary.decisions, *summary.actions]
    )
    tools = ", ".join(
        dict.fromkeys(turn.name for turn in turns if turn.role == "tool" and turn.name)
    )
    asked = [
        one_line(turn.text, min(300, max(tokens, 20)))
        for turn in spoken
        if turn.role == "user" and not so_far
    ]
    new = [_OPENING + text for text in asked[:1] if text not in points]
    new += [_KEY_POINT + one_line(point, 300) for point in points]
    new += [line for line in summary.overview if line.partition(": ")[2] not in points]
    new += [one_line(f"Tools used: {tools}", 200)] if tools else []
    found = list(dict.fromkeys([*so_far.splitlines(), *new]))
    lasting = [
        line
        for start in (_OPENING, _KEY_POINT)
        for line in reversed(found)
        if line.startswith(start)
    ]
    first = [
        line
        for line in clipped("\n".join(lasting), int(tokens * _KEY_POINT_SHARE)).splitlines()
        if line in found
    ]
    whole = [
        line
        for line in dict.fromkeys([*first, *reversed(found)])
        if estimate_tokens(line) <= tokens
    ]
    kept = set(clipped("\n".join(whole), tokens - 1).splitlines())
    return "\n".join(line for line in found if line in kept) or clipped("\n".join(found), tokens)
