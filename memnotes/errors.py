"""These are the errors that memnotes raises. Each message names the cause and the remedy."""

import os


class MemnotesError(Exception):
    """Every memnotes error derives from this one.

    `path` is the file or folder at fault, if there is one. A note's path is relative to the vault.
    """

    def __init__(self, *args: object, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(*args)
        self.path = None if path is None else os.fspath(path)


class InputError(MemnotesError):
    """An argument or an imported file cannot be used."""


class SettingsError(MemnotesError):
    """A setting is invalid, or a feature needs a setting or an extra that is missing."""


class VaultError(MemnotesError):
    """The vault is missing or too new, or one of its files cannot be read or written."""


class NoteNotFoundError(MemnotesError):
    """A name matches no note in the caller's scope, or several."""


class WriteError(VaultError):
    """The disk is full, or the vault is read-only."""


class ConflictError(VaultError):
    """A file changed between reading and writing it, so it was left alone."""


class SyncError(MemnotesError):
    """Git could not do what a sync needs."""


class BudgetError(MemnotesError):
    """The required parts of a thread's window do not fit in its budget."""


class LLMError(MemnotesError):
    """A model call failed, or its reply was refused, cut off or invalid."""


class LLMAccessError(LLMError):
    """Authentication, quota or set-up failed, so further calls would fail too."""
