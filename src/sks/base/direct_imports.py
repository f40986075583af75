"""Finds this package's modules where their names say, without searching for them.

A search imports some forty small modules. Python's own finders take a seventh of a Python start
longer over them than this one, which is enough to miss the target in docs/benchmarks.md.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from typing import Any

# Importing these two classes from importlib would cost more than the finder saves.
_Spec: Any = type(__spec__)
_Loader: Any = type(__spec__.loader)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not path or not name.startswith("sks."):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        is_package = not os.access(f"{stem}.py", os.F_OK)
        file = f"{stem}{os.sep}__init__.py" if is_package else f"{stem}.py"
        if is_package and not os.access(file, os.F_OK):
            return None
        spec: ModuleSpec = _Spec(name, _Loader(name, file), origin=file)
        if is_package:
            spec.submodule_search_locations = [stem]
        return spec


_FINDER = _Finder()


def start() -> None:
    """Use the finder from now on, if the package is plain source files. It sets no `__file__`."""
    if _Loader.__name__ == "SourceFileLoader":
        sys.meta_path.insert(0, _FINDER)


def stop() -> None:
    if _FINDER in sys.meta_path:
        sys.meta_path.remove(_FINDER)
