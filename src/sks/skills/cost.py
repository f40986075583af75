"""Estimates what text, and an installed skill, cost in a model's context."""

from sks.skills.skill import Skill

LISTED_CHARACTERS = 1536  # where Claude Code cuts a description


def tokens(text: str) -> int:
    """Estimate what text costs a model: one token for four bytes of UTF-8."""
    return (len(text.encode(errors="replace")) + 3) // 4


def context_cost(skill: Skill) -> int:
    """Estimate the tokens that an installed skill adds to every conversation."""
    if skill.disabled or skill.folder is None:
        return 0
    return tokens(f"- {skill.name}: {skill.description[:LISTED_CHARACTERS]}\n")
