"""Finds the skill folders of the Claude Code plugins that are installed and enabled."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from sks.base import places
from sks.base.paths import is_inside
from sks.skills import agents
from sks.skills.agent_settings import AgentSettings, list_at, table_at

CACHE_VARIABLE = "CLAUDE_CODE_PLUGIN_CACHE_DIR"


class Plugin(NamedTuple):
    name: str
    market: str
    folder: str


class PluginFolder(NamedTuple):
    plugin: str
    path: str


def skill_folders(project: str | None, settings: AgentSettings) -> list[PluginFolder]:
    """Return the folders that hold plugins' skills, whether or not each exists."""
    claude = agents.named("claude-code")
    home = agents.user_path(f"{claude.user[0]}/plugins")
    if os.environ.get(CACHE_VARIABLE):
        home = places.from_env(CACHE_VARIABLE, "")
    enabled = _enabled(claude, project, settings)
    register = settings.values(os.path.join(home, "installed_plugins.json"))
    plugins = _registered(register, project) if register else _in_cache(home, settings)
    # A registered plugin is off until a setting turns it on. Without a register it is the reverse.
    return [
        PluginFolder(plugin.name, path)
        for plugin in plugins
        if enabled.get(f"{plugin.name}@{plugin.market}", not register)
        for path in _declared_folders(plugin, home, settings)
    ]


def _enabled(claude: agents.Agent, project: str | None, settings: AgentSettings) -> dict[str, Any]:
    enabled: dict[str, Any] = {}
    for path in claude.settings_files(project):
        enabled |= table_at(settings.values(path), "enabledPlugins")
    return enabled


def _registered(register: dict[str, Any], project: str | None) -> Iterator[Plugin]:
    for key in table_at(register, "plugins"):
        name, _, market = key.partition("@")
        installs = [table_at(install) for install in list_at(register, "plugins", key)]
        here = [install for install in installs if _applies_in(install, project)]
        here.sort(key=lambda install: "projectPath" not in install)  # the project's copy wins
        if here and isinstance(folder := here[0].get("installPath"), str) and _is_path(folder):
            yield Plugin(name, market, os.path.normpath(folder))


def _applies_in(install: dict[str, Any], project: str | None) -> bool:
    only_for = install.get("projectPath")
    if not isinstance(only_for, str) or install.get("scope") == "user":
        return True
    return (
        project is not None
        and _is_path(only_for)
        and is_inside(project, os.path.realpath(only_for))
    )


def _is_path(text: str) -> bool:
    return os.path.isabs(text) and "\0" not in text


def _in_cache(home: str, settings: AgentSettings) -> Iterator[Plugin]:
    """Yield the newest version of each plugin, for a Claude Code that keeps no register."""
    for market in _subfolders(os.path.join(home, "cache"), settings):
        for plugin in _subfolders(market, settings):
            versions = _subfolders(plugin, settings)
            live = [path for path in versions if not os.path.exists(f"{path}/.orphaned_at")]
            if live:
                newest = max(live, key=_newness)
                settings.watch(newest)
                yield Plugin(os.path.basename(plugin), os.path.basename(market), newest)


def _subfolders(folder: str, settings: AgentSettings) -> list[str]:
    settings.watch(folder)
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


def _declared_folders(plugin: Plugin, home: str, settings: AgentSettings) -> list[str]:
    """Return the plugin's `skills` folder, and those that its manifests add or put in its place."""
    manifest = settings.values(f"{plugin.folder}/.claude-plugin/plugin.json")
    listing = _marketplace_listing(plugin, home, settings)
    declared = list_at(manifest, "skills") + list_at(listing, "skills")
    # Plugins that are their whole marketplace share one `skills` folder, and each names its part.
    shares_folder = listing.get("source") in (".", "./") and bool(list_at(listing, "skills"))
    if not shares_folder:
        has_skills_folder = os.path.isdir(f"{plugin.folder}/skills")
        is_one_skill = os.path.isfile(f"{plugin.folder}/SKILL.md") and not has_skills_folder
        declared.insert(0, "." if is_one_skill and not declared else "skills")
    texts = [text for text in declared if isinstance(text, str) and "\0" not in text]
    folders = [os.path.normpath(os.path.join(plugin.folder, text)) for text in texts]
    real_top = os.path.realpath(plugin.folder)
    inside = [folder for folder in folders if is_inside(os.path.realpath(folder), real_top)]
    return list(dict.fromkeys(inside))


def _marketplace_listing(plugin: Plugin, home: str, settings: AgentSettings) -> dict[str, Any]:
    for folder in (plugin.folder, os.path.join(home, "marketplaces", plugin.market)):
        marketplace = settings.values(f"{folder}/.claude-plugin/marketplace.json")
        for listing in map(table_at, list_at(marketplace, "plugins")):
            if listing.get("name") == plugin.name:
                return listing
    return {}
