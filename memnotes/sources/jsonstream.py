"""Reads JSON of any layout as one stream of objects.

The layout may be an array, an object, JSON Lines, or several values in a row. Each value is parsed
by the standard library. docs/importing.md says why ijson is not used.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from memnotes.errors import InputError
from memnotes.sources import limits
from memnotes.sources.fields import Item, kind
from memnotes.sources.source import Source, split_lines

# This follows the last item of every list. Most readers skip it as an unknown record.
END_OF_LIST: Item = {}

_WRAPPERS = ("conversations", "results", "memories")
_TOOL_KINDS = (
    "tool",
    "function",
    "tool_result",
    "tool_use",
    "function_call_output",
    "image",
    "image_url",
)
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\ufeff\0]*")
_JSON_START = re.compile(r"""[\s\[]*+\{\s*["'}]|\s*(?:\[\s*){4}""")
# No number or literal is longer, so a fault this near the end of the buffer may only be a cut.
_LONGEST_TOKEN = 64


def looks_like_json(source: Source) -> bool:
    """Tell JSON from Markdown, which may also open with a bracket, as in `[[link]]`."""
    text = source.opening
    if _JSON_START.match(text):
        return True
    if text.lstrip().startswith("[") and _parse_line(text) is not None:
        return True
    return source.suffix not in (".md", ".markdown") and _has_damaged_first_line(text)


class JsonItems:
    """The objects of one source, which can be iterated once.

    Invalid JSON raises InputError. In JSON Lines, a bad line is noted and passed over instead.
    """

    def __init__(self, source: Source) -> None:
        self.overlong_lines: list[int] = []
        self.invalid_lines: list[int] = []
        self.unfinished_line: int | None = None
        self._chunks = source.chunks()
        self._text = next(self._chunks)
        self._at = 0
        self._lines_dropped = 0
        self._ended = source.is_whole

    def __iter__(self) -> Iterator[Item]:
        if _has_damaged_first_line(self._text):
            yield from self._json_lines()
            return
        while self._peek():
            first_line = self._line()
            yield from self._top_value()
            if self._line() == first_line:
                yield from self._json_lines()
                return

    def _json_lines(self) -> Iterator[Item]:
        lines = split_lines(chain([self._text[self._at :]], self._chunks))
        number = first = self._line()
        for number, line in enumerate(lines, first):
            if line is None:
                self.overlong_lines.append(number)
            elif (value := _parse_line(line)) is not None:
                yield from _flatten(value)
            elif not _SPACE.fullmatch(line):
                self.invalid_lines.append(number)
        # A last line with no line end may still be being written.
        if self.invalid_lines[-1:] == [number]:
            self.unfinished_line = self.invalid_lines.pop()

    def _top_value(self) -> Iterator[Item]:
        if self._peek() == "[":
            yield from self._list_items()
        elif self._peek() == "{" and not self._ended:
            yield from self._large_object()
        else:
            yield from _flatten(self._value())

    def _list_items(self) -> Iterator[Item]:
        for _ in self._members("]"):
            yield from _flatten(self._value())
        yield END_OF_LIST

    def _large_object(self) -> Iterator[Item]:
        """Read an object key by key, as one of its lists may be most of the file."""
        fields: dict[str, Any] = {}
        for _ in self._members("}"):
            key = str(self._value())
            self._take(":")
            if key in _WRAPPERS and self._peek() == "[" and "messages" not in fields:
                yield from self._list_items()
            elif key == "messages" and self._peek() == "[":
                fields[key] = [_without_tool_data(self._value()) for _ in self._members("]")]
            else:
                fields[key] = self._value()
        yield fields

    def _members(self, closer: str) -> Iterator[None]:
        """Pause before each member of the list or object that opens here, so it can be read."""
        self._at += 1
        while self._peek() != closer:
            yield
            if self._peek() != closer:
                self._take(",")
        self._at += 1

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if self._ended or end < len(self._text) - _LONGEST_TOKEN:
                    break
            except json.JSONDecodeError as error:
                is_cut = (
                    error.msg.startswith("Unterminated")
                    or error.pos >= len(self._text) - _LONGEST_TOKEN
                )
                if self._ended or not is_cut:
                    raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                raise _too_deep() from None
            except ValueError:
                raise self._invalid("a number is too long", self._at) from None
            self._extend()
        if end - self._at > 2 * limits.JSON_DEPTH and _is_too_deep(value):
            raise _too_deep()
        self._at = end
        return value

    def _take(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._invalid(f"expecting {mark!r}", self._at)
        self._at += 1

    def _peek(self) -> str:
        """Skip spaces, and return the next character, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or self._ended:
                return self._text[self._at : self._at + 1]
            self._extend()

    def _extend(self) -> None:
        """Double what is buffered, so that parsing a long value again and again stays linear."""
        self._lines_dropped = self._line() - 1
        parts = [self._text[self._at :]]
        size = held = len(parts[0])
        if held > limits.JSON_VALUE_CHARS:
            limit = limits.describe(limits.JSON_VALUE_CHARS)
            raise InputError(
                f"the JSON value on line {self._line()} is over the limit of {limit}; "
                "split or remove it"
            )
        while size <= min(2 * held, limits.JSON_VALUE_CHARS) and not self._ended:
            chunk = next(self._chunks, None)
            self._ended = chunk is None
            parts.append(chunk or "")
            size += len(parts[-1])
        self._text, self._at = "".join(parts), 0

    def _line(self, at: int | None = None) -> int:
        return self._lines_dropped + self._text.count("\n", 0, self._at if at is None else at) + 1

    def _invalid(self, cause: str, at: int) -> InputError:
        cause = cause.lower().removesuffix(" starting at")
        if at >= len(self._text):
            cause = "it ends too soon"
        return InputError(
            f"invalid JSON on line {self._line(at)} ({cause}); repair the file or export it again"
        )


def _flatten(value: Any) -> Iterator[Item]:
    """Yield the objects in a value. An object that only wraps a list gives that list's."""
    if isinstance(value, list):
        for member in value:
            yield from _flatten(member)
        yield END_OF_LIST
    elif not isinstance(value, dict):
        yield {}
    else:
        wrapped = [value[key] for key in _WRAPPERS if isinstance(value.get(key), list)]
        if wrapped and "messages" not in value:
            yield from _flatten(wrapped[0])
        else:
            yield value


def _parse_line(line: str) -> Any:
    line = line.strip(" \t\n\0\ufeff")
    if not line.startswith(("{", "[")):
        return None
    try:
        value = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    may_be_deep = line.count("{") + line.count("[") > limits.JSON_DEPTH
    return None if may_be_deep and _is_too_deep(value) else value


def _has_damaged_first_line(text: str) -> bool:
    """Recognise JSON Lines whose first line is cut off or is a banner, by the next two lines."""
    lines = [line[0] for line in islice(re.finditer(r"\S.*", text), 3)]
    whole = [line.startswith("{") and _parse_line(line) is not None for line in lines[1:]]
    return whole == [True, True] and _parse_line(lines[0]) is None


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.JSON_DEPTH):
        members: list[Any] = []
        for outer in level:
            members += outer.values() if type(outer) is dict else outer
        level = [member for member in members if type(member) in (dict, list)]
        if not level:
            return False
    return True


def _too_deep() -> InputError:
    return InputError(
        f"its JSON is nested over the limit of {limits.JSON_DEPTH} levels; export it again"
    )


def _without_tool_data(message: Any) -> Any:
    """Drop the tool data that the plain transcript's reader ignores, to save memory."""
    if not isinstance(message, dict):
        return None
    if kind(message, "role") in _TOOL_KINDS or kind(message) in _TOOL_KINDS:
        return {"role": "tool", "content": None}
    if isinstance(blocks := message.get("content"), list):
        message["content"] = [
            block
            for block in blocks
            if not isinstance(block, dict) or kind(block) not in _TOOL_KINDS
        ]
    message.pop("tool_calls", None)
    return message
