"""The `allowed_tags` setting: tags, and files that list one tag a line."""

import os

from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.paths import leads_into
from sks.base.text import folded
from sks.skills.config import Config


def load(config: Config) -> set[str] | None:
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
    return sorted(users_own | in_config | (set(map(folded, in_use)) & (load(config) or set())))


def _read(entries: list[str]) -> set[str]:
    allowed = set()
    for entry in entries:
        if not os.path.isabs(entry):
            allowed.add(folded(entry))
            continue
        for line in map(str.strip, textfile.read(entry).splitlines()):
            if not line.startswith("#") and (tag := line.lstrip("-*+").strip(" \t`")):
                allowed.add(folded(tag))
    return allowed
