import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, files, write

from memnotes import __version__, places
from memnotes.watch.control import WatcherStatus, watcher_status


def test_detach_status_and_stop(rig, memory):
    write(memory, "a.md", "The kettle is blue.\n\nThe teapot is red.\n")
    before = files(rig.root)
    assert watcher_status(rig.root) is None
    started = cli("watch", "--detach")
    assert rig.found("kettle") == ["a.md"]
    pid = watcher_status(rig.root).pid
    assert (started.stdout, started.stderr) == ("", f"Watching {rig.root} (process {pid}).\n")
    status = json.loads(cli("status", "--json").stdout)
    assert status["vault"] == str(rig.root)
    assert status["watcher"] == {"pid": pid, "mode": "events", "version": __version__}
    assert status["index"]["notes"] == 1
    assert f"already running (process {pid}" in cli("watch", "--detach").stderr
    assert f"already has a watcher (process {pid})" in cli("watch", status=1).stderr
    assert cli("watch", "--stop").stderr == f"Stopped the watcher (process {pid}).\n"
    assert "not running" in cli("status").stdout
    assert files(rig.root) == before


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_stops_it_cleanly(rig, name):
    process = rig.start(prelude="import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)")
    assert watcher_status(rig.root) == WatcherStatus(process.pid, "events", __version__)
    process.send_signal(getattr(signal, name))
    assert process.wait(60) == 0
    assert os.listdir(rig.folder) == []
    assert rig.log == f"Watching {rig.root}.\n"


def test_a_signal_in_the_middle_of_an_update_leaves_a_sound_index(rig, memory):
    write(memory, "a.md", "The kettle is blue.")
    signal_in_update = "import os, memnotes.index.postings as p\n"
    signal_in_update += "p.Postings.write = lambda *_: os.kill(os.getpid(), 15) or input()"
    assert rig.start(prelude=signal_in_update, wait=False).wait(60) == 0
    assert rig.indexed() == set()
    assert [hit.path for hit in memory.search("kettle")] == ["a.md"]


def test_a_killed_watcher_leaves_nothing_in_the_way(rig, memory):
    write(memory, "a.md", "The kettle is blue.")
    process = rig.start()
    process.kill()
    process.wait()
    assert b"kettle is blue" in rig.run("search", "kettle")[1]
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    rig.processes.append(bystander)
    record = Path(rig.folder, "status.json")
    status = json.loads(record.read_bytes())
    record.write_text(json.dumps({**status, "pid": bystander.pid}), encoding="utf-8")
    assert cli("watch", "--stop").stderr == "No watcher is running.\n"
    bystander.communicate(b"\n")
    assert bystander.returncode == 0
    rig.start()
    assert rig.found("kettle") == ["a.md"]


def test_a_watcher_in_another_container_is_not_signalled(rig):
    process = rig.start(prelude="import memnotes.watch.control as c\nc._host = lambda: 'elsewhere'")
    assert "stop it there" in cli("watch", "--stop", status=1).stderr
    assert rig.mode(process) == "events"


def test_a_suspended_watcher_is_passed_over_and_can_be_stopped(rig, memory):
    process = rig.start()
    process.send_signal(signal.SIGSTOP)
    write(memory, "a.md", "The kettle is blue.")
    assert b"kettle is blue" in rig.run("search", "-", input=b"kettle")[1]
    shutil.rmtree(rig.root)
    cli("--vault", rig.root, "watch", "--stop")
    assert process.wait(60) == 0


def test_it_takes_its_place_again_when_the_cache_is_deleted(rig, memory):
    write(memory, "a.md", "The kettle is blue.")
    process = rig.start()
    process.send_signal(signal.SIGSTOP)
    shutil.rmtree(places.cache_root())
    write(memory, "b/c.md", "The kettle is new.")
    process.send_signal(signal.SIGCONT)
    rig.until(lambda: rig.mode(process) == "events")
    assert rig.found("kettle") == ["a.md", "b/c.md"]


def test_failures_to_start_are_explained(rig, home):
    assert "is not a vault" in cli("--vault", home / "none", "watch", "--detach", status=1).stderr
    assert "no other option" in cli("watch", "--stop", "--poll", status=2).stderr
    os.makedirs(rig.folder)
    os.chmod(rig.folder, 0o755)
    assert "only you can open" in cli("watch", status=1).stderr


def test_a_long_relative_cache_path_works(rig, memory, monkeypatch):
    monkeypatch.setenv("MEMNOTES_CACHE", "cache-" + "x" * 150)
    write(memory, "a.md", "The kettle is blue.")
    cli("watch", "--detach", "--poll")
    assert watcher_status(rig.root).mode == "polling"
    assert rig.found("kettle") == ["a.md"]


def test_a_watcher_suspended_in_the_middle_of_an_update_is_passed_over(rig, memory):
    write(memory, "a.md", "The kettle is blue.")
    suspend = "import os, signal, memnotes.index.postings as p\n"
    suspend += "p.Postings.write = lambda *_: os.kill(os.getpid(), signal.SIGSTOP)"
    os.waitpid(rig.start(prelude=suspend, wait=False).pid, os.WUNTRACED)
    assert b"kettle is blue" in rig.run("search", "kettle")[1]
