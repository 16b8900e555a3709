"""Evidence recall on LoCoMo by context size, beside plain BM25.

    python benchmarks/recall.py path/to/locomo10.json [--semantic] [--first N] [--plot recall.svg]

LoCoMo (Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, ACL 2024) labels the turns that answer each question.
Each conversation goes into a scratch vault, offline, and each question is put to `Memory.context`. A turn is
recalled if the text that comes back holds four fifths of its runs of four words.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from memnotes import Memory, Settings, estimate_tokens
from memnotes.text.dates import parse_date

BUDGETS = (125, 250, 500, 1000, 2000)
UNANSWERABLE = 5

Retriever = Callable[[str, int | None], str]


class Dialogue(NamedTuple):
    """Sessions as plain transcripts, and each question with the text of its evidence."""

    sessions: list[dict[str, Any]]
    questions: list[tuple[str, list[str]]]


def read_locomo(path: Path) -> Iterator[Dialogue]:
    for sample in json.loads(path.read_text(encoding="utf-8")):
        sessions, said = [], {}
        for name, turns in sample["conversation"].items():
            if re.fullmatch(r"session_\d+", name):
                for turn in turns:
                    caption = (
                        f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                    )
                    said[turn["dia_id"]] = turn["text"] + caption
                messages = [
                    {"role": "user", "name": turn["speaker"], "content": said[turn["dia_id"]]}
                    for turn in turns
                ]
                sessions.append(
                    {
                        "id": name,
                        "date": sample["conversation"][f"{name}_date_time"],
                        "messages": messages,
                    }
                )
        questions = [
            (
                item["question"],
                [
                    said[turn]
                    for turn in re.findall(r"D\d+:\d+", " ".join(item["evidence"]))
                    if turn in said
                ],
            )
            for item in sample["qa"]
            if item["category"] != UNANSWERABLE
        ]
        yield Dialogue(
            sessions, [(question, evidence) for question, evidence in questions if evidence]
        )


def recalled_share(evidence: list[str], context: str) -> float:
    def plain(text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.casefold())

    shown = f" {' '.join(plain(context))} "

    def is_recalled(words: list[str]) -> bool:
        runs = [" ".join(words[start : start + 4]) for start in range(max(1, len(words) - 3))]
        return fmean(f" {run} " in shown for run in runs) >= 0.8

    return fmean(is_recalled(plain(turn)) for turn in evidence)


def plain_bm25(dialogue: Dialogue) -> Retriever:
    """SQLite's stemmed BM25 over single turns, best first until the budget is used, or with none the best five."""
    database = sqlite3.connect(":memory:")
    database.execute(
        "CREATE VIRTUAL TABLE turns USING fts5(said, day UNINDEXED, tokenize = porter)"
    )
    for session in dialogue.sessions:
        day = parse_date(session["date"]).isoformat()[:10]
        rows = [
            (f"{message['name']}: {message['content']}", day) for message in session["messages"]
        ]
        database.executemany("INSERT INTO turns VALUES (?, ?)", rows)

    def retrieve(question: str, budget: int | None) -> str:
        any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        lines, used = [], 0
        query = "SELECT day || ' ' || said FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT ?"
        for (line,) in database.execute(query, (any_word, 200 if budget else 5)):
            used += estimate_tokens(line) + 1
            if budget and used > budget:
                break
            lines.append(line)
        return "\n".join(lines)

    return retrieve


def retrievers(dialogue: Dialogue, folder: str, semantic: bool) -> dict[str, Retriever]:
    os.environ.update(MEMNOTES_CACHE=f"{folder}/cache", MEMNOTES_CONFIG=f"{folder}/config.toml")
    Memory.init(f"{folder}/vault").ingest(*dialogue.sessions, llm="none")

    def through(settings: Settings) -> Retriever:
        memory = Memory(f"{folder}/vault", settings=settings)

        def retrieve(question: str, budget: int | None) -> str:
            text = memory.context(question, budget=budget).text
            if memory.warnings:
                raise SystemExit(memory.warnings[0])
            return text

        return retrieve

    found = {"plain BM25": plain_bm25(dialogue), "memnotes": through(Settings())}
    return found | ({"memnotes, semantic": through(Settings(semantic=True))} if semantic else {})


def measure(
    dialogues: list[Dialogue], semantic: bool
) -> dict[str, dict[int | None, tuple[float, float]]]:
    """(mean recall, mean tokens) by system and budget; None stands for no budget."""
    seen: dict[str, dict[int | None, list[tuple[float, int]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for dialogue in dialogues:
        with tempfile.TemporaryDirectory() as folder:
            for name, retrieve in retrievers(dialogue, folder, semantic).items():
                for question, evidence in dialogue.questions:
                    for budget in (*BUDGETS, None):
                        context = retrieve(question, budget)
                        seen[name][budget].append(
                            (recalled_share(evidence, context), estimate_tokens(context))
                        )
    return {
        name: {
            budget: (fmean(r for r, _ in runs), fmean(t for _, t in runs))
            for budget, runs in budgets.items()
        }
        for name, budgets in seen.items()
    }


def plot(results: dict[str, dict[int | None, tuple[float, float]]], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, budgets in reversed(results.items()):
        axes.plot(BUDGETS, [budgets[budget][0] for budget in BUDGETS], marker="o", label=name)
    axes.set(xscale="log", xlabel="budget in tokens", ylabel="evidence recall", ylim=(0, 1))
    axes.set_xticks(BUDGETS, map(str, BUDGETS))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("locomo", type=Path, help="the public locomo10.json")
    parser.add_argument(
        "--semantic", action="store_true", help="also measure with the semantic extra"
    )
    parser.add_argument("--first", type=int, metavar="N", help="only the first N conversations")
    parser.add_argument(
        "--skip", type=int, default=0, metavar="N", help="leave out the first N; 5 were tuned on"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw recall against tokens; needs matplotlib"
    )
    options = parser.parse_args()
    dialogues = list(read_locomo(options.locomo))[options.skip : options.first]
    results = measure(dialogues, options.semantic)
    print(f"{sum(len(dialogue.questions) for dialogue in dialogues)} questions\n")
    print(
        f"| budget in tokens | {' | '.join(map(str, BUDGETS))} | none given |\n|{'---|' * (len(BUDGETS) + 2)}"
    )
    for name, budgets in results.items():
        sized = " | ".join(f"{budgets[budget][0]:.2f}" for budget in BUDGETS)
        print(f"| {name} | {sized} | {budgets[None][0]:.2f} in {budgets[None][1]:.0f} tokens |")
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
