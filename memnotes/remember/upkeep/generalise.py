"""Asking a model for the general facts behind repeated episodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from memnotes.dates import from_iso, instant, local_day
from memnotes.llm.backend import Backend
from memnotes.recall.traces import Gist
from memnotes.recall.view import View
from memnotes.remember import reconcile
from memnotes.remember.asking import prompts
from memnotes.remember.asking.exchange import as_data, lines, strings
from memnotes.remember.cleaning import Cleaner, without_remote_images
from memnotes.remember.findings import Statement
from memnotes.remember.known import Known
from memnotes.remember.upkeep.kin import Kin
from memnotes.safetext import one_line
from memnotes.vault import names

MOST_CALLS = 20
_LEAST_DAYS = 3
_MOST_FACTS = 3
_LONGEST_EPISODE = 600
# Below that of anything that the user said outright.
_INFERRED_CONFIDENCE = 0.6


def general_facts(kin: Kin, cleaner: Cleaner, backend: Backend) -> Iterator[tuple[reconcile.Draft, list[Known]]]:
    """Each new fact with the episodes that show it. Raises LLMError."""
    for group in islice(_groups(kin), MOST_CALLS):
        labelled = {f"e{number}": known for number, known in enumerate(group, 1)}
        episodes = [
            {"label": label, "date": _day(known), "text": one_line(cleaner.text(known.text), _LONGEST_EPISODE)}
            for label, known in labelled.items()
        ]
        answer = backend.complete(prompts.GENERALISING, as_data(episodes=episodes), prompts.GENERALISING_SCHEMA)
        for item in [item for item in answer["facts"] if isinstance(item, dict)][:_MOST_FACTS]:
            labels = set(strings(item.get("episodes")))
            cited = [known for label, known in labelled.items() if label in labels]
            if (text := lines(item.get("text"), cleaner, 1)) and labels <= labelled.keys() and _recurs(cited):
                draft = _draft(without_remote_images(text[0]), cited)
                (nearest,) = kin.facts.stored_near([draft.statement.text], draft.scope)
                if not reconcile.judge(draft, nearest).repeats:
                    yield draft, cited


def _groups(kin: Kin) -> Iterator[list[Known]]:
    """Episodes on one matter, the newest first."""
    episodes = kin.read(lambda view: [known for known in kin.notes if _is_unexplained(view, known)])
    nearest = kin.nearest(episodes)
    taken: set[Known] = set()
    for known in sorted(episodes, key=lambda known: -known.start):
        if known not in taken:
            # Dates are in most episodes, and relate none of them.
            words = {term for term in Gist(known.text).telling if not term[0].isdigit()}
            group = [known, *(other for other in nearest[known] if words & Gist(other.text).telling)]
            if _recurs(group := [member for member in group if member not in taken]):
                taken.update(group)
                yield sorted(group, key=lambda member: member.start)


def _is_unexplained(view: View, known: Known) -> bool:
    """A general fact counts even when forgotten, or undoing it would only bring it back."""
    if known.note.type != "episode" or not known.note.date:
        return False
    return not any(link.kind == "source" for _, link in view.index.possible_links_to(known.note))


def _recurs(episodes: Sequence[Known]) -> bool:
    return len(set(map(_day, episodes))) >= _LEAST_DAYS


def _day(known: Known) -> str:
    return f"{local_day(from_iso(known.note.valid_from or known.note.date or '')):%Y-%m-%d, %A}"


def _draft(text: str, episodes: Sequence[Known]) -> reconcile.Draft:
    notes = [known.note for known in episodes]
    said = max((from_iso(note.date) for note in notes if note.date), key=instant)
    keys = {"confidence": _INFERRED_CONFIDENCE, "source": [names.link_to(note.path) for note in notes]}
    note_id = names.derived_id("general", text, *sorted(note.id for note in notes))
    return reconcile.Draft(note_id, Statement(text), said, Kin.scope_of(notes[0]), notes[0].speaker, keys)
