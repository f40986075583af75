"""The settings: their defaults, the two files that change them, and the folders they imply."""

from __future__ import annotations

import os

from sks.base import cache, places
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside
from sks.skills import agents, plugins
from sks.skills.skill import Root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEFAULTS: dict[str, Any] = {
    "scan_paths": [],
    "ignore_patterns": [],
    "max_file_size": 1 << 20,
    "search_limit": 5,
    "cache_ttl_seconds": 3600,
    "copy_to_clipboard_on_pick": False,
    "discover_agents": True,
    "allowed_tags": [],
    "disabled_rules": [],
    "semantic": False,
    "semantic_model": "Xenova/all-MiniLM-L6-v2",
    "model": "",
    "api_base": "",
    "pass_env": [],
}


class Config:
    """The settings in force for one project. `layers` holds what each file set."""

    scan_paths: list[str]
    ignore_patterns: list[str]
    max_file_size: int
    search_limit: int
    cache_ttl_seconds: float
    copy_to_clipboard_on_pick: bool
    discover_agents: bool
    allowed_tags: list[str]
    """Tags, and the absolute paths of files that list tags."""
    disabled_rules: list[str]
    semantic: bool
    semantic_model: str
    model: str
    api_base: str
    pass_env: list[str]
    """Variables that a script gets, besides the ordinary ones, when a model starts it."""

    def __init__(self, project: str | None, only: list[str]) -> None:
        """Without a project only the user's settings count. `only` replaces every scan path."""
        self.project = project
        self.only = only
        self.sealed = False
        """Whether all that is outside the project stays out, even what the user has trusted."""
        self.untrusted: list[str] = []
        """The file that the project's config links to, if it was therefore not read."""
        self.warnings: list[str] = []
        self.files = {"global": places.global_config()}
        if project:
            self.files["local"] = os.path.join(project, places.CONFIG_NAME)
        self.layers = {name: self._read(name) for name in self.files}
        for key, value in DEFAULTS.items():
            given = [layer[key] for layer in self.layers.values() if layer and key in layer]
            if isinstance(value, list):
                value = list(dict.fromkeys(item for items in given for item in items))
            elif given:
                value = given[-1]
            setattr(self, key, value)
        self.roots = self._existing_roots()

    def keep_to_project(self) -> None:
        """Leave out all that is not really in the project, whatever its config and links say."""
        self.sealed = True
        self.roots = [root for root in self.roots if root.scope == "project"]

    def list_in(self, layer: str, key: str) -> list[str]:
        """Return what one file, the `global` or the `local` one, gives for a list setting."""
        items: list[str] = (self.layers.get(layer) or {}).get(key, [])
        return items

    def effective(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in DEFAULTS}

    def root_of(self, path: str) -> Root | None:
        """The innermost root that holds the path."""
        holders = [root for root in self.roots if is_inside(path, root.path)]
        return max(holders, key=lambda root: len(root.path), default=None)

    def candidate_roots(self) -> list[Root]:
        """Every folder that is scanned if it exists, the project's first."""
        if self.only:
            return [Root(path, "project", "config") for path in self.only]
        discovered = agents.AGENTS if self.discover_agents else ()
        user = [Root(places.own_skills(), "user", "sks")]
        user += [Root(path, "user", it.name) for it in discovered for path in it.own_user_folders()]
        user += [Root(path, "user", "config") for path in self.list_in("global", "scan_paths")]
        if discovered:
            user += [Root(path, "plugin", "claude-code") for path in plugins.skill_folders()]
        local = []
        if project := self.project:
            local.append(Root(places.local_skills(project), "project", "sks"))
            for agent in discovered:
                local += [
                    Root(it, "project", agent.name) for it in agent.own_project_folders(project)
                ]
            paths = self.list_in("local", "scan_paths")
            if self.layers["local"] is None:
                paths = [os.path.join(project, "skills")]
            local += [Root(path, "project", "config") for path in paths]
        # A folder that is both, as when the project is the home folder, is the user's.
        first = {root.path: root for root in reversed(user + local)}
        return [root for root in local + user if first[root.path] is root]

    def _existing_roots(self) -> list[Root]:
        roots = []
        for root in self.candidate_roots():
            if os.path.exists(root.path):
                roots.append(root)
            elif root.owner == "config" and root.path in (self.only or self.scan_paths):
                self.warnings.append(f"The scan path {root.path} does not exist.")
        return roots

    def _may_follow(self, link: str) -> bool:
        """Tell whether to read what the project's config links to. Messages would quote it."""
        from sks.skills import trust

        target, project = os.path.realpath(link), os.path.dirname(link)
        is_own_config = (
            is_inside(target, project) and os.path.basename(target) == places.CONFIG_NAME
        )
        return is_own_config or trust.granted(project).covers(target)

    def _read(self, layer: str) -> dict[str, Any] | None:
        """The file's values. They are cached, so that a search need not import a YAML parser."""
        path = self.files[layer]
        if not os.path.exists(path):
            return None
        if layer == "local" and os.path.islink(path) and not self._may_follow(path):
            self.untrusted.append(os.path.realpath(path))
            return None
        key = cache.key_for(layer, path, places.home())
        name = cache.name_for(key)
        for cached in cache.readable("configs", name):
            try:
                known_key, data, values, warnings = cache.load(cached)
            except cache.DamagedError:
                continue
            if known_key == key and _holds(path, data):
                self.warnings += warnings
                return dict(values)

        from sks.base import textfile
        from sks.skills.config import schema

        try:
            data = textfile.read_bytes(path)
        except SksError as error:
            raise UsageError(str(error)) from error
        values, warnings = schema.parse(textfile.decode(data), path, trusted=layer == "global")
        self.warnings += warnings
        if folder := cache.writable("configs"):
            try:
                cache.save(os.path.join(folder, name), (key, data, values, warnings))
            except OSError:
                pass
        return dict(values)


def _holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
