"""A thread that moves from one project to another."""

import subprocess

import pytest

from memnotes import Memory
from memnotes.errors import InputError


@pytest.fixture
def projects(memory, home):
    for name in ("shop", "game"):
        subprocess.run(["git", "init", "-q", home / name], check=True)
    return [Memory(memory.path, project=home / name) for name in ("shop", "game")]


def contents(memory):
    return [message["content"] for message in memory.thread("t").messages()]


def test_each_turn_belongs_where_it_was_said(memory, projects):
    shop, game = projects
    threads = {"checkout": shop.thread("t"), "sprites": game.thread("t")}
    said = [f"Why is the {word} code slow? ({n})" for n in range(2) for word in threads]
    for text in said:
        threads[text.split()[3]].append(text)
    threads["checkout"].close()
    assert contents(shop) == contents(game) == contents(memory) == said
    for project, own, other in ((shop, "checkout", "sprites"), (game, "sprites", "checkout")):
        assert len(project.search(own, type="transcript")) == 2
        assert not project.search(other)
    assert [(info.id, info.messages, info.closed) for info in memory.threads()] == [("t", 4, True)]
    assert [problem for problem in memory.doctor() if problem.severity != "info"] == []


def test_a_fact_is_filed_in_its_project_and_withheld_from_the_whole_window(projects):
    shop, game = projects
    game.thread("t").append("Hello")
    shop.thread("t").append("We use Postmark for sending receipts.")
    game.thread("t").append("Go on.")
    game.thread("t").learn()
    assert not game.search("Postmark")
    (fact,) = shop.notes(type="fact")
    shop.forget(fact)
    assert "Postmark" not in str(contents(game))


def test_a_thread_outlives_its_earlier_parts_but_not_its_last(memory, projects):
    shop, game = projects
    paths = []
    for project, text in ((shop, "One"), (game, "Two"), (shop, "Three")):
        project.thread("t").append(text)
        paths.append(project.thread("t").path)
    (memory.path / paths[1]).unlink()
    assert contents(memory) == ["One", "Three"]
    memory.purge(paths[0])
    shop.thread("t").append("Four")
    assert contents(memory) == ["Three", "Four"]
    memory.forget(paths[2])
    with pytest.raises(InputError, match="forgotten"):
        game.thread("t").append("Five")


def test_a_move_that_was_cut_short_is_finished_by_the_next_message(memory, projects):
    shop, game = projects
    shop.thread("t").append("One")
    game.thread("t").append("Lost")
    (memory.path / game.thread("t").path).unlink()
    shop.thread("t").append("Two")
    shop.thread("t").append("Three")
    assert contents(memory) == ["One", "Two", "Three"]
    assert len(memory.notes(type="transcript")) == 2
