"""Adds `sks mcp` to an agent's list of MCP servers.

The file is the project's if `project` is given and the agent has one, and otherwise the user's.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sks import agents
from sks.agent_settings import editor
from sks.agent_settings.editor import SettingsEdits
from sks.agents import added_settings, hook_command
from sks.agents.added_settings import Addition
from sks.agents.agent import SERVER_NAME, Agent, ServerJson
from sks.agents.settings import AgentSettings, Setting, expand_user_path
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.changes.plan import Plan
from sks.formats import settings_file
from sks.formats.values import dict_at, value_at
from sks.install.state.store import Store
from sks.library import Library
from sks.setup import mcp_entry_checks, server_command
from sks.setup.outcome import ConnectResult

_SETUP_FLAGS = ["--read-only", "--offline"]
"""`setup` serves fewer tools, because each one costs tokens in every request."""

_ALWAYS_PASSED = ["SKS_PATHS", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
_PASSED_IF_SET = """
    HF_HOME HF_HUB_CACHE SKILLS_API_URL SSH_AUTH_SOCK SSL_CERT_DIR SSL_CERT_FILE
    ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY all_proxy http_proxy https_proxy no_proxy
""".split()


class UserServers(NamedTuple):
    """What setup needs to know about the user's other MCP servers. A front end supplies it."""

    any_enabled: bool = False
    variables: Sequence[str] = ()
    """The environment variables that they need."""


class ExistingEntry(NamedTuple):
    command: str
    args: list[str]
    is_in_project: bool


def add_server(
    plan: Plan, agent: Agent, project: str | None, servers: UserServers
) -> ConnectResult:
    """Add the entry. If it exists, the user's additions to it are kept."""
    entry = _ServerEntry(agent, project, servers.variables)
    new = entry.build()
    advice = f"Add this to it yourself: {settings_file.format_inline(entry.path, entry.keys, new)}"
    with settings_file.add_advice_on_refusal(entry.path, advice):
        applied = editor.apply_edits(plan, entry.build_edits_to_add(plan))
    snippet = settings_file.format_snippet(entry.path, entry.keys, new)
    left_to_do = list_manual_steps(
        entry.agent, AgentSettings(project, applied.values), applied.paths
    )
    return ConnectResult(entry.path, applied.paths, snippet, left_to_do)


def remove_server(plan: Plan, agent: Agent, project: str | None) -> ConnectResult:
    """Remove the entry, unless it is another server with the same name."""
    entry = _ServerEntry(agent, project)
    advice = f"Remove {SERVER_NAME} from it yourself."
    with settings_file.add_advice_on_refusal(entry.path, advice):
        applied = editor.apply_edits(plan, entry.build_edits_to_remove(plan))
    return ConnectResult(entry.path, applied.paths)


def build_edits_for_setup(plan: Plan, agent: Agent, servers: UserServers) -> SettingsEdits:
    """Return the edits that add the server to the user's settings."""
    return _ServerEntry(agent, None, servers.variables, by_setup=True).build_edits_to_add(plan)


def list_manual_steps(agent: Agent, settings: AgentSettings, changed: Sequence[str]) -> list[str]:
    """Return what the user must do before the server works. `changed` has the edited files."""
    if blocker := agent.find_mcp_server_blocker(settings):
        return [f"{agent.title}: {blocker.cause} {blocker.remedy}."]
    return [f"Restart {agent.title}."] if changed and agent.mcp and agent.mcp.needs_restart else []


def find_entry(agent: Agent, settings: AgentSettings) -> ExistingEntry | None:
    """Return the entry in the project's file, or else in the user's."""
    for scope in dict.fromkeys([agent.narrow_settings_for_mcp(settings).project, None]):
        with suppress(SksError):
            entry = _ServerEntry(agent, scope)
            written = entry.find_in(settings.read(entry.path))
            entry.require_sks(written)
            usual = server_command.normalize_entry(agent, written)
            is_projects = entry.path != _ServerEntry(agent, None).path
            return ExistingEntry(usual["command"], usual.get("args", []), is_projects)
    return None


class _ServerEntry:
    """Locates one agent's entry, and builds the edits that add or remove it."""

    def __init__(
        self,
        agent: Agent,
        project: str | None,
        server_variables: Sequence[str] = (),
        by_setup: bool = False,
    ) -> None:
        file = agent.mcp
        if file is None:
            message = Message(
                "Can't add an MCP server to {name}. Use --skill, which works with any agent.",
                name=agent.name,
            )
            raise UsageError(message)
        self.agent = agent
        self.by_setup = by_setup
        self.server_variables = server_variables
        self.keys = [file.key, SERVER_NAME]
        self.project = project if file.project else None
        args = ["mcp"]
        if project and file.project:
            path = os.path.join(project, file.project)
            if file.project_variable:
                args += ["--project", file.project_variable]
        else:
            # Agents share a project's files, so only a user-level entry can name its agent.
            path = expand_user_path(file.user)
            args += ["--agent", agent.name, *(_SETUP_FLAGS if by_setup else [])]
        self.path = os.path.normpath(
            Store(self.project).require_in_project(agent.resolve_mcp_config_file(path))
        )
        self.command_line: ServerJson = {
            "command": hook_command.find_sks_executable(prefer_name=bool(self.project)),
            "args": args,
        }

    def build(self) -> ServerJson:
        return (
            server_command.format_command(self.agent, **self.command_line)
            | self._build_extra_keys()
        )

    def find_in(self, values: dict[str, Any]) -> Any:
        return value_at(values, *self.keys)

    def require_sks(self, entry: Any) -> None:
        usual = server_command.normalize_entry(self.agent, entry)
        try:
            mcp_entry_checks.require_runs_sks(usual, self.command_line, self.project)
        except ValueError as cause:
            raise self._make_refusal_error(cause) from None

    def build_edits_to_add(self, plan: Plan) -> SettingsEdits:
        hook_command.require_permanent(self.command_line["command"])
        old = self.find_in(editor.read_settings(plan, self.path).values)
        permissions = self._build_allow_rules()
        recorded = self._list_recorded_additions()
        if old is None:
            return SettingsEdits(
                add=[self._make_addition([], self.build()), *permissions], drop=recorded
            )
        if self._is_only_from_setup(recorded):
            return SettingsEdits(
                add=[self._make_addition([], self.build()), *permissions],
                drop=recorded + permissions,
            )
        for whole in (addition for addition in recorded if addition.keys == self.keys):
            self.by_setup = whole.by_setup  # so that undoing the entry removes its additions too
        corrected = self._build_command_fixes(old, recorded)
        return SettingsEdits(
            add=[*corrected.add, *self._find_missing_keys(old), *permissions], drop=corrected.drop
        )

    def build_edits_to_remove(self, plan: Plan) -> SettingsEdits:
        old = self.find_in(editor.read_settings(plan, self.path).values)
        if old is not None:
            self.require_sks(old)
        gone = Setting(self.path, self.keys, None)
        return SettingsEdits(
            drop=self._list_recorded_additions() + self._build_allow_rules(), overwrite=[gone]
        )

    def _build_extra_keys(self) -> ServerJson:
        needed = {*Library(scope="user").config().pass_env, *self.server_variables}
        return self.agent.build_mcp_entry_extras(list_sks_env_variables(), sorted(needed))

    def _build_allow_rules(self) -> list[Addition]:
        permissions = []
        for permission in self.agent.build_tool_allow_rules(self.project):
            confined = permission._replace(
                path=os.path.normpath(Store(self.project).require_in_project(permission.path))
            )
            permissions.append(
                Addition.from_setting(confined, self.agent.name, "server", by_setup=self.by_setup)
            )
        return permissions

    def _is_only_from_setup(self, recorded: list[Addition]) -> bool:
        """Return whether `setup` wrote the whole entry, so that it can be replaced."""
        if not recorded or not all(addition.by_setup for addition in recorded):
            return False
        without_them = editor.apply_edits(Plan(), SettingsEdits(drop=recorded)).values[self.path]
        return self.find_in(without_them) is None

    def _build_command_fixes(self, old: Any, recorded: list[Addition]) -> SettingsEdits:
        """Return the edits that fix the command line, replacing earlier fixes."""
        usual = server_command.normalize_entry(self.agent, old)
        try:
            changes = mcp_entry_checks.find_corrections(usual, self.command_line, self.project)
        except ValueError as cause:
            raise self._make_refusal_error(cause) from None
        if not changes:
            return SettingsEdits()
        usual = usual | changes
        fixed = server_command.format_command(self.agent, usual["command"], usual["args"])
        add, drop = [], []
        for key, value in fixed.items():
            if value == old.get(key):
                continue
            earlier = [item for item in recorded if item.keys == [*self.keys, key]]
            first = next(
                (item.replaces for item in earlier if item.value == old.get(key)), old.get(key)
            )
            drop += earlier
            if value != first:
                add.append(self._make_addition([key], value, replaces=first))
        return SettingsEdits(add, drop)

    def _find_missing_keys(self, old: ServerJson) -> Iterator[Addition]:
        """Yield the parts that a new entry would have and this one lacks."""
        for key, value in self._build_extra_keys().items():
            if key == "env_vars":
                yield from (self._make_addition([key], name, is_item=True) for name in value)
            elif key == "env":
                missing = [name for name in value if name not in dict_at(old, key)]
                yield from (self._make_addition([key, name], value[name]) for name in missing)
            elif key not in old:
                yield self._make_addition([key], value)

    def _make_addition(self, inner_keys: list[str], value: Any, **more: Any) -> Addition:
        return Addition(
            agent=self.agent.name,
            purpose="server",
            path=self.path,
            keys=self.keys + inner_keys,
            value=value,
            by_setup=self.by_setup,
            **more,
        )

    def _list_recorded_additions(self) -> list[Addition]:
        in_file = [item for item in added_settings.load().additions if item.path == self.path]
        return [item for item in in_file if item.keys[: len(self.keys)] == self.keys]

    def _make_refusal_error(self, cause: Exception) -> SksError:
        return settings_file.EditRefusedError(self.path, cause, "already_exists")


def list_sks_env_variables() -> list[str]:
    """Return the names of the environment variables that sks itself reads."""
    optional = [*_PASSED_IF_SET, *agents.FOLDER_VARIABLES]
    return sorted({*_ALWAYS_PASSED, *(name for name in optional if name in os.environ)})
