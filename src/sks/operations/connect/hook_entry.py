"""Enters `sks hook` in the file where an agent lists the commands that it runs for each prompt.

With a `project`, that is the project's file. Otherwise it is the user's.
"""

import os
from contextlib import suppress
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.operations.connect import hook_command, launch, ledger, settings_file
from sks.operations.connect.change import Change
from sks.operations.connect.ledger import Edits, Erasure
from sks.operations.connect.settings_file import SettingsFile
from sks.skills import additions, agents
from sks.skills.additions import Addition
from sks.skills.agent_settings import AgentSettings, list_at, table_at
from sks.skills.agents import Agent
from sks.storage import writing
from sks.storage.shelf import Shelf

_OFF_SWITCHES = {
    "claude-code": (["disableAllHooks"], True),
    "codex": (["features", "hooks"], False),
    "gemini": (["hooksConfig", "enabled"], False),
}
"""For each agent, the keys of a setting, and the value with which it runs no hooks."""


def add(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Add the entry, in place of any that runs an `sks` somewhere else."""
    entry = _Entry(agents.named(agent), project)
    new = [entry.new()]
    advice = f"Put this in it by hand: {settings_file.on_one_line(entry.path, entry.keys, new)}"
    with writing.exclusively(dry_run), settings_file.advising(entry.path, advice):
        applied = ledger.change(*entry.to_add(), dry_run=dry_run)
    pasteable = settings_file.pasteable(entry.path, entry.keys, new)
    return Change(entry.path, applied.paths, pasteable, steps(entry.agent, project, applied.paths))


def remove(agent: str, project: str | None, dry_run: bool = False) -> Change:
    """Remove the entry. One in which the user has put more than the hook stays."""
    entry = _Entry(agents.named(agent), project)
    advice = "Remove `sks hook` from it by hand."
    with writing.exclusively(dry_run), settings_file.advising(entry.path, advice):
        handlers = entry.found_in(SettingsFile(entry.path).values)
        applied = ledger.change(*entry.to_remove(), dry_run=dry_run)
    if all(hook_command.is_plain(entry.agent.name, handler) for handler in handlers):
        return Change(entry.path, applied.paths)
    step = f"{entry.path} has a command of your own that runs the hook. {advice}"
    return Change(entry.path, applied.paths, steps=[step])


def planned(agent: Agent, *, by_setup: bool = False) -> Edits:
    """Return what the user's own file needs so that the agent runs the hook."""
    return _Entry(agent, None).to_add(by_setup)


def steps(agent: Agent, project: str | None, changed: list[str]) -> list[str]:
    """Return what the user must do before the hook runs, given the files that have changed."""
    if is_switched_off(agent, project):
        setting = ".".join(_OFF_SWITCHES[agent.name][0])
        return [f"{agent.title}'s settings switch the hook off. See {setting} there."]
    if agent.name == "codex" and _Entry(agent, project).path in changed:
        return ["Approve the hook: start Codex, and enter /hooks. Until then Codex skips it."]
    return []


def is_present(agent: Agent, project: str | None) -> bool:
    """Tell whether the user's file, or the project's, has an entry that runs the hook."""
    for scope in dict.fromkeys([None, project]):
        with suppress(SksError):
            entry = _Entry(agent, scope)
            if entry.found_in(AgentSettings().values(entry.path)):
                return True
    return False


def is_switched_off(agent: Agent, project: str | None) -> bool:
    """Tell whether the agent's settings keep it from running the hook."""
    if agent.name not in _OFF_SWITCHES:
        return False
    (*parents, last), off = _OFF_SWITCHES[agent.name]
    paths = agent.settings_files(project)
    if project and agent.name == "codex":
        paths.append(os.path.join(project, ".codex", "config.toml"))
    value = None
    for values in map(AgentSettings().values, paths):
        if hook_command.NAME in list_at(values, "hooksConfig", "disabled"):
            return True
        value = table_at(values, *parents).get(last, value)
    return value is off


class _Entry:
    """The place of one agent's entry, and the edits that put it there or take it away.

    The event has a list of groups, and each group has a list of handlers under `hooks`.
    """

    def __init__(self, agent: Agent, project: str | None) -> None:
        if agent.hook is None:
            able = ", ".join(other.name for other in agents.AGENTS if other.hook)
            raise UsageError(f"sks has no hook for {agent.name}, only for {able}.")
        if project:
            path = os.path.join(project, agent.hook.project)
        else:
            path = agents.user_path(agent.hook.user)
        self.agent = agent
        self.path = os.path.normpath(Shelf(project).confined(path))
        self.keys = ["hooks", agent.hook.event]
        self.handler = hook_command.handler(agent.name, launch.program(in_project=bool(project)))

    def new(self) -> dict[str, Any]:
        return {"hooks": [self.handler]}

    def found_in(self, values: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the handlers that run the hook."""
        handlers = [one for group in list_at(values, *self.keys) for one in list_at(group, "hooks")]
        return [one for one in handlers if hook_command.runs_hook(self.agent.name, one)]

    def to_add(self, by_setup: bool = False) -> Edits:
        for handler in self.found_in(SettingsFile(self.path).values):
            is_current = handler.get("command") == self.handler["command"]
            if is_current or not hook_command.is_plain(self.agent.name, handler):
                return Edits()
        outdated = self.to_remove()
        addition = Addition(
            agent=self.agent.name,
            purpose="hook",
            path=self.path,
            keys=self.keys,
            value=self.new(),
            is_item=True,
            by_setup=outdated.drop[0].by_setup if outdated.drop else by_setup,
        )
        return outdated._replace(add=[addition])

    def to_remove(self) -> Edits:
        in_file = [one for one in additions.load().additions if one.path == self.path]
        recorded = [one for one in in_file if one.purpose == "hook"]
        return Edits(drop=recorded, erase=[Erasure(self.path, self.keys, self._without_ours)])

    def _without_ours(self, groups: Any) -> Any:
        if not isinstance(groups, list):
            return groups
        kept = []
        for group in groups:
            handlers = list_at(group, "hooks")
            others = [one for one in handlers if not hook_command.is_plain(self.agent.name, one)]
            if others == handlers:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        return kept
