"""The result of connecting an agent, in whichever way."""

from typing import NamedTuple


class Change(NamedTuple):
    """Which file it concerns, and whether that file is different now, or would be."""

    path: str
    changed: bool
    pasteable: str = ""
    """What is added to a settings file, as the user would paste it."""

    def record(self) -> dict[str, object]:
        return {"path": self.path, "changed": self.changed}
