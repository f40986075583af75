"""Finds Claude Code's installed plugins, and their skill folders."""

import os
from collections.abc import Iterator
from typing import Any

from sks.agents.plugins import Plugin
from sks.agents.settings import AgentSettings, expand_user_path, is_absolute_path
from sks.base import app_paths
from sks.base.paths import is_inside
from sks.formats.values import dict_at, list_at

FOLDER_VARIABLE = "CLAUDE_CODE_PLUGIN_CACHE_DIR"


def locate_plugins_home(claude_home: str) -> str:
    if os.environ.get(FOLDER_VARIABLE):
        return app_paths.folder_from_env(FOLDER_VARIABLE, "")
    return expand_user_path(f"{claude_home}/plugins")


def find_installed_plugins(registry: dict[str, Any], project: str | None) -> Iterator[Plugin]:
    for key in dict_at(registry, "plugins"):
        name, _, market = key.partition("@")
        installs = [dict_at(install) for install in list_at(registry, "plugins", key)]
        here = [install for install in installs if _applies_to_project(install, project)]
        here.sort(key=lambda install: "projectPath" not in install)  # the project's copy wins
        if here and is_absolute_path(here[0].get("installPath")):
            yield Plugin(name, market, os.path.normpath(here[0]["installPath"]))


def _applies_to_project(install: dict[str, Any], project: str | None) -> bool:
    only_for = install.get("projectPath")
    if not isinstance(only_for, str) or install.get("scope") == "user":
        return True
    if project is None or not is_absolute_path(only_for):
        return False
    return is_inside(project, os.path.realpath(only_for))


def find_plugin_skill_folders(plugin: Plugin, home: str, settings: AgentSettings) -> list[Any]:
    """Return the plugin's `skills` folder, plus or instead those that its manifests declare."""
    manifest = settings.read(f"{plugin.folder}/.claude-plugin/plugin.json")
    listing = _find_marketplace_entry(plugin, home, settings)
    declared = list_at(manifest, "skills") + list_at(listing, "skills")
    # Plugins at the marketplace's root share one `skills` folder, and each declares its part.
    if listing.get("source") in (".", "./") and list_at(listing, "skills"):
        return declared
    has_skills_folder = os.path.isdir(f"{plugin.folder}/skills")
    is_one_skill = os.path.isfile(f"{plugin.folder}/SKILL.md") and not has_skills_folder
    return ["." if is_one_skill and not declared else "skills", *declared]


def _find_marketplace_entry(plugin: Plugin, home: str, settings: AgentSettings) -> dict[str, Any]:
    for folder in (plugin.folder, os.path.join(home, "marketplaces", plugin.market)):
        marketplace = settings.read(f"{folder}/.claude-plugin/marketplace.json")
        for listing in map(dict_at, list_at(marketplace, "plugins")):
            if listing.get("name") == plugin.name:
                return listing
    return {}
