"""Putting a context together: what still holds, what was not given before, and what fits."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Iterable, Sequence

from memnotes.index import catalog
from memnotes.model import Context, NoteInfo, Recalled
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import Packer, Size
from memnotes.recall.render import CURRENT, OUTDATED, PINNED, Entry, entry_for, in_reading_order
from memnotes.text.tokens import estimate_tokens

# Once this many in a row have not fitted, the room is used.
_MOST_MISFITS = 12
_MOST_PASSAGES_OF_A_REPLACEMENT = 3
_LONGEST_WHOLE_TURN = 300


class Assembly:
    """One context in the making. `exclude` has the keys and ids of what must not be given."""

    def __init__(self, visible: VisiblePassages, limit: Size, exclude: Collection[str]) -> None:
        self.visible = visible
        self.view = visible.view
        self.packer = Packer(limit)
        self.explanation: list[str] = []
        self._exclude = frozenset(exclude)
        self._pinned_limit = self.packer.used.plus(limit.share(self.view.vault.layout.pinned_share))

    def pin(self, notes: Iterable[NoteInfo], reason: str) -> None:
        """Put whole notes first, within the pinned share of the size."""
        limit = Size(*map(min, self._pinned_limit, self.packer.limit))
        misfits = 0
        for note in filter(self.view.is_current, notes):
            if misfits == _MOST_MISFITS:
                break
            for candidate in filter(self.is_new, self.visible.whole(note, 0.0, reason)):
                entry = entry_for(candidate, PINNED, self.view)
                if self.packer.offer(entry, limit=limit):
                    continue
                if note.pinned and not self.packer.entries:
                    self.packer.offer_start(entry, limit)
                self.explanation.append(
                    f"{note.path}: {reason}, but past the pinned share of the budget"
                )
                misfits += 1
                break

    def add(self, ranked: Iterable[Candidate]) -> None:
        """Add passages, best first, until the room is used."""
        self.add_groups([candidate] for candidate in ranked)

    def add_groups(self, groups: Iterable[Sequence[Candidate]], limit: Size | None = None) -> None:
        """Add groups of passages. In each, the last one matters and the others lead up to it."""
        misfits, before = 0, len(self.packer.entries)
        for *leading, candidate in groups:
            entries = self._entries(candidate)
            if not entries:
                continue
            lead = [entry for found in leading for entry in self._entries(found)]
            fits = self.packer.offer(*lead, *entries, limit=limit)
            if not fits and len(self.packer.entries) == before and entries[0].section == CURRENT:
                fits = self.packer.offer(entries[0]) or self.packer.offer_start(entries[0])
            if not fits and not self.packer.entries:
                self.explanation.append(
                    f"{candidate.note.path}: it matches, but the size given is too small for it"
                )
            misfits = 0 if fits else misfits + 1
            if misfits == _MOST_MISFITS:
                break

    def is_new(self, candidate: Candidate) -> bool:
        """Say whether a passage was not given before. A fact and its turn stand for each other."""
        if not self._exclude:
            return True
        passage, note = candidate.passage, candidate.note
        known_by = {_key(candidate), passage.turn, note.id, note.conversation}
        if passage.kind == catalog.STATEMENT:
            known_by |= {origin.turn for origin in self.view.origins(note)}
        elif passage.turn:
            origins = self.view.origins_in(note)
            known_by |= {origin.fact for origin in origins if origin.turn == passage.turn}
        return self._exclude.isdisjoint(known_by)

    def finish(self) -> Context:
        text = self.packer.block()
        entries = in_reading_order(self.packer.entries)
        for entry in sorted(entries, key=lambda entry: -entry.candidate.score):
            found = entry.candidate
            place = f"{found.note.path}:{found.passage.line}"
            self.explanation.append(f"{place}: {found.score:.2f}, {'; '.join(found.reasons)}")
        return Context(
            text,
            estimate_tokens(text),
            tuple(map(self._part, entries)),
            tuple(self.explanation),
            len(self.visible.in_other_projects),
        )

    def _entries(self, candidate: Candidate) -> list[Entry]:
        """Text that no longer holds brings along what holds now, and a replaced note gives way."""
        if not self.view.is_current(candidate.note):
            return self._replacements([candidate.note], candidate.score)
        ended = self.visible.traces.outdated_by(candidate.note, candidate.passage)
        entries = self._replacements(ended, candidate.score)
        if not self.is_new(candidate):
            return entries
        if ended:
            return entries + self._by_validity(candidate)
        return [entry_for(candidate, CURRENT, self.view)]

    def _replacements(self, ended: Iterable[NoteInfo], score: float) -> list[Entry]:
        found: list[Candidate] = []
        for old in ended:
            # A fact that was corrected by hand is its own newest version.
            for new in [old] if self.view.is_current(old) else self.view.current_versions(old):
                passages = self.visible.whole(new, score, "replaces a match")
                found += passages[:_MOST_PASSAGES_OF_A_REPLACEMENT]
        return [entry_for(new, CURRENT, self.view) for new in found if self.is_new(new)]

    def _by_validity(self, candidate: Candidate) -> list[Entry]:
        """Split a turn into what still holds and what does not."""
        passage = candidate.passage
        texts = self.visible.traces.current_and_outdated(candidate.note, passage)
        entries = []
        for section, text in zip((CURRENT, OUTDATED), texts, strict=True):
            if text:
                part = candidate._replace(passage=passage._replace(text=text))
                entries.append(entry_for(part, section, self.view))
        return entries

    def _part(self, entry: Entry) -> Recalled:
        found = entry.candidate
        return Recalled(
            path=found.note.path,
            line=found.passage.line,
            title=self.visible.traces.title(found.note),
            type=found.note.type,
            date=found.when,
            score=round(found.score, 4),
            text=entry.text,
            speaker=found.speaker,
            pinned=entry.section == PINNED,
            outdated=entry.section == OUTDATED,
            key=_key(found),
        )


def _key(candidate: Candidate) -> str:
    """A whole short turn goes by its id, so that the facts taken from it count as given too."""
    passage = candidate.passage
    if passage.turn and not passage.exchange and len(passage.text) < _LONGEST_WHOLE_TURN:
        return passage.turn
    if passage.turn and passage.exchange:
        # A line of a coding session may be shown whole or cut short.
        return f"{passage.turn}:{passage.position}:{passage.role}"
    return f"{candidate.note.id}:{zlib.crc32(passage.text.encode()):08x}"
