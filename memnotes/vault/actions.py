"""How a coding agent's actions stand in a transcript.

Each is a turn with the role `action`, and its kind as the name. A command reads:

    # Run the tests
    $ pytest -q
    ! AssertionError: expected 3, got 4
"""

from __future__ import annotations

from memnotes.model import ACTION_ROLE, Action, Turn

COMMAND = "command"
FAILED_COMMAND = "failed command"
EDIT = "edit"
COMMIT = "commit"
PULL_REQUEST = "pull request"
TO_DO = "to-do"
REPORT = "report"
PLAN = "plan"
MESSAGE = "message"

# The text of a to-do turn once every item is finished.
NOTHING_TO_DO = "none"

# A transcript's frontmatter keys.
SESSION_KEY = "agent_session"
BRANCH_KEY = "branch"


def text_of(action: Action) -> str:
    """Write an action as the text of its turn."""
    if action.kind not in (COMMAND, FAILED_COMMAND):
        return action.text
    first, *others = action.text.split("\n")
    lines = [f"# {' '.join(action.description.split())}"] if action.description else []
    lines += [f"$ {first}", *(f"> {line}" for line in others)]
    lines += [f"! {line}" for line in action.error.splitlines()]
    return "\n".join(lines)


def action_in(turn: Turn) -> Action | None:
    """Read an action back. A line that has lost its mark, as in a purge, is passed over."""
    if turn.role != ACTION_ROLE or turn.is_json or not turn.name:
        return None
    return read(turn.name, turn.text)


def read(kind: str, text: str) -> Action:
    """Read an action from its kind and the text of its turn."""
    if kind not in (COMMAND, FAILED_COMMAND):
        return Action(kind, text)

    def marked(*marks: str) -> str:
        return "\n".join(line[2:] for line in text.split("\n") if line[:1] in marks)

    return Action(kind, marked("$", ">"), marked("#"), marked("!"))
