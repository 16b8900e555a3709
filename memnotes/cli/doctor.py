"""The `doctor` command."""

from __future__ import annotations

from collections.abc import Iterator

import click

from memnotes import places
from memnotes.cli.options import chosen_vault, json_option
from memnotes.cli.output import plural, say, show_json, styled, write
from memnotes.errors import SettingsError, VaultError
from memnotes.memory import Memory
from memnotes.model import Problem
from memnotes.settings import Settings, load_settings
from memnotes.text.safe import one_line

_COLOURS = {"error": "red", "warning": "yellow", "info": "green"}
_MOST_HOOK_FAILURES = 5


@click.command()
@click.option("--user", metavar="NAME", help="Also examine this user's notes.")
@click.option("--agent", metavar="NAME", help="Also examine this agent's notes.")
@json_option
def doctor(user: str | None, agent: str | None, as_json: bool) -> None:
    """List what is wrong, each with its file, line and remedy.

    It also gives the state of the index, git, the model settings and the watcher, and rebuilds a
    damaged cache. It changes nothing in the vault, uses no network, and exits 1 on an error.

    \b
    Example:
      memnotes doctor
      memnotes doctor --json
    """
    problems = _examine(user, agent)
    problems.sort(key=lambda problem: list(_COLOURS).index(problem.severity))
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = sum(problem.severity == "warning" for problem in problems)
    if as_json:
        show_json([problem._asdict() for problem in problems])
    else:
        write("".join(map(_formatted, problems)))
        counts = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}."
        say(counts if errors or warnings else "No problems.")
    if errors:
        raise click.exceptions.Exit(1)


def _examine(user: str | None, agent: str | None) -> list[Problem]:
    """Collect all problems. Broken settings count as one, and do not stop the other checks."""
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
        state = "not running, and not needed"
        if watcher:
            state = f"running as process {watcher.pid} ({watcher.mode})"
        yield Problem("watcher", None, state, "", "info")
    for failure in recent_failures()[-_MOST_HOOK_FAILURES:]:
        yield Problem("hooks", None, failure, f"once the cause is gone, delete {log_file()}")


def _formatted(problem: Problem) -> str:
    place = f"{problem.path}:{problem.line}" if problem.line else problem.path
    text = f"{styled(one_line(place), bold=True)}: " if place else ""
    if problem.severity != "info":
        text += styled(f"{problem.severity}: ", fg=_COLOURS[problem.severity])
    text += f"{one_line(problem.message)}\n"
    if problem.remedy:
        text += f"    {styled(one_line(problem.remedy), dim=True)}\n"
    return text
