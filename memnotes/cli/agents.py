"""The commands `run`, `connect`, `hook` and `mcp`.

Each imports its work only when it runs, because `hook` runs before every prompt.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from memnotes.cli.options import MAX_INPUT_BYTES, chosen_vault, text_or_stdin, with_memory
from memnotes.cli.output import say, show, write
from memnotes.errors import MemnotesError, SettingsError

if TYPE_CHECKING:
    from memnotes.memory import Memory


@click.command()
@click.argument("question")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option(
    "--budget",
    type=click.IntRange(0),
    metavar="TOKENS",
    help="Fill up to this many tokens of context.",
)
@click.option("--no-save", is_flag=True, help="Do not record the exchange.")
@with_memory(detect_project=True)
def run(
    memory: Memory, question: str, command: tuple[str, ...], budget: int | None, no_save: bool
) -> None:
    """Ask any LLM command with context, and remember the exchange.

    COMMAND gets the context and the question on standard input. Its output and its exit status are
    passed on, and the exchange is recorded if it succeeds. `-` reads the question from standard
    input.

    \b
    Example:
      memnotes run "Which hotel did you recommend?" -- llm -m gpt-5-mini
      memnotes run "What am I allergic to?" -- ollama run llama3.2
    """
    from memnotes.agents.exchange import ask, record

    question = text_or_stdin(question)
    if not question.strip():
        raise click.UsageError("the question is empty")
    prompt = memory.context(question, budget=budget).with_prompt(question)
    answer = ask(command, prompt, sys.stdout.buffer)
    if answer.status == 0 and not no_save:
        try:
            for warning in record(memory, question, answer.text):
                say(f"warning: {warning}")
        except MemnotesError as error:
            say(f"warning: the exchange was not recorded: {error}")
    if answer.status:
        raise click.exceptions.Exit(answer.status)


@click.command()
@click.argument("host", type=click.Choice(["claude-code", "codex", "gemini"]))
@click.option("--dry-run", is_flag=True, help="Print the changes, and make none.")
@click.option("--remove", is_flag=True, help="Take out what connect added.")
def connect(host: str, dry_run: bool, remove: bool) -> None:
    """Add the hooks and the MCP server to a coding agent.

    Every other setting is kept, and each file that changes is first copied to a backup beside it.
    Run it again after upgrading memnotes, to add any new hooks.

    \b
    Example:
      memnotes connect claude-code --dry-run
      memnotes --vault ~/work-notes connect codex
    """
    from memnotes.agents.connect import plan_connection, plan_removal

    plan = plan_removal(host) if remove else plan_connection(host, chosen_vault())
    for change in plan.changes:
        if dry_run:
            show(change.preview())
        elif backup := change.apply():
            say(f"Changed {change.path}; the old file is {backup}")
        else:
            say(f"Wrote {change.path}")
    if not plan.changes:
        say(f"Nothing to change: {host} is {'not' if remove else 'already'} connected.")
    for advice in plan.advice:
        say(advice)


class _NeverFails(click.Command):
    """A command that logs wrong usage. Click's status 2 would make the agent drop the prompt."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            from memnotes.agents.hook_log import record_failure

            record_failure("hook", f"{error.format_message()} Run `memnotes connect` again.")
            ctx.exit(0)


@click.command(cls=_NeverFails)
@click.argument("host", required=False)
def hook(host: str | None) -> None:
    """Answer a coding agent's hook; `connect` sets this up.

    It reads one event from standard input, and always exits 0: `memnotes doctor` shows what failed.
    HOST only names the agent in that log. MEMNOTES_OFF=1 and the exclude setting turn it off.

    \b
    Example:
      echo '{"hook_event_name": "UserPromptSubmit", "prompt": "Which unit?"}' | memnotes hook
    """
    from memnotes.agents.hooks import answer

    if not sys.stdin or sys.stdin.isatty():
        say(
            "A coding agent runs this, with an event on standard input;"
            " see `memnotes connect --help`."
        )
    elif reply := answer(lambda: sys.stdin.buffer.read(MAX_INPUT_BYTES), chosen_vault(), host):
        write(reply)


@click.command()
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
@with_memory(detect_project=True, upward=False)
def mcp(memory: Memory, read_only: bool) -> None:
    """Serve the memory tools over MCP, on standard input and output.

    The vault and the scope are fixed at the start. It never looks for a vault above the working
    folder.

    \b
    Example:
      memnotes --vault ~/memnotes mcp --read-only
    """
    from memnotes.agents.tools import Toolbox

    try:
        from memnotes.agents.mcp_server import serve
    except ImportError as error:
        raise SettingsError(
            f"the MCP server needs an extra ({error}); install memnotes again with its mcp extra"
        ) from error
    serve(Toolbox(memory, read_only))
