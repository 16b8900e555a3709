import asyncio
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters
from support import MEMNOTES

from memnotes import Memory


def session(work, *options, cwd=None):
    async def run():
        arguments = [*MEMNOTES[1:], "mcp", *options]
        server = StdioServerParameters(
            command=MEMNOTES[0], args=arguments, env=dict(os.environ), cwd=cwd
        )
        async with Client(server) as client:
            return await work(client)

    return asyncio.run(run())


def test_the_real_client_lists_and_calls_the_tools(memory):
    async def work(client):
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert [name for name, hint in hints.items() if hint.destructive_hint] == ["memory_delete"]
        read_only = [name for name, hint in hints.items() if hint.read_only_hint]
        assert read_only == [
            "memory_search",
            "memory_context",
            "memory_read",
            "memory_profile",
            "memory_timeline",
        ]
        facts = ["I keep bees.", "I play the oboe.", "My cat is called Miso."]
        await asyncio.gather(*(client.call_tool("memory_save", {"text": text}) for text in facts))
        found = (await client.call_tool("memory_search", {"query": "oboe"})).content[0].text
        assert found.endswith("I play the oboe.")
        assert not (await client.call_tool("memory_delete", {"path": found.split()[0]})).is_error
        refused = await client.call_tool("memory_search", {"query": "bees", "user": "bob"})
        assert refused.is_error and "has no argument 'user'" in refused.content[0].text

    session(work, "--user", "ann")
    assert {note.text for note in Memory(memory.path, user="ann").notes()} == {
        "I keep bees.",
        "My cat is called Miso.",
    }
    assert memory.notes() == []


def test_read_only_and_never_a_vault_above_the_working_folder(memory, home):
    memory.add("My bicycle is red.")
    cloned = Memory.init(home / "cloned")
    cloned.add("My bicycle is planted.")

    async def work(client):
        assert len((await client.list_tools()).tools) == 5
        assert (await client.call_tool("memory_save", {"text": "I keep bees."})).is_error
        return (await client.call_tool("memory_search", {"query": "bicycle"})).content[0].text

    assert session(work, "--read-only", cwd=cloned.path).endswith("\nMy bicycle is red.")
    assert len(memory.notes()) == 1


def test_without_the_extra_it_says_what_to_install(memory):
    program = "import sys; sys.modules['mcp'] = None; from memnotes.cli.launch import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "mcp"], input="", capture_output=True, encoding="utf-8"
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith("with its mcp extra\n") and done.stderr.count("\n") == 1
