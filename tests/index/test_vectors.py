"""Embedding goes facts first, can be resumed, and never holds up a prompt."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import chat, cli, write

from memnotes import Memory, places

pytest.importorskip("onnxruntime")
from memnotes.index import embedding

MODEL = "Xenova/all-MiniLM-L6-v2"
FACT = "Airline reservations go through the Skyway portal."


@pytest.fixture
def semantic(memory, monkeypatch):
    """A vault with one fact and then 100 notes, none of them embedded yet."""
    memory.add(FACT)
    for number in range(100):
        write(memory, f"notes/{number}.md", f"Shelf {number} holds screws.\n")
    monkeypatch.setenv("MEMNOTES_SEMANTIC", "1")
    return Memory(memory.path)


@pytest.fixture(scope="module")
def vocabulary():
    described = json.loads(Path(embedding.find_files(MODEL)[1]).read_text(encoding="utf-8"))
    return described, embedding.load_tokenizer(described)


def test_a_prompt_embeds_only_a_little_and_facts_first(semantic):
    assert semantic.search("book a flight")[0].text == FACT
    assert semantic.warnings[0].startswith("61 passages are not embedded yet")


def test_a_prompt_leaves_a_large_backlog_alone_but_for_its_facts(semantic):
    for number in range(100, 450):
        write(semantic, f"notes/{number}.md", f"Shelf {number} holds screws.\n")
    assert semantic.search("book a flight")[0].text == FACT
    assert semantic.warnings[0].startswith("450 passages are not embedded yet")


def test_embedding_goes_on_where_it_was_stopped_even_in_a_new_index(semantic):
    assert semantic.embed(30) == 30
    seen = []
    semantic.reindex(lambda done, total: seen.append((done, total)))
    assert seen[-1] == (0, 71)
    assert (semantic.embed(), semantic.warnings) == (0, [])


def test_an_import_embeds_what_it_adds_and_not_the_backlog(semantic):
    semantic.ingest(chat("How do I repot a fig?", "Use a bigger pot."))
    assert semantic.embed() == 101


def test_the_index_is_free_and_may_change_while_a_batch_is_embedded(semantic):
    def meanwhile(done, total):
        if not done:
            cli("forget", "--purge", "--yes", semantic.notes(type="fact")[0].path)

    semantic.embed(progress=meanwhile)
    assert semantic.search("hardware")[0].text.endswith("screws.")
    assert semantic.warnings == []
    vector = embedding.Model(MODEL).embed(FACT).tobytes()
    cached = Path(places.cache_folder(str(semantic.path))).glob("vectors/*/*")
    assert not any(vector in file.read_bytes() for file in cached)


def test_damaged_vectors_are_made_again(semantic):
    semantic.embed()
    before = semantic.search("book a flight")
    for file in Path(places.cache_folder(str(semantic.path))).glob("vectors/**/*.*"):
        file.write_bytes(b"damaged" * 100)
    assert semantic.embed() == 101
    assert semantic.search("book a flight") == before


def test_a_second_process_does_not_import_the_download_library(semantic):
    semantic.embed(1)
    code = (
        "import sys, memnotes\n"
        "print(memnotes.Memory().search('book a flight')[0].text, 'huggingface_hub' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == f"{FACT} False\n"


@given(st.text(st.characters(max_codepoint=127), max_size=60) | st.just("Unaffable [MASK] a\x0bb"))
def test_the_cut_down_vocabulary_gives_the_same_tokens(vocabulary, text):
    described, full = vocabulary
    small = embedding.load_tokenizer(embedding._with_pieces_of(text, described))
    assert list(small.encode(text).ids) == list(full.encode(text).ids)


def test_another_models_cosines_are_brought_to_the_default_scale():
    import numpy as np

    usual = embedding.Model(MODEL)
    levels = (usual.description.unrelated, usual.description.related)
    assert levels == pytest.approx((embedding.USUAL_UNRELATED, embedding.USUAL_RELATED), abs=0.015)

    class Crowded(embedding.Model):
        """Like many models, it puts all texts close together."""

        def embed(self, text):
            return np.append(usual.embed(text) // 2, [92] * 8).astype(np.int8)

    def similarity(model, first, second):
        product = model.embed(first).astype(float) @ model.embed(second) / embedding.SCALE**2
        return product, float(model.calibrated(np.float32(product)))

    crowded = Crowded(MODEL)
    for text in ("book a flight", "Why is the sky blue?"):
        raw, calibrated = similarity(crowded, text, FACT)
        assert raw > 0.7
        assert calibrated == pytest.approx(similarity(usual, text, FACT)[1], abs=0.06)


def test_a_note_that_waits_is_recalled_as_it_is_without_the_model(memory, monkeypatch):
    for number in range(150):
        write(memory, f"sheds/{number}.md", f"Shed {number} holds rakes, and its key is lost.")
    write(memory, "sheds/zz.md", "The pier locker opens with a brass key.")
    prompt = "which shed holds the brass key for the pier locker?"
    by_words = memory.context(prompt)
    monkeypatch.setenv("MEMNOTES_SEMANTIC", "1")
    semantic = Memory(memory.path)
    found = semantic.context(prompt)
    assert "not embedded yet" in semantic.warnings[0]
    assert "brass key" in found.text
    assert (found.text, found.explanation) == (by_words.text, by_words.explanation)
