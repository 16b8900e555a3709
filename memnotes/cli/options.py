"""Options that several commands share, so that they are named and read alike."""

from __future__ import annotations

import sys
from collections.abc import Callable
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
    """What `--vault` gave."""
    return click.get_current_context().find_root().params.get("vault")


def with_memory(
    *, scoped: bool = True, detect_project: bool = False, upward: bool = True
) -> Callable[[Command], Command]:
    """Pass a `Memory` first, in the scope that the options give. What it had to do without is said afterwards."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            from memnotes.memory import Memory
            from memnotes.vault.project import repository_here

            root = places.find_vault(given.pop("vault") or chosen_vault(), upward=upward)
            project, everywhere = given.pop("project", None), given.pop("all_projects", False)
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

        usual = " Default: the git repository you are in." if detect_project else ""
        options = [
            click.option(
                "--project", metavar="P", help=f"The project: a folder, a remote or a name.{usual}"
            ),
            *(
                [click.option("--all-projects", is_flag=True, help="See every project's notes.")]
                * detect_project
            ),
            click.option("--user", metavar="NAME", help="The user whose notes these are."),
            click.option("--agent", metavar="NAME", help="The agent whose notes these are."),
        ]
        decorated: Command = click.option("--vault", hidden=True)(
            run
        )  # People put it after the command too.
        for option in reversed(options) if scoped else ():
            decorated = option(decorated)
        return decorated

    return decorate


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
    """Free text, given as one argument or as several. A word that looks like a flag is likelier a mistake."""
    context = click.get_current_context()
    if words == ("-h",):
        click.echo(context.get_help())
        context.exit()
    for word in words:
        if (
            word.startswith("--")
            and word[2:].replace("-", "").isalpha()
            and (len(words) > 1 or context.command.name == "add")
        ):
            raise click.NoSuchOption(word)
    return text_or_stdin(" ".join(words))


def text_or_stdin(text: str) -> str:
    """Standard input is read only for `-`."""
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
    return sorted(
        {tag for note in _notes(context, False) for tag in note.tags if tag.startswith(start)}
    )


def _notes(context: click.Context, forgotten: bool) -> list[Note]:
    from memnotes.memory import Memory

    try:
        return Memory(context.find_root().params.get("vault")).notes(
            forgotten=forgotten, limit=2000
        )
    except MemnotesError:
        return []
