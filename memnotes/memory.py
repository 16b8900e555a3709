"""`Memory` is the public entry point. It wires the layers below, and imports each when needed."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from memnotes import places
from memnotes.index.semantic import SemanticModel
from memnotes.index.store import Index
from memnotes.model import Context, NoteInfo, NoteRef, OnProgress, Problem
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.recall.filters import Filters, folder_prefix
from memnotes.settings import Settings, load_settings
from memnotes.text.dates import parse_day_or_word
from memnotes.vault.files import Vault
from memnotes.vault.project import Project

if TYPE_CHECKING:
    from pathlib import Path

    from memnotes.forget.purge import Purged
    from memnotes.index.snapshot import Snapshot
    from memnotes.index.vectors import Embedder
    from memnotes.llm.backend import Backend
    from memnotes.llm.choice import Model
    from memnotes.recall.listing import Note
    from memnotes.recall.profile import ProfileLine
    from memnotes.recall.search import Results
    from memnotes.recall.stats import Stats
    from memnotes.recall.timeline import TimelineEntry
    from memnotes.remember.add import Added
    from memnotes.remember.consolidate.proposals import Proposal
    from memnotes.remember.ingest import IngestReport, Source
    from memnotes.sync.sync import SyncReport
    from memnotes.text.cleaning import Cleaner
    from memnotes.threads.thread import Thread, ThreadInfo

T = TypeVar("T")
Day = str | dt.date | None
Names = str | Iterable[str]
Folder = str | os.PathLike[str] | None
# An import embeds no more passages than this, which takes under a minute.
_MOST_EMBEDDED_BY_INGEST = 5000


class Memory:
    """A `Memory` reads and writes a vault for one project, user and agent.

    `path` defaults to the vault that the command line would find. `project` is a folder, a remote
    or a name. Wherever a method takes a `note`, that is a `Note`, `Hit` or `Added`, a path, an id,
    or a unique start of a file name or an id. Every method raises only subclasses of
    `MemnotesError`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        project: str | os.PathLike[str] | None = None,
        user: str | None = None,
        agent: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        root = places.require_vault(os.fspath(path) if path else None)
        self.settings = settings or load_settings()
        self.warnings: list[str] = []
        """These say which files the last read could not use, or that embeddings were missing."""
        self._vault = Vault(root)
        self._index = Index(self._vault)
        self._scope = Scope(Project(os.fspath(project)) if project else None, user, agent)

    @classmethod
    def init(
        cls, path: str | os.PathLike[str], *, git: bool = False, remote: str | None = None
    ) -> Memory:
        """Make a vault, or adopt a folder without changing its files. `remote` implies `git`."""
        from memnotes.vault.create import create_vault

        if git or remote:
            from memnotes.sync.sync import init_with_git

            return cls(init_with_git(path, remote).root)
        return cls(create_vault(path).root)

    @property
    def path(self) -> Path:
        """Return the vault's folder."""
        from pathlib import Path

        return Path(self._vault.root)

    def context(
        self,
        query: str | None = None,
        max_chars: int | None = None,
        *,
        budget: int | None = None,
        as_of: Day = None,
        fill: bool | None = None,
        exclude: Collection[str] = (),
        folder: Folder = None,
    ) -> Context:
        """Recall the memory for a prompt, or a briefing if there is no query.

        The text is empty when nothing is relevant. A size in tokens (`budget`) or characters is
        filled with what is relevant, unless `fill` is False. `exclude` takes the keys of parts that
        were already given, and the ids of notes, turns and conversations.
        """
        from memnotes.recall.context import build_context

        build = partial(
            build_context,
            budget=budget,
            max_chars=max_chars,
            fill=fill,
            exclude=exclude,
            folder=folder,
        )
        return self._recall(lambda view, embedder: build(view, query, embedder=embedder), as_of)

    def help_with(self, error: str, command: str = "", *, exclude: Collection[str] = ()) -> Context:
        """Give what resolved the same error in an earlier coding session, or an empty context.

        `command` is the one that failed, and `exclude` is as for `context`.
        """
        from memnotes.recall.context import build_fix

        return self._read(lambda view: build_fix(view, error, command, exclude))

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        type: Names = (),
        tags: Names = (),
        since: Day = None,
        until: Day = None,
        history: bool = False,
        as_of: Day = None,
        folder: Folder = None,
    ) -> Results:
        """Find passages, best first. Any text is a query, and it may hold "phrases" and -words."""
        from memnotes.recall.search import search

        filters = self._filters(type, tags, since, until, folder)
        return self._recall(
            lambda view, embedder: search(view, query, limit, filters, history, embedder), as_of
        )

    def notes(
        self,
        *,
        type: Names = (),
        tags: Names = (),
        since: Day = None,
        until: Day = None,
        history: bool = False,
        forgotten: bool = False,
        limit: int | None = None,
        folder: Folder = None,
        file: str | os.PathLike[str] | None = None,
    ) -> list[Note]:
        """List notes, newest first.

        `history` adds replaced and expired notes, and `forgotten` lists only the forgotten ones.
        With `file`, it lists the coding sessions that changed that file of the project.
        """
        from memnotes.recall.listing import select_notes

        filters = self._filters(type, tags, since, until, folder)
        select = partial(select_notes, history=history, forgotten=forgotten, file=file)
        return self._load(lambda view: select(view, filters)[:limit])

    def get(self, note: NoteRef) -> Note:
        """Read one note."""
        return self._load(lambda view: [view.find(note)])[0]

    def backlinks(self, note: NoteRef) -> list[Note]:
        """List the notes that link to a note."""
        return self._load(lambda view: view.backlinks(view.find(note)))

    def history(self, note: NoteRef) -> list[Note]:
        """List a note with the notes it replaced and those that replaced it, oldest first."""
        return self._load(lambda view: view.chain(view.find(note)))

    def unreviewed(self, since: str | dt.date) -> list[Note]:
        """List the unconfirmed facts, procedures and episodes written since a day."""
        from memnotes.recall.listing import unreviewed

        return self._load(lambda view: unreviewed(view, parse_day_or_word(since)))

    def unsure_pairs(self) -> list[tuple[Note, Note]]:
        """List the pairs of facts of which the second may have replaced the first."""
        from memnotes.recall.listing import load_notes
        from memnotes.remember.review import unsure_pairs

        def load(view: View) -> list[tuple[Note, Note]]:
            loaded = [load_notes(view, pair) for pair in unsure_pairs(view)]
            return [(notes[0], notes[1]) for notes in loaded if len(notes) == 2]

        return self._read(load)

    def settle(self, older: NoteRef, newer: NoteRef, *, replaced: bool) -> None:
        """Record whether the newer fact of an unsure pair `replaced` the older, or both hold."""
        from memnotes.remember.review import settle

        settle(self._index, self._scope, older, newer, replaced=replaced)

    def doubtful(self) -> list[Note]:
        """List the unedited automatic notes that today's offline extraction would not write."""
        from memnotes.remember.review import doubtful_notes

        return self._load(doubtful_notes)

    def matching(self, query: str | None = None, *, forgotten_too: bool = False) -> list[Note]:
        """List the notes that contain every word of a query, such as for `forget`.

        With no query, it lists every note that belongs to this project, user or agent.
        """
        from memnotes.recall.listing import matching

        return self._load(lambda view: matching(view, query, forgotten_too=forgotten_too))

    def profile(self) -> list[ProfileLine]:
        """List what is true of the person now, topic by topic."""
        from memnotes.recall.profile import profile

        return self._read(profile)

    def timeline(self, since: Day = None, until: Day = None) -> list[TimelineEntry]:
        """List conversations, episodes, new facts and changes by date, oldest first."""
        from memnotes.recall.timeline import timeline

        return self._read(partial(timeline, since=_day(since), until=_day(until)))

    def stats(self) -> Stats:
        """Count the notes by type and month, and the tokens they hold."""
        from memnotes.recall.stats import vault_stats

        return self._read(vault_stats)

    def add(
        self,
        text: str,
        *,
        type: str = "fact",
        title: str | None = None,
        tags: Names = (),
        date: Day = None,
        expires: Day = None,
        pin: bool = False,
        replaces: NoteRef | None = None,
        personal: bool = False,
        by_model: bool = False,
    ) -> Added:
        """Write a note. A repeat confirms the existing note instead, and a change supersedes it.

        A `personal` note holds in every project. With `by_model`, the user's pins are not changed.
        """
        from memnotes.remember.add import add_note

        return add_note(
            self._index,
            self._scope.without_project() if personal else self._scope,
            self._cleaner(),
            text,
            note_type=type,
            title=title,
            tags=_many(tags),
            said=_day(date),
            expires=_day(expires),
            pin=pin,
            replaces=replaces,
            by_model=by_model,
        )

    def ingest(
        self,
        *sources: Source,
        llm: Model = None,
        format: str | None = None,
        date: Day = None,
        since: Day = None,
        dry_run: bool = False,
        upgrade: bool = False,
        progress: OnProgress | None = None,
    ) -> IngestReport:
        """Import files, folders, zips, text of several lines, streams or message lists.

        The report names the sources that could not be read. With `upgrade`, the model reads again
        the conversations that were imported offline, and all of them if no source is given.
        """
        from memnotes.remember.ingest import Ingestion, IngestOptions

        options = IngestOptions(
            format,
            _day(date),
            _day(since),
            dry_run,
            upgrade,
            self.settings.actions,
            self.settings.exclude,
        )
        batch = Ingestion(self._index, self._scope, self._cleaner(), self._backend(llm), options)
        embeds = self.settings.semantic and not dry_run
        passages_before = self._passage_count() if embeds else 0
        report = batch.run(sources, progress)
        if batch.has_new_chats:
            self._prepare_statements()
        added = self._passage_count() - passages_before if embeds else 0
        if added > 0:
            self.embed(min(added, _MOST_EMBEDDED_BY_INGEST), progress)
        return report

    def confirm(self, note: NoteRef) -> Note:
        """Raise a note's confidence, and keep an episode from fading."""
        return self._log("confirm", note)

    def outcome(self, note: NoteRef, *, success: bool) -> Note:
        """Record whether following a procedure worked."""
        return self._log("success" if success else "failure", note)

    def pin(self, note: NoteRef, *, by_model: bool = False) -> list[str]:
        """Put a note in every context.

        Returns the paths of a model's older pins that were unpinned to make room.
        """
        from memnotes.notes.pins import pin

        return pin(self._vault, self._read, note, by_model=by_model)

    def unpin(self, note: NoteRef, *, by_model: bool = False) -> None:
        """Stop putting a note in every context."""
        from memnotes.notes.pins import unpin

        unpin(self._vault, self._read, note, by_model=by_model)

    def forget(self, *notes: NoteRef, by_model: bool = False, wrong: bool = False) -> list[str]:
        """Stop recalling notes and the words that state them. Returns their new paths.

        With `wrong`, only the notes are dropped, and the turns they came from are still recalled.
        """
        from memnotes.forget.forget import forget

        return forget(self._vault, self._read, notes, by_model=by_model, wrong=wrong)

    def restore(self, *notes: NoteRef) -> list[str]:
        """Undo `forget`. Returns the notes' paths."""
        from memnotes.forget.forget import restore

        return restore(self._vault, self._read, notes)

    def purge(self, *notes: NoteRef, dry_run: bool = False) -> Purged:
        """Delete notes and their traces in other files and the cache. Git history keeps them."""
        from memnotes.forget.purge import purge

        return purge(self._index, self._read, notes, dry_run=dry_run)

    def consolidate(self, *, apply: bool = False, llm: Model = None) -> list[Proposal]:
        """Find near-duplicates, stale episodes and, with a model, general facts.

        Nothing is changed unless `apply` is true.
        """
        from memnotes.remember.consolidate.proposals import consolidate

        return consolidate(
            self._index, self._scope, self._cleaner(), self._backend(llm), apply=apply
        )

    def thread(self, id: str) -> Thread:
        """Start a conversation with this id, or resume it."""
        from memnotes.threads.thread import Thread

        return Thread(id, self._index, self._scope, self.settings, self.context)

    def threads(self) -> list[ThreadInfo]:
        """List the stored threads."""
        from memnotes.threads.thread import list_threads

        return self._read(list_threads)

    def reindex(self, progress: OnProgress | None = None) -> tuple[int, int]:
        """Build the index again from the files. Returns the numbers of notes and passages."""
        counts = self._index.rebuild(progress)
        self.warnings = self._read(View.warnings)
        self._prepare_statements()
        self.embed(progress=progress)
        return counts

    def embed(self, limit: int | None = None, progress: OnProgress | None = None) -> int:
        """With `semantic` on, embed the passages that have no vector, facts and summaries first.

        Returns how many were embedded. If it is interrupted, the next call goes on from there.
        """
        model = SemanticModel(self.settings, self._index)
        done = model.embedder.catch_up(self._index, limit, progress) if model.embedder else 0
        self.warnings += model.warnings()
        return done

    def sync(self, *, allow_secrets: bool = False, accept_secrets: bool = False) -> SyncReport:
        """Commit, fetch, merge and push with the user's own git.

        A likely secret stops it. `accept_secrets` accepts for good those that stopped the last
        sync, and `allow_secrets` skips the check this once.
        """
        from memnotes.sync.sync import sync

        return sync(
            self._index, self.settings, allow_secrets=allow_secrets, accept_secrets=accept_secrets
        )

    def doctor(self) -> list[Problem]:
        """List what is wrong with the vault's files, each problem with its remedy."""
        from memnotes.doctor.files import examine

        return examine(self._index, self._scope, self.settings)

    def _read(self, use: Callable[[View], T], as_of: Day = None) -> T:
        moment = _day(as_of)

        def through_view(snapshot: Snapshot) -> T:
            view = View(self._vault, snapshot, self._scope, moment)
            self.warnings = view.warnings()
            return use(view)

        return self._index.read(through_view)

    def _recall(self, use: Callable[[View, Embedder | None], T], as_of: Day = None) -> T:
        model = SemanticModel(self.settings, self._index)
        answer = self._read(lambda view: use(view, model.embedder), as_of)
        self.warnings += model.warnings()
        return answer

    def _passage_count(self) -> int:
        return self._index.read(lambda snapshot: snapshot.passage_count)

    def _prepare_statements(self) -> None:
        """Cache the user's statements about themselves, so that no prompt waits for them."""
        from memnotes.index.cues.statements_cache import statements_in

        self._index.read(statements_in)

    def _load(self, choose: Callable[[View], Iterable[NoteInfo]]) -> list[Note]:
        from memnotes.recall.listing import load_notes

        return self._read(lambda view: load_notes(view, choose(view)))

    def _log(self, kind: str, note: NoteRef) -> Note:
        from memnotes.vault.log import append_events, new_event

        found = self._read(lambda view: view.find(note, forgotten=False))
        append_events(self._vault, new_event(kind, found.id))
        return self.get(found.path)

    def _filters(
        self, types: Names, tags: Names, since: Day, until: Day, folder: Folder
    ) -> Filters:
        prefix = folder_prefix(self._vault, folder)
        return Filters(_many(types), _many(tags), _day(since), _day(until), prefix).checked()

    def _cleaner(self) -> Cleaner:
        from memnotes.text.cleaning import Cleaner

        return Cleaner(self.settings.redact)

    def _backend(self, llm: Model) -> Backend | None:
        from memnotes.llm.choice import chosen_backend

        return chosen_backend(self.settings, llm)


def _day(value: Day) -> dt.date | None:
    return None if value is None else parse_day_or_word(value)


def _many(value: Names) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
