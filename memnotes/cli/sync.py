"""The `sync` command."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from memnotes.cli.options import json_option, with_memory
from memnotes.cli.output import plural, say, show_json
from memnotes.memory import Memory

if TYPE_CHECKING:
    from memnotes.sync.sync import SyncReport


@click.command()
@click.option(
    "--accept-secrets",
    is_flag=True,
    help="Accept the likely secrets that the last sync listed. A new one still stops it.",
)
@click.option("--allow-secrets", is_flag=True, help="Do not look for secrets in this sync.")
@json_option
@with_memory(scoped=False)
def sync(memory: Memory, accept_secrets: bool, allow_secrets: bool, as_json: bool) -> None:
    """Commit, fetch, merge and push with your own git.

    Where two machines changed the same words, both versions are kept as notes. If the remote
    cannot be reached, the changes are still committed, and the exit status is 1.

    \b
    Example:
      memnotes init ~/memnotes --remote git@example.com:me/memories.git
      memnotes sync
    """
    from memnotes.sync.leaks import SecretsError

    try:
        report = memory.sync(allow_secrets=allow_secrets, accept_secrets=accept_secrets)
    except SecretsError as error:
        for leak in error.leaks:
            say(f"likely secret: {leak}")
        raise
    if as_json:
        conflicts = [conflict._asdict() for conflict in report.conflicts]
        show_json({**vars(report), "conflicts": conflicts})
    for line in _report_lines(report):
        say(line)
    if report.failure:
        raise click.exceptions.Exit(1)


def _report_lines(report: SyncReport) -> Iterator[str]:
    steps = []
    if report.committed:
        steps.append(f"committed {plural(len(report.committed), 'file')}")
    if report.received:
        steps.append(f"received changes to {plural(len(report.received), 'file')}")
    if report.pushed:
        steps.append(f"pushed to {report.remote}")
    if steps:
        done = ", ".join(steps)
        yield f"{done[0].upper()}{done[1:]}."
    elif report.local_only:
        yield "Nothing to commit."
    elif not report.failure:
        yield f"Already in step with {report.remote}."
    for conflict in report.conflicts:
        yield f"conflict: {conflict.path}: {conflict.message}"
    if report.local_only:
        yield f"Nothing was pulled or pushed: {report.local_only}."
    if report.failure:
        yield f"error: {report.failure}"
