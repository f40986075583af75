"""Registers `sks mcp` in the file where an agent lists its MCP servers.

With a `project`, that is the project's file, if the agent has one. Otherwise it is the user's.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.operations.connect import entry_rules, launch, ledger, mcp_shapes, settings_file
from sks.operations.connect.change import Change
from sks.operations.connect.entry_rules import ServerJson
from sks.operations.connect.ledger import Edits, Erasure
from sks.operations.connect.mcp_shapes import NAME
from sks.operations.connect.settings_file import SettingsFile
from sks.skills import additions, agents
from sks.skills.additions import Addition
from sks.skills.agent_settings import AgentSettings, table_at
from sks.skills.agents import Agent
from sks.storage import writing
from sks.storage.shelf import Shelf


def add(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Add the entry. If there is one already, what the user added to it stays."""
    entry = _Entry(agents.named(agent), project)
    new = entry.new()
    with writing.exclusively(dry_run):
        advice = f"Put this in it by hand: {settings_file.on_one_line(entry.path, entry.keys, new)}"
        with settings_file.advising(entry.path, advice):
            applied = ledger.change(*entry.to_add(), dry_run=dry_run)
    pasteable = settings_file.pasteable(entry.path, entry.keys, new)
    return Change(entry.path, applied.paths, pasteable, steps(entry.agent) if applied.paths else [])


def remove(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Remove the entry, unless it is another server's of the same name."""
    entry = _Entry(agents.named(agent), project)
    advice = f"Remove {NAME} from it by hand."
    with writing.exclusively(dry_run), settings_file.advising(entry.path, advice):
        applied = ledger.change(*entry.to_remove(), dry_run=dry_run)
    return Change(entry.path, applied.paths)


def planned(agent: Agent, *, by_setup: bool = False) -> Edits:
    """Return what the user's own files need so that the agent is connected."""
    return _Entry(agent, None, by_setup).to_add()


def steps(agent: Agent) -> list[str]:
    """Return what the user must do before a new entry works."""
    return [f"Restart {agent.title}."] if agent.name == "claude-desktop" else []


def is_present(agent: Agent, project: str | None) -> bool:
    """Tell whether the user's file, or the project's, has an entry that runs `sks`."""
    for scope in dict.fromkeys([None, project]):
        with suppress(SksError):
            entry = _Entry(agent, scope)
            entry.require_sks(entry.found_in(AgentSettings().values(entry.path)))
            return True
    return False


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
        self.keys = [file.key, NAME]
        self.project = project if file.project else None
        args = ["mcp"]
        if project and file.project:
            path = os.path.join(project, file.project)
            if file.project_variable:
                args += ["--project", file.project_variable]
        else:
            path = agents.user_path(file.user)
        self.path = os.path.normpath(Shelf(self.project).confined(self._spelled(path)))
        self.command_line: ServerJson = {
            "command": launch.program(bool(self.project)),
            "args": args,
        }

    def new(self) -> ServerJson:
        return mcp_shapes.written(self.agent, **self.command_line) | mcp_shapes.extras(self.agent)

    def found_in(self, values: dict[str, Any]) -> Any:
        return table_at(values, *self.keys[:-1]).get(NAME)

    def require_sks(self, entry: Any) -> None:
        usual = mcp_shapes.in_usual_shape(self.agent, entry)
        try:
            entry_rules.require_sks(usual, self.command_line, self.project)
        except ValueError as cause:
            raise self._refusal(cause) from None

    def to_add(self) -> Edits:
        old = self.found_in(SettingsFile(self.path).values)
        grants = mcp_shapes.grants(self.agent, self.project)
        grants = [grant.model_copy(update={"by_setup": self.by_setup}) for grant in grants]
        recorded = self._recorded()
        if old is None:
            return Edits(add=[self._addition([], self.new()), *grants], drop=recorded)
        for whole in (addition for addition in recorded if addition.keys == self.keys):
            self.by_setup = whole.by_setup  # what is added to an entry goes when the entry does
        corrected = self._corrected(old, recorded)
        return Edits(add=[*corrected.add, *self._lacking(old), *grants], drop=corrected.drop)

    def to_remove(self) -> Edits:
        old = self.found_in(SettingsFile(self.path).values)
        if old is not None:
            self.require_sks(old)
        grants = mcp_shapes.grants(self.agent, self.project)
        return Edits(drop=self._recorded() + grants, erase=[Erasure(self.path, self.keys)])

    def _corrected(self, old: Any, recorded: list[Addition]) -> Edits:
        """Return the edits that mend the command line. They take the place of earlier mends."""
        usual = mcp_shapes.in_usual_shape(self.agent, old)
        try:
            changes = entry_rules.corrections(usual, self.command_line, self.project)
        except ValueError as cause:
            raise self._refusal(cause) from None
        usual = usual | changes
        add, drop = [], []
        for key, value in mcp_shapes.written(self.agent, usual["command"], usual["args"]).items():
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
        for key, value in mcp_shapes.extras(self.agent).items():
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

    def _spelled(self, path: str) -> str:
        """Return the file's name as the user has it. OpenCode also reads `opencode.jsonc`."""
        other = f"{path}c"
        if self.agent.name != "opencode" or not os.path.lexists(other):
            return path
        return other if self.found_in(AgentSettings().values(path)) is None else path

    def _refusal(self, cause: Exception) -> SksError:
        return SksError(settings_file.refusal(self.path, cause), "already_exists")
