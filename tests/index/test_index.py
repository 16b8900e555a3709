import os
import shutil
from pathlib import Path

import pytest
from support import chat, cli, files, write

from memnotes import places
from memnotes.index import catalog
from memnotes.index.store import Index
from memnotes.text import words
from memnotes.vault.files import Vault


def cache(memory):
    return Path(places.cache_folder(str(memory.path)))


def paths(memory, query):
    return [hit.path for hit in memory.search(query)]


def test_every_read_sees_the_files_as_they_are(memory):
    file = write(memory, "a.md", "The word is walrus.")
    assert paths(memory, "walrus") == ["a.md"]
    before = file.stat()
    file.write_text("The word is marmot.")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (paths(memory, "walrus"), paths(memory, "marmot")) == ([], ["a.md"])
    (memory.path / "zoo").mkdir()
    file.rename(memory.path / "zoo/b.md")
    assert paths(memory, "marmot") == ["zoo/b.md"]
    shutil.rmtree(memory.path / "zoo")
    assert paths(memory, "marmot") == []


def test_reading_never_writes_in_the_vault(memory):
    memory.ingest(chat("I live in Porto.", "Nice."))
    before = files(memory.path)
    for command in (["context", "Porto"], ["search", "Porto"], ["list"], ["stats"], ["reindex"]):
        cli(*command)
    assert files(memory.path) == before


def test_whoosh_itself_opens_the_index(memory):
    write(memory, "a.md", "walrus")
    write(memory, "b.md", "marmot and walrus")
    memory.reindex()
    from whoosh.index import open_dir

    with open_dir(str(cache(memory) / "index/whoosh")).reader() as reader:
        assert list(reader.postings("text", "walrus").all_ids()) == [0, 1]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"\x07" * len(data)],
)
def test_a_damaged_cache_is_rebuilt(memory, damage):
    write(memory, "a.md", "The walrus is asleep.")
    expected = memory.context("walrus").text
    for number in range(4):
        file = sorted(path for path in cache(memory).rglob("*") if path.is_file())[number]
        file.write_bytes(damage(file.read_bytes()))
        assert memory.context("walrus").text == expected != ""


def test_a_cache_of_another_version_is_rebuilt(memory, monkeypatch):
    write(memory, "a.md", "walrus")
    with monkeypatch.context() as older:
        older.setattr(catalog, "VERSION", 0)
        older.setattr(words, "terms", lambda text: ["other"])
        memory.reindex()
    assert paths(memory, "walrus") == ["a.md"]


def test_reading_works_with_no_cache_to_write(memory, home, monkeypatch):
    write(memory, "a.md", "The walrus is asleep.")
    (home / "file").touch()
    monkeypatch.setenv("MEMNOTES_CACHE", str(home / "file/cache"))
    assert "asleep" in cli("context", "walrus").stdout
    assert "MEMNOTES_CACHE" in cli("reindex", status=1).stderr


def test_a_turn_added_to_a_long_transcript_is_all_that_is_indexed(memory):
    said = [f"Remark number {n}" for n in range(500)]
    memory.ingest(chat(*said, id="long", date="2026-01-01"))
    memory.reindex()
    memory.ingest(chat(*said, "And the walrus?", id="long"))
    segments = Index(Vault(memory.path)).read(lambda snapshot: snapshot.postings.segments)
    assert segments[0].length >= 500
    assert sum(segment.length for segment in segments[1:]) < 10
    assert paths(memory, "walrus")


def test_many_small_updates_leave_few_segments(memory):
    for number in range(60):
        write(
            memory,
            f"{number}.md",
            "\n\n".join(f"# Part {part}\nwalrus {number}" for part in range(20)),
        )
        memory.search("walrus")
    assert len(Index(Vault(memory.path)).read(lambda snapshot: snapshot.postings.segments)) <= 5
    updated = memory.search("walrus 7", 30)
    memory.reindex()
    assert memory.search("walrus 7", 30) == updated
