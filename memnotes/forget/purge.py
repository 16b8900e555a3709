"""Purging: the one thing that destroys text. It leaves a tombstone with ids and no words."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import quote, unquote

from memnotes.errors import InputError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import ADDABLE_TYPES, NoteInfo, Turn
from memnotes.notes.scope import Scope
from memnotes.notes.traces import NEUTRAL_TITLE, FactWords, Trace, trace_of
from memnotes.notes.view import View
from memnotes.text.encoding import decode
from memnotes.vault import frontmatter, generated, log, names, transcript
from memnotes.vault.note import LINK_KEYS, link_targets

_SHORTEST_QUOTATION = 12
_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_STRING = re.compile(
    rf'(?P<structure>"(?:role|type|id|\w+_id|mn_\w+)":\s*{_STRING}|{_STRING}\s*:)|{_STRING}'
)


@dataclass
class PurgePlan:
    """Worked out while reading, and carried out once the index is closed."""

    edits: list[tuple[str, Callable[[str], str]]] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)
    tombstones: list[log.Event] = field(default_factory=list)
    deletions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Purged:
    """The notes that were destroyed, and the other files that lost a trace of them or a link to them."""

    deleted: tuple[str, ...]
    edited: tuple[str, ...]


def purge(index: Index, scope: Scope, notes: Sequence[NoteInfo], *, dry_run: bool) -> Purged:
    vault = index.vault

    def planned(snapshot: Snapshot) -> PurgePlan:
        view = View(vault, snapshot, scope)
        for note in notes:
            _refuse_shared_id(view, note, notes)
        return plan_purge(view, notes)

    plan = index.read(planned)
    edits = (
        (path, change, decode(vault.read(path)).text)
        for path, change in plan.edits
        if path not in plan.deletions
    )
    edited = tuple(sorted({path for path, change, text in edits if change(text) != text}))
    if not dry_run:
        carry_out(index, plan)
    return Purged(tuple(dict.fromkeys(plan.deletions)), edited)


def plan_purge(view: View, notes: Sequence[NoteInfo]) -> PurgePlan:
    """Traces are removed from every scope: the caller may not see them, but they are the same words."""
    plan = PurgePlan()
    with_tools = [
        note.path
        for note in view.unscoped.notes("transcript")
        if b"```json" in view.vault.read(note.path)
    ]
    for note in notes:
        copies = [
            copy
            for copy in view.unscoped.notes_with_id(note.id)
            if copy != note and _is_copy(view, copy, note)
        ]
        plan.deletions += [copy.path for copy in copies] + [note.path]
        for conversation in dict.fromkeys(origin.conversation for origin in view.origins(note)):
            _plan_conversation(view, trace_of(view, note, conversation), conversation, plan)
        _plan_links(view, note, notes, plan)
        quoted = [view.text(note), names.stem(note.path)] if note.type in ADDABLE_TYPES else []
        plan.edits += [(path, partial(_scrub_tool_turns, quoted)) for path in with_tools if quoted]
        from_path = _is_named_by_path(view, note)
        if from_path or not view.is_purged(note.id):
            plan.tombstones.append(
                log.new_event(log.PURGE_PATH if from_path else log.PURGE, note.id)
            )
    return plan


def carry_out(index: Index, plan: PurgePlan) -> None:
    """The notes go last, so that a purge that is cut short can be run again."""
    vault = index.vault
    with vault.writing(), index.erased():
        for path, change in plan.edits:
            if path not in plan.deletions:
                vault.edit(path, change)
        for path, target in plan.renames.items():
            if path not in plan.deletions:
                vault.move(path, target)
        if plan.tombstones:
            log.append_events(vault, *plan.tombstones)
        for path in plan.deletions:
            vault.delete(path)


def _refuse_shared_id(view: View, note: NoteInfo, purged: Sequence[NoteInfo]) -> None:
    """The tombstone would take the other note too."""
    for other in view.unscoped.notes_with_id(note.id):
        if (
            other not in purged
            and not _is_copy(view, other, note)
            and not _is_named_by_path(view, note)
        ):
            name = other.path if view.sees(other) else "a note outside this scope"
            raise InputError(
                f"{note.path} has the same id as {name}; remove the id line from {note.path}, and try again",
                path=note.path,
            )


def _is_named_by_path(view: View, note: NoteInfo) -> bool:
    return note.id == names.path_id(view.vault.layout.unforgotten(note.path))


def _is_copy(view: View, other: NoteInfo, note: NoteInfo) -> bool:
    """A shared id alone is not enough: people make a new note by copying an old one."""
    return view.text(other) == view.text(note)


def _plan_conversation(view: View, trace: Trace, conversation: str, plan: PurgePlan) -> None:
    echoes: set[str] = set()
    for note in view.unscoped.notes_of_conversation(conversation):
        if note.type == "transcript":
            echoes |= {
                passage.turn
                for passage in view.passages(note)
                if passage.turn and trace.covers(passage)
            }
            plan.edits.append((note.path, partial(_scrub_transcript, trace)))
        elif note.type == "session":
            plan.edits.append((note.path, partial(_scrub_summary, trace.fact_words)))
            _plan_rename(view, note, trace.fact_words, plan)
    if not view.is_purged(trace.fact.id):
        for kind, turns in ((log.PURGE, trace.turns), (log.PURGE_ECHO, echoes - trace.turns)):
            if turns:
                event = log.new_event(kind, trace.fact.id)
                plan.tombstones.append(
                    event._replace(conversation=conversation, turns=tuple(sorted(turns)))
                )


def _plan_rename(view: View, session: NoteInfo, fact_words: FactWords, plan: PurgePlan) -> None:
    day, slug = re.findall(r"^(\d{4}-\d\d-\d\d-)?(.*)", names.stem(session.path))[0]
    if session.path not in plan.renames and fact_words.is_echoed(
        slug.replace("-", " "), nearby=True
    ):
        folder = session.path[: session.path.rfind("/") + 1]
        plan.renames[session.path] = target = folder + names.file_name(
            NEUTRAL_TITLE, session.id, day
        )
        for other, link in view.unscoped.possible_links_to(session):
            plan.edits.append((other.path, partial(_retarget, link.target, names.stem(target))))


def _plan_links(view: View, note: NoteInfo, purged: Sequence[NoteInfo], plan: PurgePlan) -> None:
    """A link holds the note's words in its name. A chain is joined up again across the gap."""
    chain = [member for member in view.chain(note) if member == note or member not in purged]
    place = chain.index(note)
    bridges = {
        "supersedes": chain[place - 1 : place] if place else [],
        "superseded_by": chain[place + 1 : place + 2],
    }
    for other, link in view.unscoped.possible_links_to(note):
        if view.unscoped.linked_notes(link.target)[0].id == note.id:
            instead = [
                names.link_to(member.path)
                for member in bridges.get(link.kind, [])
                if member != other
            ]
            plan.edits.append((other.path, partial(_unlink, link.target, link.kind, instead)))
    name = note.path.rpartition("/")[2]
    spellings = {name, quote(name), name.replace(" ", "%20")}
    files = {
        passage.file
        for spelling in spellings
        for passage in view.unscoped.passages_containing(f"{spelling})")
    }
    for other in sorted(map(view.unscoped.note, files), key=lambda other: other.path):
        if other.type != "transcript":
            plan.edits.append(
                (
                    other.path,
                    partial(_unlink_markdown, other.path, view.vault.layout.unforgotten(note.path)),
                )
            )
    earlier, later = (view.links(note, key) for key in bridges)
    if earlier and later:
        plan.edits.append(
            (later[0].path, partial(_unlink, "", "supersedes", [names.link_to(earlier[0].path)]))
        )


def _scrub_transcript(trace: Trace, text: str) -> str:
    def scrubbed(turn: Turn) -> str:
        # A model may have put the fact in other words in a thread's summary, which can be made again.
        if turn.id in trace.turns or turn.role == "summary":
            return transcript.PURGED_TEXT
        if turn.is_json:
            return _scrub_json(turn.text, trace.fact_words)
        return trace.fact_words.blanked(
            turn.text, transcript.PURGED_TEXT, nearby=turn.id in trace.replies
        )

    body = frontmatter.split(text).body
    return _scrub_title(trace.fact_words, text.removesuffix(body)) + transcript.rewritten(
        body, scrubbed
    )


def _scrub_tool_turns(quoted: Sequence[str], text: str) -> str:
    """A tool may have fetched the note into any thread, and from there it may have reached the thread's summary."""
    lines = [
        line.strip()
        for said in quoted
        for line in said.split("\n")
        if len(line.strip()) >= _SHORTEST_QUOTATION
    ]
    spellings = sorted(
        {
            json.dumps(line, ensure_ascii=escaped)[1:-1]
            for line in lines
            for escaped in (True, False)
        }
    )

    def scrubbed(turn: Turn) -> str:
        said = turn.text
        for spelling in spellings if turn.is_json else ():
            said = said.replace(spelling, transcript.PURGED_TEXT)
        return said

    if (changed := transcript.rewritten(text, scrubbed)) == text:
        return text
    return transcript.rewritten(
        changed, lambda turn: transcript.PURGED_TEXT if turn.role == "summary" else turn.text
    )


def _scrub_json(text: str, fact_words: FactWords) -> str:
    """String by string, so that it stays JSON."""

    def scrub(string: re.Match[str]) -> str:
        with suppress(ValueError):
            if not string["structure"] and fact_words.is_echoed(
                json.loads(string[0]), nearby=False
            ):
                return json.dumps(transcript.PURGED_TEXT)
        return string[0]

    return _JSON_STRING.sub(scrub, text)


def _scrub_summary(fact_words: FactWords, text: str) -> str:
    parts = frontmatter.split(text)
    lines = parts.body.splitlines(keepends=True)
    body = "".join(
        line
        for line in lines
        if line.startswith("## ") or not fact_words.is_echoed(line, nearby=True)
    )
    header = _scrub_title(fact_words, text.removesuffix(parts.body))
    if generated.was_generated_as(frontmatter.parse(parts.header).values, parts.body):
        header = frontmatter.splice(header, generated.stamp(body))
    return header + body


def _scrub_title(fact_words: FactWords, header: str) -> str:
    title = frontmatter.parse(frontmatter.split(header).header).values.get("title")
    echoed = isinstance(title, str) and fact_words.is_echoed(title, nearby=True)
    return frontmatter.splice(header, {"title": NEUTRAL_TITLE}) if echoed else header


def _retarget(target: str, stem: str, text: str) -> str:
    return names.WIKILINK.sub(
        lambda link: f"[[{stem}]]" if names.link_key(link[1]) == target else link[0], text
    )


def _label(label: str | None, target: str) -> str:
    """A link's label is part of someone's sentence, so it stays unless it gives the note away."""
    return (
        label
        if label and not FactWords(names.stem(f"{target}.md")).is_echoed(label, nearby=True)
        else transcript.PURGED_TEXT
    )


def _unlink_markdown(path: str, target: str, text: str) -> str:
    def unlinked(link: re.Match[str]) -> str:
        meant = (
            posixpath.normpath(posixpath.join(base, unquote(link[2])))
            for base in (posixpath.dirname(path), "")
        )
        return _label(link[1], target) if target in meant else link[0]

    return re.sub(r"\[([^\[\]\n]*)\]\(([^()\n]+)\)", unlinked, text)


def _unlink(target: str, kind: str, instead: list[str], text: str) -> str:
    if kind not in LINK_KEYS:
        return names.WIKILINK.sub(
            lambda link: _label(link[2], target) if names.link_key(link[1]) == target else link[0],
            text,
        )
    value = frontmatter.parse(frontmatter.split(text).header).values.get(kind)
    kept = [f"[[{name}]]" for name in link_targets(value) if names.link_key(name) != target]
    links = list(dict.fromkeys(kept + instead))
    return frontmatter.splice(
        text, {kind: links[0] if len(links) == 1 and kind != "related" else links}
    )
