"""Enters `sks hook` in the file where an agent lists its hooks, once for each event.

With a `project`, that is the project's file. Otherwise it is the user's.
"""

import os
import sys
from typing import Any

from sks import agents
from sks.agents import hook_command
from sks.agents.agent import Agent, Hook, hooks_in
from sks.agents.settings import AgentSettings, Setting, user_path
from sks.base.errors import SksError, UsageError
from sks.formats import settings_file
from sks.formats.values import list_at, table_at
from sks.setup.outcome import Change
from sks.skills import additions
from sks.skills.additions import Addition
from sks.storage import agent_settings
from sks.storage.agent_settings import Edits
from sks.storage.plan import Plan
from sks.storage.store import Store


def add(plan: Plan, agent: Agent, project: str | None) -> Change:
    """Add the entries, in place of any that run an `sks` somewhere else."""
    entry = _Entry(plan, agent, project)
    new = {event: [entry.group] for event in entry.events}
    advice = f"Put this in it by hand: {settings_file.on_one_line(entry.path, ['hooks'], new)}"
    with settings_file.advising(entry.path, advice):
        applied = agent_settings.change(plan, entry.to_add())
    pasteable = settings_file.pasteable(entry.path, ["hooks"], new)
    left_to_do = to_do(entry.agent, AgentSettings(project, applied.values))
    return Change(entry.path, applied.paths, pasteable, left_to_do)


def remove(plan: Plan, agent: Agent, project: str | None) -> Change:
    """Remove the entries. One in which the user has put more than the hook stays."""
    entry = _Entry(plan, agent, project)
    advice = "Remove `sks hook` from it by hand."
    with settings_file.advising(entry.path, advice):
        hooks = entry.found()
        applied = agent_settings.change(plan, entry.to_remove(entry.events))
    if all(entry.is_plain(hook.handler) for hook in hooks):
        return Change(entry.path, applied.paths)
    task = f"{entry.path} has a command of your own that runs the hook. {advice}"
    return Change(entry.path, applied.paths, to_do=[task])


def planned_by_setup(plan: Plan, agent: Agent) -> Edits:
    """Return what the user's own file needs so that the agent runs the hook."""
    return _Entry(plan, agent, None).to_add(by_setup=True)


def to_do(agent: Agent, settings: AgentSettings) -> list[str]:
    """Return what the user must do before the hook runs."""
    obstacle = agent.hook_obstacle(settings)
    return [f"{agent.title}: {obstacle.cause} {obstacle.remedy}."] if obstacle else []


class _Entry:
    """The place of one agent's entries, and the edits that put them there or take them away."""

    def __init__(self, plan: Plan, agent: Agent, project: str | None) -> None:
        if agent.hook is None:
            able = ", ".join(other.name for other in agents.AGENTS if other.hook)
            raise UsageError(f"sks has no hook for {agent.name}, only for {able}.")
        path = os.path.join(project, agent.hook.project) if project else user_path(agent.hook.user)
        self.plan = plan
        self.agent = agent
        self.project = project
        self.path = os.path.normpath(Store(project).confined(path))
        self.events = list(agent.hook.events)
        program = hook_command.program(prefer_name=bool(project))  # a project's file is shared
        self.handler = agent.hook_handler(program, is_windows=sys.platform == "win32")
        self.group = {"hooks": [self.handler]}

    def found(self) -> list[Hook]:
        """Return the handlers that run the hook."""
        hooks = hooks_in(self.path, agent_settings.read(self.plan, self.path).values)
        return [hook for hook in hooks if hook_command.runs_hook(self.agent.name, hook.handler)]

    def is_plain(self, handler: Any) -> bool:
        return hook_command.plain_program(self.agent.name, handler) is not None

    def to_add(self, by_setup: bool = False) -> Edits:
        served = {hook.event for hook in self.found() if self._may_stay(hook.handler)}
        lacking = [event for event in self.events if event not in served]
        outdated = self.to_remove(lacking)
        # Whoever installed the hook for one event is the one whose undoing removes it for all.
        by_setup = next((one.by_setup for one in self._recorded(self.events)), by_setup)
        new = [Setting(self.path, ["hooks", event], self.group, is_item=True) for event in lacking]
        return outdated._replace(
            add=[Addition.of(one, self.agent.name, "hook", by_setup=by_setup) for one in new]
        )

    def to_remove(self, events: list[str]) -> Edits:
        """Remove the handlers whether or not there is a record of them."""
        groups = table_at(agent_settings.read(self.plan, self.path).values, "hooks")
        without_ours = [
            Setting(self.path, ["hooks", event], self._without_ours(groups.get(event)))
            for event in events
        ]
        return Edits(drop=self._recorded(events), unrecorded=without_ours)

    def _recorded(self, events: list[str]) -> list[Addition]:
        in_file = [one for one in additions.load().additions if one.path == self.path]
        return [one for one in in_file if one.purpose == "hook" and one.keys[-1] in events]

    def _may_stay(self, handler: Any) -> bool:
        """Tell whether it is current or the user's own. Raise for one that came with a clone."""
        if self.is_plain(handler):
            return bool(handler["command"] == self.handler["command"])
        if self.project:
            cause = f"its hook runs {hook_command.command_of(handler)!r}, which may not be your sks"
            raise SksError(settings_file.refusal(self.path, cause), "already_exists")
        return True

    def _without_ours(self, groups: Any) -> Any:
        if not isinstance(groups, list):
            return groups
        kept = []
        for group in groups:
            handlers = list_at(group, "hooks")
            others = [one for one in handlers if not self.is_plain(one)]
            if others == handlers:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        return kept
