"""Codex. The form and the cap of its listing are those of its real requests."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from sks.agents import hook_command, plugins
from sks.agents.agent import (
    SERVER_NAME,
    Agent,
    Entry,
    Hook,
    HookFile,
    Loaded,
    McpFile,
    Obstacle,
    ServerJson,
    State,
    Switch,
    hooks_in,
)
from sks.agents.plugins import PluginFolder
from sks.agents.settings import AgentSettings, Setting, user_path
from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, relative
from sks.formats import yamltext
from sks.formats.values import list_at, table_at
from sks.formats.yamltext import parse_boolean

_HOME = "${CODEX_HOME:-~/.codex}"
_CONFIG = f"{_HOME}/config.toml"
_PROJECT_CONFIG = ".codex/config.toml"
_APPROVALS = ["hooks", "state"]
_KNOWN_HASH = re.compile(r"sha256:[0-9a-f]{64}")
_DEFAULT_HOOK_SECONDS = 600
_DEFAULT_LISTING_TOKENS = 5125
_CHARACTERS_IN_A_TOKEN = 4


class Codex(Agent):
    name = "codex"
    title = "Codex"
    program = "codex"
    client_name = "codex-mcp-client"
    project = (".agents", ".codex")
    user = ("~/.agents", _HOME)
    installed_if = (_HOME,)
    mcp = McpFile(_CONFIG, _PROJECT_CONFIG, key="mcp_servers")
    hook = HookFile(
        f"{_HOME}/hooks.json",
        ".codex/hooks.json",
        "UserPromptSubmit",
        ("SessionStart", "SubagentStart"),
    )
    home = _HOME
    how_to_disable_plugin = "Start Codex, and enter /plugins"
    why_listing_stays = "it lists names alone by default"
    how_to_load_listed = how_to_load_unlisted = "To load it, read {path}."
    starts_servers_in_time = False
    most_menu_tokens = 2400

    def plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        configured = table_at(settings.values(user_path(_CONFIG)), "plugins")
        folders = []
        for plugin in plugins.in_cache(user_path(f"{_HOME}/plugins/cache"), settings):
            if plugin.key in configured and table_at(configured, plugin.key).get("enabled", True):
                manifest = settings.values(f"{plugin.folder}/.codex-plugin/plugin.json")
                folders += plugins.folders_of(plugin, list_at(manifest, "skills") or ["skills"])
        return folders

    def built_in_folders(self) -> list[str]:
        return [user_path(f"{_HOME}/skills/.system")]

    def settings_files(self, settings: AgentSettings) -> list[str]:
        return settings.files(_CONFIG, _PROJECT_CONFIG)

    def switches(self, settings: AgentSettings) -> Iterator[Switch]:
        config = user_path(_CONFIG)
        for item in map(table_at, list_at(settings.values(config), "skills", "config")):
            setting = Setting(config, ["skills", "config"], item, is_item=True)
            state: State = "off" if item.get("enabled") is False else "listed"
            path, name = item.get("path"), item.get("name")
            if isinstance(path, str) and "\0" not in path:
                yield Switch(setting, os.path.realpath(os.path.expanduser(path)), state)
            elif isinstance(name, str):
                yield Switch(setting, name, state)

    def switch_keys(self, loaded: Loaded) -> list[str]:
        return [os.path.realpath(loaded.path), _name_of(loaded)]

    def switch_that_hides(self, loaded: Loaded, settings: AgentSettings) -> Switch:
        item = {"path": loaded.path, "enabled": False}
        setting = Setting(user_path(_CONFIG), ["skills", "config"], item, is_item=True)
        return Switch(setting, os.path.realpath(loaded.path), "off")

    def listing(self, loaded: list[Loaded], settings: AgentSettings) -> list[Entry]:
        """List as many skills as fit, each with a short path."""
        if self._value(settings, "skills", "include_instructions") is False:
            return []
        tokens = self._value(settings, "skills", "max_context_tokens")
        if not isinstance(tokens, int):
            tokens = _DEFAULT_LISTING_TOKENS
        room = tokens * _CHARACTERS_IN_A_TOKEN
        fitting = []
        for one in filter(self._may_list, loaded):
            room -= len(_line(one, ""))
            if room >= 0:
                fitting.append(one)
        names_only = self.lists_names_only(settings)
        entries = []
        for one in fitting:
            description = "" if names_only else f"{one.skill.description} "
            is_lost = bool(description) and len(description) > room
            kept = "" if is_lost else description
            room -= len(kept)
            entries.append(Entry(one, _name_of(one), _line(one, kept), is_lost))
        return entries

    def lists_names_only(self, settings: AgentSettings) -> bool:
        return self._value(settings, "features", "omit_skill_descriptions") is not False

    def server_extras(self, own_variables: list[str], users_variables: list[str]) -> ServerJson:
        """Codex passes on only a few variables unless the entry names them."""
        return {"env_vars": sorted({*own_variables, *users_variables})}

    def server_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        setting = settings.last(self.settings_files(settings), self.mcp.key, SERVER_NAME, "enabled")
        if setting and setting.value is False:
            return Obstacle.from_setting(setting, "server")
        return None

    def hook_handler(self, program: str, is_windows: bool) -> dict[str, Any]:
        handler = super().hook_handler(program, is_windows)
        if is_windows:
            handler["command"] = hook_command.for_any_windows_shell(self.name, program)
        return handler

    def hook_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        for feature in ("hooks", "codex_hooks"):
            setting = settings.last(self.settings_files(settings), "features", feature)
            if setting and setting.value is False:
                return Obstacle.from_setting(setting)
        approvals = table_at(settings.values(user_path(_CONFIG)), *_APPROVALS)
        hooks = self.own_hooks(settings)
        remedy = "Start Codex, and enter /hooks"
        if any(table_at(approvals, _key_of(hook)).get("enabled") is False for hook in hooks):
            return Obstacle("switched_off", "The hook is switched off.", remedy)
        if not all(_is_approved(hook, table_at(approvals, _key_of(hook))) for hook in hooks):
            return Obstacle("unapproved", "It skips the hook until you approve it.", remedy)
        return None

    def approvals_after(self, path: str, old: Any, new: Any) -> Setting | None:
        """Codex knows an approved hook by its position, so approvals must move with the hooks."""
        if not path.endswith(os.path.basename(self.hook.user)):
            return None
        config = user_path(_CONFIG)
        approvals = table_at(AgentSettings().values(config), *_APPROVALS)
        old_hooks = list(hooks_in(path, old))
        moved = dict(approvals)
        for hook in old_hooks:
            moved.pop(_key_of(hook), None)
        for hook in hooks_in(path, new):
            same = (one for one in old_hooks if one._replace(position=hook.position) == hook)
            if before := next(same, None):
                old_hooks.remove(before)
                if _key_of(before) in approvals:
                    moved[_key_of(hook)] = approvals[_key_of(before)]
        return Setting(config, _APPROVALS, moved) if moved != approvals else None

    def _value(self, settings: AgentSettings, *keys: str) -> Any:
        setting = settings.last(self.settings_files(settings), *keys)
        return setting.value if setting else None

    def _may_list(self, loaded: Loaded) -> bool:
        """Tell whether Codex tells its model of the skill. It skips hidden folders but its own."""
        for folder in [*self.built_in_folders(), *self.user_folders()]:
            if is_inside(loaded.path, folder):
                if "/." in f"/{relative(loaded.path, folder)}":
                    return False
                break
        return not is_only_called_by_name(os.path.dirname(loaded.path))


def is_only_called_by_name(folder: str) -> bool:
    """Tell whether the policy that a skill has for Codex keeps a model from choosing it."""
    path = f"{folder}/agents/openai.yaml"
    if not os.access(path, os.F_OK):
        return False
    try:
        policy = table_at(yamltext.load(textfile.read(path)), "policy")
    except (SksError, yamltext.YamlError):
        return False
    return parse_boolean(policy.get("allow_implicit_invocation")) is False


def _name_of(loaded: Loaded) -> str:
    return f"{loaded.plugin}:{loaded.skill.name}" if loaded.plugin else loaded.skill.name


def _line(loaded: Loaded, description: str) -> str:
    return f"- {_name_of(loaded)}: {description}(file: r0/{loaded.folder_name}/SKILL.md)\n"


def _event_label(hook: Hook) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", hook.event).lower()


def _key_of(hook: Hook) -> str:
    group, number = hook.position
    return f"{hook.path}:{_event_label(hook)}:{group}:{number}"


def _is_approved(hook: Hook, approval: dict[str, Any]) -> bool:
    """Tell whether the approval is for the hook as it is now.

    That can be told only for a handler such as `sks` writes, and a hash of the known kind.
    """
    approved = approval.get("trusted_hash")
    if not isinstance(approved, str):
        return False
    is_plain = hook.matcher is None and hook.handler.keys() <= {"type", "command", "timeout"}
    if not (is_plain and _KNOWN_HASH.fullmatch(approved)):
        return True
    handler = {"timeout": _DEFAULT_HOOK_SECONDS, "async": False} | hook.handler
    identity = {"event_name": _event_label(hook), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return approved == f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"
