"""Score how well memnotes picks out facts, and tells a change from a repeat or an addition.

    python benchmarks/facts.py --extraction FILE.jsonl [--llm NAME] [--limit N] [--errors]
    python benchmarks/facts.py --updates FILE.jsonl

Each line of an extraction file is {"text", "durable", "key"}: a message, whether it states a
lasting fact, and a lower-case word that a note of that fact must hold. Each line of an updates file
is {"old", "new", "relation"}, where the relation is "replaces", "same" or "independent".

With --llm, the model in your own settings reads the messages, at one call for each. The vault and
the cache are temporary. docs/facts.md explains the figures.
"""

import argparse
import json
import os
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from memnotes import Memory
from memnotes.errors import MemnotesError
from memnotes.settings import load_settings

RELATIONS = ("replaces", "same", "independent")


def read_cases(path, limit):
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    return [json.loads(line) for line in lines if line.strip()][:limit]


def share(flags):
    return round(sum(flags) / len(flags), 3) if flags else None


def score_extraction(cases, vault, settings, llm, show_errors):
    """Import each message as a conversation of its own user, so that no case affects another."""
    Memory.init(vault)
    right_notes, found_facts, failures = [], [], 0
    for number, case in enumerate(cases):
        memory = Memory(vault, user=f"case-{number}", settings=settings)
        messages = [
            {"role": "user", "content": case["text"]},
            {"role": "assistant", "content": "OK."},
        ]
        report = memory.ingest(messages, llm=llm, date=date(2025, 1, 1) + timedelta(number))
        # A conversation that the model fails on is read offline, which is not the model's result.
        if llm != "none" and (report.warnings or report.failed):
            failures += 1
            continue
        kinds = ("fact", "procedure", "episode")
        notes = [note.text for note in memory.notes(history=True) if note.type in kinds]
        right_notes += [case["durable"] and "?" not in note for note in notes]
        if case["durable"]:
            found_facts.append(case["key"] in " ".join(notes).lower())
        is_wrong = not found_facts[-1] if case["durable"] else bool(notes)
        if show_errors and is_wrong:
            print(case, notes, file=sys.stderr)
    return {"precision": share(right_notes), "recall": share(found_facts), "failures": failures}


def score_updates(cases, vault, show_errors):
    Memory.init(vault)
    outcomes = {relation: [] for relation in RELATIONS}
    for number, case in enumerate(cases):
        memory = Memory(vault, user=f"case-{number}")
        memory.add(case["old"], date="2025-01-10")
        added = memory.add(case["new"], date="2025-06-10")
        found = "independent"
        if added.repeated:
            found = "same"
        elif added.replaced:
            found = "replaces"
        outcomes[case["relation"]].append(found == case["relation"])
        if show_errors and found != case["relation"]:
            print(case, found, file=sys.stderr)
    return {relation: share(flags) for relation, flags in outcomes.items()}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--extraction", type=Path, metavar="FILE")
    parser.add_argument("--updates", type=Path, metavar="FILE")
    parser.add_argument("--llm", default="none", metavar="NAME", help="the back end that extracts")
    parser.add_argument("--limit", type=int, metavar="N", help="use only the first N cases")
    parser.add_argument("--errors", action="store_true", help="list the cases that went wrong")
    args = parser.parse_args()
    if not (args.extraction or args.updates):
        parser.error("name a file with --extraction or --updates")
    scores, settings = {}, load_settings()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMNOTES_CACHE"] = str(Path(scratch, "cache"))
        # New vaults are listed beside the settings file, and these must not join the user's list.
        os.environ["MEMNOTES_CONFIG"] = str(Path(scratch, "config.toml"))
        if args.extraction:
            cases = read_cases(args.extraction, args.limit)
            vault = Path(scratch, "facts")
            scores |= score_extraction(cases, vault, settings, args.llm, args.errors)
        if args.updates:
            cases = read_cases(args.updates, args.limit)
            scores |= score_updates(cases, Path(scratch, "updates"), args.errors)
    print(json.dumps(scores))


if __name__ == "__main__":
    try:
        main()
    except (MemnotesError, OSError) as error:
        sys.exit(str(error))
