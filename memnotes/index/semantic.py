"""This loads the embedding model if the `semantic` setting is on, and reports what is missing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memnotes.errors import SettingsError

if TYPE_CHECKING:
    from memnotes.index.store import Index
    from memnotes.index.vectors import Embedder
    from memnotes.settings import Settings


class SemanticModel:
    """This holds the `embedder` for one call. It is None if `semantic` is off or loading failed."""

    def __init__(self, settings: Settings, index: Index) -> None:
        self.embedder: Embedder | None = None
        self._failure: str | None = None
        if not settings.semantic:
            return
        try:
            from memnotes.index.vectors import Embedder

            self.embedder = Embedder(settings.semantic_model, index.vectors_folder)
        except ImportError:
            self._failure = "semantic is on, but memnotes was installed without its semantic extra"
        except SettingsError as error:
            self._failure = str(error)

    def warnings(self) -> list[str]:
        """Say why the model could not be loaded, or how many passages still have no vector."""
        if self._failure:
            return [f"{self._failure}; answering from keywords alone"]
        if self.embedder and self.embedder.waiting:
            return [
                f"{self.embedder.waiting:,} passages are not embedded yet, "
                "so only keywords find them; run `memnotes reindex`"
            ]
        return []
