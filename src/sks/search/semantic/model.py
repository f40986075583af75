"""A sentence-embedding model on ONNX Runtime."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from sks.base import cache
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import replace_surrogates
from sks.search.semantic.model_files import ModelSpec, find_model

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_MIN_TOKENS_PER_SCRIPT = 2000  # even an English model has a few hundred Chinese tokens
_MAX_UNKNOWN_SCRIPT_SHARE = 0.1
_FIRST_NON_LATIN_LETTER = "\u0370"
_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
_POOLED_OUTPUT = "sentence_embedding"


class EmbeddingModel:
    def __init__(self, spec: ModelSpec) -> None:
        """Load the model. Raise `ValueError` for one that would give wrong vectors."""
        self.spec = spec
        weights = os.path.realpath(spec.weights)
        self.identity = cache.hash_key_to_file_name(
            cache.make_key(spec, weights, os.path.getmtime(weights))
        )
        self._tokenizer = Tokenizer.from_file(spec.tokenizer).compile()
        # One text at a time, on one thread: a vector then depends on its text alone.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            spec.weights, options, ["CPUExecutionProvider"]
        )
        self._inputs = {item.name for item in self._session.get_inputs()}
        if not self._inputs <= _INPUTS:
            raise ValueError(f"it needs the input {min(self._inputs - _INPUTS)}")
        self._output = self._choose_model_output()

    def embed_query(self, query: str) -> Vectors:
        return self.embed(self.spec.query_prefix + query)

    def embed(self, text: str) -> Vectors:
        """Return the text's vector, scaled to length one."""
        ids = np.array([self._tokenize(text)], dtype=np.int64)
        possible_inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64).reshape(ids.shape),
        }
        inputs = {name: possible_inputs[name] for name in self._inputs}
        (batch,) = self._session.run([self._output], inputs)
        vector = self._pool_token_vectors(batch[0])
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)

    def knows_any_word(self, words: list[str]) -> bool:
        """Return whether any word is a single token. The model would embed gibberish too."""
        one_token = len(self._tokenize("")) + 1
        return any(
            not word.isascii() or (len(word) > 2 and len(self._tokenize(word)) == one_token)
            for word in words
        )

    def supports_writing_system_of(self, text: str) -> bool:
        """Return whether it was trained on the writing systems of most of the text."""
        non_latin = [item for item in text if item >= _FIRST_NON_LATIN_LETTER and item.isalpha()]
        unread = [
            item for item in non_latin if _get_writing_system(item) not in self._known_scripts
        ]
        return len(unread) <= _MAX_UNKNOWN_SCRIPT_SHARE * len(text)

    @cached_property
    def _known_scripts(self) -> set[str]:
        counts = Counter(
            _get_writing_system(token[-1]) for token in self._tokenizer.get_vocab() if token
        )
        return {script for script, count in counts.items() if count >= _MIN_TOKENS_PER_SCRIPT}

    def _choose_model_output(self) -> str:
        names = [output.name for output in self._session.get_outputs()]
        if _POOLED_OUTPUT in names:
            return _POOLED_OUTPUT
        if self.spec.has_more_layers:
            raise ValueError("it has layers after its pooling that its ONNX file leaves out")
        if names[0] == "logits":
            raise ValueError("it gives scores, not vectors")
        return str(names[0])

    def _pool_token_vectors(self, output: Vectors) -> Vectors:
        """Pool the token vectors into one, unless the model already has."""
        if output.ndim == 1:
            return output
        match self.spec.pooling:
            case "cls":
                return np.asarray(output[0])
            case "lasttoken":
                return np.asarray(output[-1])
            case "max":
                return np.asarray(output.max(axis=0))
        return np.asarray(output.mean(axis=0))

    def _tokenize(self, text: str) -> list[int]:
        truncation = Truncation(MAX_TOKENS)
        return list(
            self._tokenizer.encode(
                replace_surrogates(text), padding=None, truncation=truncation
            ).ids
        )


_loaded: dict[str, EmbeddingModel] = {}


def load_model(
    name: str, notify: Callable[[Message], None], may_download: bool = True
) -> EmbeddingModel:
    """Load a model from a folder, or from Hugging Face's cache after one download."""
    if name not in _loaded:
        try:
            _loaded[name] = EmbeddingModel(find_model(name, notify, may_download))
        except Exception as error:  # three libraries, which share no base class for their errors
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
            message = Message(
                "Can't use the model {name}: {cause}. Set semantic_model to an embedding "
                "model with tokenizer.json and model.onnx, and be online for its first use.",
                name=name,
                cause=cause,
            )
            raise SksError(message, "model_error") from None
    return _loaded[name]


def _get_writing_system(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
