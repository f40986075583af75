"""Finds a model's files, and reads from them how the model must be run."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.base import cache, places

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

        cached = try_to_load_from_cache(self.name, file)
        if cached is not None:  # the cache also remembers that a file does not exist
            return cached if isinstance(cached, str) else None
        if not file.endswith(".json"):
            self.notify(f"Downloading the model {self.name} from Hugging Face, once.")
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
    import json

    from sks.base import textfile

    return json.loads(textfile.read(path)) if path else None


def _existing(path: str) -> str | None:
    return path if os.path.isfile(path) else None
