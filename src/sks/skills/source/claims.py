"""Reads what a source says of itself, in plugin manifests, locks and `.gitmodules`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from sks.agents.settings import list_at, table_at
from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import leads_into
from sks.formats import jsonc
from sks.skills.source.offer import name_key

_MAX_BYTES = 16 << 20
_MANIFEST_FOLDERS = (".claude-plugin", ".codex-plugin", ".cursor-plugin")
_LOCKS = ("skills-lock.json", "skillscripts.lock")
_SUBMODULE_SETTING = re.compile(r"^[ \t]*(path|url)[ \t]*=(.*)", re.MULTILINE | re.IGNORECASE)


class Claims:
    """The claims of the files in one folder. No link out of `top` is followed to read them."""

    def __init__(self, folder: str, top: str) -> None:
        self._top = top
        self.unreadable: list[str] = []
        """The manifests and locks that are there, but can't be used."""
        self.remote_plugins: dict[str, str] = {}
        """Where each plugin is that the marketplace lists, but does not hold."""
        self.borrowed = set(self._locked_names(folder))
        """The keys of the names that a lock lists as installed from elsewhere."""
        self._plugins: set[str] = set()
        self._declared: set[str] = set()
        self._read_plugin(folder)
        for manifests in _MANIFEST_FOLDERS:
            self._read_marketplace(folder, os.path.join(folder, manifests, "marketplace.json"))

    def declares(self, skill_md: str) -> bool:
        """Tell whether a manifest names the skill's folder, or the folder that holds that."""
        folder = os.path.dirname(skill_md)
        return not self._declared.isdisjoint((skill_md, folder, os.path.dirname(folder)))

    def is_in_plugin(self, skill_md: str) -> bool:
        """Tell whether it is where a listed plugin keeps its skills without having to say so."""
        folder = os.path.dirname(skill_md)
        plugin, group = os.path.split(os.path.dirname(folder))
        return folder in self._plugins or (group == "skills" and plugin in self._plugins)

    def submodules(self) -> Iterator[tuple[str, str]]:
        """Yield the folder and the URL of each submodule."""
        text = self._text(os.path.join(self._top, ".gitmodules"))
        for section in re.split(r"(?m)^[ \t]*\[", text):
            pairs = _SUBMODULE_SETTING.findall(section)
            settings = {key.lower(): value.strip().strip('"') for key, value in pairs}
            if folder := _joined(self._top, settings.get("path")):
                yield folder, _without_credentials(settings.get("url", "URL"))

    def _locked_names(self, folder: str) -> Iterator[str]:
        for lock in _LOCKS:
            entries = table_at(self._values(os.path.join(folder, lock)), "skills")
            for name, entry in entries.items():
                source = str(table_at(entry).get("source"))
                if source != "." and not source.startswith("./"):
                    yield name_key(name)

    def _read_marketplace(self, folder: str, path: str) -> None:
        marketplace = self._values(path)
        base = _joined(folder, table_at(marketplace, "metadata").get("pluginRoot")) or folder
        for listing in map(table_at, list_at(marketplace, "plugins")):
            source = listing.get("source", ".")
            remote = table_at(source).get("repo") or table_at(source).get("url")
            if remote:
                self.remote_plugins[str(listing.get("name"))] = _without_credentials(str(remote))
            for plugin in filter(None, {_joined(base, source), _joined(folder, source)}):
                self._declare(plugin, listing)
                if plugin not in self._plugins:
                    self._plugins.add(plugin)
                    self._read_plugin(plugin)

    def _read_plugin(self, plugin: str) -> None:
        for manifests in _MANIFEST_FOLDERS:
            if manifest := self._values(os.path.join(plugin, manifests, "plugin.json")):
                self._plugins.add(plugin)
                self._declare(plugin, manifest)

    def _declare(self, plugin: str, manifest: dict[str, Any]) -> None:
        paths = (_joined(plugin, text) for text in list_at(manifest, "skills"))
        self._declared.update(filter(None, paths))

    def _values(self, path: str) -> dict[str, Any]:
        text = self._text(path)
        try:
            return jsonc.loads(text) if text else {}
        except (SksError, ValueError, RecursionError):
            self.unreadable.append(path)
            return {}

    def _text(self, path: str) -> str:
        if not os.path.isfile(path) or not leads_into(path, self._top):
            return ""
        try:
            return textfile.read(path, _MAX_BYTES)
        except SksError:
            self.unreadable.append(path)
            return ""


def _joined(folder: str, text: object) -> str | None:
    """Return the path that a setting names, if the setting is a path."""
    if not isinstance(text, str) or not text.isprintable():
        return None
    return os.path.normpath(os.path.join(folder, text))


def _without_credentials(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
