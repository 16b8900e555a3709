"""The labelled messages, and the two classifiers that are fitted to them."""

import random
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from fitting import SEED, fit_table

from memnotes.remember.extract import clauses, kinds, lexicon

DATA = Path(__file__).with_name("data")
SPAN = re.compile(r"⟦([a-z-]+)\|(.*?)⟧", re.DOTALL)
OWN_WORDS = re.compile(r"\b(?:i|im|my|we|our|always|never)\b", re.IGNORECASE)
FRAMES = ("frame", "play")


class Span(NamedTuple):
    label: str
    start: int
    end: int


class Message(NamedTuple):
    text: str
    spans: list[Span]
    file: str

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


def read_messages():
    messages = []
    for path in sorted(DATA.glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            text, spans = line.replace("\\n", "\n"), []
            while found := SPAN.search(text):
                spans.append(Span(found[1], found.start(), found.start() + len(found[2])))
                text = text[: found.start()] + found[2] + text[found.end() :]
            messages.append(Message(text, spans, path.stem))
    return messages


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
    return Message(text, spans, message.file)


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


def kind_examples(message, cuts):
    """Give the clauses up to the end of a frame. What follows is never judged by its wording."""
    found, labels = labelled_clauses(message, cuts)
    for position, label in enumerate(labels):
        if position and labels[position - 1] in FRAMES and label not in FRAMES:
            return
        yield kinds.clause_features(found, position), label


def on_other_subjects(messages):
    """Give the unlabelled messages again, with some words swapped for others of their class.

    This teaches the classifier that a word it seldom saw is no sign of a fact.
    """
    chooser = random.Random(SEED)
    by_class = defaultdict(list)
    for word in sorted({word for each in messages for word in lexicon.WORD.findall(each.text)}):
        by_class[lexicon.look_up(word.lower()).broad].append(word)

    def swap(found):
        is_opening = found.start() < 12
        if is_opening or chooser.random() < 0.3:
            return found[0]
        return chooser.choice(by_class[lexicon.look_up(found[0].lower()).broad])

    for message in messages:
        if not message.spans and not OWN_WORDS.search(message.text):
            for _ in range(3 if len(message.text) > 60 else 1):
                yield Message(lexicon.WORD.sub(swap, message.text), [], message.file)


def fit_kinds(messages, cuts):
    every = [*messages, *on_other_subjects(messages)]
    return fit_table([pair for message in every for pair in kind_examples(message, cuts)], 4)
