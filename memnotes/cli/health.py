"""Keeping a vault healthy: syncing it with git, and finding what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from memnotes import places
from memnotes.cli.options import chosen_vault, json_option, with_memory
from memnotes.cli.output import plural, say, show_json, styled, write
from memnotes.errors import SettingsError, VaultError
from memnotes.memory import Memory
from memnotes.model import Problem
from memnotes.settings import Settings, load_settings
from memnotes.text.safe import one_line

if TYPE_CHECKING:
    from memnotes.sync.sync import SyncReport

_COLOURS = {"error": "red", "warning": "yellow", "info": "green"}
_MOST_HOOK_FAILURES = 5


@click.command()
@click.option("--allow-secrets", is_flag=True, help="Go on even if a note seems to hold a secret.")
@json_option
@with_memory(scoped=False)
def sync(memory: Memory, allow_secrets: bool, as_json: bool) -> None:
    """Commit, fetch, merge and push with your own git.

    Where two machines changed the same words, both versions are kept as notes. If the remote cannot be
    reached, the changes are still committed, and the exit status is 1.

    \b
    Example:
      memnotes init ~/memnotes --remote git@example.com:me/memories.git
      memnotes sync
    """
    report = memory.sync(allow_secrets=allow_secrets)
    if as_json:
        show_json(
            {**vars(report), "conflicts": [conflict._asdict() for conflict in report.conflicts]}
        )
    for line in _account(report):
        say(line)
    if report.failure:
        raise click.exceptions.Exit(1)


def _account(report: SyncReport) -> Iterator[str]:
    steps = [
        f"committed {plural(len(report.committed), 'file')}" if report.committed else "",
        f"received changes to {plural(len(report.received), 'file')}" if report.received else "",
        f"pushed to {report.remote}" if report.pushed else "",
    ]
    if done := ", ".join(filter(None, steps)):
        yield f"{done[0].upper()}{done[1:]}."
    elif not report.failure:
        yield (
            "Nothing to commit." if report.local_only else f"Already in step with {report.remote}."
        )
    for conflict in report.conflicts:
        yield f"conflict: {conflict.path}: {conflict.message}"
    if report.local_only:
        yield f"Nothing was pulled or pushed: {report.local_only}."
    if report.failure:
        yield f"error: {report.failure}"


@click.command()
@click.option("--user", metavar="NAME", help="Also examine this user's notes.")
@click.option("--agent", metavar="NAME", help="Also examine this agent's notes.")
@json_option
def doctor(user: str | None, agent: str | None, as_json: bool) -> None:
    """List what is wrong, each with its file, line and remedy.

    It also gives the state of the index, git, the LLM settings and the watcher. It changes nothing in the
    vault, uses no network, and exits 1 if there is an error.

    \b
    Example:
      memnotes doctor
      memnotes doctor --json
    """
    problems = _examine(user, agent)
    problems.sort(key=lambda problem: list(_COLOURS).index(problem.severity))
    errors, warnings = (
        sum(problem.severity == level for problem in problems) for level in ("error", "warning")
    )
    if as_json:
        show_json([problem._asdict() for problem in problems])
    else:
        write("".join(map(_formatted, problems)))
        say(
            f"{plural(errors, 'error')}, {plural(warnings, 'warning')}."
            if errors or warnings
            else "No problems."
        )
    if errors:
        raise click.exceptions.Exit(1)


def _examine(user: str | None, agent: str | None) -> list[Problem]:
    """Broken settings are one more problem, and no reason to skip the rest."""
    from memnotes.doctor.state import problem_from

    found = []
    try:
        settings = load_settings()
    except SettingsError as error:
        settings = Settings()
        found.append(problem_from(error, "settings"))
    root = places.find_vault(chosen_vault())
    try:
        found += Memory(root, user=user, agent=agent, settings=settings).doctor()
    except VaultError as error:
        found.append(problem_from(error, "vault"))
    return [*found, *_watcher_and_hooks(root)]


def _watcher_and_hooks(root: str | None) -> Iterator[Problem]:
    from memnotes.agents.hook_log import log_file, recent_failures
    from memnotes.watch.control import watcher_status

    if root:
        watcher = watcher_status(root)
        state = (
            f"running as process {watcher.pid} ({watcher.mode})"
            if watcher
            else "not running, and not needed"
        )
        yield Problem("watcher", None, state, "", "info")
    for failure in recent_failures()[-_MOST_HOOK_FAILURES:]:
        yield Problem("hooks", None, failure, f"once the cause is gone, delete {log_file()}")


def _formatted(problem: Problem) -> str:
    place = f"{problem.path}:{problem.line}" if problem.line else problem.path
    label = (
        ""
        if problem.severity == "info"
        else styled(f"{problem.severity}: ", fg=_COLOURS[problem.severity])
    )
    start = f"{styled(one_line(place), bold=True)}: " if place else ""
    remedy = f"    {styled(one_line(problem.remedy), dim=True)}\n" if problem.remedy else ""
    return f"{start}{label}{one_line(problem.message)}\n{remedy}"
