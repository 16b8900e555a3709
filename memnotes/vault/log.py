"""The log of confirmations, outcomes and purges. Each clone appends to its own JSON Lines file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memnotes import places
from memnotes.errors import InputError, WriteError
from memnotes.text.dates import now, parse_date
from memnotes.text.encoding import decode
from memnotes.text.safe import storable
from memnotes.vault import names
from memnotes.vault.files import Vault

CONFIRM, SUCCESS, FAILURE = "confirm", "success", "failure"
# The tombstone of the note with this id. With `conversation` and `turns`, it also names the turns
# that stated the note and are now gone.
PURGE = "purge"
# The tombstone of a note whose id comes from its path. It spares a later note at that path.
PURGE_PATH = "purge-path"
# Names turns that lost some of their words in a purge.
PURGE_ECHO = "purge-echo"
# Stands before the `conversation` of a PURGE whose turns lost only the words that stated the note.
# An older release would blank these turns whole if it took them for that conversation's. This way
# it only refuses to import them again.
PART_OF = "part:"


class Event(NamedTuple):
    """Something that happened to the note with this id. It holds none of the note's text."""

    kind: str
    id: str
    at: str
    conversation: str | None = None
    turns: tuple[str, ...] = ()


def new_event(kind: str, note_id: str, at: date | None = None) -> Event:
    return Event(kind, note_id, (at or now()).isoformat())


def turn_tombstones(
    note_id: str,
    conversation: str,
    whole: Iterable[str],
    in_part: Iterable[str],
    echoes: Iterable[str],
) -> Iterator[Event]:
    """Name the turns that stated a purged note, wholly or in part, and those that echoed it."""
    stated_in_part = set(in_part)
    for kind, name, turns in (
        (PURGE, conversation, set(whole)),
        (PURGE, PART_OF + conversation, stated_in_part),
        (PURGE_ECHO, conversation, stated_in_part.union(echoes)),
    ):
        if turns:
            yield new_event(kind, note_id)._replace(conversation=name, turns=tuple(sorted(turns)))


def append_events(vault: Vault, *events: Event) -> None:
    path = f"{vault.layout.folders['log']}/{_clone_id(vault)}.jsonl"
    lines = ""
    for event in events:
        record = {key: value for key, value in event._asdict().items() if value}
        lines += json.dumps(record) + "\n"

    def extended(old: str) -> str:
        lacks_line_end = old and not old.endswith("\n")
        return f"{old}\n{lines}" if lacks_line_end else old + lines

    with vault.writing():
        if vault.exists(path):
            vault.edit(path, extended)
        else:
            vault.create(path, lines)


def parse_events(data: bytes) -> Iterator[Event]:
    """Read a log file. Lines that are broken, or of another shape, are skipped."""
    for line in decode(data).text.split("\n"):
        with suppress(ValueError, TypeError, KeyError, RecursionError, InputError):
            record = json.loads(line)
            kind, note_id = storable(str(record["kind"])), storable(str(record["id"]))
            conversation = storable(str(record.get("conversation") or "")) or None
            turns = tuple(storable(str(turn)) for turn in record.get("turns", ()))
            yield Event(kind, note_id, parse_date(record["at"]).isoformat(), conversation, turns)


def _clone_id(vault: Vault) -> str:
    """Name this clone, from a random id kept outside the vault and from the vault's path."""
    path = places.state_file("machine-id")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if not (os.path.exists(path) and os.path.getsize(path)):
            with open(path, "a", encoding="ascii") as file:
                file.write(names.random_id())
        with open(path, encoding="ascii", errors="replace") as file:
            return names.derived_id(file.read(names.ID_LENGTH), vault.root)
    except OSError as error:
        raise WriteError(
            f"cannot keep this machine's id in {path}: {error.strerror}; make it writable",
            path=path,
        ) from error
