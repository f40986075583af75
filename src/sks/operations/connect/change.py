"""The result of connecting an agent, in whichever way."""

from collections.abc import Sequence
from typing import NamedTuple


class Change(NamedTuple):
    """Which file it concerns, and which files are different now, or would be."""

    path: str
    paths: Sequence[str]
    pasteable: str = ""
    """What is added to a settings file, as the user would paste it."""
    steps: Sequence[str] = ()
    """What is left for the user to do."""

    @property
    def changed(self) -> bool:
        return bool(self.paths)

    def record(self) -> dict[str, object]:
        return {
            "path": self.path,
            "changed": self.changed,
            "paths": self.paths,
            "steps": self.steps,
        }
