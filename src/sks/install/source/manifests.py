"""Reads a source's plugin manifests, lock files and `.gitmodules`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import (
    is_inside,
    relative_posix_path,
    resolves_inside,
    self_and_ancestors,
)
from sks.formats import jsonc
from sks.formats.values import dict_at, list_at
from sks.install.source.selecting import normalize_name

_MAX_BYTES = 16 << 20
_MANIFEST_FOLDERS = (".claude-plugin", ".codex-plugin", ".cursor-plugin")
_LOCKS = ("skills-lock.json", "skillscripts.lock")
_SUBMODULE_SETTING = re.compile(r"^[ \t]*(path|url)[ \t]*=(.*)", re.MULTILINE | re.IGNORECASE)


class SourceManifests:
    """The manifests in one folder. Symlinks out of `top` are not followed."""

    def __init__(self, folder: str, top: str) -> None:
        self._top = top
        self.unreadable: list[str] = []
        """The manifests and lock files that exist but can't be parsed."""
        self.remote_plugins: dict[str, str] = {}
        """The URL of each marketplace plugin that is in another repository."""
        self.third_party = set(self._read_names_in_lock_files(folder))
        """The normalized names that a lock file lists as installed from elsewhere."""
        self._plugins: set[str] = set()
        self._declared: set[str] = set()
        self._listing_plugins: set[str] = set()
        self._read_plugin(folder)
        for manifests in _MANIFEST_FOLDERS:
            self._read_marketplace(folder, os.path.join(folder, manifests, "marketplace.json"))

    def lists_skill(self, skill_md: str) -> bool:
        """Return whether a manifest lists the skill's folder or its parent."""
        folder = os.path.dirname(skill_md)
        return not self._declared.isdisjoint((skill_md, folder, os.path.dirname(folder)))

    def omits_skill(self, skill_md: str) -> bool:
        """Return whether a manifest lists the skill's siblings, but not the skill."""
        above = self_and_ancestors(os.path.dirname(skill_md))[1:]
        if os.path.dirname(skill_md) in self._plugins:
            return False
        if self.is_in_plugin(skill_md):  # it is included by default, unless its siblings are listed
            return any(is_inside(path, above[0]) for path in self._declared)
        if self._plugins.isdisjoint(above):
            return bool(self._plugins)  # a marketplace lists the plugins
        is_retired = (
            "deprecated" in relative_posix_path(skill_md, self._top).lower().split("/")[:-2]
        )
        return is_retired or not self._listing_plugins.isdisjoint(above)

    def is_in_plugin(self, skill_md: str) -> bool:
        """Return whether the skill is in a listed plugin's default location."""
        folder = os.path.dirname(skill_md)
        plugin, group = os.path.split(os.path.dirname(folder))
        return folder in self._plugins or (group == "skills" and plugin in self._plugins)

    def list_submodules(self) -> Iterator[tuple[str, str]]:
        """Yield the folder and the URL of each submodule."""
        text = self._read_text(os.path.join(self._top, ".gitmodules"))
        for section in re.split(r"(?m)^[ \t]*\[", text):
            pairs = _SUBMODULE_SETTING.findall(section)
            settings = {key.lower(): value.strip().strip('"') for key, value in pairs}
            if folder := _join_if_path(self._top, settings.get("path")):
                yield folder, _strip_credentials(settings.get("url", "URL"))

    def _read_names_in_lock_files(self, folder: str) -> Iterator[str]:
        for lock in _LOCKS:
            entries = dict_at(self._read_json(os.path.join(folder, lock)), "skills")
            for name, entry in entries.items():
                source = str(dict_at(entry).get("source"))
                if source != "." and not source.startswith("./"):
                    yield normalize_name(name)

    def _read_marketplace(self, folder: str, path: str) -> None:
        marketplace = self._read_json(path)
        base = _join_if_path(folder, dict_at(marketplace, "metadata").get("pluginRoot")) or folder
        for listing in map(dict_at, list_at(marketplace, "plugins")):
            source = listing.get("source", ".")
            remote = dict_at(source).get("repo") or dict_at(source).get("url")
            if remote:
                self.remote_plugins[str(listing.get("name"))] = _strip_credentials(str(remote))
            for plugin in filter(
                None, {_join_if_path(base, source), _join_if_path(folder, source)}
            ):
                self._record_plugin_skill_paths(plugin, listing)
                if plugin not in self._plugins:
                    self._plugins.add(plugin)
                    self._read_plugin(plugin)

    def _read_plugin(self, plugin: str) -> None:
        for manifests in _MANIFEST_FOLDERS:
            if manifest := self._read_json(os.path.join(plugin, manifests, "plugin.json")):
                self._plugins.add(plugin)
                self._record_plugin_skill_paths(plugin, manifest)

    def _record_plugin_skill_paths(self, plugin: str, manifest: dict[str, Any]) -> None:
        for path in filter(
            None, (_join_if_path(plugin, text) for text in list_at(manifest, "skills"))
        ):
            self._declared.add(path)
            self._listing_plugins.add(plugin)

    def _read_json(self, path: str) -> dict[str, Any]:
        text = self._read_text(path)
        try:
            return jsonc.loads(text) if text else {}
        except (SksError, ValueError, RecursionError):
            self.unreadable.append(path)
            return {}

    def _read_text(self, path: str) -> str:
        if not os.path.isfile(path) or not resolves_inside(path, self._top):
            return ""
        try:
            return textfile.read(path, _MAX_BYTES)
        except SksError:
            self.unreadable.append(path)
            return ""


def _join_if_path(folder: str, text: object) -> str | None:
    if not isinstance(text, str) or not text.isprintable():
        return None
    return os.path.normpath(os.path.join(folder, text))


def _strip_credentials(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
