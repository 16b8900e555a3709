"""Making a vault from the template, or adopting a folder of notes."""

from __future__ import annotations

import os
from pathlib import Path

from memnotes import places
from memnotes.errors import VaultError
from memnotes.vault.files import Vault
from memnotes.vault.layout import USUAL_FOLDERS

_PACKAGE = Path(__file__).resolve().parent.parent


def create_vault(folder: str | os.PathLike[str]) -> Vault:
    """Make a vault, changing no file. A folder that has notes only gains `memnotes.toml`."""
    root = Path(os.path.realpath(os.path.expanduser(folder)))
    try:
        root.mkdir(parents=True, exist_ok=True)
        if not (root / places.VAULT_MARKER).exists():
            taken = {name.lower() for name in os.listdir(root) if not name.startswith(".")}
            _write_new(root / places.VAULT_MARKER, _marker(taken))
            if not taken:
                _copy_template(root)
        vault = Vault(root)
        places.register_vault(vault.root)
    except OSError as error:
        raise VaultError(
            f"cannot make a vault in {root}: {error.strerror} ({error.filename})", path=root
        ) from error
    return vault


def template_folder() -> Path:
    """Return the template, which is in the package when installed, and beside it in a checkout."""
    installed = _PACKAGE / "vault-template"
    return installed if installed.is_dir() else _PACKAGE.parent / "vault-template"


def _marker(taken: set[str]) -> bytes:
    """Return the text of `memnotes.toml`, with a new name for each folder whose name is taken.

    A folder that the user already has must not suddenly be pinned, forgotten or read as a log.
    """
    text = (template_folder() / places.VAULT_MARKER).read_text(encoding="utf-8")
    for role, usual in USUAL_FOLDERS.items():
        name = usual
        while name in taken and role != "note":
            name = f"memnotes-{name}"
        text = text.replace(f'{role} = "{usual}"', f'{role} = "{name}"')
    return text.encode()


def _copy_template(root: Path) -> None:
    for source in template_folder().rglob("*"):
        target = root / source.relative_to(template_folder())
        if source.is_file() and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            _write_new(target, source.read_bytes())


def _write_new(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
