"""More training messages, made by filling patterns and by joining parts of labelled messages.

Joining teaches that a fact is one wherever it stands in a message, and whatever is asked beside it.
"""

import random
import re

from fitting import SEED
from messages import DATA, KEPT, lines_of, parse

FILLINGS_PER_PATTERN = 18
JOINED_MESSAGES = 10_000
SLOT = re.compile(r"<(\w+)>")
ONE_CLAUSE = re.compile(r"[^,.:;?!\n\"]{8,110}[.?!]?")
OWN_WORDS = re.compile(r"(?:i|im|ive|my|we|our)\b", re.IGNORECASE)
LAST_PHRASE = re.compile(r"(?<= )(?:about|with|in|at|on|that|because|when|which)(?: [^I ]+){2,8}$")
VERB_PHRASE = re.compile(r"(?:I|i|[Mm]y \w+) (.{12,})")
LEFT_OUT = re.compile(r"^(?:i am|im|ive|i|my) (?=\S+ \S)")
JOINTS = (". ", ". ", ". ", ", ", ", ", ", ", " and ", " but ", " - ", ", and ", ", so ")
HASTY_JOINTS = (". ", ", ", ", ", " ", " ", " ", " and ", " but ", " btw ", " tho ", " so ", " so ")


def filled_patterns():
    chooser = random.Random(SEED)
    fillers = dict(line.split(": ", 1) for line in lines_of(DATA / "patterns/fillers.txt"))

    def fill(slot):
        return SLOT.sub(fill, chooser.choice(fillers[slot[1]].split("|")))

    patterns = lines_of(DATA / "patterns/wordings.txt") * FILLINGS_PER_PATTERN
    return [parse(SLOT.sub(fill, pattern)) for pattern in patterns]


def joined(messages):
    """Make messages of two to four clauses. Half have a fact, and the rest only idle remarks."""
    chooser = random.Random(SEED)
    facts, remarks, requests = single_clauses(messages)
    endings = loose_endings(remarks + requests)
    made = []
    for _ in range(JOINED_MESSAGES):
        parts = [chooser.choice(chooser.choice([facts, remarks])), chooser.choice(requests)]
        if chooser.random() < 0.4:
            parts.append(chooser.choice(chooser.choice([facts, remarks, remarks, requests])))
        label, text = parts[0]
        if OWN_WORDS.match(text) and chooser.random() < 0.5:
            parts[0] = label, f"{text.rstrip('.?!')} {chooser.choice(endings)}"
        if chooser.random() < 0.15:
            parts.append(chooser.choice(requests))
        chooser.shuffle(parts)
        made.append(parse(join(parts, chooser)))
    return made


def single_clauses(messages):
    """Sort the parts that can stand alone into facts, first-person remarks and everything else."""
    facts, remarks, requests = [], [], []
    for message in messages:
        for span in message.spans:
            text = message.text[span.start : span.end]
            stands_alone = span.start == 0 or OWN_WORDS.match(text)
            if span.label in KEPT and stands_alone and ONE_CLAUSE.fullmatch(text):
                facts.append((span.label, text))
        if not message.spans and ONE_CLAUSE.fullmatch(message.text):
            group = remarks if OWN_WORDS.match(message.text) else requests
            group.append(("none", message.text))
    return facts, remarks, requests


def loose_endings(parts):
    """Give phrases with which a clause can run on. They make it no more and no less of a fact."""
    endings = []
    for _, text in parts:
        if found := LAST_PHRASE.search(text.rstrip(".?!")):
            endings.append(found[0])
        if found := VERB_PHRASE.match(text):
            endings.append(f"and {found[1]}")
    return endings


def join(parts, chooser):
    is_hasty = chooser.random() < 0.4
    joints = HASTY_JOINTS if is_hasty else JOINTS
    line = ""
    for number, (label, text) in enumerate(parts, 1):
        joint = chooser.choice(joints) if number < len(parts) else ""
        if is_hasty:
            text = text.lower().replace("i'm", "im").replace("i've", "ive").rstrip(".?!")
            if chooser.random() < 0.25:
                text = LEFT_OUT.sub("", text)
        if joint == ". " and text.endswith((".", "?", "!")):
            joint = " "
        elif joint:
            text = text.rstrip(".?!")
        line += f"⟦{label}|{text}⟧{joint}"
    return line
