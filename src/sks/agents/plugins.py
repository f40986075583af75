"""Finds plugins in an agent's cache, and the skill folders that their manifests declare."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from sks.agents.settings import AgentSettings
from sks.base.paths import resolves_inside


class Plugin(NamedTuple):
    name: str
    market: str
    folder: str

    @property
    def key(self) -> str:
        """Its identifier in settings files."""
        return f"{self.name}@{self.market}"


class PluginFolder(NamedTuple):
    """A folder with a plugin's skills."""

    plugin: str
    path: str


def find_cached_plugins(
    cache: str, settings: AgentSettings, preferred_version: str = ""
) -> Iterator[Plugin]:
    """Yield the newest version of each plugin, from folders such as `MARKET/PLUGIN/VERSION`."""
    for market in list_subfolders(cache, settings):
        for plugin in list_subfolders(market, settings):
            versions = list_subfolders(plugin, settings)
            live = [path for path in versions if not os.path.exists(f"{path}/.orphaned_at")]
            if live:
                preferred = [path for path in live if os.path.basename(path) == preferred_version]
                newest = max(preferred or live, key=_version_sort_key)
                settings.record_file_stamp(newest)
                yield Plugin(os.path.basename(plugin), os.path.basename(market), newest)


def list_subfolders(folder: str, settings: AgentSettings) -> list[str]:
    settings.record_file_stamp(folder)
    try:
        return sorted(entry.path for entry in os.scandir(folder) if entry.is_dir())
    except OSError:
        return []


def resolve_skill_folders(plugin: Plugin, declared: list[Any]) -> list[PluginFolder]:
    """Resolve the folders that a manifest declares, dropping any outside the plugin."""
    texts = [text for text in declared if isinstance(text, str) and "\0" not in text]
    folders = [os.path.normpath(os.path.join(plugin.folder, text)) for text in texts]
    real_top = os.path.realpath(plugin.folder)
    inside = [folder for folder in folders if resolves_inside(folder, real_top)]
    return [PluginFolder(plugin.name, folder) for folder in dict.fromkeys(inside)]


def _version_sort_key(folder: str) -> tuple[list[int], bool, float]:
    """Sort by version number, with releases above previews, and commit hashes by mtime."""
    release, _, preview = os.path.basename(folder).removeprefix("v").partition("-")
    parts = release.partition("+")[0].split(".")
    is_numbered = len(parts) > 1 and all(part.isdecimal() for part in parts)
    numbers = [int(part) for part in parts] if is_numbered else []
    return numbers, not preview, os.path.getmtime(folder)
