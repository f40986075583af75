"""How tags are compared and merged, and which ones the `allowed_tags` setting allows."""

import os

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.paths import leads_into
from sks.base.text import folded
from sks.skills import header
from sks.skills.config import Config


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


def allowed(config: Config) -> set[str] | None:
    """Return the allowed tags in lower case, or None if any tag is allowed."""
    if not config.allowed_tags:
        return None
    users_own = config.list_in("global", "allowed_tags")
    for entry in config.allowed_tags:
        is_projects_file = os.path.isabs(entry) and entry not in users_own
        if is_projects_file and not leads_into(entry, config.project or ""):
            raise UsageError(f"{config.files['local']}: allowed_tags must stay inside the project.")
    return _read(config.allowed_tags)


def outside(tags: list[str], allowed: set[str] | None) -> list[str]:
    """Return the tags that are not allowed."""
    if allowed is None:
        return []
    return [tag for tag in tags if folded(tag) not in allowed]


def issues(tags: list[str], allowed: set[str] | None, wants_tags: bool = False) -> list[str]:
    """Return what is wrong with a skill's tags, in the words that MCP's replies use.

    To have none is wrong only if there is a list of allowed tags, or the caller `wants_tags`.
    """
    if strangers := outside(tags, allowed):
        return [f"invalid_tags:{','.join(strangers)}"]
    needs_tags = wants_tags or allowed is not None
    return ["missing_tags"] if needs_tags and not tags else []


def safe_to_name(config: Config, in_use: set[str]) -> list[str]:
    """Return the allowed tags that a message may list.

    A project can name any of its files as the list, an untracked private one too. So a line of such
    a file is listed only if some skill has it as a tag.
    """
    users_own = _read(config.list_in("global", "allowed_tags"))
    in_config = _read([entry for entry in config.allowed_tags if not os.path.isabs(entry)])
    return sorted(users_own | in_config | (set(map(folded, in_use)) & (allowed(config) or set())))


def _read(entries: list[str]) -> set[str]:
    """Return the tags in the setting's entries, which are tags and files with one tag a line."""
    tags = set()
    for entry in entries:
        if not os.path.isabs(entry):
            tags.add(folded(entry))
            continue
        for line in map(str.strip, textfile.read(entry).splitlines()):
            if not line.startswith("#") and (tag := line.lstrip("-*+").strip(" \t`")):
                tags.add(folded(tag))
    return tags
