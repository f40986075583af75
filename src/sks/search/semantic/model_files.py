"""Finds or downloads a model's files, and reads how the model must be run."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.base import app_paths, cache
from sks.base.message import Message

_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The possible paths of a model's weights, fastest first."""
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


class ModelSpec(NamedTuple):
    weights: str
    tokenizer: str
    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""
    has_more_layers: bool = False
    """Whether it has layers after pooling, which plain ONNX exports omit."""


# These families document their needs only in prose, or lose the files in conversion.
_FAMILIES: dict[str, dict[str, Any]] = {
    "e5": {"query_prefix": "query: ", "document_prefix": "passage: "},
    "bge": {"pooling": "cls"},
    "nomic": {"query_prefix": "search_query: ", "document_prefix": "search_document: "},
}


def find_model(name: str, notify: Callable[[Message], None], may_download: bool) -> ModelSpec:
    """Locate the model in this folder, or with this name on Hugging Face."""
    if os.path.isabs(name):
        return _read_spec(name, lambda file: _path_if_exists(os.path.join(name, file)))
    # Cache the result, because importing the hub's client takes longer than a search.
    key = cache.make_key(name, app_paths.home(), *map(os.environ.get, _HUB_VARIABLES))
    for cached_key, fields in cache.load_candidates("models", cache.hash_key_to_file_name(key)):
        spec = ModelSpec(*fields)
        if cached_key == key and _path_if_exists(spec.weights) and _path_if_exists(spec.tokenizer):
            return spec
    if not may_download:
        raise FileNotFoundError("it has not been downloaded yet")
    spec = _read_spec(name, _Hub(name, notify).get)
    cache.try_save("models", cache.hash_key_to_file_name(key), (key, tuple(spec)))
    return spec


class _Hub:
    """Gets one model's files from Hugging Face's cache, downloading each once."""

    def __init__(self, name: str, notify: Callable[[Message], None]) -> None:
        self.name = name
        self.notify = notify

    def get(self, file: str) -> str | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        from sks.base.network import validate_proxy_variables

        cached = try_to_load_from_cache(self.name, file)
        if cached is not None:  # the cache also remembers that a file does not exist
            return cached if isinstance(cached, str) else None
        if not file.endswith(".json"):
            self.notify(
                Message("Downloading the model {name} from Hugging Face, once.", name=self.name)
            )
        validate_proxy_variables()
        try:
            return hf_hub_download(self.name, file)
        except EntryNotFoundError:  # this is also what being offline raises
            return None


def _read_spec(name: str, get: _GetFile) -> ModelSpec:
    tokenizer = get("tokenizer.json")
    weights = next(filter(None, map(get, _WEIGHT_FILES)), None) if tokenizer else None
    if not (tokenizer and weights):
        raise FileNotFoundError("no tokenizer.json and model.onnx were found")
    spec = ModelSpec(weights, tokenizer, **_get_model_family_defaults(name))
    modules = _read_json(get("modules.json"))
    if modules is not None:
        kinds = [module["type"].rpartition(".")[2] for module in modules]
        spec = spec._replace(has_more_layers=not set(kinds).issubset(_PLAIN_MODULES))
    pooling = _read_json(get("1_Pooling/config.json"))
    if pooling is not None:
        spec = spec._replace(pooling=_parse_pooling(pooling))
    prompts = (_read_json(get("config_sentence_transformers.json")) or {}).get("prompts") or {}
    return spec._replace(
        query_prefix=prompts.get("query") or spec.query_prefix,
        document_prefix=prompts.get("document") or prompts.get("passage") or spec.document_prefix,
    )


def _get_model_family_defaults(name: str) -> dict[str, Any]:
    words = os.path.basename(name).lower().replace("_", "-").split("-")
    return next((_FAMILIES[word] for word in words if word in _FAMILIES), {})


def _parse_pooling(settings: dict[str, Any]) -> str:
    mode = settings.get("pooling_mode")
    if mode is None:
        chosen = [
            key for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on
        ]
        mode = " and ".join(_POOLINGS.get(key, key) for key in chosen)
    if mode not in _POOLINGS.values():
        raise ValueError(f"sks can't pool its tokens by {mode or 'an unnamed method'}")
    return str(mode)


def _read_json(path: str | None) -> Any:
    import json  # not needed once the spec is cached

    from sks.base import textfile

    return json.loads(textfile.read(path)) if path else None


def _path_if_exists(path: str) -> str | None:
    return path if os.path.isfile(path) else None
