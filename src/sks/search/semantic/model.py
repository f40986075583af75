"""A sentence-embedding model on ONNX Runtime."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from sks.base import cache
from sks.base.errors import SksError
from sks.search.semantic import traits
from sks.search.semantic.traits import Traits

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_TOKENS_TO_READ_A_SCRIPT = 2000  # an English model knows some hundred Chinese characters
_MAX_UNREAD_SHARE = 0.1
_FIRST_NON_LATIN_LETTER = "\u0370"
_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
_POOLED_OUTPUT = "sentence_embedding"
_loaded: dict[str, Model] = {}


class Model:
    def __init__(self, own: Traits) -> None:
        """Load the model. Raises `ValueError` for one that would give wrong vectors."""
        self.traits = own
        weights = os.path.realpath(own.weights)
        self.identity = cache.name_for(cache.key_for(own, weights, os.path.getmtime(weights)))
        self._tokenizer = Tokenizer.from_file(own.tokenizer).compile()
        # One text at a time, on one thread: a vector then depends on its text alone.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(own.weights, options, ["CPUExecutionProvider"])
        self._inputs = {each.name for each in self._session.get_inputs()}
        if not self._inputs <= _INPUTS:
            raise ValueError(f"it needs the input {min(self._inputs - _INPUTS)}")
        self._output = self._choose_output()

    def embed_query(self, query: str) -> Vectors:
        return self.embed(self.traits.query_prefix + query)

    def embed(self, text: str) -> Vectors:
        """Return the text's vector, scaled to length one."""
        ids = np.array([self._ids(text)], dtype=np.int64)
        possible_inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64).reshape(ids.shape),
        }
        inputs = {name: possible_inputs[name] for name in self._inputs}
        (batch,) = self._session.run([self._output], inputs)
        vector = self._pooled(batch[0])
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)

    def knows_any(self, words: list[str]) -> bool:
        """Tell whether some word is one token. The model would find a meaning even in gibberish."""
        one_token = len(self._ids("")) + 1
        return any(
            not word.isascii() or (len(word) > 2 and len(self._ids(word)) == one_token)
            for word in words
        )

    def reads(self, text: str) -> bool:
        """Tell whether it was trained on the scripts in which most of the text is written."""
        non_latin = [each for each in text if each >= _FIRST_NON_LATIN_LETTER and each.isalpha()]
        unread = [each for each in non_latin if _script(each) not in self._known_scripts]
        return len(unread) <= _MAX_UNREAD_SHARE * len(text)

    @cached_property
    def _known_scripts(self) -> set[str]:
        counts = Counter(_script(token[-1]) for token in self._tokenizer.get_vocab() if token)
        return {script for script, count in counts.items() if count >= _TOKENS_TO_READ_A_SCRIPT}

    def _choose_output(self) -> str:
        names = [output.name for output in self._session.get_outputs()]
        if _POOLED_OUTPUT in names:
            return _POOLED_OUTPUT
        if self.traits.has_more_layers:
            raise ValueError("it has layers after its pooling that its ONNX file leaves out")
        if names[0] == "logits":
            raise ValueError("it gives scores, not vectors")
        return str(names[0])

    def _pooled(self, output: Vectors) -> Vectors:
        """Make one vector of the tokens' vectors, unless the model has done so itself."""
        if output.ndim == 1:
            return output
        match self.traits.pooling:
            case "cls":
                return np.asarray(output[0])
            case "lasttoken":
                return np.asarray(output[-1])
            case "max":
                return np.asarray(output.max(axis=0))
        return np.asarray(output.mean(axis=0))

    def _ids(self, text: str) -> list[int]:
        valid = text.encode(errors="replace").decode()
        encoding = self._tokenizer.encode(valid, padding=None, truncation=Truncation(MAX_TOKENS))
        return list(encoding.ids)


def load_model(name: str, notify: Callable[[str], None], may_download: bool = True) -> Model:
    """Load a model from a folder, or from Hugging Face's cache after one download."""
    if name not in _loaded:
        try:
            _loaded[name] = Model(traits.of(name, notify, may_download))
        except Exception as error:  # three libraries, which share no base class for their errors
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
            message = (
                f"Can't use the model {name}: {cause}. Set semantic_model to an embedding model "
                "with tokenizer.json and model.onnx, and be online for its first use."
            )
            raise SksError(message, "model_error") from None
    return _loaded[name]


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
