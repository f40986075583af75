"""The `allowed_tags` setting: tags, and files that list one tag a line."""

import os

from sks import textfile
from sks.config import Config
from sks.errors import UsageError
from sks.skill import within


def load(config: Config) -> set[str] | None:
    """The allowed tags in lower case, or None if any tag is allowed."""
    if not config.allowed_tags:
        return None
    trusted = (config.layers["global"] or {}).get("allowed_tags", [])
    allowed = set()
    for entry in config.allowed_tags:
        if not os.path.isabs(entry):
            allowed.add(entry.lower())
            continue
        if entry not in trusted and not within(os.path.realpath(entry), config.project or ""):
            raise UsageError(f"{config.files['local']}: allowed_tags must stay inside the project.")
        for line in map(str.strip, textfile.read(entry).splitlines()):
            if not line.startswith("#") and (tag := line.lstrip("-*+").strip(" \t`")):
                allowed.add(tag.lower())
    return allowed


def outside(tags: list[str], allowed: set[str] | None) -> list[str]:
    return [tag for tag in tags if allowed is not None and tag.lower() not in allowed]
