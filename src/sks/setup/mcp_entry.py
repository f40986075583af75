"""Registers `sks mcp` in the file where an agent lists its MCP servers.

With a `project`, that is the project's file, if the agent has one. Otherwise it is the user's.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sks import agents
from sks.agents import hook_command
from sks.agents.agent import SERVER_NAME, Agent, ServerJson
from sks.agents.settings import AgentSettings, Setting, user_path
from sks.base.errors import SksError, UsageError
from sks.formats import settings_file
from sks.formats.values import table_at, value_at
from sks.library import Library
from sks.servers import server_list
from sks.setup import entry_rules
from sks.setup.outcome import Change
from sks.skills import additions
from sks.skills.additions import Addition
from sks.storage import agent_settings
from sks.storage.agent_settings import Edits
from sks.storage.plan import Plan
from sks.storage.store import Store

_ONLY_READING = ["--read-only", "--offline"]
"""What `setup` adds to the command line, since every tool costs something in every request."""

_ALWAYS = ["SKS_PATHS", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
_IF_SET = """
    HF_HOME HF_HUB_CACHE SKILLS_API_URL SSH_AUTH_SOCK SSL_CERT_DIR SSL_CERT_FILE
    ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY all_proxy http_proxy https_proxy no_proxy
""".split()


class Found(NamedTuple):
    """An entry that runs `sks`."""

    command: str
    args: list[str]
    is_projects: bool


def add(plan: Plan, agent: Agent, project: str | None) -> Change:
    """Add the entry. If there is one already, what the user added to it stays."""
    entry = _Entry(agent, project)
    new = entry.new()
    advice = f"Put this in it by hand: {settings_file.on_one_line(entry.path, entry.keys, new)}"
    with settings_file.advising(entry.path, advice):
        applied = agent_settings.change(plan, entry.to_add(plan))
    pasteable = settings_file.pasteable(entry.path, entry.keys, new)
    left_to_do = to_do(entry.agent, AgentSettings(project, applied.values), applied.paths)
    return Change(entry.path, applied.paths, pasteable, left_to_do)


def remove(plan: Plan, agent: Agent, project: str | None) -> Change:
    """Remove the entry, unless it is another server's of the same name."""
    entry = _Entry(agent, project)
    advice = f"Remove {SERVER_NAME} from it by hand."
    with settings_file.advising(entry.path, advice):
        applied = agent_settings.change(plan, entry.to_remove(plan))
    return Change(entry.path, applied.paths)


def planned_by_setup(plan: Plan, agent: Agent) -> Edits:
    """Return what the user's own files need so that the agent is connected."""
    return _Entry(agent, None, by_setup=True).to_add(plan)


def to_do(agent: Agent, settings: AgentSettings, changed: Sequence[str]) -> list[str]:
    """Return what the user must do before the entry works, given the files that have changed."""
    if obstacle := agent.server_obstacle(settings):
        return [f"{agent.title}: {obstacle.cause} {obstacle.remedy}."]
    return [f"Restart {agent.title}."] if changed and agent.mcp and agent.mcp.needs_restart else []


def found(agent: Agent, settings: AgentSettings) -> Found | None:
    """Return the entry in the project's file or, failing that, in the user's."""
    for scope in dict.fromkeys([settings.project, None]):
        with suppress(SksError):
            entry = _Entry(agent, scope)
            written = entry.found_in(settings.values(entry.path))
            entry.require_sks(written)
            usual = agent.in_usual_shape(written)
            is_projects = entry.path != _Entry(agent, None).path
            return Found(usual["command"], usual.get("args", []), is_projects)
    return None


class _Entry:
    """The place of one agent's entry, and the edits that put it there or take it away."""

    def __init__(self, agent: Agent, project: str | None, by_setup: bool = False) -> None:
        file = agent.mcp
        if file is None:
            message = (
                f"sks can't register a server with {agent.name}. --skill works with any agent."
            )
            raise UsageError(message)
        self.agent = agent
        self.by_setup = by_setup
        self.keys = [file.key, SERVER_NAME]
        self.project = project if file.project else None
        args = ["mcp"]
        if project and file.project:
            path = os.path.join(project, file.project)
            if file.project_variable:
                args += ["--project", file.project_variable]
        else:
            # Agents share a project's files, so only the user's can say whose the server is.
            path = user_path(file.user)
            args += ["--agent", agent.name, *(_ONLY_READING if by_setup else [])]
        self.path = os.path.normpath(Store(self.project).confined(agent.server_file(path)))
        self.command_line: ServerJson = {
            "command": hook_command.program(prefer_name=bool(self.project)),
            "args": args,
        }

    def new(self) -> ServerJson:
        return self.agent.server_command(**self.command_line) | self._extras()

    def found_in(self, values: dict[str, Any]) -> Any:
        return value_at(values, *self.keys)

    def require_sks(self, entry: Any) -> None:
        usual = self.agent.in_usual_shape(entry)
        try:
            entry_rules.require_sks(usual, self.command_line, self.project)
        except ValueError as cause:
            raise self._refusal(cause) from None

    def to_add(self, plan: Plan) -> Edits:
        old = self.found_in(agent_settings.read(plan, self.path).values)
        grants = self._grants()
        recorded = self._recorded()
        if old is None:
            return Edits(add=[self._addition([], self.new()), *grants], drop=recorded)
        if self._is_as_setup_left_it(recorded):
            return Edits(add=[self._addition([], self.new()), *grants], drop=recorded + grants)
        for whole in (addition for addition in recorded if addition.keys == self.keys):
            self.by_setup = whole.by_setup  # what is added to an entry goes when the entry does
        corrected = self._corrected(old, recorded)
        return Edits(add=[*corrected.add, *self._lacking(old), *grants], drop=corrected.drop)

    def to_remove(self, plan: Plan) -> Edits:
        old = self.found_in(agent_settings.read(plan, self.path).values)
        if old is not None:
            self.require_sks(old)
        gone = Setting(self.path, self.keys, None)
        return Edits(drop=self._recorded() + self._grants(), unrecorded=[gone])

    def _extras(self) -> ServerJson:
        return self.agent.server_extras(own_variables(), users_variables())

    def _grants(self) -> list[Addition]:
        grants = []
        for grant in self.agent.server_grants(self.project):
            confined = grant._replace(
                path=os.path.normpath(Store(self.project).confined(grant.path))
            )
            grants.append(Addition.of(confined, self.agent.name, "server", by_setup=self.by_setup))
        return grants

    def _is_as_setup_left_it(self, recorded: list[Addition]) -> bool:
        """Tell whether all of the entry is by `setup`, so that a new one can take its place."""
        if not recorded or not all(addition.by_setup for addition in recorded):
            return False
        without_them = agent_settings.change(Plan(), Edits(drop=recorded)).values[self.path]
        return self.found_in(without_them) is None

    def _corrected(self, old: Any, recorded: list[Addition]) -> Edits:
        """Return the edits that fix the command line. They take the place of earlier fixes."""
        usual = self.agent.in_usual_shape(old)
        try:
            changes = entry_rules.corrections(usual, self.command_line, self.project)
        except ValueError as cause:
            raise self._refusal(cause) from None
        usual = usual | changes
        add, drop = [], []
        for key, value in self.agent.server_command(usual["command"], usual["args"]).items():
            if value == old.get(key):
                continue
            earlier = [one for one in recorded if one.keys == [*self.keys, key]]
            first = next(
                (one.replaces for one in earlier if one.value == old.get(key)), old.get(key)
            )
            drop += earlier
            if value != first:
                add.append(self._addition([key], value, replaces=first))
        return Edits(add, drop)

    def _lacking(self, old: ServerJson) -> Iterator[Addition]:
        """Yield what a new entry would have and this one has not."""
        for key, value in self._extras().items():
            if key == "env_vars":
                yield from (self._addition([key], name, is_item=True) for name in value)
            elif key == "env":
                missing = [name for name in value if name not in table_at(old, key)]
                yield from (self._addition([key, name], value[name]) for name in missing)
            elif key not in old:
                yield self._addition([key], value)

    def _addition(self, inner_keys: list[str], value: Any, **more: Any) -> Addition:
        return Addition(
            agent=self.agent.name,
            purpose="server",
            path=self.path,
            keys=self.keys + inner_keys,
            value=value,
            by_setup=self.by_setup,
            **more,
        )

    def _recorded(self) -> list[Addition]:
        """Return the recorded additions of the entry, and of its parts."""
        in_file = [one for one in additions.load().additions if one.path == self.path]
        return [one for one in in_file if one.keys[: len(self.keys)] == self.keys]

    def _refusal(self, cause: Exception) -> SksError:
        return SksError(settings_file.refusal(self.path, cause), "already_exists")


def own_variables() -> list[str]:
    """Return the names of the variables by which `sks` finds its files and the network."""
    optional = [*_IF_SET, *agents.VARIABLES]
    return sorted({*_ALWAYS, *(name for name in optional if name in os.environ)})


def users_variables() -> list[str]:
    """Return the names of the variables that the user's servers and scripts need."""
    names = set(Library(scope="user").config().pass_env)
    for server in server_list.load_if_valid():
        names.update(server.variables())
    return sorted(names)
