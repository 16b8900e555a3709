import datetime as dt
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, write

from memnotes.errors import InputError, VaultError
from memnotes.index.passages import passages_of
from memnotes.text.dates import parse_date
from memnotes.vault.layout import Layout
from memnotes.vault.note import NoteFile

CLEAN = """\
---
title: Café list
tags: [food, paris]
created: 2026-03-15
---
The crème brûlée was superb.
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", CLEAN.encode("utf-8-sig")),
        ("a.md", CLEAN.replace("\n", "\r\n")),
        ("a.md", CLEAN.replace("\n", "\r")),
        ("a.md", CLEAN.encode("utf-16")),
        ("a.md", CLEAN.encode("utf-16-be")),
        ("a.md", CLEAN.encode("cp1252")),
        ("a.md", unicodedata.normalize("NFD", CLEAN)),
        ("a.md", "\n" + CLEAN),
        ("A.MD", CLEAN),
        ("🍮 a.md", CLEAN),
        (
            "a.md",
            CLEAN.replace("title", "Title").replace("tags", "TAGS").replace("created", "Created"),
        ),
        ("a.md", CLEAN.replace("[food, paris]", "food, paris")),
        ("a.md", CLEAN.replace("[food, paris]", "#food #Paris")),
        ("a.md", CLEAN.replace("[food, paris]", "[#food, #paris]")),
        ("a.md", CLEAN.replace(" [food, paris]", "\n  - food\n  - paris")),
        ("a.md", CLEAN.replace(" [food, paris]", "\n\t- food\n\t- paris")),
        ("a.md", CLEAN.replace(", paris", "") + "#paris `#code` #123\n"),
        ("a.md", CLEAN.replace("2026-03-15", "15 March 2026")),
        ("a.md", CLEAN.replace("2026-03-15", "March 15th, 2026")),
        ("a.md", CLEAN.replace("2026-03-15", "15/03/2026")),
        ("a.md", CLEAN.replace("created: 2026-03-15", "date: 2026/3/15")),
        ("2026-03-15 a.md", CLEAN.replace("created: 2026-03-15\n", "")),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(memory, name, content):
    write(memory, name, content)
    (note,) = memory.notes()
    assert (unicodedata.normalize("NFC", note.title), note.tags) == ("Café list", ("food", "paris"))
    assert note.date == dt.date(2026, 3, 15)
    assert [hit.path for hit in memory.search("creme BRÛLÉE")] == [name]


@pytest.mark.parametrize("title", ["no", "0123", "1.10", "2026-03-15", "12:30"])
def test_scalars_stay_text(memory, title):
    write(memory, "a.md", f"---\ntitle: {title}\ntags: [{title}]\n---\nBody")
    (note,) = json.loads(cli("list", "--json").stdout)
    assert (note["title"], note["tags"], note["date"]) == (title, [title], None)


@pytest.mark.parametrize(
    "line",
    ["title: a: b", "\ttitle: tabbed", "created: {{date}}", "created: 2026-02-30", "x: [open"],
)
def test_the_body_and_the_other_keys_survive_broken_frontmatter(memory, line):
    write(
        memory, "a.md", f"---\ntags: [kept]\n{line}\nscope_user: ada\n---\nThe walrus is asleep.\n"
    )
    assert cli("search", "walrus").stdout == ""
    done = cli("search", "walrus", "--tag", "kept", "--user", "ada")
    assert "a.md:6" in done.stdout
    assert done.stderr.count("\n") == 1
    assert "doctor" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "---\nThe walrus sleeps.\n---\nMore.",
        "---\n\nNote: the walrus sleeps.\n\n---\n",
        "{\nwalrus",
    ],
)
def test_a_note_that_opens_with_a_rule_loses_nothing(memory, text):
    write(memory, "a.md", text)
    assert memory.get("a").text == text.strip()
    assert len(memory.search("walrus")) == 1


def test_an_ambiguous_date_is_reported_and_not_guessed(memory):
    write(memory, "a.md", "---\ncreated: 01/02/2026\n---\nBody")
    assert memory.get("a").date is None
    assert "ambiguous" in memory.warnings[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-15T14:02:00Z", "2026-03-15T14:02:00+00:00"),
        ("2026-03-15 14:02", "2026-03-15T14:02:00"),
        ("1:56 pm on 8 May, 2023", "2023-05-08T13:56:00"),
        ("Sun Mar 15 2026 14:02:00 GMT+0100 (Central European Time)", "2026-03-15T14:02:00+01:00"),
        ("1773583320", "2026-03-15T14:02:00+00:00"),
        ("2026年3月15日", "2026-03-15"),
        ("03/03/2026", "2026-03-03"),
    ],
)
def test_dates_as_people_type_them(text, expected):
    assert parse_date(text).isoformat() == expected


@pytest.mark.parametrize(
    "text", ["", "soon", "March", "15 March", "2026-13-01", "0001-01-01", "9" * 400]
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(InputError):
        parse_date(text)


def test_leftovers_and_ignored_files_are_skipped(memory):
    skipped = [
        ".a.md.swp",
        "a.md~",
        ".#a.md",
        "a.md.bak",
        ".obsidian/a.md",
        ".trash/a.md",
        "drafts/a.md",
        "a.tmp.md",
    ]
    for name in [*skipped, "a.md"]:
        write(memory, name, "walrus")
    assert len(memory.notes()) == 3
    write(memory, "memnotes.toml", 'format = 1\nignore = ["drafts/", "*.tmp.md"]')
    assert [note.path for note in memory.notes()] == ["a.md"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("walrus " * 1_500_000, "10 MB"),
        (f"---\n{BOMB}---\nwalrus", "aliases"),
        (f"---\na: {'[' * 5000}{']' * 5000}\n---\nwalrus", "nested"),
        (f"---\na: {'x ' * 600_000}\n---\nwalrus", "characters"),
        (b"\x89PNG\0\0\0\x01walrus" + bytes(range(1, 255)), "not text"),
    ],
    ids=["size", "aliases", "depth", "header", "binary"],
)
def test_a_note_past_a_limit_is_skipped_and_named(memory, content, cause):
    write(memory, "bad.md", content)
    write(memory, "good.md", "walrus")
    assert [hit.path for hit in memory.search("walrus")] == ["good.md"]
    assert "bad.md" in memory.warnings[0]
    assert cause in memory.warnings[0]


def test_a_stray_nul_does_not_cost_the_note(memory):
    write(memory, "a.md", "---\ntitle: Zoo\0\n---\nThe walrus\0 is asleep.")
    (hit,) = memory.search("walrus")
    assert (hit.title, hit.text) == ("Zoo", "The walrus is asleep.")


def test_aliases_and_labelled_links(memory):
    write(memory, "people/Ada L.md", "---\naliases: [Countess]\n---\nShe likes engines.")
    write(memory, "a.md", "See [[countess|her]].")
    write(memory, "b.md", "---\nrelated: [[Ada L]]\n---\nText")
    write(memory, "c.md", "See [[people/Ada L#Work]], but not `[[b]]`.")
    assert [note.path for note in memory.backlinks("Countess")] == ["a.md", "b.md", "c.md"]
    assert memory.backlinks("b.md") == []


@pytest.mark.parametrize(
    "command",
    [["context", "walrus"], ["search", "walrus"], ["show", "a"], ["list"], ["list", "--json"]],
)
def test_control_characters_never_reach_the_terminal(memory, command):
    write(
        memory,
        "a.md",
        '---\ntitle: "\\e]0;x\\a"\ntags: ["\\e[2J"]\n---\nwalrus \x1b[31mred\x07 \x9b1m \u202e',
    )
    output = cli(*command).stdout
    assert output
    assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_conflict_markers_never_reach_a_context(memory):
    write(
        memory,
        "a.md",
        "The walrus weighs\n<<<<<<< HEAD\n900 kg\n=======\n950 kg\n>>>>>>> origin/main\n",
    )
    text = memory.context("walrus").text
    assert "900 kg" in text
    assert not any(marker in text for marker in ("<<<", "===", ">>>", "HEAD"))


FRAGMENTS = [
    "---\n",
    "title: ",
    "tags: ",
    "created: ",
    "type: transcript\n",
    "supersedes: ",
    "[[",
    "]]",
    "\n",
    "\t",
    "```",
    "# ",
    "x",
    "é",
    '"\\ud800"',
    "&a ",
    "*a ",
    "? ",
    "{",
    "}",
    "- ",
    "importance: 1",
    "<<<<<<< a\n",
    "### user · 1\n",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.binary(max_size=8))
def test_any_file_is_read_or_refused_by_name(text, tail):
    try:
        note = NoteFile(
            "a.md", b"---\n" + text.encode() + b"\n---\n" + text.encode() + tail, Layout()
        )
    except VaultError:
        return
    assert all(passage.text.encode() and passage.line > 0 for passage in passages_of(note))
    assert all(target.encode() is not None for _, target, _ in note.links())


@given(
    st.lists(
        st.sampled_from(["word ", "A sentence ends. ", "\n", "\n\n", "x" * 300, "句子。"]),
        max_size=300,
    ).map("".join)
)
def test_passages_hold_every_word_on_its_own_line(body):
    text = f"start {body}"
    passages = passages_of(NoteFile("a.md", text.encode(), Layout()))
    rejoined = "".join(passage.text for passage in passages)
    assert "".join(rejoined.split()) == "".join(text.split())
    lines = text.split("\n")
    assert all(passage.text.split("\n")[0] in lines[passage.line - 1] for passage in passages)
