"""Helpers that tests share."""

import subprocess
import sys

MEMNOTES = [sys.executable, "-m", "memnotes"]


def cli(*arguments, input=None, status=0, cwd=None):
    """Run the real program, and check its exit status and that it printed no traceback."""
    command = [*MEMNOTES, *map(str, arguments)]
    done = subprocess.run(
        command, input=input or "", capture_output=True, encoding="utf-8", cwd=cwd, timeout=120
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def chat(*texts, **details):
    """A plain transcript in which the user and the assistant take turns."""
    roles = ("user", "assistant")
    return {
        **details,
        "messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)],
    }


def write(memory, path, content):
    """Save a file in the vault, as an editor would."""
    file = memory.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def files(folder):
    """Every file's bytes by its relative path, without git's own."""
    found = (
        path
        for path in folder.rglob("*")
        if path.is_file() and ".git" not in path.relative_to(folder).parts
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}
