#!/usr/bin/env python3
"""Time memnotes as whole processes, against references that are timed in the same run.

    python benchmarks/speed.py [--notes 10000] [--semantic] [--ingest] [--json]

It needs only memnotes, on Linux or macOS. It generates its own text, and uses a scratch home, vault
and cache. The floor is `python -c "import click, whoosh.index"`, run right after each query.
Queries report the median time and the peak memory, which on Linux cannot read below this script's
own size. A wrong or stale answer ends the run.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from memnotes.model import Turn
from memnotes.vault.transcript import format_turns

MEMNOTES = (sys.executable, "-m", "memnotes")
FLOOR = (sys.executable, "-c", "import click, whoosh.index")
# The reference for indexing uses Whoosh's own writer, with a document for each paragraph.
PLAIN_WHOOSH = """
import pathlib, sys, frontmatter
from whoosh.analysis import StemmingAnalyzer
from whoosh.fields import ID, TEXT, Schema
from whoosh.index import create_in

notes, target = map(pathlib.Path, sys.argv[1:])
target.mkdir()
text_field = TEXT(StemmingAnalyzer(cachesize=-1), phrase=False, stored=True)
schema = Schema(note=ID(stored=True), text=text_field)
with create_in(str(target), schema).writer(limitmb=256) as writer:
    for file in notes.rglob("*.md"):
        for text in frontmatter.loads(file.read_text("utf-8")).content.split("\\n\\n"):
            writer.add_document(note=file.name, text=text)
"""
VOCABULARY_SIZE = 30_000
COMMONEST = "the of and to a in is that it for was on with as at by this from or but"
FACTS = (
    "I live in {}.",
    "I work at {}.",
    "My dog is called {}.",
    "I'm allergic to {}.",
    "I always use {} for builds.",
)
TRANSCRIPT_TURNS = 5000
# A file written a moment ago is rightly read again, which is not the case being timed.
SETTLE_SECONDS = 2.5


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Row(NamedTuple):
    """A row is one measurement. `ratio` is its time divided by that of `against`."""

    name: str
    seconds: float
    megabytes: float
    ratio: float | None = None
    against: str | None = None


class Query(NamedTuple):
    """A query's answer must hold `expected`."""

    text: str
    expected: str


class Prose:
    """This makes up words whose frequencies follow Zipf's law, after the commonest English ones."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        words = dict.fromkeys(COMMONEST.split())
        while len(words) < VOCABULARY_SIZE:
            words["".join(self.chance.choices(syllables, k=self.chance.randint(2, 4)))] = None
        self.words = list(words)
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence(self) -> str:
        words = self.chance.choices(
            self.words, cum_weights=self._weights, k=self.chance.randint(8, 18)
        )
        return " ".join(words).capitalize() + "."

    def paragraph(self) -> str:
        return f"{self.sentence()} {self.sentence()}"


def run(*command: object, stdin: str = "") -> Timing:
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
        tempfile.TemporaryFile() as said,
    ):
        given.write(stdin.encode())
        given.seek(0)
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=given, stdout=printed, stderr=said
        )
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(ending)
        printed.seek(0)
        said.seek(0)
        messages = said.read().decode()
        # Without its model, a semantic query only warns, and would be timed as a keyword query.
        if process.returncode or "keywords alone" in messages:
            sys.exit(f"{' '.join(map(str, command))[:200]} failed:\n{messages}")
        units_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
        return Timing(seconds, usage.ru_maxrss / units_per_megabyte, printed.read().decode())


def context(text: str) -> Timing:
    return run(*MEMNOTES, "context", text)


def hook(text: str) -> Timing:
    """Time the prompt hook in a new conversation, since a hook gives nothing twice."""
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": os.urandom(8).hex(),
        "prompt": text,
    }
    return run(*MEMNOTES, "hook", stdin=json.dumps(event))


def query_row(name: str, queries: Iterable[Query], ask: Callable[[str], Timing] = context) -> Row:
    timings, ratios = [], []
    for query in queries:
        timing = ask(query.text)
        if query.expected not in timing.output:
            sys.exit(f"{name}: the answer to {query.text!r} lacks {query.expected!r}")
        timings.append(timing)
        ratios.append(timing.seconds / run(*FLOOR).seconds)
    seconds = statistics.median(timing.seconds for timing in timings)
    megabytes = max(timing.megabytes for timing in timings)
    return Row(name, seconds, megabytes, statistics.median(ratios), "floor")


def single_row(
    name: str, timing: Timing, reference: Timing | None = None, against: str | None = None
) -> Row:
    ratio = timing.seconds / reference.seconds if reference else None
    return Row(name, timing.seconds, timing.megabytes, ratio, against)


def new_vault(name: str) -> Path:
    vault = Path(name).resolve()
    os.environ["MEMNOTES_VAULT"] = str(vault)
    run(*MEMNOTES, "init", vault)
    return vault


def write_notes(vault: Path, prose: Prose, count: int, repeats: int) -> list[Query]:
    """Write notes of three paragraphs, 200 to a folder, and return queries for their sentences."""
    asked = set(prose.chance.sample(range(count), min(repeats, count)))
    queries = []
    for number in range(count):
        sentence, day = prose.sentence(), date(2024, 1, 1) + timedelta(number % 700)
        body = "\n\n".join((prose.paragraph(), f"{sentence} {prose.sentence()}", prose.paragraph()))
        file = vault / "notes" / f"topic-{number // 200}" / f"note-{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\ncreated: {day}\ntags: [tag{number % 30}]\n---\n{body}\n", "utf-8")
        if number in asked:
            queries.append(Query(f"What about {sentence[:-1].lower()}?", sentence))
    return queries


def after_edits(file: Path, repeats: int, *, as_turn: bool = False) -> Iterator[Query]:
    """Append to a file before each query, and ask for what was appended."""
    for _ in range(repeats):
        code = f"{file.stat().st_size:012x}"
        text = f"The locker by the pier opens with word{code}."
        with file.open("a", encoding="utf-8") as stream:
            stream.write(format_turns([Turn(code, "user", text)]) if as_turn else f"\n{text}\n")
        yield Query(f"locker pier word{code}", f"word{code}")


@contextmanager
def watcher() -> Iterator[None]:
    run(*MEMNOTES, "watch", "--detach")
    try:
        yield
    finally:
        run(*MEMNOTES, "watch", "--stop")


def recall_rows(prose: Prose, options: argparse.Namespace) -> Iterator[Row]:
    vault = new_vault("vault")
    queries = write_notes(vault, prose, options.notes, options.repeats)
    edited = vault / "notes/topic-0/note-0.md"
    time.sleep(SETTLE_SECONDS)
    plain = run(sys.executable, "-c", PLAIN_WHOOSH, vault / "notes", "plain-index")
    yield single_row("reindex", run(*MEMNOTES, "reindex"), plain, "stock Whoosh writer")
    context(queries[0].text)  # Compiles the modules that only a query uses.
    floors = [run(*FLOOR) for _ in range(options.repeats)]
    yield single_row("floor", sorted(floors)[len(floors) // 2])
    yield query_row("cold", queries)
    yield query_row("hook, cold", queries, hook)
    yield query_row("edited", after_edits(edited, options.repeats))
    with watcher():
        yield query_row("watched", queries)
        yield query_row("hook, watched", queries, hook)
        yield query_row("edited, watched", after_edits(edited, options.repeats))
    if options.semantic:
        yield from semantic_rows(queries)
    yield from transcript_rows(vault, prose, options.repeats)


def semantic_rows(queries: list[Query]) -> Iterator[Row]:
    os.environ["MEMNOTES_SEMANTIC"] = "1"
    yield single_row("semantic, first query", context(queries[0].text))
    yield query_row("semantic, not yet embedded", queries)
    yield single_row("semantic, reindex", run(*MEMNOTES, "reindex"))
    yield query_row("semantic, cold", queries)
    with watcher():
        yield query_row("semantic, watched", queries)
    del os.environ["MEMNOTES_SEMANTIC"]


def transcript_rows(vault: Path, prose: Prose, repeats: int) -> Iterator[Row]:
    """Time indexing a long transcript whole, and then a turn at a time."""
    turns = (
        Turn(f"f{n:011x}", ("user", "assistant")[n % 2], prose.paragraph())
        for n in range(TRANSCRIPT_TURNS)
    )
    file = vault / "transcripts/2026/2026-01-01-long.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(format_turns(turns), "utf-8")
    yield query_row(f"{TRANSCRIPT_TURNS:,} turns, all new", after_edits(file, 1, as_turn=True))
    yield query_row(
        f"{TRANSCRIPT_TURNS:,} turns, one appended", after_edits(file, repeats, as_turn=True)
    )


def conversation(prose: Prose, number: int) -> dict[str, Any]:
    """Make twenty turns. About one in ten of the user's states, repeats or changes a fact."""
    messages = []
    for turn in range(20):
        text = prose.paragraph()
        if turn % 2 == 0 and prose.chance.random() < 0.1:
            fact = prose.chance.choice(FACTS)
            name = prose.chance.choice(prose.words[100:]).title()
            text = f"{fact.format(name)} {text}"
        messages.append({"role": ("user", "assistant")[turn % 2], "content": text})
    day = date(2023, 1, 1) + timedelta(number % 1000)
    return {
        "id": f"conversation-{number}",
        "date": day.isoformat(),
        "title": prose.sentence(),
        "messages": messages,
    }


def time_import(prose: Prose, count: int) -> Timing:
    vault = new_vault(f"imported-{count}")
    source = Path(f"export-{count}")
    source.mkdir()
    for number in range(count):
        (source / f"{number}.json").write_text(json.dumps(conversation(prose, number)), "utf-8")
    timing = run(*MEMNOTES, "ingest", source, "--llm", "none")
    if len(list(vault.glob("sessions/*/*.md"))) != count or not any(vault.glob("facts/*.md")):
        sys.exit(f"the import of {count:,} conversations is incomplete")
    return timing


def write_agent_session(file: Path, prose: Prose, megabytes: int) -> None:
    """Write a Claude Code session in rounds of a prompt, ten long tool calls and a reply."""
    listing = "\n".join(prose.paragraph() for _ in range(300))
    numbers = itertools.count(1)

    def record(role: str, content: object) -> str:
        number = next(numbers)
        links = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}", "sessionId": "long-session"}
        details = {
            "type": role,
            "timestamp": "2026-01-01T12:00:00Z",
            "message": {"role": role, "content": content},
        }
        return json.dumps(links | details) + "\n"

    with file.open("w", encoding="utf-8") as stream:
        while stream.tell() < megabytes * 10**6:
            stream.write(record("user", prose.paragraph()))
            for _ in range(10):
                call_id = f"call-{stream.tell()}"
                call = {"type": "tool_use", "id": call_id, "name": "Read", "input": {}}
                result = {"type": "tool_result", "tool_use_id": call_id, "content": listing}
                stream.write(record("assistant", [call]))
                stream.write(record("user", [result]))
            stream.write(record("assistant", [{"type": "text", "text": prose.paragraph()}]))


def ingest_rows(prose: Prose, options: argparse.Namespace) -> Iterator[Row]:
    count = options.conversations
    first = time_import(prose, count)
    yield single_row(f"ingest {count:,}", first, run(*MEMNOTES, "reindex"), "reindex of the result")
    yield single_row(
        f"ingest {count * 10:,}", time_import(prose, count * 10), first, f"ingest {count:,}"
    )
    vault = new_vault("imported-session")
    session = Path("session.jsonl")
    write_agent_session(session, prose, options.session_mb)
    yield single_row(
        f"ingest {options.session_mb:,} MB", run(*MEMNOTES, "ingest", session, "--llm", "none")
    )
    if not any(vault.glob("transcripts/*/*.md")):
        sys.exit("the long session was not imported")


@contextmanager
def scratch_home() -> Iterator[None]:
    """Work in a scratch home, which shares only the user's cache of downloaded models."""
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    for name in list(os.environ):
        if name.startswith(("MEMNOTES_", "ANTHROPIC_", "XDG_")):
            del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program is compiled.
    start = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            HOME=folder, MEMNOTES_CACHE=f"{folder}/cache", MEMNOTES_CONFIG=f"{folder}/settings.toml"
        )
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(start)


def format_row(row: Row) -> str:
    ratio = f"{row.ratio:8.2f} x {row.against}" if row.ratio else ""
    return f"{row.name:28}{row.seconds * 1000:10,.0f} ms{row.megabytes:7.0f} MB{ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--notes", type=int, default=10_000, help="notes in the vault (default: %(default)s)"
    )
    parser.add_argument(
        "--repeats", type=int, default=15, help="queries for each row (default: %(default)s)"
    )
    parser.add_argument(
        "--semantic", action="store_true", help="also time matching by meaning; needs that extra"
    )
    parser.add_argument("--ingest", action="store_true", help="also time imports")
    parser.add_argument(
        "--conversations",
        type=int,
        default=2000,
        help="in the smaller import (default: %(default)s)",
    )
    parser.add_argument(
        "--session-mb", type=int, default=1000, help="of the long session (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--json", action="store_true", help="print a JSON object for each row")
    options = parser.parse_args()
    prose = Prose(options.seed)
    with scratch_home():
        rows = recall_rows(prose, options)
        if options.ingest:
            rows = itertools.chain(rows, ingest_rows(prose, options))
        for row in rows:
            print(json.dumps(row._asdict()) if options.json else format_row(row), flush=True)


if __name__ == "__main__":
    main()
