import json
import os
import subprocess
import sys

import pytest
from reference import commands
from support import MEMNOTES, chat, cli, files

from memnotes import __version__

unix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a Unix terminal")


def on_a_terminal(*arguments, typed=""):
    import pty

    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*MEMNOTES, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            pass
    os.close(ours)
    return shown.decode()


@pytest.fixture
def editor(home, monkeypatch):
    script = home / "editor.py"
    script.write_text("import sys\nopen(sys.argv[1], 'a').write('Typed in the editor.')")
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')


def test_the_demo_shows_notes_and_context_and_leaves_nothing(home):
    output = cli("demo").stdout
    assert "type: fact" in output
    notes, answer = output.split("── memnotes context")[:2]
    assert "## Cause\n- The cause is that `line_total` rounded" in notes
    assert "assistant: The cause is that `line_total` rounded" in answer
    assert "assistant: I recommend the Hotel Kumo" in output
    assert files(home) == {}


def test_add_takes_an_argument_standard_input_or_the_editor(memory, editor):
    path = cli(
        "add", "I play the oboe.", "--tag", "Music,wind", "--date", "15 March 2026", "--pin"
    ).stdout.strip()
    cli("add", "-", "--type", "procedure", input="Soak the reed.\n")
    cli("add")
    cli("edit", memory.get(path).id[:6])
    listed = {note["text"]: note for note in json.loads(cli("list", "--json").stdout)}
    assert set(listed) == {
        "I play the oboe.\nTyped in the editor.",
        "Soak the reed.",
        "Typed in the editor.",
    }
    oboe = listed["I play the oboe.\nTyped in the editor."]
    assert (oboe["path"], oboe["tags"], oboe["date"], oboe["pinned"]) == (
        path,
        ["music", "wind"],
        "2026-03-15",
        True,
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vault", "nowhere", "list"], "memnotes init"),
        (["add", "x", "--date", "soon"], "2026-03-15"),
        (["add", "x", "--date", "01/02/2026"], "ambiguous"),
        (["add", "  "], "empty"),
        (["add"], "no terminal"),
        (["add", "x", "--user", ""], "cannot be empty"),
        (["show", "nothing"], "no note matches"),
        (["show", "play"], "matches 2 notes"),
        (["show", "../../etc/passwd"], "no note matches"),
        (["config", "llm", "other"], "one of none"),
        (["ingest", "--upgrade"], "needs a model"),
    ],
)
def test_a_failure_is_one_line_with_its_cause(memory, arguments, cause):
    memory.add("I play the oboe.")
    memory.add("I play chess.")
    done = cli(*arguments, status=1)
    assert (done.stdout, done.stderr.count("\n"), cause in done.stderr) == ("", 1, True)


def test_free_text_may_be_unquoted_or_start_with_a_dash(memory):
    cli("add", "-5 degrees is my freezer setting")
    cli("add", "I", "like", "tea", "--vault", memory.path)
    assert {note.text for note in memory.notes()} == {
        "-5 degrees is my freezer setting",
        "I like tea",
    }
    assert cli("search", "-h").stdout.startswith("Usage")


def test_with_no_vault_it_says_how_to_make_one():
    assert "memnotes init" in cli("context", "anything", status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [["nothing"], ["list", "--type", "x"], ["context", "hi", "--budgte", "5"], ["ingest"]],
)
def test_wrong_usage_exits_2(memory, arguments):
    assert "Usage" in cli(*arguments, status=2).stderr


def test_every_command_has_help_with_an_example():
    assert [
        context.command_path for context in commands() if "Example:" not in context.command.help
    ] == []
    assert __version__ in cli("--version").stdout


def test_settings_keep_comments(home):
    cli("config", "hook_budget", "300")
    file = next(home.rglob("config.toml"))
    file.write_text("# mine\n" + file.read_text())
    cli("config", "exclude", "/a", "/b")
    cli("config", "hook_budget", "--unset")
    assert file.read_text() == '# mine\nexclude = ["/a", "/b"]\n'
    assert json.loads(cli("config", "--json").stdout)["hook_budget"] == 600


def test_completion_offers_notes(memory, monkeypatch):
    path = memory.add("I play the oboe.").path
    assert "_MEMNOTES_COMPLETE" in cli("completion", "zsh").stdout
    for name, value in {
        "_MEMNOTES_COMPLETE": "bash_complete",
        "COMP_WORDS": "memnotes show fa",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert cli().stdout == f"plain,{path}\n"


def test_stats(memory):
    memory.ingest(chat("I play the oboe.", "Nice. " * 300, date="2026-03-15"))
    stats = json.loads(cli("stats", "--json").stdout)
    assert (stats["by_type"], stats["by_month"]) == (
        {"fact": 1, "session": 1, "transcript": 1},
        {"2026-03": 3},
    )
    assert 0 < stats["context_tokens"] < stats["history_tokens"]


@unix_only
def test_review_keeps_edits_and_forgets(memory, editor):
    for day, text in enumerate(["I have a cat.", "I play chess.", "I speak Welsh."], 1):
        memory.add(text, date=f"2026-01-0{day}")
    assert len(cli("review").stdout.splitlines()) == 3
    on_a_terminal("review", typed="k\ne\nf\n")
    assert [note.text for note in memory.notes()] == [
        "I speak Welsh.",
        "I play chess.\nTyped in the editor.",
    ]
    assert "nothing to review" in cli("review").stderr


@unix_only
def test_colour_and_progress_only_on_a_terminal(memory, monkeypatch):
    memory.add("I play the oboe.")
    assert "\x1b[1moboe" in on_a_terminal("search", "oboe")
    assert "Indexing" in on_a_terminal("reindex")
    assert "Indexing" not in cli("reindex").stderr
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_a_terminal("search", "oboe")
