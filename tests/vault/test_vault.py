import os
import stat
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, files, write

from memnotes import Memory
from memnotes.errors import ConflictError, VaultError
from memnotes.model import Turn
from memnotes.vault import frontmatter, names, transcript
from memnotes.vault.files import Vault

unix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix files")
texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\0"))


def test_a_new_vault_has_the_template_and_no_memories(memory):
    template = {"memnotes.toml", "README.md", ".gitignore", ".gitattributes", "templates/fact.md"}
    assert template <= set(files(memory.path))
    assert memory.notes() == []
    assert memory.context().text == ""


def test_adopting_changes_no_file_and_takes_no_folder(home):
    folder = home / "obsidian"
    for name in ("core/values.md", "Log/monday.md", "forgotten/realms.md"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text("Heron sighting at the weir.", encoding="utf-8")
    before = files(folder)
    memory = Memory.init(folder)
    assert files(folder) == {**before, "memnotes.toml": (folder / "memnotes.toml").read_bytes()}
    states = [(note.type, note.pinned, note.forgotten) for note in memory.notes()]
    assert states == [("note", False, False)] * 3
    assert memory.add("I am left-handed.", type="core").path.startswith("memnotes-core/")


def test_the_vault_is_found_by_flag_variable_position_or_age(home, monkeypatch):
    for name in ("first", "second", "third"):
        Memory.init(home / name).add(f"The codeword is {name}.")
    (home / "clone").mkdir()
    (home / "clone/memnotes.toml").write_text("format = 1", encoding="utf-8")
    assert "first" in cli("list").stdout
    assert "second" in cli("list", cwd=home / "second/facts").stdout
    assert "first" in cli("list", cwd=home / "clone").stdout
    monkeypatch.setenv("MEMNOTES_VAULT", str(home / "third"))
    assert "third" in cli("list", cwd=home / "second").stdout
    assert "first" in cli("--vault", home / "first", "list").stdout


@pytest.mark.parametrize(
    ("marker", "cause"),
    [
        ("format = 2", "upgrade memnotes"),
        ("format = ", "not valid TOML"),
        ('budget = "big"', "budget must be"),
        ('[folders]\nfact = "../out"', "inside the vault"),
    ],
)
def test_a_bad_marker_is_one_line(memory, marker, cause):
    write(memory, "memnotes.toml", marker)
    error = cli("list", status=1).stderr
    assert cause in error
    assert error.count("\n") == 1


def test_a_vault_cannot_turn_on_a_model(memory):
    write(
        memory,
        "memnotes.toml",
        'format = 1\nllm = "command"\ncommand = "touch ran"\nsemantic = true',
    )
    settings = Memory(memory.path).settings
    assert (settings.llm, settings.semantic) == ("none", False)


def test_writes_never_overwrite_unseen(memory):
    vault = Vault(memory.path)
    vault.create("a.md", "one")
    with pytest.raises(ConflictError):
        vault.create("a.md", "two")
    with pytest.raises(ConflictError):
        vault.replace("a.md", b"stale", b"two")
    assert vault.read("a.md") == b"one"
    with pytest.raises(VaultError, match="outside"):
        vault.create("../b.md", "two")


@unix_only
def test_symlinks_and_pipes_are_not_followed(memory, home):
    (home / "outside").mkdir()
    (home / "outside/secret.md").write_text("The outside word is marmot.", encoding="utf-8")
    (memory.path / "link.md").symlink_to(home / "outside/secret.md")
    (memory.path / "notes").symlink_to(home / "outside")
    (memory.path / "loop").symlink_to(memory.path)
    os.mkfifo(memory.path / "pipe.md")
    assert memory.notes() == []
    with pytest.raises(VaultError, match="outside"):
        memory.add("Anything.", type="note")


@unix_only
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_changing_a_key_keeps_every_other_byte(memory, encoding, newline):
    text = "---\n# mine\nTitle:   'Café'  # nice\nPinned: no # for now\n"
    text += "list:\n- a\n\n- b\nz: 0123\n---\n\nBody  \n\n"
    file = write(memory, "a.md", text.replace("\n", newline).encode(encoding))
    file.chmod(0o640)
    memory.pin("a.md")
    expected = text.replace("Pinned: no", "Pinned: true").replace("\n", newline)
    assert file.read_bytes() == expected.encode(encoding)
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    "text", ["Plain.\n", "---\nA rule, then prose.\n\n---\nMore.", "---\na: [b,\n  c]\n---\nBody"]
)
def test_pinning_and_unpinning_leaves_the_file_as_it_was(memory, text):
    file = write(memory, "a.md", text)
    memory.pin("a")
    assert memory.get("a").pinned
    memory.unpin("a")
    assert file.read_text(encoding="utf-8") == text


@given(
    st.dictionaries(
        st.sampled_from(["title", "tags", "x"]),
        texts.filter(bool) | st.lists(texts, min_size=1),
        min_size=1,
    )
)
def test_written_frontmatter_reads_back_as_text_for_any_yaml_reader(values):
    import yaml

    header = frontmatter.split(frontmatter.compose(values, "Body")).header
    assert frontmatter.parse(header) == (values, None)
    assert yaml.safe_load(header) == values


@given(st.text('ab1 :,."[]-/+#\n', max_size=25))
def test_the_quick_reader_agrees_with_yaml(value):
    import yaml

    values, fault = frontmatter.parse(f"k: {value}\n")
    if not fault and "\n" not in value:
        assert values == yaml.load(f"k: {value}\n", Loader=yaml.CBaseLoader)


HOSTILE = st.lists(
    st.sampled_from(
        ["```", "````text", "### user · 0123", "<<<<<<< HEAD", "=======", "---", "", "x"]
    )
)


@given(
    st.lists(st.tuples(texts | HOSTILE.map("\n".join), st.none() | texts.filter(bool)), max_size=4)
)
def test_turns_read_back_exactly(said):
    turns = [Turn(f"{n:012}", "user", text, name) for n, (text, name) in enumerate(said)]
    read_back = transcript.parse_turns(transcript.format_turns(turns))
    assert [turn._replace(line=0) for turn in read_back] == turns


@given(texts)
def test_file_names_are_valid_everywhere(text):
    name = names.file_name(text, "0123456789abcdef")
    assert name.endswith("01234567.md")
    assert len(name.encode()) < 140
    assert not set(name) & set('<>:"/\\|?*#^[] \n')
    assert name[0] not in ".-"
