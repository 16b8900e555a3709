import os
from pathlib import Path

import pytest
from sources.reading import SAMPLES, failure

from memnotes.sources.discover import discover
from memnotes.sources.read import find_files, read_file


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(
            content.read_bytes() if isinstance(content, Path) else content.encode()
        )


def names(root):
    return [
        path.relative_to(root).as_posix() for path in find_files([root]) if isinstance(path, Path)
    ]


def test_folders_expand_in_order_without_noise_or_twins(tmp_path):
    kept = [".aider.chat.history.md", "a/z.md", "b.jsonl", "c.jsonl", "d.jsonl.zst"]
    left = [
        ".git/a.md",
        ".env",
        "node_modules/a.md",
        "a/subagents/a.jsonl",
        "b.json",
        "c.jsonl.zst",
        "v/memnotes.toml",
    ]
    put(tmp_path, dict.fromkeys(left + kept[::-1], ""))
    assert names(tmp_path) == kept


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks and named pipes")
def test_loops_and_pipes_do_not_hang(tmp_path):
    put(tmp_path, {"a/b.md": "Text"})
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to(tmp_path / "self")
    os.mkfifo(tmp_path / "pipe")
    assert names(tmp_path) == ["a/b.md"]
    assert "not a regular file" in failure(find_files([tmp_path / "pipe"]))
    assert "not a regular file" in failure(read_file(tmp_path / "pipe"))


def test_a_missing_path_fails(tmp_path):
    assert "no such file" in failure(find_files([tmp_path / "gone"]))
    assert "no such file" in failure(read_file(tmp_path / "gone"))


def test_an_empty_home_has_no_histories():
    assert discover() == []


def test_discovery_yields_history_and_nothing_else(home):
    project = ".claude/projects/-home-mira-code-tidepool"
    histories = {
        f"{project}/a.jsonl": SAMPLES / "claude-code.jsonl",
        f"{project}/memory/MEMORY.md": "# Index\n- [Feed](feed.md) — resets\nDeploys need a VPN.",
        f"{project}/memory/feed.md": "It resets at midnight; see [the role](user_role.md).",
        ".codex/sessions/2026/09/14/rollout-a.jsonl": SAMPLES / "codex-legacy.jsonl",
        ".gemini/tmp/tide/chats/session-a.jsonl": SAMPLES / "gemini.jsonl",
        ".aider.chat.history.md": SAMPLES / "aider.chat.history.md",
        "Downloads/a.zip": SAMPLES / "chatgpt-export.zip",
        "Downloads/data/conversations.json": SAMPLES / "claude-ai-conversations.json",
    }
    noise = [
        f"{project}/{name}"
        for name in ("sessions-index.json", "agent-1.jsonl", "a/tool-results/b.txt")
    ]
    noise += [
        f".gemini/tmp/{name}" for name in ("tide/logs.json", "tide/chats/a/sub.jsonl", "bin/rg")
    ]
    noise += [".codex/auth.json", "Downloads/broken.zip", "Downloads/conversations.json"]
    put(
        home,
        histories | dict.fromkeys(noise, "{}") | {".gemini/tmp/tide/.project_root": "/code/tide\n"},
    )

    found = discover()
    files = list(find_files(history.path for history in found))
    assert files == [home / name for name in histories]
    tools = ["claude-code", "codex", "gemini-cli", "aider", "chatgpt", "claude-ai"]
    assert [(history.tool, history.files) for history in found] == list(
        zip(tools, [3, 1, 1, 1, 1, 1], strict=True)
    )
    assert sum(history.size for history in found) == sum(file.stat().st_size for file in files)

    _, index, memory, _, gemini, aider = (next(read_file(file, named=False)) for file in files[:6])
    assert index.text == "# Index\nDeploys need a VPN."
    assert memory.text == "It resets at midnight; see [[user_role|the role]]."
    assert (memory.cwd, gemini.cwd, aider.cwd) == (
        "/home/mira/code/tidepool",
        "/code/tide",
        str(home),
    )


def test_discovery_follows_the_tools_settings(home, monkeypatch):
    settings = '{"autoMemoryDirectory": "~/memory"}'
    put(
        home,
        {
            "c/settings.json": settings,
            "memory/MEMORY.md": "",
            "c/projects/-a/b.jsonl": "",
            "x/sessions/a.jsonl": "",
        },
    )
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "c"))
    monkeypatch.setenv("CODEX_HOME", str(home / "x"))
    assert [history.path for history in discover()] == [
        home / "c/projects",
        home / "memory",
        home / "x/sessions",
    ]
