"""Compare the JSON reader of `ingest` with ijson, on awkward input and on speed.

    pip install ijson
    python benchmarks/json_readers.py

The input is generated. Times are CPU seconds, the best of three.
"""

from __future__ import annotations

import importlib
import io
import json
import time
from collections.abc import Callable
from typing import Any

from memnotes.errors import InputError
from memnotes.sources.jsonstream import JsonItems
from memnotes.sources.source import CHUNK_BYTES, Source

# It is no dependency of the project, so type checking must work without it.
ijson = importlib.import_module("ijson")

Reader = Callable[[bytes], list[Any]]

# A JavaScript program leaves half an emoji wherever it cuts a text between its two code units.
AWKWARD = {
    "the first half of an emoji, then 中": rb'[{"text": "cut \ud83d\u4e2d"}]',
    "the second half of an emoji": rb'[{"text": "\ude00 cut"}]',
    "a raw tab in a string": b'[{"text": "a\tb"}]',
    "NaN, as Python writes it": b'[{"score": NaN}]',
    "an unsigned 64-bit number": b'[{"seed": 18446744073709551615}]',
}


def read_with_ours(data: bytes) -> list[Any]:
    return [item for item in JsonItems(Source(io.BytesIO(data), "", "")) if item]


def read_with_ijson(data: bytes) -> list[Any]:
    return list(ijson.items(io.BytesIO(data), "item", use_float=True, buf_size=CHUNK_BYTES))


def verdict(read: Reader, data: bytes) -> str:
    """Say whether a reader agrees with the standard library, which loads the input whole."""
    try:
        found = read(data)
    except (ijson.JSONError, InputError, ValueError):
        return "refused"
    return "right" if repr(found) == repr(json.loads(data, strict=False)) else "misread"


def seconds(read: Reader, data: bytes) -> str:
    times = []
    for _ in range(3):
        start = time.process_time()
        read(data)
        times.append(time.process_time() - start)
    return f"{min(times):.2f} s"


def main() -> None:
    message = {"role": "user", "content": "A sentence of a message. " * 16, "time": 1767225600.5}
    large = {
        "an export of 45 MB": [{"id": "a", "messages": [message] * 50}] * 2000,
        "one string of 6 MB": [{"image": "a" * 6_000_000}],
        "one string of 60 MB": [{"image": "a" * 60_000_000}],
    }
    row = "{:<40}{:<10}{}".format
    print(row("input", "memnotes", f"ijson {ijson.__version__} ({ijson.backend})"))
    for name, data in AWKWARD.items():
        print(row(name, verdict(read_with_ours, data), verdict(read_with_ijson, data)))
    for name, value in large.items():
        data = json.dumps(value).encode()
        print(row(name, seconds(read_with_ours, data), seconds(read_with_ijson, data)))


if __name__ == "__main__":
    main()
