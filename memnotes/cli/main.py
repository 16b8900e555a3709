"""The `memnotes` command finds a subcommand, and turns a failure into a message and a status."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from memnotes import __version__
from memnotes.cli.output import say
from memnotes.errors import MemnotesError

# The commands under each heading of the help, each with the module that is imported to run it.
TOPICS = {
    "Recall": {"context": "recall", "search": "recall"},
    "Remember": {"add": "notes", "ingest": "ingest"},
    "Browse": {
        "list": "notes",
        "show": "notes",
        "edit": "notes",
        "history": "notes",
        "profile": "profile",
        "timeline": "timeline",
        "stats": "notes",
    },
    "Keep true": {
        "review": "review",
        "confirm": "upkeep",
        "outcome": "upkeep",
        "pin": "upkeep",
        "unpin": "upkeep",
        "forget": "forget",
        "restore": "forget",
        "consolidate": "consolidate",
    },
    "Use with models": {
        "run": "agents",
        "connect": "agents",
        "hook": "agents",
        "mcp": "agents",
        "chat": "threads",
        "thread": "threads",
    },
    "Set up": {
        "init": "setup",
        "demo": "setup",
        "config": "setup",
        "completion": "setup",
        "reindex": "setup",
        "watch": "watch",
        "status": "watch",
        "sync": "sync",
        "doctor": "doctor",
    },
}
_MODULES = {name: module for commands in TOPICS.values() for name, module in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"memnotes.cli.{_MODULES[cmd_name]}")
        for value in vars(module).values():
            if isinstance(value, click.Command) and value.name == cmd_name:
                return value
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, names in TOPICS.items():
            rows = []
            for name in names:
                if command := self.get_command(ctx, name):
                    rows.append((name, command.get_short_help_str(200)))
            with formatter.section(topic):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--vault",
    metavar="DIR",
    help="The vault. Default: MEMNOTES_VAULT, a vault above here, or your first.",
)
@click.version_option(__version__, prog_name="memnotes")
def cli(vault: str | None) -> None:
    """Local-first memory for LLMs: Markdown notes that you own, recalled into any prompt.

    \b
    Example:
      memnotes init ~/memnotes
      memnotes add "I'm allergic to sesame."
      memnotes context --with-prompt "What am I allergic to?" | llm
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return 0, 1 for a failure, or 2 for wrong usage."""
    try:
        try:
            cli.main(list(arguments), prog_name="memnotes", windows_expand_args=False)
        except SystemExit as end:
            sys.stdout.flush()
            return _exit_status(end, arguments)
    except MemnotesError as error:
        say(f"error: {error}")
    except BrokenPipeError:
        # Python flushes again at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        message = f"error: {error.strerror or error}"
        if error.filename:
            message += f": {error.filename}"
        say(message)
    return 1


def _exit_status(end: SystemExit, arguments: Sequence[str]) -> int:
    command = next((word for word in arguments if word in _MODULES), None)
    if end.code == 2 and command == "hook":
        return 0  # An agent takes 2 to mean that its prompt is blocked.
    if isinstance(end.code, int):
        return end.code
    return 0 if end.code is None else 1
