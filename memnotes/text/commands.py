"""What a shell command is for, apart from how its output was trimmed."""

from __future__ import annotations

import re

_LEADING_CD = re.compile(r"^cd [^\n;&]+(?:&&|;)\s*")
_OUTPUT_HANDLING = re.compile(r"\s(?:2>|&>|\|\|?\s|;\s*echo\b|&&\s*echo\b).*", re.DOTALL)
# These only look around or move files, whatever the project is.
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|wc|pwd|which|echo|sed|awk|tree|stat|file|diff|nl|sleep"
    r"|cd|mkdir|touch|chmod|cp|mv|rm|for|if|test|true|#)(?!\S)"
    r"|git (?:-C \S+ )?(?:status|diff|log|show|branch|add|commit|ls-\w+|rev-\w+|remote|blame)\b"
    r"|gh (?:api|(?:pr|issue|run) (?:view|diff|list|checks))\b"
)


def bare_command(command: str) -> str:
    """Return a command's first line, without a leading `cd` and without pipes and redirections."""
    line = without_cd(command).partition("\n")[0]
    return _OUTPUT_HANDLING.sub("", line).strip()


def without_cd(command: str) -> str:
    return _LEADING_CD.sub("", command.strip())


def is_routine(command: str) -> bool:
    """Say whether a command would be the same in any project, such as `ls` or `git status`."""
    return bool(_LOOKING.match(bare_command(command)))
