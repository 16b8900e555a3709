"""Where things are on this machine. The watcher's client uses this, so it imports next to nothing."""

import os
import sys
import zlib

VAULT_MARKER = "memnotes.toml"


def config_file() -> str:
    """The user's settings file."""
    if chosen := os.environ.get("MEMNOTES_CONFIG"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(_user_folder("APPDATA", "XDG_CONFIG_HOME", "~/.config"), "config.toml")


def state_file(name: str) -> str:
    """A file that is neither a setting nor disposable. It lives beside the settings."""
    return os.path.join(os.path.dirname(config_file()), f"memnotes-{name}")


def cache_root() -> str:
    if chosen := os.environ.get("MEMNOTES_CACHE"):
        return os.path.abspath(os.path.expanduser(chosen))
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return _user_folder("LOCALAPPDATA", "XDG_CACHE_HOME", usual)


def cache_folder(vault: str) -> str:
    """One folder for each vault, given by its real path. The name is short, to leave room for a socket's."""
    raw = os.fsencode(vault)
    return os.path.join(cache_root(), f"{zlib.crc32(raw):08x}{zlib.adler32(raw):08x}")


def known_vaults() -> list[str]:
    """The vaults that this user ran `init` on, oldest first."""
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
    """The real path of the chosen vault, else MEMNOTES_VAULT, else a known vault above us, else the first made."""
    if chosen := chosen or os.environ.get("MEMNOTES_VAULT"):
        return os.path.realpath(os.path.expanduser(chosen))
    known = [vault for vault in known_vaults() if os.path.isfile(os.path.join(vault, VAULT_MARKER))]
    here = working_folder() if upward else None
    above = [vault for vault in known if here and is_within(here, vault)]
    return max(above, key=len) if above else next(iter(known), None)


def working_folder() -> str | None:
    """None if it has been deleted."""
    try:
        return os.path.realpath(os.getcwd())
    except OSError:
        return None


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _user_folder(windows_variable: str, xdg_variable: str, usual: str) -> str:
    base = os.environ.get(windows_variable if sys.platform == "win32" else xdg_variable)
    return os.path.join(base or os.path.expanduser(usual), "memnotes")
