"""The local ONNX embedding model of the `semantic` extra."""

from __future__ import annotations

import json
import os
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memnotes.errors import SettingsError

# Vectors are small whole numbers, so a product is exact, and the same in whatever order it is summed.
SCALE = 300
_MODEL_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
_MOST_TOKENS = 256


class Model:
    """Mean-pooled sentence vectors. `name` is a folder, or a Hugging Face name that is downloaded once."""

    def __init__(self, name: str) -> None:
        try:
            weights, vocabulary = _files(name)
            self._tokenizer = _load_tokenizer(vocabulary)
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 3
            # A watcher must use no CPU between questions.
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [wanted.name for wanted in self._session.get_inputs()]
            self.dimensions = len(self.embed("probe"))
        except Exception as error:  # These libraries raise many kinds, some of them bare Exception.
            cause = " ".join(str(error).split())[:120]
            raise SettingsError(f"the embedding model {name} cannot be loaded ({cause})") from error
        self.identity = f"{name} {os.path.getsize(weights)}"

    def embed(self, text: str) -> NDArray[np.int8]:
        """One text at a time: in a batch, a quantized model's result depends on the other texts."""
        tokens = list(self._tokenizer.encode(text[: _MOST_TOKENS * 8]).ids)
        ids = np.array(
            [tokens if len(tokens) <= _MOST_TOKENS else tokens[: _MOST_TOKENS - 1] + tokens[-1:]],
            np.int64,
        )
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector = states.mean(axis=0) if states.ndim == 2 else states
        scaled: NDArray[np.int8] = np.clip(
            np.rint(vector * SCALE / np.linalg.norm(vector)), -127, 127
        ).astype(np.int8)
        return scaled


def _load_tokenizer(path: str) -> Any:
    with open(path, encoding="utf-8") as file:
        described = json.load(file) | {"padding": None, "truncation": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(described))
    # From tokenizers 1.0 on, only a compiled tokenizer encodes.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _files(name: str) -> tuple[str, str]:
    folder = os.path.expanduser(name)
    if os.path.isdir(folder) or os.path.isabs(folder) or folder.startswith("."):
        for file in _MODEL_FILES:
            if os.path.isfile(os.path.join(folder, file)):
                return os.path.join(folder, file), os.path.join(folder, "tokenizer.json")
        raise FileNotFoundError("the folder has no model.onnx")
    return _fetch(name, _MODEL_FILES), _fetch(name, ("tokenizer.json",))


def _fetch(name: str, choices: tuple[str, ...]) -> str:
    """The network is only asked for what has not been downloaded before."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
    from huggingface_hub.utils import logging

    for file in choices:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return cached
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    for file in choices:
        try:
            return hf_hub_download(name, file)
        except EntryNotFoundError as error:
            if isinstance(error, LocalEntryNotFoundError):
                raise
    raise FileNotFoundError(f"it has no {choices[-1]}")
