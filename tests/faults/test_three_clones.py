"""Three clones change notes at random and sync in random order.

Each sentence has a word of its own, by which it is tracked.
"""

import random
import re

import pytest
from faults.processes import SEEDS
from support import chat, files, write
from sync.machines import clones, settle, traces

STEPS = 60
WORD = re.compile(r"zq[a-z]{3}x")


class World:
    """`family` maps each word to its note. `may_go` has the words of deleted or purged notes."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.family = {}
        self.may_go = set()
        self.purged = set()
        self.doomed_families = set()
        self.conversations = {}

    def word(self, family=None):
        word = (
            "zq"
            + "".join("bcdfghjkmnprtvw"[len(self.family) // 15**place % 15] for place in range(3))
            + "x"
        )
        self.family[word] = family or word
        return word

    def choose(self, machine, **filters):
        notes = machine.notes(type=("note", "fact"), history=True, **filters)
        notes = sorted(
            (note for note in notes if WORD.search(note.text)), key=lambda note: note.text
        )
        return self.rng.choice(notes) if notes else None

    def add(self, machine):
        first = self.word()
        text = "".join(
            f"Line {word} here.\n" for word in (first, self.word(first), self.word(first))
        )
        if self.rng.random() < 0.5:
            machine.add(text, type="note")
        else:
            write(machine, f"own/{len(self.family)}.md", text)

    def talk(self, machine):
        name = self.rng.choice("pq")
        said = self.conversations.setdefault(name, [])
        word = self.word()
        said += [f"I own a {word}.", f"A {word} is good."]
        machine.ingest(chat(*said, id=name, date="2026-03-15", title="Things"))

    def edit(self, machine):
        if (note := self.choose(machine)) and note.type == "note":
            file = machine.path / note.path
            old = self.rng.choice(WORD.findall(note.text))
            new = self.word(self.family[old])
            line = f"Line {old} here.\n"
            instead = self.rng.choice([f"{line}Line {new} here.\n", f"Line {new} here.\n"])
            self.may_go |= set() if old in instead else {old}
            head, _, rest = file.read_text().rpartition(line)
            file.write_text(head + instead + rest)

    def delete(self, machine):
        if (note := self.choose(machine)) and note.type == "note":
            self.may_go.update(WORD.findall(note.text))
            (machine.path / note.path).unlink()

    def forget(self, machine):
        if note := self.choose(machine):
            machine.forget(note.path)

    def restore(self, machine):
        if note := self.choose(machine, forgotten=True):
            machine.restore(note.path)

    def purge(self, machine):
        """Words that another note also has, such as a conflict copy, are not meant to go."""
        if note := self.choose(machine, forgotten=self.rng.random() < 0.2):
            machine.purge(note.path)
            words = WORD.findall(note.text)
            family = self.family[words[0]]
            left = WORD.findall(b"".join(files(machine.path).values()).decode())
            self.doomed_families.add(family)
            is_one_of_several = "mn_conflict_of" in note.frontmatter or family in map(
                self.family.get, left
            )
            if note.type == "fact" or not is_one_of_several:
                self.purged.update(words)

    def sync(self, machine):
        assert machine.sync().failure is None


@pytest.mark.parametrize("seed", SEEDS)
def test_three_clones_end_identical(home, seed):
    world, machines = World(seed), clones(home, 3)
    for _ in range(2):
        world.add(machines[0])
    world.talk(machines[0])
    settle(*machines)
    weights = {
        "add": 2,
        "talk": 2,
        "edit": 9,
        "delete": 1,
        "forget": 2,
        "restore": 1,
        "purge": 2,
        "sync": 7,
    }
    for action in world.rng.choices(list(weights), list(weights.values()), k=STEPS):
        getattr(world, action)(world.rng.choice(machines))
    settle(*world.rng.sample(machines, 3))
    present = set(WORD.findall(b"".join(files(machines[0].path).values()).decode()))
    due = {
        word for word, family in world.family.items() if family not in world.doomed_families
    } - world.may_go
    assert due and due - present == set()
    assert {
        word: found
        for word in world.purged
        for machine in machines
        if (found := traces(machine, word))
    } == {}
    assert [problem for problem in machines[0].doctor() if problem.severity == "error"] == []
