"""Compares and merges tags, and applies the `allowed_tags` setting."""

import os

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import resolves_inside
from sks.base.text import fold_case
from sks.config.settings import Config
from sks.skills import header


def read_tags(data: bytes, path: str) -> list[str]:
    found, _ = header.parse_header(textfile.decode(data), path)
    if found is None:
        raise SksError(Message("{path} no longer has a header.", path=path), "skill_not_found")
    return found.tags


def merge_tags(tags: list[str], add: list[str], remove: list[str]) -> list[str]:
    """Add and remove tags, ignoring case.

    An exact match is removed alone: removing `Twin` from `Twin, twin` keeps `twin`.
    """
    present = set(map(normalize_tag, tags))
    every = tags + [tag for tag in add if normalize_tag(tag) not in present]
    spelled_otherwise = {normalize_tag(tag) for tag in remove if tag not in every}
    return [
        tag for tag in every if tag not in remove and normalize_tag(tag) not in spelled_otherwise
    ]


def normalize_spaces(tag: str) -> str:
    return " ".join(tag.split())


def normalize_tag(tag: str) -> str:
    """Normalize a tag for comparison."""
    return normalize_spaces(tag).casefold()


def load_allowed_tags(config: Config) -> set[str] | None:
    """Return the allowed tags in lower case, or None if any tag is allowed."""
    if not config.allowed_tags:
        return None
    from_global_config = config.list_from("global", "allowed_tags")
    for entry in config.allowed_tags:
        is_projects_file = os.path.isabs(entry) and entry not in from_global_config
        if is_projects_file and not resolves_inside(entry, config.project or ""):
            raise UsageError(
                Message(
                    "{path}: allowed_tags must stay inside the project.",
                    path=config.files["local"],
                )
            )
    return _expand_entries(config.allowed_tags)


def find_disallowed(tags: list[str], allowed: set[str] | None) -> list[str]:
    if allowed is None:
        return []
    return [tag for tag in tags if fold_case(tag) not in allowed]


def find_tag_issues(
    tags: list[str], allowed: set[str] | None, wants_tags: bool = False
) -> list[str]:
    """Return the problems with a skill's tags, as the codes that MCP replies use.

    Having no tags is a problem only if `allowed_tags` is set, or with `wants_tags`.
    """
    if disallowed := find_disallowed(tags, allowed):
        return [f"invalid_tags:{','.join(disallowed)}"]
    needs_tags = wants_tags or allowed is not None
    return ["missing_tags"] if needs_tags and not tags else []


def load_allowed_tags_for_display(config: Config, in_use: set[str]) -> list[str]:
    """Return the allowed tags that are safe to show.

    A project could name a private file as its tag list, so a line from a project's file is shown
    only if some skill has it as a tag.
    """
    from_global_config = _expand_entries(config.list_from("global", "allowed_tags"))
    in_config = _expand_entries(
        [entry for entry in config.allowed_tags if not os.path.isabs(entry)]
    )
    return sorted(
        from_global_config
        | in_config
        | (set(map(fold_case, in_use)) & (load_allowed_tags(config) or set()))
    )


def _expand_entries(entries: list[str]) -> set[str]:
    """Each entry is a tag, or the path of a file with one tag per line."""
    tags = set()
    for entry in entries:
        if not os.path.isabs(entry):
            tags.add(fold_case(entry))
            continue
        for line in map(str.strip, textfile.read(entry).splitlines()):
            if not line.startswith("#") and (tag := line.lstrip("-*+").strip(" \t`")):
                tags.add(fold_case(tag))
    return tags
