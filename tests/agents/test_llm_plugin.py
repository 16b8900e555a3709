import json
import subprocess
import sys

import llm.cli
import pytest
from click.testing import CliRunner
from model_server import Says


@pytest.fixture
def server(server, home, monkeypatch):
    """The real `llm`, with a model of its own OpenAI plugin pointed at a loopback server."""
    monkeypatch.setenv("LLM_USER_PATH", str(home))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    model = {
        "model_id": "local",
        "model_name": "local",
        "api_base": server.url,
        "supports_tools": True,
    }
    (home / "extra-openai-models.yaml").write_text(json.dumps([model]))
    server.answer("Done.")
    return server


def prompt(*arguments):
    return CliRunner().invoke(
        llm.cli.cli, ["prompt", "-m", "local", "--no-stream", "--no-log", *arguments]
    )


def calls(name, **arguments):
    return Says([{"type": "tool_use", "id": "call1", "name": name, "input": arguments}])


def test_a_fragment_is_the_context_or_nothing(memory, server):
    memory.add("The boiler code is 4711.")
    assert prompt("-f", "memnotes:boiler code", "What is it?").output == "Done.\n"
    assert server.requests[0]["messages"][0]["content"].startswith(
        memory.context("boiler code").text + "\n"
    )
    assert "4711" in server.requests[0]["messages"][0]["content"]
    prompt("-f", "memnotes:zebra", "What is it?")
    assert server.requests[1]["messages"] == [{"role": "user", "content": "What is it?"}]


def test_one_tool_by_its_name(memory, server):
    server.answer(calls("memory_save", text="I keep bees."), "Saved.")
    assert prompt("-T", "memory_save", "Remember my bees").output.strip() == "Saved."
    (note,) = memory.notes()
    assert (note.text, server.requests[1]["messages"][-1]["content"]) == (
        "I keep bees.",
        f"Saved {note.path}",
    )


def test_the_whole_toolbox_and_an_error_that_reaches_the_model(memory, server):
    server.answer(calls("memory_read", path="nothing.md"), "Sorry.")
    assert prompt("-T", "Memnotes(read_only=true)", "Read it").exit_code == 0
    offered = [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    assert offered == [
        "memory_search",
        "memory_context",
        "memory_read",
        "memory_profile",
        "memory_timeline",
    ]
    assert "memory_search gives the paths" in server.requests[1]["messages"][-1]["content"]


def test_without_a_vault_tools_are_listed_and_a_fragment_says_what_to_do(server):
    assert "memory_search(" in CliRunner().invoke(llm.cli.cli, ["tools", "list"]).output
    assert "memnotes init" in prompt("-f", "memnotes:bees", "Hi").output


def test_loading_the_plugin_loads_nothing_else_of_memnotes():
    program = """import sys, memnotes.agents.llm_plugin
print(*sorted(name for name in sys.modules if 'memnotes' in name))"""
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert loaded.split() == ["memnotes", "memnotes.agents", "memnotes.agents.llm_plugin"]
