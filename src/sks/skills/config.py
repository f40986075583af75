"""The settings: their defaults, the two files that change them, and the folders they imply."""

from __future__ import annotations

import os

from sks.base import cache, places
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by
from sks.base.paths import is_inside
from sks.skills.skill import Root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Settings:
    """Each setting, with its default."""

    scan_paths: list[str] = []
    ignore_patterns: list[str] = []
    max_file_size: int = 1 << 20
    search_limit: int = 5
    cache_ttl_seconds: float = 3600
    copy_to_clipboard_on_pick: bool = False
    discover_agents: bool = True
    allowed_tags: list[str] = []
    """Tags, and the absolute paths of files that list tags."""
    disabled_rules: list[str] = []
    semantic: bool = False
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    suggest_threshold: float = 0.5
    menu_tokens: int = 2000
    model: str = ""
    api_base: str = ""
    pass_env: list[str] = []
    """Variables that a script gets, besides the ordinary ones, when a model starts it."""


DEFAULTS: dict[str, Any] = {key: getattr(Settings, key) for key in Settings.__annotations__}


class Config(Settings):
    """The settings in force for one project. `layers` holds what each file set."""

    def __init__(
        self,
        project: str | None,
        only: list[str],
        start: str | None = None,
        *,
        for_agent: bool = False,
    ) -> None:
        """Without a project only the user's settings count. `only` replaces every scan path.

        `start` is the working folder, from which agents look upwards for a project's skills.
        `for_agent` keeps the project's file to the project's folders, so that the user's skills
        are served however narrow or bad that file is.
        """
        self.project = project
        self._for_agent = for_agent
        self._has_bad_project_file = False
        self.start = start if project else None
        self.only = only
        self.sealed = False
        """Whether all that is outside the project stays out, even what the user has trusted."""
        self.untrusted: list[str] = []
        """The file that the project's config links to, if it was therefore not read."""
        self.has_project_switches = False
        """Whether the project's settings for some agent switch a skill on or off."""
        self.warnings: list[str] = []
        self.files = {"global": places.global_config()}
        if project:
            self.files["local"] = os.path.join(project, places.CONFIG_NAME)
        self.layers = {name: self._read(name) for name in self.files}
        for key, default in DEFAULTS.items():
            setattr(self, key, self._merged(key, default))
        if for_agent:
            self.cache_ttl_seconds = self._users_own("cache_ttl_seconds")
        self.roots = self._existing_roots()

    @property
    def spares_users_folders(self) -> bool:
        """Whether the project's file limits what is scanned, and that holds in the project only."""
        limits = {"ignore_patterns", "max_file_size"}
        return self._for_agent and not limits.isdisjoint(self.layers.get("local") or {})

    def max_file_size_in(self, root: Root) -> int:
        is_spared = self._for_agent and root.scope != "project"
        return int(self._users_own("max_file_size")) if is_spared else self.max_file_size

    def is_set(self, key: str) -> bool:
        """Tell whether a file gives the setting."""
        return any(key in layer for layer in self.layers.values() if layer)

    @property
    def has_lock(self) -> bool:
        """Whether the project has a lock file, and its skills are among those that are scanned."""
        if self.project is None or self.only:
            return False
        return os.access(f"{self.project}/{places.LOCK_NAME}", os.F_OK)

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
        """Return the innermost root that holds the path."""
        holders = [root for root in self.roots if is_inside(path, root.path)]
        return max(holders, key=lambda root: len(root.path), default=None)

    def candidate_roots(self) -> list[Root]:
        """Return the folders to scan, the project's first. Only agents' are sure to exist."""
        if self.only:
            return [Root(path, "project", "config") for path in self.only]
        of_agents = self._agents_roots()
        user_roots = first_by(self._user_roots(of_agents), lambda root: root.path)
        project_roots = first_by(self._project_roots(of_agents), lambda root: root.path)
        # A folder that is both, as when the project is the home folder, is the user's.
        own = [root for path, root in project_roots.items() if path not in user_roots]
        return [*own, *user_roots.values()]

    def _agents_roots(self) -> list[Root]:
        in_project = self.discover_agents
        elsewhere = self._users_own("discover_agents") if self._for_agent else in_project
        if not in_project and not elsewhere:
            return []
        roots, self.has_project_switches = _cached_agent_roots(self.start, self.project)
        return [root for root in roots if (in_project if root.scope == "project" else elsewhere)]

    def _user_roots(self, of_agents: list[Root]) -> list[Root]:
        return [
            Root(places.own_skills(), "user", "sks"),
            *(root for root in of_agents if root.scope == "user"),
            *(Root(path, "user", "config") for path in self.list_in("global", "scan_paths")),
            *(root for root in of_agents if root.scope == "plugin"),
        ]

    def _project_roots(self, of_agents: list[Root]) -> list[Root]:
        if self.project is None:
            return []
        if self._has_bad_project_file:  # nobody can tell what it was meant to hide
            return [root for root in of_agents if root.scope == "project"]
        paths = self.list_in("local", "scan_paths")
        plain = os.path.join(self.project, "skills")
        if self.layers["local"] is None:
            paths = [plain]
        # One agent calls plain `skills` its own, which must not switch ignore files off there.
        taken = plain if plain in paths else None
        return [
            Root(places.local_skills(self.project), "project", "sks"),
            *(root for root in of_agents if root.scope == "project" and root.path != taken),
            *(Root(path, "project", "config") for path in paths),
        ]

    def _existing_roots(self) -> list[Root]:
        roots = []
        for root in self.candidate_roots():
            if os.path.exists(root.path):
                roots.append(root)
            elif root.owner == "config" and root.path in (self.only or self.scan_paths):
                self.warnings.append(f"The scan path {root.path} does not exist.")
        return roots

    def _merged(self, key: str, default: object) -> object:
        """Return a setting's value. Lists are joined; of other values, the project's wins."""
        given = [layer[key] for layer in self.layers.values() if layer and key in layer]
        if isinstance(default, list):
            return list(dict.fromkeys(item for items in given for item in items))
        return given[-1] if given else default

    def _users_own(self, key: str) -> Any:
        """Return a setting's value as it is outside any project."""
        return (self.layers["global"] or {}).get(key, DEFAULTS[key])

    def _read(self, layer: str) -> dict[str, Any] | None:
        path = self.files[layer]
        if not os.path.exists(path):
            return None
        if layer == "local" and os.path.islink(path) and not _may_follow(path):
            self.untrusted.append(os.path.realpath(path))
            return None
        try:
            values, warnings = _read_cached(path, is_global=layer == "global")
        except UsageError as error:
            if layer == "global" or not self._for_agent:
                raise
            self._has_bad_project_file = True
            values, warnings = {}, [f"The project's own folders are left out. {error}"]
        self.warnings += warnings
        return values


def _may_follow(link: str) -> bool:
    """Tell whether to read what a project's config links to. Messages would quote that file."""
    from sks.skills import trust

    target, project = os.path.realpath(link), os.path.dirname(link)
    is_config = os.path.basename(target) == places.CONFIG_NAME
    if is_config and (is_inside(target, project) or trust.came_with(project, target)):
        return True
    return trust.granted(project).covers(target)


# Caches what the settings come to, so that a search needs no parser and no table of agents.


def _read_cached(path: str, is_global: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the values that the file sets, and the warnings about it."""
    key = cache.key_for(is_global, path, places.home())
    name = cache.name_for(key)
    for cached_key, data, values, warnings in cache.saved("configs", name):
        if cached_key == key and _has_bytes(path, data):
            return values, warnings

    from sks.base import textfile
    from sks.skills import config_schema

    try:
        data = textfile.read_bytes(path)
    except SksError as error:
        raise UsageError(str(error), "invalid_config") from error
    values, warnings = config_schema.parse(textfile.decode(data), path, trusted=is_global)
    cache.save_if_possible("configs", name, (key, data, values, warnings))
    return values, warnings


def _cached_agent_roots(start: str | None, project: str | None) -> tuple[list[Root], bool]:
    """Return the agents' skill folders that exist, and `has_project_switches`."""
    key = cache.key_for(start, project, places.home())
    name = cache.name_for(key)
    for cached_key, rows, has_switches, conditions in cache.saved("roots", name):
        if cached_key == key and _still_hold(*conditions):
            return [Root(*row) for row in rows], has_switches

    from sks.skills.agent_folders import discover

    found = discover(start, project)
    variables = {variable: os.environ.get(variable) for variable in found.variables}
    rows = [(root.path, root.scope, root.owner, root.plugin) for root in found.roots]
    conditions = (variables, found.present, found.missing, found.stamps)
    cache.save_if_possible("roots", name, (key, rows, found.has_project_switches, conditions))
    return found.roots, found.has_project_switches


def _still_hold(
    variables: dict[str, str | None], present: list[str], missing: list[str], stamps: dict[str, int]
) -> bool:
    # os.access is several times as quick as os.path.exists, which raises for each missing path.
    return (
        all(os.access(path, os.F_OK) for path in present)
        and not any(os.access(path, os.F_OK) for path in missing)
        and cache.still_hold(variables, stamps)
    )


def _has_bytes(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
