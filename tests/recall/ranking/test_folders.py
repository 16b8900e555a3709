"""Recall in a large folder of real documentation: that of Python's standard library."""

import importlib
import inspect
import json

import pytest
from support import cli, write

from memnotes import Memory

MODULES = """
argparse asyncio base64 calendar codecs collections configparser contextlib csv dataclasses datetime
decimal difflib doctest email.message email.utils fractions ftplib functools glob gzip heapq
http.client imaplib inspect io ipaddress itertools json logging logging.handlers mailbox math
mimetypes os os.path pathlib pickle pprint queue random re shutil smtplib socket statistics string
subprocess tarfile tempfile textwrap threading time traceback typing unittest urllib.parse uuid
warnings xml.etree.ElementTree zipfile
"""
ANSWERS = {
    "how do I recursively delete a directory tree?": "shutil.rmtree",
    "remove common leading whitespace from every line": "textwrap.dedent",
    "how do I create a temporary directory?": "tempfile.",
    "how can I run a subprocess and capture its output?": "subprocess.run",
    "how do I extract all files from a zip archive?": "ZipFile.extractall",
    "serialize an object to a JSON formatted string": "json.dumps",
}
OFF_TOPIC = [
    "ok go ahead and fix it",
    "what's 15% of 240?",
    "thanks, that works now",
    "Who painted Guernica?",
    "how long do I roast a chicken?",
    "write a poem about the sea",
    "what is the capital of Mongolia?",
]


def documented(owner, prefix):
    for name, member in vars(owner).items():
        if callable(member) and not name.startswith("_"):
            if len(inspect.getdoc(member) or "") > 100:
                yield f"{prefix}.{name}", inspect.getdoc(member)
            if inspect.isclass(member) and inspect.ismodule(owner):
                yield from documented(member, f"{prefix}.{name}")


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """The path of the vault, and of its cache, so that it is indexed only once."""
    folder = tmp_path_factory.mktemp("manual")
    notes = folder / "vault/python"
    notes.mkdir(parents=True)
    for module in MODULES.split():
        for name, text in documented(importlib.import_module(module), module):
            (notes / f"{name}.md").write_text(f"# {name}\n\n{text}\n", encoding="utf-8")
    assert len(list(notes.iterdir())) > 1000
    return folder


@pytest.fixture
def library(manual, monkeypatch):
    monkeypatch.setenv("MEMNOTES_CACHE", str(manual / "cache"))
    return Memory.init(manual / "vault")


def test_other_prompts_get_nothing(library):
    assert [prompt for prompt in OFF_TOPIC if library.context(prompt).text] == []
    assert cli("context", "what's 15% of 240?").stdout == ""


@pytest.mark.parametrize(("question", "note"), ANSWERS.items())
def test_a_specific_question_gets_a_few_notes(library, question, note):
    context = library.context(question)
    paths = {part.path for part in context.parts}
    assert any(note in path for path in paths)
    assert len(paths) <= 4
    assert context.tokens < 1000


def test_context_search_and_list_keep_to_a_folder(memory):
    paths = ["work/boiler.md", "work/old/boiler.md", "workshop/boiler.md"]
    for path, pressure in zip(paths, ("one bar", "two bar", "three bar"), strict=True):
        write(memory, path, f"The boiler needs a pressure of {pressure}.")

    def paths_from(*arguments):
        found = json.loads(cli(*arguments, "--json").stdout)
        listed = found["parts"] if arguments[0] == "context" else found
        return sorted(each["path"] for each in listed)

    assert paths_from("search", "boiler") == paths
    assert paths_from("search", "boiler", "--in", "work") == paths[:2]
    assert paths_from("list", "--in", "work/") == paths[:2]
    assert paths_from("context", "boiler pressure", "--in", "workshop") == paths[2:]
    for folder in ("garage", ".."):
        assert f"no folder {folder}" in cli("search", "boiler", "--in", folder, status=1).stderr
