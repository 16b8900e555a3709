"""Tidying up a vault. It only adds and forgets notes, so one command undoes each change."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple

from memnotes.forget.forget import forget_notes
from memnotes.index.store import Index
from memnotes.model import NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, age_order
from memnotes.remember import reconcile
from memnotes.remember.consolidate.statements import OwnStatements
from memnotes.remember.extract.compare import relation
from memnotes.remember.findings import Statement, StoredFact
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import from_iso, instant, local_day, now
from memnotes.vault import log, names

if TYPE_CHECKING:
    from memnotes.llm.backend import Backend

STALE_DAYS = 180
_IMPORTANT = 0.7


@dataclass(frozen=True)
class Proposal:
    """One change. `notes` are the paths it rests on, and `text` is the note it adds or forgets.

    Once it is applied, `path` is where that note is, and `undo` is the command that takes it back.
    """

    action: Literal["merge", "forget", "generalise"]
    text: str
    notes: tuple[str, ...]
    reason: str
    path: str | None = None
    undo: str | None = None


class _Change(NamedTuple):
    proposal: Proposal
    members: Sequence[StoredFact]
    draft: reconcile.Draft | None = None
    events: Sequence[log.Event] = ()


def consolidate(
    index: Index, scope: Scope, cleaner: Cleaner, backend: Backend | None, *, apply: bool
) -> list[Proposal]:
    """Return the proposals for the caller's own notes, and with `apply` carry them out.

    The model is asked first, so its failure changes nothing.
    """
    general = list(_generalisations(index, scope, cleaner, backend)) if backend else []
    if not apply:
        return [change.proposal for change in _plan(OwnStatements(index, scope), general)]
    with index.vault.writing():
        own = OwnStatements(index, scope)
        return [_carry_out(own, change) for change in _plan(own, general)]


def _plan(own: OwnStatements, general: Sequence[_Change]) -> list[_Change]:
    groups = list(_duplicates(own))
    merges = own.read(lambda view: [_merge(view, group) for group in groups])
    changes = [merge for merge in merges if merge]
    # An episode may have been forgotten or purged while the model was asked.
    present = {known.note.id for known in own.notes}
    for change in general:
        if present.issuperset(known.note.id for known in change.members):
            changes.append(change)

    used = {known.note.id for change in changes for known in change.members}
    unused = [known for known in own.notes if known.note.id not in used]
    reason = f"an episode over {STALE_DAYS} days old that nobody has confirmed"
    stale = own.read(lambda view: [known for known in unused if _is_stale(view, known)])
    for known in stale:
        changes.append(_Change(Proposal("forget", known.text, _paths([known]), reason), [known]))
    return changes


def _duplicates(own: OwnStatements) -> Iterator[list[StoredFact]]:
    """Yield groups of notes that say the same. The longest is first, so that no detail is lost."""
    taken: set[StoredFact] = set()
    nearest = own.nearest(own.notes)
    for known in sorted(own.notes, key=lambda known: (-len(known.text), -known.start)):
        if known in taken:
            continue
        taken.add(known)
        others = [other for other in nearest[known] if other not in taken]
        repeats = [other for other in others if _repeats(known, other)]
        if repeats:
            taken.update(repeats)
            yield [known, *repeats]


def _repeats(kept: StoredFact, other: StoredFact) -> bool:
    same_terms = _terms(kept.note) == _terms(other.note)
    return same_terms and relation(kept.text, other.text) == "same"


def _terms(note: NoteInfo) -> tuple[object, ...]:
    """Return what two notes must share to be merged. Episodes must also be of one day."""
    day = local_day(from_iso(note.date)) if note.type == "episode" and note.date else None
    return note.type, note.valid_to, note.expires, day


def _merge(view: View, group: Sequence[StoredFact]) -> _Change | None:
    """Plan one note that replaces a group, and takes over its confirmations and outcomes."""
    notes = [known.note for known in group]
    note_id = names.derived_id("merged", *sorted(note.id for note in notes))
    # A merge that was undone is not proposed again.
    if view.statistics.count_with_id(note_id) or view.is_purged(note_id):
        return None
    events = []
    for note in notes:
        for event in view.events(note):
            if event.kind in (log.CONFIRM, log.SUCCESS, log.FAILURE):
                events.append(event._replace(id=note_id))
    draft = _merged_draft(view, note_id, notes)
    reason = f"{len(group)} notes say the same"
    proposal = Proposal("merge", draft.statement.text, _paths(group), reason)
    return _Change(proposal, group, draft, events)


def _merged_draft(view: View, note_id: str, notes: Sequence[NoteInfo]) -> reconcile.Draft:
    """Draft a note in the first one's words, with the tags and keywords of them all."""
    files = [view.file(note) for note in notes]
    longest, oldest = notes[0], min(notes, key=age_order)
    began = oldest.valid_from or oldest.date
    statement = Statement(
        files[0].body.strip(),
        longest.type,
        standing=any(note.standing for note in notes),
        valid_from=from_iso(began) if began else None,
        tags=tuple(dict.fromkeys(tag for note in notes for tag in note.tags.split())),
        keywords=tuple(dict.fromkeys(word for file in files for word in file.items("keywords"))),
        importance=max(note.importance for note in notes),
    )
    keys = {
        "title": files[0].text("title"),
        "confidence": max(note.confidence for note in notes),
        "valid_to": from_iso(longest.valid_to) if longest.valid_to else None,
        "expires": from_iso(longest.expires) if longest.expires else None,
        "mn_merged": True,
    }
    said = max((from_iso(note.date) for note in notes if note.date), key=instant, default=now())
    scope = OwnStatements.scope_of(longest)
    return reconcile.Draft(note_id, statement, said, scope, longest.speaker, keys)


def _is_stale(view: View, known: StoredFact) -> bool:
    """Tell whether a note is an old episode with no sign that anyone cares about it."""
    note = known.note
    if note.type != "episode" or not note.date:
        return False
    if note.pinned or note.edited or note.importance >= _IMPORTANT or known.confirmed:
        return False
    is_old = local_day(from_iso(note.date)) < view.today - timedelta(STALE_DAYS)
    return is_old and not view.backlinks(note, "body", "source")


def _generalisations(
    index: Index, scope: Scope, cleaner: Cleaner, backend: Backend
) -> Iterator[_Change]:
    """Plan a general fact for each habit. Its episodes stay, since what happened stays true."""
    from memnotes.remember.consolidate.generalise import general_facts

    for draft, episodes in general_facts(OwnStatements(index, scope), cleaner, backend):
        reason = f"{len(episodes)} episodes show it"
        proposal = Proposal("generalise", draft.statement.text, _paths(episodes), reason)
        yield _Change(proposal, episodes, draft)


def _carry_out(own: OwnStatements, change: _Change) -> Proposal:
    vault, draft = own.vault, change.draft
    if draft is None:
        notes = [known.note for known in change.members]
        (path,) = forget_notes(vault, notes, notes)
        return replace(change.proposal, path=path, undo=_command("restore", notes[0].id, own.scope))
    replaced = []
    if change.proposal.action == "merge":
        replaced = [replace(known, confirmed=()) for known in change.members]
    written = reconcile.write(vault, own.facts, draft, reconcile.Verdict(supersedes=replaced))
    path = written.note.path
    if change.events:
        log.append_events(vault, *change.events)
    return replace(change.proposal, path=path, undo=_command("forget", draft.id, own.scope))


def _command(verb: str, note_id: str, scope: Scope) -> str:
    words = ["memnotes", verb, note_id]
    if scope.user:
        words += ["--user", scope.user]
    if scope.agent:
        words += ["--agent", scope.agent]
    return shlex.join(words)


def _paths(group: Sequence[StoredFact]) -> tuple[str, ...]:
    return tuple(known.note.path for known in group)
