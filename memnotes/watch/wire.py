"""What the watcher and its client agree on. The client imports this, so it imports almost nothing.

A request is a header line that names the installation, a 4-byte length, and a marshalled tuple.
The reply starts with any number of QUEUED and RUNNING bytes, which are signs of life. Then comes
NEEDS_INPUT, or ANSWER and a marshalled tuple. After anything else, the client answers by itself.
"""

import os
import stat
import sys

import memnotes
from memnotes import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

QUEUED, RUNNING, NEEDS_INPUT, ANSWER = b".", b"+", b"<", b"="
MAX_REQUEST_BYTES = 8_000_000
SOCKET_NAME = "socket"

_LONGEST_ADDRESS = 100
_PREFIXES = ("MEMNOTES_", "XDG_", "HF_")
_NAMES = frozenset({
    "HOME", "PATH", "TZ", "NO_COLOR", "COLUMNS",
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR",
    "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
})  # fmt: skip
_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "PASSWORD")


def header() -> bytes:
    """Return a line that differs between installations, and after a reinstall of one version."""
    installed = os.stat(memnotes.__file__).st_mtime_ns
    parts = (
        memnotes.__version__,
        installed,
        sys.prefix,
        sys.hexversion,
        sys.getfilesystemencoding(),
    )
    return f"{parts!a}\n".encode()


def is_forwarded(variable: str) -> bool:
    """Say whether an environment variable can shape an answer. Keys are never sent."""
    is_secret = any(word in variable for word in _SECRET_WORDS)
    return variable in _NAMES or (variable.startswith(_PREFIXES) and not is_secret)


def watcher_folder(root: str) -> str:
    """Return the folder in which a vault's watcher keeps its socket, its status and its log."""
    return os.path.join(places.cache_folder(root), "watch")


def is_private(folder: str) -> bool:
    """Say whether a folder is this user's own, closed to all others, and no symlink."""
    if sys.platform == "win32":
        return os.path.isdir(folder)
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    is_closed = not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and is_closed


def at_socket(folder: str, use: "Callable[[str], object]") -> None:
    """Call `bind` or `connect`. A path too long for an address is used from inside its folder."""
    address = os.path.join(folder, SOCKET_NAME)
    if len(os.fsencode(address)) <= _LONGEST_ADDRESS:
        use(address)
        return
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        use(SOCKET_NAME)
    finally:
        os.chdir(here)
        os.close(here)
