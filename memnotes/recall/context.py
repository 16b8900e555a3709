"""A question's way out: choosing what a prompt calls for, and making one block of it."""

from __future__ import annotations

import os
from collections.abc import Collection
from math import inf
from typing import TYPE_CHECKING

from memnotes.errors import InputError
from memnotes.index import catalog
from memnotes.model import USUAL_CONFIDENCE, Context, NoteInfo
from memnotes.notes.view import View, age_order
from memnotes.recall import briefing
from memnotes.recall.assembly import Assembly
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.filters import folder_prefix
from memnotes.recall.pack import Size
from memnotes.recall.personal.lane import may_need_a_limit, with_personal
from memnotes.recall.personal.overview import asks_about_me, main_facts, what_happened
from memnotes.recall.ranking.relevance import relevant_to
from memnotes.recall.steering import is_steering
from memnotes.text.english import CONDITIONS

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder
    from memnotes.recall.work.lane import WorkAnswer

# Where coding sessions have an answer too, this many other passages go before it.
_BEFORE_WORK = 3
_LONGEST_BARE_REPLY = 25
_FIX_CHARS = 1000
_SHARE_FOR_A_COMMAND = 0.25
_USUAL_WORK_SIZE = Size(tokens=700, chars=1930)


def build_context(
    view: View,
    prompt: str | None,
    *,
    budget: int | None = None,
    max_chars: int | None = None,
    fill: bool | None = None,
    exclude: Collection[str] = (),
    folder: str | os.PathLike[str] | None = None,
    embedder: Embedder | None = None,
) -> Context:
    """Build the block. With `fill`, which a given size implies, all that is relevant may go in."""
    if (budget or 0) < 0 or (max_chars or 0) < 0:
        raise InputError("a size cannot be negative")
    is_sized = budget is not None or max_chars is not None
    if budget is None and not is_sized:
        budget = view.vault.layout.budget
    limit = Size(inf if budget is None else budget, inf if max_chars is None else max_chars)
    fill = is_sized if fill is None else fill
    prefix = folder_prefix(view.vault, folder)
    visible = VisiblePassages(view, lambda note: note.path.startswith(prefix))
    assembly = Assembly(visible, limit, exclude)
    kept_in_view = sorted(view.pinned_and_standing(), key=_priority)
    assembly.pin((note for note in kept_in_view if note.pinned), "pinned")
    standing = [note for note in kept_in_view if not note.pinned]
    unconditional = [note for note in standing if _always_applies(view, note)]
    vouched = [note for note in unconditional if _is_vouched_for(view, note)]
    assembly.pin(vouched, "an instruction that always holds")

    if not prompt or not prompt.strip() or briefing.asks_where_we_left_off(prompt):
        assembly.pin(standing, "a standing instruction")
        briefing.add_briefing(assembly, fill=fill)
    elif asks_about_me(prompt):
        assembly.pin(standing, "a standing instruction")
        assembly.add(main_facts(visible))
    elif events := what_happened(prompt, visible):
        assembly.add(events)
    elif is_steering(prompt) and not may_need_a_limit(prompt, visible):
        assembly.explanation.append("nothing, as it only steers the conversation at hand")
    else:
        _answer(prompt, assembly, unconditional, fill, embedder)
    return assembly.finish()


def build_fix(view: View, error: str, command: str, exclude: Collection[str]) -> Context:
    """Build a block with what resolved the same error before, or an empty one."""
    from memnotes.recall.work.failures import earlier_fix
    from memnotes.recall.work.matches import WorkMatches

    assembly = Assembly(VisiblePassages(view), Size(inf, _FIX_CHARS), exclude)
    lines = earlier_fix(error, command, WorkMatches(error, assembly.visible))
    if lines and assembly.is_new(lines[0]):
        assembly.add(lines)
    return assembly.finish()


def _answer(
    prompt: str,
    assembly: Assembly,
    instructions: list[NoteInfo],
    fill: bool,
    embedder: Embedder | None,
) -> None:
    limit = assembly.packer.limit
    room = min(limit.tokens * 4, limit.chars)
    ranked, explanation = relevant_to(prompt, assembly.visible, room, fill, embedder)
    ranked = [candidate for candidate in ranked if not _is_bare_reply(candidate)]
    assembly.explanation += explanation
    work = _work_answer(prompt, assembly)
    # "The cart total is off" may sound like shopping, but not if a coding session has those words.
    if not (work and work.is_close):
        ranked = with_personal(prompt, assembly.visible, ranked, embedder, fill)
    # An instruction that nobody has confirmed is no reason to break the silence.
    if ranked or work or assembly.packer.entries:
        assembly.pin(instructions, "a standing instruction")
    if work:
        assembly.add(ranked[:_BEFORE_WORK])
        ranked = ranked[_BEFORE_WORK:]
        _add_work(work, assembly, fill)
    assembly.add(ranked)


def _work_answer(prompt: str, assembly: Assembly) -> WorkAnswer | None:
    if not assembly.view.statistics.has_work():
        return None
    from memnotes.recall.work.lane import WorkAnswer

    answer = WorkAnswer(prompt, assembly.visible)
    assembly.explanation.append(f"coding sessions: {answer.reason}")
    return answer if answer.exists else None


def _add_work(answer: WorkAnswer, assembly: Assembly, fill: bool) -> None:
    limit, used = assembly.packer.limit, assembly.packer.used
    if not fill:
        usual = _USUAL_WORK_SIZE.share(_SHARE_FOR_A_COMMAND if answer.is_a_command else 1)
        limit = Size(*map(min, limit, used.plus(usual)))
    assembly.add_groups(answer.lines(limit.plus(used, -1)), limit)


def _priority(note: NoteInfo) -> tuple[bool, float, float]:
    return note.pinned_by == "model", -note.importance, -age_order(note)[0]


def _always_applies(view: View, note: NoteInfo) -> bool:
    """An instruction with a condition is recalled like any note, when the prompt touches it."""
    return CONDITIONS.isdisjoint(view.text(note).lower().split())


def _is_vouched_for(view: View, note: NoteInfo) -> bool:
    """Say whether the user added, edited or confirmed a note. Automatic ones are less confident."""
    return note.edited or note.confidence >= USUAL_CONFIDENCE or view.is_confirmed(note)


def _is_bare_reply(candidate: Candidate) -> bool:
    passage = candidate.passage
    is_short = passage.kind == catalog.USER and len(passage.text) <= _LONGEST_BARE_REPLY
    return is_short and is_steering(passage.text)
