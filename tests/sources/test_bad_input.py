import gzip
import io
import json
import random
import tracemalloc
import zipfile

import pytest
import zstandard
from sources.reading import SAMPLES, conversations, failure, jsonl, read, turns

from memnotes.sources import limits
from memnotes.sources.read import FORMATS, read_file

HI = {"role": "user", "content": "Hi"}


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    "data", [{}, {"a": 1}, [1, 2], [{"messages": [{"from": "a"}]}], jsonl({"a": 1}, {"b": 2})]
)
def test_an_unknown_shape_names_the_formats(data):
    assert ", ".join(FORMATS) in failure(read(data, "notes.txt"))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"messages": [\n{"role": "user"', 2),
        (f"[\n{json.dumps(HI)},\n\n{{oops}}]", 4),
        ("oops", 1),
    ],
)
def test_invalid_json_names_its_line(text, line):
    assert f"invalid JSON on line {line} " in failure(read(text, "chat.json"))


def test_a_mem0_memory_without_text_is_counted():
    kept, *lost = read([{"id": "a", "memory": "Tea"}, {"id": "b", "memory": None}, {"id": "c"}])
    assert kept.text == "Tea"
    assert [skipped.reason for skipped in lost] == ["the memory has no text"] * 2


def test_a_wrong_or_unknown_format_is_refused():
    assert "not in the codex format" in failure(read([HI], format="codex"))
    assert "'nope' is not a format" in failure(read([HI], format="nope"))


@pytest.mark.parametrize("data", ["", " \n", "[]"])
def test_an_empty_file_is_no_failure(data):
    assert [(record.reason, record.failed) for record in read(data)] == [("it is empty", False)]


@pytest.mark.parametrize("depth", [300, 200_000])
def test_deep_nesting_is_refused(depth):
    assert "200 levels" in failure(read('{"messages": ' + "[" * depth + "]" * depth + "}"))


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("FILE_BYTES", [HI] * 50),
        ("MESSAGE_CHARS", [{"role": "user", "content": "a" * 1001}]),
        ("DOCUMENT_SIZE", "a" * 1001),
        ("JSON_VALUE_CHARS", [{"role": "user", "content": "a" * 900_000}]),
        ("UNPACKED_BYTES", zipped({"a.txt": "a" * 600, "b.txt": "b" * 600})),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_limits(limit, data, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    assert "over the limit of 1" in failure(read(data))


def test_an_overlong_line_is_named_and_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARS", 300_000)
    found, skipped = read(jsonl(HI, {"role": "tool", "content": "a" * 900_000}, HI))
    assert turns(found) == [("user", "Hi")] * 2
    assert "line 2 is over the limit" in failure([skipped])


@pytest.mark.parametrize(
    "layout", [lambda m: jsonl(*m), json.dumps, lambda m: json.dumps({"messages": m, "id": "a"})]
)
def test_tool_output_is_not_held_in_memory(layout, tmp_path):
    result = {"role": "user", "content": [{"type": "tool_result", "content": "a" * 50_000}]}
    path = tmp_path / "chat"
    path.write_text(layout([HI, result, {"role": "tool", "content": "a" * 50_000}] * 200))
    tracemalloc.start()
    (found,) = read_file(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.messages) == 200
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize("pack", [zstandard.compress, gzip.compress])
def test_compressed_files(pack):
    data = (SAMPLES / "codex-legacy.jsonl").read_bytes()
    assert read(pack(data)) == read(data)
    assert "damaged" in failure(read(pack(data)[:200]))


def test_a_large_nested_export_is_read_without_its_uploads(tmp_path):
    inner = zipped(
        {
            "upload.bin": random.Random(1).randbytes(400_000),
            "a/conversations.json": json.dumps([HI]),
        }
    )
    export = (SAMPLES / "chatgpt-export.zip").read_bytes()
    (tmp_path / "all.zip").write_bytes(zipped({"1.zip": export, "2.zip": inner}))
    *first, last = conversations(read_file(tmp_path / "all.zip"))
    assert (first, turns(last)) == (conversations(read(export)), [("user", "Hi")])


def test_no_name_in_a_zip_becomes_a_path(home):
    found = read(zipped({"../../a.md": "One", "/b.md": "Two", "..\\c.md": "Three"}))
    assert [document.name for document in found] == ["a.md", "c.md", "b.md"]
    assert list(home.iterdir()) == []


def test_zips_that_are_damaged_too_deep_or_too_dense(monkeypatch):
    data = zipped({"a.txt": "a" * 2_000_000})
    assert "damaged" in failure(read(data[:-30]))
    assert "nested over" in failure(
        read(zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": data})})}))
    )
    monkeypatch.setattr(limits, "PACKING_RATIO_FROM_BYTES", 1000)
    assert "500 times its size" in failure(read(data))


@pytest.mark.parametrize(
    ("name", "data", "fails_in_a_folder"),
    [
        ("user.json", b'{"email": "a@example.org"}', False),
        ("chat.html", b"<html>User: Hi</html>", False),
        ("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), False),
        ("report.docx", zipped({"[Content_Types].xml": ""}), False),
        ("user.json", b'{"email": ', True),
        ("other.json", b'{"a": 1}', True),
    ],
    ids=range(6),
)
def test_side_files_fail_only_when_named(name, data, fails_in_a_folder, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert [record.failed for record in read_file(tmp_path / name)] == [True]
    assert [record.failed for record in read_file(tmp_path / name, named=False)] == [
        fails_in_a_folder
    ]
