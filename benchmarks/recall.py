"""Measure how much of the evidence for a question reaches the prompt, beside plain BM25.

    python benchmarks/recall.py SET... [--off-topic PROMPTS] [--semantic]

recall_sets.py describes the files, and docs/recall.md the method. Each history is imported offline
into a scratch vault, and each question is put to `Memory.context` with default settings.
"""

from __future__ import annotations

import argparse
import re
import sqlite3
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

from recall_sets import History, name_of, read_conversations, read_prompts

from memnotes import Memory

# A system maps a prompt, and a size in characters or None, to a context.
System = Callable[[str, int | None], str]
Figures = dict[str, float]
Run = tuple[str, ...]

RUN_WORDS = 4
# A turn is recalled if the context has this share of its runs, or this many of a long turn's.
ENOUGH_SHARE, ENOUGH_RUNS = 0.8, 50
BM25_ROW_CHARS, BM25_UNSIZED_ROWS, BM25_SIZED_ROWS = 800, 5, 200
PASTED = """Not related, but the backup job printed this last night:

Traceback (most recent call last):
  File "/opt/archive/rotate.py", line 41, in upload
    bucket.put(chunk)
ConnectionResetError: [Errno 104] Connection reset by peer
"""


def words_of(text: str) -> list[str]:
    return re.findall(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+", text.casefold())


def runs_of(text: str, length: int = RUN_WORDS) -> set[Run]:
    words = words_of(text)
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


class Judge:
    """Recognises a history's turns in a context, by the runs of words that no other turn has."""

    def __init__(self, history: History) -> None:
        turns = (message["content"] for chat in history.chats for message in chat["messages"])
        self._counts = Counter(run for turn in turns for run in runs_of(turn))

    def recall(self, evidence: list[str], context: str) -> float:
        return fmean(self._is_recalled(turn, context) for turn in evidence)

    def _is_recalled(self, turn: str, context: str) -> bool:
        length = min(RUN_WORDS, len(words_of(turn))) or 1
        runs = runs_of(turn, length)
        marks = {run for run in runs if self._counts[run] == 1} or runs
        shown = marks & runs_of(context, length)
        return bool(marks) and len(shown) >= min(ENOUGH_SHARE * len(marks), ENOUGH_RUNS)


def plain_bm25(history: History) -> System:
    """Search single turns with SQLite's stemmed BM25. With no size, it gives the best five."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE turns USING fts5(said, day UNINDEXED, tokenize=porter)")
    for chat in history.chats:
        for message in chat["messages"]:
            said = f"{message.get('name', message['role'])}: {message['content']}"
            for start in range(0, len(said), BM25_ROW_CHARS):
                row = (said[start : start + BM25_ROW_CHARS], chat["date"][:10])
                database.execute("INSERT INTO turns VALUES (?, ?)", row)

    def retrieve(prompt: str, chars: int | None) -> str:
        any_word = " OR ".join(f'"{word}"' for word in words_of(prompt)) or '""'
        query = "SELECT day || ' ' || said FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT ?"
        rows = database.execute(query, (any_word, BM25_SIZED_ROWS if chars else BM25_UNSIZED_ROWS))
        return "\n".join(line for (line,) in rows)[:chars]

    return retrieve


def through(memory: Memory) -> System:
    return lambda prompt, chars: memory.context(prompt, max_chars=chars).text


def systems(history: History, folder: Path, semantic: bool) -> Iterator[tuple[str, System]]:
    yield "plain BM25", plain_bm25(history)
    yield "memnotes", through(history.open(folder, semantic=False))
    if semantic:
        yield "memnotes, semantic", through(history.open(folder, semantic=True))


def scores(
    history: History, system: System, sizes: list[int], off_topic: list[str]
) -> Iterator[tuple[str, float]]:
    """Give the name of a figure and one value that counts towards it, for every prompt."""
    judge = Judge(history)
    for number, (question, evidence) in enumerate(history.questions):
        context = system(question, None)
        yield "no size", judge.recall(evidence, context)
        yield "its characters", len(context)
        for size in sizes:
            yield f"in {size:,}", judge.recall(evidence, system(question, size))
        parts = [PASTED, question] if number % 2 else [question, PASTED]
        yield "pasted", judge.recall(evidence, system("\n\n".join(parts), sizes[-1]))
    for prompt in off_topic:
        yield "silent", not system(prompt, sizes[-1]).strip()


def measure(histories: list[History], options: argparse.Namespace) -> dict[str, Figures]:
    """Return the mean of each figure, by system."""
    off_topic = read_prompts(options.off_topic) if options.off_topic else []
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for history in histories:
        with tempfile.TemporaryDirectory() as scratch:
            for name, system in systems(history, options.keep or Path(scratch), options.semantic):
                for figure, value in scores(history, system, options.chars, off_topic):
                    values[name][figure].append(value)
    return {
        name: {figure: fmean(each) for figure, each in figures.items()}
        for name, figures in values.items()
    }


def print_table(title: str, results: dict[str, Figures]) -> None:
    columns = list(results["memnotes"])
    print(f"| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, figures in results.items():
        cells = (f"{value:,.0f}" if value > 1 else f"{value:.3f}" for value in figures.values())
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("sets", type=Path, nargs="+", metavar="SET", help="conversations with their questions")
    add("--off-topic", type=Path, metavar="PROMPTS", help="prompts that should get nothing")
    add("--chars", type=int, nargs="+", default=[2000, 8000], help="the sizes to fill, rising")
    add("--semantic", action="store_true", help="also measure with the semantic extra")
    add("--first", type=int, metavar="N", help="use only the first N histories of a set")
    add("--skip", type=int, default=0, metavar="N", help="leave out the first N histories")
    add("--keep", type=Path, metavar="FOLDER", help="keep the vaults here for the next run")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    for path in options.sets:
        histories = read_conversations(path)[options.skip : options.first]
        count = sum(len(history.questions) for history in histories)
        if not count:
            raise SystemExit(f"no questions were chosen from {path}")
        print_table(f"{name_of(path)}, {count} questions", measure(histories, options))


if __name__ == "__main__":
    main()
