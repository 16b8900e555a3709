"""Choosing what the user has said about themselves, for a prompt that needs it.

"Book me a flight" shares no word with "I hate layovers", so the general ranking cannot join them.
Here the prompt alone decides whether to speak, and only the user's statements compete, by meaning.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.recall.candidates import Candidate, VisiblePassages

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

# This many of the general ranking's passages go first, in case the size given holds only a few.
_LEADING_MATCHES, _LEADING_MATCHES_IF_UNSURE = 5, 8
_LONGEST_TRIVIA = 150


def with_personal(
    prompt: str,
    visible: VisiblePassages,
    ranked: list[Candidate],
    embedder: Embedder | None,
    fill: bool = True,
) -> list[Candidate]:
    """Add what the prompt needs to know about the user to the passages that match it."""
    if not _may_know_the_user(visible):
        return ranked
    from memnotes.recall.personal.request import is_about_code, is_private_life, request_in

    request = request_in(prompt, in_project=visible.view.scope.project is not None)
    if request is None and ranked and is_about_code(prompt):
        # "Recommend a logging library" has a word in common with "I help at the library".
        return [
            found
            for found in ranked
            if not (_is_short_statement(found) and is_private_life(found.passage.text))
        ]
    if request is None:
        return ranked
    from memnotes.recall.personal.known import KnownAboutUser

    known = KnownAboutUser(request, visible, embedder)
    limits = known.limits()
    if request.is_recall:
        return [*limits, *ranked, *known.answers()]
    count = _LEADING_MATCHES if request.only_asks_for_advice else _LEADING_MATCHES_IF_UNSURE
    leading, rest = ranked[:count], ranked[count:]
    background = known.background([*limits, *leading]) if request.is_personal else []
    if background and request.only_asks_for_advice and not fill:
        # A request for advice matches much idle talk, and its best matches are enough.
        rest = []
    return [*limits, *leading, *background, *rest]


def may_need_a_limit(prompt: str, visible: VisiblePassages) -> bool:
    """Tell "Is it ok to take Advil?" from the short prompts that only steer a conversation."""
    if not _may_know_the_user(visible):
        return False
    from memnotes.recall.personal.request import request_in

    request = request_in(prompt, in_project=visible.view.scope.project is not None)
    return request is not None and request.names_a_risk


def _may_know_the_user(visible: VisiblePassages) -> bool:
    """A vault with only documents need not load the classifiers."""
    kinds = visible.view.statistics.columns.kind.tobytes()
    return catalog.STATEMENT in kinds or catalog.USER in kinds


def _is_short_statement(candidate: Candidate) -> bool:
    passage = candidate.passage
    is_told = passage.kind == catalog.USER or candidate.note.type == "fact"
    return is_told and len(passage.text) <= _LONGEST_TRIVIA and not candidate.note.project
