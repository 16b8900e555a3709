"""Several commands share these options, so that they are named and read alike."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from memnotes import places
from memnotes.cli.output import say
from memnotes.errors import InputError, MemnotesError
from memnotes.model import NOTE_TYPES
from memnotes.settings import LLM_BACKENDS

if TYPE_CHECKING:
    from memnotes.recall.listing import Note

Command = Callable[..., Any]
MAX_INPUT_BYTES = 50_000_000
# For a command that takes free text, which may start with a dash.
ANY_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Go on without asking.")
folder_option = click.option(
    "--in", "folder", metavar="FOLDER", help="Only the notes under this folder of the vault."
)
llm_option = click.option(
    "--llm", type=click.Choice(LLM_BACKENDS), help="The LLM back end. Default: the llm setting."
)


def chosen_vault() -> str | None:
    """Return the value of `--vault`, if it was given."""
    return click.get_current_context().find_root().params.get("vault")


def with_memory(
    *, scoped: bool = True, detect_project: bool = False, upward: bool = True
) -> Callable[[Command], Command]:
    """Give a command a `Memory` in the scope of its options, and print its warnings afterwards."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            from memnotes.memory import Memory
            from memnotes.vault.project import repository_here

            root = places.find_vault(given.pop("vault") or chosen_vault(), upward=upward)
            project = given.pop("project", None)
            everywhere = given.pop("all_projects", False)
            if project and everywhere:
                raise click.UsageError("give either --project or --all-projects")
            if detect_project and root and not (project or everywhere):
                project = repository_here(root)
            memory = Memory(
                root, project=project, user=given.pop("user", None), agent=given.pop("agent", None)
            )
            command(memory, **given)
            for warning in memory.warnings:
                say(f"warning: {warning}")

        # People also put --vault after the command.
        decorated: Command = click.option("--vault", hidden=True)(run)
        if scoped:
            for option in reversed(_scope_options(detect_project)):
                decorated = option(decorated)
        return decorated

    return decorate


def _scope_options(detect_project: bool) -> Sequence[Callable[[Command], Command]]:
    project_help = "The project: a folder, a remote or a name."
    if detect_project:
        project_help += " Default: the git repository you are in."
    options = [click.option("--project", metavar="P", help=project_help)]
    if detect_project:
        options.append(
            click.option("--all-projects", is_flag=True, help="See every project's notes.")
        )
    options.append(click.option("--user", metavar="NAME", help="The user whose notes these are."))
    options.append(click.option("--agent", metavar="NAME", help="The agent whose notes these are."))
    return options


def filter_options(command: Command) -> Command:
    options = [
        click.option(
            "--type",
            multiple=True,
            type=click.Choice(NOTE_TYPES),
            help="Only this type; may be repeated.",
        ),
        click.option(
            "--tag",
            "tags",
            multiple=True,
            metavar="TAG",
            shell_complete=complete_tag,
            help="Only with this tag.",
        ),
        folder_option,
        click.option("--since", metavar="DATE", help="Only from this day on."),
        click.option("--until", metavar="DATE", help="Only up to this day."),
        click.option("--history", is_flag=True, help="Also replaced and expired notes."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def joined(words: tuple[str, ...]) -> str:
    """Join free text that was given as one argument or several.

    A word that looks like a flag is refused, since it is probably a mistyped option.
    """
    context = click.get_current_context()
    if words == ("-h",):
        click.echo(context.get_help())
        context.exit()
    if len(words) > 1 or context.command.name == "add":
        for word in words:
            if word.startswith("--") and word[2:].replace("-", "").isalpha():
                raise click.NoSuchOption(word)
    return text_or_stdin(" ".join(words))


def text_or_stdin(text: str) -> str:
    """Return the text, or what standard input holds if the text is `-`."""
    if text != "-":
        return text
    from memnotes.text.encoding import decode

    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise InputError(f"standard input is over the limit of {MAX_INPUT_BYTES // 10**6} MB")
    return decode(data).text


def complete_note(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    forgotten = context.command.name == "restore"
    return [note.path for note in _notes(context, forgotten) if note.path.startswith(start)]


def complete_tag(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    tags = {tag for note in _notes(context, forgotten=False) for tag in note.tags}
    return sorted(tag for tag in tags if tag.startswith(start))


def _notes(context: click.Context, forgotten: bool) -> list[Note]:
    from memnotes.memory import Memory

    try:
        memory = Memory(context.find_root().params.get("vault"))
        return memory.notes(forgotten=forgotten, limit=2000)
    except MemnotesError:
        return []
