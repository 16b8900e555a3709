"""The commands `watch` and `status`."""

from __future__ import annotations

import click

from memnotes import __version__, places
from memnotes.cli.options import chosen_vault, json_option, with_memory
from memnotes.cli.output import plural, say, show, show_json
from memnotes.memory import Memory
from memnotes.watch import control


@click.command()
@click.option("--detach", is_flag=True, help="Run in the background; return once it answers.")
@click.option("--stop", is_flag=True, help="Stop the vault's watcher.")
@click.option(
    "--poll", is_flag=True, help="Look for changes every few seconds, without the system's events."
)
def watch(detach: bool, stop: bool, poll: bool) -> None:
    """Keep the index current, and answer context and search faster.

    Answers are the same with or without it.

    \b
    Example:
      memnotes watch --detach
      memnotes watch --stop
    """
    if stop and (detach or poll):
        raise click.UsageError("--stop takes no other option")
    # A watcher can be stopped even if its vault is gone.
    if stop and (root := places.find_vault(chosen_vault())):
        pid = control.stop_watcher(root)
        say(f"Stopped the watcher (process {pid})." if pid else "No watcher is running.")
        return
    root = str(Memory(chosen_vault()).path)
    if detach:
        _detach(root, poll)
    else:
        from memnotes.cli.main import run
        from memnotes.watch import watcher

        watcher.watch(root, run, say, poll=poll)


@click.command()
@json_option
@with_memory(scoped=False)
def status(memory: Memory, as_json: bool) -> None:
    """Show the vault, its watcher and the size of its index.

    \b
    Example:
      memnotes status --json
    """
    from memnotes.index.store import Index
    from memnotes.vault.files import Vault

    watcher = control.watcher_status(memory.path)
    index = Index(Vault(memory.path))
    notes, passages = index.read(lambda snapshot: (snapshot.note_count(), snapshot.passage_count))
    if as_json:
        show_json(
            {
                "vault": str(memory.path),
                "watcher": watcher._asdict() if watcher else None,
                "index": {"path": index.folder, "notes": notes, "passages": passages},
            }
        )
        return
    state = _describe(watcher) if watcher else "not running; start it with: memnotes watch --detach"
    show(f"Vault    {memory.path}")
    show(f"Watcher  {state}")
    show(f"Index    {plural(notes, 'note')}, {plural(passages, 'passage')}, in {index.folder}")


def _detach(root: str, poll: bool) -> None:
    if running := control.watcher_status(root):
        say(f"The watcher is already {_describe(running)}.")
        return
    started = control.start_watcher(root, poll=poll)
    say(f"Watching {root} (process {started.pid}).")
    if started.mode == control.POLLING and not poll:
        say(f"warning: it has to poll; {control.log_file(root)} tells why")


def _describe(watcher: control.WatcherStatus) -> str:
    text = f"running (process {watcher.pid}, {watcher.mode})"
    if watcher.version == __version__:
        return text
    return (
        f"{text}, but as version {watcher.version}, so it is not asked; stop it and start it again"
    )
