"""Noticing memory that was written for the project at hand, but no longer counts as its own."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator

from memnotes import places
from memnotes.model import Problem
from memnotes.notes.view import View
from memnotes.vault.project import Project, normalise, repository_here


def orphaned_memory(view: View) -> Iterator[Problem]:
    """Suggest an alias for notes that seem to be this project's, from before a rename or a move."""
    folder = repository_here(view.vault.root) or places.working_folder()
    project = view.scope.project or (Project(folder) if folder else None)
    if project is None:
        return
    notes = [note for note in view.unscoped.notes() if view.scope.sees_owner(note)]
    counts = Counter((note.project, note.project_root) for note in notes if not note.forgotten)
    for (name, root_commit), count in counts.items():
        if not name or project.matches(name, root_commit, view.vault.layout.projects):
            continue
        if reason := _likeness(project, name, root_commit):
            message = f"notes of {name} are not recalled here ({count:,}), though {reason}"
            alias = f"{_toml(_last_part(project.name))} = {_toml([project.name, name])}"
            remedy = f"if it is the same project, add under [projects] in memnotes.toml: {alias}"
            yield Problem("project", None, message, remedy)


def _likeness(project: Project, name: str, root_commit: str | None) -> str | None:
    """Say why a stored project may be this one. A name is a reason to ask, never to match."""
    if root_commit and root_commit == project.root_commit:
        return "it has the same first commit"
    if root_commit or not os.path.isabs(name) or os.path.exists(name):
        return None
    if _last_part(name) in map(_last_part, (project.name, project.folder or "")):
        return "its folder is gone and had the same name"
    return None


def _last_part(name: str) -> str:
    return os.path.basename(normalise(name)).casefold()


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
