"""Names scripts after their files, each differently."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from sks.base.names import folded

_LONGEST_PART = 56


class Names:
    """Hands out names that are not taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {_key(name) for name in taken}
        self._numbers: Counter[str] = Counter()

    def take(self, path: str) -> str:
        """Return the file's name, with its extension, its folder or a number if need be."""
        stem, extension = os.path.splitext(os.path.basename(path))
        folder = os.path.basename(os.path.dirname(path))
        plain = _slug(stem)
        choices = (plain, _slug(stem + extension), _slug(f"{folder}-{stem}"))
        name = next((choice for choice in choices if _key(choice) not in self._taken), plain)
        while _key(name) in self._taken:
            self._numbers[plain] += 1
            name = f"{plain}-{self._numbers[plain] + 1}"
        self._taken.add(_key(name))
        return name


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", folded(text))[:_LONGEST_PART].strip("-_") or "script"


def _key(name: str) -> str:
    """Return a form in which names are equal if they would give the same tool name."""
    return folded(name).replace("_", "-")
