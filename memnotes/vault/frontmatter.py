"""Reading, writing and editing a note's frontmatter. Every scalar is read as text."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from memnotes.errors import VaultError
from memnotes.text.encoding import first_line_end, lines_of

MAX_HEADER_CHARS = 1_000_000
MAX_DEPTH = 20
MAX_ALIASES = 8

_OPENING = re.compile(r"(?:[ \t]*\r?\n)*---[ \t]*(?:\r\n|\n|\r)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n|\n|\r|\Z)")
_KEY = re.compile(r"""(["']?)([^\W\d][\w .\-/]{0,80}?)\1[ \t]*:(?=\s|$)""")
# Lines that mean the same to every YAML parser, so that most notes need none.
_PLAIN = r"\w[\w./+\-]*(?:(?: |:)[\w./+\-]+)*"
_QUOTED = r'"[^"\\\x00-\x1f\x7f-\x9f\u2028\u2029]*"'
_ITEM = re.compile(f"{_PLAIN}|{_QUOTED}")
_SIMPLE_LINE = re.compile(
    rf"(\w+): (?:({_ITEM.pattern})|\[((?:(?:{_ITEM.pattern})(?:, (?:{_ITEM.pattern}))*)?)\])"
)
_CONTINUES_A_VALUE = " \t-]}"
_COMMENT_OR_CONFLICT = ("#", "<<<<<<<", "=======", ">>>>>>>")
_WELL_KNOWN_KEYS = frozenset({
    "title", "tags", "date", "created", "type", "id", "aliases", "pinned", "source", "author",
    "status",
})  # fmt: skip
# JSON leaves these as they are, but YAML would refuse them or take them for line ends.
_UNSAFE_IN_YAML = r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_NEEDS_NO_QUOTES = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d_][\w./+\-]*(?: [\w./+\-]+)*"
)


class Parts(NamedTuple):
    """The four parts of a note. Joined, they give its text again."""

    opening: str
    header: str
    closing: str
    body: str


class Header(NamedTuple):
    """The values by lower-case key. For broken YAML, `fault` has the header's line and a cause."""

    values: dict[str, Any]
    fault: tuple[int, str] | None = None


def split(text: str) -> Parts:
    """Cut a note into its parts. One that only opens with a horizontal rule has no header."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if opening and closing:
        header = text[opening.end() : closing.start()]
        if _looks_like_keys(header):
            return Parts(opening.group(), header, closing.group(), text[closing.end() :])
    return Parts("", "", "", text)


def parse(header: str) -> Header:
    """Read a header, key by key if its YAML is broken. Raises VaultError past a limit."""
    if len(header) > MAX_HEADER_CHARS:
        raise VaultError(f"its frontmatter is over {MAX_HEADER_CHARS:,} characters")
    # YAML's scanner takes quadratic time over a long run of brackets, before it reports any.
    if re.search(rf"(?:[\[{{]\s*){{{MAX_DEPTH * 2}}}", header):
        raise VaultError(f"its frontmatter is nested over {MAX_DEPTH} deep")
    simple = [_SIMPLE_LINE.fullmatch(line) for line in header.split("\n") if line]
    if all(simple):
        return Header({line[1].lower(): _simple_value(line[2], line[3]) for line in simple if line})
    import yaml

    try:
        return Header(_load(header))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it is not a list of keys and values"
        return Header(_salvage(header), (mark.line if mark else 0, cause))


def compose(values: Mapping[str, Any], body: str) -> str:
    """Return the text of a new note. Empty values are left out."""
    header = _lines(values, "\n")
    text = body.rstrip() + "\n" if body.strip() else ""
    return f"---\n{header}---\n{text}"


def splice(text: str, changes: Mapping[str, Any]) -> str:
    """Set keys, or remove those whose value is None or empty, and keep every other character."""
    parts = split(text)
    newline = first_line_end(text) or "\n"
    changes = {key.lower(): value for key, value in changes.items()}
    unwritten = dict(changes)
    header = ""
    for key, block in blocks(parts.header):
        if key is None or key not in changes:
            header += block
        elif not _is_empty(unwritten.pop(key, None)):
            key_as_written = block.split(":")[0]
            header += _line(key_as_written, changes[key], _comment_in(block) + newline)
    header += _lines(unwritten, newline)
    if parts.header and not header:
        return parts.body
    if not parts.opening:
        return f"---{newline}{header}---{newline}{text}" if header else text
    return parts.opening + header + parts.closing + parts.body


def blocks(header: str) -> list[tuple[str | None, str]]:
    """Cut a header into pairs of a lower-case key and its lines.

    Comments and blank lines between keys have None for a key.
    """
    found: list[tuple[str | None, list[str]]] = []
    # Lines that belong to the key above only if its value goes on after them.
    undecided: list[str] = []
    for line in lines_of(header):
        key = _KEY.match(line)
        is_blank_or_comment = not line.strip() or line.lstrip().startswith("#")
        if not key and (is_blank_or_comment or not found):
            undecided.append(line)
            continue
        if not key and line[0] in _CONTINUES_A_VALUE:
            found[-1][1].extend([*undecided, line])
        else:
            found.append((None, undecided))
            found.append((key[2].lower() if key else None, [line]))
        undecided = []
    found.append((None, undecided))
    return [(name, "".join(lines)) for name, lines in found if lines]


def _comment_in(block: str) -> str:
    """Return the comment after a one-line value, with the spaces before it."""
    found = re.fullmatch(r"""(?:[^"'#\r\n]|"[^"]*"|'[^']*')*?([ \t]+#[^\r\n]*)\s*""", block)
    return found[1] if found else ""


def _looks_like_keys(header: str) -> bool:
    """Tell a header from text between two horizontal rules, such as "Note: this is prose"."""
    lines = [line for line in lines_of(header[:20_000]) if line.strip()]
    content = [line for line in lines if not line.startswith(_COMMENT_OR_CONFLICT)]
    if not content:
        return not lines
    if not _KEY.match(content[0].lstrip()):
        return False
    keys = []
    lines_of_prose = 0
    for line in content:
        if key := _KEY.match(line.lstrip()):
            keys.append(key[2])
        elif line[0] not in _CONTINUES_A_VALUE:
            lines_of_prose += 1
    return lines_of_prose <= len(keys) and any(map(_is_usual_key, keys))


def _is_usual_key(key: str) -> bool:
    return key.islower() or "_" in key or key.lower() in _WELL_KNOWN_KEYS


def _simple_value(scalar: str | None, items: str | None) -> Any:
    if scalar:
        return scalar.strip('"')
    return [item.strip('"') for item in _ITEM.findall(items or "")]


def _load(header: str) -> dict[str, Any]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    for event in yaml.parse(header, Loader=loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1
        if depth > MAX_DEPTH:
            raise VaultError(f"its frontmatter is nested over {MAX_DEPTH} deep")
        if aliases > MAX_ALIASES:
            raise VaultError(f"its frontmatter has over {MAX_ALIASES} YAML aliases")
    loaded = YAMLHandler().load(header, Loader=loader) or {}
    if not isinstance(loaded, dict):
        raise yaml.YAMLError
    values = {str(key).lower(): value for key, value in loaded.items()}
    # YAML takes `tags: #a` for a comment, but whoever wrote it meant a tag.
    if not values.get("tags") and (hashed := re.search(r"(?im)^tags:[ \t]*(#\w.*)", header)):
        values["tags"] = hashed[1]
    return values


def _salvage(header: str) -> dict[str, Any]:
    """Read each key of a broken header alone, and keep as plain text what still fails."""
    import yaml

    values: dict[str, Any] = {}
    without_tabs = re.sub(r"(?m)^\t+(?=\w+:)", "", header).replace("\t", "  ")
    for key, block in blocks(without_tabs)[:500]:
        if key and key not in values:
            try:
                values[key] = _load(block).get(key, "")
            except yaml.YAMLError:
                values[key] = block.split(":", 1)[1].strip()
    return values


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | tuple) and not value)


def _lines(values: Mapping[str, Any], ending: str) -> str:
    lines = (_line(key, value, ending) for key, value in values.items() if not _is_empty(value))
    return "".join(lines)


def _line(key: str, value: Any, ending: str) -> str:
    return f"{key}: {_yaml(value)}{ending}"


def _yaml(value: Any) -> str:
    """Write any value on one line, so that git merges key by key. A YAML dumper may use more."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str) and (_NEEDS_NO_QUOTES.fullmatch(value) or _is_plain_id(value)):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(_UNSAFE_IN_YAML, lambda char: f"\\u{ord(char[0]):04x}", quoted)


def _is_plain_id(value: str) -> bool:
    """Say whether a value is hexadecimal, and no YAML reader would take it for a number."""
    is_number = re.fullmatch(r"\d+(e\d+)?|0b[01]+", value)
    return bool(re.fullmatch(r"[0-9a-f]+", value)) and not is_number
