"""Three-way merging of text, and of sequences of named parts.

A merge never writes conflict markers. It gives a `Pair`: the result with every dispute settled for
the first side, and the result for the second. Without a dispute the two are equal.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple, TypeVar

from memnotes.text.encoding import lines_of

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Pair = tuple[str, str]

_TOKEN = re.compile(r"\r\n|[ \t]+|\w+(?:[.,:'’/-]\w+)*|.", re.DOTALL)
# The time of an exact comparison grows with the square of the length.
_MOST_COMPARED_EXACTLY = 3000


class _Edit(NamedTuple):
    start: int
    end: int
    side: int
    new: Sequence[str]


def pick(base: T, first: T, second: T) -> T:
    """Return the side that changed, or the first if both did."""
    return second if first == base else first


def is_disputed(base: T, first: T, second: T) -> bool:
    return first != second and base not in (first, second)


def merge_prose(base: str, first: str, second: str) -> Pair:
    """Merge by line, then by word. Lines that both sides added in one place are all kept."""
    return _merge(lines_of(base), lines_of(first), lines_of(second), _settle_lines, _overlap)


def merge_lines(base: str, first: str, second: str) -> Pair:
    """Merge as strictly as git does, for text whose grammar is not known."""
    return _merge(lines_of(base), lines_of(first), lines_of(second), _keep_apart, _touch)


def unite(base: Iterable[K], first: Sequence[K], second: Sequence[K]) -> list[K]:
    """List the items of both sides, without those that either removed."""
    removed = set(base) - (set(first) & set(second))
    return [item for item in dict.fromkeys([*first, *second]) if item not in removed]


def numbered(parts: Iterable[tuple[str, str]]) -> dict[tuple[str, int], str]:
    """Key parts by their names, and number those that share one."""
    seen: Counter[str] = Counter()
    found = {}
    for name, text in parts:
        seen[name] += 1
        found[name, seen[name]] = text
    return found


def merge_parts(
    base: dict[K, str],
    first: dict[K, str],
    second: dict[K, str],
    settle: Callable[[K, str, str, str], Pair],
) -> Pair:
    """Merge part by part. A missing part is "", and `settle` gets those that both changed."""
    pairs = []
    for key in _interleaved(list(first), list(second)):
        versions = base.get(key, ""), first.get(key, ""), second.get(key, "")
        pairs.append(_settled(partial(settle, key), *versions))
    return _joined(pairs)


def likeness(one: str, other: str) -> float:
    """Measure the share of words that two texts have in common, from 0 to 1."""
    words, others = Counter(one.split()), Counter(other.split())
    return 2 * (words & others).total() / max(1, words.total() + others.total())


def _settled(settle: Callable[[str, str, str], Pair], base: str, first: str, second: str) -> Pair:
    """Take the side that changed. If both did, leave it to `settle`."""
    if is_disputed(base, first, second):
        return settle(base, first, second)
    changed = pick(base, first, second)
    return changed, changed


def _interleaved(first: Sequence[K], second: Sequence[K]) -> list[K]:
    """Join two orders, so that each side's runs stay whole.

    What only the second has goes before the next item that both have.
    """
    shared = set(first)
    before: dict[K, list[K]] = {}
    run: list[K] = []
    for key in second:
        if key in shared:
            before[key], run = run, []
        else:
            run.append(key)
    return [item for key in first for item in (*before.get(key, ()), key)] + run


def _merge(
    base: list[str],
    first: list[str],
    second: list[str],
    settle: Callable[[str, str, str], Pair],
    collide: Callable[[_Edit, _Edit], bool],
) -> Pair:
    pairs: list[Pair] = []
    position = 0
    for group in _groups(sorted([*_edits(base, first, 0), *_edits(base, second, 1)]), collide):
        start, end = group[0].start, max(edit.end for edit in group)
        first_text = _applied(base, start, end, [edit for edit in group if edit.side == 0])
        second_text = _applied(base, start, end, [edit for edit in group if edit.side == 1])
        kept = "".join(base[position:start])
        pairs.append((kept, kept))
        pairs.append(_settled(settle, "".join(base[start:end]), first_text, second_text))
        position = end
    rest = "".join(base[position:])
    return _joined([*pairs, (rest, rest)])


def _edits(base: list[str], changed: list[str], side: int) -> Iterator[_Edit]:
    """Find one side's edits.

    Changes with only a space between them count as one, so that two rewritten sentences are not
    shuffled together.
    """
    matcher = SequenceMatcher(None, base, changed, autojunk=len(changed) > _MOST_COMPARED_EXACTLY)
    start = new_start = 0
    for at, new_at, size in matcher.get_matching_blocks():
        is_space = size == 1 and not base[at].strip(" \t") and (at, new_at) != (start, new_start)
        if not is_space:
            if (at, new_at) != (start, new_start):
                yield _Edit(start, at, side, changed[new_start:new_at])
            start, new_start = at + size, new_at + size


def _groups(edits: list[_Edit], collide: Callable[[_Edit, _Edit], bool]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in edits:
        if groups and any(collide(earlier, edit) for earlier in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _touch(earlier: _Edit, later: _Edit) -> bool:
    return later.start <= earlier.end


def _overlap(earlier: _Edit, later: _Edit) -> bool:
    """Say whether edits collide. Neighbours do so only if both put in the same line."""
    if later.start != earlier.end:
        return later.start < earlier.end
    return earlier.start == later.end or any(
        line.strip() for line in set(earlier.new) & set(later.new)
    )


def _applied(base: list[str], start: int, end: int, edits: list[_Edit]) -> str:
    pieces: list[str] = []
    for edit in edits:
        pieces += [*base[start : edit.start], *edit.new]
        start = edit.end
    return "".join([*pieces, *base[start:end]])


def _settle_lines(base: str, first: str, second: str) -> Pair:
    if not base:
        both = _both_additions(lines_of(first), lines_of(second))
        return both, both
    tokens = [_TOKEN.findall(text) for text in (base, first, second)]
    if max(map(len, tokens)) <= _MOST_COMPARED_EXACTLY:
        by_word = _merge(tokens[0], tokens[1], tokens[2], _keep_apart, _touch)
        if by_word[0] == by_word[1]:
            return by_word
    lines = [lines_of(text) for text in (base, first, second)]
    if len(lines[0]) == len(lines[1]) == len(lines[2]) > 1:
        # Narrow the dispute to its own lines, so that both versions get the other changes.
        rows = zip(*lines, strict=True)
        narrowed = _joined([_settled(_settle_lines, *row) for row in rows])
        if narrowed[0] != narrowed[1]:
            return narrowed
    return first, second


def _both_additions(first: list[str], second: list[str]) -> str:
    """Put one side's new lines after the other's. A shared start with words is given once."""
    shared = 0
    while shared < min(len(first), len(second)) and first[shared] == second[shared]:
        shared += 1
    if shared == min(len(first), len(second)):
        return max("".join(first), "".join(second), key=len)
    start = "".join(first[:shared])
    is_repeat = any(map(str.isalnum, start)) and "```" not in start
    return "".join(first + (second[shared:] if is_repeat else second))


def _keep_apart(base: str, first: str, second: str) -> Pair:
    return first, second


def _joined(pairs: Sequence[Pair]) -> Pair:
    return "".join(pair[0] for pair in pairs), "".join(pair[1] for pair in pairs)
