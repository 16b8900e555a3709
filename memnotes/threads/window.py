"""Fitting a conversation into a model's window. Nothing here reads or writes."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from memnotes.errors import BudgetError, InputError
from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.text.tokens import estimate_tokens
from memnotes.vault import names

STRATEGIES = ("hybrid", "summary", "trim", "sliding", "full")
FOLD_AT = 0.65
SUMMARY_LEAD = "A summary of the earlier part of this conversation:\n"
NO_RESULT = "[no result was recorded]"

# Shares of the room below the point of folding. What is left is for growth, so that folds are rare.
_RECENT_SHARE, _SUMMARY_SHARE = 0.35, 0.25
_MOST_SUMMARY_TOKENS = 1000

# From the summary so far, the messages to add to it and a size in tokens, to a new summary.
Summariser = Callable[[str, Sequence[Message], int], str]


class StoredMessage(NamedTuple):
    """A message, and the ids of the turns that store it."""

    message: Message
    turns: tuple[str, ...] = ()


class Fold(NamedTuple):
    """A rolling summary. `key` is a digest of all that it covers, so it goes out of use if any of that changes."""

    key: str
    text: str


@dataclass(frozen=True)
class Window:
    """As much of a thread as fits. `tokens` is a cautious estimate for all of it, in either shape.

    `system` and `messages` are as they were given. `summary` stands for the messages that were folded, and
    `turns` has the ids of the turns that are here verbatim. `warnings` says if a model failed to summarise.
    """

    system: tuple[Message, ...] = ()
    summary: str = ""
    messages: tuple[Message, ...] = ()
    tokens: int = 0
    turns: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()

    def for_anthropic(self, context: str = "") -> dict[str, Any]:
        """Arguments for `messages.create`. `context` goes after the system prompt, on top of the budget."""
        system = "\n\n".join(filter(None, [*map(shapes.text_of, self.system), context]))
        blocks = [
            block for message in self.system for block in shapes.blocks_of(message["content"])
        ]
        has_blocks = any(isinstance(message["content"], list) for message in self.system)
        given = (
            {"system": blocks + shapes.blocks_of(context) if has_blocks else system}
            if system
            else {}
        )
        return {
            **given,
            "messages": shapes.for_anthropic([*_summary_message(self.summary), *self.messages]),
        }

    def for_openai(self, context: str = "") -> dict[str, Any]:
        """Arguments for `chat.completions.create`. `context` goes after the system prompt, on top of the budget."""
        system = [*self.system, *([{"role": "system", "content": context}] if context else [])]
        return {
            "messages": shapes.for_openai(
                [*system, *_summary_message(self.summary), *self.messages]
            )
        }


def fit(
    said: Sequence[StoredMessage],
    budget: int,
    strategy: str,
    last: int,
    folds: Mapping[str, str],
    summarise: Summariser,
) -> tuple[Window, Fold | None]:
    """The window, and a new summary to store if none of `folds` served. Raises BudgetError."""
    if strategy not in STRATEGIES:
        raise InputError(
            f"there is no strategy {strategy!r}; the strategies are {', '.join(STRATEGIES)}"
        )
    if budget < 1 or last < 1:
        raise InputError("a window's budget and its number of messages must be above 0")
    talk = _Steps(said)
    if strategy == "full":
        if (size := talk.size(0)) > budget:
            raise BudgetError(
                f"the whole thread takes {size:,} tokens of {budget:,}; raise the budget, or use hybrid"
            )
        return talk.window(0), None
    talk.check_least(budget)
    if strategy in ("trim", "sliding"):
        return talk.window(talk.earliest_cut(budget, last if strategy == "sliding" else None)), None
    return _folded(talk, budget, strategy, folds, summarise)


def clipped(summary: str, tokens: int) -> str:
    """The lines that fit, in order. A first line that is too long is cut."""
    kept: list[str] = []
    for line in summary.splitlines():
        while not kept and line and estimate_tokens(line) > tokens:
            line = line[: len(line) * 4 // 5].rstrip()
        if line and (cost := estimate_tokens(line) + bool(kept)) <= tokens:
            kept.append(line)
            tokens -= cost
    return "\n".join(kept)


class _Steps:
    """A thread in steps that cannot be parted: one message, or tool calls with their results.

    A window keeps the steps from a cut on, and always the user's last message, even if that is before the cut.
    """

    def __init__(self, said: Sequence[StoredMessage]) -> None:
        system = [item for item in said if item.message["role"] in shapes.SYSTEM_ROLES]
        self.system = list({json.dumps(item.message): item for item in system}.values())
        self.steps = _steps(
            [item for item in said if item.message["role"] not in shapes.SYSTEM_ROLES]
        )
        self.system_tokens = _tokens(self.system)
        self._tokens_before = [0, *accumulate(map(_tokens, self.steps))]
        self._messages_before = [0, *accumulate(map(len, self.steps))]
        asks = [
            number for number, step in enumerate(self.steps) if step[0].message["role"] == "user"
        ]
        self.last_ask = asks[-1] if asks else 0
        self._anchor = asks[-1:]
        self.cuts = sorted({0, *asks, *range(self.last_ask + 2 * bool(asks), len(self.steps))})

    def size(self, cut: int) -> int:
        return self.system_tokens + self._kept(self._tokens_before, cut)

    def earliest_cut(self, tokens: float, messages: int | None = None) -> int:
        """The one that keeps most within the limits, else the one that keeps least."""
        fitting = (cut for cut in self.cuts if self.size(cut) <= tokens)
        short = (
            cut
            for cut in fitting
            if messages is None or self._kept(self._messages_before, cut) <= messages
        )
        return next(short, self.cuts[-1])

    def check_least(self, budget: int) -> None:
        if (least := self.size(self.cuts[-1])) > budget:
            parts = [f"the system prompt ({self.system_tokens:,} tokens)"] if self.system else []
            parts += (
                [f"the latest exchange ({least - self.system_tokens:,} tokens)"]
                if self.steps
                else []
            )
            raise BudgetError(
                f"a budget of {budget:,} cannot hold {' and '.join(parts)}; raise it to {least:,}"
            )

    def keys(self) -> list[str]:
        """For each cut, the key of a summary of all before it."""
        texts = (json.dumps([item.message for item in step]) for step in self.steps)
        return list(accumulate(texts, names.derived_id, initial=""))

    def window(self, cut: int, summary: str = "") -> Window:
        numbers = [
            *(number for number in self._anchor if number < cut),
            *range(cut, len(self.steps)),
        ]
        kept = [item for number in numbers for item in self.steps[number]]
        return Window(
            system=tuple(item.message for item in self.system),
            summary=summary,
            messages=tuple(item.message for item in kept),
            tokens=self.size(cut) + _summary_tokens(summary),
            turns=frozenset(turn for item in [*self.system, *kept] for turn in item.turns),
        )

    def _kept(self, before: Sequence[int], cut: int) -> int:
        anchor = sum(before[number + 1] - before[number] for number in self._anchor if number < cut)
        return anchor + before[-1] - before[cut]


def _folded(
    talk: _Steps, budget: int, strategy: str, folds: Mapping[str, str], summarise: Summariser
) -> tuple[Window, Fold | None]:
    # A long system prompt moves the point up, or every call would fold.
    point = max(FOLD_AT * budget, (budget + talk.system_tokens) / 2)
    room = point - talk.system_tokens
    keys = talk.keys()
    stored = {0: "", **{cut: folds[keys[cut]] for cut in talk.cuts if keys[cut] in folds}}
    earliest = talk.last_ask if strategy == "summary" else 0
    for cut, summary in stored.items():
        if cut >= earliest and talk.size(cut) + _summary_tokens(summary) <= point:
            return talk.window(cut, summary), None
    cut = max(earliest, talk.earliest_cut(talk.system_tokens + _RECENT_SHARE * room))
    usual = min(int(_SUMMARY_SHARE * room), _MOST_SUMMARY_TOKENS)
    size = min(usual, budget - talk.size(cut) - _summary_tokens(" "))
    if cut in stored or size <= 0:
        return talk.window(cut, clipped(stored.get(cut, ""), size)), None
    start = max(earlier for earlier in stored if earlier < cut)
    messages = [item.message for step in talk.steps[start:cut] for item in step]
    # One huge message squeezes this window, but must not cost later ones their summary.
    summary = clipped(summarise(stored[start], messages, usual), usual)
    return talk.window(cut, clipped(summary, size)), Fold(keys[cut], summary)


def _steps(said: Sequence[StoredMessage]) -> list[list[StoredMessage]]:
    """Both APIs reject a call or a result that stands alone: a stray result goes, and a missing one is filled in."""
    steps: list[list[StoredMessage]] = []
    waiting: dict[str, list[StoredMessage]] = {}
    for item in said:
        results, rest = _split(item)
        for call, result in results:
            if call in waiting:
                waiting.pop(call).append(result)
        if rest:
            steps.append([rest])
            waiting |= {call["id"]: steps[-1] for call in shapes.calls_in(rest.message)}
    for step in steps:
        answered = {
            result["tool_use_id"] for item in step[1:] for result in shapes.results_in(item.message)
        }
        missing = [
            call["id"] for call in shapes.calls_in(step[0].message) if call["id"] not in answered
        ]
        step += [
            StoredMessage({"role": "tool", "tool_call_id": call, "content": NO_RESULT})
            for call in missing
        ]
    return steps


def _split(item: StoredMessage) -> tuple[list[tuple[str, StoredMessage]], StoredMessage | None]:
    """A message's tool results, each with its call's id, and what else it holds."""
    message = item.message
    if message["role"] == "tool":
        return [(message["tool_call_id"], item)], None
    if not (blocks := shapes.results_in(message)):
        return [], item
    results = [
        (block["tool_use_id"], StoredMessage({"role": "user", "content": [block]}))
        for block in blocks
    ]
    rest = [block for block in message["content"] if block["type"] != "tool_result"]
    return results, StoredMessage({**message, "content": rest}, item.turns) if rest else None


def _tokens(said: Sequence[StoredMessage]) -> int:
    return sum(shapes.tokens_of(item.message) for item in said)


def _summary_message(summary: str) -> list[Message]:
    """Not in the system prompt: it is made of what anyone said, and has no more authority than that."""
    return [{"role": "user", "content": SUMMARY_LEAD + summary}] if summary else []


def _summary_tokens(summary: str) -> int:
    return sum(map(shapes.tokens_of, _summary_message(summary)))
