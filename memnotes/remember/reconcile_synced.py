"""Reconciling the facts that two machines wrote without knowing of each other's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import STATEMENT_TYPES, NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, age_order
from memnotes.remember import reconcile
from memnotes.remember.extract.compare import relation
from memnotes.remember.findings import StoredFact
from memnotes.remember.known import FactGroup, stored_fact

# Facts are compared only if they have the same project, user, agent and speaker.
_Owner = tuple[str | None, ...]
_Links = dict[tuple[NoteInfo, str], list[NoteInfo]]


def reconcile_merged(index: Index, ours: Collection[str], theirs: Collection[str]) -> list[str]:
    """Link the facts that met in a merge, and return the paths of the notes that were changed.

    `ours` and `theirs` are the paths that each side added since they last agreed. The result is
    the same whichever side merges. The later note of a pair gets the link, as if it had been
    written with the earlier one in the vault.
    """
    if not (ours and theirs):
        return []

    def plan(snapshot: Snapshot) -> _Links:
        here = _facts_by_owner(index, snapshot, set(ours) - set(theirs))
        there = _facts_by_owner(index, snapshot, set(theirs) - set(ours))
        links: _Links = defaultdict(list)
        for owner in here.keys() & there.keys():
            for older, newer in _near_pairs(here[owner], there[owner]):
                if key := _link_key(older, newer):
                    links[newer.note, key].append(older.note)
        return links

    with index.vault.writing():
        links = index.read(plan)
        for (note, key), targets in links.items():
            reconcile.add_links(index.vault, note, key, targets)
    return sorted({note.path for note, _ in links})


def _facts_by_owner(
    index: Index, snapshot: Snapshot, paths: Collection[str]
) -> dict[_Owner, list[StoredFact]]:
    found: dict[_Owner, list[StoredFact]] = defaultdict(list)
    for note in sorted(filter(None, map(snapshot.note_at, paths)), key=age_order):
        view = View(index.vault, snapshot, Scope(None, note.user, note.agent))
        if note.type in STATEMENT_TYPES and note.date and view.remembered([note]):
            owner = (note.project_root or note.project, note.user, note.agent, note.speaker)
            found[owner].append(stored_fact(view, note))
    return found


def _near_pairs(
    here: list[StoredFact], there: list[StoredFact]
) -> list[tuple[StoredFact, StoredFact]]:
    """Pair each fact with its nearest from the other side, the older of the two first."""
    found = set()
    for first, second in (*_nearest(here, there), *_nearest(there, here)):
        is_older = age_order(first.note) < age_order(second.note)
        found.add((first, second) if is_older else (second, first))
    return sorted(found, key=lambda pair: [age_order(fact.note) for fact in pair])


def _nearest(
    facts: list[StoredFact], others: list[StoredFact]
) -> Iterator[tuple[StoredFact, StoredFact]]:
    group = FactGroup()
    for other in others:
        group.add(other)
    return ((fact, other) for fact in facts for other in group.nearest(fact.text))


def _link_key(older: StoredFact, newer: StoredFact) -> str | None:
    """Give the key by which the newer note points at the older one, if it should."""
    if older.end <= newer.start or older.note.type == "episode":
        return None
    found = relation(older.text, newer.text)
    # Of two notes that say the same, one is enough, unless the older one says more.
    if found == "replaces" or found == relation(newer.text, older.text) == "same":
        return "supersedes"
    return "related" if found == "unsure" else None
