"""Gemini CLI. `make test-agents` checks the listing's format against its real requests."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from sks.agents import hook_command, plugins
from sks.agents.agent import (
    READ_ONLY_TOOLS,
    SERVER_NAME,
    Agent,
    AgentSkill,
    Blocker,
    HookConfig,
    ListingEntry,
    McpConfig,
    ServerJson,
    SkillOverride,
)
from sks.agents.plugins import Plugin, PluginFolder
from sks.agents.settings import AgentSettings, Setting, expand_user_path, is_absolute_path
from sks.base import app_paths
from sks.base.message import Message
from sks.base.paths import self_and_ancestors
from sks.formats.values import dict_at, list_at

_HOME = "${GEMINI_CLI_HOME:-~}/.gemini"
_SETTINGS = f"{_HOME}/settings.json"
_PROJECT_SETTINGS = ".gemini/settings.json"
_HOOK_NAME = "sks"
_SCOPES_WEAKEST_FIRST = ("plugin", "user", "project")


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    aliases = ("gemini-cli",)
    program = "gemini"
    client_name = "gemini-cli-mcp-client"
    project = (".gemini", ".agents")
    user = (_HOME, "${GEMINI_CLI_HOME:-~}/.agents")
    borrowed = (".agents",)
    installed_if = (_HOME,)
    loads_nested = False
    skips = ("no-header", "no-name", "no-description", "file-name", "hidden", "nested")
    reads_parent_folders = False
    reads_parent_settings = False
    mcp = McpConfig(_SETTINGS, _PROJECT_SETTINGS)
    # The menu goes through the server, whose instructions survive context compression. Output of a
    # SessionStart hook would not, and would land before the slash of `gemini -p /command`.
    hook = HookConfig(_SETTINGS, _PROJECT_SETTINGS, "BeforeAgent")
    home = _HOME
    how_to_disable_plugin = "gemini extensions disable {name}"
    why_listing_cannot_shrink = "it can't list a skill without its description"
    how_to_load_listed = "Load it with activate_skill, as {name}."

    def find_plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        home = expand_user_path(f"{_HOME}/extensions")
        enablement = settings.read(os.path.join(home, "extension-enablement.json"))
        folders = []
        for folder in plugins.list_subfolders(home, settings):
            install = settings.read(f"{folder}/.gemini-extension-install.json")
            if install.get("type") == "link" and is_absolute_path(install.get("source")):
                folder = os.path.normpath(install["source"])
            name = settings.read(f"{folder}/gemini-extension.json").get("name")
            if isinstance(name, str) and _is_extension_enabled(enablement, name, settings.project):
                folders += plugins.resolve_skill_folders(Plugin(name, "", folder), ["skills"])
        return folders

    def list_settings_files(self, settings: AgentSettings) -> list[str]:
        return settings.list_user_and_project_files(_SETTINGS, _PROJECT_SETTINGS)

    def read_skill_overrides(self, settings: AgentSettings) -> Iterator[SkillOverride]:
        for path in self.list_settings_files(settings):
            for name in list_at(settings.read(path), "skills", "disabled"):
                setting = Setting(path, ["skills", "disabled"], name, is_item=True)
                yield SkillOverride(setting, str(name).lower(), "off")

    def list_override_keys(self, loaded: AgentSkill) -> list[str]:
        return [_get_listed_name(loaded).lower()]

    def build_disabling_override(
        self, loaded: AgentSkill, settings: AgentSettings
    ) -> SkillOverride:
        """Overrides match by name, so a project skill's goes in that project's settings."""
        path = self.list_settings_files(settings)[-1 if loaded.scope == "project" else 0]
        setting = Setting(path, ["skills", "disabled"], _get_listed_name(loaded), is_item=True)
        return SkillOverride(setting, _get_listed_name(loaded).lower(), "off")

    def build_project_override(self, loaded: AgentSkill, project: str) -> Setting:
        path = os.path.normpath(f"{project}/{_PROJECT_SETTINGS}")
        return Setting(path, ["skills", "disabled"], _get_listed_name(loaded), is_item=True)

    def read_denied_skill_patterns(self, settings: AgentSettings) -> list[str]:
        return ["*"] if self._find_setting_if_false(settings, "skills", "enabled") else []

    def build_listing(
        self, loaded: list[AgentSkill], settings: AgentSettings
    ) -> list[ListingEntry]:
        """List each name once, with its whole description and its path. There is no cap."""
        if self._find_setting_if_false(settings, "skills", "enabled"):
            return []
        weakest_first = sorted(loaded, key=lambda item: _SCOPES_WEAKEST_FIRST.index(item.scope))
        winners = {_get_listed_name(item): item for item in weakest_first}
        return [
            ListingEntry(
                item,
                name,
                "  <skill>\n"
                f"    <name>{name}</name>\n"
                f"    <description>{item.skill.description}</description>\n"
                f"    <location>{item.path}</location>\n"
                "  </skill>\n",
            )
            for name, item in winners.items()
        ]

    def build_mcp_entry_extras(
        self, own_variables: list[str], user_variables: list[str]
    ) -> ServerJson:
        """Gemini CLI withholds variables that look like secrets, unless the entry lists them."""
        references = {name: f"${{{name}}}" for name in user_variables}
        return {"env": references} if references else {}

    def build_tool_allow_rules(self, project: str | None) -> list[Setting]:
        if project:
            return []  # it reads no policies from a project
        path = expand_user_path(f"{_HOME}/policies/{SERVER_NAME}.toml")
        rule = {"mcpName": SERVER_NAME, "toolName": READ_ONLY_TOOLS}
        return [Setting(path, ["rule"], rule | {"decision": "allow", "priority": 100}, True)]

    def find_mcp_server_blocker(self, settings: AgentSettings) -> Blocker | None:
        files = self.list_settings_files(settings)
        allowed = settings.find_last(files, "mcp", "allowed")
        if allowed and isinstance(allowed.value, list) and SERVER_NAME not in allowed.value:
            return Blocker.from_setting(allowed, "server")
        if excluded := settings.find_list_item(files, SERVER_NAME, "mcp", "excluded"):
            return Blocker.from_setting(excluded, "server")
        toggles = [expand_user_path(f"{_HOME}/mcp-server-enablement.json")]
        if (
            toggle := settings.find_last(toggles, SERVER_NAME, "enabled")
        ) and toggle.value is False:
            remedy = f"gemini mcp enable {SERVER_NAME}"
            return Blocker("switched_off", Message("The server is turned off."), remedy)
        return self._find_untrusted_folder_blocker(settings)

    def build_hook_entry(self, program: str, is_windows: bool) -> dict[str, Any]:
        handler = super().build_hook_entry(program, is_windows)
        return {"name": _HOOK_NAME, **handler, "timeout": hook_command.TIMEOUT_SECONDS * 1000}

    def find_hook_blocker(self, settings: AgentSettings) -> Blocker | None:
        files = self.list_settings_files(settings)
        setting = self._find_setting_if_false(settings, "hooksConfig", "enabled")
        setting = setting or settings.find_list_item(files, _HOOK_NAME, "hooksConfig", "disabled")
        return (
            Blocker.from_setting(setting)
            if setting
            else self._find_untrusted_folder_blocker(settings)
        )

    def _find_setting_if_false(self, settings: AgentSettings, *keys: str) -> Setting | None:
        setting = settings.find_last(self.list_settings_files(settings), *keys)
        return setting if setting and setting.value is False else None

    def _find_untrusted_folder_blocker(self, settings: AgentSettings) -> Blocker | None:
        users = settings.read(expand_user_path(_SETTINGS))
        if dict_at(users, "security", "folderTrust").get("enabled") is False:
            return None
        answers = settings.read(expand_user_path(f"{_HOME}/trustedFolders.json"))
        folders = self_and_ancestors(settings.project) if settings.project else []
        # On macOS and Windows it writes the keys in lower case.
        keys = (
            key
            for folder in folders
            for key in (folder, folder.lower().replace(os.sep, "/"), folder.lower())
        )
        nearest = next((answers[key] for key in keys if key in answers), None)
        if nearest != "DO_NOT_TRUST":
            return None
        cause = Message(
            "Gemini CLI does not trust this folder, so it runs no hooks or servers here."
        )
        return Blocker("switched_off", cause, Message("Start Gemini CLI, and enter /permissions"))


def _get_listed_name(loaded: AgentSkill) -> str:
    return re.sub(r'[:\\/<>*?"|]', "-", loaded.skill.name)


def _is_extension_enabled(enablement: dict[str, Any], name: str, project: str | None) -> bool:
    """The last rule that matches the folder wins. A leading `!` means off."""
    folder = os.path.join(project or app_paths.home(), "").replace(os.sep, "/")
    folder = "/" + folder.removeprefix("/")  # on Windows, a rule is like `!/C:/work/*`
    for rule in map(str, reversed(list_at(enablement, name, "overrides"))):
        if fnmatchcase(folder, rule.removeprefix("!")):
            return not rule.startswith("!")
    return True
