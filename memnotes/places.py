"""Where things are on this machine.

The watcher's client uses this module, so it imports almost nothing.
"""

import os
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

VAULT_MARKER = "memnotes.toml"
# The pauses between attempts to change a file that is open on Windows: 2.5 seconds in all.
_RETRY_PAUSES = tuple(0.01 * 2**attempt for attempt in range(8))


def config_file() -> str:
    """Return the path of the user's settings file."""
    if chosen := os.environ.get("MEMNOTES_CONFIG"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(_user_folder("APPDATA", "XDG_CONFIG_HOME", "~/.config"), "config.toml")


def state_file(name: str) -> str:
    """Return the path of a file beside the settings, for state that must outlast the cache."""
    return os.path.join(os.path.dirname(config_file()), f"memnotes-{name}")


def cache_root() -> str:
    if chosen := os.environ.get("MEMNOTES_CACHE"):
        return os.path.abspath(os.path.expanduser(chosen))
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return _user_folder("LOCALAPPDATA", "XDG_CACHE_HOME", usual)


def cache_folder(vault: str) -> str:
    """Return the cache of a vault, given its real path. A short name leaves room for a socket."""
    raw = os.fsencode(vault)
    return os.path.join(cache_root(), f"{zlib.crc32(raw):08x}{zlib.adler32(raw):08x}")


def known_vaults() -> list[str]:
    """Return the vaults that this user ran `init` on, oldest first."""
    try:
        with open(state_file("vaults"), "rb") as listing:
            return [os.fsdecode(line) for line in listing.read().splitlines() if line]
    except OSError:
        return []


def register_vault(vault: str) -> None:
    if vault not in known_vaults():
        os.makedirs(os.path.dirname(state_file("vaults")), exist_ok=True)
        with open(state_file("vaults"), "ab") as listing:
            listing.write(os.fsencode(vault) + b"\n")


def find_vault(chosen: str | None = None, *, upward: bool = True) -> str | None:
    """Return the real path of the vault to use, or None if there is none.

    That is the chosen one, else MEMNOTES_VAULT, else a known vault above the working folder, else
    the first that was made.
    """
    if chosen := chosen or os.environ.get("MEMNOTES_VAULT"):
        return os.path.realpath(os.path.expanduser(chosen))
    known = [vault for vault in known_vaults() if os.path.isfile(os.path.join(vault, VAULT_MARKER))]
    here = working_folder() if upward else None
    above = [vault for vault in known if here and is_within(here, vault)]
    return max(above, key=len) if above else next(iter(known), None)


def require_vault(chosen: str | None = None, *, upward: bool = True) -> str:
    """Return what `find_vault` finds, or raise an error that says why there is no vault."""
    from memnotes.errors import VaultError

    if root := find_vault(chosen, upward=upward):
        return root
    if known := known_vaults():
        raise VaultError(f"the vault at {known[0]} is gone; run `memnotes init` on its new place")
    raise VaultError("there is no vault yet; make one with: memnotes init ~/memnotes")


def working_folder() -> str | None:
    """Return the real path of the working folder, or None if it has been deleted."""
    try:
        return os.path.realpath(os.getcwd())
    except OSError:
        return None


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_excluded(folder: str, excluded: "Iterable[str]") -> bool:
    """Say whether a folder is one of those that the user excluded, or is below one."""
    others = [_comparable(other) for other in excluded if other.strip()]
    return any(is_within(_comparable(folder), other) for other in others)


def retry_while_open(change: "Callable[..., object]", *paths: str | os.PathLike[str]) -> None:
    """Call `os.replace`, `os.rename` or `os.unlink`, and wait a little for any reader.

    Windows refuses these while a file is open, as it briefly is for a search or a virus scanner.
    """
    import time

    for pause in _RETRY_PAUSES if sys.platform == "win32" else ():
        try:
            change(*paths)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    change(*paths)


def _comparable(path: str) -> str:
    """Spell a path in one way. macOS and Windows ignore case, and macOS the form of accents."""
    real = os.path.realpath(os.path.expanduser(path))
    if sys.platform not in ("darwin", "win32"):
        return real
    import unicodedata

    return unicodedata.normalize("NFC", real).casefold()


def _user_folder(windows_variable: str, xdg_variable: str, usual: str) -> str:
    base = os.environ.get(windows_variable if sys.platform == "win32" else xdg_variable)
    return os.path.join(base or os.path.expanduser(usual), "memnotes")
