"""This finds where sentences end, in any script. Every split into sentences goes through here."""

from __future__ import annotations

import re
from collections.abc import Iterator

_END = re.compile(r"""(?P<mark>[.!?…]["'”’)\]*]{0,3}(?=\s)|[。！？؟।]+)\s*|\n\s*""")
_ABBREVIATION = re.compile(
    r"(?<![\w.])(?:mrs?|ms|dr|prof|st|vs|e\.g|i\.e|approx"
    r"|[js]r|mt|inc|ltd|[ap]\.m|u\.s|ph\.d|cf|fig)$",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\d ?(?:mg|ml|kg|oz|lbs?|ft|in|hrs?|mins?|tb?sp)$", re.IGNORECASE)
_LONGEST_ABBREVIATION = 7


def sentences(text: str) -> list[str]:
    """Split text into sentences. A line break ends one too."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Give the start and end of each sentence, without the space around it."""
    start = 0
    for end, following in [*sentence_breaks(text), (len(text), len(text))]:
        sentence = text[start:end]
        if sentence.strip():
            yield end - len(sentence.lstrip()), start + len(sentence.rstrip())
        start = following


def sentence_breaks(
    text: str, start: int = 0, stop: int | None = None
) -> Iterator[tuple[int, int]]:
    """For each break in a stretch of text, give where one sentence ends and the next starts."""
    for found in _END.finditer(text, start, len(text) if stop is None else stop):
        if not found["mark"]:
            yield found.span()
        elif "\n" in found[0] or not _is_abbreviation(text, found):
            yield found.end("mark"), found.end()


def _is_abbreviation(text: str, found: re.Match[str]) -> bool:
    if found["mark"] != ".":
        return False
    before = max(0, found.start() - _LONGEST_ABBREVIATION), found.start()
    goes_on_in_lower_case = text[found.end() : found.end() + 1].islower()
    return bool(
        _ABBREVIATION.search(text, *before)
        or (goes_on_in_lower_case and _UNIT.search(text, *before))
    )
