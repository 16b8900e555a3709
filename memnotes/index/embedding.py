"""The local ONNX embedding model of the `semantic` extra."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memnotes.errors import SettingsError

# Vectors are small whole numbers, so a product is exact in whatever order it is summed.
SCALE = 300
_MODEL_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
_MOST_TOKENS = 256
_LONGEST_TEXT = _MOST_TOKENS * 8
# A full set-up takes about 0.1 s more, and pays for itself after about this many texts.
_TEXTS_BEFORE_FULL_SET_UP = 60
_LONGEST_WORD_PIECE = 30

# Models differ widely in the cosines they give. Each text on the left belongs with the one on its
# right and with no other, which shows what "related" and "unrelated" look like for a model.
_PROBES = (
    ("When does the ferry leave?", "The boat to the island departs at nine."),
    ("Why did the build fail?", "The compiler could not find a header file."),
    ("What can I cook tonight?", "There is rice and some chicken in the fridge."),
    ("Who is my dentist?", "Dr Okafor filled my tooth last spring."),
    ("How much was the rent?", "We paid the landlord 900 a month."),
    ("Which instrument does she play?", "Her violin lessons are on Tuesdays."),
    ("Did the team win?", "They lost the match by two goals."),
    ("How do I water the tomatoes?", "Garden plants need a good soak in dry weather."),
)
# The mean cosines that the default model gives them. Every bar on similarity is on this scale.
USUAL_UNRELATED, USUAL_RELATED = 0.04, 0.47


class Description(NamedTuple):
    """What is known of a model after its first use. With it, a later process starts sooner."""

    weights: str
    vocabulary: str
    size: int
    dimensions: int
    unrelated: float
    related: float


class Model:
    """Mean-pooled sentence vectors. `name` is a folder, or a Hugging Face name to download once.

    The model's description is kept in the file `remembered`, if one is named.
    """

    def __init__(self, name: str, remembered: str = "") -> None:
        known = _read_description(remembered)
        self._texts_embedded = 0
        self._tokenizer = None
        try:
            self._weights, vocabulary = known[:2] if known else find_files(name)
            with open(vocabulary, encoding="utf-8") as file:
                self._vocabulary = json.load(file)
            self._session = load_session(self._weights, optimised=False)
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            self.description = known or self._describe(vocabulary)
        except Exception as error:  # These libraries raise many kinds, even a bare Exception.
            cause = " ".join(str(error).split())[:120]
            raise SettingsError(f"the embedding model {name} cannot be loaded ({cause})") from error

    def remember(self, path: str) -> None:
        if _read_description(path) != self.description:
            with suppress(OSError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "w", encoding="utf-8") as file:
                    json.dump(self.description, file)

    def embed(self, text: str) -> NDArray[np.int8]:
        """Embed one text. In a batch, a quantized model's result would depend on the others."""
        self._texts_embedded += 1
        if self._texts_embedded == _TEXTS_BEFORE_FULL_SET_UP:
            self._tokenizer = load_tokenizer(self._vocabulary)
            self._session = load_session(self._weights)
        ids = np.array([self.tokens(text[:_LONGEST_TEXT])], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector = states.mean(axis=0) if states.ndim == 2 else states
        rounded = np.rint(vector * SCALE / np.linalg.norm(vector))
        return np.asarray(np.clip(rounded, -127, 127), np.int8)

    def calibrated(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        """Convert this model's cosines to those that the default model would give."""
        unrelated, related = self.description.unrelated, self.description.related
        stretch = (USUAL_RELATED - USUAL_UNRELATED) / max(related - unrelated, 0.01)
        return np.asarray((cosines - unrelated) * stretch + USUAL_UNRELATED, np.float32)

    def tokens(self, text: str) -> list[int]:
        tokenizer = self._tokenizer
        if not tokenizer and text.isascii() and self._vocabulary["model"]["type"] == "WordPiece":
            tokenizer = load_tokenizer(_with_pieces_of(text, self._vocabulary))
        elif not tokenizer:
            tokenizer = self._tokenizer = load_tokenizer(self._vocabulary)
        tokens = list(tokenizer.encode(text).ids)
        if len(tokens) > _MOST_TOKENS:
            return tokens[: _MOST_TOKENS - 1] + tokens[-1:]
        return tokens

    def _describe(self, vocabulary: str) -> Description:
        questions = np.array([self.embed(question) for question, _ in _PROBES], np.float64)
        answers = np.array([self.embed(answer) for _, answer in _PROBES], np.float64)
        cosines = questions @ answers.T / SCALE**2
        is_pair = np.eye(len(_PROBES), dtype=bool)
        return Description(
            weights=os.path.abspath(self._weights),
            vocabulary=os.path.abspath(vocabulary),
            size=os.path.getsize(self._weights),
            dimensions=questions.shape[1],
            unrelated=round(float(cosines[~is_pair].mean()), 2),
            related=round(float(cosines[is_pair].mean()), 2),
        )


def _read_description(path: str) -> Description | None:
    """Return None if there is none, or if the model's files have moved or changed since."""
    with suppress(OSError, ValueError, TypeError), open(path, encoding="utf-8") as file:
        known = Description(*json.load(file))
        if os.path.getsize(known.weights) == known.size and os.path.isfile(known.vocabulary):
            return known
    return None


def load_session(weights: str, *, optimised: bool = True) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # A watcher must use no CPU between questions.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def load_tokenizer(vocabulary: dict[str, Any]) -> Any:
    """Build a tokenizer from the contents of a tokenizer.json."""
    unpadded = vocabulary | {"padding": None, "truncation": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(unpadded))
    # From tokenizers 1.0 on, only a compiled tokenizer encodes.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _with_pieces_of(text: str, vocabulary: dict[str, Any]) -> dict[str, Any]:
    """Cut a WordPiece vocabulary down to what an ASCII text could use, which loads much faster."""
    model = vocabulary["model"]
    wanted = {model["unk_token"], *(token["content"] for token in vocabulary["added_tokens"])}
    for word in {*text.split(" "), *text.lower().split(" ")}:
        # The tokenizer drops control characters, which joins what stands around them.
        letters = "".join(filter(str.isprintable, word))
        for start in range(len(letters)):
            for end in range(start + 1, min(len(letters), start + _LONGEST_WORD_PIECE) + 1):
                piece = letters[start:end]
                wanted.update((piece, model["continuing_subword_prefix"] + piece))
    pieces = {piece: model["vocab"][piece] for piece in wanted if piece in model["vocab"]}
    return vocabulary | {"model": model | {"vocab": pieces}}


def find_files(name: str) -> tuple[str, str]:
    """Return the paths of a model's weights and of its tokenizer.json."""
    folder = os.path.expanduser(name)
    if os.path.isdir(folder) or os.path.isabs(folder) or folder.startswith("."):
        for file in _MODEL_FILES:
            if os.path.isfile(os.path.join(folder, file)):
                return os.path.join(folder, file), os.path.join(folder, "tokenizer.json")
        raise FileNotFoundError("the folder has no model.onnx")
    return _fetch(name, _MODEL_FILES), _fetch(name, ("tokenizer.json",))


def _fetch(name: str, choices: tuple[str, ...]) -> str:
    """Return the first of the files that the model has. Only a new one is downloaded."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
    from huggingface_hub.utils import logging

    for file in choices:
        cached = try_to_load_from_cache(name, file)
        if isinstance(cached, str):
            return cached
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    for file in choices:
        try:
            return hf_hub_download(name, file)
        except EntryNotFoundError as error:
            if isinstance(error, LocalEntryNotFoundError):
                raise
    raise FileNotFoundError(f"it has no {choices[-1]}")
