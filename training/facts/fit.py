"""Fit the weights of offline extraction, and write them to memnotes/remember/extract/weights/.

    python training/facts/fit.py                   fit everything but the table of words
    python training/facts/fit.py words             make that table again (downloads a model)
    python training/facts/fit.py messages --check  also print figures for held-out examples

It needs numpy and scikit-learn, and for `words` also huggingface-hub and safetensors.
"""

import argparse
import sys
from collections import Counter

import generated
import messages
import relations
from fitting import FOLDS, install
from threadpoolctl import threadpool_limits

from memnotes.model import Turn
from memnotes.remember.extract import compare, network, offline, tables


def fit_messages(written):
    made = generated.filled_patterns() + list(relations.stated_facts(relations.read_pairs()))
    made += generated.joined(written + made)
    install("cuts.bin", messages.fit_cuts(written + made))
    kinds, voices = messages.fit_kinds_and_voices(written, made, tables.table("cuts"))
    install("kinds.bin", kinds)
    install("voices.bin", voices)


def check_messages(labelled):
    """Print precision and recall by message, for a fifth that is left out of the fit."""
    held_out = labelled[::FOLDS]
    fit_messages([each for number, each in enumerate(labelled) if number % FOLDS])
    counts = Counter()
    for message in held_out:
        notes = offline.extract([Turn("1", "user", message.text)], None)
        is_lasting = any(span.label in messages.KEPT for span in message.spans)
        counts[is_lasting, bool(notes)] += 1
        if is_lasting != bool(notes):
            print("missed" if is_lasting else "junk", repr(message.text), file=sys.stderr)
    right = counts[True, True]
    precision, recall = right / (right + counts[False, True]), right / (right + counts[True, False])
    print(f"messages: precision {precision:.3f}, recall {recall:.3f}")


def check_pairs(measured):
    """Print the share of each relation that is found, for pairs that nothing was fitted to."""
    right, total = Counter(), Counter()
    for fold in range(FOLDS):
        others = [each for each in measured if each.fold != fold]
        install("relations.json", relations.fit_network(others))
        for each in measured:
            if each.fold == fold and each.pair.is_written:
                chance = network.chances(each.evidence)
                found = compare.decide(each.old, each.new, each.evidence)
                wanted = each.pair.relation
                total[wanted] += 1
                if found.replace("unsure", "independent") == wanted:
                    right[wanted] += 1
                else:
                    old, new = each.pair.old, each.pair.new
                    print(wanted, found, f"{chance[wanted]:.2f}", old, "|", new, file=sys.stderr)
    print("pairs:", ", ".join(f"{name} {right[name] / total[name]:.3f}" for name in sorted(total)))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=["words", "messages", "pairs"])
    parser.add_argument("--check", action="store_true", help="errors are listed on stderr")
    args = parser.parse_args()
    if args.part == "words":
        from vocabulary import fit_words

        install("words.bin", fit_words())
    if args.part != "pairs":
        labelled = messages.read_messages()
        if args.check:
            check_messages(labelled)
        fit_messages(labelled)
    if args.part != "messages":
        labelled = relations.read_pairs()
        measured = relations.unseen_evidence(labelled)
        if args.check:
            check_pairs(measured)
        relations.fit_attributes_and_wording(labelled)
        install("relations.json", relations.fit_network(measured))
        install("cues.json", relations.fit_cues(labelled))


if __name__ == "__main__":
    # With several threads, the order of sums and so the weights would vary from run to run.
    with threadpool_limits(1):
        main()
