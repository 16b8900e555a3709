"""This estimates tokens cautiously, with no tokenizer to load."""

import re

_PIECES = re.compile(
    r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[0-9]{1,2}|[ \t]{2,8}|[\x00-\x1f!-\x7f]| (?=[0-9])"
)


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens, aiming above what current models count for prose and code.

    Outside ASCII, a character costs one token for each UTF-8 byte after its first: 1 for Cyrillic,
    2 for Chinese.
    """
    beyond_ascii = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return len(_PIECES.findall(text)) + beyond_ascii
