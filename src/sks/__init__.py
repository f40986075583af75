"""Find the right skill for an AI agent at once. docs/python.md describes this API."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.base.errors import SksError
    from sks.library import Library
    from sks.search.hit import Hit
    from sks.skills.skill import Skill

__all__ = ["Hit", "Library", "Skill", "SksError"]
__version__ = "2.1.0"

_HOMES = {
    "Hit": "search.hit",
    "Library": "library",
    "Skill": "skills.skill",
    "SksError": "base.errors",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line decides what is loaded and when."""
    if name not in _HOMES:
        raise AttributeError(f"module 'sks' has no attribute {name!r}")
    return getattr(__import__(f"sks.{_HOMES[name]}", fromlist=[name]), name)
