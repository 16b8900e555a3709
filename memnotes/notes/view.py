"""The vault as one caller sees it at one time. Every read goes through here."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from memnotes import places
from memnotes.errors import InputError, NoteNotFoundError, VaultError
from memnotes.index.snapshot import Link, Origin, Snapshot, StoredPassage
from memnotes.index.statistics import Statistics
from memnotes.model import NoteInfo, NoteRef
from memnotes.notes.scope import Scope
from memnotes.text.dates import from_iso, instant, local_day
from memnotes.vault import log, names, transcript
from memnotes.vault.files import Vault

if TYPE_CHECKING:
    from memnotes.index.store import Index
    from memnotes.vault.note import NoteFile

T = TypeVar("T")

CONVERSATION_TYPES = ("session", "transcript")
# Marks a forgotten note that was wrong, so that the text it came from is still recalled.
WRONG_KEY = "mn_wrong"


class TrackRecord(NamedTuple):
    """How often a note was confirmed, and how often following it worked."""

    confirmations: int
    successes: int
    failures: int
    confidence: float


class View:
    """The notes that a caller may see. With `as_of`, it is the vault as it was on that date.

    Scores come from `statistics`, and passages from `recall.candidates.VisiblePassages`. `unscoped`
    has other people's notes too. It is for the few jobs that span scopes, such as a purge.
    """

    def __init__(
        self, vault: Vault, index: Snapshot, scope: Scope, as_of: date | None = None
    ) -> None:
        self.vault = vault
        self.statistics: Statistics = index
        self.unscoped = self._index = index
        self.scope = scope
        self.as_of = as_of
        self.today = local_day(as_of) if as_of else date.today()
        self._moment = instant(as_of, end_of_day=True) if as_of else datetime.now().timestamp()
        self._seen: dict[str, bool] = {}
        self._followed: dict[str, NoteInfo | None] = {}
        self._successors: dict[str, list[NoteInfo]] = {}
        self._neighbours: dict[tuple[str, str], list[NoteInfo]] = {}

    def sees(self, note: NoteInfo) -> bool:
        """Say whether a note is in scope, written by now and not purged. It may be forgotten."""
        if note.path not in self._seen:
            self._seen[note.path] = (
                self.scope.sees(note, self.vault.layout.projects)
                and self.was_said(note.date)
                and not self.is_purged(note.id)
            )
        return self._seen[note.path]

    def was_said(self, when: str | None) -> bool:
        """Say whether a date is within the view, which only `as_of` can prevent."""
        return not self.as_of or self._has_come(when)

    def is_purged(self, note_id: str) -> bool:
        return self._index.is_purged(note_id)

    def was_wrong(self, note: NoteInfo) -> bool:
        """Say whether a note was dropped as wrong, which leaves its source in recall."""
        try:
            return bool(note.forgotten and self.file(note).values.get(WRONG_KEY))
        except VaultError:
            return False

    def notes(self, *types: str, forgotten_too: bool = False) -> list[NoteInfo]:
        """List the notes of these types, or of any. Replaced and expired ones are among them."""
        found = [note for kind in types or [None] for note in self._index.notes(kind)]
        return [note for note in found if (forgotten_too or not note.forgotten) and self.sees(note)]

    def pinned_and_standing(self) -> list[NoteInfo]:
        return self.remembered(self._index.pinned_and_standing())

    def with_id(self, note_id: str) -> list[NoteInfo]:
        """List the notes that have an id, forgotten ones too. A copied file shares its id."""
        return list(filter(self.sees, self._index.notes_with_id(note_id)))

    def note_of(self, passage_number: int) -> NoteInfo | None:
        """Find the note that has a passage, if it is seen. It may be forgotten."""
        note = self._index.note(self._index.columns.file[passage_number])
        return note if self.sees(note) else None

    def file(self, note: NoteInfo) -> NoteFile:
        from memnotes.vault.note import NoteFile

        return NoteFile(note.path, self.vault.read(note.path), self.vault.layout)

    def text(self, note: NoteInfo) -> str:
        """Return a short note's text without opening its file."""
        return self._index.text_of(note.path)

    def passages(self, note: NoteInfo) -> list[StoredPassage]:
        """List all of a note's passages, also those that a forgotten fact withholds."""
        return self._index.passages_in(note.path)

    def written_links(self, note: NoteInfo) -> list[Link]:
        """List a note's links as they are written, whether or not they lead anywhere."""
        return self._index.links_from(note.path)

    def events(self, note: NoteInfo) -> list[log.Event]:
        return self._index.events_of(note.id)

    def is_confirmed(self, note: NoteInfo) -> bool:
        return any(event.kind == log.CONFIRM for event in self.events(note))

    def origins(self, fact: NoteInfo) -> list[Origin]:
        """List the turns in which a fact was said."""
        return self._index.origins_of(fact.id)

    def origins_in(self, note: NoteInfo) -> list[Origin]:
        """List the turns of a note's conversation that gave facts."""
        return self._index.origins_in(note.conversation) if note.conversation else []

    def remembered(self, notes: Iterable[NoteInfo]) -> list[NoteInfo]:
        """Keep the notes that are seen and not forgotten."""
        return [note for note in notes if not note.forgotten and self.sees(note)]

    def is_current(self, note: NoteInfo) -> bool:
        return self._has_come(note.valid_from) and not note.forgotten and not self.has_ended(note)

    def has_ended(self, note: NoteInfo) -> bool:
        """Say whether a note no longer holds. It still holds on its last day."""
        for end in (note.valid_to, note.expires):
            if end and instant(from_iso(end), end_of_day=True) < self._moment:
                return True
        return bool(self._replacements(note)) or self._was_taken_back(note)

    def valid_to(self, note: NoteInfo) -> date | None:
        ends = [note.valid_to, note.expires, *map(start_of, self.successors(note))]
        return min((from_iso(end) for end in ends if end), key=instant, default=None)

    def current_versions(self, note: NoteInfo) -> list[NoteInfo]:
        """List the notes that now hold in place of a replaced one."""
        return [later for later in self._reach(note, self._replacements) if self.is_current(later)]

    def chain(self, note: NoteInfo) -> list[NoteInfo]:
        """List a note with all that it replaced and all that replaced it, oldest first."""

        def place(member: NoteInfo) -> tuple[float, int]:
            # Of two notes from one moment, the one with more notes after it is the older.
            return age_order(member)[0], -len(self._reach(member, self._later))

        found = self._reach(note, lambda member: self._earlier(member) + self._later(member))
        return sorted({note, *found}, key=place)

    def successors(self, note: NoteInfo) -> list[NoteInfo]:
        """List the notes that replace this one. Dates settle what the links leave open."""
        if not self._index.may_be_in_chain(note):
            return []
        if note.path not in self._successors:
            self._successors[note.path] = sorted(self._find_successors(note), key=age_order)
        return self._successors[note.path]

    def in_cycle(self, note: NoteInfo) -> bool:
        return note in self._reach(note, self._later)

    def follow(self, target: str) -> NoteInfo | None:
        """Find the note that a link means."""
        if target not in self._followed:
            seen = filter(self.sees, self._index.linked_notes(target))
            self._followed[target] = next(seen, None)
        return self._followed[target]

    def links(self, note: NoteInfo, *kinds: str) -> list[NoteInfo]:
        """List the notes that this one links to, under the given keys or anywhere."""
        return self.remembered(self._links(note, kinds))

    def backlinks(self, note: NoteInfo, *kinds: str) -> list[NoteInfo]:
        return self.remembered(self._backlinks(note, kinds))

    def track_record(self, note: NoteInfo) -> TrackRecord:
        """Count confirmations and outcomes. Each confirmation raises confidence halfway to 1."""
        counts = Counter(event.kind for event in self.events(note) if self.was_said(event.at))
        said_in = {origin.conversation for origin in self.origins(note)}
        confirmations = counts[log.CONFIRM] + len(said_in - {note.conversation})
        confidence = 1 - (1 - note.confidence) * 0.5 ** min(confirmations, 20)
        return TrackRecord(
            confirmations, counts[log.SUCCESS], counts[log.FAILURE], round(confidence, 3)
        )

    def find(
        self, named: NoteRef, *, forgotten: bool | None = None, purged: bool = False
    ) -> NoteInfo:
        """Find a note by its path, id, file name, alias or title, or by a unique start of one.

        `forgotten` narrows the choice. `purged` widens it to files that outlived their tombstone.
        """
        name = _name_of(named)
        unbracketed = name.strip().removeprefix("[[").removesuffix("]]")
        wanted = self._relative(unbracketed.encode(errors="replace").decode())

        def qualifies(note: NoteInfo) -> bool:
            if forgotten not in (None, bool(note.forgotten)):
                return False
            if purged:
                return self.scope.sees(note, self.vault.layout.projects)
            return self.sees(note)

        lookups = (self._at_path, self._index.notes_named, self._index.notes_starting)
        for lookup in lookups if names.link_key(wanted) else ():
            found = list(filter(qualifies, lookup(wanted)))
            found = [note for note in found if not note.forgotten] or found
            # A conversation's two files share a title, and its session note stands for both.
            if len(found) == 2 and found[0].conversation == found[1].conversation:
                found = [note for note in found if note.type != "transcript"] or found
            if len(found) == 1:
                return found[0]
            if found:
                some = ", ".join(note.path for note in found[:4])
                raise NoteNotFoundError(
                    f"{name!r} matches {len(found)} notes ({some}); give more of the name"
                )
        listing = "list --forgotten" if forgotten else "list"
        raise NoteNotFoundError(
            f"no note matches {name!r} in this scope; `memnotes {listing}` shows them"
        )

    def warnings(self) -> list[str]:
        """Give at most one line about the files that could not be used in full."""
        problems = sorted(self._index.problems(), key=lambda problem: problem.severity)
        seen = (problem for problem in problems if all(map(self.sees, self._at_path(problem.path))))
        first = next(seen, None)
        if first is None:
            return []
        more = ", among other problems" if next(seen, None) else ""
        return [f"{first.path}: {first.message}{more}; run `memnotes doctor`"]

    def _has_come(self, when: str | None) -> bool:
        return not when or instant(from_iso(when)) <= self._moment

    def _links(self, note: NoteInfo, kinds: tuple[str, ...]) -> list[NoteInfo]:
        found = []
        for link in self.written_links(note):
            if not kinds or link.kind in kinds:
                found.append(self.follow(link.target))
        return [other for other in dict.fromkeys(found) if other and other != note]

    def _backlinks(self, note: NoteInfo, kinds: tuple[str, ...]) -> list[NoteInfo]:
        found = []
        for other, link in self._index.possible_links_to(note):
            is_wanted = not kinds or link.kind in kinds
            if is_wanted and self.sees(other) and self.follow(link.target) == note:
                found.append(other)
        return [other for other in dict.fromkeys(found) if other != note]

    def _at_path(self, path: str) -> list[NoteInfo]:
        note = self._index.note_at(path)
        return [note] if note else []

    def _relative(self, name: str) -> str:
        """Turn a path from the working folder, as a shell completes it, into the vault's."""
        if "\0" in name or not os.path.isfile(name):
            return name
        real = os.path.realpath(name)
        if not places.is_within(real, self.vault.root):
            return name
        return os.path.relpath(real, self.vault.root).replace(os.sep, "/")

    def _find_successors(self, note: NoteInfo) -> set[NoteInfo]:
        def leads_back(other: NoteInfo) -> bool:
            return note in self._reach(other, self._later)

        found = set()
        for later in self._later(note):
            # In a cycle, only the links that run forward in time count.
            if age_order(later) > age_order(note) or not leads_back(later):
                found.add(later)
        # Two machines may each have replaced the same fact. Then the later replacement wins.
        day = _day(start_of(note))
        for earlier in self._earlier(note):
            for rival in self._later(earlier):
                rival_day = _day(start_of(rival))
                if day and rival_day and rival_day > day and not leads_back(rival):
                    found.add(rival)
        return found

    def _replacements(self, note: NoteInfo) -> list[NoteInfo]:
        return [later for later in self.successors(note) if self._has_come(later.valid_from)]

    def _was_taken_back(self, note: NoteInfo) -> bool:
        """Say whether the user rewound every turn that stated a note."""
        if note.edited or not note.conversation:
            return False
        origins = self.origins(note)
        return bool(origins) and all(map(self._was_rewound, origins))

    def _was_rewound(self, origin: Origin) -> bool:
        return any(
            event.kind == transcript.RETRACTED and event.conversation == origin.conversation
            for event in self._index.events_of(origin.turn)
        )

    def _later(self, note: NoteInfo) -> list[NoteInfo]:
        return self._linked(note, "superseded_by", "supersedes")

    def _earlier(self, note: NoteInfo) -> list[NoteInfo]:
        return self._linked(note, "supersedes", "superseded_by")

    def _linked(self, note: NoteInfo, own_key: str, their_key: str) -> list[NoteInfo]:
        """List a note's neighbours in a chain. A forgotten one is stepped over."""

        def step(member: NoteInfo) -> list[NoteInfo]:
            if member != note and not member.forgotten:
                return []
            return self._links(member, (own_key,)) + self._backlinks(member, (their_key,))

        key = note.path, own_key
        if key not in self._neighbours:
            reached = self.remembered(self._reach(note, step))
            self._neighbours[key] = [other for other in reached if other != note]
        return self._neighbours[key]

    @staticmethod
    def _reach(note: NoteInfo, step: Callable[[NoteInfo], list[NoteInfo]]) -> list[NoteInfo]:
        """List every note that can be reached by taking such steps again and again."""
        found: dict[NoteInfo, None] = {}
        pending = [note]
        while pending:
            for other in step(pending.pop()):
                if other not in found:
                    found[other] = None
                    pending.append(other)
        return list(found)


class ViewReader(Protocol):
    """Calls a function with the caller's view, and keeps that view's warnings for the caller."""

    def __call__(self, use: Callable[[View], T], /) -> T: ...


def read_view(index: Index, scope: Scope, use: Callable[[View], T], *, refresh: bool = True) -> T:
    """Call `use` with the view of a scope. The rules of `Index.read` apply."""
    return index.read(lambda snapshot: use(View(index.vault, snapshot, scope)), refresh=refresh)


def start_of(note: NoteInfo) -> str | None:
    return note.valid_from or note.date


def age_order(note: NoteInfo) -> tuple[float, str]:
    """Give a sort key that puts the oldest notes first, and the undated before all."""
    start = start_of(note)
    return instant(from_iso(start)) if start else float("-inf"), note.path


def _name_of(named: NoteRef) -> str:
    if isinstance(named, str | os.PathLike):
        return os.fspath(named)
    name = getattr(named, "path", None)
    if not isinstance(name, str):
        raise InputError(f"a {type(named).__name__} names no note; give a note, its path or its id")
    return name


def _day(when: str | None) -> date | None:
    return local_day(from_iso(when)) if when else None
