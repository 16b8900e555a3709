"""The `memnotes` command: it finds a subcommand, and turns failures into one line and an exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from memnotes import __version__
from memnotes.cli.output import say
from memnotes.errors import MemnotesError

# Topic, then each command's module. A module is imported only when one of its commands runs.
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
        **dict.fromkeys(("confirm", "outcome", "pin", "unpin"), "upkeep"),
        **dict.fromkeys(("forget", "restore"), "forget"),
        "consolidate": "consolidate",
    },
    "Use with models": {
        **dict.fromkeys(("run", "connect", "hook", "mcp"), "agents"),
        **dict.fromkeys(("chat", "thread"), "threads"),
    },
    "Set up": {
        **dict.fromkeys(("init", "demo", "config", "completion", "reindex"), "setup"),
        **dict.fromkeys(("watch", "status"), "watch"),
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
        defined = vars(import_module(f"memnotes.cli.{_MODULES[cmd_name]}")).values()
        return next(
            found
            for found in defined
            if isinstance(found, click.Command) and found.name == cmd_name
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, names in TOPICS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(topic):
                formatter.write_dl(
                    [
                        (name, command.get_short_help_str(200))
                        for name, command in commands
                        if command
                    ]
                )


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
    """Returns the exit status: 0, 1 for a failure, or 2 for wrong usage."""
    try:
        try:
            cli.main(list(arguments), prog_name="memnotes", windows_expand_args=False)
        except SystemExit as end:
            sys.stdout.flush()
            if (
                end.code == 2
                and next((word for word in arguments if word in _MODULES), None) == "hook"
            ):
                return 0  # An agent takes 2 to mean that its prompt is blocked.
            return end.code if isinstance(end.code, int) else int(end.code is not None)
    except MemnotesError as error:
        say(f"error: {error}")
    except BrokenPipeError:
        # Python flushes again at exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    return 1
