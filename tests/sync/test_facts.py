"""Facts that two machines wrote apart are reconciled when they meet."""

import pytest
from support import files
from sync.machines import clones, git, settle

from memnotes import Memory

MOVED = {"I live in Berlin.": "2026-01-05", "I live in Lisbon now.": "2026-03-15"}


def current(machine):
    return {note.text for note in machine.notes(type="fact")}


def write_apart(machines):
    for machine, (text, date) in zip(machines, MOVED.items(), strict=True):
        machine.add(text, date=date)


@pytest.mark.parametrize("merging", [0, 1])
def test_the_later_fact_replaces_the_earlier_whichever_machine_merges(home, merging):
    machines = clones(home)
    write_apart(machines)
    machines[0].add("I play the cello.", date="2026-02-01")
    (earlier,) = [note.path for note in machines[0].notes() if "Berlin" in note.text]
    written = files(machines[0].path)[earlier]
    assert settle(machines[1 - merging], machines[merging]) == []
    for machine in machines:
        assert current(machine) == {"I live in Lisbon now.", "I play the cello."}
        assert files(machine.path)[earlier] == written
        assert not machine.sync().pushed


def test_the_facts_of_two_users_do_not_replace_each_other(home):
    a, b = clones(home)
    ada, bob = Memory(a.path, user="ada"), Memory(b.path, user="bob")
    write_apart([ada, bob])
    settle(a, b)
    assert [current(ada), current(bob)] == [{text} for text in MOVED]


def test_a_merge_that_was_made_before_the_sync_is_reconciled_too(home):
    a, b = clones(home)
    write_apart([a, b])
    a.sync()
    git(b.path, "add", "--all")
    git(b.path, "commit", "-m", "By hand")
    git(b.path, "pull", "--no-rebase", "--no-edit")
    assert current(b) == set(MOVED)
    settle(b, a)
    assert current(a) == {"I live in Lisbon now."}
