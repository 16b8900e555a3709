"""A dozen writers and readers at once."""

import json
import random
from functools import partial

import pytest
from faults.processes import SEEDS, needs_fork, start
from support import chat, cli
from sync.machines import assert_at_rest, clones

from memnotes.cli.main import run
from memnotes.watch.control import watcher_status

pytestmark = needs_fork
ROUNDS = 4


def write_notes(name, rng):
    """Each note must be found as soon as it is acknowledged."""
    for number in range(ROUNDS):
        word = f"{name}x{number}"
        if rng.random() < 0.7:
            assert run(["add", "--type", "note", f"The code is {word}"]) == 0
        else:
            with open(f"{word}.json", "w") as file:
                json.dump(chat(f"What does {word} mean?", "It is a code.", id=word), file)
            assert run(["ingest", f"{word}.json"]) == 0
        assert run(["context", word]) == 0


def read_notes(rng):
    choices = [["search", "code"], ["context", "code"], ["list"], ["reindex"], ["doctor"], ["sync"]]
    for arguments in rng.sample(choices, ROUNDS):
        assert run(arguments) == 0, arguments


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("watched", [False, True])
def test_every_acknowledged_note_exists(home, request, watched, seed):
    (memory,) = clones(home, 1)
    if watched:
        cli("watch", "--detach")
        request.addfinalizer(lambda: cli("watch", "--stop"))
    writers = {
        f"w{n}": start(partial(write_notes, f"w{n}", random.Random(f"{seed} {n}")))
        for n in range(8)
    }
    readers = {f"r{n}": start(partial(read_notes, random.Random(f"{seed} r{n}"))) for n in range(4)}
    ended = {name: wait() for name, wait in (writers | readers).items()}
    assert [
        end.stderr
        for end in ended.values()
        if end.status or "lock" in end.stderr or "warn" in end.stderr
    ] == []
    stored = [note.text for note in memory.notes(type=("note", "transcript"))]
    assert len(stored) == len(writers) * ROUNDS
    for name in writers:
        blocks = [
            block.partition("</memnotes>")[0]
            for block in ended[name].stdout.split("<memnotes>")[1:]
        ]
        assert len(blocks) == ROUNDS
        for number, block in enumerate(blocks):
            assert f"{name}x{number}" in block
            assert any(f"{name}x{number}" in text for text in stored)
    assert bool(watcher_status(memory.path)) == watched
    memory.sync()
    assert_at_rest(memory.path)
