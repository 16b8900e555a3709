"""The labelled pairs of statements, and the three models that are fitted to them."""

import csv
import json
import random
import re
import zlib
from collections import Counter, defaultdict
from typing import NamedTuple

from fitting import FOLDS, SEED, fit_table, install
from messages import DATA, Message, Span
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from memnotes.remember.extract import claims, network, pairs
from memnotes.text import words

UNKNOWN = "?"
CUES_PER_ATTRIBUTE = 100
NETWORKS = 5
OF_A_PROJECT = ("database", "hosting", "ci", "package-manager", "framework", "version")
FILLED = (
    *("home", "employer", "job-title", "manager", "car", "phone", "os", "editor", "database"),
    *("hosting", "ci", "bank", "salary", "rent"),
)


class Pair(NamedTuple):
    relation: str
    old_attribute: str
    new_attribute: str
    old: str
    new: str
    is_written: bool = True
    topic: str = ""

    @property
    def fold(self):
        """Pairs on one topic, or with the same earlier statement, are held out together."""
        return zlib.crc32((self.topic or self.old).lower().strip(".").encode()) % FOLDS


class Measured(NamedTuple):
    pair: Pair
    fold: int
    old: claims.Claim
    new: claims.Claim
    evidence: list[float]


def read_pairs():
    found = []
    for path in sorted(DATA.glob("*.tsv")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            relation, attributes, old, new = line.split("\t")
            named = attributes.split("/")
            found.append(Pair(relation, named[0], named[-1], old, new))
    for row in read_rows("pairs-casual.csv"):
        name, old = row["attribute"], row["old"]
        found.append(Pair(row["relation"], name, name, old, row["new"], topic=old))
    chooser = random.Random(SEED)
    for row in read_rows("pairs-topics-*.csv"):
        found += topic_pairs(row, chooser)
    return list(dict.fromkeys(found))


def read_rows(pattern):
    for path in sorted(DATA.glob(pattern)):
        yield from csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter=";")


def topic_pairs(row, chooser):
    """Make pairs from the ways to speak of one thing, such as a person's bank.

    `wordings` state it, `changes` tell that it has changed, and what stands under `beside` leaves
    it true. X is a value, and Y the earlier value. An attribute that starts with "+" can have many
    values at once, and a value of "-" means that the wordings are complete.
    """
    name = row["attribute"].lstrip("+")
    wordings, values = row["wordings"].split("|"), row["values"].split("|")

    def pair(relation, old, new, attribute=name, keeps_value=False):
        first, second = chooser.sample(values, 2) if len(values) > 1 else values * 2
        new = re.sub(r"\bY\b", first, new)
        new = re.sub(r"\bX", first if keeps_value else second, new)
        old = re.sub(r"\bX", first, old)
        return Pair(relation, name, attribute, old, new, topic=wordings[0])

    with_another_value = "replaces" if name == row["attribute"] else "independent"
    for old in wordings:
        others = [wording for wording in wordings if wording != old]
        yield pair("same", old, chooser.choice(others), keeps_value=True)
        if len(values) > 1:
            for new in others[:2]:
                yield pair(with_another_value, old, new)
    if len(values) > 1:
        yield pair(with_another_value, wordings[0], wordings[0])
    for change in row["changes"].split("|"):
        for old in chooser.sample(wordings, 2):
            yield pair("replaces", old, change)
        if "Y" in change.split() and "X" not in change:
            yield pair("independent", chooser.choice(wordings), re.sub(r"\bY\b", "X", change))
    for beside in row["beside"].split("|"):
        for old in chooser.sample(wordings, 2):
            yield pair("independent", old, beside, UNKNOWN)


def statements(labelled):
    """Give each statement whose attribute is known, with that attribute."""
    found = [(pair.old, pair.old_attribute) for pair in labelled]
    found += [(pair.new, pair.new_attribute) for pair in labelled]
    return [(text, attribute) for text, attribute in dict.fromkeys(found) if attribute != UNKNOWN]


def stated_facts(labelled):
    """Give the pairs' earlier statements and the filled wordings as messages that state a fact."""
    earlier = [(pair.old, pair.old_attribute) for pair in labelled if not pair.topic]
    for text, attribute in dict.fromkeys([*earlier, *list(filled_wordings())[::4]]):
        if attribute in OF_A_PROJECT:
            yield Message(text, [Span("project", 0, len(text))])
        elif re.match(r"(?:i|my)\b", text, re.IGNORECASE) and attribute != "rule":
            yield Message(text, [Span("person", 0, len(text))])


def filled_wordings():
    """Give statements made by putting some of an attribute's usual values into its wordings."""
    chooser = random.Random(SEED)
    with open(DATA / "attributes.csv", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            wordings = row["wordings"].split("|")
            for value in row["values"].split("|"):
                for wording in chooser.sample(wordings, min(4, len(wordings))):
                    yield wording.replace("X", value), row["attribute"]


def filled_pairs():
    """Pair two wordings of an attribute that has one value, with the same value or another."""
    chooser = random.Random(SEED)
    with open(DATA / "attributes.csv", encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["attribute"] in FILLED]
    for row in rows * 12:
        name = row["attribute"]
        first, second = chooser.sample(row["values"].split("|"), 2)
        wordings = [
            wording
            for wording in row["wordings"].split("|")
            if claims.read_claim(wording).markers.isdisjoint(("ending", "negation"))
        ]
        before, after = chooser.choices(wordings, k=2)
        old = before.replace("X", first)
        yield Pair("replaces", name, name, old, after.replace("X", second), False)
        if before != after and chooser.random() < 0.5:
            yield Pair("same", name, name, old, after.replace("X", first), False)


def unrelated_pairs(labelled):
    """Pair statements of different attributes, as most of a note's neighbours in a vault are."""
    chooser = random.Random(SEED)
    # Two statements on an unlisted attribute could be about one thing.
    unlisted = (pairs.OTHER, "thing", "count")
    known = [(text, name) for text, name in statements(labelled) if name not in unlisted]
    by_term = defaultdict(list)
    for text, attribute in known:
        for term in words.terms(text):
            by_term[term].append((text, attribute))
    made = []
    for new, new_attribute in chooser.sample(known, len(known) // 2):
        alike = [other for term in words.terms(new) for other in by_term[term]]
        others = [other for other in alike if other[1] != new_attribute]
        old, old_attribute = chooser.choice(others or known)
        if old_attribute != new_attribute:
            made.append(Pair("independent", old_attribute, new_attribute, old, new, False))
    for _ in known[::4]:
        old, new = (pair.old for pair in chooser.sample(labelled, 2))
        if pairs.same_attribute(claims.read_claim(old), claims.read_claim(new)) < 0.3:
            made.append(Pair("independent", UNKNOWN, UNKNOWN, old, new, False))
    return made


def fit_attributes_and_wording(labelled):
    examples = [
        (claims.attribute_features(claims.words_of(text)), attribute)
        for text, attribute in [*statements(labelled), *filled_wordings()]
    ]
    install("attributes.bin", fit_table(examples, 8))
    examples = [(network.wording_of_pair(*read(pair)), pair.relation) for pair in labelled]
    install("wording.bin", fit_table(examples, 0.3))


def read(pair):
    return claims.read_claim(pair.old), claims.read_claim(pair.new)


def unseen_evidence(labelled):
    """Measure each pair with models that were not fitted to it, as will be the case in use."""
    measured, filled = [], list(filled_pairs())
    for fold in range(FOLDS):
        fit_attributes_and_wording([pair for pair in labelled if pair.fold != fold])
        held_out = [pair for pair in labelled if pair.fold == fold]
        made = unrelated_pairs(held_out) + filled[fold::FOLDS]
        for pair in held_out + made:
            old, new = read(pair)
            measured.append(Measured(pair, fold, old, new, network.evidence(old, new)))
    return measured


def fit_network(measured):
    """Fit several small networks, and join them into one that gives the mean of their scores."""
    scaler = StandardScaler()
    rows = scaler.fit_transform([each.evidence for each in measured])
    labels = [each.pair.relation for each in measured]
    units, bias = [], 0
    for seed in range(SEED, SEED + NETWORKS):
        model = MLPClassifier(
            20, alpha=0.5, learning_rate_init=0.002, tol=2e-3, n_iter_no_change=4, random_state=seed
        )
        model.fit(rows, labels)
        inputs = model.coefs_[0].T / scaler.scale_
        offsets = model.intercepts_[0] - inputs @ scaler.mean_
        outputs = model.coefs_[1] / NETWORKS
        units += zip(*(part.round(4).tolist() for part in (inputs, offsets, outputs)), strict=True)
        bias += model.intercepts_[1] / NETWORKS
    joined = {"relations": list(model.classes_), "bias": bias.round(4).tolist(), "units": units}
    return json.dumps(joined, separators=(",", ":")).encode()


def fit_cues(labelled):
    """List for each attribute the index terms that most often stand in its statements alone."""
    counts, totals = defaultdict(Counter), Counter()
    for text, attribute in [*statements(labelled), *filled_wordings()]:
        terms = sorted(term for term in set(words.terms(text)) if term.isalpha())
        counts[attribute].update(terms)
        totals.update(terms)
    cues = {}
    for attribute, counted in sorted(counts.items()):
        ranked = sorted(counted, key=lambda term: -(counted[term] ** 2) / totals[term])
        cues[attribute] = " ".join(ranked[:CUES_PER_ATTRIBUTE])
    del cues[pairs.OTHER]
    return json.dumps(cues, indent=0).encode()
