"""These commands set up a vault, the settings, shell completion and the index, and run a demo."""

from __future__ import annotations

import os
from typing import Any

import click

from memnotes import places, settings
from memnotes.cli.options import chosen_vault, json_option, with_memory
from memnotes.cli.output import plural, progress_bar, say, show, show_json, styled, write
from memnotes.memory import Memory


@click.command()
@click.argument("folder", required=False, metavar="[DIR]")
@click.option("--git", is_flag=True, help="Make it a git repository too.")
@click.option("--remote", metavar="URL", help="The repository that `sync` uses; implies --git.")
def init(folder: str | None, git: bool, remote: str | None) -> None:
    """Make a vault, or adopt a folder of notes without changing a file in it.

    DIR defaults to --vault, MEMNOTES_VAULT, the current folder if it is a vault, or else
    ~/memnotes. Your first vault becomes the default.

    \b
    Example:
      memnotes init ~/memnotes --git
    """
    here = "." if os.path.exists(places.VAULT_MARKER) else None
    chosen = folder or chosen_vault() or os.environ.get("MEMNOTES_VAULT") or here or "~/memnotes"
    root = str(Memory.init(chosen, git=git, remote=remote).path)
    show(root)
    if places.find_vault(upward=False) == root:
        say("The vault is ready. Try `memnotes add`, or `memnotes ingest --discover`.")
    else:
        say(
            "The vault is ready. It is not your default, so use it from inside, with --vault, "
            "or with MEMNOTES_VAULT."
        )
    if not settings.load_settings().semantic:
        say(
            "With the semantic extra and `memnotes config semantic true`, a request more often "
            "finds what you have said about yourself."
        )


@click.command()
def demo() -> None:
    """Turn a coding session and a chat into notes, and recall from them, in a scratch vault.

    \b
    Example:
      memnotes demo
    """
    from memnotes.cli.demonstration import demonstrate

    for heading, text in demonstrate():
        write(styled(f"── {heading}", bold=True) + "\n")
        show(text.rstrip("\n") + "\n")


@click.command()
@click.argument(
    "name", required=False, type=click.Choice(list(settings.DESCRIPTIONS)), metavar="[NAME]"
)
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@click.option("--unset", is_flag=True, help="Go back to the default.")
@json_option
def config(name: str | None, values: tuple[str, ...], unset: bool, as_json: bool) -> None:
    """See or change your settings.

    A list setting takes several values. A vault's own settings are in its memnotes.toml.

    \b
    Example:
      memnotes config
      memnotes config llm command
      memnotes config command "ollama run llama3"
    """
    if name and (values or unset):
        is_list = isinstance(getattr(settings.Settings(), name), tuple)
        if (len(values) > 1 and not is_list) or (values and unset):
            raise click.UsageError(
                f"{name} takes one value, or --unset; put quotes around a value with spaces"
            )
        if unset:
            settings.save_setting(name, None)
        elif is_list:
            settings.save_setting(name, list(values))
        else:
            settings.save_setting(name, values[0])
        say(f"Saved in {places.config_file()}")
        return
    current = settings.load_settings()._asdict()
    if as_json:
        show_json(current[name] if name else current)
    elif name:
        show(current[name] if isinstance(current[name], str) else _toml(current[name]))
    else:
        write(styled(f"# {places.config_file()}\n", dim=True))
        for key, value in current.items():
            write(styled(f"\n# {settings.DESCRIPTIONS[key]}\n", dim=True))
            show(f"{key} = {_toml(value)}")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a script that completes commands, notes and tags in your shell.

    \b
    Example:
      eval "$(memnotes completion bash)"
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    root = click.get_current_context().find_root().command
    show(completer(root, {}, "memnotes", "_MEMNOTES_COMPLETE").source())


@click.command()
@with_memory(scoped=False)
def reindex(memory: Memory) -> None:
    """Build the index again from the files. It is never needed for correct answers.

    \b
    Example:
      memnotes reindex
    """
    with progress_bar("Indexing") as progress:
        notes, passages = memory.reindex(progress)
    say(f"Indexed {plural(notes, 'note')} in {plural(passages, 'passage')}.")


def _toml(value: Any) -> str:
    import json

    return json.dumps(value, ensure_ascii=False)
