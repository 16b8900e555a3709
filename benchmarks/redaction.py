"""What redaction removes from real coding-agent transcripts, and how fast it runs.

    python benchmarks/redaction.py PATH... [--show]

A PATH is a Claude Code transcript (.jsonl), a folder of them, or a gzipped JSON file of the form
{"transcripts": {id: JSON Lines}}. In transcripts that are known to hold no secret, every finding
is a false alarm. --show prints each distinct finding in its setting, so take care with your own.
"""

from __future__ import annotations

import argparse
import gzip
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from difflib import ndiff
from pathlib import Path

from memnotes.text.redact import Redactor


def transcripts(path: Path) -> Iterator[str]:
    if path.suffix == ".gz":
        yield from json.loads(gzip.decompress(path.read_bytes()))["transcripts"].values()
        return
    for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
        yield file.read_text(encoding="utf-8")


def texts(transcript: str) -> Iterator[tuple[str, str]]:
    """Yield each message, command and error of a transcript, with its kind."""
    for line in filter(None, transcript.split("\n")):
        content = json.loads(line).get("message", {}).get("content", [])
        blocks = [{"text": content}] if isinstance(content, str) else content
        for block in blocks:
            if "text" in block:
                yield "messages", block["text"]
            elif block.get("name") == "Bash":
                yield "commands", block["input"].get("command", "")
            elif block.get("is_error") and isinstance(block.get("content"), str):
                yield "errors", block["content"]


def changed_lines(before: str, after: str) -> list[str]:
    differences = ndiff(before.split("\n"), after.split("\n"))
    return [line[:300] for line in differences if line[0] in "+-"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()

    by_kind = defaultdict(list)
    for path in arguments.paths:
        for transcript in transcripts(path):
            for kind, text in texts(transcript):
                by_kind[kind].append(text)

    for kind, originals in by_kind.items():
        redactor = Redactor()
        began = time.process_time()
        cleaned = [redactor.clean(text) for text in originals]
        seconds = time.process_time() - began
        changed = [pair for pair in zip(originals, cleaned, strict=True) if pair[0] != pair[1]]
        megabytes = sum(map(len, originals)) / 1e6
        print(
            f"{kind}: {redactor.count} findings in {len(changed)} of {len(originals)} texts;"
            f" {megabytes:.2f} MB in {seconds:.2f} s"
        )
        if arguments.show:
            lines = (line for pair in changed for line in changed_lines(*pair))
            print(*dict.fromkeys(lines), sep="\n")


if __name__ == "__main__":
    main()
