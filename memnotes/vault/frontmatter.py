"""Frontmatter: read tolerantly with every scalar as text, written for new notes, spliced for edits."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from memnotes.errors import VaultError

MAX_HEADER_CHARS = 1_000_000
MAX_DEPTH = 20
MAX_ALIASES = 8

_OPENING = re.compile(r"(?:[ \t]*\r?\n)*---[ \t]*(?:\r\n|\n|\r)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n|\n|\r|\Z)")
_KEY = re.compile(r"""(["']?)([^\W\d][\w .\-/]{0,80}?)\1[ \t]*:(?=\s|$)""")
_LINES = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
# Lines that mean the same to every YAML parser, so that most notes need none.
_PLAIN = r"\w[\w./+\-]*(?:(?: |:)[\w./+\-]+)*"
_QUOTED = r'"[^"\\\x00-\x1f\x7f-\x9f\u2028\u2029]*"'
_ITEM = re.compile(f"{_PLAIN}|{_QUOTED}")
_SIMPLE_LINE = re.compile(
    rf"(\w+): (?:({_ITEM.pattern})|\[((?:(?:{_ITEM.pattern})(?:, (?:{_ITEM.pattern}))*)?)\])"
)
_NEEDS_NO_QUOTES = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d_][\w./+\-]*(?: [\w./+\-]+)*"
)


class Parts(NamedTuple):
    """A note cut in four; joined, they are the note again."""

    opening: str
    header: str
    closing: str
    body: str


class Header(NamedTuple):
    """Values by lower-case key. `fault` is (line within the header, cause) if the YAML was broken."""

    values: dict[str, Any]
    fault: tuple[int, str] | None = None


def split(text: str) -> Parts:
    """A note that only opens with a rule has no header."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if opening and closing:
        header = text[opening.end() : closing.start()]
        if _looks_like_keys(header):
            return Parts(opening.group(), header, closing.group(), text[closing.end() :])
    return Parts("", "", "", text)


def parse(header: str) -> Header:
    """Raises VaultError past a limit. Broken YAML is read key by key, as far as it goes."""
    if len(header) > MAX_HEADER_CHARS:
        raise VaultError(f"its frontmatter is over {MAX_HEADER_CHARS:,} characters")
    # YAML's scanner takes quadratic time over a long run of brackets, before it reports any of them.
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
    """A new note. Empty values are left out."""
    lines = "".join(
        _line(key, value, "\n") for key, value in values.items() if not _is_empty(value)
    )
    return f"---\n{lines}---\n{body.rstrip()}\n" if body.strip() else f"---\n{lines}---\n"


def splice(text: str, changes: Mapping[str, Any]) -> str:
    """Set keys, or remove those whose value is None or empty, and keep every other character."""
    parts = split(text)
    ending = re.search(r"\r\n|\n|\r", text)
    newline = ending.group() if ending else "\n"
    pending = {key.lower(): value for key, value in changes.items()}
    written: set[str] = set()
    header = ""
    for key, block in blocks(parts.header):
        if key not in pending:
            header += block
        elif key not in written and not _is_empty(pending[key]):
            written.add(key)
            comment = re.fullmatch(
                r"""(?:[^"'#\r\n]|"[^"]*"|'[^']*')*?([ \t]+#[^\r\n]*)\s*""", block
            )
            header += _line(
                block.split(":")[0], pending[key], (comment[1] if comment else "") + newline
            )
    header += "".join(
        _line(k, v, newline) for k, v in pending.items() if k not in written and not _is_empty(v)
    )
    if parts.header and not header:
        return parts.body
    if not parts.opening:
        return f"---{newline}{header}---{newline}{text}" if header else text
    return parts.opening + header + parts.closing + parts.body


def blocks(header: str) -> list[tuple[str | None, str]]:
    """The header cut into (lower-case key, its lines); comments and blank lines between keys have no key."""
    found: list[tuple[str | None, list[str]]] = []
    loose: list[str] = []
    for line in _LINES.findall(header):
        key = _KEY.match(line)
        if not key and (not line.strip() or line.lstrip().startswith("#") or not found):
            loose.append(line)
        elif not key and line[0] in " \t-]}":
            found[-1][1].extend([*loose, line])
            loose = []
        else:
            found += [(None, loose), (key[2].lower() if key else None, [line])]
            loose = []
    return [(name, "".join(lines)) for name, lines in [*found, (None, loose)] if lines]


def _looks_like_keys(header: str) -> bool:
    lines = [line for line in _LINES.findall(header[:20_000]) if line.strip()]
    content = [
        line for line in lines if not line.startswith(("#", "<<<<<<<", "=======", ">>>>>>>"))
    ]
    if not content:
        return not lines
    if not _KEY.match(content[0].lstrip()):
        return False
    keys = [key[2] for line in content if (key := _KEY.match(line.lstrip()))]
    prose = [line for line in content if line[0] not in " \t-]}" and not _KEY.match(line)]
    # "Note: this is prose" between two rules is text. Real headers have a lower-case or well-known key.
    known = (
        "title",
        "tags",
        "date",
        "created",
        "type",
        "id",
        "aliases",
        "pinned",
        "source",
        "author",
        "status",
    )
    return len(prose) <= len(keys) and any(
        key.islower() or key.lower() in known or "_" in key for key in keys
    )


def _simple_value(scalar: str | None, items: str | None) -> Any:
    return scalar.strip('"') if scalar else [item.strip('"') for item in _ITEM.findall(items or "")]


def _load(header: str) -> dict[str, Any]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    for event in yaml.parse(header, Loader=loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(
            event, yaml.CollectionEndEvent
        )
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH:
            raise VaultError(f"its frontmatter is nested over {MAX_DEPTH} deep")
        if aliases > MAX_ALIASES:
            raise VaultError(f"its frontmatter has over {MAX_ALIASES} YAML aliases")
    loaded = YAMLHandler().load(header, Loader=loader) or {}
    if not isinstance(loaded, dict):
        raise yaml.YAMLError
    values = {str(key).lower(): value for key, value in loaded.items()}
    # YAML takes `tags: #a` for a comment; its writer did not.
    if not values.get("tags") and (hashed := re.search(r"(?im)^tags:[ \t]*(#\w.*)", header)):
        values["tags"] = hashed[1]
    return values


def _salvage(header: str) -> dict[str, Any]:
    import yaml

    values: dict[str, Any] = {}
    for key, block in blocks(re.sub(r"(?m)^\t+(?=\w+:)", "", header).replace("\t", "  "))[:500]:
        if key and key not in values:
            try:
                values[key] = _load(block).get(key, "")
            except yaml.YAMLError:
                values[key] = block.split(":", 1)[1].strip()
    return values


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | tuple) and not value)


def _line(key: str, value: Any, ending: str) -> str:
    return f"{key}: {_yaml(value)}{ending}"


def _yaml(value: Any) -> str:
    """One line whatever the value, which a YAML dumper does not promise, so keys merge line by line."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str) and (_NEEDS_NO_QUOTES.fullmatch(value) or _is_plain_id(value)):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(
        r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda char: f"\\u{ord(char[0]):04x}", quoted
    )


def _is_plain_id(value: str) -> bool:
    """Hex that no YAML reader takes for a number."""
    return bool(re.fullmatch(r"[0-9a-f]+", value)) and not re.fullmatch(
        r"\d+(e\d+)?|0b[01]+", value
    )
