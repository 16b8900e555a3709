"""Grouping a coding session's turns into exchanges: a request, and all that followed it."""

from __future__ import annotations

from collections.abc import Iterable

from memnotes.model import ACTION_ROLE, SPOKEN_ROLES, Turn
from memnotes.text.dates import instant
from memnotes.vault import actions, transcript


def exchanges_of(turns: Iterable[Turn]) -> list[list[Turn]]:
    """Group the live turns. An action that a later import appended goes back to its request."""
    exchanges: list[list[Turn]] = []
    for turn in transcript.live_turns(turns):
        is_work = turn.role in (*SPOKEN_ROLES, ACTION_ROLE) and not turn.is_json
        if not is_work or turn.text == transcript.PURGED_TEXT:
            continue
        if not exchanges or turn.role == "user":
            exchanges.append([turn])
            continue
        place = len(exchanges) - 1
        while turn.role == ACTION_ROLE and place and _is_before(turn, exchanges[place][0]):
            place -= 1
        # Another agent's words set the agent to work, as a request does.
        is_request = turn.name in (actions.PLAN, actions.MESSAGE) and place == len(exchanges) - 1
        if is_request and any(earlier.role == "assistant" for earlier in exchanges[place]):
            exchanges.append([])
            place += 1
        exchanges[place].append(turn)
    return exchanges


def _is_before(action: Turn, request: Turn) -> bool:
    return bool(action.time and request.time and instant(action.time) < instant(request.time))
