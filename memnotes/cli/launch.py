"""The program's entry point, and the watcher's client.

An answer from the watcher, and a hook with nothing to do, should cost little more than starting
Python. So until both are ruled out, only a few small modules are imported: no `re`, `typing`,
`json` or `socket`.
"""

import io
import os
import sys

_QUERIES = ("context", "search", "hook")
_PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent")
# More than any command accepts, so what is cut off would have been refused anyway.
_MOST_INPUT_BYTES = 64_000_000
# A watcher that is working says so several times a second.
_SILENCE_SECONDS = 1.0
# How many such signs to wait through.
_MOST_SIGNS = 300
# An agent gives its hooks only seconds, and the hook needs some of them if it has to run here.
_MOST_QUEUED_SIGNS_FOR_HOOK = 10


def main() -> None:
    if sys.platform == "win32":
        _write_utf8()
    arguments = sys.argv[1:]
    vault, command = _vault_and_command(arguments)
    if command not in _QUERIES:
        from memnotes.vault import lock

        lock.program_name = f"memnotes {command}"
        sys.exit(_run_here(arguments))
    status = None
    if "--help" not in arguments and sys.stdin and sys.stdout and sys.stderr:
        if command == "hook":
            status = _shortcut_hook(arguments, vault)
        else:
            _limit_numpy_threads()
            status = _ask_watcher(arguments, vault)
    if status is None:
        status = _run_query_here(arguments, vault, command)
    _exit_at_once(status)


def _write_utf8() -> None:
    """Write messages in UTF-8, like data. Windows would give a pipe its legacy code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def _limit_numpy_threads() -> None:
    """Keep numpy from starting a thread for each processor, which costs more than a query gains.

    Hooks that import a transcript leave this alone, since the user's model would inherit it.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _vault_and_command(arguments: list[str]) -> tuple[str | None, str | None]:
    vault = None
    words = iter(arguments)
    for word in words:
        if word == "--vault":
            vault = next(words, None)
        elif word.startswith("--vault="):
            vault = word.partition("=")[2]
        else:
            return vault, word
    return vault, None


def _run_here(arguments: list[str]) -> int:
    from memnotes.cli import startup

    startup.spare_the_collector()
    startup.import_whoosh_lightly()
    from memnotes.cli.main import run

    return run(arguments)


def _run_query_here(arguments: list[str], vault: str | None, command: str) -> int:
    """Run a query, and have the vault scanned while the rest of memnotes is imported."""
    from memnotes import places
    from memnotes.cli import startup

    root = places.find_vault(vault, upward=command != "hook")
    # Input from a pipe may come from a command that is still writing notes.
    if root is None or "-" in arguments:
        return _run_here(arguments)
    startup.spare_the_collector()
    from memnotes.watch import early_scan

    with early_scan.scanning(root) as changed_folders:
        startup.import_whoosh_lightly()
        from memnotes.index import store

        store.watched[root] = changed_folders
        return _run_here(arguments)


def _exit_at_once(status: int) -> None:
    """Exit without shutting the interpreter down, which would cost more than many a query."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except (OSError, ValueError):  # `run` has already dealt with a stream that fails.
            continue
    os._exit(status)


def _shortcut_hook(arguments: list[str], vault: str | None) -> int | None:
    """Finish a hook without loading memnotes, if that can be done. Otherwise return None."""
    if "-h" in arguments or sys.stdin.isatty():
        return None
    from memnotes.agents import tool_result

    try:
        payload = _take_input()
    except OSError:
        return None
    event = tool_result.read_object(payload)
    name = event.get("hook_event_name")
    if name in tool_result.TOOL_EVENTS:
        if not tool_result.error_of(event):
            return 0
    elif name not in _PROMPT_EVENTS:
        return None
    _limit_numpy_threads()
    return _ask_watcher(arguments, vault, payload)


def _ask_watcher(arguments: list[str], vault: str | None, event: bytes | None = None) -> int | None:
    """Print the watcher's answer and return its exit status; or print nothing, and return None."""
    if sys.platform == "win32":
        return None
    import marshal

    from memnotes import places
    from memnotes.watch import wire

    is_hook = event is not None
    root = places.find_vault(vault, upward=not is_hook)
    if root is None:
        return None
    folder = wire.watcher_folder(root)
    if not wire.is_private(folder) or not os.path.exists(os.path.join(folder, wire.SOCKET_NAME)):
        return None
    most_queued = _MOST_QUEUED_SIGNS_FOR_HOOK if is_hook else _MOST_SIGNS
    try:
        reply = _exchange(folder, arguments, event, most_queued)
        if reply == wire.NEEDS_INPUT:
            reply = _exchange(folder, arguments, _take_input(), _MOST_SIGNS)
        if not reply.startswith(wire.ANSWER):
            return None
        status, output = marshal.loads(reply[1:])
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return _print(output, status)


def _take_input() -> bytes:
    """Read standard input, and leave it there for the command, should it run here after all."""
    data = sys.stdin.buffer.read(_MOST_INPUT_BYTES)
    sys.stdin = io.TextIOWrapper(io.BytesIO(data), sys.stdin.encoding, sys.stdin.errors)
    return data


def _exchange(folder: str, arguments: list[str], stdin: bytes | None, most_queued: int) -> bytes:
    """Send one request to the watcher. The reply is empty if it is not worth waiting for."""
    import _socket
    import marshal

    from memnotes.watch import wire

    environment = {name: os.environ[name] for name in os.environ if wire.is_forwarded(name)}
    streams = [
        (stream.isatty(), stream.encoding, stream.errors)
        for stream in (sys.stdin, sys.stdout, sys.stderr)
    ]
    request = marshal.dumps((arguments, os.getcwd(), environment, streams, stdin))
    if len(request) > wire.MAX_REQUEST_BYTES:
        return b""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_SILENCE_SECONDS)
        wire.at_socket(folder, connection.connect)
        connection.sendall(wire.header() + len(request).to_bytes(4) + request)
        for signs in range(_MOST_SIGNS):
            first = connection.recv(1)
            if first == wire.QUEUED and signs >= most_queued:
                break
            if first not in (wire.QUEUED, wire.RUNNING):
                return first + b"".join(iter(lambda: connection.recv(1 << 16), b""))
        return b""
    finally:
        connection.close()


def _print(output: list[tuple[int, bytes]], status: int) -> int:
    try:
        for descriptor, data in output:
            while data:
                data = data[os.write(descriptor, data) :]
    except BrokenPipeError:
        return 0
    except OSError as error:
        print(f"error: {error.strerror}", file=sys.stderr)
        return 1
    return status
