"""Ids, file names and wikilinks."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata

ID_LENGTH = 16
SHORT_ID_LENGTH = 8
WIKILINK = re.compile(
    r"\[\[([^\[\]|#^\n]{1,300})(?:[#^][^\[\]|\n]{0,300})?(?:\|([^\[\]\n]{0,300}))?\]\]"
)

_SLUG_BYTES = 48
_FILLER = frozenset(("a", "an", "the", "i", "im", "ive", "my", "we", "our", "is", "am", "are"))


def derived_id(*parts: str) -> str:
    """Make an id from texts. It is the same on every machine."""
    return hashlib.sha256("\x1f".join(parts).encode("utf-8", "replace")).hexdigest()[:ID_LENGTH]


def path_id(path: str) -> str:
    """Return the id of a note that has none of its own."""
    return derived_id("path", link_key(path))


def random_id() -> str:
    return os.urandom(ID_LENGTH // 2).hex()


def file_name(text: str, note_id: str, prefix: str = "") -> str:
    """Name a file by its text's first words and the start of its id.

    The name is valid on Windows, and distinct on a disk that ignores case.
    """
    unaccented = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text[:300]))
    folded = unicodedata.normalize("NFC", unaccented).casefold()
    slug = ""
    # The range keeps the vowel signs of South and South-East Asian scripts inside their words.
    for word in re.findall(r"(?:[^\W_]|[\u0900-\u0e3a])+", folded):
        if word in _FILLER:
            continue
        if slug and len(f"{slug}{word}".encode()) > _SLUG_BYTES:
            break
        slug += f"{word[: _SLUG_BYTES // 2]}-"
    return f"{prefix}{slug}{note_id[:SHORT_ID_LENGTH]}.md"


def stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def link_to(path: str) -> str:
    return f"[[{stem(path)}]]"


def link_key(name: str) -> str:
    """Return the form in which a link's target and a note's names are compared."""
    folded = unicodedata.normalize("NFC", name).strip().rstrip("\\").casefold()
    return folded.removesuffix(".md").removesuffix(".markdown").removeprefix("./")


def id_in_link(key: str) -> str | None:
    """Return the short id that ends a link, which still finds the note after a rename."""
    found = re.search(rf"(?:^|-)([0-9a-f]{{{SHORT_ID_LENGTH}}})$", key)
    return found[1] if found else None


def tag_key(tag: str) -> str:
    """Return the form in which tags are compared: without `#`, case or spaces."""
    return "-".join(unicodedata.normalize("NFC", tag).casefold().strip("#[]\"' \t").split())
