"""Codex. `make test-agents` checks the listing's format and limit against its real requests."""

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
    AgentSkill,
    Blocker,
    Hook,
    HookConfig,
    ListingEntry,
    ListingState,
    McpConfig,
    ServerJson,
    SkillOverride,
    iter_hooks,
)
from sks.agents.plugins import PluginFolder
from sks.agents.settings import AgentSettings, Setting, expand_user_path
from sks.base import app_paths, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.formats import yamltext
from sks.formats.values import dict_at, list_at
from sks.formats.yamltext import parse_boolean

_HOME = "${CODEX_HOME:-~/.codex}"
_CONFIG = f"{_HOME}/config.toml"
_PROJECT_CONFIG = ".codex/config.toml"
_APPROVALS = ["hooks", "state"]
_KNOWN_HASH = re.compile(r"sha256:[0-9a-f]{64}")
_DEFAULT_HOOK_SECONDS = 600
_DEFAULT_LISTING_TOKENS = 5125
_CHARACTERS_PER_TOKEN = 4


class Codex(Agent):
    name = "codex"
    title = "Codex"
    program = "codex"
    client_name = "codex-mcp-client"
    project = (".agents", ".codex")
    user = ("~/.agents", _HOME)
    installed_if = (_HOME,)
    max_depth = 5
    skips = (
        *("bom", "utf-16", "encoding", "no-header", "no-description", "key-case", "long-name"),
        *("metadata", "file-name", "symlink", "hidden", "nested"),
    )
    reads_parent_folders = True
    mcp = McpConfig(_CONFIG, _PROJECT_CONFIG, key="mcp_servers")
    hook = HookConfig(
        f"{_HOME}/hooks.json",
        ".codex/hooks.json",
        "UserPromptSubmit",
        ("SessionStart", "SubagentStart"),
    )
    home = _HOME
    how_to_disable_plugin = "Start Codex, and enter /plugins"
    why_listing_cannot_shrink = "it lists names alone by default"
    how_to_load_listed = how_to_load_unlisted = "To load it, read {path}."
    has_tools_in_first_request = False
    why_no_project_override = Message("it ignores a project's settings for skills.")
    max_menu_tokens = 2400

    def find_plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        configured = dict_at(settings.read(expand_user_path(_CONFIG)), "plugins")
        folders = []
        for plugin in plugins.find_cached_plugins(
            expand_user_path(f"{_HOME}/plugins/cache"), settings, preferred_version="local"
        ):
            if plugin.key in configured and dict_at(configured, plugin.key).get("enabled", True):
                manifest = settings.read(f"{plugin.folder}/.codex-plugin/plugin.json")
                manifest = manifest or settings.read(f"{plugin.folder}/.claude-plugin/plugin.json")
                folders += plugins.resolve_skill_folders(
                    plugin, list_at(manifest, "skills") or ["skills"]
                )
        return folders

    def built_in_folders(self) -> list[str]:
        return [expand_user_path(f"{_HOME}/skills/.system")]

    def list_settings_files(self, settings: AgentSettings) -> list[str]:
        return settings.list_user_and_project_files(_CONFIG, _PROJECT_CONFIG)

    def read_skill_overrides(self, settings: AgentSettings) -> Iterator[SkillOverride]:
        config = expand_user_path(_CONFIG)
        for item in map(dict_at, list_at(settings.read(config), "skills", "config")):
            setting = Setting(config, ["skills", "config"], item, is_item=True)
            state: ListingState = "off" if item.get("enabled") is False else "listed"
            path, name = item.get("path"), item.get("name")
            if isinstance(path, str) and "\0" not in path:
                yield SkillOverride(setting, os.path.realpath(os.path.expanduser(path)), state)
            elif isinstance(name, str):
                yield SkillOverride(setting, name, state)

    def list_override_keys(self, loaded: AgentSkill) -> list[str]:
        return [os.path.realpath(loaded.path), _get_listed_name(loaded)]

    def build_disabling_override(
        self, loaded: AgentSkill, settings: AgentSettings
    ) -> SkillOverride:
        item = {"path": app_paths.to_portable_path(loaded.path), "enabled": False}
        setting = Setting(expand_user_path(_CONFIG), ["skills", "config"], item, is_item=True)
        return SkillOverride(setting, os.path.realpath(loaded.path), "off")

    def build_listing(
        self, loaded: list[AgentSkill], settings: AgentSettings
    ) -> list[ListingEntry]:
        """List as many skills as fit, each with a short path."""
        if self._get_setting_value(settings, "skills", "include_instructions") is False:
            return []
        tokens = self._get_setting_value(settings, "skills", "max_context_tokens")
        if not isinstance(tokens, int):
            tokens = _DEFAULT_LISTING_TOKENS
        room = tokens * _CHARACTERS_PER_TOKEN
        fitting = []
        for item in loaded:
            if forbids_implicit_invocation(os.path.dirname(item.path)):
                continue
            room -= len(_format_listing_line(item, ""))
            if room >= 0:
                fitting.append(item)
        names_only = self.lists_names_only(settings)
        entries = []
        for item in fitting:
            description = "" if names_only else f"{item.skill.description} "
            is_lost = bool(description) and len(description) > room
            kept = "" if is_lost else description
            room -= len(kept)
            entries.append(
                ListingEntry(
                    item, _get_listed_name(item), _format_listing_line(item, kept), is_lost
                )
            )
        return entries

    def lists_names_only(self, settings: AgentSettings) -> bool:
        return self._get_setting_value(settings, "features", "omit_skill_descriptions") is not False

    def build_mcp_entry_extras(
        self, own_variables: list[str], user_variables: list[str]
    ) -> ServerJson:
        """Codex passes on only a few variables unless the entry names them."""
        return {"env_vars": sorted({*own_variables, *user_variables})}

    def find_mcp_server_blocker(self, settings: AgentSettings) -> Blocker | None:
        setting = settings.find_last(
            self.list_settings_files(settings), self.mcp.key, SERVER_NAME, "enabled"
        )
        if setting and setting.value is False:
            return Blocker.from_setting(setting, "server")
        return None

    def build_hook_entry(self, program: str, is_windows: bool) -> dict[str, Any]:
        handler = super().build_hook_entry(program, is_windows)
        if is_windows:
            handler["command"] = hook_command.format_for_any_windows_shell(self.name, program)
        return handler

    def find_hook_blocker(self, settings: AgentSettings) -> Blocker | None:
        for feature in ("hooks", "codex_hooks"):
            setting = settings.find_last(self.list_settings_files(settings), "features", feature)
            if setting and setting.value is False:
                return Blocker.from_setting(setting)
        approvals = dict_at(settings.read(expand_user_path(_CONFIG)), *_APPROVALS)
        hooks = self.find_sks_hooks(settings)
        remedy = Message("Start Codex, and enter /hooks")
        if any(
            dict_at(approvals, _make_approval_key(hook)).get("enabled") is False for hook in hooks
        ):
            return Blocker("switched_off", Message("The hook is turned off."), remedy)
        if not all(
            _is_approved(hook, dict_at(approvals, _make_approval_key(hook))) for hook in hooks
        ):
            return Blocker(
                "unapproved", Message("Codex skips the hook until you approve it."), remedy
            )
        return None

    def move_approvals_with_hooks(self, path: str, old: Any, new: Any) -> Setting | None:
        """Codex identifies an approved hook by position, so approvals must move with hooks."""
        if not path.endswith(os.path.basename(self.hook.user)):
            return None
        config = expand_user_path(_CONFIG)
        approvals = dict_at(AgentSettings().read(config), *_APPROVALS)
        old_hooks = list(iter_hooks(path, old))
        moved = dict(approvals)
        for hook in old_hooks:
            moved.pop(_make_approval_key(hook), None)
        for hook in iter_hooks(path, new):
            same = (item for item in old_hooks if item._replace(position=hook.position) == hook)
            if before := next(same, None):
                old_hooks.remove(before)
                if _make_approval_key(before) in approvals:
                    moved[_make_approval_key(hook)] = approvals[_make_approval_key(before)]
        return Setting(config, _APPROVALS, moved) if moved != approvals else None

    def _get_setting_value(self, settings: AgentSettings, *keys: str) -> Any:
        setting = settings.find_last(self.list_settings_files(settings), *keys)
        return setting.value if setting else None


def forbids_implicit_invocation(folder: str) -> bool:
    """Return whether the skill's `agents/openai.yaml` stops a model from choosing it."""
    path = f"{folder}/agents/openai.yaml"
    if not os.access(path, os.F_OK):
        return False
    try:
        policy = dict_at(yamltext.load(textfile.read(path)), "policy")
    except (SksError, yamltext.YamlError):
        return False
    return parse_boolean(policy.get("allow_implicit_invocation")) is False


def _get_listed_name(loaded: AgentSkill) -> str:
    return f"{loaded.plugin}:{loaded.skill.name}" if loaded.plugin else loaded.skill.name


def _format_listing_line(loaded: AgentSkill, description: str) -> str:
    return f"- {_get_listed_name(loaded)}: {description}(file: r0/{loaded.folder_name}/SKILL.md)\n"


def _event_to_snake_case(hook: Hook) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", hook.event).lower()


def _make_approval_key(hook: Hook) -> str:
    group, number = hook.position
    return f"{hook.path}:{_event_to_snake_case(hook)}:{group}:{number}"


def _is_approved(hook: Hook, approval: dict[str, Any]) -> bool:
    """Return whether the approval matches the hook's current definition.

    Only a plain handler with a SHA-256 approval can be verified. Others count as approved.
    """
    approved = approval.get("trusted_hash")
    if not isinstance(approved, str):
        return False
    is_plain = hook.matcher is None and hook.handler.keys() <= {"type", "command", "timeout"}
    if not (is_plain and _KNOWN_HASH.fullmatch(approved)):
        return True
    handler = {"timeout": _DEFAULT_HOOK_SECONDS, "async": False} | hook.handler
    identity = {"event_name": _event_to_snake_case(hook), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return approved == f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"
