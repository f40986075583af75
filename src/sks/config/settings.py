"""The settings, the two config files that set them, and the scan roots that they imply."""

from __future__ import annotations

import os

from sks.base import app_paths, cache
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by_key
from sks.base.message import Message, deserialize, serialize
from sks.base.paths import is_inside
from sks.base.platforms import is_symlink
from sks.skills.skill import ScanRoot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class SettingSpec:
    """One setting's declaration. `value_type` is a key of `VALUE_TYPES` in `parsing.py`."""

    def __init__(self, default: Any, value_type: str, per_project: bool) -> None:
        self.default = default
        self.value_type = value_type
        self.per_project = per_project


def _declare_setting(default: object, value_type: str, *, per_project: bool = False) -> Any:
    """Declare a setting. A project's config is untrusted, so it may set only `per_project` ones."""
    return SettingSpec(default, value_type, per_project)


class Settings:
    """Every setting. To add one, declare it here and describe it in docs/reference/config.md."""

    scan_paths: list[str] = _declare_setting([], "folders", per_project=True)
    ignore_patterns: list[str] = _declare_setting([], "patterns", per_project=True)
    max_file_size: int = _declare_setting(1 << 20, "size", per_project=True)
    search_limit: int = _declare_setting(5, "count", per_project=True)
    cache_ttl_seconds: float = _declare_setting(3600, "duration", per_project=True)
    copy_to_clipboard_on_pick: bool = _declare_setting(False, "boolean", per_project=True)
    discover_agents: bool = _declare_setting(True, "boolean", per_project=True)
    allowed_tags: list[str] = _declare_setting([], "tags", per_project=True)
    """Tags, and the absolute paths of files that list tags."""
    disabled_rules: list[str] = _declare_setting([], "rule ids", per_project=True)
    semantic: bool = _declare_setting(False, "boolean")
    semantic_model: str = _declare_setting("Xenova/all-MiniLM-L6-v2", "embedding model")
    suggest_threshold: float = _declare_setting(0.5, "fraction")
    menu_tokens: int = _declare_setting(2000, "menu size")
    model: str = _declare_setting("", "chat model")
    api_base: str = _declare_setting("", "url")
    pass_env: list[str] = _declare_setting([], "variables")
    """Extra environment variables for the scripts that a model runs."""


SPECS: dict[str, SettingSpec] = {key: getattr(Settings, key) for key in Settings.__annotations__}
DEFAULTS: dict[str, Any] = {key: spec.default for key, spec in SPECS.items()}


class Config(Settings):
    """The effective settings for one project. `layers` has the values from each file."""

    def __init__(
        self,
        project: str | None,
        explicit_paths: list[str],
        start: str | None = None,
        *,
        for_agent: bool = False,
    ) -> None:
        """Read the config files. Without a project, only the global one applies.

        `explicit_paths` replaces all scan paths. `start` is the working folder, from which agents
        search upwards for project skills. With `for_agent`, the project's file affects only the
        project's folders, so a restrictive or broken one can't hide the user's skills from an
        agent.
        """
        self.project = project
        self._for_agent = for_agent
        self._has_bad_project_file = False
        self.start = start if project else None
        self.explicit_paths = explicit_paths
        self.project_only = False
        """Whether everything outside the project is excluded, even trusted paths."""
        self.untrusted: list[str] = []
        """The target of the project's config file, if that is a symlink that was not followed."""
        self.has_project_overrides = False
        """Whether the project has a set, or its agent settings turn any skill on or off."""
        self.warnings: list[Message] = []
        self.files = {"global": app_paths.global_config_file()}
        if project:
            self.files["local"] = os.path.join(project, app_paths.CONFIG_NAME)
        self.layers = {name: self._read_layer(name) for name in self.files}
        for key, default in DEFAULTS.items():
            setattr(self, key, self._merge_layers(key, default))
        if for_agent:
            self.cache_ttl_seconds = self._get_global_value("cache_ttl_seconds")
        self.roots = self._list_existing_roots()

    @property
    def has_project_only_limits(self) -> bool:
        """Whether the project's file sets scan limits that must not apply to the user's folders."""
        limits = {"ignore_patterns", "max_file_size"}
        return self._for_agent and not limits.isdisjoint(self.layers.get("local") or {})

    def get_max_file_size(self, root: ScanRoot) -> int:
        uses_global_limit = self._for_agent and root.scope != "project"
        return (
            int(self._get_global_value("max_file_size"))
            if uses_global_limit
            else self.max_file_size
        )

    def is_set(self, key: str) -> bool:
        """Return whether a config file sets this key."""
        return any(key in layer for layer in self.layers.values() if layer)

    @property
    def has_lock_file(self) -> bool:
        """Whether the project has a lock file, and its skills are being scanned."""
        if self.project is None or self.explicit_paths:
            return False
        return os.access(f"{self.project}/{app_paths.LOCK_NAME}", os.F_OK)

    def restrict_to_project(self) -> None:
        """Exclude everything outside the project, whatever its config and symlinks say."""
        self.project_only = True
        self.roots = [root for root in self.roots if root.scope == "project"]

    def list_from(self, layer: str, key: str) -> list[str]:
        """Return a list setting from one file. `layer` is `global` or `local`."""
        items: list[str] = (self.layers.get(layer) or {}).get(key, [])
        return items

    def get_effective_values(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in DEFAULTS}

    def find_root_containing(self, path: str) -> ScanRoot | None:
        """Return the innermost scan root that contains the path."""
        containing = [root for root in self.roots if is_inside(path, root.path)]
        return max(containing, key=lambda root: len(root.path), default=None)

    def list_candidate_roots(self) -> list[ScanRoot]:
        """Return the folders to scan, the project's first. Some may not exist."""
        if self.explicit_paths:
            return [ScanRoot(path, "project", "config") for path in self.explicit_paths]
        agent_roots = self._list_agent_roots()
        user_roots = first_by_key(self._list_user_roots(agent_roots), lambda root: root.path)
        project_roots = first_by_key(self._list_project_roots(agent_roots), lambda root: root.path)
        # A folder that is both, as when the project is the home folder, is the user's.
        own = [
            root
            for path, root in project_roots.items()
            if path not in user_roots and app_paths.spell_through_home(path) not in user_roots
        ]
        return [*own, *user_roots.values()]

    def _list_agent_roots(self) -> list[ScanRoot]:
        in_project = self.discover_agents
        elsewhere = self._get_global_value("discover_agents") if self._for_agent else in_project
        roots, self.has_project_overrides = _load_cached_agent_roots(self.start, self.project)
        return [root for root in roots if (in_project if root.scope == "project" else elsewhere)]

    def _list_user_roots(self, agent_roots: list[ScanRoot]) -> list[ScanRoot]:
        return [
            ScanRoot(app_paths.user_skills_dir(), "user", "sks"),
            *(root for root in agent_roots if root.scope == "user"),
            *(ScanRoot(path, "user", "config") for path in self.list_from("global", "scan_paths")),
            *(root for root in agent_roots if root.scope == "plugin"),
        ]

    def _list_project_roots(self, agent_roots: list[ScanRoot]) -> list[ScanRoot]:
        if self.project is None:
            return []
        # Its ignore patterns are unknown, so scan nothing that they might hide.
        if self._has_bad_project_file:
            return [root for root in agent_roots if root.scope == "project"]
        paths = self.list_from("local", "scan_paths")
        plain = os.path.join(self.project, "skills")
        if self.layers["local"] is None:
            paths = [plain]
        # One agent claims the plain `skills` folder. That must not disable ignore files there.
        taken = plain if plain in paths else None
        return [
            ScanRoot(app_paths.project_skills_dir(self.project), "project", "sks"),
            *(root for root in agent_roots if root.scope == "project" and root.path != taken),
            *(ScanRoot(path, "project", "config") for path in paths),
        ]

    def _list_existing_roots(self) -> list[ScanRoot]:
        roots = []
        for root in self.list_candidate_roots():
            if os.path.exists(root.path):
                roots.append(root)
            elif root.owner == "config" and root.path in (self.explicit_paths or self.scan_paths):
                self.warnings.append(
                    Message("The scan path {path} does not exist.", path=root.path)
                )
        return roots

    def _merge_layers(self, key: str, default: object) -> object:
        """Lists from both files are concatenated. For other values, the project's wins."""
        given = [layer[key] for layer in self.layers.values() if layer and key in layer]
        if isinstance(default, list):
            return list(dict.fromkeys(item for items in given for item in items))
        return given[-1] if given else default

    def _get_global_value(self, key: str) -> Any:
        return (self.layers["global"] or {}).get(key, DEFAULTS[key])

    def _read_layer(self, layer: str) -> dict[str, Any] | None:
        path = self.files[layer]
        if not os.path.exists(path):
            return None
        if layer == "local" and is_symlink(path) and not _may_follow_symlink(path):
            self.untrusted.append(os.path.realpath(path))
            return None
        try:
            values, warnings = _read_config_with_cache(path, is_global=layer == "global")
        except UsageError as error:
            if layer == "global" or not self._for_agent:
                raise
            self._has_bad_project_file = True
            values, warnings = (
                {},
                [Message("The project's scan paths are skipped. {error}", error=error)],
            )
        self.warnings += warnings
        return values


def _may_follow_symlink(link: str) -> bool:
    """Check a symlinked project config, since error messages would quote its target."""
    from sks.config import trust

    target, project = os.path.realpath(link), os.path.dirname(link)
    is_config = os.path.basename(target) == app_paths.CONFIG_NAME
    if is_config and (is_inside(target, project) or trust.is_in_same_repository(project, target)):
        return True
    return trust.load_grant(project).covers(target)


def _read_config_with_cache(path: str, is_global: bool) -> tuple[dict[str, Any], list[Message]]:
    key = cache.make_key(is_global, path, app_paths.home())
    name = cache.hash_key_to_file_name(key)
    for cached_key, data, values, warnings in cache.load_candidates("configs", name):
        if cached_key == key and _file_equals_bytes(path, data):
            return values, list(map(deserialize, warnings))

    from sks.base import textfile
    from sks.config import parsing

    try:
        data = textfile.read_bytes(path)
    except SksError as error:
        raise UsageError(error.message, "invalid_config") from error
    values, warnings = parsing.parse(textfile.decode(data), path, trusted=is_global)
    cache.try_save("configs", name, (key, data, values, list(map(serialize, warnings))))
    return values, warnings


def _load_cached_agent_roots(start: str | None, project: str | None) -> tuple[list[ScanRoot], bool]:
    """Return the agents' existing skill folders, and `has_project_overrides`."""
    key = cache.make_key(start, project, app_paths.home())
    name = cache.hash_key_to_file_name(key)
    for cached_key, rows, has_overrides, conditions in cache.load_candidates("roots", name):
        if cached_key == key and _is_cache_valid(*conditions):
            return [ScanRoot(*row) for row in rows], has_overrides

    from sks.config.agent_folders import discover_agent_folders

    found = discover_agent_folders(start, project)
    variables = {variable: os.environ.get(variable) for variable in found.variables}
    rows = [(root.path, root.scope, root.owner, root.plugin) for root in found.roots]
    conditions = (variables, found.present, found.missing, found.stamps)
    cache.try_save("roots", name, (key, rows, found.has_project_overrides, conditions))
    return found.roots, found.has_project_overrides


def _is_cache_valid(
    variables: dict[str, str | None], present: list[str], missing: list[str], stamps: dict[str, int]
) -> bool:
    # os.access is several times faster than os.path.exists, which raises for a missing path.
    return (
        all(os.access(path, os.F_OK) for path in present)
        and not any(os.access(path, os.F_OK) for path in missing)
        and cache.is_unchanged(variables, stamps)
    )


def _file_equals_bytes(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
