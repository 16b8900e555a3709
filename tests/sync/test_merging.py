"""The merge itself, on files in memory."""

import random
import tomllib

import pytest

from memnotes.model import Turn
from memnotes.sync.merge.text import merge_prose
from memnotes.sync.merge.trees import merge_files
from memnotes.vault import frontmatter, transcript
from memnotes.vault.create import template_folder
from memnotes.vault.generated import body_hash
from memnotes.vault.layout import Layout
from memnotes.vault.note import NoteFile

SETTINGS = (template_folder() / "memnotes.toml").read_text()
LIST = "# Packing\n\npassport and tickets\ncharger for the laptop\nsocks and a warm coat\n"


def merge(base, ours, theirs):
    sides = [
        {p: d if isinstance(d, bytes) else d.encode() for p, d in side.items()}
        for side in (base, ours, theirs)
    ]
    return merge_files(*sides, Layout())


def merge_one(base, ours, theirs, path="n.md"):
    """Both ways round, which must agree."""
    old = {} if base is None else {path: base}
    merged = merge(old, {path: ours}, {path: theirs})
    assert merged == merge(old, {path: theirs}, {path: ours})
    return merged


def clean(base, ours, theirs, path="n.md"):
    merged = merge_one(base, ours, theirs, path)
    assert (merged.conflicts, list(merged.files)) == ([], [path])
    return merged.files[path]


def conversation(*texts, **keys):
    turns = [
        Turn(name, "user", text or f"said {name}")
        for name, _, text in (item.partition(":") for item in texts)
    ]
    return frontmatter.compose(
        {"id": "c1", "type": "transcript", **keys}, ""
    ) + transcript.format_turns(turns)


def summary(body, hashed=None, **keys):
    return frontmatter.compose(
        {"id": "s1", "type": "session", **keys, "mn_hash": body_hash(hashed or body)}, body
    )


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\n", "a\nb\n", "a\nc\n", "a\nb\nc\n"),
        ("a", "a\nb", "a\nc", "a\nb\nc"),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nC\n", "a\nC\n"),
        ("a\n", "A\nnew\n", "a\nnew\n", "A\nnew\n"),
        (
            "In Berlin with Anna.\n",
            "In Lisbon with Anna.\n",
            "In Berlin with Eva.\n",
            "In Lisbon with Eva.\n",
        ),
        ("a\nb\n", "A\r\nb\r\n", "a\nB\n", "A\r\nB\r\n"),
        ("a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "a\r\nb\nC\r\n", "A\r\nb\nC\r\n"),
        (None, "a\n", "a\nb\n", "a\nb\n"),
    ],
)
def test_changes_to_different_words_are_both_made(base, ours, theirs, expected):
    assert clean(base, ours, theirs) == expected.encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_stays(encoding):
    texts = ["café\r\nthé\r\n", "crème\r\nthé\r\n", "café\r\npâté\r\n"]
    assert clean(*(text.encode(encoding) for text in texts)) == "crème\r\npâté\r\n".encode(encoding)


def test_a_new_encoding_on_one_side_is_no_edit():
    assert clean("é\nb\n", "é\nb\n".encode("utf-16"), "é\nB\n") == "é\nB\n".encode("utf-16")


def test_the_same_words_changed_twice_make_two_notes_that_share_the_other_edits():
    base = "---\nid: abc\n---\nIn Berlin.\nA cat.\n"
    merged = merge_one(
        base, base.replace("Berlin", "Lisbon").replace("cat", "dog"), base.replace("Berlin", "Oslo")
    )
    (conflict,) = merged.conflicts
    kept, copy = (NoteFile(path, merged.files[path], Layout()) for path in ("n.md", conflict.copy))
    assert (kept.body, copy.body) == ("In Lisbon.\nA dog.\n", "In Oslo.\nA dog.\n")
    assert (kept.info.id, copy.text("mn_conflict_of")) == ("abc", "abc")
    assert conflict.copy == f"n-conflict-{copy.info.id[:8]}.md"


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("a\nthe cat sleeps\n", "a\n", "a\nthe cat sleeps well\n"),
        ("I like green tea\n", "We hate black coffee\n", "I like nice green tea\n"),
        ("It costs 1.50\n", "It costs 2.50\n", "It costs 1.75\n"),
        (None, "Monday at home\n", "Monday at work\n"),
        ("---\ntitle: A\n---\nx\n", "---\ntitle: B\n---\nx\n", "---\ntitle: C\n---\nx\n"),
    ],
)
def test_disputes_keep_both_versions(base, ours, theirs):
    merged = merge_one(base, ours, theirs)
    copy = merged.files[merged.conflicts[0].copy].decode()
    without_ids = frontmatter.splice(copy, {"id": None, "mn_conflict_of": None})
    assert {merged.files["n.md"].decode(), without_ids} == {ours, theirs}


def test_frontmatter_merges_by_key_and_keeps_its_bytes():
    base = "---\n# mine\nTitle:   'Trip'  # why\ntags: [a, b]\nold: 1\nzip: 0123\n---\nText\n"
    ours = (
        base.replace("[a, b]", "[a, b, c]")
        .replace("old: 1\n", "")
        .replace("0123\n", "0123\npinned: yes\n")
    )
    theirs = base.replace("[a, b]", "[b, d]").replace("0123\n", "0123\nimportance: high\n")
    assert clean(base, ours, theirs).decode() == (
        "---\n# mine\nTitle:   'Trip'  # why\ntags: [b, c, d]\n"
        "zip: 0123\npinned: yes\nimportance: high\n---\nText\n"
    )


def test_a_list_in_lines_stays_in_lines():
    base = "---\ntags:\n  - a\n---\nText\n"
    merged = clean(
        base, base.replace("- a\n", "- a\n  - b\n"), base.replace("- a\n", "- a\n  - c\n")
    )
    assert merged == b"---\ntags:\n  - a\n  - b\n  - c\n---\nText\n"


def test_frontmatter_that_both_sides_began():
    assert (
        clean("Text\n", "---\ntags: a\n---\nText\n", "---\ntags: b\n---\nText\n")
        == b"---\ntags: [a, b]\n---\nText\n"
    )


@pytest.mark.parametrize("base", [None, conversation("t1")])
def test_a_conversation_merges_by_turn(base):
    merged = clean(base, conversation("t1", "t2", "t3", "t4"), conversation("t1", "t2", "t5", "t6"))
    assert merged.decode() == conversation("t1", "t2", "t3", "t4", "t5", "t6")


def test_a_turn_that_both_edited_is_there_twice():
    merged = merge_one(conversation("t1:red"), conversation("t1:green"), conversation("t1:blue"))
    turns = transcript.parse_turns(merged.files["n.md"].decode())
    assert [turn.text for turn in turns] == ["blue", "green"]
    assert len({turn.id for turn in turns}) == 2
    assert [conflict.copy for conflict in merged.conflicts] == [None]


def test_an_open_fence_swallows_nothing():
    merged = clean(
        conversation("t1"),
        conversation("t1", "t2").removesuffix("\n```\n"),
        conversation("t1", "t3"),
    )
    assert [turn.id for turn in transcript.parse_turns(merged.decode())] == ["t1", "t2", "t3"]


@pytest.mark.parametrize("base", [None, summary("- one")])
def test_a_generated_summary_yields_to_an_edited_one(base):
    generated = summary("- one\n- two and more", mn_made=["f1:t1"])
    note = NoteFile(
        "n.md", clean(base, generated, summary("- mine", "- one", mn_made=["f2:t2"])), Layout()
    )
    assert (note.body, note.info.edited, set(note.items("mn_made"))) == (
        "- mine\n",
        True,
        {"f1:t1", "f2:t2"},
    )


@pytest.mark.parametrize("base", [None, summary("- one")])
def test_of_two_generated_summaries_the_fuller_stays(base):
    fuller = summary("- two", mn_through="t9", mn_made=["f1:t1", "f2:t9"])
    assert (
        clean(base, summary("- three", mn_through="t5", mn_made=["f1:t1"]), fuller).decode()
        == fuller
    )


@pytest.mark.parametrize("header", ["", "---\nid: abc\n---\n"])
@pytest.mark.parametrize("target", ["forgotten/n.md", "trips/renamed.md"])
def test_an_edit_follows_a_move(header, target):
    text = header + LIST
    moved, edited = {target: text.replace("Packing", "Bags")}, {"n.md": text + "a hat\n"}
    expected = ({target: (text.replace("Packing", "Bags") + "a hat\n").encode()}, [])
    assert merge({"n.md": text}, moved, edited) == merge({"n.md": text}, edited, moved) == expected


@pytest.mark.parametrize("target", ["forgotten/n.md", "old.md"])
def test_an_edit_follows_a_note_whose_path_another_took(target):
    merged = merge({"n.md": LIST}, {target: LIST, "n.md": "Another\n"}, {"n.md": LIST + "a hat\n"})
    assert merged == ({target: f"{LIST}a hat\n".encode(), "n.md": b"Another\n"}, [])


def test_a_note_renamed_here_and_forgotten_there_is_both():
    assert list(merge({"n.md": LIST}, {"m.md": LIST}, {"forgotten/n.md": LIST}).files) == [
        "forgotten/m.md"
    ]


def test_an_edit_outlives_a_deletion_but_a_move_does_not():
    edited = merge({"n.md": LIST}, {}, {"n.md": LIST + "a hat\n"})
    assert edited.files == {"n.md": f"{LIST}a hat\n".encode()}
    assert "deleted" in edited.conflicts[0].message
    assert merge({"n.md": LIST}, {}, {"forgotten/n.md": LIST}) == ({}, [])


def test_two_files_never_share_a_path():
    merged = merge(
        {},
        {"n.md": "---\nid: a\n---\nx\n", "d": "file"},
        {"n.md": "---\nid: b\n---\nx\n", "d/e.md": "e"},
    )
    assert sorted(merged.files.values()) == [
        b"---\nid: a\n---\nx\n",
        b"---\nid: b\n---\nx\n",
        b"e",
        b"file",
    ]
    assert "d" not in merged.files
    assert len(merged.conflicts) == 2


def test_logs_and_ignore_lists_are_united():
    assert clean("1\n", "1\n2\n", "3\n", "log/x.jsonl") == b"1\n2\n3\n"
    assert clean("a\nb\n", "a\nb\nc\n", "b\nd\n", ".gitignore") == b"b\nc\nd\n"


@pytest.mark.parametrize(
    ("path", "base", "ours", "theirs"),
    [
        ("photo.png", b"\x89\0\1\2", b"\x89\0\1\3", b"\x89\0\4\2"),
        ("board.canvas", b"[\n1,\n0,\n2\n]\n", b"[\n1,\n0,\n3\n]\n", b"[\n1,\n0,\n4\n]\n"),
    ],
)
def test_other_files_are_kept_whole(path, base, ours, theirs):
    assert sorted(merge_one(base, ours, theirs, path).files.values()) == [ours, theirs]


def test_settings_merge_by_key_and_stay_valid():
    ours = SETTINGS.replace("ignore = []", 'ignore = ["a/"]').replace("2000", "900") + 'x = ["1"]\n'
    theirs = SETTINGS.replace("ignore = []", 'ignore = ["b/"]') + 'x = ["2"]\ny = ["3"]\n'
    text = clean(SETTINGS, ours, theirs, "memnotes.toml").decode()
    values = tomllib.loads(text)
    assert (values["budget"], sorted(values["ignore"]), values["projects"]["y"]) == (
        900,
        ["a/", "b/"],
        ["3"],
    )
    assert "# The share of a context" in text


def test_settings_that_cannot_both_hold_are_both_kept():
    ours, theirs = SETTINGS.replace('"core"', '"x"'), SETTINGS.replace('"log"', '"x"')
    assert set(merge_one(SETTINGS, ours, theirs, "memnotes.toml").files.values()) == {
        ours.encode(),
        theirs.encode(),
    }


def test_random_edits_lose_no_word_and_bring_none_back():
    rng = random.Random(7)
    fresh = (f"w{number}" for number in range(10**6))

    def edited(lines):
        lines = [list(line) for line in lines]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(lines))
            start = rng.randint(0, len(lines[at]))
            if rng.random() < 0.5:
                lines[at][start : start + rng.randint(0, 2)] = [
                    next(fresh) for _ in range(rng.randint(0, 2))
                ]
            else:
                lines[at : at + rng.randint(0, 1)] = [[next(fresh)]] * rng.randint(0, 1)
        return lines

    for _ in range(1000):
        lines = [[next(fresh) for _ in range(4)] for _ in range(4)]
        texts = [
            "".join(" ".join(line) + "\n" for line in side)
            for side in (lines, edited(lines), edited(lines))
        ]
        base, ours, theirs = (set(text.split()) for text in texts)
        first, second = merge_prose(*texts)
        expected = (ours & theirs) | ((ours | theirs) - base)
        assert expected <= {*first.split(), *second.split()} <= ours | theirs
        if first == second:
            assert sorted(first.split()) == sorted(expected)
