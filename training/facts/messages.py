"""The labelled messages, and the three classifiers that are fitted to them.

The messages in data/ are invented and model-labelled. The labels are the kinds listed in
`memnotes.remember.extract.kinds`, and `disown` for a clause that says that what came before it was
an exercise, a joke or a quotation.
"""

import re
from pathlib import Path
from typing import NamedTuple

from fitting import fit_table

from memnotes.remember.extract import clauses, kinds
from memnotes.remember.extract.tables import Table

DATA = Path(__file__).with_name("data")
SPAN = re.compile(r"⟦([a-z-]+)\|(.*?)⟧", re.DOTALL)
FRAMES = ("frame", "play")
KEPT = ("person", "project", "event", "rule", "project-rule")
# Generated messages repeat the same few parts, which would otherwise outweigh the written ones.
WEIGHT_OF_GENERATED = 0.25


class Span(NamedTuple):
    label: str
    start: int
    end: int


class Message(NamedTuple):
    text: str
    spans: list[Span]

    def span_at(self, offset):
        return next((span for span in self.spans if span.start <= offset < span.end), None)

    def sentences(self):
        """Give each sentence with its offset in the message."""
        done = 0
        for sentence in clauses.read_sentences(self.text):
            offset = self.text.find(sentence.text, done)
            if offset >= 0:
                done = offset + len(sentence.text)
                yield sentence, offset


def lines_of(path):
    return list(filter(None, path.read_text(encoding="utf-8").splitlines()))


def parse(line):
    """Read a message in which each labelled part is written as ⟦label|text⟧."""
    text, spans = line.replace("\\n", "\n"), []
    while found := SPAN.search(text):
        spans.append(Span(found[1], found.start(), found.start() + len(found[2])))
        text = text[: found.start()] + found[2] + text[found.end() :]
    return Message(text, spans)


def read_messages():
    return [parse(line) for path in sorted(DATA.glob("*.txt")) for line in lines_of(path)]


def run_together(message):
    """Give the message as a hasty typist would write it, with no punctuation between clauses."""
    pieces, spans, done, length = [], [], 0, 0
    for span in message.spans:
        between = message.text[done : span.start].replace(",", "")
        inside = message.text[span.start : span.end].rstrip(".!")
        start = length + len(between)
        spans.append(Span(span.label, start, start + len(inside)))
        pieces += [between, inside]
        done, length = span.end, start + len(inside)
    text = "".join(pieces) + message.text[done:].lstrip(",.").rstrip("?")
    return Message(text, spans)


def cut_examples(message):
    """Give the gaps at the edge of a span as cuts, and those inside one as none.

    A gap outside every span is not labelled, unless it is a plain space between two words.
    """
    for sentence, offset in message.sentences():
        for position in clauses.possible_cuts(sentence):
            last, first = sentence.tokens[position - 1 : position + 1]
            before = message.span_at(offset + last.start())
            after = message.span_at(offset + first.start())
            is_plain = sentence.mask[last.end() : first.start()] == " "
            if before != after:
                yield clauses.cut_features(sentence, position), "cut"
            elif before or (is_plain and first[0] not in ("and", "but", "so", "because")):
                yield clauses.cut_features(sentence, position), "none"


def fit_cuts(messages):
    hasty = [run_together(message) for message in messages[::3] if message.spans]
    return fit_table([pair for message in messages + hasty for pair in cut_examples(message)], 3)


def labelled_clauses(message, cuts):
    """Cut a message as memnotes does, and label each clause by the span that holds most of it."""
    found, labels = [], []
    for sentence, offset in message.sentences():
        for clause in clauses.split_clauses(sentence, cuts):
            start, end = offset + clause.start, offset + clause.end
            label = "none"
            for span in message.spans:
                shared = min(end, span.end) - max(start, span.start)
                opens_frame = span.label in FRAMES and start <= span.start < end
                if opens_frame or shared > (end - start) / 2:
                    label = span.label
            found.append(clause)
            labels.append(label)
    return found, labels


def sounds_like_a_fact(model, found, position):
    chance = model.probabilities(kinds.clause_features(found, position))
    return sum(chance[label] for label in KEPT) > 0.4


def others_clauses(labels):
    """Give the positions of the clauses after a frame, and of those that a later one disowns."""
    if "disown" in labels:
        return range(labels.index("disown"))
    framed = [position for position, label in enumerate(labels) if label in FRAMES]
    return range(framed[-1] + 1, len(labels)) if framed else range(0)


def kind_examples(found, labels):
    """Give the clauses that are the writer's own. The others are never judged by their wording."""
    for position, label in enumerate(labels):
        if position not in others_clauses(labels):
            yield kinds.clause_features(found, position), label.replace("disown", "none")


def voice_examples(found, labels, unseen_by):
    """Give the facts as "own", and as "other" the clauses that only sound like facts.

    `unseen_by` is a classifier of kinds that was not fitted to this message, or None.
    """
    is_checked = unseen_by and set(labels) == {"none"} and len(labels) > 1
    for position, label in enumerate(labels):
        is_first_person = not kinds.FIRST_PERSON.isdisjoint(found[position].words)
        is_borrowed = is_first_person and position in others_clauses(labels)
        if label in KEPT:
            yield kinds.voice_features(found, position), "own"
        elif is_borrowed or (is_checked and sounds_like_a_fact(unseen_by, found, position)):
            yield kinds.voice_features(found, position), "other"


def fit_kinds_and_voices(written, generated, cuts):
    written = [labelled_clauses(message, cuts) for message in written]
    generated = [labelled_clauses(message, cuts) for message in generated]
    halves = written[::2], written[1::2]
    examples = [[pair for each in half for pair in kind_examples(*each)] for half in halves]
    voices = [pair for each in generated for pair in voice_examples(*each, None)]
    for half, other_examples in zip(halves, reversed(examples), strict=True):
        model = Table(fit_table(other_examples, 1.5, against="none"))
        voices += [pair for each in half for pair in voice_examples(*each, model)]
    real = examples[0] + examples[1]
    made = [pair for each in generated for pair in kind_examples(*each)]
    importance = [1] * len(real) + [WEIGHT_OF_GENERATED] * len(made)
    fitted = fit_table(real + made, 1.5, against="none", importance=importance)
    return fitted, fit_table(voices, 0.5, against="own")
