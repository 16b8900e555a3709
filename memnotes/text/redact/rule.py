"""What a redaction rule is, and the tests of a value that several rules share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

MARK = "[redacted]"

Spans = Iterator[tuple[int, int]]

# Patterns are compiled on first use, since most runs need only a few of them.
regex = cache(re.compile)

_PLACEHOLDER = r"""(?ix)
      \[redacted\]
    | <[^>]*>?$                                             # <token>
    | \$[{(] | \$\d$ | \$env: | (?-i: \$[A-Z_][A-Z_0-9]*$ | \$[a-z_]+$ )  # a shell's variable
    | \{ | %\( | %\w*%?$                                    # a template's field
    | [\W_x]*$ | .*(?:\.\.\.|…)$ | .*(?:xxxx|\*\*\*)        # masked or cut short
    | your[\W_a-z]*$ | [a-z_-]*[_-]here$
    | (?:change[_-]?me|example|placeholder|redacted|dummy|todo)$
    | (?:~|\.\.?)/ | (?-i:(?:/[a-z0-9_.-]+){2}) | [a-z]:\\ | https?://    # where a secret is kept
"""


class Rule(NamedTuple):
    """One shape of secret. `find` runs only on text that holds one of the `cues`.

    The cues are in lower case, with spaces between them. `kind` names the secret to the user.
    """

    kind: str
    cues: str
    find: Callable[[str], Spans]


def pattern_rule(kind: str, cues: str, pattern: str) -> Rule:
    """Make a rule whose secret is the last group that takes part in a match of the pattern."""

    def find(text: str) -> Spans:
        for match in regex(pattern).finditer(text):
            group = match.lastindex or 0
            if not is_placeholder(match[group]):
                yield match.span(group)

    return Rule(kind, cues, find)


def is_placeholder(value: str) -> bool:
    """Say whether a value only stands in for a secret, as `$TOKEN` and `<password>` do."""
    return bool(regex(_PLACEHOLDER).match(value))


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def is_generated(value: str) -> bool:
    """Say whether a value looks made by a machine: a UUID, or a long run that is not words."""
    if regex(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}").fullmatch(value):
        return True
    for run in regex(r"[A-Za-z0-9+]{16,}").findall(value):
        letters_in_words = sum(map(len, regex(r"[a-z]{3,}").findall(run)))
        groups_of_digits = len(regex(r"\d+").findall(run))
        if groups_of_digits >= 3 or (letters_in_words < len(run) / 2 and not run.isdigit()):
            return True
    return False
