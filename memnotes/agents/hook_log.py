"""The log of hooks' failures, which the agent must not see. `doctor` reads it."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from memnotes import places
from memnotes.errors import MemnotesError
from memnotes.text.safe import one_line

_MOST_LINES = 50
_LINE_CHARS = 400
_RECENT_DAYS = 7
_STAMP = "%Y-%m-%d %H:%M:%S"


def log_file() -> str:
    """Return the log's path. It belongs to no vault, as the failure may be that there is none."""
    return os.path.join(places.cache_root(), "hook-failures.log")


def record_failure(step: str, cause: BaseException | str) -> None:
    """Log a failure, and never raise. One that repeats keeps one line, with its latest time."""
    from memnotes.text.redact import Redactor

    entry = one_line(Redactor(()).clean(f"{step}: {_describe(cause)}"), _LINE_CHARS)
    lines = [line for line in _lines() if not line.endswith(f" {entry}")]
    lines.append(f"{time.strftime(_STAMP)} {entry}")
    staged = f"{log_file()}.{os.getpid()}"
    with suppress(OSError):
        os.makedirs(places.cache_root(), mode=0o700, exist_ok=True)
        with open(staged, "w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines[-_MOST_LINES:])
        places.retry_while_open(os.replace, staged, log_file())


def recent_failures() -> list[str]:
    """Return the last week's failures, oldest first, each as "date time step: cause"."""
    earliest = time.strftime(_STAMP, time.localtime(time.time() - _RECENT_DAYS * 86400))
    return [line for line in _lines() if line >= earliest]


def _lines() -> list[str]:
    try:
        with open(log_file(), encoding="utf-8", errors="replace") as file:
            return file.read().splitlines()
    except OSError:
        return []


def _describe(cause: BaseException | str) -> str:
    """Describe a cause. An unexpected error's message is left out, as it may quote the prompt."""
    if isinstance(cause, str | MemnotesError):
        return str(cause)
    if isinstance(cause, OSError) and cause.strerror:
        return cause.strerror + (f": {cause.filename}" if cause.filename else "")
    import traceback

    frames = traceback.extract_tb(cause.__traceback__)
    place = f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else ""
    return f"{type(cause).__name__}{place}; this is a bug in memnotes, please report it"
