"""Run this to write docs/reference.md from the commands and settings themselves."""

import json
from pathlib import Path

import click

from memnotes.cli.main import cli
from memnotes.settings import DESCRIPTIONS, Settings

PAGE = Path(__file__).parent.parent / "docs/reference.md"
OPENING = """# Reference

This page is generated from the program. Data goes to standard output, and messages to standard
error. The exit status is 0 (also when nothing matches), 1 for a failure, and 2 for wrong usage.
Nothing prompts without a terminal.

## Settings

`memnotes config` shows and changes these. A vault's own settings are in
[`memnotes.toml`](vault.md).

| setting | default | meaning |
|---|---|---|
"""
VARIABLES = """
| variable | meaning |
|---|---|
| `MEMNOTES_VAULT` | The vault |
| `MEMNOTES_CONFIG`, `MEMNOTES_CACHE` | The settings file, and the cache folder |
| `MEMNOTES_LLM`, `MEMNOTES_SEMANTIC` | Override those two settings |
| `MEMNOTES_OFF=1` | Hooks do nothing |
| `ANTHROPIC_API_KEY`, `ANTHROPIC_BASE_URL` | For the anthropic back end |
| `VISUAL`, `EDITOR`, `NO_COLOR` | As usual |

## Commands
"""


def commands(command=cli, parent=None, name="memnotes"):
    """Give the click context of every command and subcommand."""
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    command.get_params(context)  # Click keeps the help flags of the first context that asks.
    yield context
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, child), context, child)


def page():
    defaults = Settings()._asdict()
    settings = "".join(
        f"| `{name}` | `{json.dumps(defaults[name])}` | {text} |\n"
        for name, text in DESCRIPTIONS.items()
    )
    helps = "".join(
        f"\n### {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
        for context in commands()
    )
    return OPENING + settings + VARIABLES + helps


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
