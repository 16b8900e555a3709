"""The command line by which a host starts memnotes: writing it, and knowing it again."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress

_MODULE_CALLS = (["-P", "-m", "memnotes"], ["-m", "memnotes"])
# PowerShell takes typographic single quotes for plain ones.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


def program() -> list[str]:
    """Return the words that start memnotes, by its full path: a host's PATH is not the shell's."""
    script = None
    if _is_program(sys.argv[0]):
        script = shutil.which(os.path.abspath(sys.argv[0]))
    script = script or shutil.which(os.path.join(sysconfig.get_path("scripts"), "memnotes"))
    # -P keeps the working folder out of Python's path.
    return [script] if script else [sys.executable, "-P", "-m", "memnotes"]


def shell_line(words: list[str], host: str, platform: str = sys.platform) -> str:
    """Quote a command for the shell in which a host runs its hooks."""
    if platform != "win32":
        return shlex.join(words)
    words = [word.replace("\\", "/") for word in words]
    if host == "claude-code":
        return shlex.join(words)  # It uses Git Bash.
    quoted = list(map(_quote_for_powershell, words))
    # Without the call operator, PowerShell would take a quoted program for a text to print.
    return " ".join(quoted if quoted[0] == words[0] else ["&", *quoted])


def is_our_hook(command: str) -> bool:
    """Say whether a line is a plain `memnotes [--vault DIR] hook [HOST]`, and does nothing more."""
    # Release 0.1 left an apostrophe in a Windows path unquoted.
    for line in (command, command.replace("'", "")):
        with suppress(ValueError):
            if _calls_hook(shlex.split(line.removeprefix("& "))):
                return True
    return False


def _quote_for_powershell(word: str) -> str:
    if re.fullmatch(r"[\w:/][\w:/.-]*|--?[A-Za-z]+", word):
        return word
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'"


def _calls_hook(words: list[str]) -> bool:
    for call in _MODULE_CALLS:
        if words[1 : 1 + len(call)] == call:
            words = words[len(call) :]
    if not words or not _is_program(words[0]):
        return False
    arguments = words[3:] if words[1:2] == ["--vault"] else words[1:]
    if arguments[:1] != ["hook"] or len(arguments) > 2:
        return False
    return arguments[-1].replace("-", "").isalpha()


def _is_program(path: str) -> bool:
    return os.path.basename(path).lower() in ("memnotes", "memnotes.exe")
