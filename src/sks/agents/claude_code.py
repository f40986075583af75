"""Claude Code. `make test-agents` checks the sizes here against its real requests."""

import math
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from sks.agents import claude_commands, claude_plugins, plugins
from sks.agents.agent import (
    READ_ONLY_TOOLS,
    SERVER_NAME,
    Agent,
    AgentSkill,
    Blocker,
    Command,
    HookConfig,
    ListingEntry,
    ListingState,
    McpConfig,
    SkillOverride,
)
from sks.agents.claude_plugins import (
    find_installed_plugins,
    find_plugin_skill_folders,
    locate_plugins_home,
)
from sks.agents.plugins import Plugin, PluginFolder
from sks.agents.settings import AgentSettings, Setting, expand_user_path
from sks.base import app_paths
from sks.base.app_paths import list_project_search_folders
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.formats.values import dict_at, list_at

_HOME = "${CLAUDE_CONFIG_DIR:-~/.claude}"
_SETTINGS = f"{_HOME}/settings.json"
_PROJECT_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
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
_SMALL_MODEL = re.compile(
    r"^haiku$|claude-(?:3|[a-z]+-4(?:-[0-6])?(?![-.]?\d{1,2}\b)\b)(?!.*\[1m\])"
)
"""Models up to 4.6 have 200,000 tokens. Claude Code assumes a million for any other name."""
# Sizes in characters. The budget is a fraction of the default model's context window.
_CONTEXT_WINDOW = 3_000_000
_SMALL_CONTEXT_WINDOW = 600_000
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
    skips = ("file-name", "nested")
    reads_parent_folders = True
    reads_parent_settings = False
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
    max_instruction_tokens = 980  # it cuts the instructions near 4,096 characters
    why_no_project_override = Message("it can't turn off single skills of a plugin.")

    def folder_variables(self) -> set[str]:
        return super().folder_variables() | {claude_plugins.FOLDER_VARIABLE}

    def find_plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        return [
            folder
            for plugin in self._find_enabled_plugins(settings)
            for folder in plugins.resolve_skill_folders(
                plugin, find_plugin_skill_folders(plugin, locate_plugins_home(_HOME), settings)
            )
        ]

    def _find_enabled_plugins(self, settings: AgentSettings) -> list[Plugin]:
        enabled: dict[str, Any] = {}
        for path in self.list_settings_files(settings):
            enabled |= dict_at(settings.read(path), "enabledPlugins")
        registry = settings.read(os.path.join(locate_plugins_home(_HOME), "installed_plugins.json"))
        if registry:
            found = find_installed_plugins(registry, settings.project)
        else:
            found = plugins.find_cached_plugins(
                os.path.join(locate_plugins_home(_HOME), "cache"), settings
            )
        # A plugin in the registry is off until enabled. Without a registry, plugins are on.
        return [plugin for plugin in found if enabled.get(plugin.key, not registry)]

    def list_settings_files(self, settings: AgentSettings) -> list[str]:
        own = settings.list_user_and_project_files(_SETTINGS, _PROJECT_SETTINGS)
        if project := settings.project:
            own.append(_locate_local_settings(project))
            own += settings.list_user_and_project_files(_SETTINGS, _LOCAL_SETTINGS)
        return [*dict.fromkeys(own), MANAGED_SETTINGS]

    def list_commands(self, settings: AgentSettings) -> list[Command]:
        commands = claude_commands.read_folder(expand_user_path(f"{_HOME}/commands"), settings)
        for plugin in self._find_enabled_plugins(settings):
            folder = os.path.join(plugin.folder, "commands")
            commands += claude_commands.read_folder(folder, settings, prefix=f"{plugin.name}:")
        for level in list_project_search_folders(settings.start, settings.project):
            folder = os.path.join(level, ".claude", "commands")
            commands += claude_commands.read_folder(folder, settings, project=level)
        return list(first_by_key(commands, lambda command: command.name).values())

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

    def compute_listing_budget(self, names: list[str]) -> Setting:
        """Set the fraction. The variable would override a budget that the user sets later."""
        characters = _BUILT_IN_SKILLS_SIZE + _count_name_characters(names) + _ROOM_FOR_DESCRIPTIONS
        fraction = min(round(characters / _CONTEXT_WINDOW, 4), _DEFAULT_FRACTION)
        return Setting(expand_user_path(_SETTINGS), [_BUDGET_KEY], fraction)

    def has_small_context_window(self, settings: AgentSettings) -> bool:
        files = self.list_settings_files(settings)

        def read_variable(name: str) -> str:
            setting = settings.find_last(files, "env", name)
            return str(setting.value) if setting else settings.read_env_variable(name) or ""

        chosen = settings.find_last(files, "model")
        model = read_variable("ANTHROPIC_MODEL") or str(chosen.value if chosen else "")
        is_capped = read_variable("CLAUDE_CODE_DISABLE_1M_CONTEXT") not in ("", "0", "false")
        return is_capped or bool(_SMALL_MODEL.search(model))

    def has_reduced_budget(self, settings: AgentSettings) -> bool:
        return self._get_budget_in_characters(settings) < _DEFAULT_FRACTION * self._get_window(
            settings
        )

    def _get_window(self, settings: AgentSettings) -> int:
        return _SMALL_CONTEXT_WINDOW if self.has_small_context_window(settings) else _CONTEXT_WINDOW

    def _get_budget_in_characters(self, settings: AgentSettings) -> float:
        budget = self.find_listing_budget(settings)
        if budget and budget.keys[-1] == _BUDGET_VARIABLE:
            return _to_positive_number(budget)
        return (_to_positive_number(budget) or _DEFAULT_FRACTION) * self._get_window(settings)

    def build_tool_allow_rules(self, project: str | None) -> list[Setting]:
        path = os.path.join(project, _PROJECT_SETTINGS) if project else expand_user_path(_SETTINGS)
        rules = [f"mcp__{SERVER_NAME}__{tool}" for tool in READ_ONLY_TOOLS]
        return [Setting(path, ["permissions", "allow"], rule, is_item=True) for rule in rules]

    def find_mcp_server_blocker(self, settings: AgentSettings) -> Blocker | None:
        files = self.list_settings_files(settings)
        for rule in (f"mcp__{SERVER_NAME}", f"mcp__{SERVER_NAME}__*"):
            if denial := settings.find_list_item(files, rule, "permissions", "deny"):
                return Blocker.from_setting(denial, "server")
        keys = "projects", (settings.project or "").replace(os.sep, "/"), "disabledMcpServers"
        if settings.find_list_item([expand_user_path(self.mcp.user)], SERVER_NAME, *keys):
            cause = Message("The server is turned off for this project.")
            return Blocker("switched_off", cause, Message("Start Claude Code, and enter /mcp"))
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
    """A plugin that is itself one skill has its version as the folder's name."""
    if not loaded.plugin:
        return loaded.folder_name
    has_own_folder = os.sep in loaded.relative_path
    return f"{loaded.plugin}:{loaded.folder_name if has_own_folder else loaded.skill.name}"


def _count_name_characters(names: list[str]) -> int:
    return sum(len(f"- {name}\n") for name in names)


def _to_positive_number(setting: Setting | None) -> float:
    """Return the setting's value if it is a positive number, or else 0."""
    try:
        number = float(str(setting.value)) if setting else 0
    except ValueError:
        return 0
    return number if math.isfinite(number) and number > 0 else 0
