"""A LangGraph store that keeps its items as Markdown notes in a vault."""

from __future__ import annotations

import asyncio
import json
import logging
import operator
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memnotes.errors import InputError, VaultError
from memnotes.memory import Memory
from memnotes.settings import Settings
from memnotes.text.encoding import decode, unix_lines
from memnotes.text.safe import one_line, storable
from memnotes.vault import conflicts, frontmatter, names
from memnotes.vault.files import Vault

try:
    from langgraph.store import base
except ImportError as error:
    raise ImportError(
        "memnotes.langgraph needs the langgraph extra; install memnotes again with that extra"
    ) from error

__all__ = ["VaultStore"]

# Every item has this as its `scope_agent`, so no other caller recalls it.
AGENT = "langgraph-store"
FOLDER = "langgraph"

# Frontmatter keys. The first holds the namespace and then the key, as a JSON list.
_ITEM_KEY = "mn_item"
_BODY_KEY = "mn_body"
_VALUE_KEY = "mn_value"
_UNSEARCHED_KEY = "mn_unsearched"

_TEXT_FIELDS = ("text", "content")
_JSON_FENCE = re.compile(r"\s*```json\n(.*)\n```\s*", re.DOTALL)
_SLUG_CHARS = 20
_TITLE_CHARS = 80
_PASSAGES_PER_ITEM = 4
_MOST_PASSAGES = 2000
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}

_logger = logging.getLogger(__name__)

Namespace = tuple[str, ...]


class _Stored(NamedTuple):
    item: base.Item
    path: str
    is_searched: bool


class VaultStore(base.BaseStore):
    """A `BaseStore` in the vault at `path`, or in the default vault. It is safe across processes.

    Like LangGraph's own stores, it does the reads of a batch before its writes.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, settings: Settings | None = None
    ) -> None:
        self._memory = Memory(path, agent=AGENT, settings=settings)
        self._vault = Vault(self._memory.path)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        results: list[base.Result] = []
        writes: dict[tuple[Namespace, str], tuple[base.PutOp, dict[str, Any] | None]] = {}
        for op in ops:
            result: base.Result = None
            if isinstance(op, base.GetOp):
                result = self._get(tuple(op.namespace), op.key)
            elif isinstance(op, base.SearchOp):
                result = self._search(op)
            elif isinstance(op, base.ListNamespacesOp):
                result = self._namespaces(op)
            elif isinstance(op, base.PutOp):
                value = None if op.value is None else _as_json(op.value)
                writes[tuple(op.namespace), op.key] = (op, value)
            else:
                raise InputError(f"a store has no operation {type(op).__name__}")
            results.append(result)
        for (namespace, key), (put, value) in writes.items():
            with self._vault.writing():
                if value is None:
                    self._delete(namespace, key)
                else:
                    self._put(namespace, key, value, is_searched=put.index is not False)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _get(self, namespace: Namespace, key: str) -> base.Item | None:
        stored = self._read(_path_of(namespace, key))
        return stored.item if stored else None

    def _put(
        self, namespace: Namespace, key: str, value: dict[str, Any], *, is_searched: bool
    ) -> None:
        path = _path_of(namespace, key)
        now = datetime.now(UTC)
        keys, body = _encode(value)
        keys |= {
            "updated": now,
            "scope_agent": AGENT,
            _ITEM_KEY: _item_json([*namespace, key]),
            _UNSEARCHED_KEY: None if is_searched else True,
        }
        if self._vault.exists(path):
            old = self._vault.read(path)
            # Keys that someone added by hand, such as tags, stay.
            header = "".join(frontmatter.split(decode(old).text)[:3])
            if header and not header.endswith("\n"):
                header += "\n"
            self._vault.replace(path, old, (frontmatter.splice(header, keys) + body).encode())
        else:
            # The id is random, so that a key can be used again after its item was purged.
            title = one_line(re.sub(r"[\[\]{}]", " ", key), _TITLE_CHARS)
            first = {"id": names.random_id(), "title": title, "created": now}
            self._vault.create(path, frontmatter.compose(first | keys, "") + body)

    def _delete(self, namespace: Namespace, key: str) -> None:
        path = _path_of(namespace, key)
        if self._vault.exists(path):
            self._memory.forget(path)

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        prefix = tuple(op.namespace_prefix)
        wanted = op.filter or {}
        candidates = list(self._all_under(prefix))
        scores = self._scores(op.query, prefix, len(candidates)) if op.query else {}
        found = []
        for stored in _in_order_of_writing(candidates):
            item = stored.item
            if all(_matches(item.value.get(name), test) for name, test in wanted.items()):
                score = scores.get(stored.path) if stored.is_searched else None
                fields = (item.namespace, item.key, item.value, item.created_at, item.updated_at)
                found.append(base.SearchItem(*fields, score=score))
        found.sort(key=lambda item: (item.score is None, -(item.score or 0)))
        return found[op.offset : op.offset + op.limit]

    def _scores(self, query: str, prefix: Namespace, count: int) -> dict[str, float]:
        """Return the score of each item's best passage, by the item's path."""
        if not count:
            return {}
        limit = min(count * _PASSAGES_PER_ITEM, _MOST_PASSAGES)
        scores: dict[str, float] = {}
        for hit in self._memory.search(query, limit, folder=_folder_of(prefix)):
            scores.setdefault(hit.path, hit.score)
        return scores

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Namespace]:
        found = set()
        for stored in self._all_under(()):
            namespace = stored.item.namespace
            if all(_meets(namespace, condition) for condition in op.match_conditions or ()):
                found.add(namespace[: op.max_depth])
        return sorted(found)[op.offset : op.offset + op.limit]

    def _all_under(self, prefix: Namespace) -> Iterator[_Stored]:
        """Yield the items under a prefix. A file that cannot be used is logged and passed over."""
        for folder, _, file_names in os.walk(self._vault.locate(_folder_of(prefix))):
            relative = os.path.relpath(folder, self._vault.root).replace(os.sep, "/")
            for name in file_names:
                if name.startswith(".") or not name.endswith(".md"):
                    continue
                try:
                    stored = self._read(f"{relative}/{name}")
                except VaultError as error:
                    _logger.warning("%s", error)
                    continue
                if stored:
                    yield stored

    def _read(self, path: str) -> _Stored | None:
        """Return the item in a file, or None if there is no such file. Raises VaultError."""
        try:
            text = unix_lines(decode(self._vault.read(path)).text)
        except VaultError:
            if self._vault.exists(path):
                raise
            return None
        parts = frontmatter.split(text)
        try:
            keys = frontmatter.parse(parts.header).values
            *labels, key = json.loads(keys[_ITEM_KEY])
            if path != _path_of(labels, key):
                raise ValueError(f"it belongs at {_path_of(labels, key)}")
            value = _decode(keys, parts.body)
        except (ValueError, LookupError, TypeError, RecursionError, VaultError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise VaultError(
                f"{path} is not a valid item ({cause}); correct it, or put the item again",
                path=path,
            ) from None
        item = base.Item(
            value=value,
            key=key,
            namespace=tuple(labels),
            created_at=_time(keys.get("created")),
            updated_at=_time(keys.get("updated")),
        )
        return _Stored(item, path, _UNSEARCHED_KEY not in keys)


def _name_of(label: str) -> str:
    """Return a name that is readable, safe on any disk, and different for each label."""
    digest = names.derived_id(json.dumps(label))
    short_name = names.file_name(label[:_SLUG_CHARS], digest).removesuffix(".md")
    return short_name + digest[names.SHORT_ID_LENGTH :]


def _folder_of(namespace: Sequence[str]) -> str:
    return "/".join([FOLDER, *map(_name_of, namespace)])


def _path_of(namespace: Sequence[str], key: str) -> str:
    return f"{_folder_of(namespace)}/{_name_of(key)}.md"


def _as_json(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"an item's value must be a dict, and this is a {type(value).__name__}")
    try:
        return dict(json.loads(json.dumps(dict(value), allow_nan=False)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"an item's value must be made of JSON values ({error})") from None


def _readable_json(value: Any, indent: int | None = None) -> str:
    """Write JSON in the value's own script, unless it holds characters that a file would lose."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return text if text.replace("\n", "").isprintable() else json.dumps(value, indent=indent)


def _item_json(labels: Sequence[str]) -> str:
    """Write labels as JSON. Brackets are escaped, since frontmatter refuses long runs of them."""
    return "[" + _readable_json(labels)[1:].replace("[", "\\u005b").replace("{", "\\u007b")


def _as_body(text: str) -> str:
    return storable(unix_lines(text))


def _encode(value: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Return the frontmatter keys and the body that store a value.

    The body is the value's text, and the other fields go in the frontmatter. A value with no text,
    with more than frontmatter can hold, or with a text that would be taken for a git conflict, is
    written whole as JSON in the body.
    """
    field = next((name for name in _TEXT_FIELDS if isinstance(value.get(name), str)), None)
    if field:
        body = _as_body(value[field])
        # A text that a Markdown file cannot hold exactly is kept in the frontmatter too.
        rest = {name: item for name, item in value.items() if name != field or item != body}
        keys = {_BODY_KEY: field, _VALUE_KEY: _readable_json(rest) if rest else None}
        if _fits_in_frontmatter(keys) and not conflicts.first_marker_line(body):
            return keys, body + "\n"
    return {_BODY_KEY: None, _VALUE_KEY: None}, f"```json\n{_readable_json(value, 2)}\n```\n"


def _fits_in_frontmatter(keys: Mapping[str, Any]) -> bool:
    header = frontmatter.split(frontmatter.compose(keys, "")).header
    try:
        is_valid = not frontmatter.parse(header).fault
    except VaultError:
        return False
    return is_valid and len(header) < frontmatter.MAX_HEADER_CHARS // 2


def _decode(keys: Mapping[str, Any], body: str) -> dict[str, Any]:
    field = keys.get(_BODY_KEY)
    if field:
        written = keys.get(_VALUE_KEY) or "{}"
    else:
        fence = _JSON_FENCE.fullmatch(body)
        written = fence[1] if fence else body
    value = json.loads(written)
    if not isinstance(value, dict):
        raise ValueError("its value is not a JSON object")
    if not field:
        return value
    text = body.removesuffix("\n")
    exact = value.pop(field, None)
    is_unedited = isinstance(exact, str) and _as_body(exact) == text
    return {field: exact if is_unedited else text, **value}


def _time(written: object) -> datetime:
    """Read a time. One that was edited beyond use counts as long ago."""
    try:
        return datetime.fromisoformat(str(written)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(0, UTC)


def _in_order_of_writing(found: Iterable[_Stored]) -> list[_Stored]:
    """Order items as `InMemoryStore` does: namespace by namespace, each time the oldest first."""
    by_namespace: dict[Namespace, list[_Stored]] = {}
    for stored in sorted(found, key=lambda stored: (stored.item.created_at, stored.path)):
        by_namespace.setdefault(stored.item.namespace, []).append(stored)
    return [stored for group in by_namespace.values() for stored in group]


def _meets(namespace: Namespace, condition: base.MatchCondition) -> bool:
    size = len(condition.path)
    if len(namespace) < size:
        return False
    start = 0 if condition.match_type == "prefix" else len(namespace) - size
    pairs = zip(namespace[start : start + size], condition.path, strict=True)
    return all(wanted in (label, "*") for label, wanted in pairs)


def _matches(value: Any, test: Any) -> bool:
    """Tell whether a field passes a filter: a value, an object of filters, or operators."""
    if isinstance(test, Mapping):
        if any(str(name).startswith("$") for name in test):
            return all(_compare(value, name, operand) for name, operand in test.items())
        if not isinstance(value, dict):
            return False
        return all(_matches(value.get(name), inner) for name, inner in test.items())
    if isinstance(test, list | tuple):
        is_like = isinstance(value, list) and len(value) == len(test)
        return is_like and all(map(_matches, value, test))
    return bool(value == test)


def _compare(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        known = ", ".join(["$eq", "$ne", *_ORDERINGS])
        raise InputError(f"a filter has no operator {name!r}; the operators are {known}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError, OverflowError):
        # Texts that are not numbers, such as ISO dates, are compared as texts.
        are_texts = isinstance(value, str) and isinstance(operand, str)
        return are_texts and bool(_ORDERINGS[name](value, operand))
