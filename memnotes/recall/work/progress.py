"""Where the work on a project stands: the last session, what it left open, the usual commands."""

from __future__ import annotations

from collections import defaultdict

from memnotes.index.snapshot import StoredPassage
from memnotes.model import NoteInfo
from memnotes.notes.view import View, age_order
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.work.shown import command_in
from memnotes.text.commands import is_routine
from memnotes.text.dates import from_iso, instant
from memnotes.vault import actions

# A session that began earlier may have been resumed since.
_SESSIONS_COMPARED = 10
_MOST_COMMANDS = 5
_LONGEST_COMMAND = 80
# The first line of each section comes before the second of any.
_SECTIONS = ("Goal", "Open", "Done", "Cause", "Resume", "Decided")
_LEFT_OUT = ("Files", "Commands", "Tried and dropped", "Topics")
_MOST_LINES_OF_A_SECTION = 3


def last_work(view: View) -> NoteInfo | None:
    """Find the note of the latest coding session, on the branch that is checked out if it has one.

    Outside a project there is none if a chat is newer.
    """
    sessions = sorted(view.notes("session"), key=age_order, reverse=True)
    project = view.scope.project
    if not project and sessions and not sessions[0].is_work:
        return None
    sessions = [session for session in sessions if session.is_work]
    if project and sessions:
        on_branch = [session for session in sessions if session.branch == project.branch]
        sessions = on_branch or sessions
    return max(sessions[:_SESSIONS_COMPARED], key=lambda note: _end(view, note), default=None)


def session_lines(session: NoteInfo, visible: VisiblePassages) -> list[Candidate]:
    """Give the lines of a work note that help most to go on. Sections added by hand come first."""
    places: dict[str | None, int] = defaultdict(int)
    ordered = []
    for line in visible.whole(session, 0.0, "the last work on this project"):
        section = line.passage.heading
        places[section] += 1
        if section in _SECTIONS:
            rank = _SECTIONS.index(section)
        elif section in _LEFT_OUT:
            continue
        else:
            rank = -1
        is_outdated = visible.traces.outdated_by(session, line.passage)
        if places[section] <= _MOST_LINES_OF_A_SECTION and not is_outdated:
            ordered.append((1 if section == "Open" else places[section], rank, line))
    return [line for *_, line in sorted(ordered, key=lambda item: item[:2])]


def usual_commands(session: NoteInfo, visible: VisiblePassages) -> list[Candidate]:
    """List the commands that worked in the most sessions of this session's project."""
    runs: dict[str, list[StoredPassage]] = defaultdict(list)
    for line in visible.actions(actions.COMMAND):
        if visible.view.scope.project or visible.candidate(line).note.project == session.project:
            for command in command_in(line).split(" && "):
                runs[command].append(line)

    def use(command: str) -> tuple[int, int, str]:
        return -len({line.file for line in runs[command]}), -len(runs[command]), command

    found: list[Candidate] = []
    for command in sorted(runs, key=use):
        if len(found) == _MOST_COMMANDS:
            break
        if len(runs[command]) < 2 or len(command) > _LONGEST_COMMAND or is_routine(command):
            continue
        latest = max(runs[command], key=lambda line: (line.time or "", line.turn or ""))
        line = latest._replace(text=command, heading=None, role=None)
        found.append(visible.candidate(line)._replace(reasons=("is run often",)))
    return found


def _end(view: View, session: NoteInfo) -> float:
    transcripts = view.with_id(session.conversation or "")
    times = [line.time for note in transcripts for line in view.passages(note)[-1:] if line.time]
    return max((instant(from_iso(time)) for time in times), default=age_order(session)[0])
