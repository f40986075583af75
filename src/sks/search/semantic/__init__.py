"""Embedding models and vectors for semantic ranking. This needs the `semantic` extra."""

from importlib.util import find_spec

from sks.base.errors import SksError
from sks.base.message import Message

for _module in ("numpy", "onnxruntime", "tokenizers"):
    if find_spec(_module) is None:
        raise SksError(
            Message(
                "Semantic search needs {module}, which comes with the `semantic` extra. Install "
                "sks again with it: pip install '.[semantic]' in its source folder.",
                module=_module,
            ),
            "missing_extra",
        )
