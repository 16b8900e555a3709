"""The public object takes back what it gives."""

import pytest
from support import write

from memnotes.errors import InputError, VaultError


def test_a_note_a_hit_or_an_added_names_its_note(memory):
    added = memory.add("The kettle is blue.")
    note, (hit,) = memory.get(added), memory.search("kettle")
    assert memory.confirm(hit).confirmations == 1
    assert memory.forget(note) == [f"forgotten/{added.path}"]
    assert memory.restore(note) == [added.path]
    assert memory.add("It was repainted.", replaces=hit).replaced == (added.path,)
    assert memory.purge(added).deleted == (added.path,)


def test_anything_else_is_refused(memory):
    with pytest.raises(InputError, match="int names no note"):
        memory.get(7)


def test_an_error_carries_its_path(memory):
    write(memory, "a.md", "café crème ".encode() + b"\xff")
    with pytest.raises(VaultError) as raised:
        memory.pin("a.md")
    assert raised.value.path == "a.md"
