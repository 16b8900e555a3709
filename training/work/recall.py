"""Fit the weights with which coding sessions are recalled.

    python training/work/recall.py VAULT QUESTIONS.json[.gz] OFF_TOPIC.txt

VAULT holds the imported sessions of one project; benchmarks/work.py --keep makes one. QUESTIONS has
{"questions": [{"question", "keys"}], "follow_ups": [text]}, where a line that holds a key answers
the question. OFF_TOPIC has prompts, one a line, that should get nothing. It prints figures from
five-fold cross-validation, and writes memnotes/recall/work/weights.json.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
from fitting import choice, logistic

from memnotes.index.store import Index
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.recall.candidates import VisiblePassages
from memnotes.recall.steering import is_steering
from memnotes.recall.work import lane
from memnotes.recall.work.matches import WorkMatches
from memnotes.recall.work.signals import lines_with_signals
from memnotes.vault.files import Vault

FOLDS = 5
LINE_PENALTY = 0.5
SPEAKING_PENALTY = 0.1
TOP_LINES = 14


def fit_lines(visible, questions):
    cases = []
    for question in questions:
        lines = lines_with_signals(WorkMatches(question["question"], visible))
        names = list(lines[0][1])
        matrix = np.array([[signals[name] for name in names] for _, signals in lines], float)
        keys = [key.casefold() for key in question["keys"]]
        is_right = [any(key in line.text.casefold() for key in keys) for line, _ in lines]
        if any(is_right):
            cases.append((matrix, np.array(is_right)))
    found = 0
    for fold in range(FOLDS):
        weights = choice([c for n, c in enumerate(cases) if n % FOLDS != fold], LINE_PENALTY)
        for matrix, is_right in cases[fold::FOLDS]:
            found += is_right[np.argsort(-matrix @ weights)[:TOP_LINES]].any()
    print(f"answer among the lines read: {len(cases) / len(questions):.2f}")
    print(f"answer in the best {TOP_LINES} lines: {found / len(questions):.2f}")
    return dict(zip(names, choice(cases, LINE_PENALTY).round(2).tolist(), strict=True))


def fit_speaking(visible, prompts_by_kind):
    rows, kinds = [], []
    for kind, prompts in prompts_by_kind.items():
        for prompt in prompts:
            if evidence := lane.evidence_for(prompt, WorkMatches(prompt, visible)):
                rows.append(list(evidence.values()))
                kinds.append(kind if not is_steering(prompt) else f"steering {kind}")
                names = list(evidence)
    matrix, kinds = np.array(rows, float), np.array(kinds)
    labels = (kinds == "questions").astype(float)
    folds = np.arange(len(rows)) % FOLDS
    speaks = np.zeros(len(rows), bool)
    for fold in range(FOLDS):
        weights = logistic(matrix[folds != fold], labels[folds != fold], SPEAKING_PENALTY)
        speaks[folds == fold] = matrix[folds == fold] @ weights >= lane.LEAST_ODDS
    for kind, prompts in prompts_by_kind.items():
        print(f"speaks for {speaks[kinds == kind].sum() / len(prompts):.2f} of the {kind}")
    weights = logistic(matrix, labels, SPEAKING_PENALTY)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def main():
    folder, questions_file, off_topic_file = map(Path, sys.argv[1:])
    content = questions_file.read_bytes()
    data = json.loads(gzip.decompress(content) if questions_file.suffix == ".gz" else content)
    prompts = {
        "questions": [question["question"] for question in data["questions"]],
        "follow-ups": data["follow_ups"],
        "off-topic prompts": off_topic_file.read_text(encoding="utf-8").splitlines(),
    }
    vault = Vault(folder)

    def fit(snapshot):
        visible = VisiblePassages(View(vault, snapshot, Scope()))
        lines = fit_lines(visible, data["questions"])
        return {"lines": lines, "speaking": fit_speaking(visible, prompts)}

    table = json.dumps(Index(vault).read(fit), indent=2)
    Path(lane.WEIGHTS_FILE).write_text(table + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
