"""What every text passes through before it is written, indexed or sent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from memnotes.text.encoding import unix_lines
from memnotes.text.markdown import change_prose
from memnotes.text.redact import MARK, Redactor
from memnotes.text.redact.recalled import strip_recalled
from memnotes.text.safe import one_line, storable

_MOST_ECHOED = 200
_REMOTE_IMAGE = re.compile(r"!+(?=\[(?!\[))")
_LOADING_TAG = re.compile(
    r"<(?=(?:img|picture|source|video|audio|iframe|embed|object|link|image|svg|style)\b)", re.I
)


class Cleaner:
    """Removes recalled blocks and secrets. `redacted` counts the secrets."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._redactor = Redactor(patterns)

    @property
    def redacted(self) -> int:
        return self._redactor.count

    def text(self, text: str) -> str:
        return self._redactor.clean(strip_recalled(unix_lines(storable(text)))).strip()

    def in_turn(self, texts: Iterable[str]) -> Iterator[str]:
        """Clean a conversation's texts in order, and remove each secret's later echoes too."""
        known: set[str] = set()
        for text in texts:
            before = self.redacted
            cleaned = self.text(text)
            if self.redacted > before and len(known) < _MOST_ECHOED:
                known |= self._redactor.values_in(text)
            for value in sorted(known, key=lambda value: (-len(value), value)):
                self._redactor.count += cleaned.count(value)
                cleaned = cleaned.replace(value, MARK)
            yield cleaned

    def label(self, text: str | None) -> str | None:
        """Clean a title, a name or a tag. Returns None if nothing is left."""
        return one_line(self.text(text or ""), 200) or None


def without_remote_images(markdown: str) -> str:
    """Turn images outside code into links, so that opening a note tells no server anything."""
    if "![" not in markdown and "<" not in markdown:
        return markdown
    return change_prose(
        markdown, lambda prose: _LOADING_TAG.sub("&lt;", _REMOTE_IMAGE.sub("", prose))
    )
