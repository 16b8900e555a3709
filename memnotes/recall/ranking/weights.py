"""What each signal adds to the logarithm of a passage's odds. docs/benchmarks.md tells how they were fitted."""

# signal: (with keywords alone, with embeddings too)
_FITTED = {
    "matches the words": (1.8, 0.6),
    "has a phrase": (1.2, 0.9),
    "has a near word": (0.9, 0.9),
    "covers it with what precedes": (1.3, 1.1),
    "covers it with its neighbours": (1.1, 1.0),
    "its note covers it": (1.8, 1.7),
    "its note matches": (1.5, 1.0),
    "answers a matching question": (1.6, 1.0),
    "continues a match": (1.4, 1.0),
    "follows a match": (0.4, 0.2),
    "precedes a match": (0.7, 0.2),
    "matches in the first person": (0.9, 0.9),
    "gave a fact": (0.4, 0.4),
    "opens the conversation": (0.6, 0.6),
    "is deep in a turn": (-1.3, -1.3),
    "is a reaction": (-0.6, -0.6),
    "is long": (-0.9, -0.8),
    "is someone else's": (-2.3, -2.4),
    "is in the period": (1.8, 1.7),
    "is near the period": (2.9, 2.9),
    "gives a time": (1.6, 1.4),
    "gives an amount": (1.0, 1.0),
    "gives a name": (1.6, 1.6),
    "gives a preference": (2.6, 2.7),
    "is near in meaning": (0.0, 2.5),
    "follows that meaning": (0.0, 0.7),
    "precedes that meaning": (0.0, 0.5),
}
# The public data has no written notes, and next to no answers in the assistant's words, so these are set by reason.
_CHOSEN = {
    "stands alone": (2.2, 1.6),
    "is a summary": (-2.0, -2.0),
    "is the assistant's": (-2.6, -2.6),
    "has what only the assistant said": (3.0, 3.0),
    "changes the subject": (-2.0, -1.5),
    "is the assistant's, as asked": (2.2, 2.2),
}

KEYWORD_WEIGHTS = {name: weights[0] for name, weights in (_FITTED | _CHOSEN).items()}
SEMANTIC_WEIGHTS = {name: weights[1] for name, weights in (_FITTED | _CHOSEN).items()}
