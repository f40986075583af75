"""Claude Code. `make test-agents` checks the sizes here against its real requests."""

import math
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from sks.agents import plugins
from sks.agents.agent import (
    READ_ONLY_TOOLS,
    SERVER_NAME,
    Agent,
    AgentSkill,
    Blocker,
    HookConfig,
    ListingEntry,
    ListingState,
    McpConfig,
    SkillOverride,
)
from sks.agents.plugins import Plugin, PluginFolder
from sks.agents.settings import AgentSettings, Setting, expand_user_path, is_absolute_path
from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.formats.values import dict_at, list_at

_HOME = "${CLAUDE_CONFIG_DIR:-~/.claude}"
_SETTINGS = f"{_HOME}/settings.json"
_PROJECT_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_PLUGINS_VARIABLE = "CLAUDE_CODE_PLUGIN_CACHE_DIR"
MANAGED_SETTINGS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "win32": r"C:\Program Files\ClaudeCode\managed-settings.json",
}.get(sys.platform, "/etc/claude-code/managed-settings.json")

_OVERRIDES: dict[str, ListingState] = {
    "off": "off",
    "user-invocable-only": "off",
    "name-only": "name only",
}
_SKILL_RULE = re.compile(r"Skill(?:\(/?(?P<name>.*?)(?: \*)?\))?")

_BUDGET_KEY = "skillListingBudgetFraction"
_BUDGET_VARIABLE = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
_DEFAULT_FRACTION = 0.01
# Sizes in characters. The budget is a fraction of the default model's context window.
_CONTEXT_WINDOW = 3_000_000
_BUILT_IN_SKILLS_SIZE = 6400
_MAX_DESCRIPTION = 1536
_ROOM_FOR_DESCRIPTIONS = 2000


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    aliases = ("claude",)
    program = "claude"
    project = (".claude",)
    user = (_HOME,)
    loads_nested = False
    obeys_disabled_flag = True
    # Without alwaysLoad, the tools are missing from the first request.
    mcp = McpConfig(
        "${CLAUDE_CONFIG_DIR:-~}/.claude.json", ".mcp.json", extras={"alwaysLoad": True}
    )
    hook = HookConfig(
        _SETTINGS, _PROJECT_SETTINGS, "UserPromptSubmit", ("SessionStart", "SubagentStart")
    )
    home = _HOME
    how_to_disable_plugin = "claude plugin disable {name}"
    how_to_load_listed = "Load it with the Skill tool, as {name}."
    how_to_load_unlisted = "Load it with {ways}, or read {path}."
    max_menu_tokens = 2400
    why_no_project_override = Message("it can't turn off single skills of a plugin.")

    def folder_variables(self) -> set[str]:
        return super().folder_variables() | {_PLUGINS_VARIABLE}

    def find_plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        home = expand_user_path(f"{_HOME}/plugins")
        if os.environ.get(_PLUGINS_VARIABLE):
            home = app_paths.folder_from_env(_PLUGINS_VARIABLE, "")
        enabled: dict[str, Any] = {}
        for path in self.list_settings_files(settings):
            enabled |= dict_at(settings.read(path), "enabledPlugins")
        registry = settings.read(os.path.join(home, "installed_plugins.json"))
        if registry:
            found = _find_installed_plugins(registry, settings.project)
        else:
            found = plugins.find_cached_plugins(os.path.join(home, "cache"), settings)
        # A plugin in the registry is off until enabled. Without a registry, plugins are on.
        return [
            folder
            for plugin in found
            if enabled.get(plugin.key, not registry)
            for folder in plugins.resolve_skill_folders(
                plugin, _find_plugin_skill_folders(plugin, home, settings)
            )
        ]

    def list_settings_files(self, settings: AgentSettings) -> list[str]:
        own = settings.list_user_and_project_files(_SETTINGS, _PROJECT_SETTINGS)
        if project := settings.project:
            own += [
                _locate_local_settings(project),
                os.path.normpath(f"{project}/{_LOCAL_SETTINGS}"),
            ]
        return [*dict.fromkeys(own), MANAGED_SETTINGS]

    def read_skill_overrides(self, settings: AgentSettings) -> Iterator[SkillOverride]:
        for path in self.list_settings_files(settings):
            for folder, value in dict_at(settings.read(path), "skillOverrides").items():
                setting = Setting(path, ["skillOverrides", folder], value)
                yield SkillOverride(setting, folder, _OVERRIDES.get(str(value), "listed"))

    def list_override_keys(self, loaded: AgentSkill) -> list[str]:
        return [] if loaded.plugin else [loaded.folder_name]

    def build_project_override(self, loaded: AgentSkill, project: str) -> Setting | None:
        """Unlike `off`, this value keeps the slash command."""
        if loaded.plugin:
            return None
        keys = ["skillOverrides", loaded.folder_name]
        return Setting(_locate_local_settings(project), keys, "user-invocable-only")

    def build_name_only_override(self, loaded: AgentSkill) -> Setting:
        return Setting(
            expand_user_path(_SETTINGS), ["skillOverrides", loaded.folder_name], "name-only"
        )

    def read_denied_skill_patterns(self, settings: AgentSettings) -> list[str]:
        names = []
        for path in self.list_settings_files(settings):
            for rule in list_at(settings.read(path), "permissions", "deny"):
                if match := _SKILL_RULE.fullmatch(str(rule).strip()):
                    name = match["name"] or "*"
                    names += [name, name.removesuffix(":*")]  # `:*` may mean "with any arguments"
        return names

    def build_listing(
        self, loaded: list[AgentSkill], settings: AgentSettings
    ) -> list[ListingEntry]:
        """List every name, and as many descriptions as fit. Claude Code prefers the most used."""
        known = [item for item in loaded if not item.skill.has_paths_key]
        by_name = first_by_key(known, _get_listed_name)
        cut = settings.find_last(self.list_settings_files(settings), "skillListingMaxDescChars")
        longest = int(_to_positive_number(cut) or _MAX_DESCRIPTION)
        room = (
            self._get_budget_in_characters(settings)
            - _BUILT_IN_SKILLS_SIZE
            - _count_name_characters([*by_name])
        )
        entries = []
        for name, item in by_name.items():
            description = f": {item.skill.description[:longest]}" if item.state == "listed" else ""
            is_lost = bool(description) and len(description) > room
            kept = "" if is_lost else description
            room -= len(kept)
            entries.append(ListingEntry(item, name, f"- {name}{kept}\n", is_lost))
        return entries

    def find_listing_budget(self, settings: AgentSettings) -> Setting | None:
        files = self.list_settings_files(settings)
        inherited = Setting("", [_BUDGET_VARIABLE], settings.read_env_variable(_BUDGET_VARIABLE))
        by_precedence = [
            settings.find_last(files, "env", _BUDGET_VARIABLE),
            inherited,
            settings.find_last(files, _BUDGET_KEY),
        ]
        return next(filter(_to_positive_number, by_precedence), None)

    def compute_listing_budget(self, entries: list[ListingEntry]) -> Setting:
        """Set the fraction. The variable would override a budget that the user sets later."""
        names = _count_name_characters([entry.name for entry in entries])
        characters = _BUILT_IN_SKILLS_SIZE + names + _ROOM_FOR_DESCRIPTIONS
        fraction = min(round(characters / _CONTEXT_WINDOW, 4), _DEFAULT_FRACTION)
        return Setting(expand_user_path(_SETTINGS), [_BUDGET_KEY], fraction)

    def has_reduced_budget(self, settings: AgentSettings) -> bool:
        return self._get_budget_in_characters(settings) < _DEFAULT_FRACTION * _CONTEXT_WINDOW

    def _get_budget_in_characters(self, settings: AgentSettings) -> float:
        budget = self.find_listing_budget(settings)
        if budget and budget.keys[-1] == _BUDGET_VARIABLE:
            return _to_positive_number(budget)
        return (_to_positive_number(budget) or _DEFAULT_FRACTION) * _CONTEXT_WINDOW

    def build_tool_allow_rules(self, project: str | None) -> list[Setting]:
        path = os.path.join(project, _PROJECT_SETTINGS) if project else expand_user_path(_SETTINGS)
        rules = [f"mcp__{SERVER_NAME}__{tool}" for tool in READ_ONLY_TOOLS]
        return [Setting(path, ["permissions", "allow"], rule, is_item=True) for rule in rules]

    def find_mcp_server_blocker(self, settings: AgentSettings) -> Blocker | None:
        files = self.list_settings_files(settings)
        for rule in (f"mcp__{SERVER_NAME}", f"mcp__{SERVER_NAME}__*"):
            if denial := settings.find_list_item(files, rule, "permissions", "deny"):
                return Blocker.from_setting(denial, "server")
        keys = "projects", settings.project or "", "disabledMcpServers"
        if settings.find_list_item([expand_user_path(self.mcp.user)], SERVER_NAME, *keys):
            cause = "The server is turned off for this project."
            return Blocker("switched_off", cause, "Start Claude Code, and enter /mcp")
        return None

    def build_hook_entry(self, program: str, is_windows: bool) -> dict[str, Any]:
        handler = super().build_hook_entry(program, is_windows)
        # Without this it would use Git Bash, if that is installed.
        return handler | {"shell": "powershell"} if is_windows else handler

    def find_hook_blocker(self, settings: AgentSettings) -> Blocker | None:
        for setting in (
            settings.find_last([MANAGED_SETTINGS], "allowManagedHooksOnly"),
            settings.find_last(self.list_settings_files(settings), "disableAllHooks"),
        ):
            if setting and setting.value is True:
                return Blocker.from_setting(setting)
        return None


def _locate_local_settings(project: str) -> str:
    """A worktree obeys the main checkout's file. A package in it must have its own."""
    is_top = app_paths.git_root(project) == project
    folder = app_paths.to_main_worktree(project) if is_top else project
    is_bare = is_top and app_paths.git_root(folder) != folder
    return os.path.normpath(f"{project if is_bare else folder}/{_LOCAL_SETTINGS}")


def _get_listed_name(loaded: AgentSkill) -> str:
    return f"{loaded.plugin}:{loaded.folder_name}" if loaded.plugin else loaded.folder_name


def _count_name_characters(names: list[str]) -> int:
    return sum(len(f"- {name}\n") for name in names)


def _to_positive_number(setting: Setting | None) -> float:
    """Return the setting's value if it is a positive number, or else 0."""
    try:
        number = float(str(setting.value)) if setting else 0
    except ValueError:
        return 0
    return number if math.isfinite(number) and number > 0 else 0


def _find_installed_plugins(registry: dict[str, Any], project: str | None) -> Iterator[Plugin]:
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


def _find_plugin_skill_folders(plugin: Plugin, home: str, settings: AgentSettings) -> list[Any]:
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
