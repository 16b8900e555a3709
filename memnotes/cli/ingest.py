"""`ingest`."""

from __future__ import annotations

import dataclasses
import sys
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import click

from memnotes.cli.options import json_option, llm_option, with_memory, yes_option
from memnotes.cli.output import confirm, plural, progress_bar, say, show_json
from memnotes.memory import Memory
from memnotes.sources.read import FORMATS

if TYPE_CHECKING:
    from memnotes.remember.ingest import IngestReport, Source

# From this much work on, an import with a model is costly enough to ask about.
_BULK_CONVERSATIONS, _BULK_TOKENS = 10, 200_000


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False))
@click.option("--discover", is_flag=True, help="Look for agents' histories in their usual places.")
@click.option(
    "--format", type=click.Choice(FORMATS), metavar="NAME", help=f"One of {', '.join(FORMATS)}."
)
@click.option(
    "--date",
    metavar="DATE",
    help="The date of whatever has none. Default for conversations: today.",
)
@click.option("--since", metavar="DATE", help="Skip what ended before this day.")
@llm_option
@click.option(
    "--upgrade", is_flag=True, help="Have the model read conversations that were read offline."
)
@click.option("--dry-run", is_flag=True, help="Count what would go in, and write nothing.")
@yes_option
@json_option
@with_memory()
def ingest(
    memory: Memory, paths: tuple[str, ...], discover: bool, yes: bool, as_json: bool, **options: Any
) -> None:
    """Import conversations, other tools' memories and documents.

    PATHS are files, folders or zips, or `-` for standard input. The format is detected, secrets are removed,
    and importing again adds only what is new.

    \b
    Example:
      memnotes ingest ~/Downloads/chatgpt-export.zip
      memnotes ingest --discover
    """
    if not (paths or discover or options["upgrade"]):
        raise click.UsageError("give a path, `-` for standard input, or --discover")
    found = _discover(yes or options["dry_run"]) if discover else []
    if discover and not (found or paths):
        return
    sources: list[Source] = [*(sys.stdin.buffer if path == "-" else path for path in paths), *found]
    if (
        (options["llm"] or memory.settings.llm) != "none"
        and not options["dry_run"]
        and "-" not in paths
    ):
        _confirm_cost(memory.ingest(*sources, **{**options, "dry_run": True}), yes)
    with progress_bar("Importing") as progress:
        report = memory.ingest(*sources, progress=progress, **options)
    if as_json:
        show_json(dataclasses.asdict(report))
    _summarise(report, options["dry_run"])
    if report.failed:
        raise click.exceptions.Exit(1)


def _discover(yes: bool) -> list[Source]:
    from memnotes.sources.discover import discover

    histories = discover()
    for history in histories:
        say(
            f"{history.tool}: {history.path} ({plural(history.files, 'file')}, {history.size / 1e6:.1f} MB)"
        )
    if histories:
        confirm("Import these?", yes)
    else:
        say("Found no histories in the usual places; give a path instead.")
    return [history.path for history in histories]


def _confirm_cost(plan: IngestReport, yes: bool) -> None:
    count = plan.new + plan.grown + plan.upgraded
    if plan.tokens_to_read and (
        count >= _BULK_CONVERSATIONS or plan.tokens_to_read >= _BULK_TOKENS
    ):
        say(
            f"The model will read about {plan.tokens_to_read:,} tokens of conversation, plus its instructions."
        )
        confirm(f"Send {plural(count, 'conversation')}?", yes)


def _summarise(report: IngestReport, dry_run: bool) -> None:
    reasons: dict[str, list[str]] = defaultdict(list)
    for skipped in report.skipped:
        if skipped.failed:
            say(f"error: {skipped.source}: {skipped.reason}")
        else:
            reasons[skipped.reason].append(skipped.source)
    for reason, sources in reasons.items():
        say(
            f"skipped {sources[0]}{f' and {len(sources) - 1:,} more' if sources[1:] else ''}: {reason}"
        )
    for warning in report.warnings:
        say(f"warning: {warning}")
    counts = {
        "new": report.new,
        "grown": report.grown,
        "updated": report.updated,
        "upgraded": report.upgraded,
    }
    counts |= {"unchanged": report.unchanged, "skipped": len(report.skipped)}
    line = ", ".join(
        f"{n:,} {state}" for state, n in counts.items() if n or state not in ("updated", "upgraded")
    )
    extras = [
        f"Dry run: {line}." if dry_run else f"{line}; wrote {plural(len(report.written), 'note')}."
    ]
    extras += [f"Redacted {plural(report.redacted, 'secret')}."] if report.redacted else []
    if report.input_tokens or report.output_tokens:
        extras.append(
            f"The model read {report.input_tokens:,} tokens and wrote {report.output_tokens:,}."
        )
    say(
        " ".join(
            [
                *extras,
                *(
                    ["Stopped early; run it again once that is put right."]
                    if report.stopped
                    else []
                ),
            ]
        )
    )
