"""The program's entry point, and the watcher's client.

A warm answer should cost little more than starting Python, so until the watcher has declined, nothing is imported
that Python has not already loaded, bar a few small modules. That rules out `re`, `typing` and `socket`.
"""

import io
import os
import sys

_QUERIES = ("context", "search", "hook")
_PROMPT_EVENTS = (b"UserPromptSubmit", b"BeforeAgent")
# More than any command accepts, so what is cut off would have been refused anyway.
_MOST_INPUT_BYTES = 64_000_000
# A watcher that is working says so several times a second.
_SILENCE_SECONDS = 1.0
# How many such signs to wait through. An agent gives its hooks only seconds, and the hook needs some of them itself.
_MOST_SIGNS, _MOST_QUEUED_SIGNS_FOR_HOOK = 300, 10


def main() -> None:
    arguments = sys.argv[1:]
    vault, command = _vault_and_command(arguments)
    if command not in _QUERIES:
        from memnotes.vault import lock

        lock.program_name = f"memnotes {command}"
        sys.exit(_run_here(arguments))
    status = _ask_watcher(arguments, vault, is_hook=command == "hook")
    if status is None:
        status = _run_here(arguments)
    _exit_at_once(status)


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


def _exit_at_once(status: int) -> None:
    """Taking the interpreter apart costs more than many a query."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except (OSError, ValueError):  # `run` has already dealt with a stream that fails.
            continue
    os._exit(status)


def _ask_watcher(arguments: list[str], vault: str | None, *, is_hook: bool) -> int | None:
    """Print the watcher's answer and return its exit status; or print nothing, and return None."""
    if (
        sys.platform == "win32"
        or "--help" in arguments
        or not (sys.stdin and sys.stdout and sys.stderr)
    ):
        return None
    if is_hook and (os.environ.get("MEMNOTES_OFF") or "-h" in arguments or sys.stdin.isatty()):
        return None
    import marshal

    from memnotes import places
    from memnotes.watch import wire

    root = places.find_vault(vault, upward=not is_hook)
    folder = root and wire.watcher_folder(root)
    if not (
        folder
        and wire.is_private(folder)
        and os.path.exists(os.path.join(folder, wire.SOCKET_NAME))
    ):
        return None
    try:
        payload = _take_input() if is_hook else None
        if payload is not None and not _is_prompt_event(payload):
            return None
        reply = _exchange(
            folder, arguments, payload, _MOST_QUEUED_SIGNS_FOR_HOOK if is_hook else _MOST_SIGNS
        )
        if reply == wire.NEEDS_INPUT:
            reply = _exchange(folder, arguments, _take_input(), _MOST_SIGNS)
        if not reply.startswith(wire.ANSWER):
            return None
        status, output = marshal.loads(reply[1:])
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return _print(output, status)


def _take_input() -> bytes:
    """Standard input, which stays there to be read again if the command has to run here after all."""
    data = sys.stdin.buffer.read(_MOST_INPUT_BYTES)
    sys.stdin = io.TextIOWrapper(io.BytesIO(data), sys.stdin.encoding, sys.stdin.errors)
    return data


def _is_prompt_event(payload: bytes) -> bool:
    """Within a JSON string the quotes would be escaped, so a prompt's own text cannot pass for the key."""
    pieces = payload.partition(b'"hook_event_name"')[2].split(b'"', 2)
    return len(pieces) == 3 and pieces[0].strip() == b":" and pieces[1] in _PROMPT_EVENTS


def _exchange(folder: str, arguments: list[str], stdin: bytes | None, most_queued: int) -> bytes:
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
