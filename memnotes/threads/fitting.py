"""Fitting a conversation into a budget of tokens. Nothing here reads or writes a file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memnotes.errors import BudgetError, InputError
from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.remember.extract.requests import clipped
from memnotes.threads import thinking
from memnotes.threads.steps import Steps, StoredMessage
from memnotes.threads.window import Window, summary_messages

STRATEGIES = ("hybrid", "summary", "trim", "sliding", "full")
FOLD_AT = 0.65

# Shares of the room below the point of folding. The rest is for growth, so that folds are rare.
_RECENT_SHARE = 0.35
_SUMMARY_SHARE = 0.25
_MOST_SUMMARY_TOKENS = 1000

# Takes the summary so far, the messages to add to it and a size in tokens. Returns a new summary.
Summariser = Callable[[str, Sequence[Message], int], str]


class Fold(NamedTuple):
    """A rolling summary. `key` is a digest of all that it covers, so an edit makes it stale."""

    key: str
    text: str


class _Plan(NamedTuple):
    """Where a window starts, what stands for the steps before that, and any new fold to store."""

    cut: int
    summary: str = ""
    fold: Fold | None = None


def fit(
    stored: Sequence[StoredMessage],
    budget: int,
    strategy: str,
    last: int,
    folds: Mapping[str, str],
    summarise: Summariser,
) -> tuple[Window, Fold | None]:
    """Return the window, and a new summary to store if none of `folds` served.

    Raises BudgetError if what must be kept does not fit.
    """
    if strategy not in STRATEGIES:
        raise InputError(
            f"there is no strategy {strategy!r}; the strategies are {', '.join(STRATEGIES)}"
        )
    if budget < 1 or last < 1:
        raise InputError("a window's budget and its number of messages must be above 0")
    thread = Steps(thinking.without_finished_thinking(stored))
    planner = _Planner(budget, strategy, last if strategy == "sliding" else None, folds)
    planner.check_budget(thread)
    plan, in_use_since = planner.plan_of_tool_loop(thread)
    if plan is None:
        plan, in_use_since = planner.plan(thread, summarise), len(thread.steps)
    return _window(thread, plan, in_use_since), plan.fold


@dataclass
class _Planner:
    budget: int
    strategy: str
    most_messages: int | None
    folds: Mapping[str, str]

    def check_budget(self, thread: Steps) -> None:
        if self.strategy == "full" and thread.tokens(0) > self.budget:
            raise BudgetError(
                f"the whole thread takes {thread.tokens(0):,} tokens of {self.budget:,}; "
                "raise the budget, or use hybrid"
            )
        least = thread.tokens(thread.cuts[-1])
        if least <= self.budget:
            return
        parts = []
        if thread.system:
            parts.append(f"the system prompt ({thread.system_tokens:,} tokens)")
        if thread.steps:
            parts.append(f"the latest exchange ({least - thread.system_tokens:,} tokens)")
        raise BudgetError(
            f"a budget of {self.budget:,} cannot hold {' and '.join(parts)}; raise it to {least:,}"
        )

    def plan_of_tool_loop(self, thread: Steps) -> tuple[_Plan | None, int]:
        """Return the plan that the tool loop under way was last sent with, if it still fits.

        Thinking is valid only while the messages before it stay the same, so a loop with thinking
        keeps its plan until the budget is full. The loop's requests are gone through again to find
        that plan. The number is that of the first step which was written under it.
        """
        replies: list[int] = []
        for number, step in enumerate(thread.steps):
            message = step[0].message
            if message["role"] == "assistant" and (replies or thinking.has_thinking(message)):
                replies.append(number)
        plan, in_use_since = None, 0
        for number in replies:
            request = thread.up_to(number)
            if not self._still_fits(plan, request):
                plan, in_use_since = self.plan(request, _no_new_summary), number
        return (plan, in_use_since) if self._still_fits(plan, thread) else (None, 0)

    def plan(self, thread: Steps, summarise: Summariser) -> _Plan:
        if self.strategy == "full":
            return _Plan(0)
        if self.strategy in ("trim", "sliding"):
            return _Plan(thread.earliest_cut(self.budget, self.most_messages))
        return self._folding_plan(thread, summarise)

    def _still_fits(self, plan: _Plan | None, thread: Steps) -> bool:
        # A plan that needs a summary which was never stored cannot be the one that was sent.
        if plan is None or plan.fold:
            return False
        room = self.budget - _summary_tokens(plan.summary)
        return thread.fits(plan.cut, room, self.most_messages)

    def _folding_plan(self, thread: Steps, summarise: Summariser) -> _Plan:
        # A long system prompt moves the point up, or every call would fold.
        fold_point = max(FOLD_AT * self.budget, (self.budget + thread.system_tokens) / 2)
        earliest = thread.last_ask if self.strategy == "summary" else 0
        summaries = self._stored_summaries(thread)
        for cut, summary in summaries.items():
            if cut >= earliest and thread.fits(cut, fold_point - _summary_tokens(summary)):
                return _Plan(cut, summary)

        room = fold_point - thread.system_tokens
        cut = max(earliest, thread.earliest_cut(thread.system_tokens + _RECENT_SHARE * room))
        usual_size = min(int(_SUMMARY_SHARE * room), _MOST_SUMMARY_TOKENS)
        size = min(usual_size, self.budget - thread.tokens(cut) - _summary_tokens(" "))
        if cut in summaries or size <= 0:
            return _Plan(cut, clipped(summaries.get(cut, ""), size))

        start = max(earlier for earlier in summaries if earlier < cut)
        messages = [item.message for step in thread.steps[start:cut] for item in step]
        # One huge message squeezes this window, but must not cost later ones their summary.
        summary = clipped(summarise(summaries[start], messages, usual_size), usual_size)
        return _Plan(cut, clipped(summary, size), Fold(thread.digest(cut), summary))

    def _stored_summaries(self, thread: Steps) -> dict[int, str]:
        """Return each cut for which the steps before it have a summary, the earliest first."""
        summaries = {0: ""}
        for cut in thread.cuts:
            if thread.digest(cut) in self.folds:
                summaries[cut] = self.folds[thread.digest(cut)]
        return summaries


def _no_new_summary(so_far: str, messages: Sequence[Message], tokens: int) -> str:
    return ""


def _window(thread: Steps, plan: _Plan, thinking_from: int) -> Window:
    kept: list[StoredMessage] = []
    for number in thread.kept_steps(plan.cut):
        step = thread.steps[number]
        kept += step if number >= thinking_from else thinking.without_thinking(step)
    return Window(
        system=tuple(item.message for item in thread.system),
        summary=plan.summary,
        messages=tuple(item.message for item in kept),
        tokens=thread.tokens(plan.cut) + _summary_tokens(plan.summary),
        turns=frozenset(turn for item in [*thread.system, *kept] for turn in item.turns),
        _requests=tuple(item.request for item in kept),
    )


def _summary_tokens(summary: str) -> int:
    return sum(map(shapes.tokens_of, summary_messages(summary)))
