"""Measure how well memnotes recalls the work of a coding agent, beside plain BM25.

    python benchmarks/work.py DATA.json[.gz] [--baseline] [--keep DIR] [--misses]

DATA holds Claude Code transcripts of one project, and questions about them:

    {"transcripts": {SESSION_ID: JSON_LINES},
     "questions": [{"question", "keys", "category", "session"}],
     "follow_ups": [TEXT], "one_offs": [TEXT]}

A text answers a question if it holds one of its keys. docs/work.md explains each figure.
"""

import argparse
import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path, PurePosixPath
from statistics import mean

ROOM_CHARS = 2000
PIECE_CHARS = 500
MOST_FILES = 10


def records_of(transcript):
    return [json.loads(line) for line in transcript.split("\n") if line]


def blocks_of(transcript):
    for record in records_of(transcript):
        content = record.get("message", {}).get("content", [])
        if isinstance(content, str):
            content = [{"type": "text", "text": content}]
        yield from content


def project_folder(transcripts):
    """Return the folder that the sessions were most often in."""
    records = (record for text in transcripts.values() for record in records_of(text))
    return Counter(record["cwd"] for record in records if "cwd" in record).most_common(1)[0][0]


def edited_names(transcript, folder):
    blocks = list(blocks_of(transcript))
    failed = {block["tool_use_id"] for block in blocks if block.get("is_error")}
    names = set()
    for block in blocks:
        if block.get("name") in ("Edit", "Write") and block["id"] not in failed:
            path = PurePosixPath(block["input"].get("file_path", ""))
            if path.is_relative_to(folder):
                names.add(path.name)
    return names


def answers(text, question):
    return any(key.casefold() in text.casefold() for key in question["keys"])


def phrases_of(text):
    """Return each run of four words."""
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[start : start + 4]) for start in range(len(words) - 3)}


class Memnotes:
    """The installed program, with the transcripts imported as one repository's history."""

    def __init__(self, transcripts, scratch):
        self.vault = scratch / "vault"
        self.project = scratch / "project"
        self.environment = os.environ | {
            "MEMNOTES_VAULT": str(self.vault),
            "MEMNOTES_CACHE": str(scratch / "cache"),
            "MEMNOTES_CONFIG": str(scratch / "config.toml"),
        }
        self.prompts = 0
        subprocess.run(["git", "init", "-q", "-b", "main", self.project], check=True)
        inbox = scratch / "inbox"
        inbox.mkdir()
        folder = project_folder(transcripts)
        for name, text in transcripts.items():
            moved = text.replace(folder, self.project.as_posix())
            (inbox / f"{name}.jsonl").write_text(moved, encoding="utf-8")
        self.run("init", self.vault)
        start = time.perf_counter()
        self.run("ingest", "--llm", "none", inbox)
        self.import_seconds = time.perf_counter() - start

    def run(self, *arguments, given=""):
        return subprocess.run(
            [sys.executable, "-m", "memnotes", *arguments],
            env=self.environment,
            cwd=self.project,
            input=given,
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout

    def context(self, prompt):
        return self.run("context", "--max-chars", str(ROOM_CHARS), "--", prompt)

    def hook(self, prompt):
        self.prompts += 1
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": f"benchmark-{self.prompts}",
            "cwd": str(self.project),
            "prompt": prompt,
        }
        printed = self.run("hook", given=json.dumps(event)).strip()
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""

    def notes(self, note_type):
        return json.loads(self.run("list", "--type", note_type, "--json"))


class Baseline:
    """Stemmed BM25 over the prose, commands, failures and edited files, in pieces of one size."""

    def __init__(self, transcripts):
        self.database = sqlite3.connect(":memory:")
        self.database.execute("create virtual table piece using fts5(text, tokenize=porter)")
        folder = project_folder(transcripts)
        for transcript in transcripts.values():
            parts = []
            for block in blocks_of(transcript):
                parts += [block.get("text"), block.get("input", {}).get("command")]
                if block.get("is_error"):
                    parts.append(block["content"])
            text = "\n".join([*filter(None, parts), *sorted(edited_names(transcript, folder))])
            for start in range(0, len(text), PIECE_CHARS):
                piece = text[start : start + PIECE_CHARS]
                self.database.execute("insert into piece values (?)", [piece])

    def context(self, prompt):
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", prompt)) or '""'
        best = "select text from piece(?) order by rank limit ?"
        rows = self.database.execute(best, [query, ROOM_CHARS // PIECE_CHARS])
        return "\n".join(text for (text,) in rows)

    hook = context


def recall_figures(system, data, show_misses):
    answered, hooked = [], []
    for question in data["questions"]:
        answered.append(answers(system.context(question["question"])[:ROOM_CHARS], question))
        hooked.append(answers(system.hook(question["question"])[:ROOM_CHARS], question))
        if show_misses and not answered[-1]:
            print(question["question"], question["keys"], file=sys.stderr)
    quiet = [not system.hook(prompt) for prompt in data["follow_ups"]]
    return {"answered": mean(answered), "hooked": mean(hooked), "quiet": mean(quiet)}


def note_figures(system, data):
    notes = system.notes("session")
    note_of = dict.fromkeys(data["transcripts"], "")
    for note in notes:
        file = (system.vault / note["path"]).read_text(encoding="utf-8")
        note_of |= {session: note["text"] for session in note_of if session in file}

    folder = project_folder(data["transcripts"])
    named = []
    for session, transcript in data["transcripts"].items():
        if names := edited_names(transcript, folder):
            count = sum(name in note_of[session] for name in names)
            named.append(min(1, count / min(MOST_FILES, len(names))))

    causes = [row for row in data["questions"] if row["category"] in ("fix", "why")]
    one_offs = set().union(*map(phrases_of, data["one_offs"]))
    kept = [phrases_of(note["text"]) for note in system.notes("fact") + system.notes("procedure")]
    return {
        "resumable": mean(map(bool, note_of.values())),
        "noted": mean(answers(note_of[row["session"]], row) for row in causes),
        "files": mean(named),
        "note_chars": mean(len(note["text"]) for note in notes),
        "junk": sum(len(phrases & one_offs) > len(phrases) / 2 for phrases in kept),
        "import_seconds": system.import_seconds,
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--baseline", action="store_true", help="measure plain BM25 instead")
    parser.add_argument("--keep", type=Path, help="only import, into a new folder that is kept")
    parser.add_argument("--misses", action="store_true", help="print the unanswered questions")
    options = parser.parse_args()
    content = options.data.read_bytes()
    data = json.loads(gzip.decompress(content) if options.data.suffix == ".gz" else content)
    if options.keep:
        options.keep.mkdir(parents=True)
        print(Memnotes(data["transcripts"], options.keep.resolve()).vault)
        return
    if options.baseline:
        figures = recall_figures(Baseline(data["transcripts"]), data, options.misses)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            system = Memnotes(data["transcripts"], Path(scratch).resolve())
            figures = recall_figures(system, data, options.misses) | note_figures(system, data)
    for name, value in figures.items():
        print(f"{name:15} {round(value, 3)}")


if __name__ == "__main__":
    main()
