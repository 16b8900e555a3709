"""The watcher's answer is the command's own, and no fault in a watcher or a client loses it."""

import json
import marshal
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest
from support import write

from memnotes import places
from memnotes.vault.lock import lock_folder
from memnotes.watch import wire

LIST_MODULES = """
import os, sys
before, leave = set(sys.modules), os._exit
def list_and_leave(status):
    print("modules:", *set(sys.modules) - before, file=sys.stderr, flush=True)
    leave(status)
os._exit = list_and_leave
"""


@pytest.fixture(autouse=True)
def notes(memory):
    write(
        memory,
        "facts/kettle.md",
        "---\ncreated: 2026-03-15T23:30:00+00:00\n---\nThe kettle is blue, très bleu.\n",
    )
    write(memory, "facts/ada.md", "---\nscope_user: ada\n---\nAda's kettle is made of copper.\n")


def prompt(text, event="UserPromptSubmit", session="one"):
    return json.dumps({"session_id": session, "hook_event_name": event, "prompt": text}).encode()


def modules(result):
    return set(result[2].decode().partition("modules:")[2].split())


def connect(rig):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(60)
    wire.at_socket(rig.folder, connection.connect)
    return connection


def test_warm_and_cold_agree(rig, memory, home):
    write(memory, "broken-é.md", "---\ntitle: a: b\n---\nA teapot.\n")
    rig.start()
    cases = [
        (["context", "is the kettle blue?", "--explain"], {}, "très bleu".encode()),
        (["--vault", "vault", "search", "kettle", "--json", "--user", "ada"], {}, b"copper"),
        (
            [f"--vault={rig.root}", "context", "-", "--with-prompt"],
            {"input": "kettle é".encode()},
            "é\n".encode(),
        ),
        (
            ["search", "kettle"],
            {"env": {"TZ": "XXX-9", "PYTHONIOENCODING": "latin-1"}},
            b"2026-03-16",
        ),
        (["search", "kettle"], {"env": {"TZ": "XXX+9"}}, b"broken-"),
        (["search", "kettle", "--since", "soon"], {}, b"error: "),
        (["search", "kettle"], {"env": {"MEMNOTES_LLM": "nonsense"}}, b"MEMNOTES_LLM: llm must be"),
    ]
    for arguments, options, expected in cases:
        warm = rig.warm(*arguments, **options)
        assert warm == rig.cold(*arguments, **options)
        assert expected in warm[1] + warm[2]
    assert rig.run("search", "-n", "0", "kettle") == rig.cold("search", "-n", "0", "kettle")


def test_the_callers_folder_sets_the_project(rig, memory, home):
    for name in ("one", "two"):
        subprocess.run(["git", "init", "-q", home / name], check=True)
        write(
            memory,
            f"{name}.md",
            f"---\nscope_project: {home / name}\n---\nDeploy with tool{name}.\n",
        )
    rig.start()
    for name, other in (("one", "two"), ("two", "one")):
        output = rig.warm("search", "deploy", cwd=home / name)[1].decode()
        assert f"tool{name}" in output
        assert f"tool{other}" not in output


def test_a_terminal_gets_what_it_would_get_cold(rig):
    def on_terminal(ask, **options):
        screen, terminal = os.openpty()
        ask("search", "kettle", stdout=terminal, stderr=terminal, **options)
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        return shown

    rig.start(prelude="import os; os.environ['NO_COLOR'] = '1'")
    coloured = on_terminal(rig.warm)
    assert b"\x1b[" in coloured
    assert coloured == on_terminal(rig.cold)
    assert b"\x1b[" not in on_terminal(rig.warm, env={"NO_COLOR": "1"})


def test_pipes(rig):
    rig.start()
    reader, writer = os.pipe()
    # The pipe stays open, so reading it would never end.
    assert b"blue" in rig.warm("search", "kettle", "-", "teapot", stdin=reader)[1]
    os.close(reader)
    assert rig.warm("search", "kettle", stdout=writer) == (0, None, b"")
    os.close(writer)


def test_prompt_hooks_are_answered_warm_and_other_events_are_not(rig):
    rig.start()
    asked = prompt("is the kettle blue?")
    first = rig.warm("hook", input=asked)
    assert b"kettle is blue" in first[1]
    assert first == rig.cold("hook", input=asked)
    assert rig.warm("hook", input=asked) == (0, b"", b"")
    assert (
        b"kettle is blue" in rig.warm("hook", input=prompt("blue kettle", "BeforeAgent", "two"))[1]
    )
    start = prompt('"hook_event_name": "UserPromptSubmit"', "SessionStart")
    assert "click" in modules(rig.run("hook", input=start, prelude=LIST_MODULES))
    off = rig.run("hook", input=prompt("blue kettle", session="3"), env={"MEMNOTES_OFF": "1"})
    assert off == (0, b"", b"")


def test_a_hook_that_gave_up_on_the_watcher_still_gets_its_context(rig):
    rig.start()
    only_ask = "import sys, memnotes.cli.launch as client\nclient._run_query_here = lambda *_: 77"
    asked = prompt("is the kettle blue?")
    with lock_folder(os.path.join(places.cache_folder(str(rig.root)), "index")):
        status = rig.run("hook", input=asked, prelude=only_ask)[0]
    assert status == 77
    assert b"kettle is blue" in rig.warm("hook", input=asked)[1]


def test_what_each_path_imports(rig):
    assert b"blue" in rig.run("context", "kettle")[1]
    cold = modules(rig.run("context", "kettle", prelude=LIST_MODULES))
    assert "whoosh" in cold
    assert not cold & {
        "yaml",
        "rich",
        "anthropic",
        "watchdog",
        "numpy",
        "dateutil",
        "memnotes.remember",
    }
    rig.start()
    warm = modules(rig.warm("context", "kettle", prelude=LIST_MODULES))
    assert warm <= {
        "memnotes.places",
        "memnotes.watch",
        "memnotes.watch.wire",
        "_socket",
        "zlib",
        "marshal",
    }
    client = "memnotes.cli.launch, memnotes.watch.wire, memnotes.agents.tool_result"
    bare = [sys.executable, "-S", "-c", f"import sys, {client}; print(*sys.modules)"]
    source = os.path.dirname(os.path.dirname(places.__file__))
    loaded = set(subprocess.check_output(bare, cwd=source, encoding="utf-8").split())
    assert not loaded & {
        "re",
        "json",
        "typing",
        "pathlib",
        "enum",
        "socket",
        "contextlib",
        "__future__",
    }


def test_another_version_or_a_failing_watcher_leaves_the_answer_to_the_command(rig):
    rig.start(prelude="import memnotes.memory as m\nm.Memory.search = None")
    assert b"blue" in rig.run("search", "-", input=b"kettle")[1]
    assert "could not answer a request: TypeError" in rig.log
    assert b"blue" in rig.warm("context", "blue kettle")[1]
    other = rig.run(
        "context",
        "blue kettle",
        prelude=f"import memnotes; memnotes.__version__ = '9'{LIST_MODULES}",
    )
    assert b"blue" in other[1]
    assert "click" in modules(other)


def test_a_silent_listener_gets_no_keys_and_costs_no_answer(rig):
    os.makedirs(rig.folder, mode=0o700)
    secrets = dict.fromkeys(
        ("ANTHROPIC_API_KEY", "HF_TOKEN", "MEMNOTES_API_KEY", "OTHER"), "made-up-secret"
    )
    with socket.socket(socket.AF_UNIX) as listener:
        wire.at_socket(rig.folder, listener.bind)
        listener.listen()
        assert b"blue" in rig.run("search", "kettle", env=secrets)[1]
        with listener.accept()[0] as connection:
            sent = connection.recv(1 << 20)
        assert b"kettle" in sent
        assert b"made-up-secret" not in sent

        os.chmod(rig.folder, 0o750)
        assert b"blue" in rig.run("search", "kettle")[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_folder_of_another_user_or_a_link_is_not_private(rig, home, monkeypatch):
    own = home / "own"
    own.mkdir(0o700)
    (home / "link").symlink_to(own)
    assert wire.is_private(str(own))
    assert not wire.is_private(str(home / "link"))
    monkeypatch.setattr(os, "geteuid", lambda: own.stat().st_uid + 1)
    assert not wire.is_private(str(own))


def test_a_busy_watcher_keeps_its_caller_waiting(rig):
    slow = """
import time, memnotes.memory as m
search = m.Memory.search
def slowly(*arguments, **options):
    began = time.process_time()
    while time.process_time() < began + 1.5: pass
    return search(*arguments, **options)
m.Memory.search = slowly
"""
    rig.start(prelude=slow)
    request = marshal.dumps((["search", "kettle"], os.getcwd(), {"HOME": os.environ["HOME"]}))
    with connect(rig) as connection, connection.makefile("rb") as stream:
        connection.sendall(wire.header() + len(request).to_bytes(4) + request)
        signs, _, answer = stream.read().partition(wire.ANSWER)
    assert wire.RUNNING in signs
    assert b"blue" in answer


def test_bad_and_stalled_clients_do_no_harm(rig):
    def framed(data):
        return wire.header() + len(data).to_bytes(4) + data

    process = rig.start()
    assert os.stat(rig.folder).st_mode & 0o777 == 0o700
    bad = [
        b"GET / HTTP/1.1\r\n\r\n",
        wire.header() + b"\xff" * 4,
        framed(b"junk"),
        framed(marshal.dumps(7)),
        framed(marshal.dumps((1, 2, 3))),
        framed(marshal.dumps((["search", "x"], "/no/such/folder", {}))),
    ]
    for message in bad:
        with connect(rig) as connection, suppress(ConnectionResetError):
            connection.sendall(message)
            assert connection.recv(100).strip(wire.QUEUED + wire.RUNNING) == b""
    with ExitStack() as stalled:
        for message in (b"", wire.header(), framed(b"x" * 100)[:-50]):
            stalled.enter_context(connect(rig)).sendall(message)
        assert rig.found("kettle") == ["facts/kettle.md"]
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert "Traceback" not in rig.log


def test_the_embedding_model_is_loaded_once_at_the_start(rig, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("MEMNOTES_SEMANTIC", "1")
    cold = rig.cold("search", "pot for boiling water")
    if b"keywords alone" in cold[2]:
        pytest.skip("the embedding model cannot be downloaded")
    tell_loads = """
import sys, onnxruntime
load = onnxruntime.InferenceSession
def tell_and_load(*arguments, **options):
    print("loading", file=sys.__stderr__)
    return load(*arguments, **options)
onnxruntime.InferenceSession = tell_and_load
"""
    rig.start(prelude=tell_loads)
    assert rig.log.count("loading") == 1
    assert rig.warm("search", "pot for boiling water") == cold
    assert rig.log.count("loading") == 1
