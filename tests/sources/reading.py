"""Short ways to read a file in a test."""

import io
import json
from pathlib import Path

from memnotes.sources.read import read_stream
from memnotes.sources.records import Conversation, Skipped

SAMPLES = Path(__file__).parent.parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())["files"]


def read(data, name="stdin", format=None):
    """Records from bytes, text, or a value that is first written as JSON."""
    if not isinstance(data, bytes):
        data = (data if isinstance(data, str) else json.dumps(data)).encode()
    return list(read_stream(io.BytesIO(data), name, format))


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def conversations(records):
    return [record for record in records if isinstance(record, Conversation)]


def turns(conversation):
    return [(message.role, message.text) for message in conversation.spoken]


def failure(records):
    """The reason of the only record, which must be a failure in one line."""
    (record,) = records
    assert isinstance(record, Skipped)
    assert record.failed
    assert "\n" not in record.reason
    return record.reason
