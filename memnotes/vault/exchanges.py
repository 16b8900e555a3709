"""Grouping a coding session's turns into exchanges: a request, and all that followed it."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Iterable

from memnotes.model import ACTION_ROLE, SPOKEN_ROLES, Turn
from memnotes.text.dates import instant
from memnotes.vault import actions, transcript


def exchanges_of(turns: Iterable[Turn]) -> list[list[Turn]]:
    """Group the live turns. An action that a later import appended goes back to its request."""
    exchanges: list[list[Turn]] = []
    # When each exchange began, earliest first. A later import may append old requests too.
    starts: list[tuple[float, int]] = []
    for turn in transcript.live_turns(turns):
        is_work = turn.role in (*SPOKEN_ROLES, ACTION_ROLE) and not turn.is_json
        if not is_work or turn.text == transcript.PURGED_TEXT:
            continue
        place = last = len(exchanges) - 1
        if turn.role == ACTION_ROLE and turn.time and starts and exchanges[last][0].time:
            begun = bisect_right(starts, (instant(turn.time), len(exchanges)))
            place = starts[max(begun - 1, 0)][1]
        # Another agent's words set the agent to work, as a request does.
        is_sent = turn.role == ACTION_ROLE and turn.name in (actions.PLAN, actions.MESSAGE)
        if not exchanges or turn.role == "user":
            is_request = True
        elif is_sent and place == last:
            is_request = any(earlier.role == "assistant" for earlier in exchanges[last])
        else:
            is_request = False
        if not is_request:
            exchanges[place].append(turn)
            continue
        if turn.time:
            insort(starts, (instant(turn.time), len(exchanges)))
        exchanges.append([turn])
    return exchanges
