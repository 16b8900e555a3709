"""What the watcher and its client agree on. Every warm answer imports this, so it imports next to nothing.

A request is a header line that names the installation, a 4-byte length, and a marshalled tuple. The reply is any
number of QUEUED and RUNNING bytes, which are signs of life, then NEEDS_INPUT, or ANSWER and a marshalled tuple.
Anything else means: answer by yourself.
"""

import os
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
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
})  # fmt: skip
_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "PASSWORD")


def header() -> bytes:
    """Equal only for the same code on the same Python. The file's time shows a reinstall of one version."""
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
    """Whether an environment variable can shape an answer. Keys never travel."""
    return variable in _NAMES or (
        variable.startswith(_PREFIXES) and not any(w in variable for w in _SECRET_WORDS)
    )


def watcher_folder(root: str) -> str:
    """Where the watcher of a vault keeps its socket, its status and its log."""
    return os.path.join(places.cache_folder(root), "watch")


def is_private(folder: str) -> bool:
    """Whether it is this user's own, and closed to all others. A symlink is not."""
    if sys.platform == "win32":
        return os.path.isdir(folder)
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    return status.st_uid == os.geteuid() and status.st_mode & 0o170077 == 0o040000


def at_socket(folder: str, use: "Callable[[str], object]") -> None:
    """Call `bind` or `connect`. An address holds only about 100 bytes, so a longer one is used from its folder."""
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
