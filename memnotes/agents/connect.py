"""Which entries connect a coding agent to memnotes, and where each host keeps them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from memnotes import places
from memnotes.agents import hook_command, tool_result
from memnotes.agents.host_files import Change, Table, plan_change, table_in
from memnotes.memory import Memory

_SERVER = "memnotes"
_COMMON_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
_GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd")
_TIMEOUT_SECONDS = 10
# The hook for failures is run only for the tools that run commands.
_MATCHERS = {
    tool_result.CLAUDE_FAILURE: "Bash|PowerShell",
    tool_result.CODEX_RESULT: "Bash",
    tool_result.GEMINI_RESULT: "run_shell_command",
}


class Plan(NamedTuple):
    """The changes to make. Every file has been read and parsed, and none has been written."""

    changes: list[Change]
    advice: list[str]


class _Host(NamedTuple):
    """Where a host keeps its settings. `timeouts` names its events, in its own unit of time."""

    hooks_file: str
    timeouts: Mapping[str, int]
    servers_file: str
    servers_key: str
    advice: str


def plan_connection(name: str, chosen_vault: str | None) -> Plan:
    """Plan to add the hooks and the MCP server, or to bring older entries up to date."""
    host = _host(name)
    # Like the hooks themselves, this never takes a vault from above the working folder.
    vault = Memory(places.require_vault(chosen_vault, upward=False)).path
    start = [*hook_command.program(), "--vault", str(vault)]
    command = hook_command.shell_line([*start, "hook", name], name)
    changes = _changes(
        host,
        partial(_add_hooks, timeouts=host.timeouts, command=command),
        partial(_add_server, key=host.servers_key, start=start),
    )
    advice = [host.advice] if changes else []
    if find_spec("mcp") is None:
        advice.append(
            "The hooks work as they are; for the MCP server,"
            " install memnotes again with its mcp extra"
        )
    return Plan(changes, advice)


def plan_removal(name: str) -> Plan:
    host = _host(name)
    return Plan(_changes(host, _remove_hooks, partial(_remove_server, key=host.servers_key)), [])


def _host(name: str) -> _Host:
    def path(variable: str, usual_folder: str, *names: str) -> str:
        folder = os.path.expanduser(os.environ.get(variable) or usual_folder)
        return os.path.abspath(os.path.join(folder, *names))

    if name == "claude-code":
        return _Host(
            hooks_file=path("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"),
            timeouts=dict.fromkeys((*_COMMON_EVENTS, tool_result.CLAUDE_FAILURE), _TIMEOUT_SECONDS),
            servers_file=path("CLAUDE_CONFIG_DIR", "~", ".claude.json"),
            servers_key="mcpServers",
            advice="It applies from Claude Code's next start.",
        )
    if name == "codex":
        timeouts = dict.fromkeys((*_COMMON_EVENTS, tool_result.CODEX_RESULT), _TIMEOUT_SECONDS)
        return _Host(
            hooks_file=path("CODEX_HOME", "~/.codex", "hooks.json"),
            timeouts={**timeouts, "SessionEnd": 3},  # The most that Codex allows.
            servers_file=path("CODEX_HOME", "~/.codex", "config.toml"),
            servers_key="mcp_servers",
            advice="Codex skips new hooks until you trust them: start it, and enter /hooks.",
        )
    settings = path("GEMINI_CLI_HOME", "~", ".gemini", "settings.json")
    milliseconds = _TIMEOUT_SECONDS * 1000
    return _Host(
        hooks_file=settings,
        timeouts=dict.fromkeys((*_GEMINI_EVENTS, tool_result.GEMINI_RESULT), milliseconds),
        servers_file=settings,
        servers_key="mcpServers",
        advice="It applies from Gemini CLI's next start.",
    )


def _changes(
    host: _Host, hooks: Callable[[Table], None], server: Callable[[Table], None]
) -> list[Change]:
    def both(settings: Table) -> None:
        hooks(settings)
        server(settings)

    if host.hooks_file == host.servers_file:
        changes = [plan_change(host.hooks_file, both)]
    else:
        changes = [plan_change(host.hooks_file, hooks), plan_change(host.servers_file, server)]
    return [change for change in changes if change]


def _add_hooks(settings: Table, timeouts: Mapping[str, int], command: str) -> None:
    """Add the missing hooks. One that is there keeps its place and what the user set on it."""
    hooks = table_in(settings, "hooks")
    for event, timeout in timeouts.items():
        groups = hooks.setdefault(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} should be a list")
        ours = [handler for group in groups for handler in _handlers(group) if _is_ours(handler)]
        for handler in ours:
            handler["command"] = command
        if not ours:
            matcher = {"matcher": _MATCHERS[event]} if event in _MATCHERS else {}
            handler = {"type": "command", "command": command, "timeout": timeout}
            groups.append({**matcher, "hooks": [handler]})


def _remove_hooks(settings: Table) -> None:
    """Remove our hooks, and any group, event or table that this leaves empty."""
    hooks = settings.get("hooks")
    if not isinstance(hooks, dict) or not hooks:
        return
    for event, groups in list(hooks.items()):
        if isinstance(groups, list) and groups:
            _remove_from_groups(groups)
            if not groups:
                del hooks[event]
    if not hooks:
        del settings["hooks"]


def _remove_from_groups(groups: list[Any]) -> None:
    for group in list(groups):
        if any(map(_is_ours, _handlers(group))):
            group["hooks"] = [handler for handler in group["hooks"] if not _is_ours(handler)]
            if not group["hooks"]:
                groups.remove(group)


def _add_server(settings: Table, key: str, start: list[str]) -> None:
    """Add the MCP server. Options that the user put after `mcp`, such as --read-only, stay."""
    server = table_in(table_in(settings, key), _SERVER)
    old = server.get("args")
    options = list(old)[old.index("mcp") + 1 :] if isinstance(old, list) and "mcp" in old else []
    server["command"] = start[0]
    server["args"] = [*start[1:], "mcp", *options]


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
    return hook_command.is_our_hook(tool_result.text_at(handler, "command"))
