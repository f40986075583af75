"""A sentence-embedding model on ONNX Runtime."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from sks.base.errors import SksError

Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENS_TO_READ_A_SCRIPT = 2000  # an English model knows some hundred Chinese characters
_loaded: dict[str, "Model"] = {}


class Model:
    def __init__(self, weights: str, tokenizer: str) -> None:
        info = os.stat(weights)
        self.identity = [os.path.realpath(weights), info.st_size, info.st_mtime_ns]
        self.tokenizer = Tokenizer.from_file(tokenizer).compile()
        # One text at a time, on one thread: a vector then depends on its text alone.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self.session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def embed(self, text: str) -> Vectors:
        """The mean of the tokens' vectors, scaled to length one."""
        ids = np.array([self._ids(text)], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        inputs = {it.name: known[it.name] for it in self.session.get_inputs()}
        output = self.session.run(None, inputs)[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)

    def knows_any(self, words: list[str]) -> bool:
        """Whether some word is one token. The model would find a meaning even in gibberish."""
        whole = len(self._ids("")) + 1
        return any(
            (len(word) > 2 and len(self._ids(word)) == whole) or not word.isascii()
            for word in words
        )

    def reads(self, text: str) -> bool:
        """Whether it was trained on the scripts in which most of the text is written."""
        used = Counter(
            _script(letter) for letter in text if letter.isalpha() and letter >= "\u0370"
        )
        unread = sum(n for it, n in used.items() if self._scripts[it] < _TOKENS_TO_READ_A_SCRIPT)
        return unread * 10 <= len(text)

    @cached_property
    def _scripts(self) -> Counter[str]:
        return Counter(_script(token[-1]) for token in self.tokenizer.get_vocab() if token)

    def _ids(self, text: str) -> list[int]:
        valid = text.encode(errors="replace").decode()
        return list(
            self.tokenizer.encode(valid, padding=None, truncation=Truncation(MAX_TOKENS)).ids
        )


def load_model(name: str, notify: Callable[[str], None]) -> Model:
    """From a folder, or from the Hugging Face cache, into which it is downloaded once."""
    if name not in _loaded:
        try:
            _loaded[name] = Model(
                *(_in_folder(name) if os.path.isabs(name) else _from_hub(name, notify))
            )
        except Exception as error:  # three libraries, which share no base class for their errors
            cause = str(error).strip().partition("\n")[0][:200]
            raise SksError(
                f"Can't load the model {name}: {cause}. "
                f"Get it with `hf download {name}` when online, "
                "or set semantic_model to a folder that holds tokenizer.json and model.onnx.",
                "model_error",
            ) from None
    return _loaded[name]


def _in_folder(folder: str) -> tuple[str, str]:
    paths = [os.path.join(folder, name) for name in _WEIGHTS]
    return next(filter(os.path.isfile, paths), paths[-1]), os.path.join(folder, "tokenizer.json")


def _from_hub(name: str, notify: Callable[[str], None]) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    def get(*choices: str) -> str:
        for file in choices:
            if isinstance(path := try_to_load_from_cache(name, file), str):
                return path
        notify(f"Downloading the model {name} from Hugging Face, once.")
        try:
            return hf_hub_download(name, choices[0])
        except EntryNotFoundError:
            return hf_hub_download(name, choices[-1])

    tokenizer = get("tokenizer.json")
    return get(*_WEIGHTS), tokenizer


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
