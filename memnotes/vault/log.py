"""The log: confirmations, outcomes and purges, as JSON Lines. Each clone appends only to its own file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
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
# The tombstone of the note with this id. With `conversation` and `turns`, it also names turns whose text is gone.
PURGE = "purge"
# The same for a note without an id of its own. Its id comes from its path, so it must not doom a later note there.
PURGE_PATH = "purge-path"
# Turns of a conversation that lost only the sentences that echoed the purged note.
PURGE_ECHO = "purge-echo"


class Event(NamedTuple):
    """Something that happened to the note with this id. It holds none of the note's text."""

    kind: str
    id: str
    at: str
    conversation: str | None = None
    turns: tuple[str, ...] = ()


def new_event(kind: str, note_id: str, at: date | None = None) -> Event:
    return Event(kind, note_id, (at or now()).isoformat())


def append_events(vault: Vault, *events: Event) -> None:
    path = f"{vault.layout.folders['log']}/{_clone_id(vault)}.jsonl"
    lines = "".join(
        json.dumps({k: v for k, v in event._asdict().items() if v}) + "\n" for event in events
    )
    with vault.writing():
        if vault.exists(path):
            vault.edit(
                path, lambda old: old + ("\n" if old and not old.endswith("\n") else "") + lines
            )
        else:
            vault.create(path, lines)


def parse_events(data: bytes) -> Iterator[Event]:
    """Lines that are broken, or of another shape, are passed over."""
    for line in decode(data).text.split("\n"):
        with suppress(ValueError, TypeError, KeyError, RecursionError, InputError):
            record = json.loads(line)
            kind, note_id = storable(str(record["kind"])), storable(str(record["id"]))
            conversation = storable(str(record.get("conversation") or "")) or None
            turns = tuple(storable(str(turn)) for turn in record.get("turns", ()))
            yield Event(kind, note_id, parse_date(record["at"]).isoformat(), conversation, turns)


def _clone_id(vault: Vault) -> str:
    """From a random id kept outside the vault, and the vault's path, so two clones on one machine differ too."""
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
