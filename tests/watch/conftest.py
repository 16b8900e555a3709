import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from memnotes import places
from memnotes.watch import wire
from memnotes.watch.control import STARTING, watcher_status

LAUNCH = "\nfrom memnotes.cli.launch import main\nmain()"
# Without click the command cannot answer by itself, so an answer must come from the watcher.
# The long wait keeps a loaded machine from passing for a stuck watcher.
ONLY_WARM = """
import sys, memnotes.cli.launch as client
sys.modules["click"] = None
client._SILENCE_SECONDS = 60
"""


class WatchedVault:
    """A vault, its watchers, and ways to ask them."""

    def __init__(self, memory, home):
        self.root = memory.path
        self.home = home
        self.processes = []

    @property
    def folder(self):
        return wire.watcher_folder(str(self.root))

    @property
    def log(self):
        return (self.home / "watcher.log").read_text(encoding="utf-8")

    def start(self, *options, prelude="", wait=True):
        """Start a watcher. `prelude` is Python that runs first, to bring about a fault."""
        with open(self.home / "watcher.log", "a", encoding="utf-8") as log:
            process = subprocess.Popen(
                [sys.executable, "-c", prelude + LAUNCH, "watch", *options], stderr=log
            )
        self.processes.append(process)
        if wait:
            self.until(
                lambda: process.poll() is not None or self.mode(process) not in (None, STARTING)
            )
            assert process.poll() is None, self.log
        return process

    def mode(self, process):
        status = watcher_status(self.root)
        return status.mode if status and status.pid == process.pid else None

    def run(self, *arguments, prelude="", env=None, input=b"", **options):
        """Run a command, and return its exit status, standard output and standard error."""
        command = [sys.executable, "-c", prelude + LAUNCH, *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        given = None if "stdin" in options else input
        done = subprocess.run(
            command, input=given, env={**os.environ, **(env or {})}, timeout=120, **streams
        )
        assert b"Traceback" not in (done.stderr or b""), done.stderr.decode()
        return done.returncode, done.stdout, done.stderr

    def warm(self, *arguments, prelude="", **options):
        return self.run(*arguments, prelude=f"{ONLY_WARM}\n{prelude}", **options)

    def cold(self, *arguments, env=None, **options):
        """Run a command with a cache of its own, which has no watcher."""
        return self.run(
            *arguments, env={**(env or {}), "MEMNOTES_CACHE": str(self.home / "cold")}, **options
        )

    def found(self, word):
        """Return the paths that the watcher gives for a word."""
        status, output, errors = self.warm("search", word)
        assert status == 0, errors
        return sorted(
            line.split(":")[0] for line in output.decode().splitlines() if line[:1].strip()
        )

    def indexed(self):
        """Return the notes in the index, read without updating it."""
        catalog = os.path.join(places.cache_folder(str(self.root)), "index", "catalog.sqlite")
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{catalog}?mode=ro", uri=True)) as database,
        ):
            return {path for (path,) in database.execute("SELECT path FROM files")}
        return set()

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 90
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.02)
        return result


@pytest.fixture
def rig(memory, home):
    if sys.platform == "win32":
        pytest.skip("warm answers need a Unix socket")
    rig = WatchedVault(memory, home)
    yield rig
    for process in rig.processes:
        process.kill()
        process.wait()
    if detached := watcher_status(rig.root):
        os.kill(detached.pid, signal.SIGKILL)
