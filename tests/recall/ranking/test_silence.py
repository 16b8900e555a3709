"""A prompt that the vault cannot help with gets nothing."""

import inspect
import re

import pytest
from support import chat, cli

from memnotes import Memory
from memnotes.recall.ranking import signals, silence
from memnotes.recall.ranking.weights import fitted_for


@pytest.fixture
def colleagues(memory):
    said = [
        ("Mark", "I moved to Leeds in spring, and I cycle to the office now."),
        ("Will", "That sounds healthy. I have taken up pottery."),
        ("Mark", "My daughter starts school in the autumn."),
    ]
    messages = [{"role": "user", "name": name, "content": text} for name, text in said]
    memory.ingest({"messages": messages})
    return memory


@pytest.mark.parametrize(
    "prompt",
    [
        "mark this test as skipped",
        "Mark the invoice as paid",
        "how do I mark a function as deprecated?",
        "Will this compile on Windows?",
    ],
)
def test_a_speakers_name_used_as_a_verb_gets_nothing(colleagues, prompt):
    assert colleagues.context(prompt).text == ""


def test_the_same_word_used_as_a_name_finds_the_speaker(colleagues):
    assert cli("context", "mark this test as skipped").stdout == ""
    assert "Leeds" in cli("context", "where did mark move?").stdout
    assert "pottery" in colleagues.context("What has Will taken up?").text


def test_a_model_that_finds_all_texts_alike_is_still_silent(memory, monkeypatch):
    pytest.importorskip("onnxruntime")
    import numpy as np

    from memnotes.index import embedding, vectors

    class Crowded(embedding.Model):
        """Any two texts get a cosine above 0.7, as they do from the E5 models."""

        def embed(self, text):
            return np.append(super().embed(text) // 2, [92] * 8).astype(np.int8)

    monkeypatch.setattr(vectors, "Model", Crowded)
    monkeypatch.setattr(vectors, "_models", {})
    memory.add("Airline reservations go through the Skyway portal.")
    memory.ingest(chat("The kettle is full of limescale.", "Boil some vinegar in it."))
    monkeypatch.setenv("MEMNOTES_SEMANTIC", "1")
    memory = Memory(memory.path)
    assert "Skyway" in memory.context("book a flight").text
    for prompt in ("How do black holes evaporate?", "Who painted Guernica?", "reverse a string"):
        assert memory.context(prompt).text == ""
    assert memory.warnings == []


@pytest.mark.parametrize("semantic", [False, True])
def test_every_fitted_weight_belongs_to_a_signal(semantic):
    """A signal that is renamed without a new fit would silently count for nothing."""
    fitted = fitted_for(semantic=semantic)
    for module, weights in ((signals, fitted.ranking), (silence, fitted.silence)):
        names = set(re.findall(r'"([^"\n]+)"', inspect.getsource(module)))
        assert weights
        assert set(weights) <= names
