"""Gives an installed skill another name than its source does, and refuses a name that is taken."""

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.skills import header
from sks.skills.header import edit
from sks.skills.scan.ignore import pruned_by_name
from sks.skills.source.offer import slug
from sks.storage import lockfile
from sks.storage.lockfile import LockEntry

HINT = "--as NAME keeps both"


def require_usable(name: str) -> None:
    """Raise unless the name can stand, as it is, in a header and as a folder's name."""
    if name != slug(name) or not lockfile.is_plain_name(name) or pruned_by_name(name):
        raise UsageError(f"{name!r} can't name a skill. Give --as a name like team-pdf.")


def renamed(data: bytes, installed_path: str, name: str) -> bytes:
    """Return the bytes of a main file with this name in its header, where agents read it."""
    found, _ = header.read(textfile.decode(data), installed_path)
    if found and found.name == name:
        return data  # as when the folder names a skill whose header doesn't
    return edit.set_text(data, installed_path, "name", name)


def require_same_skill(name: str, old: LockEntry, new: LockEntry, has_moved: bool) -> None:
    """Raise if the name belongs to a skill from another source, or from another place in it."""
    if _bare(old.source) != _bare(new.source):
        message = f"{name} came from {old.source}. Remove it first, or {HINT}."
        raise SksError(message, "skill_exists")
    if old.path != new.path and not has_moved:
        message = f"{name} came from {old.path} in that source. --force replaces it, and {HINT}."
        raise SksError(message, "skill_exists")


def _bare(location: str) -> str:
    """Return a source's location without the endings that make no difference."""
    return location.rstrip("/").removesuffix(".git")
