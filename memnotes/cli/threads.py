"""The commands for conversations in progress: `thread` and `chat`."""

from __future__ import annotations

import dataclasses
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from memnotes.cli.options import json_option, llm_option, text_or_stdin, with_memory
from memnotes.cli.output import can_ask, day_text, plural, say, show, show_json
from memnotes.errors import InputError
from memnotes.memory import Memory
from memnotes.text.safe import one_line

_STRATEGIES = ("hybrid", "summary", "trim", "sliding", "full")
_id_argument = click.argument("id")


@click.group()
def thread() -> None:
    """Keep a conversation in progress, and fit it into a model's window.

    \b
    Example:
      memnotes thread append trip "I'm flying to Osaka on Friday."
      memnotes thread window trip --budget 4000
      memnotes thread close trip
    """


@thread.command()
@_id_argument
@click.argument("text")
@click.option(
    "--role", type=click.Choice(["user", "assistant", "system"]), help="Who said it. Default: user."
)
@click.option(
    "--messages",
    is_flag=True,
    help="TEXT is JSON: an Anthropic or OpenAI message, or a list of them.",
)
@with_memory()
def append(memory: Memory, id: str, text: str, role: str | None, messages: bool) -> None:
    """Add a message to a thread, and print the thread's path.

    A new ID starts a thread. TEXT may be `-` for standard input.

    \b
    Example:
      memnotes thread append trip "Which hotel is nearest the station?"
      llm "..." | memnotes thread append trip - --role assistant
    """
    if messages and role:
        raise click.UsageError("give either --role or --messages")
    text = text_or_stdin(text)
    found = memory.thread(id)
    found.extend(_parse(text) if messages else [{"role": role or "user", "content": text}])
    show(found.path or "")
    if found.redacted:
        say(f"Redacted {plural(found.redacted, 'secret')}.")


@thread.command()
@_id_argument
@click.option(
    "--budget",
    type=click.IntRange(1),
    default=8000,
    show_default=True,
    metavar="TOKENS",
    help="The most tokens that the window may take.",
)
@click.option(
    "--strategy",
    type=click.Choice(_STRATEGIES),
    default="hybrid",
    show_default=True,
    help="How to choose what is kept.",
)
@click.option(
    "--last",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="The most messages that the sliding strategy keeps.",
)
@click.option(
    "--format",
    type=click.Choice(["anthropic", "openai"]),
    default="anthropic",
    show_default=True,
    help="The API whose shape the request has.",
)
@llm_option
@with_memory()
def window(
    memory: Memory, id: str, budget: int, strategy: str, last: int, format: str, llm: str | None
) -> None:
    """Print as much of a thread as fits, as the JSON of a request.

    \b
    Example:
      memnotes thread window trip --budget 4000 --format openai
    """
    found = memory.thread(id)
    if found.path is None:
        raise InputError(
            f"there is no thread {id!r} in this scope; `memnotes thread list` shows them"
        )
    fitted = found.window(budget, strategy, last=last, llm=llm)
    show_json(fitted.for_openai() if format == "openai" else fitted.for_anthropic())
    for warning in fitted.warnings:
        say(f"warning: {warning}")


@thread.command("list")
@json_option
@with_memory()
def list_threads(memory: Memory, as_json: bool) -> None:
    """List threads, the latest first.

    \b
    Example:
      memnotes thread list --json
    """
    threads = memory.threads()
    if as_json:
        show_json([dataclasses.asdict(info) for info in threads])
        return
    for info in threads:
        state = "closed" if info.closed else "open"
        count = plural(info.messages, "message")
        show(f"{day_text(info.updated):10}  {state:6}  {count:>14}  {one_line(info.id)}")


@thread.command()
@_id_argument
@llm_option
@with_memory()
def close(memory: Memory, id: str, llm: str | None) -> None:
    """Summarise a thread and extract its facts, and print the new notes' paths.

    A later message opens it again.

    \b
    Example:
      memnotes thread close trip
    """
    closed = memory.thread(id).close(llm=llm)
    for path in closed.written:
        show(path)
    for warning in closed.warnings:
        say(f"warning: {warning}")
    report = f"Closed; wrote {plural(len(closed.written), 'note')}."
    if closed.input_tokens:
        report += (
            f" The model read {closed.input_tokens:,} tokens and wrote {closed.output_tokens:,}."
        )
    say(report)


@click.command()
@click.option(
    "--thread", "thread_id", metavar="ID", help="The thread to resume or start. Default: a new one."
)
@click.option("--system", metavar="TEXT", help="A system prompt, which stays with the thread.")
@click.option(
    "--budget",
    type=click.IntRange(1),
    default=24_000,
    show_default=True,
    metavar="TOKENS",
    help="The most tokens of the conversation that are sent.",
)
@llm_option
@with_memory(detect_project=True)
def chat(
    memory: Memory, thread_id: str | None, system: str | None, budget: int, llm: str | None
) -> None:
    """Talk to a model that recalls before each turn and remembers afterwards.

    Each line is one message. /help lists the commands, Ctrl-C stops a reply, and Ctrl-D ends
    the chat.

    \b
    Example:
      memnotes chat --llm ollama --thread trip
    """
    from memnotes.agents.chat import Chat

    session = Chat(
        memory, thread_id, llm=llm, budget=budget, show=lambda text: show(text, end=""), say=say
    )
    if not session.run(_lines(), system=system) and not can_ask():
        raise click.exceptions.Exit(1)


def _lines() -> Iterator[str]:
    """Yield the lines that the user types, or that are piped in."""
    if not can_ask():
        yield from (line.decode(errors="replace") for line in sys.stdin.buffer)
        return
    with suppress(ImportError):
        import readline  # noqa: F401  (Importing it gives `input` line editing and history.)
    while True:
        try:
            yield input("> ")
        except (EOFError, KeyboardInterrupt):
            click.echo(err=True)
            return


def _parse(text: str) -> list[Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"the message is not valid JSON ({error}); leave out --messages for plain text"
        ) from error
    return found if isinstance(found, list) else [found]
