"""A search result, and the tiers that results are ranked in."""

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
# These two tiers occur only in suggestions.
TRIGGER = "trigger"
FILE_TYPE = "file type"

_MAX_WORDS_SHOWN = 8


class Hit:
    """A skill that a query found.

    `match` is its tier, and `score` orders it within the tier. `terms` and `confidence` are set
    only on request. `confidence` is the likelihood, from 0 to 1, that the query needs this skill.
    """

    def __init__(
        self, skill: Skill, score: float, match: str, has_name_conflict: bool = False
    ) -> None:
        self.skill = skill
        self.score = score
        self.match = match
        self.has_name_conflict = has_name_conflict
        """Whether a different skill in another scope has the same name."""
        self.confidence: float | None = None
        self.threshold = 0.0
        """The confidence that it needs to be suggested."""
        self.terms: list[dict[str, Any]] = []

    def __repr__(self) -> str:
        return f"<Hit {self.skill.name!r} {self.match} {self.score}>"

    @property
    def meets_threshold(self) -> bool:
        return (self.confidence or 0) >= self.threshold

    def is_good_match(self, threshold: float) -> bool:
        """Return whether the hit answers a search well. It must have a confidence.

        A few keywords never give a high confidence, so a hit that has all of them also counts.
        """
        return self.match in (NAME, EVERY_WORD, NEAR_NAME) or (self.confidence or 0) >= threshold

    def describe_confidence(self) -> str:
        """For example, `confidence 0.9, by "pdf", "merge"`. The hit must have its `terms`."""
        words = list(dict.fromkeys(term["word"] for term in self.terms))
        reason = (
            ", ".join(f'"{word}"' for word in words[:_MAX_WORDS_SHOWN]) or "similar meaning only"
        )
        if len(words) > _MAX_WORDS_SHOWN:
            reason += f" and {len(words) - _MAX_WORDS_SHOWN} more"
        if self.match in (NAME, TRIGGER, FILE_TYPE):
            reason = f"its {self.match}"
        return f"confidence {self.confidence:g}, by {reason}"

    def record_with_explanation(self) -> dict[str, Any]:
        return self.record_with_confidence() | {
            "score": self.score,
            "match": self.match,
            "terms": self.terms,
        }

    def record_with_confidence(self) -> dict[str, Any]:
        return self.skill.record() | {"confidence": self.confidence}
