"""Which entries connect a coding agent to memnotes, and where each host keeps them."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from memnotes import places
from memnotes.agents.host_files import Change, Table, plan_change, table_in
from memnotes.memory import Memory

_SERVER = "memnotes"
_CLAUDE_EVENTS = dict.fromkeys(
    ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"), 10
)
_GEMINI_EVENTS = dict.fromkeys(
    ("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"), 10_000
)


class Plan(NamedTuple):
    """Every file has been read and parsed, and none has been written."""

    changes: list[Change]
    advice: list[str]


class _Host(NamedTuple):
    """`timeouts` has each event's, in the host's own unit."""

    hooks_file: str
    timeouts: Mapping[str, int]
    servers_file: str
    servers_key: str
    advice: str


def plan_connection(name: str, chosen_vault: str | None) -> Plan:
    """Like the hooks themselves, it never takes a vault from above the working folder."""
    host = _host(name)
    start = [
        *_program(),
        "--vault",
        str(Memory(places.find_vault(chosen_vault, upward=False)).path),
    ]
    hooks = partial(_add_hooks, timeouts=host.timeouts, command=_shell_line([*start, "hook", name]))
    changes = _changes(host, hooks, partial(_add_server, key=host.servers_key, start=start))
    advice = [host.advice] if changes else []
    if find_spec("mcp") is None:
        advice.append(
            "The hooks work as they are; for the MCP server, install memnotes again with its mcp extra"
        )
    return Plan(changes, advice)


def plan_removal(name: str) -> Plan:
    host = _host(name)
    return Plan(_changes(host, _remove_hooks, partial(_remove_server, key=host.servers_key)), [])


def _host(name: str) -> _Host:
    def folder(variable: str, usual: str) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual))

    if name == "claude-code":
        settings = os.path.join(folder("CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json")
        servers = os.path.join(folder("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
        return _Host(
            settings,
            _CLAUDE_EVENTS,
            servers,
            "mcpServers",
            "It applies from Claude Code's next start.",
        )
    if name == "codex":
        hooks, config = (
            os.path.join(folder("CODEX_HOME", "~/.codex"), file)
            for file in ("hooks.json", "config.toml")
        )
        advice = "Codex skips new hooks until you trust them: start it, and enter /hooks."
        return _Host(hooks, {**_CLAUDE_EVENTS, "SessionEnd": 3}, config, "mcp_servers", advice)
    settings = os.path.join(folder("GEMINI_CLI_HOME", "~"), ".gemini", "settings.json")
    return _Host(
        settings, _GEMINI_EVENTS, settings, "mcpServers", "It applies from Gemini CLI's next start."
    )


def _changes(
    host: _Host, hooks: Callable[[Table], None], server: Callable[[Table], None]
) -> list[Change]:
    def both(settings: Table) -> None:
        hooks(settings)
        server(settings)

    in_one_file = host.hooks_file == host.servers_file
    edits = (
        {host.hooks_file: both}
        if in_one_file
        else {host.hooks_file: hooks, host.servers_file: server}
    )
    return [change for path, edit in edits.items() if (change := plan_change(path, edit))]


def _add_hooks(settings: Table, timeouts: Mapping[str, int], command: str) -> None:
    """A hook of ours that is there keeps its place and whatever the user set on it."""
    hooks = table_in(settings, "hooks")
    for event, timeout in timeouts.items():
        groups = hooks.setdefault(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} should be a list")
        ours = [handler for group in groups for handler in _handlers(group) if _is_ours(handler)]
        for handler in ours:
            handler["command"] = command
        if not ours:
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})


def _remove_hooks(settings: Table) -> None:
    """A group, an event or the whole table goes only if this is what emptied it."""
    hooks = settings.get("hooks")
    for event, groups in list(hooks.items()) if isinstance(hooks, dict) else ():
        for group in list(groups) if isinstance(groups, list) else ():
            if any(map(_is_ours, _handlers(group))):
                group["hooks"] = [handler for handler in group["hooks"] if not _is_ours(handler)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del settings["hooks"][event]
                if not hooks:
                    del settings["hooks"]


def _add_server(settings: Table, key: str, start: list[str]) -> None:
    """Options that the user put after `mcp`, such as --read-only, stay."""
    server = table_in(table_in(settings, key), _SERVER)
    old = server.get("args")
    options = list(old)[old.index("mcp") + 1 :] if isinstance(old, list) and "mcp" in old else []
    server["command"], server["args"] = start[0], [*start[1:], "mcp", *options]


def _remove_server(settings: Table, key: str) -> None:
    servers = settings.get(key)
    if isinstance(servers, dict) and _SERVER in servers:
        del servers[_SERVER]
        if not servers:
            settings.pop(key, None)


def _handlers(group: Any) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _is_ours(handler: Any) -> bool:
    """Only a plain `memnotes [--vault DIR] hook [HOST]`. A line that does more is the user's own."""
    try:
        words = shlex.split(handler["command"]) if isinstance(handler["command"], str) else []
    except (KeyError, TypeError, ValueError):
        return False
    for module_call in (["-P", "-m", "memnotes"], ["-m", "memnotes"]):
        if words[1 : 1 + len(module_call)] == module_call:
            words = words[len(module_call) :]
    if not words or not _is_program(words[0]):
        return False
    rest = words[3:] if words[1:2] == ["--vault"] else words[1:]
    return (
        rest[:1] == ["hook"]
        and len(rest) <= 2
        and all(word.replace("-", "").isalpha() for word in rest)
    )


def _is_program(path: str) -> bool:
    return os.path.basename(path).lower() in ("memnotes", "memnotes.exe")


def _program() -> list[str]:
    """By its full path, as a host's PATH is not the shell's. -P keeps the working folder out of Python's path."""
    started = shutil.which(os.path.abspath(sys.argv[0])) if _is_program(sys.argv[0]) else None
    script = started or shutil.which(os.path.join(sysconfig.get_path("scripts"), "memnotes"))
    return [script] if script else [sys.executable, "-P", "-m", "memnotes"]


def _shell_line(words: list[str]) -> str:
    if sys.platform == "win32":
        # Forward slashes and double quotes mean the same to cmd and to Git Bash.
        return " ".join(
            f'"{word}"' if " " in word else word for word in (w.replace("\\", "/") for w in words)
        )
    return shlex.join(words)
