"""Which coding sessions changed a file."""

from __future__ import annotations

import os
from pathlib import PurePath

from memnotes import places
from memnotes.model import NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.recall.candidates import VisiblePassages
from memnotes.vault import actions
from memnotes.vault.project import Project, repository_of


def that_changed(view: View, notes: list[NoteInfo], file: str) -> list[NoteInfo]:
    """Keep the notes of the sessions that changed a file, or anything in a folder.

    The path is from here or from the project's top. Of a file that is gone, the end is enough.
    """
    wanted = {PurePath(file).as_posix()}
    full = os.path.realpath(os.path.expanduser(file))
    project = view.scope.project
    top = project.folder if project else repository_of(os.path.dirname(full))
    is_exact = bool(top and places.is_within(full, top) and os.path.exists(full))
    if top and places.is_within(full, top):
        from_top = PurePath(os.path.relpath(full, top)).as_posix()
        wanted = {from_top} if is_exact else wanted | {from_top}

    def is_wanted(path: str) -> bool:
        if any(f"{path}/".startswith(f"{name}/") for name in wanted):
            return True
        return not is_exact and any(path.endswith(f"/{name}") for name in wanted)

    visible = VisiblePassages(view)
    edits = [edit for edit in visible.actions(actions.EDIT) if is_wanted(edit.text)]
    transcripts = [visible.candidate(edit).note for edit in edits]
    if top and not project:
        # Another repository may have a file of the same name.
        here = Scope(Project(top), view.scope.user, view.scope.agent)
        transcripts = [note for note in transcripts if here.sees(note, view.vault.layout.projects)]
    conversations = {transcript.conversation for transcript in transcripts}
    return [note for note in notes if note.conversation in conversations]
