"""Tidying up. It only adds notes and forgets notes, so each change can be undone with one command."""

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
from memnotes.remember.extract.rules.compare import relation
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
    """One change. `notes` are the paths it rests on, and `text` is the note that it adds or forgets.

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
    """Only the caller's own notes are touched. The model is asked first, so its failure changes nothing."""
    general = list(_generalisations(index, scope, cleaner, backend)) if backend else []
    if not apply:
        return [change.proposal for change in _plan(OwnStatements(index, scope), general)]
    with index.vault.writing():
        own = OwnStatements(index, scope)
        return [_carry_out(own, change) for change in _plan(own, general)]


def _plan(own: OwnStatements, general: Sequence[_Change]) -> list[_Change]:
    groups = list(_duplicates(own))
    merges = own.read(lambda view: [change for group in groups if (change := _merge(view, group))])
    # An episode may have been forgotten or purged while the model was asked.
    present = {known.note.id for known in own.notes}
    general = [
        change
        for change in general
        if present.issuperset(known.note.id for known in change.members)
    ]
    used = {known.note.id for change in [*merges, *general] for known in change.members}
    stale = own.read(
        lambda view: [k for k in own.notes if k.note.id not in used and _is_stale(view, k)]
    )
    reason = f"an episode over {STALE_DAYS} days old that nobody has confirmed"
    return [
        *merges,
        *general,
        *(_Change(Proposal("forget", k.text, (k.note.path,), reason), [k]) for k in stale),
    ]


def _duplicates(own: OwnStatements) -> Iterator[list[StoredFact]]:
    """Groups whose first note says all that the others do. The longest goes first, so that no detail is lost."""
    taken: set[StoredFact] = set()
    nearest = own.nearest(own.notes)
    for known in sorted(own.notes, key=lambda known: (-len(known.text), -known.start)):
        if known not in taken:
            taken.add(known)
            if repeats := [
                other for other in nearest[known] if other not in taken and _repeats(known, other)
            ]:
                taken.update(repeats)
                yield [known, *repeats]


def _repeats(kept: StoredFact, other: StoredFact) -> bool:
    def terms(note: NoteInfo) -> tuple[object, ...]:
        day = note.type == "episode" and note.date and local_day(from_iso(note.date))
        return note.type, note.valid_to, note.expires, day

    return terms(kept.note) == terms(other.note) and relation(kept.text, other.text) == "same"


def _merge(view: View, group: Sequence[StoredFact]) -> _Change | None:
    """The new note takes over what the old ones had earned. A merge that was undone is not proposed again."""
    notes = [known.note for known in group]
    note_id = names.derived_id("merged", *sorted(note.id for note in notes))
    if view.unscoped.notes_with_id(note_id) or view.is_purged(note_id):
        return None
    files = [view.file(note) for note in notes]
    first = min(notes, key=age_order)
    began = first.valid_from or first.date
    statement = Statement(
        files[0].body.strip(),
        notes[0].type,
        standing=any(note.standing for note in notes),
        valid_from=from_iso(began) if began else None,
        tags=tuple(dict.fromkeys(tag for note in notes for tag in note.tags.split())),
        keywords=tuple(dict.fromkeys(word for file in files for word in file.items("keywords"))),
        importance=max(note.importance for note in notes),
    )
    ends = {
        key: from_iso(end) for key in ("valid_to", "expires") if (end := getattr(notes[0], key))
    }
    confidence = max(note.confidence for note in notes)
    keys = {"title": files[0].text("title"), "confidence": confidence, **ends, "mn_merged": True}
    said = max((from_iso(note.date) for note in notes if note.date), key=instant, default=now())
    earned = (log.CONFIRM, log.SUCCESS, log.FAILURE)
    events = [
        e._replace(id=note_id) for note in notes for e in view.events(note) if e.kind in earned
    ]
    proposal = Proposal("merge", statement.text, _paths(group), f"{len(group)} notes say the same")
    draft = reconcile.Draft(
        note_id, statement, said, OwnStatements.scope_of(notes[0]), notes[0].speaker, keys
    )
    return _Change(proposal, group, draft, events)


def _is_stale(view: View, known: StoredFact) -> bool:
    """Any sign that someone cares about it keeps it."""
    note = known.note
    if (
        note.type != "episode"
        or not note.date
        or note.pinned
        or note.edited
        or note.importance >= _IMPORTANT
    ):
        return False
    is_old = local_day(from_iso(note.date)) < view.today - timedelta(STALE_DAYS)
    return is_old and not known.confirmed and not view.backlinks(note, "body", "source")


def _generalisations(
    index: Index, scope: Scope, cleaner: Cleaner, backend: Backend
) -> Iterator[_Change]:
    """The episodes stay, since what happened stays true."""
    from memnotes.remember.consolidate.generalise import general_facts

    for draft, episodes in general_facts(OwnStatements(index, scope), cleaner, backend):
        reason = f"{len(episodes)} episodes show it"
        yield _Change(
            Proposal("generalise", draft.statement.text, _paths(episodes), reason), episodes, draft
        )


def _carry_out(own: OwnStatements, change: _Change) -> Proposal:
    vault, draft = own.vault, change.draft
    if draft is None:
        notes = [known.note for known in change.members]
        (path,) = forget_notes(vault, notes, notes)
        return replace(change.proposal, path=path, undo=_command("restore", notes[0].id, own.scope))
    replaced = [
        replace(known, confirmed=())
        for known in change.members
        if change.proposal.action == "merge"
    ]
    path = reconcile.write(
        vault, own.facts, draft, reconcile.Verdict(supersedes=replaced)
    ).note.path
    if change.events:
        log.append_events(vault, *change.events)
    return replace(change.proposal, path=path, undo=_command("forget", draft.id, own.scope))


def _command(verb: str, note_id: str, scope: Scope) -> str:
    owners = [
        word
        for flag, name in (("--user", scope.user), ("--agent", scope.agent))
        if name
        for word in (flag, name)
    ]
    return shlex.join(["memnotes", verb, note_id, *owners])


def _paths(group: Sequence[StoredFact]) -> tuple[str, ...]:
    return tuple(known.note.path for known in group)
