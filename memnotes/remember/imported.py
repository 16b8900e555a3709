"""Stores documents and other tools' memories.

A source that has changed updates its note, unless someone has edited the note.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memnotes import places
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.notes.scope import Scope
from memnotes.sources.records import Document, ForeignMemory
from memnotes.text.cleaning import Cleaner, without_remote_images
from memnotes.vault import frontmatter, generated, names
from memnotes.vault.note import NoteFile


class Outcome(NamedTuple):
    """What became of an input. `state` is a count of the report, or why it was skipped."""

    state: str
    path: str | None = None


class Importer:
    """Stores the notes of one batch. With `dry_run` it decides as usual, and writes nothing."""

    def __init__(self, index: Index, cleaner: Cleaner, *, dry_run: bool) -> None:
        self._index = index
        self._vault = index.vault
        self._cleaner = cleaner
        self._dry_run = dry_run
        self._written: dict[str, str] = {}
        # Paths differ between machines, so this file of their hashes stays out of the vault.
        self._sources_file = places.state_file(
            f"documents-{names.derived_id(index.vault.root)}.json"
        )
        self._sources: dict[str, str] | None = None

    def memory(self, memory: ForeignMemory, scope: Scope) -> Outcome:
        """Store another tool's memory, or update its note."""
        note_id = names.derived_id(memory.format, scope.user or "", scope.agent or "", memory.key)
        aliases = list(filter(None, map(self._cleaner.label, memory.aliases)))
        values = {"expires": memory.expires, "aliases": aliases, **scope.keys()}
        return self._put(note_id, memory.type, memory, self._body(memory), values)

    def document(self, document: Document, scope: Scope, source: str | None) -> Outcome:
        """Store a document, or update its note. `source` is the path of its file."""
        name, body = self._cleaner.label(document.name) or "document", self._body(document)
        family = names.derived_id(name, *(value or "" for value in scope.keys().values()))
        source_key = source and names.derived_id(family, source)
        sources = self._known_sources()
        note_id = (
            self._with_text(family, body)
            or sources.get(source_key or "")
            or names.derived_id(family, generated.body_hash(body))
        )
        values = {"file": name, **scope.keys(), "mn_document": family}
        outcome = self._put(note_id, "document", document, body, values)
        # Only the file that a note came from may change it, not another of the same name.
        is_origin = outcome.state == "new" or note_id not in sources.values()
        if source_key and outcome.path and is_origin:
            sources[source_key] = note_id
        return outcome

    def close(self) -> None:
        """Save which file gave which note."""
        if self._sources and not self._dry_run:
            with suppress(OSError):
                os.makedirs(os.path.dirname(self._sources_file), exist_ok=True)
                with open(f"{self._sources_file}.{os.getpid()}", "w", encoding="utf-8") as file:
                    json.dump(self._sources, file)
                places.retry_while_open(os.replace, file.name, self._sources_file)

    def _body(self, record: Document | ForeignMemory) -> str:
        return without_remote_images(self._cleaner.text(record.text))

    def _with_text(self, family: str, body: str) -> str | None:
        """Find the id of the document that has this name and this text."""
        notes = self._index.read(lambda snapshot: snapshot.notes_named(family), refresh=False)
        for note in notes:
            file = NoteFile(note.path, self._vault.read(note.path), self._vault.layout)
            if generated.was_generated_as(file.values, body):
                return file.info.id
        return None

    def _known_sources(self) -> dict[str, str]:
        if self._sources is None:
            self._sources = {}
            with (
                suppress(OSError, ValueError, TypeError),
                open(self._sources_file, encoding="utf-8") as file,
            ):
                self._sources.update(json.load(file))
        return self._sources

    def _put(
        self,
        note_id: str,
        note_type: str,
        record: Document | ForeignMemory,
        body: str,
        more: Mapping[str, Any],
    ) -> Outcome:
        def look_up(snapshot: Snapshot) -> str | Outcome | None:
            if snapshot.is_purged(note_id):
                return Outcome("it was purged")
            for note in snapshot.notes_with_id(note_id):
                return Outcome("it was forgotten") if note.forgotten else note.path
            return None

        if not body:
            return Outcome("it has no text")
        found = self._written.get(note_id) or self._index.read(look_up, refresh=False)
        if isinstance(found, Outcome):
            return found
        title = self._cleaner.label(record.title)
        slug = title or body
        if "file" in more:
            slug = more["file"].rpartition(".")[0] or more["file"]
        path = found or f"{self._vault.layout.folders[note_type]}/{names.file_name(slug, note_id)}"
        self._written[note_id] = path
        with self._vault.writing():
            if self._vault.exists(path):
                return Outcome(self._update(path, body), path)
            tags = [names.tag_key(self._cleaner.text(tag)) for tag in record.tags]
            values = {
                "id": note_id,
                "type": note_type,
                "title": title,
                "created": record.date,
                "tags": tags,
                **more,
            }
            if not self._dry_run:
                bookkeeping = {"mn_format": record.format, **generated.stamp(body)}
                self._vault.create(path, frontmatter.compose(values | bookkeeping, body))
        return Outcome("new", path)

    def _update(self, path: str, body: str) -> str:
        file = NoteFile(path, self._vault.read(path), self._vault.layout)
        if generated.was_generated_as(file.values, body):
            return "unchanged"
        if not generated.was_generated_as(file.values, file.body):
            return f"it has changed, but {path} was edited by hand and is kept"
        if not self._dry_run:
            self._vault.edit(path, lambda text: generated.regenerate(text, body + "\n"))
        return "updated"
