"""Tell a repeat from a change from an addition."""

from __future__ import annotations

from typing import Literal

from memnotes.remember.rules.words import tokens

Relation = Literal["same", "replaces", "independent"]
_HOME = {"live", "moved", "based"}


def relation(old: str, new: str) -> Relation:
    return "same" if tokens(old.casefold()) == tokens(new.casefold()) else "independent"


def cue_words(text: str) -> set[str]:
    own = set(tokens(text.casefold()))
    return _HOME - own if own & _HOME else set()
