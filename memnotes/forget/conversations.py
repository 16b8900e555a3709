"""Taking purged facts out of conversations: their turns, summaries, titles and file names."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from memnotes.forget import links
from memnotes.forget.drafts import Drafts
from memnotes.model import ACTION_ROLE, ADDABLE_TYPES, NoteInfo, Turn
from memnotes.notes import clauses
from memnotes.notes.clauses import Span
from memnotes.notes.removal import Dialogue, Removal
from memnotes.notes.traces import NEUTRAL_TITLE, Sources
from memnotes.notes.view import View
from memnotes.vault import frontmatter, generated, log, names, transcript
from memnotes.vault.actions import BRANCH_KEY
from memnotes.vault.transcript import PURGED_TEXT

_SHORTEST_QUOTATION = 12
_SESSION_NAME = re.compile(r"^(\d{4}-\d\d-\d\d-)?(.*?)(?:-[0-9a-f]{8})?$")
_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_STRING = re.compile(
    rf'(?P<structure>"(?:role|type|id|\w+_id|mn_\w+)":\s*{_STRING}|{_STRING}\s*:)|{_STRING}'
)


class ConversationPurge:
    """Drafts the edits to one conversation that stated some of the purged facts.

    `purged` has the paths of all the notes that will be deleted, which need no edits.
    """

    def __init__(self, view: View, conversation: str, purged: Collection[str], drafts: Drafts):
        self.renames: dict[str, str] = {}
        self._view = view
        self._id = conversation
        self._purged = purged
        self._drafts = drafts
        self._sources = Sources(view, conversation)
        self._new_texts: dict[str, str] = {}

    def remove(self, facts: Sequence[NoteInfo], *, sources_are_gone: bool) -> list[log.Event]:
        """Draft the edits, and return the tombstones that name the turns."""
        notes = self._view.unscoped.notes_of_conversation(self._id)
        staying = [note for note in notes if note.path not in self._purged]
        transcripts = [note for note in staying if note.type == "transcript"]
        dialogue = read_dialogue(self._drafts, transcripts)
        scrubbed_for = self._earlier_purges(dialogue)
        traces = []
        for fact in facts:
            # A mark that no other note's tombstone explains is from this very purge, which was cut
            # short or was made on another machine too.
            already = []
            for turn in self._sources.turns_of(fact):
                if turn in scrubbed_for and (sources_are_gone or scrubbed_for[turn] <= {fact.id}):
                    already.append(turn)
            traces.append(self._sources.cited(fact).trace(dialogue, already))
        removal = Removal(dialogue, traces)
        for note in staying:
            if note.type == "transcript":
                self._scrub_transcript(note.path, removal)
            elif note.type == "session":
                self._scrub_summary(note.path, removal)
                self._rename(note, removal)
        goes_whole = not transcripts and any(note.type == "transcript" for note in notes)
        return self._tombstones(facts, dialogue, goes_whole)

    def _earlier_purges(self, dialogue: Dialogue) -> dict[str, set[str]]:
        """For each turn that holds a purge's mark, give the notes whose tombstones name it."""
        marked = [turn.id for turn in dialogue.turns.values() if PURGED_TEXT in turn.text]
        found: dict[str, set[str]] = {turn_id: set() for turn_id in marked}
        for event in self._view.unscoped.events_in(self._id):
            for turn in found.keys() & event.turns:
                found[turn].add(event.id)
        return found

    def _tombstones(
        self, facts: Sequence[NoteInfo], dialogue: Dialogue, goes_whole: bool
    ) -> list[log.Event]:
        """Name the turns that lost all their words, those that lost some, and the echoes."""
        sources = {turn for fact in facts for turn in self._sources.turns_of(fact)}
        echoes = self._new_texts.keys() - sources
        events: list[log.Event] = []
        for fact in facts:
            if self._view.is_purged(fact.id) and not self._new_texts:
                continue
            whole, in_part = set(), set()
            for turn in self._sources.turns_of(fact):
                old_text = dialogue.turns[turn].text if turn in dialogue.turns else None
                if goes_whole or self._new_texts.get(turn, old_text) == PURGED_TEXT:
                    whole.add(turn)
                else:
                    in_part.add(turn)
            events += log.turn_tombstones(fact.id, self._id, whole, in_part, echoes)
            echoes = set()
        return events

    def _scrub_transcript(self, path: str, removal: Removal) -> None:
        def scrubbed(turn: Turn) -> str:
            if turn.role == transcript.RETRACTED:
                return turn.text
            if turn.role == "summary":
                return _without_thread_summary(self._drafts, path, turn)
            if turn.is_json:
                text = self._scrub_json(path, turn, removal)
            else:
                text = self._blank(path, turn.text, removal.in_turn(turn))
            if text != turn.text:
                self._new_texts[turn.id] = text
            return text

        self._scrub_header(path, removal)
        text = self._drafts[path]
        body = frontmatter.split(text).body
        header = text.removesuffix(body)
        # The turns are taken in order, so that the user is shown them in order.
        texts = {span.turn: scrubbed(span.turn) for span in transcript.spans(body)}
        body = transcript.rewritten(body, texts.__getitem__)
        for start, written in reversed(transcript.loose_text(body, transcript.spans(body))):
            prose = written.strip()
            kept = written.replace(prose, self._blank(path, prose, removal.stated_in(prose)))
            body = body[:start] + kept + body[start + len(written) :]
        self._drafts[path] = header + body

    def _scrub_json(self, path: str, turn: Turn, removal: Removal) -> str:
        """Purge a JSON turn string by string, so that it stays valid JSON."""

        def scrubbed(string: re.Match[str]) -> str:
            if string["structure"]:
                return string[0]
            try:
                text = json.loads(string[0])
            except ValueError:
                return string[0]
            # A single word may be the name of a tool, which is no echo.
            if " " in text and not removal.is_source(turn.id):
                spans = removal.in_turn(turn._replace(text=text))
            else:
                spans = removal.stated_in(text)
            if not spans:
                return string[0]
            return json.dumps(self._blank(path, text, spans), ensure_ascii=string[0].isascii())

        return _JSON_STRING.sub(scrubbed, turn.text)

    def _blank(self, path: str, text: str, spans: Iterable[Span]) -> str:
        spans = clauses.tidied(text, spans)
        self._drafts.record(path, *(text[start:end] for start, end in spans))
        return clauses.blanked(text, spans, PURGED_TEXT)

    def _scrub_summary(self, path: str, removal: Removal) -> None:
        self._scrub_header(path, removal)
        text = self._drafts[path]
        parts = frontmatter.split(text)
        header = text.removesuffix(parts.body)
        body, removed = removal.blanked_summary(parts.body, PURGED_TEXT)
        self._drafts.record(path, *removed)
        values = frontmatter.parse(parts.header).values
        if removed and generated.was_generated_as(values, parts.body):
            header = frontmatter.splice(header, generated.stamp(body))
        self._drafts[path] = header + body

    def _scrub_header(self, path: str, removal: Removal) -> None:
        """Replace a title, and remove the name of a branch, that gives a fact away."""
        values = frontmatter.parse(frontmatter.split(self._drafts[path]).header).values
        for key, neutral in (("title", NEUTRAL_TITLE), (BRANCH_KEY, None)):
            value = values.get(key)
            if isinstance(value, str) and value != neutral and removal.in_summary(value):
                self._drafts.record(path, value)
                self._drafts[path] = frontmatter.splice(self._drafts[path], {key: neutral})

    def _rename(self, session: NoteInfo, removal: Removal) -> None:
        """Give a session note a neutral file name, if its own gives a fact away."""
        day, slug = _SESSION_NAME.findall(names.stem(session.path))[0]
        is_named_by_title = names.file_name(session.title, session.id, day) in session.path
        name_words = session.title if is_named_by_title else slug.replace("-", " ")
        if not removal.in_summary(name_words):
            return
        name = names.file_name(NEUTRAL_TITLE, session.id, day)
        target = posixpath.join(posixpath.dirname(session.path), name)
        if target != session.path:
            self.renames[session.path] = target
            links.retarget(self._view, session, target, self._purged, self._drafts)


def read_dialogue(drafts: Drafts, notes: Iterable[NoteInfo]) -> Dialogue:
    """Read the turns of the transcripts among these notes, also those that were taken back."""
    turns = []
    for note in notes:
        if note.type == "transcript":
            turns += transcript.parse_turns(frontmatter.split(drafts[note.path]).body)
    return Dialogue(turns)


def remove_quotations(view: View, purged: Mapping[str, NoteInfo], drafts: Drafts) -> None:
    """Remove the notes' lines from the tool calls and actions of every conversation.

    A tool may have fetched a note into any thread, and an agent may have saved it by a command.
    """
    lines: set[str] = set()
    for note in purged.values():
        if note.type in ADDABLE_TYPES:
            lines.update(map(str.strip, [*view.text(note).split("\n"), names.stem(note.path)]))
    spellings = set()
    for line in lines:
        if len(line) >= _SHORTEST_QUOTATION:
            spellings |= {line, json.dumps(line)[1:-1], json.dumps(line, ensure_ascii=False)[1:-1]}
    if not spellings:
        return
    longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    for note in view.unscoped.notes("transcript"):
        if note.path in purged:
            continue
        data = view.vault.read(note.path)
        if b"```json" in data or f"### {ACTION_ROLE}".encode() in data:
            text = data.decode(errors="replace")
            if quoted := [spelling for spelling in longest_first if spelling in text]:
                _remove_quoted(drafts, note.path, quoted)


def _remove_quoted(drafts: Drafts, path: str, quoted: Sequence[str]) -> None:
    def scrubbed(turn: Turn) -> str:
        text = turn.text
        if not (turn.is_json or turn.role == ACTION_ROLE):
            return text
        for spelling in quoted:
            if spelling in text:
                drafts.record(path, spelling)
                text = text.replace(spelling, PURGED_TEXT)
        return text

    def without_summary(turn: Turn) -> str:
        return _without_thread_summary(drafts, path, turn) if turn.role == "summary" else turn.text

    changed = transcript.rewritten(drafts[path], scrubbed)
    if changed != drafts[path]:
        drafts[path] = transcript.rewritten(changed, without_summary)


def _without_thread_summary(drafts: Drafts, path: str, summary: Turn) -> str:
    """Purge a thread's summary whole, as it may paraphrase the fact. The thread makes another."""
    if summary.text != PURGED_TEXT:
        drafts.record(path, summary.text)
    return PURGED_TEXT
