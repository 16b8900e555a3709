"""Fit the weights with which coding sessions are recalled.

    python training/work/recall.py VAULT DATA.json[.gz] OFF_TOPIC.txt

DATA is the file that benchmarks/work.py takes, and VAULT is what its --keep makes of it. The
weights are fitted to questions.jsonl beside this script, which are model-labelled, and to DATA's
own questions and follow-ups. OFF_TOPIC has prompts, one a line, that should get nothing. It prints
figures from five-fold cross-validation, and writes memnotes/recall/work/weights.json.
"""

import gzip
import json
import sys
from itertools import compress
from pathlib import Path

import numpy as np
from fitting import choice, logistic

from memnotes.index.store import Index
from memnotes.notes.scope import Scope
from memnotes.notes.view import read_view
from memnotes.recall.candidates import VisiblePassages
from memnotes.recall.work import lane
from memnotes.recall.work.commands import Commands
from memnotes.recall.work.matches import WorkMatches
from memnotes.recall.work.signals import places_of
from memnotes.vault.files import Vault

FOLDS = 5
PLACE_PENALTY = 0.3
LINE_PENALTY = 1.0
TEST_PENALTY = 0.1
# For each test for silence: the share of the questions that it lets through, and what it ignores.
ON_TOPIC = 0.988, ["it reads like steering"]
# Follow-ups often match well, but a good match must never count against a prompt.
STANDS_ALONE = (
    0.99,
    [
        "a few lines have the words",
        "an exchange matches",
        "the sessions have the words",
        "a session has the words",
        "it has words that no session has",
        "it speaks of the past or of us",
        "words stand together as asked",
    ],
)


def matrix_of(rows, names):
    return np.array([[signals.get(name, 0) for name in names] for signals in rows], float)


def fit_choice(what, cases, penalty):
    """Fit to cases of (signals of each row, whether each row is right)."""
    names = list(dict.fromkeys(name for rows, _ in cases for signals in rows for name in signals))
    cases = [(matrix_of(rows, names), np.array(right)) for rows, right in cases if any(right)]
    found = 0
    for fold in range(FOLDS):
        weights = choice([case for n, case in enumerate(cases) if n % FOLDS != fold], penalty)
        for matrix, right in cases[fold::FOLDS]:
            found += right[np.argsort(-matrix @ weights)[:3]].any()
    print(f"{what}: a right one is among the best three in {found} of {len(cases)} cases")
    return dict(zip(names, choice(cases, penalty).round(2).tolist(), strict=True))


def fit_ranking(visible, questions):
    place_cases, line_cases, commands, are_right = [], [], [], []
    for question in questions:
        matches = WorkMatches(question["question"], visible)
        places = places_of(matches)
        keys = [key.casefold() for key in question["keys"]]

        def answers(line, keys=keys):
            return any(key in line.text.casefold() for key in keys)

        for command in Commands(matches).places():
            commands.append(command.signals)
            are_right.append(answers(command.lines[0]))
        right = [any(map(answers, place.lines)) for place in places]
        place_cases.append(([place.signals for place in places], right))
        for place in [place for place in compress(places, right) if place.lines[1:]][:2]:
            lines = lane.lines_of(place, matches)
            right = [answers(candidate.passage) for candidate, *_ in lines]
            line_cases.append(([signals for *_, signals in lines], right))
    names = list(commands[0])
    weights = logistic(matrix_of(commands, names), np.array(are_right, float), PLACE_PENALTY)
    return {
        "commands": dict(zip(names, weights.round(2).tolist(), strict=True)),
        "places": fit_choice("places", place_cases, PLACE_PENALTY),
        "lines": fit_choice("lines", line_cases, LINE_PENALTY),
    }


def fit_test(what, questions, others, passed, ignored):
    """Fit a test that most questions pass, and as few of the other prompts as can be."""
    names = list(questions[0])
    matrix = matrix_of(questions + list(filter(None, others)), names)
    matrix[:, [names.index(name) for name in ignored]] = 0
    labels = np.arange(len(matrix)) < len(questions)

    def fit(rows):
        weights = logistic(matrix[rows], labels[rows].astype(float), TEST_PENALTY)
        weights[names.index("any")] -= np.quantile(matrix[rows & labels] @ weights, 1 - passed)
        return weights

    folds = np.arange(len(matrix)) % FOLDS
    passes = np.zeros(len(matrix), bool)
    for fold in range(FOLDS):
        passes[folds == fold] = matrix[folds == fold] @ fit(folds != fold) >= 0
    wrongly = passes[~labels].sum() / len(others)
    print(f"{what}: passes {passes[labels].mean():.2f} of the questions, {wrongly:.2f} of the rest")
    return dict(zip(names, fit(folds >= 0).round(2).tolist(), strict=True))


def main():
    folder, questions_file, off_topic_file = map(Path, sys.argv[1:])
    content = questions_file.read_bytes()
    data = json.loads(gzip.decompress(content) if questions_file.suffix == ".gz" else content)
    own = Path(__file__).with_name("questions.jsonl").read_text(encoding="utf-8")
    questions = data["questions"] + [json.loads(line) for line in own.splitlines()]

    def fit(view):
        visible = VisiblePassages(view)

        def evidence(prompts):
            return [lane.evidence_for(WorkMatches(prompt, visible)) for prompt in prompts]

        asked = list(filter(None, evidence(row["question"] for row in questions)))
        off_topic = evidence(off_topic_file.read_text(encoding="utf-8").splitlines())
        follow_ups = evidence(data["follow_ups"])
        return fit_ranking(visible, questions) | {
            "on topic": fit_test("on topic", asked, off_topic, *ON_TOPIC),
            "stands alone": fit_test("stands alone", asked, follow_ups, *STANDS_ALONE),
        }

    table = json.dumps(read_view(Index(Vault(folder)), Scope(), fit), indent=2)
    Path(lane.WEIGHTS_FILE).write_text(table + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
