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
# Only a suggestion has one of these.
TRIGGER = "trigger"
FILE_TYPE = "file type"

_WORDS_NAMED = 8


class Hit:
    """A skill that a query found.

    `match` names its tier, and `score` orders it within that tier. `terms` and `confidence`, which
    says from 0 to 1 how sure it is that the query needs this skill, are filled on request.
    """

    def __init__(self, skill: Skill, score: float, match: str, contested: bool = False) -> None:
        self.skill = skill
        self.score = score
        self.match = match
        self.contested = contested
        """Whether a different skill in another scope has the same name."""
        self.confidence: float | None = None
        self.threshold = 0.0
        """For a suggestion, the confidence that it needs."""
        self.terms: list[dict[str, Any]] = []

    def __repr__(self) -> str:
        return f"<Hit {self.skill.name!r} {self.match} {self.score}>"

    @property
    def is_sure_enough(self) -> bool:
        return (self.confidence or 0) >= self.threshold

    def fits(self, threshold: float) -> bool:
        """Tell whether a rated hit answers a search well.

        Keywords give too little evidence for a high confidence, so a hit that has them all fits.
        """
        return self.match in (NAME, EVERY_WORD, NEAR_NAME) or (self.confidence or 0) >= threshold

    def grounds(self) -> str:
        """Return a phrase that gives an explained hit's confidence, and what that rests on."""
        words = list(dict.fromkeys(term["word"] for term in self.terms))
        reason = ", ".join(f'"{word}"' for word in words[:_WORDS_NAMED]) or "likeness alone"
        if len(words) > _WORDS_NAMED:
            reason += f" and {len(words) - _WORDS_NAMED} more"
        if self.match in (NAME, TRIGGER, FILE_TYPE):
            reason = f"its {self.match}"
        return f"confidence {self.confidence:g}, by {reason}"

    def explained(self) -> dict[str, Any]:
        """Return the record that `search --explain` prints."""
        return self.rated() | {"score": self.score, "match": self.match, "terms": self.terms}

    def rated(self) -> dict[str, Any]:
        """Return the record that `suggest` prints."""
        return self.skill.record() | {"confidence": self.confidence}
