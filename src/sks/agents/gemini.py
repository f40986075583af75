"""Gemini CLI. The form of its listing is that of its real requests."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from sks.agents import hook_command, plugins
from sks.agents.agent import (
    READING_TOOLS,
    SERVER_NAME,
    Agent,
    Entry,
    HookFile,
    Loaded,
    McpFile,
    Obstacle,
    ServerJson,
    Switch,
)
from sks.agents.plugins import Plugin, PluginFolder
from sks.agents.settings import AgentSettings, Setting, is_absolute_path, user_path
from sks.base import places
from sks.base.paths import lineage
from sks.formats.values import list_at, table_at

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
    mcp = McpFile(_SETTINGS, _PROJECT_SETTINGS)
    # The menu comes from the server, whose instructions outlast a compression. What a SessionStart
    # hook says would not, and it would stand before the slash of `gemini -p /command`.
    hook = HookFile(_SETTINGS, _PROJECT_SETTINGS, "BeforeAgent")
    home = _HOME
    how_to_disable_plugin = "gemini extensions disable {name}"
    why_listing_stays = "it can't list a skill without its description"
    how_to_load_listed = "Load it with activate_skill, as {name}."

    def plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        home = user_path(f"{_HOME}/extensions")
        enablement = settings.values(os.path.join(home, "extension-enablement.json"))
        folders = []
        for folder in plugins.subfolders(home, settings):
            install = settings.values(f"{folder}/.gemini-extension-install.json")
            if install.get("type") == "link" and is_absolute_path(install.get("source")):
                folder = os.path.normpath(install["source"])
            name = settings.values(f"{folder}/gemini-extension.json").get("name")
            if isinstance(name, str) and _is_enabled(enablement, name, settings.project):
                folders += plugins.folders_of(Plugin(name, "", folder), ["skills"])
        return folders

    def settings_files(self, settings: AgentSettings) -> list[str]:
        return settings.files(_SETTINGS, _PROJECT_SETTINGS)

    def switches(self, settings: AgentSettings) -> Iterator[Switch]:
        for path in self.settings_files(settings):
            for name in list_at(settings.values(path), "skills", "disabled"):
                setting = Setting(path, ["skills", "disabled"], name, is_item=True)
                yield Switch(setting, str(name).lower(), "off")

    def switch_keys(self, loaded: Loaded) -> list[str]:
        return [_name_of(loaded).lower()]

    def switch_that_hides(self, loaded: Loaded, settings: AgentSettings) -> Switch:
        """The switch goes by name, so it stays in the project whose skill it is for."""
        path = self.settings_files(settings)[-1 if loaded.scope == "project" else 0]
        setting = Setting(path, ["skills", "disabled"], _name_of(loaded), is_item=True)
        return Switch(setting, _name_of(loaded).lower(), "off")

    def denied_names(self, settings: AgentSettings) -> list[str]:
        return ["*"] if self._switched_off(settings, "skills", "enabled") else []

    def listing(self, loaded: list[Loaded], settings: AgentSettings) -> list[Entry]:
        """List each name once, with its whole description and its path. There is no cap."""
        if self._switched_off(settings, "skills", "enabled"):
            return []
        weakest_first = sorted(loaded, key=lambda one: _SCOPES_WEAKEST_FIRST.index(one.scope))
        winners = {_name_of(one): one for one in weakest_first}
        return [
            Entry(
                one,
                name,
                "  <skill>\n"
                f"    <name>{name}</name>\n"
                f"    <description>{one.skill.description}</description>\n"
                f"    <location>{one.path}</location>\n"
                "  </skill>\n",
            )
            for name, one in winners.items()
        ]

    def server_extras(self, own_variables: list[str], users_variables: list[str]) -> ServerJson:
        """Gemini CLI holds back the variables that look like secrets, unless the entry has them."""
        references = {name: f"${{{name}}}" for name in users_variables}
        return {"env": references} if references else {}

    def server_grants(self, project: str | None) -> list[Setting]:
        if project:
            return []  # it reads no policies from a project
        path = user_path(f"{_HOME}/policies/{SERVER_NAME}.toml")
        rule = {"mcpName": SERVER_NAME, "toolName": READING_TOOLS}
        return [Setting(path, ["rule"], rule | {"decision": "allow", "priority": 100}, True)]

    def server_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        files = self.settings_files(settings)
        allowed = settings.last(files, "mcp", "allowed")
        if allowed and isinstance(allowed.value, list) and SERVER_NAME not in allowed.value:
            return Obstacle.from_setting(allowed, "server")
        if excluded := settings.list_with(files, SERVER_NAME, "mcp", "excluded"):
            return Obstacle.from_setting(excluded, "server")
        toggles = [user_path(f"{_HOME}/mcp-server-enablement.json")]
        if (toggle := settings.last(toggles, SERVER_NAME, "enabled")) and toggle.value is False:
            remedy = f"gemini mcp enable {SERVER_NAME}"
            return Obstacle("switched_off", "The server is switched off.", remedy)
        return self._distrust(settings)

    def hook_handler(self, program: str, is_windows: bool) -> dict[str, Any]:
        handler = super().hook_handler(program, is_windows)
        return {"name": _HOOK_NAME, **handler, "timeout": hook_command.TIMEOUT_SECONDS * 1000}

    def hook_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        files = self.settings_files(settings)
        setting = self._switched_off(settings, "hooksConfig", "enabled")
        setting = setting or settings.list_with(files, _HOOK_NAME, "hooksConfig", "disabled")
        return Obstacle.from_setting(setting) if setting else self._distrust(settings)

    def _switched_off(self, settings: AgentSettings, *keys: str) -> Setting | None:
        setting = settings.last(self.settings_files(settings), *keys)
        return setting if setting and setting.value is False else None

    def _distrust(self, settings: AgentSettings) -> Obstacle | None:
        """Return an obstacle if the user has told Gemini CLI not to trust the project."""
        users = settings.values(user_path(_SETTINGS))
        if table_at(users, "security", "folderTrust").get("enabled") is False:
            return None
        answers = settings.values(user_path(f"{_HOME}/trustedFolders.json"))
        folders = lineage(settings.project) if settings.project else []
        nearest = next((answers[folder] for folder in folders if folder in answers), None)
        if nearest != "DO_NOT_TRUST":
            return None
        cause = "It does not trust this folder, so it runs no hook and no server here."
        return Obstacle("switched_off", cause, "Start Gemini CLI, and enter /permissions")


def _name_of(loaded: Loaded) -> str:
    return re.sub(r'[:\\/<>*?"|]', "-", loaded.skill.name)


def _is_enabled(enablement: dict[str, Any], name: str, project: str | None) -> bool:
    """Tell whether an extension is on. The last rule for the folder decides, and `!` is off."""
    folder = os.path.join(project or places.home(), "").replace(os.sep, "/")
    for rule in map(str, reversed(list_at(enablement, name, "overrides"))):
        if fnmatchcase(folder, rule.removeprefix("!")):
            return not rule.startswith("!")
    return True
