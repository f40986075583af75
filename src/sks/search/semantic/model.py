"""A sentence-embedding model on ONNX Runtime."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from sks.base import cache, places
from sks.base.errors import SksError
from sks.base.text import valid

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_TOKENS_TO_READ_A_SCRIPT = 2000  # an English model knows some hundred Chinese characters
_MAX_UNREAD_SHARE = 0.1
_FIRST_NON_LATIN_LETTER = "\u0370"
_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
_POOLED_OUTPUT = "sentence_embedding"

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""Where a model may keep its weights, the quickest first."""

_POOLINGS = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")
_HUB_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")

_GetFile = Callable[[str], str | None]
"""Returns the path of one of the model's files, or None if it has no such file."""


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
        truncation = Truncation(MAX_TOKENS)
        return list(self._tokenizer.encode(valid(text), padding=None, truncation=truncation).ids)


_loaded: dict[str, Model] = {}


def load_model(name: str, notify: Callable[[str], None], may_download: bool = True) -> Model:
    """Load a model from a folder, or from Hugging Face's cache after one download."""
    if name not in _loaded:
        try:
            _loaded[name] = Model(of(name, notify, may_download))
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


# Finds a model's files, and reads from them how the model must be run.


class Traits(NamedTuple):
    weights: str
    tokenizer: str
    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""
    has_more_layers: bool = False
    """Whether the pooled vector must go through layers that plain ONNX exports leave out."""


# These families state their needs in prose alone, or lose the files when they are converted.
_FAMILIES: dict[str, dict[str, Any]] = {
    "e5": {"query_prefix": "query: ", "document_prefix": "passage: "},
    "bge": {"pooling": "cls"},
    "nomic": {"query_prefix": "search_query: ", "document_prefix": "search_document: "},
}


def of(name: str, notify: Callable[[str], None], may_download: bool) -> Traits:
    """Return the traits of the model in this folder, or of this name on Hugging Face."""
    if os.path.isabs(name):
        return _read(name, lambda file: _existing(os.path.join(name, file)))
    # What the hub said is remembered, because importing its client takes longer than a search.
    key = cache.key_for(name, places.home(), *map(os.environ.get, _HUB_VARIABLES))
    for cached_key, fields in cache.saved("models", cache.name_for(key)):
        traits = Traits(*fields)
        if cached_key == key and _existing(traits.weights) and _existing(traits.tokenizer):
            return traits
    if not may_download:
        raise FileNotFoundError("it has not been fetched yet")
    traits = _read(name, _Hub(name, notify).get)
    cache.save_if_possible("models", cache.name_for(key), (key, tuple(traits)))
    return traits


class _Hub:
    """One model's files in Hugging Face's cache, into which each is downloaded once."""

    def __init__(self, name: str, notify: Callable[[str], None]) -> None:
        self.name = name
        self.notify = notify

    def get(self, file: str) -> str | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        from sks.base.network import prepare_proxies

        cached = try_to_load_from_cache(self.name, file)
        if cached is not None:  # the cache also remembers that a file does not exist
            return cached if isinstance(cached, str) else None
        if not file.endswith(".json"):
            self.notify(f"Downloading the model {self.name} from Hugging Face, once.")
        prepare_proxies()
        try:
            return hf_hub_download(self.name, file)
        except EntryNotFoundError:  # this is also what being offline raises
            return None


def _read(name: str, get: _GetFile) -> Traits:
    tokenizer = get("tokenizer.json")
    weights = next(filter(None, map(get, _WEIGHTS)), None) if tokenizer else None
    if not (tokenizer and weights):
        raise FileNotFoundError("no tokenizer.json and model.onnx were found")
    traits = Traits(weights, tokenizer, **_family_of(name))
    modules = _json(get("modules.json"))
    if modules is not None:
        kinds = [module["type"].rpartition(".")[2] for module in modules]
        traits = traits._replace(has_more_layers=not set(kinds).issubset(_PLAIN_MODULES))
    pooling = _json(get("1_Pooling/config.json"))
    if pooling is not None:
        traits = traits._replace(pooling=_pooling_in(pooling))
    prompts = (_json(get("config_sentence_transformers.json")) or {}).get("prompts") or {}
    return traits._replace(
        query_prefix=prompts.get("query") or traits.query_prefix,
        document_prefix=prompts.get("document") or prompts.get("passage") or traits.document_prefix,
    )


def _family_of(name: str) -> dict[str, Any]:
    words = os.path.basename(name).lower().replace("_", "-").split("-")
    return next((_FAMILIES[word] for word in words if word in _FAMILIES), {})


def _pooling_in(settings: dict[str, Any]) -> str:
    mode = settings.get("pooling_mode")
    if mode is None:
        chosen = [
            key for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on
        ]
        mode = " and ".join(_POOLINGS.get(key, key) for key in chosen)
    if mode not in _POOLINGS.values():
        raise ValueError(f"sks can't pool its tokens by {mode or 'an unnamed method'}")
    return str(mode)


def _json(path: str | None) -> Any:
    import json  # a search whose model is known never gets here

    from sks.base import textfile

    return json.loads(textfile.read(path)) if path else None


def _existing(path: str) -> str | None:
    return path if os.path.isfile(path) else None
