"""A thread's messages in steps that a window must keep or drop whole."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.vault import names

NO_RESULT = "[no result was recorded]"


class StoredMessage(NamedTuple):
    """A message, and the ids of the turns that store it.

    A message with thinking may also have the digest of the request that it answered.
    """

    message: Message
    turns: tuple[str, ...] = ()
    request: str | None = None


Step = list[StoredMessage]


class Steps:
    """A step is one message, or a message with tool calls together with their results.

    A cut is the number of the first step that a window keeps. The user's last message is always
    kept, even if it stands before the cut.
    """

    def __init__(self, stored: Sequence[StoredMessage]) -> None:
        system = [item for item in stored if item.message["role"] in shapes.SYSTEM_ROLES]
        others = [item for item in stored if item.message["role"] not in shapes.SYSTEM_ROLES]
        self.system = list({json.dumps(item.message): item for item in system}.values())
        self.system_tokens = _tokens(self.system)
        self.steps = _paired(others)
        self._tokens_before = [0, *accumulate(map(_tokens, self.steps))]
        self._messages_before = [0, *accumulate(map(len, self.steps))]
        self._digests = [""]
        self._find_cuts()

    def up_to(self, end: int) -> Steps:
        """Return the thread as it was before the step with this number."""
        earlier = copy.copy(self)
        earlier.steps = self.steps[:end]
        earlier._find_cuts()
        return earlier

    def kept_steps(self, cut: int) -> list[int]:
        return [*self._ask_before(cut), *range(cut, len(self.steps))]

    def tokens(self, cut: int) -> int:
        """Return the size of a window with this cut, system prompt included."""
        return self.system_tokens + self._sum_kept(self._tokens_before, cut)

    def fits(self, cut: int, tokens: float, messages: int | None = None) -> bool:
        if messages is not None and self._sum_kept(self._messages_before, cut) > messages:
            return False
        return self.tokens(cut) <= tokens

    def earliest_cut(self, tokens: float, messages: int | None = None) -> int:
        """Return the cut that keeps most within the limits, or else the one that keeps least."""
        for cut in self.cuts:
            if self.fits(cut, tokens, messages):
                return cut
        return self.cuts[-1]

    def digest(self, cut: int) -> str:
        """Return a digest of all steps before a cut. A stored summary of them has it as its key."""
        for step in self.steps[len(self._digests) - 1 : cut]:
            # Thinking goes once its turn is over, and that must not put a summary out of use.
            text = json.dumps([shapes.without_thinking(item.message) for item in step])
            self._digests.append(names.derived_id(self._digests[-1], text))
        return self._digests[cut]

    def _find_cuts(self) -> None:
        """List where a window may start: at a user's message, or at any step after the last."""
        asks = [n for n, step in enumerate(self.steps) if step[0].message["role"] == "user"]
        self._has_ask = bool(asks)
        self.last_ask = asks[-1] if asks else 0
        # A cut right after the last ask would keep the same steps as a cut at it.
        first_within = self.last_ask + 2 if asks else 0
        self.cuts = sorted({0, *asks, *range(first_within, len(self.steps))})

    def _ask_before(self, cut: int) -> list[int]:
        return [self.last_ask] if self._has_ask and self.last_ask < cut else []

    def _sum_kept(self, sum_before: Sequence[int], cut: int) -> int:
        total = sum_before[len(self.steps)] - sum_before[cut]
        for ask in self._ask_before(cut):
            total += sum_before[ask + 1] - sum_before[ask]
        return total


def _paired(stored: Sequence[StoredMessage]) -> list[Step]:
    """Put each tool result with its call.

    Both APIs reject a call or a result that stands alone. So a result without a call is dropped,
    and a missing result is filled in.
    """
    steps: list[Step] = []
    waiting: dict[str, Step] = {}
    for item in stored:
        results, rest = _split_results(item)
        for call_id, result in results:
            if call_id in waiting:
                waiting.pop(call_id).append(result)
        if rest:
            steps.append([rest])
            for call in shapes.calls_in(rest.message):
                waiting[call["id"]] = steps[-1]
    for step in steps:
        _fill_in_results(step)
    return steps


def _fill_in_results(step: Step) -> None:
    answered: set[str] = set()
    for item in step[1:]:
        answered.update(result["tool_use_id"] for result in shapes.results_in(item.message))
    for call in shapes.calls_in(step[0].message):
        if call["id"] not in answered:
            result = {"role": "tool", "tool_call_id": call["id"], "content": NO_RESULT}
            step.append(StoredMessage(result))


def _split_results(
    item: StoredMessage,
) -> tuple[list[tuple[str, StoredMessage]], StoredMessage | None]:
    """Return a message's tool results, each with its call's id, and whatever else it holds."""
    message = item.message
    if message["role"] == "tool":
        return [(message["tool_call_id"], item)], None
    results = []
    for block in shapes.results_in(message):
        results.append((block["tool_use_id"], StoredMessage({"role": "user", "content": [block]})))
    if not results:
        return [], item
    rest = [block for block in message["content"] if block["type"] != "tool_result"]
    if not rest:
        return results, None
    return results, item._replace(message={**message, "content": rest})


def _tokens(stored: Sequence[StoredMessage]) -> int:
    return sum(shapes.tokens_of(item.message) for item in stored)
