"""What agents' plugins have in common: a cache of versions, and folders that a manifest names."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from sks.agents.settings import AgentSettings
from sks.base.paths import leads_into


class Plugin(NamedTuple):
    name: str
    market: str
    folder: str

    @property
    def key(self) -> str:
        """What settings know it by."""
        return f"{self.name}@{self.market}"


class PluginFolder(NamedTuple):
    """A folder that holds skills of the plugin with this name."""

    plugin: str
    path: str


def in_cache(cache: str, settings: AgentSettings) -> Iterator[Plugin]:
    """Yield the newest version of each plugin, from folders such as `MARKET/PLUGIN/VERSION`."""
    for market in subfolders(cache, settings):
        for plugin in subfolders(market, settings):
            versions = subfolders(plugin, settings)
            live = [path for path in versions if not os.path.exists(f"{path}/.orphaned_at")]
            if live:
                newest = max(live, key=_newness)
                settings.watch(newest)
                yield Plugin(os.path.basename(plugin), os.path.basename(market), newest)


def subfolders(folder: str, settings: AgentSettings) -> list[str]:
    settings.watch(folder)
    try:
        return sorted(entry.path for entry in os.scandir(folder) if entry.is_dir())
    except OSError:
        return []


def folders_of(plugin: Plugin, declared: list[Any]) -> list[PluginFolder]:
    """Return the folders that a manifest names, less any that lead out of the plugin."""
    texts = [text for text in declared if isinstance(text, str) and "\0" not in text]
    folders = [os.path.normpath(os.path.join(plugin.folder, text)) for text in texts]
    real_top = os.path.realpath(plugin.folder)
    inside = [folder for folder in folders if leads_into(folder, real_top)]
    return [PluginFolder(plugin.name, folder) for folder in dict.fromkeys(inside)]


def _newness(folder: str) -> tuple[list[int], bool, float]:
    """Return a key that orders versions by number, releases above previews, and hashes by age."""
    release, _, preview = os.path.basename(folder).removeprefix("v").partition("-")
    parts = release.partition("+")[0].split(".")
    is_numbered = len(parts) > 1 and all(part.isdecimal() for part in parts)
    numbers = [int(part) for part in parts] if is_numbered else []
    return numbers, not preview, os.path.getmtime(folder)
