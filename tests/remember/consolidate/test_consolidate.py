import datetime as dt
import json
import shlex

import pytest
from model_server import failure
from support import chat, cli, files, write

from memnotes import Memory
from memnotes.errors import LLMError

CLIMBS = [
    "I went climbing at the quarry.",
    "I went climbing with Noor.",
    "Climbing in the rain was hard.",
]


def put(memory, name, text, folder="facts", **keys):
    header = "".join(
        f"{key}: {value}\n" for key, value in {"id": name, "created": "2026-01-05", **keys}.items()
    )
    write(memory, f"{folder}/{name}.md", f"---\n{header}---\n{text}\n")


def texts(memory):
    return sorted(note.text for note in memory.notes(type=("fact", "procedure", "episode")))


def days_ago(days):
    return dt.date.today() - dt.timedelta(days)


def test_duplicates_are_previewed_merged_and_can_be_unmerged(memory):
    put(memory, "one", "I drive a Volvo.", tags="[car]", pinned="true")
    put(memory, "two", "My car is a Volvo.", tags="[travel]", created="2026-02-01")
    put(memory, "other", "My sister drives a Volvo.")
    before, all_three = files(memory.path), texts(memory)
    preview = cli("consolidate")
    assert "merge into: My car is a Volvo." in preview.stdout and "--apply" in preview.stderr
    assert files(memory.path) == before
    (done,) = json.loads(cli("consolidate", "--apply", "--json").stdout)
    assert sorted(done["notes"]) == ["facts/one.md", "facts/two.md"]
    assert texts(memory) == ["My car is a Volvo.", "My sister drives a Volvo."]
    merged = memory.get(done["path"])
    assert (set(merged.tags), merged.pinned, str(merged.valid_from)) == (
        {"car", "travel"},
        True,
        "2026-01-05",
    )
    assert before.items() < files(memory.path).items()
    assert memory.consolidate() == []
    cli(*shlex.split(done["undo"])[1:])
    assert texts(memory) == all_three
    assert memory.consolidate() == []


def test_a_merge_keeps_outcomes_and_leaves_the_source_current(memory):
    memory.ingest(chat("I drive a Volvo.", date="2026-01-01"))
    put(memory, "two", "My car is a Volvo.")
    for name in ("p1", "p2"):
        put(memory, name, "Deploy with make ship.", "procedures")
        memory.outcome(name, success=name == "p1")
    assert len(memory.consolidate(apply=True)) == 2
    (procedure,) = memory.notes(type="procedure")
    assert (procedure.successes, procedure.failures) == (1, 1)
    assert [hit.outdated for hit in memory.search("Volvo", type="transcript")] == [False]


def test_nothing_merges_across_scopes_speakers_or_days(memory):
    apart = [
        {},
        {"scope_user": "ada"},
        {"scope_agent": "bot"},
        {"scope_project": "a"},
        {"scope_project": "b"},
    ]
    for number, keys in enumerate([*apart, {"speaker": "Noor"}, {"expires": "2999-01-01"}]):
        put(memory, f"n{number}", "I drive a Volvo.", **keys)
    for day in (1, 2):
        put(memory, f"e{day}", "I went swimming.", "episodes", created=days_ago(day))
    assert memory.consolidate() == []
    put(memory, "again", "I drive a Volvo.")
    assert Memory(memory.path, user="ada").consolidate() == []
    assert [sorted(found.notes) for found in memory.consolidate()] == [
        ["facts/again.md", "facts/n0.md"]
    ]


def test_only_stale_episodes_that_nobody_cares_for_are_forgotten(memory):
    old = {"folder": "episodes", "created": days_ago(400)}
    put(memory, "stale", "I missed the bus.", **old)
    put(memory, "pinned", "I met Noor.", pinned="true", **old)
    put(memory, "major", "I got married.", importance="0.9", **old)
    put(memory, "confirmed", "I saw a comet.", **old)
    put(memory, "linked", "I lost a kite.", **old)
    put(memory, "recent", "I baked bread.", "episodes", created=days_ago(30))
    put(memory, "fact", "I fly kites: [[linked]]", created=days_ago(400))
    memory.confirm("confirmed")
    (done,) = memory.consolidate(apply=True)
    assert (done.action, done.path, done.undo) == (
        "forget",
        "forgotten/episodes/stale.md",
        "memnotes restore stale",
    )
    assert memory.restore("stale") == ["episodes/stale.md"]


def test_a_model_finds_the_fact_behind_repeated_episodes(memory, server):
    for number, text in enumerate([*CLIMBS, "I baked bread."], 1):
        put(memory, f"e{number}", text, "episodes", created=days_ago(7 * number))
    server.answer(failure(400))
    with pytest.raises(LLMError):
        memory.consolidate(apply=True, llm="anthropic")
    cited = {
        "I climb most weeks.": ["e1", "e2", "e3"],
        "I love rain.": ["e1"],
        "I ski.": ["e1", "e2", "e3", "e9"],
    }
    server.answer({"facts": [{"text": text, "episodes": labels} for text, labels in cited.items()]})
    (done,) = memory.consolidate(apply=True, llm="anthropic")
    assert [episode["text"] for episode in server.data()["episodes"]] == CLIMBS[::-1]
    assert texts(memory) == sorted([*CLIMBS, "I baked bread.", "I climb most weeks."])
    assert [note.path for note in memory.backlinks("e1")] == [done.path]
    memory.forget(done.path)
    assert memory.consolidate(llm="anthropic") == []
    assert len(server.requests) == 2


def test_duplicates_are_found_among_many_notes_that_share_a_word(memory):
    for number in range(210):
        put(memory, f"n{number}", f"I like room {1000 + number}.")
    put(memory, "again", "I like room 1077.")
    assert [sorted(found.notes) for found in memory.consolidate()] == [
        ["facts/again.md", "facts/n77.md"]
    ]
