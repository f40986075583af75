"""Ranks by meaning as well as by words. It needs the `semantic` extra."""

from importlib.util import find_spec

from sks.base.errors import SksError

for _module in ("numpy", "onnxruntime", "tokenizers"):
    if find_spec(_module) is None:
        raise SksError(
            f"Semantic search needs {_module}, which comes with the `semantic` extra. "
            "Install sks again with it: pip install '.[semantic]' in its source folder.",
            "missing_extra",
        )
