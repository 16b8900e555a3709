"""Noticing memory that was written for the project at hand, but no longer counts as its own."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator

from memnotes import places
from memnotes.model import Problem
from memnotes.notes.view import View
from memnotes.vault.project import Project, repository_here


def orphaned_memory(view: View) -> Iterator[Problem]:
    """Suggest an alias for notes that seem to be this project's, from before a rename or a move."""
    folder = repository_here(view.vault.root) or places.working_folder()
    project = view.scope.project or (Project(folder) if folder else None)
    if project is None:
        return
    notes = [note for note in view.unscoped.notes() if view.scope.sees_owner(note)]
    counts = Counter((note.project, note.project_root) for note in notes if not note.forgotten)
    for (name, root_commit), count in counts.items():
        if name and project.may_have_been(name, root_commit, view.vault.layout.projects):
            message = f"notes of {name} are not recalled here ({count:,}); is it this project?"
            alias = f"{_toml(os.path.basename(project.name))} = {_toml([project.name, name])}"
            remedy = f"if it is, add under [projects] in memnotes.toml: {alias}"
            yield Problem("project", None, message, remedy)


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
