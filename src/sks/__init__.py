"""Find the right skill for an AI agent. See docs/reference/python.md for this API."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.base.errors import SksError
    from sks.library import Library
    from sks.search.hit import Hit
    from sks.skills.skill import Skill

__all__ = ["Hit", "Library", "Skill", "SksError"]
__version__ = "2.8.0"

_MODULES = {
    "Hit": "sks.search.hit",
    "Library": "sks.library",
    "Skill": "sks.skills.skill",
    "SksError": "sks.base.errors",
}


def __getattr__(name: str) -> object:
    """Import a public class on first use, so that `import sks.base` stays cheap."""
    if name not in _MODULES:
        raise AttributeError(f"module 'sks' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_MODULES[name]), name)
