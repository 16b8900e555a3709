"""Asking a model for the general facts behind repeated episodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from memnotes.llm.backend import Backend
from memnotes.notes.fact_words import FactWords
from memnotes.notes.view import View
from memnotes.remember import reconcile
from memnotes.remember.consolidate.statements import OwnStatements
from memnotes.remember.extract import prompts
from memnotes.remember.extract.requests import (
    Room,
    as_data,
    first_that_fit,
    json_tokens,
    lines,
    strings,
)
from memnotes.remember.findings import Statement, StoredFact
from memnotes.text.cleaning import Cleaner, without_remote_images
from memnotes.text.dates import from_iso, instant, local_day
from memnotes.text.safe import one_line
from memnotes.vault import names

MOST_CALLS = 20
_LEAST_DAYS = 3
_MOST_FACTS = 3
_LONGEST_EPISODE = 600
# Below that of anything that the user said outright.
_INFERRED_CONFIDENCE = 0.6


def general_facts(
    own: OwnStatements, cleaner: Cleaner, backend: Backend
) -> Iterator[tuple[reconcile.Draft, list[StoredFact]]]:
    """Yield each new fact with the episodes that show it. Raises LLMError."""
    for group in islice(_groups(own), MOST_CALLS):
        for text, episodes in _ask(backend, group, cleaner):
            draft = _draft(without_remote_images(text), episodes)
            (nearest,) = own.facts.stored_near([draft.statement.text], draft.scope)
            if not reconcile.judge(draft, nearest).repeats:
                yield draft, episodes


def _ask(
    backend: Backend, group: Sequence[StoredFact], cleaner: Cleaner
) -> Iterator[tuple[str, list[StoredFact]]]:
    """Yield the facts that the model sees in a group, if the episodes that it cites recur."""
    labelled = {f"e{number}": known for number, known in enumerate(group, 1)}
    episodes = []
    for label, known in labelled.items():
        text = one_line(cleaner.text(known.text), _LONGEST_EPISODE)
        episodes.append({"label": label, "date": _day(known), "text": text})
    room = Room.in_request(backend, prompts.GENERALISING, prompts.GENERALISING_SCHEMA)
    shown = first_that_fit(((episode, json_tokens(episode)) for episode in episodes), sum(room))
    prompt = as_data(episodes=shown)
    answer = backend.complete(prompts.GENERALISING, prompt, prompts.GENERALISING_SCHEMA)

    items = [item for item in answer["facts"] if isinstance(item, dict)]
    for item in items[:_MOST_FACTS]:
        labels = set(strings(item.get("episodes")))
        cited = [known for label, known in labelled.items() if label in labels]
        texts = lines(item.get("text"), cleaner, 1)
        if texts and labels <= labelled.keys() and _recurs(cited):
            yield texts[0], cited


def _groups(own: OwnStatements) -> Iterator[list[StoredFact]]:
    """Yield groups of episodes on one matter, starting with the group of the newest episode."""
    episodes = own.read(lambda view: [known for known in own.notes if _is_unexplained(view, known)])
    nearest = own.nearest(episodes)
    taken: set[StoredFact] = set()
    for known in sorted(episodes, key=lambda known: -known.start):
        if known in taken:
            continue
        # Dates are in most episodes, and relate none of them.
        words = {term for term in FactWords(known.text).telling if not term[0].isdigit()}
        group = [known]
        for other in nearest[known]:
            if other not in taken and words & FactWords(other.text).telling:
                group.append(other)
        if _recurs(group):
            taken.update(group)
            yield sorted(group, key=lambda member: member.start)


def _is_unexplained(view: View, known: StoredFact) -> bool:
    """Tell whether a note is a dated episode that no general fact rests on.

    A general fact counts even when it is forgotten, or undoing it would only bring it back.
    """
    if known.note.type != "episode" or not known.note.date:
        return False
    return not any(link.kind == "source" for _, link in view.unscoped.possible_links_to(known.note))


def _recurs(episodes: Sequence[StoredFact]) -> bool:
    return len(set(map(_day, episodes))) >= _LEAST_DAYS


def _day(known: StoredFact) -> str:
    return f"{local_day(from_iso(known.note.valid_from or known.note.date or '')):%Y-%m-%d, %A}"


def _draft(text: str, episodes: Sequence[StoredFact]) -> reconcile.Draft:
    notes = [known.note for known in episodes]
    said = max((from_iso(note.date) for note in notes if note.date), key=instant)
    keys = {
        "confidence": _INFERRED_CONFIDENCE,
        "source": [names.link_to(note.path) for note in notes],
    }
    note_id = names.derived_id("general", text, *sorted(note.id for note in notes))
    return reconcile.Draft(
        note_id, Statement(text), said, OwnStatements.scope_of(notes[0]), notes[0].speaker, keys
    )
