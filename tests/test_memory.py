"""The public object takes back what it gives."""

import pytest
from support import write

from memnotes.errors import InputError, VaultError


@pytest.mark.parametrize("kind", ["Added", "Note", "Hit"])
def test_every_method_that_takes_a_note_takes_what_memory_gave(memory, kind):
    def add(text, word, **details):
        added = memory.add(text, **details)
        given = {"Added": added, "Note": memory.get(added.path), "Hit": memory.search(word)[0]}
        return given[kind]

    steps = add("To descale, boil vinegar.", "descale", type="procedure")
    assert memory.outcome(steps, success=True).successes == 1

    kettle = add("The kettle is blue.", "kettle")
    write(memory, "a.md", f"See [[{kettle.path.removesuffix('.md')}]].")
    assert memory.get(kettle).path == kettle.path
    assert [note.path for note in memory.backlinks(kettle)] == ["a.md"]
    assert memory.confirm(kettle).confirmations == 1
    memory.pin(kettle)
    assert memory.get(kettle).pinned
    memory.unpin(kettle)
    assert not memory.get(kettle).pinned
    assert memory.forget(kettle) == [f"forgotten/{kettle.path}"]
    assert memory.restore(kettle) == [kettle.path]

    repainted = add("It was repainted.", "repainted", replaces=kettle)
    sold = add("We sold everything.", "sold")
    memory.settle(repainted, sold, replaced=True)
    assert [note.path for note in memory.history(sold)] == [kettle.path, repainted.path, sold.path]
    assert memory.purge(steps).deleted == (steps.path,)


def test_anything_else_is_refused(memory):
    with pytest.raises(InputError, match="int names no note"):
        memory.get(7)


def test_an_error_carries_its_path(memory):
    write(memory, "a.md", "café crème ".encode() + b"\xff")
    with pytest.raises(VaultError) as raised:
        memory.pin("a.md")
    assert raised.value.path == "a.md"


@pytest.mark.parametrize("method", ["pin", "unpin", "forget", "restore", "purge"])
def test_changing_a_note_names_a_file_that_could_not_be_read(memory, method):
    path = memory.add("I keep bees.").path
    if method == "restore":
        (path,) = memory.forget(path)
    write(memory, "bad.md", "---\ntitle: [oops\ntags: x\n---\nHello.\n")
    getattr(memory, method)(path)
    (warning,) = memory.warnings
    assert warning.startswith("bad.md: the frontmatter is not valid YAML")
