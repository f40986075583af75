"""Finds the skill folders of Claude Code's plugins."""

import os

from sks.skills.agents import CLAUDE_HOME


def skill_folders() -> list[str]:
    """Return the `skills` folder of the newest version of each plugin."""
    folders = []
    for market in _subfolders(CLAUDE_HOME.path("plugins", "cache")):
        for plugin in _subfolders(market):
            if versions := _subfolders(plugin):
                folders.append(os.path.join(max(versions, key=_newness), "skills"))
    return folders


def _subfolders(folder: str) -> list[str]:
    try:
        return sorted(entry.path for entry in os.scandir(folder) if entry.is_dir())
    except OSError:
        return []


def _newness(folder: str) -> tuple[list[int], bool, float]:
    """Return a key that orders versions by number, releases above previews, and hashes by age."""
    release, _, preview = os.path.basename(folder).removeprefix("v").partition("-")
    parts = release.partition("+")[0].split(".")
    is_numbered = len(parts) > 1 and all(part.isdecimal() for part in parts)
    numbers = [int(part) for part in parts] if is_numbered else []
    return numbers, not preview, os.path.getmtime(folder)
