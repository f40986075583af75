"""Puts the marks that a lock has saved, a skill's tags and disabled flag, on a new version."""

from sks.base import textfile
from sks.base.errors import SksError
from sks.skills import header
from sks.skills.header import edit
from sks.storage.lockfile import Marks


def carry_over(marks: Marks, data: bytes, path: str) -> bytes:
    """Return the bytes of a skill's main file with the marks set in its header."""
    tags = merged_tags(tags_in(data, path), marks.add_tags, marks.remove_tags)
    data = edit.set_tags(data, path, tags)
    if marks.disabled is None:
        return data
    return edit.set_disabled(data, path, marks.disabled)


def tags_in(data: bytes, path: str) -> list[str]:
    """Return the tags in the bytes of a skill's main file."""
    found, _ = header.read(textfile.decode(data), path)
    if found is None:
        raise SksError(f"{path} has no header any more.", "skill_not_found")
    return found.tags


def merged_tags(tags: list[str], add: list[str], remove: list[str]) -> list[str]:
    """Return the tags with some added and some removed.

    Letter case counts only where a tag to remove is there in just that spelling. Of `Twin` and
    `twin`, one can then be removed alone.
    """
    present = set(map(tag_key, tags))
    every = tags + [tag for tag in add if tag_key(tag) not in present]
    spelled_otherwise = {tag_key(tag) for tag in remove if tag not in every}
    return [tag for tag in every if tag not in remove and tag_key(tag) not in spelled_otherwise]


def tidy_tag(tag: str) -> str:
    """Return the tag with single spaces, and none at its ends."""
    return " ".join(tag.split())


def tag_key(tag: str) -> str:
    """Return the form in which tags are compared."""
    return tidy_tag(tag).casefold()
