"""Fit the weights and cut-offs of ranking and silence, and write them to weights.json.

    pip install scipy
    python training/ranking/fit.py --chats locomo.json beam.json --implicit ikat.json \\
        --off-topic prompts.txt --manuals FOLDER... [--semantic] [--worth]

benchmarks/recall_sets.py describes the files, and docs/recall.md names the data behind the shipped
weights. Run it once without and once with --semantic: each run writes its own half of the table.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import tomllib
import zlib
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

import numpy as np
from models import Array, Ranking, Silence, Weights
from recall_sets import (
    History,
    Question,
    name_of,
    read_conversations,
    read_documentation,
    read_prompts,
)
from samples import Judged, Ranked, Sampler

from memnotes.recall.ranking.weights import WEIGHTS_FILE, Fitted

EXAMPLES = Path(__file__).with_name("examples.toml")
# Each vault of a set gets a share of the off-topic prompts, so that the set sees each this often.
PROMPT_REPEATS = 2
# The penalty on length is fitted to the first size. With no size, contexts average the second.
MEASURED_CHARS, USUAL_CHARS = 2000, 2300
LENGTH_SIGNAL = "is long"
FOLDS = 3
JOURNAL_TURNS, JOURNAL_QUESTION_STEP = 3, 5


class DataSet(NamedTuple):
    """Vaults of one kind. `unanswered` holds, by a vault's name, prompts that should get nothing.

    The questions of an implicit set are for the personal lane, so they should get nothing here.
    """

    name: str
    histories: list[History]
    unanswered: dict[str, list[str]]
    is_implicit: bool = False


def read_examples(manuals: list[Path]) -> tuple[list[DataSet], list[str]]:
    """Return the invented vaults and the manuals, and the idle prompts that every vault gets."""
    tables = tomllib.loads(EXAMPLES.read_text(encoding="utf-8"))
    idle = tables.pop("idle")
    unanswered = {name: table["unanswered"] for name, table in tables.items()}
    histories = {name: _invented_history(name, table) for name, table in tables.items()}
    of_manuals = histories.pop("manuals")
    notes = read_documentation(manuals)
    of_manuals.notes = {f"manuals/{path}": text for path, text in notes.items()}
    invented = DataSet("invented", list(histories.values()), unanswered)
    return [invented, DataSet("manuals", [of_manuals], unanswered)], idle


def _invented_history(name: str, table: dict[str, Any]) -> History:
    questions = [Question(text, [answer]) for text, answer in table["questions"].items()]
    chats = []
    for day, texts in table.get("chats", {}).items():
        turns = zip(cycle(["user", "assistant"]), texts, strict=False)
        messages = [{"role": role, "content": text} for role, text in turns]
        chats.append({"id": f"{name}-{day}", "date": day, "messages": messages})
    return History(name, questions, chats, table.get("notes", {}), table.get("facts", []))


def as_journal(data: DataSet) -> DataSet:
    """Save a set's conversations as one large folder of untitled notes, as a journal would be."""
    notes = {}
    for history in data.histories:
        for chat in history.chats:
            said = [f"{turn.get('name', 'Me')}: {turn['content']}" for turn in chat["messages"]]
            for start in range(0, len(said), JOURNAL_TURNS):
                text = "\n\n".join(said[start : start + JOURNAL_TURNS])
                notes[f"journal/entry{len(notes)}.md"] = text
    questions = [question for history in data.histories for question in history.questions]
    journal = History("journal", questions[::JOURNAL_QUESTION_STEP], notes=notes)
    return DataSet("journal", [journal], {})


def collect(
    data: DataSet, off_topic: list[str], idle: list[str], folder: Path, *, semantic: bool
) -> tuple[list[Ranked], list[Judged]]:
    ranked: list[Ranked] = []
    judged: list[Judged] = []
    step = max(1, len(data.histories) // PROMPT_REPEATS)
    for place, history in enumerate(data.histories):
        sampler = Sampler(data.name, history.open(folder, semantic=semantic))
        questions = [question.text for question in history.questions]
        # In a journal, a question's answer is a turn, which would teach nothing about notes.
        if not data.is_implicit and data.name != "journal":
            ranked += map(sampler.ranked, history.questions)
        judged += sampler.judged(questions, "questions", should_answer=not data.is_implicit)
        share = slice(place % step, None, step)
        unanswered = idle[share] + data.unanswered.get(history.name, [])
        judged += sampler.judged(unanswered, "idle prompts", should_answer=False)
        judged += sampler.judged(off_topic[share], "off-topic prompts", should_answer=False)
    return ranked, judged


def fit(ranking: Ranking, silence: Silence) -> Fitted:
    weights = with_best_length_penalty(ranking, ranking.fit())
    return Fitted(weights, *silence.fit(), least_share(ranking, weights))


def with_best_length_penalty(ranking: Ranking, weights: Weights) -> Weights:
    """Raise the penalty on length. The likelihood does not know that a long passage costs room."""

    def recall(choice: Weights) -> float:
        return sum(ranking.mean_by_group(ranking.recall_within(choice, MEASURED_CHARS)).values())

    penalties = (round(weights[LENGTH_SIGNAL] - extra / 5, 2) for extra in range(5))
    return max((weights | {LENGTH_SIGNAL: penalty} for penalty in penalties), key=recall)


def least_share(ranking: Ranking, weights: Weights) -> float:
    """Find the cut-off at which the candidates above it come to the usual size, on average."""
    shares = ranking.shares(weights)
    best_first = np.argsort(-shares)
    mean_chars = np.cumsum(ranking.lengths[best_first]) / len(ranking.samples)
    last = min(np.searchsorted(mean_chars, USUAL_CHARS), len(shares) - 1)
    return round(float(shares[best_first[last]]), 4)


def report(ranking: Ranking, silence: Silence, fitted: Fitted) -> None:
    """Print each set's figures as fitted, and with each third left out of the fit in turn."""
    question_folds = _folds([sample.question for sample in ranking.samples])
    prompt_folds = _folds([sample.prompt for sample in silence.samples])
    recall = np.zeros(len(question_folds))
    answered = np.zeros(len(prompt_folds))
    for fold in range(FOLDS):
        weights = ranking.fit(question_folds != fold)
        weights[LENGTH_SIGNAL] = fitted.ranking[LENGTH_SIGNAL]
        recall += (question_folds == fold) * ranking.recall_within(weights, MEASURED_CHARS)
        weights, bar = silence.fit(prompt_folds != fold)
        answered += (prompt_folds == fold) * (silence.odds(weights) >= bar)
    print(f"Estimated recall in {MEASURED_CHARS} characters: as fitted, left out")
    _print_means(ranking.groups, ranking.recall_within(fitted.ranking, MEASURED_CHARS), recall)
    print("Share answered: as fitted, left out")
    _print_means(silence.groups, silence.odds(fitted.silence) >= fitted.bar, answered)


def _folds(texts: list[str]) -> Array:
    return np.array([zlib.crc32(text.encode()) % FOLDS for text in texts])


def _print_means(groups: Array, *columns: Array) -> None:
    for group in dict.fromkeys(groups):
        means = "  ".join(f"{column[groups == group].mean():.3f}" for column in columns)
        print(f"  {group:36} {means}")


def save(fitted: Fitted, *, semantic: bool) -> None:
    path = Path(WEIGHTS_FILE)
    table = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    table["semantic" if semantic else "keywords"] = fitted._asdict()
    path.write_text(json.dumps(table, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--chats", type=Path, nargs="+", required=True, help="sets of conversations")
    add("--implicit", type=Path, nargs="*", default=[], help="sets for the personal lane")
    add("--off-topic", type=Path, required=True, help="real prompts, one on each line")
    add("--manuals", type=Path, nargs="+", required=True, help="folders of documentation")
    add("--semantic", action="store_true", help="fit the weights that go with embeddings")
    add("--worth", action="store_true", help="print how much the fit loses without each signal")
    add("--keep", type=Path, metavar="FOLDER", help="keep the vaults here for the next run")
    return parser.parse_args()


def read_sets(options: argparse.Namespace) -> tuple[list[DataSet], list[str]]:
    sets, idle = read_examples(options.manuals)
    chats = [DataSet(name_of(path), read_conversations(path), {}) for path in options.chats]
    sets += [*chats, as_journal(chats[0])]
    for path in options.implicit:
        # Their vaults are many and alike, so a quarter of them is enough.
        sets.append(DataSet(name_of(path), read_conversations(path)[::4], {}, is_implicit=True))
    return sets, idle


def main() -> None:
    options = parse_options()
    sets, idle = read_sets(options)
    off_topic = read_prompts(options.off_topic)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        found = [collect(data, off_topic, idle, folder, semantic=options.semantic) for data in sets]
    ranking = Ranking([sample for ranked, _ in found for sample in ranked])
    silence = Silence([sample for _, judged in found for sample in judged])
    fitted = fit(ranking, silence)
    save(fitted, semantic=options.semantic)
    report(ranking, silence, fitted)
    if options.worth:
        print("Worth of the ranking signals:", json.dumps(ranking.worth(), indent=2))
        print("Worth of the silence signals:", json.dumps(silence.worth(), indent=2))


if __name__ == "__main__":
    main()
