"""Show how the cost of purging and of `doctor` grows with ten times the input.

    python benchmarks/scaling.py [--size 50]

Each case builds its own vault in a temporary folder. Times are CPU seconds of this process, with
the index already built. A ratio near 10 means linear growth.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from memnotes import Memory
from memnotes.model import Turn
from memnotes.vault import frontmatter, transcript

Work = Callable[[], object]


def write_conversation(vault: Path, name: str, numbers: range) -> None:
    """Write a transcript, its session note and one fact for each number, all for the user ada."""
    shared = {"created": "2026-01-05", "scope_user": "ada", "mn_conversation": name}
    turns = []
    for number in numbers:
        fact = f"I have a dog named Rex{number}."
        turns.append(Turn(f"u{number}", "user", f"{fact} What should he eat?"))
        turns.append(Turn(f"a{number}", "assistant", f"Rex{number} is a fine name. Try fish."))
        keys = {"id": f"f{number}", "source": f"[[{name}-summary]]", "mn_turns": [f"u{number}"]}
        write(vault / "facts" / f"dog-{number}.md", frontmatter.compose(shared | keys, fact))
    header = frontmatter.compose(shared | {"id": name, "type": "transcript"}, "")
    write(vault / "transcripts" / f"{name}.md", header + transcript.format_turns(turns))
    keys = {"id": f"{name}-summary", "source": f"[[{name}]]"}
    summary = frontmatter.compose(shared | keys, f"## Summary\n- {turns[0].text}\n")
    write(vault / "sessions" / f"{name}-summary.md", summary)


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def purge_matching(memory: Memory, query: str | None) -> None:
    """Do what `forget --purge` does for `--all` or `--query`."""
    notes = memory.matching(query, forgotten_too=True)
    memory.purge(*notes, dry_run=True)
    if not memory.purge(*notes).deleted:
        raise SystemExit("nothing was purged")


def many_conversations(memory: Memory, size: int) -> Work:
    for number in range(size):
        write_conversation(memory.path, f"talk{number}", range(number, number + 1))
    return partial(purge_matching, memory, None)


def long_conversation(memory: Memory, size: int, query: str | None = None) -> Work:
    write_conversation(memory.path, "talk", range(size))
    return partial(purge_matching, memory, query)


def notes_of_one_name(memory: Memory, size: int) -> Work:
    for number in range(size):
        write(memory.path / f"topic{number}" / "index.md", f"Topic {number}. See [[index]].\n")
    return memory.doctor


def seconds(build: Callable[[Memory, int], Work], size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MEMNOTES_CACHE"] = os.path.join(folder, "cache")
        os.environ["MEMNOTES_CONFIG"] = os.path.join(folder, "settings.toml")
        memory = Memory(Memory.init(Path(folder, "vault")).path, user="ada")
        work = build(memory, size)
        memory.reindex()
        start = time.process_time()
        work()
        return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=50, help="the smaller number of facts")
    size = parser.parse_args().size
    cases = (
        ("purge a user: conversations", many_conversations, size),
        ("purge a user: facts in one conversation", long_conversation, size),
        (
            "purge facts from a conversation that stays",
            partial(long_conversation, query="dog"),
            size,
        ),
        ("doctor: notes named index", notes_of_one_name, 4 * size),
    )
    for name, build, count in cases:
        seconds(build, 2)  # This pays for the imports.
        small, large = seconds(build, count), seconds(build, 10 * count)
        print(
            f"{name}: {small:.2f} s for {count:,}, {large:.2f} s for {10 * count:,} "
            f"({large / small:.1f} times)"
        )


if __name__ == "__main__":
    main()
