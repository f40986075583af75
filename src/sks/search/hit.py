"""A skill that a query found, and the tiers in which hits come."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sks.skills.skill import Skill

NAME = "name"
EVERY_WORD = "every word"
NEAR_NAME = "near name"
SOME_WORDS = "some words"
MEANING = "meaning"


class Hit:
    """A skill that a query found.

    `match` names its tier, and `score` orders it within that tier. `terms` is filled on request.
    """

    def __init__(self, skill: Skill, score: float, match: str, contested: bool = False) -> None:
        self.skill = skill
        self.score = score
        self.match = match
        self.contested = contested
        """Whether a different skill in another scope has the same name."""
        self.terms: list[dict[str, Any]] = []

    def __repr__(self) -> str:
        return f"<Hit {self.skill.name!r} {self.match} {self.score}>"

    def explained(self) -> dict[str, Any]:
        """Return the record that `search --explain` prints."""
        return self.skill.record() | {"score": self.score, "match": self.match, "terms": self.terms}
