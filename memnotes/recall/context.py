"""A question's way out: prompt, ranked passages, a packed budget, one block."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Iterable
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.model import Context, NoteInfo, Recalled
from memnotes.notes.view import View, age_order
from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list
from memnotes.recall.pack import Packer, Size
from memnotes.recall.ranking.query import asks_about_me
from memnotes.recall.ranking.relevance import relevant_to
from memnotes.recall.render import CURRENT, OUTDATED, PINNED, Entry, entry_for, in_reading_order
from memnotes.text.sentences import sentences
from memnotes.text.tokens import estimate_tokens

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

_RECENT_SESSIONS, _MAIN_FACTS = 3, 30
# Once this many in a row have not fitted, the room is used.
_MOST_MISFITS = 12


def build_context(
    view: View,
    prompt: str | None,
    *,
    budget: int | None = None,
    max_chars: int | None = None,
    fill: bool | None = None,
    exclude: Collection[str] = (),
    embedder: Embedder | None = None,
) -> Context:
    """With `fill`, which a given size implies, the room is used for whatever is relevant."""
    sized = budget is not None or max_chars is not None
    tokens = budget if budget is not None else inf if sized else view.vault.layout.budget
    limit = Size(tokens, inf if max_chars is None else max_chars)
    assembly = _Assembly(VisiblePassages(view), limit, exclude)
    kept_in_view = sorted(view.pinned_and_standing(), key=_priority)
    assembly.pin((note for note in kept_in_view if note.pinned), "pinned")
    standing = (note for note in kept_in_view if not note.pinned)
    if prompt and asks_about_me(prompt):
        assembly.pin(standing, "a standing instruction")
        assembly.add(_main_facts(assembly.visible))
    elif prompt and prompt.strip():
        room = min(limit.tokens * 4, limit.chars)
        ranked, explanation = relevant_to(
            prompt, assembly.visible, room, sized if fill is None else fill, embedder
        )
        assembly.explanation += explanation
        # An instruction alone is no reason to break the silence.
        if ranked or assembly.packer.entries:
            assembly.pin(
                (note for note in standing if _always_applies(view, note)), "a standing instruction"
            )
        assembly.add(ranked)
    else:
        assembly.pin(standing, "a standing instruction")
        assembly.add(_recent_summaries(assembly.visible))
    return assembly.finish()


class _Assembly:
    def __init__(self, visible: VisiblePassages, limit: Size, exclude: Collection[str]) -> None:
        self.visible = visible
        self.view = visible.view
        self.packer = Packer(limit)
        self.explanation: list[str] = []
        self._exclude = frozenset(exclude)
        self._pinned_limit = self.packer.used.plus(limit.share(self.view.vault.layout.pinned_share))

    def pin(self, notes: Iterable[NoteInfo], reason: str) -> None:
        limit = Size(*map(min, self._pinned_limit, self.packer.limit))
        misfits = 0
        for note in notes:
            if misfits == _MOST_MISFITS:
                break
            if not self.view.is_current(note):
                continue
            for candidate in filter(self._is_new, self.visible.whole(note, 0.0, reason)):
                entry = entry_for(candidate, PINNED, self.view)
                if not self.packer.offer(entry, limit=limit):
                    if note.pinned and not self.packer.entries:
                        self.packer.offer_start(entry, limit)
                    self.explanation.append(
                        f"{note.path}: {reason}, but past the pinned share of the budget"
                    )
                    misfits += 1
                    break

    def add(self, ranked: Iterable[Candidate]) -> None:
        misfits, before = 0, len(self.packer.entries)
        for candidate in ranked:
            if not (entries := self._entries(candidate)):
                continue
            fits = self.packer.offer(*entries)
            if not fits and len(self.packer.entries) == before and entries[0].section == CURRENT:
                fits = self.packer.offer(entries[0]) or self.packer.offer_start(entries[0])
            if not fits and not self.packer.entries:
                self.explanation.append(
                    f"{candidate.note.path}: it matches, but the size given is too small for it"
                )
            misfits = 0 if fits else misfits + 1
            if misfits == _MOST_MISFITS:
                break

    def finish(self) -> Context:
        text = self.packer.block()
        entries = in_reading_order(self.packer.entries)
        for entry in sorted(entries, key=lambda entry: -entry.candidate.score):
            passage, note, score, reasons = entry.candidate
            self.explanation.append(
                f"{note.path}:{passage.line}: {score:.2f}, {'; '.join(reasons)}"
            )
        parts = tuple(map(self._part, entries))
        return Context(
            text,
            estimate_tokens(text),
            parts,
            tuple(self.explanation),
            len(self.visible.in_other_projects),
        )

    def _entries(self, candidate: Candidate) -> list[Entry]:
        """Text that no longer holds brings along what holds now. A replaced note gives way to it altogether."""
        view, note = self.view, candidate.note
        is_current = view.is_current(note)
        ended = self.visible.traces.outdated_by(note, candidate.passage) if is_current else [note]
        versions = [
            new
            for old in ended
            for new in ([old] if view.is_current(old) else view.current_versions(old))
        ]
        news = [
            found
            for new in versions
            for found in self.visible.whole(new, candidate.score, "replaces a match")[:3]
        ]
        entries = [entry_for(found, CURRENT, view) for found in news if self._is_new(found)]
        if is_current and self._is_new(candidate):
            entries += (
                self._by_validity(candidate) if ended else [entry_for(candidate, CURRENT, view)]
            )
        return entries

    def _by_validity(self, candidate: Candidate) -> list[Entry]:
        """The rest of a turn stays true when one of its sentences does not."""
        passage = candidate.passage
        said: dict[int, list[str]] = {CURRENT: [], OUTDATED: []}
        for sentence in sentences(passage.text):
            ended = self.visible.traces.outdated_by(candidate.note, passage._replace(text=sentence))
            said[OUTDATED if ended else CURRENT].append(sentence)
        if not all(said.values()):
            return [entry_for(candidate, OUTDATED, self.view)]
        parts = {
            section: candidate._replace(passage=passage._replace(text=" ".join(kept)))
            for section, kept in said.items()
        }
        return [entry_for(part, section, self.view) for section, part in parts.items()]

    def _is_new(self, candidate: Candidate) -> bool:
        if not self._exclude:
            return True
        passage, note = candidate.passage, candidate.note
        known_by = {_key(candidate), passage.turn, note.id, note.conversation}
        if passage.kind == catalog.STATEMENT:
            known_by |= {origin.turn for origin in self.view.origins(note)}
        if self._exclude.isdisjoint(known_by):
            # Having been given a fact is having been given the turn that says it.
            origins = self.view.origins_in(note) if passage.turn else []
            return not any(
                origin.turn == passage.turn and origin.fact in self._exclude for origin in origins
            )
        return False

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
    if passage.turn and len(passage.text) < 300:
        return passage.turn
    return f"{candidate.note.id}:{zlib.crc32(passage.text.encode()):08x}"


def _priority(note: NoteInfo) -> tuple[bool, float, float]:
    return note.pinned_by == "model", -note.importance, -age_order(note)[0]


def _always_applies(view: View, note: NoteInfo) -> bool:
    """An instruction with a condition is recalled like any note, when the prompt touches it."""
    words = view.text(note).lower().split()
    return not {"when", "whenever", "if"}.intersection(words)


def _main_facts(visible: VisiblePassages) -> list[Candidate]:
    view = visible.view
    facts = (note for note in sorted(view.notes("fact"), key=_priority) if view.is_current(note))
    return [
        found
        for note in islice(facts, _MAIN_FACTS)
        for found in visible.whole(note, 0.0, "a fact about the user")
    ]


def _recent_summaries(visible: VisiblePassages) -> list[Candidate]:
    """The newest sessions' summaries; the first lines of each come before the rest of any."""
    sessions = sorted(visible.view.notes("session"), key=age_order, reverse=True)
    recent: list[list[Candidate]] = []
    for session in sessions:
        lines = visible.whole(session, 0.0, "a recent conversation")
        if lines := [
            line
            for line in lines
            if not (is_topic_list(line) or visible.traces.outdated_by(session, line.passage))
        ]:
            recent.append(lines)
        if len(recent) == _RECENT_SESSIONS:
            break
    return sorted(
        (line for lines in recent for line in lines), key=lambda line: line.passage.position // 3
    )
