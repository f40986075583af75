"""Claude Code. The sizes are those of its real requests, which `make test-agents` compares."""

import math
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from sks.agents import plugins
from sks.agents.agent import (
    READING_TOOLS,
    SERVER_NAME,
    Agent,
    Entry,
    HookFile,
    Loaded,
    McpFile,
    Obstacle,
    State,
    Switch,
)
from sks.agents.plugins import Plugin, PluginFolder
from sks.agents.settings import AgentSettings, Setting, is_absolute_path, user_path
from sks.base import places
from sks.base.iterables import first_by
from sks.base.paths import is_inside
from sks.formats.values import list_at, table_at

_HOME = "${CLAUDE_CONFIG_DIR:-~/.claude}"
_SETTINGS = f"{_HOME}/settings.json"
_PROJECT_SETTINGS = ".claude/settings.json"
_PLUGINS_VARIABLE = "CLAUDE_CODE_PLUGIN_CACHE_DIR"
MANAGED_SETTINGS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "win32": r"C:\Program Files\ClaudeCode\managed-settings.json",
}.get(sys.platform, "/etc/claude-code/managed-settings.json")

_OVERRIDES: dict[str, State] = {
    "off": "off",
    "user-invocable-only": "off",
    "name-only": "name only",
}
_SKILL_RULE = re.compile(r"Skill(?:\(/?(?P<name>.*?)(?: \*)?\))?")

_BUDGET_KEY = "skillListingBudgetFraction"
_BUDGET_VARIABLE = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
_DEFAULT_FRACTION = 0.01
# These are in characters. The fraction is of the context window, here the default model's.
_WINDOW = 3_000_000
_BUILT_IN_SKILLS = 6400
_LONGEST_DESCRIPTION = 1536
_FOR_THE_MOST_USED = 2000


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
    mcp = McpFile("${CLAUDE_CONFIG_DIR:-~}/.claude.json", ".mcp.json", extras={"alwaysLoad": True})
    hook = HookFile(
        _SETTINGS, _PROJECT_SETTINGS, "UserPromptSubmit", ("SessionStart", "SubagentStart")
    )
    home = _HOME
    how_to_disable_plugin = "claude plugin disable {name}"
    how_to_load_listed = "Load it with the Skill tool, as {name}."
    how_to_load_unlisted = "Load it with {ways}, or read {path}."
    most_menu_tokens = 2400

    def variables(self) -> set[str]:
        return super().variables() | {_PLUGINS_VARIABLE}

    def plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        home = user_path(f"{_HOME}/plugins")
        if os.environ.get(_PLUGINS_VARIABLE):
            home = places.from_env(_PLUGINS_VARIABLE, "")
        enabled: dict[str, Any] = {}
        for path in self.settings_files(settings):
            enabled |= table_at(settings.values(path), "enabledPlugins")
        register = settings.values(os.path.join(home, "installed_plugins.json"))
        if register:
            found = _registered(register, settings.project)
        else:
            found = plugins.in_cache(os.path.join(home, "cache"), settings)
        # A registered plugin is off until a setting turns it on. With no register it is on.
        return [
            folder
            for plugin in found
            if enabled.get(plugin.key, not register)
            for folder in plugins.folders_of(plugin, _declared_folders(plugin, home, settings))
        ]

    def settings_files(self, settings: AgentSettings) -> list[str]:
        own = settings.files(_SETTINGS, _PROJECT_SETTINGS, ".claude/settings.local.json")
        return [*own, MANAGED_SETTINGS]

    def switches(self, settings: AgentSettings) -> Iterator[Switch]:
        for path in self.settings_files(settings):
            for folder, value in table_at(settings.values(path), "skillOverrides").items():
                setting = Setting(path, ["skillOverrides", folder], value)
                yield Switch(setting, folder, _OVERRIDES.get(str(value), "listed"))

    def switch_keys(self, loaded: Loaded) -> list[str]:
        return [] if loaded.plugin else [loaded.folder_name]

    def switch_to_name_only(self, loaded: Loaded) -> Setting:
        return Setting(user_path(_SETTINGS), ["skillOverrides", loaded.folder_name], "name-only")

    def denied_names(self, settings: AgentSettings) -> list[str]:
        names = []
        for path in self.settings_files(settings):
            for rule in list_at(settings.values(path), "permissions", "deny"):
                if match := _SKILL_RULE.fullmatch(str(rule).strip()):
                    name = match["name"] or "*"
                    names += [name, name.removesuffix(":*")]  # which may stand for its arguments
        return names

    def listing(self, loaded: list[Loaded], settings: AgentSettings) -> list[Entry]:
        """List every name, and as many descriptions as fit. Claude Code prefers the most used."""
        known = [one for one in loaded if not one.skill.waits_for_paths]
        by_name = first_by(known, _name_of)
        cut = settings.last(self.settings_files(settings), "skillListingMaxDescChars")
        longest = int(_positive(cut) or _LONGEST_DESCRIPTION)
        room = self._budget_characters(settings) - _BUILT_IN_SKILLS - _size_of_names([*by_name])
        entries = []
        for name, one in by_name.items():
            description = f": {one.skill.description[:longest]}" if one.state == "listed" else ""
            is_lost = bool(description) and len(description) > room
            kept = "" if is_lost else description
            room -= len(kept)
            entries.append(Entry(one, name, f"- {name}{kept}\n", is_lost))
        return entries

    def budget(self, settings: AgentSettings) -> Setting | None:
        files = self.settings_files(settings)
        inherited = Setting("", [_BUDGET_VARIABLE], settings.variable(_BUDGET_VARIABLE))
        strongest_first = [
            settings.last(files, "env", _BUDGET_VARIABLE),
            inherited,
            settings.last(files, _BUDGET_KEY),
        ]
        return next(filter(_positive, strongest_first), None)

    def budget_for(self, entries: list[Entry]) -> Setting:
        """Use the fraction, as the variable would override a budget that the user sets later."""
        names = _size_of_names([entry.name for entry in entries])
        characters = _BUILT_IN_SKILLS + names + _FOR_THE_MOST_USED
        fraction = min(round(characters / _WINDOW, 4), _DEFAULT_FRACTION)
        return Setting(user_path(_SETTINGS), [_BUDGET_KEY], fraction)

    def is_on_short_budget(self, settings: AgentSettings) -> bool:
        return self._budget_characters(settings) < _DEFAULT_FRACTION * _WINDOW

    def _budget_characters(self, settings: AgentSettings) -> float:
        budget = self.budget(settings)
        if budget and budget.keys[-1] == _BUDGET_VARIABLE:
            return _positive(budget)
        return (_positive(budget) or _DEFAULT_FRACTION) * _WINDOW

    def server_grants(self, project: str | None) -> list[Setting]:
        path = os.path.join(project, _PROJECT_SETTINGS) if project else user_path(_SETTINGS)
        rules = [f"mcp__{SERVER_NAME}__{tool}" for tool in READING_TOOLS]
        return [Setting(path, ["permissions", "allow"], rule, is_item=True) for rule in rules]

    def server_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        files = self.settings_files(settings)
        for rule in (f"mcp__{SERVER_NAME}", f"mcp__{SERVER_NAME}__*"):
            if denial := settings.list_with(files, rule, "permissions", "deny"):
                return Obstacle.from_setting(denial, "server")
        keys = "projects", settings.project or "", "disabledMcpServers"
        if settings.list_with([user_path(self.mcp.user)], SERVER_NAME, *keys):
            cause = "The server is switched off for this project."
            return Obstacle("switched_off", cause, "Start Claude Code, and enter /mcp")
        return None

    def hook_handler(self, program: str, is_windows: bool) -> dict[str, Any]:
        handler = super().hook_handler(program, is_windows)
        # It would prefer Git Bash, where there is one.
        return handler | {"shell": "powershell"} if is_windows else handler

    def hook_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        for setting in (
            settings.last([MANAGED_SETTINGS], "allowManagedHooksOnly"),
            settings.last(self.settings_files(settings), "disableAllHooks"),
        ):
            if setting and setting.value is True:
                return Obstacle.from_setting(setting)
        return None


def _name_of(loaded: Loaded) -> str:
    return f"{loaded.plugin}:{loaded.folder_name}" if loaded.plugin else loaded.folder_name


def _size_of_names(names: list[str]) -> int:
    return sum(len(f"- {name}\n") for name in names)


def _positive(setting: Setting | None) -> float:
    """Return the setting's value if that is a number above 0, and otherwise 0."""
    try:
        number = float(str(setting.value)) if setting else 0
    except ValueError:
        return 0
    return number if math.isfinite(number) and number > 0 else 0


def _registered(register: dict[str, Any], project: str | None) -> Iterator[Plugin]:
    for key in table_at(register, "plugins"):
        name, _, market = key.partition("@")
        installs = [table_at(install) for install in list_at(register, "plugins", key)]
        here = [install for install in installs if _applies_in(install, project)]
        here.sort(key=lambda install: "projectPath" not in install)  # the project's copy wins
        if here and is_absolute_path(here[0].get("installPath")):
            yield Plugin(name, market, os.path.normpath(here[0]["installPath"]))


def _applies_in(install: dict[str, Any], project: str | None) -> bool:
    only_for = install.get("projectPath")
    if not isinstance(only_for, str) or install.get("scope") == "user":
        return True
    if project is None or not is_absolute_path(only_for):
        return False
    return is_inside(project, os.path.realpath(only_for))


def _declared_folders(plugin: Plugin, home: str, settings: AgentSettings) -> list[Any]:
    """Return the plugin's `skills` folder, and those that its manifests add or put in its place."""
    manifest = settings.values(f"{plugin.folder}/.claude-plugin/plugin.json")
    listing = _marketplace_listing(plugin, home, settings)
    declared = list_at(manifest, "skills") + list_at(listing, "skills")
    # Plugins that are their whole marketplace share one `skills` folder, and each names its part.
    if listing.get("source") in (".", "./") and list_at(listing, "skills"):
        return declared
    has_skills_folder = os.path.isdir(f"{plugin.folder}/skills")
    is_one_skill = os.path.isfile(f"{plugin.folder}/SKILL.md") and not has_skills_folder
    return ["." if is_one_skill and not declared else "skills", *declared]


def _marketplace_listing(plugin: Plugin, home: str, settings: AgentSettings) -> dict[str, Any]:
    for folder in (plugin.folder, os.path.join(home, "marketplaces", plugin.market)):
        marketplace = settings.values(f"{folder}/.claude-plugin/marketplace.json")
        for listing in map(table_at, list_at(marketplace, "plugins")):
            if listing.get("name") == plugin.name:
                return listing
    return {}
