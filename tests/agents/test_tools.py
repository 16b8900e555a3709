import inspect
import json

import pytest
from support import chat, files, write

from memnotes import MemnotesError, Memory
from memnotes.agents.tools import MAX_RESULT_CHARS, Toolbox


@pytest.fixture
def tools(memory):
    return Toolbox(memory)


def texts(memory, **filters):
    return sorted(note.text for note in memory.notes(**{"type": "fact", **filters}))


def save(tools, text, **arguments):
    return tools.call("memory_save", {"text": text, **arguments}).split()[1]


def test_a_note_is_saved_found_read_replaced_and_forgotten(memory, tools):
    path = save(tools, "The boiler code is 4711.")
    assert tools.call("memory_search", {"query": "boiler"}).startswith(f"{path} (fact, ")
    assert tools.call("memory_read", {"path": path}).endswith("\nThe boiler code is 4711.")

    saved, replaced = tools.call(
        "memory_update", {"path": path, "text": "The boiler code is 9000."}
    ).splitlines()
    assert replaced == f"It replaces {path}"
    assert texts(memory) == ["The boiler code is 9000."]
    context = tools.call("memory_context", {"query": "What is the boiler code?"})
    assert "9000" in context and "4711" not in context

    undo = tools.call("memory_delete", {"path": saved.split()[1]})
    assert texts(memory, forgotten=True) == ["The boiler code is 9000."]
    with pytest.raises(MemnotesError, match="there is no note"):
        tools.call("memory_read", {"path": undo.split()[-1]})
    memory.restore(undo.split()[-1])
    assert texts(memory) == ["The boiler code is 9000."]


def test_confirmations_and_outcomes_are_counted(memory, tools):
    path = save(tools, "To release, tag the commit and push the tag.", type="procedure")
    tools.call("memory_confirm", {"path": memory.get(path).id[:8]})
    tools.call("memory_outcome", {"path": path, "success": True})
    assert tools.call("memory_outcome", {"path": path, "success": False}).endswith(
        "has worked 1 of 2 times."
    )
    assert memory.get(path).confirmations == 1


def test_both_schema_styles_and_the_functions_describe_the_same_tools(tools):
    anthropic = {tool["name"]: tool["input_schema"] for tool in tools.schemas("anthropic")}
    assert anthropic == {
        tool["function"]["name"]: tool["function"]["parameters"] for tool in tools.schemas("openai")
    }
    required = [anthropic[f"memory_{name}"]["required"] for name in ("save", "search", "delete")]
    assert required == [["text"], ["query"], ["path"]]
    assert anthropic["memory_save"]["properties"]["type"]["enum"] == [
        "fact",
        "procedure",
        "episode",
    ]
    functions = {function.__name__: function for function in tools.functions()}
    for name, schema in anthropic.items():
        assert list(inspect.signature(functions[name]).parameters) == list(schema["properties"])
    assert functions["memory_save"]("I keep bees.").startswith("Saved facts/")


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("memory_purge", {}, "there is no tool 'memory_purge' here; use memory_search"),
        ("memory_search", {}, "needs query"),
        ("memory_search", {"query": None}, "needs query"),
        ("memory_search", {"query": 7}, "query must be a JSON string"),
        ("memory_search", {"query": "a", "limit": True}, "limit must be a JSON integer"),
        (
            "memory_search",
            {"query": "a", "user": "bob"},
            "no argument 'user'; it takes query, limit, history",
        ),
        ("memory_search", '{"query": ', "not valid JSON"),
        ("memory_search", ["a"], "one JSON object"),
        (
            "memory_save",
            {"text": "x", "type": "core"},
            "type must be one of fact, procedure, episode",
        ),
        ("memory_save", {"text": "word " * 1000}, "over 4000 characters"),
        ("memory_save", {"text": " "}, "empty"),
        ("memory_outcome", {"path": "x", "success": "false"}, "success must be a JSON boolean"),
    ],
)
def test_bad_calls_are_explained_and_write_nothing(memory, tools, name, arguments, complaint):
    before = files(memory.path)
    with pytest.raises(MemnotesError, match=complaint):
        tools.call(name, arguments)
    assert files(memory.path) == before


def test_arguments_may_be_json_text_with_nulls(memory, tools):
    memory.add("I keep bees.")
    assert "I keep bees." in tools.call(
        "memory_search", json.dumps({"query": "bees", "limit": 3.0, "history": None})
    )


def test_the_argument_that_gemini_adds_to_every_call_is_ignored(memory, tools):
    tools.call("memory_save", {"text": "I keep bees.", "wait_for_previous": True})
    assert texts(memory) == ["I keep bees."]


def test_the_profile_and_the_timeline_name_their_notes(memory, tools):
    assert tools.call("memory_profile") == "No facts are known yet."
    bees = memory.add("I keep bees.", date="2026-03-01").path
    ferry = memory.add("The ferry was late.", type="episode", date="2026-05-01").path
    assert tools.call("memory_profile").endswith(f"I keep bees. ({bees})")
    newest = f"2026-05-01 episode: The ferry was late. ({ferry})"
    assert tools.call("memory_timeline").split("\n")[0] == newest
    assert tools.call("memory_timeline", {"since": "2026-04-01"}) == newest


def test_read_only_has_no_way_to_write(memory):
    tools = Toolbox(memory, read_only=True)
    assert [tool["name"] for tool in tools.schemas("anthropic")] == [
        "memory_search",
        "memory_context",
        "memory_read",
        "memory_profile",
        "memory_timeline",
    ]
    with pytest.raises(MemnotesError, match="no tool 'memory_save'"):
        tools.call("memory_save", {"text": "I keep bees."})


def test_results_are_bounded_and_a_long_note_is_read_in_pages(memory, tools):
    body = "\n\n".join(
        f"Walrus sighting {number}: " + "tusks and whiskers " * 20 + "end." for number in range(60)
    )
    write(memory, "walrus.md", body)
    for number in range(25):
        write(memory, f"seen-{number}.md", f"Walrus {number}. " + "flippers " * 90)
    found = tools.call("memory_search", {"query": "walrus", "limit": 10**9})
    assert len(found) < MAX_RESULT_CHARS and found.count(".md (note") == 20

    pages = [
        tools.call("memory_read", {"path": "walrus.md", "offset": offset})
        for offset in (0, 8000, 16000, 24000)
    ]
    assert pages[0].endswith("call again with offset=8000]")
    assert "".join(page.partition("\n")[2].partition("\n[")[0] for page in pages) == body


def test_no_path_leads_out_of_the_vault_or_the_scope(memory, home):
    (home / "secret.md").write_text("The safe opens with 1234.", encoding="utf-8")
    (memory.path / "link.md").symlink_to(home / "secret.md")
    others = [
        Memory(memory.path, user="bob").add("My safe is green.").path,
        Memory(memory.path, project="other").add("The safe build flag is -O2.").path,
    ]
    tools = Toolbox(Memory(memory.path, project="mine", user="ann"))
    before = files(home / "vault")
    for path in [
        "../secret.md",
        str(home / "secret.md"),
        "link.md",
        "memnotes.toml",
        "",
        "\0",
        *others,
    ]:
        for name in ("memory_read", "memory_delete", "memory_confirm", "memory_pin"):
            with pytest.raises(MemnotesError, match="there is no note"):
                tools.call(name, {"path": path})
    assert tools.call("memory_search", {"query": "safe"}).startswith("No matches")
    assert files(home / "vault") == before


def test_a_guess_at_a_name_deletes_nothing(memory, tools):
    memory.add("Bees swarm in May.")
    with pytest.raises(MemnotesError, match="memory_search gives the paths"):
        tools.call("memory_delete", {"path": "bees"})
    assert texts(memory) == ["Bees swarm in May."]


@pytest.mark.parametrize(
    ("text", "about", "project"),
    [
        ("I'm allergic to sesame.", "auto", None),
        ("The user prefers pnpm.", "auto", None),
        ("Heights are stored in metres.", "auto", "tidepool"),
        ("The user table is sharded by region.", "auto", "tidepool"),
        ("Mira is left-handed.", "user", None),
        ("I prefer tabs.", "project", "tidepool"),
    ],
)
def test_a_fact_about_the_person_gets_no_project_but_keeps_its_user(memory, text, about, project):
    scoped = Memory(memory.path, project="tidepool", user="mira")
    note = scoped.get(save(Toolbox(scoped), text, about=about))
    assert (note.project, note.user) == (project, "mira")


def test_updating_a_global_fact_from_a_project_changes_it_everywhere(memory):
    old = memory.add("The office is in Berlin.").path
    Toolbox(Memory(memory.path, project="a")).call(
        "memory_update", {"path": old, "text": "The office is in Porto."}
    )
    assert texts(Memory(memory.path, project="b")) == ["The office is in Porto."]


def test_a_model_cannot_remove_the_users_pin_by_any_route(memory, tools):
    earlier = memory.add("I live in Oslo.", date="2020-01-01").path
    memory.ingest(chat("I live in Berlin.", "Noted.", id="one", date="2021-01-01"))
    (pinned,) = memory.notes(type="fact")
    memory.pin(pinned.path)
    before = files(memory.path)
    routes = [
        ("memory_pin", {"path": pinned.path, "pinned": False}),
        ("memory_delete", {"path": pinned.path}),
        ("memory_delete", {"path": memory.notes(type="session")[0].path}),
        ("memory_update", {"path": pinned.path, "text": "Nothing."}),
        ("memory_update", {"path": earlier, "text": "I live in Lisbon."}),
        ("memory_save", {"text": "I live in Lisbon."}),
    ]
    for name, arguments in routes:
        with pytest.raises(MemnotesError, match=r"the user pinned|no longer holds"):
            tools.call(name, arguments)
    tools.call("memory_pin", {"path": pinned.path})  # This must not make it the model's own pin.
    assert files(memory.path) == before


def test_a_models_oldest_pin_is_paged_out(memory, tools):
    own = memory.add("I'm allergic to sesame.", pin=True).path
    paths = [
        write(memory, f"{name}.md", f"{name} is a word. " * 30).name for name in "abcdefghijkl"
    ]
    replies = [tools.call("memory_pin", {"path": path}) for path in paths]
    assert next(reply for reply in replies if "Paged out" in reply).endswith(
        "ordinary memory: a.md."
    )
    assert [memory.get(path).pinned for path in (own, paths[0], paths[-1])] == [True, False, True]
