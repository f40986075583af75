"""A skill that a query found."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sks.skills.skill import Skill


class Hit:
    """A skill that a query found. `match` names its tier; `terms` is filled on request."""

    __slots__ = ("match", "score", "skill", "terms")

    def __init__(self, skill: Skill, score: float, match: str) -> None:
        self.skill = skill
        self.score = score
        self.match = match
        self.terms: list[dict[str, Any]] = []

    def __repr__(self) -> str:
        return f"<Hit {self.skill.name!r} {self.match} {self.score}>"

    def explained(self) -> dict[str, Any]:
        return self.skill.record() | {"score": self.score, "match": self.match, "terms": self.terms}
