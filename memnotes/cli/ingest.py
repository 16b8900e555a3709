"""The `ingest` command."""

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

    PATHS are files, folders or zips, or `-` for standard input. The format is detected, secrets
    are removed, and importing again adds only what is new.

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
    uses_model = (options["llm"] or memory.settings.llm) != "none"
    # Standard input cannot be read twice, so its cost is not estimated first.
    if uses_model and not options["dry_run"] and "-" not in paths:
        _confirm_cost(memory.ingest(*sources, **{**options, "dry_run": True}), yes)
    with progress_bar("Importing") as progress:
        report = memory.ingest(*sources, progress=progress, **options)
    if as_json:
        show_json(dataclasses.asdict(report))
    _say_problems(report)
    say(_summary(report, options["dry_run"]))
    if report.failed:
        raise click.exceptions.Exit(1)


def _discover(yes: bool) -> list[Source]:
    from memnotes.sources.discover import discover

    histories = discover()
    for history in histories:
        size = f"{plural(history.files, 'file')}, {history.size / 1e6:.1f} MB"
        say(f"{history.tool}: {history.path} ({size})")
    if histories:
        confirm("Import these?", yes)
    else:
        say("Found no histories in the usual places; give a path instead.")
    return [history.path for history in histories]


def _confirm_cost(plan: IngestReport, yes: bool) -> None:
    count = plan.new + plan.grown + plan.upgraded
    is_bulk = count >= _BULK_CONVERSATIONS or plan.tokens_to_read >= _BULK_TOKENS
    if plan.tokens_to_read and is_bulk:
        say(
            f"The model will read about {plan.tokens_to_read:,} tokens of conversation, "
            "plus its instructions."
        )
        confirm(f"Send {plural(count, 'conversation')}?", yes)


def _say_problems(report: IngestReport) -> None:
    reasons: dict[str, list[str]] = defaultdict(list)
    for skipped in report.skipped:
        if skipped.failed:
            say(f"error: {skipped.source}: {skipped.reason}")
        else:
            reasons[skipped.reason].append(skipped.source)
    for reason, sources in reasons.items():
        others = f" and {len(sources) - 1:,} more" if len(sources) > 1 else ""
        say(f"skipped {sources[0]}{others}: {reason}")
    for warning in report.warnings:
        say(f"warning: {warning}")


def _summary(report: IngestReport, dry_run: bool) -> str:
    counts = [f"{report.new:,} new", f"{report.grown:,} grown"]
    if report.updated:
        counts.append(f"{report.updated:,} updated")
    if report.upgraded:
        counts.append(f"{report.upgraded:,} upgraded")
    counts += [f"{report.unchanged:,} unchanged", f"{len(report.skipped):,} skipped"]
    if dry_run:
        sentences = [f"Dry run: {', '.join(counts)}."]
    else:
        sentences = [f"{', '.join(counts)}; wrote {plural(len(report.written), 'note')}."]
    if report.redacted:
        sentences.append(f"Redacted {plural(report.redacted, 'secret')}.")
    if report.input_tokens or report.output_tokens:
        sentences.append(
            f"The model read {report.input_tokens:,} tokens and wrote {report.output_tokens:,}."
        )
    if report.stopped:
        sentences.append("Stopped early; run it again once that is put right.")
    return " ".join(sentences)
