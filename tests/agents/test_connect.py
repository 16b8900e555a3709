import json
import os
import shutil
import subprocess
import tomllib

import pytest
from support import cli, files

from memnotes import MemnotesError, Memory
from memnotes.agents import hook_command
from memnotes.agents.connect import plan_connection, plan_removal

THEIRS = {"type": "command", "command": "memnotes hook | tee log"}
SETTINGS = {
    "theme": "dünkel",
    "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": []},
    "mcpServers": {"x": {}},
}
CONFIG = """\
# mine
model = "o5"  # fast

[mcp_servers.other]
command = "other"

[tui]
theme = "dark"
"""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    path.write_bytes(text.encode())
    return path


def load(path):
    text = path.read_text("utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)


def carry_out(plan):
    return [change.apply() for change in plan.changes]


@pytest.mark.parametrize(
    ("host", "hooks_file", "servers_file", "event", "timeout"),
    [
        ("claude-code", ".claude/settings.json", ".claude.json", "UserPromptSubmit", 10),
        ("codex", ".codex/hooks.json", ".codex/config.toml", "UserPromptSubmit", 10),
        ("gemini", ".gemini/settings.json", ".gemini/settings.json", "BeforeAgent", 10_000),
    ],
)
def test_what_is_written_runs_in_a_shell_with_no_path(
    memory, home, host, hooks_file, servers_file, event, timeout
):
    odd = Memory.init(home / 'Mira\'s "notes" $HOME')
    odd.add("The boiler code is 4711.")
    cli("--vault", odd.path, "connect", host)
    hooks, servers = load(home / hooks_file)["hooks"], load(home / servers_file)
    ((handler,),) = [group["hooks"] for group in hooks[event]]
    assert (len(hooks), handler["timeout"]) == (6, timeout)
    payload = json.dumps({"hook_event_name": event, "prompt": "What is the boiler code?"})
    done = subprocess.run(
        f"PATH= {handler['command']}",
        shell=True,
        input=payload,
        capture_output=True,
        encoding="utf-8",
    )
    assert "4711" in done.stdout
    server = servers["mcp_servers" if host == "codex" else "mcpServers"]["memnotes"]
    assert server["args"][-3:] == ["--vault", str(odd.path), "mcp"]
    assert plan_connection(host, str(odd.path)).changes == []


@pytest.mark.parametrize(
    ("host", "hooks_file", "event", "tool"),
    [
        ("claude-code", ".claude/settings.json", "PostToolUseFailure", "Bash|PowerShell"),
        ("codex", ".codex/hooks.json", "PostToolUse", "Bash"),
        ("gemini", ".gemini/settings.json", "AfterTool", "run_shell_command"),
    ],
)
def test_an_older_connection_gains_the_hook_for_failures(
    memory, home, host, hooks_file, event, tool
):
    carry_out(plan_connection(host, None))
    current = load(home / hooks_file)
    assert [group["matcher"] for group in current["hooks"][event]] == [tool]
    older_hooks = {name: groups for name, groups in current["hooks"].items() if name != event}
    put(home / hooks_file, {**current, "hooks": older_hooks})
    carry_out(plan_connection(host, None))
    assert load(home / hooks_file) == current


@pytest.mark.skipif(
    not shutil.which("pwsh") and "GITHUB_ACTIONS" not in os.environ,
    reason="it needs PowerShell 7 (pwsh) on the PATH; GitHub's runners have it, and never skip it",
)
@pytest.mark.parametrize("name", ["plain", "O'Neil", "Ann Lee’s $HOME (x86); `a"])
def test_the_windows_line_runs_in_powershell(home, name):
    vault = Memory.init(home / name / "vault")
    vault.add("The boiler code is 4711, für Zoë.")
    script, *options = hook_command.program()
    program = shutil.copy(script, home / name / os.path.basename(script))
    words = [str(program), *options, "--vault", str(vault.path), "hook", "codex"]
    line = hook_command.shell_line(words, "codex", "win32")
    done = subprocess.run(
        ["pwsh", "-NoProfile", "-Command", line],
        input=json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "The boiler code?"}),
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"},
    )
    assert "4711, für Zoë" in done.stdout, done.stderr


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_windows_lines_are_known_again_and_so_are_older_ones(host):
    words = [r"C:\O'Neil A\memnotes.exe", "--vault", r"C:\O'Neil A\notes", "hook", host]
    line = hook_command.shell_line(words, host, "win32")
    assert line.startswith("& ") == (host != "claude-code")
    assert hook_command.is_our_hook(line)
    assert not hook_command.is_our_hook(f"{line} | tee log")
    assert hook_command.is_our_hook(f"C:/O'Neil/memnotes.exe --vault C:/O'Neil/notes hook {host}")


def test_other_settings_stay_and_remove_gives_the_files_back(memory, home):
    text = json.dumps(SETTINGS, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    hooks, config = (
        put(home / ".codex/hooks.json", "\ufeff" + text),
        put(home / ".codex/config.toml", CONFIG),
    )
    before = [hooks.read_bytes(), config.read_bytes()]
    backups = carry_out(plan_connection("codex", None))
    assert [(home / backup).read_bytes() for backup in backups] == before
    assert (
        load(hooks)["hooks"]["Stop"][0] == {"hooks": [THEIRS]}
        and len(load(hooks)["hooks"]["Stop"]) == 2
    )
    assert load(hooks)["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert list(load(config)["mcp_servers"]) == ["other", "memnotes"]

    carry_out(plan_removal("codex"))
    assert [hooks.read_bytes(), config.read_bytes()] == before
    assert [(home / backup).read_bytes() for backup in backups] == before
    assert plan_removal("codex").changes == []


def test_another_vault_replaces_the_entries_and_keeps_the_users_changes_to_them(memory, home):
    old = {
        "type": "command",
        "command": "/old/python -m memnotes --vault /gone hook",
        "timeout": 77,
    }
    server = {"command": "memnotes", "args": ["mcp", "--read-only"], "trust": True}
    settings = {"hooks": {"AfterAgent": [{"hooks": [old]}]}, "mcpServers": {"memnotes": server}}
    path = put(home / ".gemini/settings.json", settings)
    carry_out(plan_connection("gemini", None))
    ((handler,),) = [group["hooks"] for group in load(path)["hooks"]["AfterAgent"]]
    assert handler["timeout"] == 77 and handler["command"].endswith(
        f"--vault {memory.path} hook gemini"
    )
    server = load(path)["mcpServers"]["memnotes"]
    assert server["trust"] and server["args"][-3:] == [str(memory.path), "mcp", "--read-only"]


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"mcpServers": 3}', '{"a": 1, "a": 2}', "// note\n{}"]
)
def test_a_file_that_cannot_be_parsed_stops_every_change(memory, home, content):
    put(home / ".claude.json", content)
    with pytest.raises(MemnotesError, match=r"\.claude\.json cannot be parsed"):
        plan_connection("claude-code", None)


def test_the_command_refuses_bad_toml_and_a_dry_run_writes_nothing(memory, home):
    put(home / ".codex/config.toml", "model = ")
    put(home / ".claude.json", json.dumps({"key": "sk-private", "last": 1}, indent=2))
    before = files(home)
    assert "config.toml cannot be parsed" in cli("connect", "codex", status=1).stderr
    preview = cli("connect", "claude-code", "--dry-run").stdout
    assert f"--vault {memory.path} hook claude-code" in preview and "sk-private" not in preview
    assert files(home) == before


def test_an_inline_table_is_extended_and_a_layout_that_would_break_is_refused(memory, home):
    path = put(
        home / ".codex/config.toml", 'mcp_servers = { other = { command = "x" } }\nmodel = "o5"\n'
    )
    carry_out(plan_connection("codex", None))
    assert load(path)["model"] == "o5" and list(load(path)["mcp_servers"]) == ["other", "memnotes"]
    put(path, 'mcp_servers.other.command = "x"\nmodel = "o5"\n')
    with pytest.raises(MemnotesError, match="dotted keys"):
        plan_connection("codex", None)


def test_chosen_folders_symlinks_and_permissions(memory, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "c"))
    monkeypatch.setenv("CODEX_HOME", str(home / "x"))
    real = put(home / "dotfiles/claude.json", {"theme": "dark"})
    real.chmod(0o640)
    (home / "c").mkdir()
    (home / "c/settings.json").symlink_to(real)
    carry_out(plan_connection("claude-code", None))
    carry_out(plan_connection("codex", None))
    assert (home / "c/settings.json").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert list(load(real)) == ["theme", "hooks"]
    assert sorted(files(home / "c")) == [
        ".claude.json",
        "settings.json",
        "settings.json.memnotes-backup",
    ]
    assert sorted(files(home / "x")) == ["config.toml", "hooks.json"]


def test_a_file_that_the_agent_changed_meanwhile_is_left_alone(memory, home):
    path = put(home / ".gemini/settings.json", {})
    plan = plan_connection("gemini", None)
    put(path, {"theme": "dark"})
    with pytest.raises(MemnotesError, match="changed while"):
        carry_out(plan)
    assert files(path.parent) == {"settings.json": b'{"theme": "dark"}'}
