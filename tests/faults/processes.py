"""Real processes that fail in a chosen way. They are forked, as that is quicker."""

import builtins
import io
import os
import pkgutil
import shutil
import signal
import sys
import tempfile
import traceback
from importlib import import_module
from typing import NamedTuple

import pytest

import memnotes
from memnotes.cli.main import TOPICS, run

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")
# FAULT_SEEDS=50 tries more seeds, and every kill point of a purge and of a sync.
SEEDS = range(int(os.environ.get("FAULT_SEEDS", "1")))
_CHANGES = (
    "os.rename",
    "os.link",
    "os.remove",
    "os.mkdir",
    "os.rmdir",
    "os.chmod",
    "sqlite3.connect",
)
_GIT_THAT_CHANGES = {
    "add",
    "commit-tree",
    "update-ref",
    "fetch",
    "push",
    "checkout-index",
    "read-tree",
}

# A child that has dropped its privileges may not be able to import, and importing once is quicker.
for _module in pkgutil.walk_packages(memnotes.__path__, "memnotes."):
    if _module.name.split(".")[1] in ("remember", "forget", "sync", "threads", "doctor", "text"):
        import_module(_module.name)
for _name in {name for commands in TOPICS.values() for name in commands.values()}:
    import_module(f"memnotes.cli.{_name}")


class Ended(NamedTuple):
    status: int
    stdout: str
    stderr: str


def start(work):
    """Run a function in a child. Returns a function that waits for it."""
    streams = [tempfile.TemporaryFile("w+", encoding="utf-8") for _ in range(2)]  # noqa: SIM115
    pid = os.fork()
    if not pid:
        status = 70
        try:
            sys.stdout, sys.stderr = streams
            signal.alarm(300)
            status = work() or 0
        except BaseException:  # noqa: BLE001
            traceback.print_exc()
        finally:
            try:
                for stream in streams:
                    stream.flush()
            finally:
                os._exit(status)

    def wait():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with streams[0], streams[1]:
            return Ended(status, *((stream.seek(0), stream.read())[1] for stream in streams))

    return wait


def command(*arguments, before=lambda: None):
    """The command line in a child, after `before` has set up the fault."""

    def work():
        before()
        return run([str(argument) for argument in arguments])

    ended = start(work)()
    assert "Traceback" not in ended.stderr, ended.stderr
    return ended


def at_each_step(step):
    """Call `step(what, path)` before each change to the disk, and after each open for writing."""
    real_open, real_fsync = io.open, os.fsync

    def audit(event, details):
        if event in _CHANGES:
            paths = [str(path) for path in details[:2] if isinstance(path, str | os.PathLike)]
            if any(map(_lasts, paths)):
                step(event, details[0])
        elif event == "subprocess.Popen" and _GIT_THAT_CHANGES.intersection(details[1]):
            step("git", "")

    def opening(file, mode="r", *rest, **options):
        opened = real_open(file, mode, *rest, **options)
        if set(mode) & set("wxa") and _lasts(str(file)):
            step("open", file)
        return opened

    def flushing(descriptor):
        step("fsync", descriptor)
        real_fsync(descriptor)

    builtins.open = io.open = opening
    os.fsync = flushing
    sys.addaudithook(audit)


def _lasts(path):
    """Say whether a path outlasts a sync, as its scratch folder's files do not."""
    return os.path.isabs(path) and "/scratch/" not in path


def killed_at(number):
    """For `before`: die at that step, counted from 0."""
    left = iter(range(number, -1, -1))
    return lambda: at_each_step(lambda *_: next(left) or os.kill(os.getpid(), signal.SIGKILL))


def restorer(folder, keep):
    """Returns a function that puts a folder back as it is now."""
    shutil.copytree(folder, keep, symlinks=True)

    def restore():
        for child in folder.iterdir():
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        shutil.copytree(keep, folder, symlinks=True, dirs_exist_ok=True)

    return restore
