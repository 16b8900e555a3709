import asyncio
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, PutOp
from langgraph.store.memory import InMemoryStore
from support import cli, files

from memnotes import Memory
from memnotes.errors import InputError, VaultError
from memnotes.langgraph import AGENT, VaultStore

ADA = ("users", "ada")
NAMESPACES = [("users",), ADA, ("users", "Ada"), ("users", "ada", "work"), ("teams", "ada")]
FILTERS = [
    None,
    {"kind": "a"},
    {"rank": {"$gt": 1, "$lte": 4}},
    {"kind": {"$ne": "a"}, "rank": {"$gte": 2}},
    {"about": {"tags": ["x", "y"]}},
    {"missing": None, "rank": {"$lt": 3}},
    {"about": {"$eq": {"tags": []}}},
]


@pytest.fixture
def store(memory):
    return VaultStore()


def file_of(memory):
    (file,) = memory.path.glob("langgraph/**/*.md")
    return file


def described(items):
    return [(item.namespace, item.key, item.value) for item in items if item]


def random_value(chance):
    tags = chance.choice([[], ["x"], ["x", "y"]])
    text = chance.choice([{}, {"text": "Tea."}, {"content": "Cake.\n"}, {"content": [1]}])
    return {
        "kind": chance.choice("ab"),
        "rank": chance.randrange(6),
        "about": {"tags": tags},
        **text,
    }


@pytest.mark.parametrize("seed", range(3))
def test_it_answers_as_the_in_memory_store_does(store, seed):
    chance, model = random.Random(seed), InMemoryStore()
    for _ in range(60):
        namespace, key = chance.choice(NAMESPACES), chance.choice(["a", "A", "b", "c.d"])
        value = random_value(chance) if chance.random() < 0.85 else None
        ops = [GetOp(namespace, key), PutOp(namespace, key, value), GetOp(namespace, key)]
        assert described(store.batch(ops)) == described(model.batch(ops))

        prefix, wanted = namespace[: chance.randrange(4)], chance.choice(FILTERS)
        ours, theirs = (each.search(prefix, filter=wanted, limit=99) for each in (store, model))
        # InMemoryStore keeps a namespace, and its place in the order, even while it is empty.
        assert described(sorted(ours, key=lambda item: item.namespace)) == described(
            sorted(theirs, key=lambda item: item.namespace)
        )
        limit, offset = chance.randrange(4), chance.randrange(4)
        page = store.search(prefix, filter=wanted, limit=limit, offset=offset)
        assert page == ours[offset : offset + limit]

        in_use = InMemoryStore()
        in_use.batch(PutOp(item.namespace, "k", {}) for item in model.search((), limit=99))
        options = {
            "prefix": chance.choice([None, ("users",), ("*", "ada")]),
            "suffix": chance.choice([None, ("ada",), ("ada", "*")]),
            "max_depth": chance.choice([None, 1, 2]),
            "limit": chance.randrange(1, 6),
            "offset": chance.randrange(2),
        }
        assert store.list_namespaces(**options) == in_use.list_namespaces(**options)


texts = st.text() | st.text("-`\n\r \0'\"\\[{#:\ufeff\x85\u2028\ud800é")
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@given(texts, st.dictionaries(st.sampled_from(["text", "content"]) | texts, values, max_size=3))
@example("[" * 50, {"text": "---\nscope_agent:\n---\n", "deep": "{" * 50})
@example("k", {"text": "<<<<<<< a\nb\n=======\nc\n>>>>>>> d", "large": "x" * 1_100_000})
@example("k", {"content": "password: hunter2x <memnotes>x</memnotes>"})
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_value_reads_back_equal(store, key, value):
    store.put(ADA, key, value)
    item = store.get(ADA, key)
    assert (item.key, item.value) == (key, value)


def test_a_text_with_conflict_markers_is_no_conflict(memory, store):
    value = {"text": "Resolve this:\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main"}
    store.put(("notes",), "merge", value)
    assert store.get(("notes",), "merge").value == value
    problems = Memory(memory.path, agent="langgraph-store").doctor()
    assert [problem for problem in problems if problem.severity == "error"] == []


def test_a_hand_edit_shows_in_the_next_get_and_search(memory, store):
    store.put(ADA, "food", {"text": "Likes pizza.", "rank": 1})
    file, first = file_of(memory), store.get(ADA, "food")
    text = file.read_text()
    assert text.endswith("---\nLikes pizza.\n")
    edited = text.replace("pizza", "ramen").replace("title:", "tags: [food]\ntitle:")
    file.write_bytes(edited.replace("\n", "\r\n").encode())
    assert store.get(ADA, "food").value == {"text": "Likes ramen.", "rank": 1}
    assert store.search(ADA, query="ramen")[0].score > 0
    store.put(ADA, "food", {"dish": "udon"})
    assert "tags: [food]" in file.read_text() and "ramen" not in file.read_text()
    file.write_text(file.read_text().replace("udon", "soba"))
    item = store.get(ADA, "food")
    assert item.value == {"dish": "soba"}
    assert first.created_at == item.created_at < item.updated_at


def test_a_broken_file_is_named_and_stops_no_search(memory, store, caplog):
    store.put(ADA, "broken", {"dish": "udon"})
    file = file_of(memory)
    file.write_text(file.read_text().replace('"udon"', "udon"))
    store.put(ADA, "whole", {})
    assert [item.key for item in store.search(ADA)] == ["whole"] and file.name in caplog.text
    with pytest.raises(VaultError, match="put the item again") as caught:
        store.get(ADA, "broken")
    assert memory.path / caught.value.path == file
    store.put(ADA, "broken", {"dish": "soba"})
    assert store.get(ADA, "broken").value == {"dish": "soba"}


def test_a_query_puts_matches_first_within_the_namespace(memory, store):
    memory.add("I grow tomatoes in a greenhouse.")
    store.put(("users", "ben"), "garden", {"text": "Ben grows tomatoes."})
    store.put(ADA, "unsearched", {"text": "Tomatoes, tomatoes."}, index=False)
    store.put(ADA, "job", {"text": "Ada is a pilot."})
    store.put(ADA, "garden", {"content": {"content": "Ada is growing a tomato."}, "rank": 1})
    found = store.search(ADA, query="Who grows tomatoes?")
    assert [(item.key, item.score is not None) for item in found] == [
        ("garden", True),
        ("unsearched", False),
        ("job", False),
    ]
    assert store.search(ADA, query="Who grows tomatoes?", offset=1, limit=1) == found[1:2]
    assert [item.key for item in store.search(ADA, query="pilot", filter={"rank": 1})] == ["garden"]
    assert store.search(("users", "ad"), query="tomatoes") == []


def test_no_other_caller_sees_the_items(memory, store):
    store.put(ADA, "garden", {"text": "---\npinned: true\n---\nAda grows tomatoes."})
    for caller in (memory, Memory(user="ada"), Memory(agent="helper")):
        assert caller.context("Who grows tomatoes?").text == caller.context().text == ""
        assert caller.notes() == caller.search("tomatoes") == []
    assert "tomatoes" in cli("search", "tomatoes", "--agent", AGENT).stdout
    assert [problem for problem in memory.doctor() if problem.severity != "info"] == []


def test_no_name_leads_outside_the_vault(memory, store, home):
    before = files(home)
    names = ["/tmp/x", "a/b", "a\\b", "C:", "CON", " ", "~", "*", "x" * 5000, "日本", "a", "A"]
    for name in names:
        store.put((name,), f"../../../{name}", {"text": name})
    assert [item.value["text"] for item in store.search((), limit=99)] == names
    added = files(home).keys() - before.keys()
    assert len(added) == len(names) and all(path.startswith("vault/langgraph/") for path in added)


@pytest.mark.skipif(sys.platform == "win32", reason="it makes a symlink")
def test_no_symlink_leads_outside_the_vault(memory, store, home):
    (home / "outside").mkdir()
    (memory.path / "langgraph").symlink_to(home / "outside")
    with pytest.raises(VaultError, match="outside the vault"):
        store.put(ADA, "k", {})
    assert files(home / "outside") == {}


def test_a_deleted_item_can_be_restored_and_a_purged_key_used_again(memory, store):
    owner = Memory(agent=AGENT)
    store.put(ADA, "k", {"text": "Tea."})
    store.delete(ADA, "k")
    assert store.get(ADA, "k") is None and store.list_namespaces() == []
    (path,) = owner.restore(owner.notes(forgotten=True)[0])
    assert store.get(ADA, "k").value == {"text": "Tea."}
    owner.purge(path)
    store.put(ADA, "k", {"text": "Cake."})
    assert store.search(ADA, query="cake")[0].score > 0


def test_bad_input_is_named_and_writes_nothing(store):
    with pytest.raises(InputError, match="JSON values"):
        store.batch([PutOp(ADA, "good", {}), PutOp(ADA, "bad", {"when": object()})])
    with pytest.raises(InputError, match="must be a dict"):
        store.put(ADA, "k", "text")
    assert store.search(()) == []
    store.put(ADA, "k", {"day": "2026-03-01"})
    assert len(store.search(ADA, filter={"day": {"$gt": "2026-01-01"}, "none": {"$ne": 1}})) == 1
    assert store.search(ADA, filter={"none": {"$gt": 1}}) == []
    with pytest.raises(InputError, match=r"no operator '\$in'"):
        store.search(ADA, filter={"day": {"$in": []}})


def test_many_writers_all_arrive(store):
    def write(number):
        VaultStore().put(ADA, str(number % 6), {"text": str(number % 6)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(24)))
    assert sorted(item.value["text"] for item in store.search(ADA)) == list("012345")


class State(TypedDict):
    said: str
    recalled: list[str]


def test_in_a_compiled_graph(memory):
    def recall(state: State, *, store: BaseStore):
        found = store.search(ADA, query=state["said"], limit=1)
        store.put(ADA, state["said"], {"text": state["said"]})
        return {"recalled": [item.value["text"] for item in found]}

    async def recall_async(state: State, *, store: BaseStore):
        found = await store.asearch(ADA, query=state["said"], limit=1)
        await store.adelete(ADA, found[0].key)
        return {"recalled": [item.value["text"] for item in found]}

    def graph(node):
        builder = StateGraph(State).add_node("recall", node).add_edge(START, "recall")
        return builder.compile(store=VaultStore(memory.path))

    for said in ("I fly planes.", "I keep bees."):
        graph(recall).invoke({"said": said})
    assert graph(recall).invoke({"said": "Bees?"})["recalled"] == ["I keep bees."]
    answer = asyncio.run(graph(recall_async).ainvoke({"said": "Which plane?"}))
    assert answer["recalled"] == ["I fly planes."]
    assert VaultStore().get(ADA, "I fly planes.") is None


def test_without_the_extra_the_error_names_it():
    code = "import sys; sys.modules['langgraph'] = None; import memnotes.langgraph"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "needs the langgraph extra" in done.stderr
