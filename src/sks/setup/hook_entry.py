"""Adds `sks hook` to an agent's settings, once per event.

The file is the project's if `project` is given, and otherwise the user's.
"""

import os
from typing import Any

from sks import agents
from sks.agent_settings import editor
from sks.agent_settings.editor import SettingsEdits
from sks.agents import added_settings, hook_command
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, Hook, iter_hooks
from sks.agents.settings import AgentSettings, Setting, expand_user_path
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.platforms import IS_WINDOWS
from sks.changes.plan import Plan
from sks.formats import settings_file
from sks.formats.values import dict_at, list_at
from sks.install.state.store import Store
from sks.setup.outcome import ConnectResult


def add_hook(plan: Plan, agent: Agent, project: str | None) -> ConnectResult:
    """Add the entries, replacing any that run sks from another path."""
    entry = _HookEntries(plan, agent, project)
    new = {event: [entry.group] for event in entry.events}
    advice = f"Add this to it yourself: {settings_file.format_inline(entry.path, ['hooks'], new)}"
    with settings_file.add_advice_on_refusal(entry.path, advice):
        applied = editor.apply_edits(plan, entry.build_edits_to_add())
    snippet = settings_file.format_snippet(entry.path, ["hooks"], new)
    left_to_do = list_manual_steps(entry.agent, AgentSettings(project, applied.values))
    return ConnectResult(entry.path, applied.paths, snippet, left_to_do)


def remove_hook(plan: Plan, agent: Agent, project: str | None) -> ConnectResult:
    """Remove the entries. One that the user has customized is kept."""
    entry = _HookEntries(plan, agent, project)
    advice = "Remove `sks hook` from it yourself."
    with settings_file.add_advice_on_refusal(entry.path, advice):
        hooks = entry.find_existing()
        applied = editor.apply_edits(plan, entry.build_edits_to_remove(entry.events))
    if all(entry.is_unmodified(hook.handler) for hook in hooks):
        return ConnectResult(entry.path, applied.paths)
    task = f"{entry.path} has a command of your own that runs the hook. {advice}"
    return ConnectResult(entry.path, applied.paths, remaining_steps=[task])


def build_edits_for_setup(plan: Plan, agent: Agent) -> SettingsEdits:
    """Return the edits that add the hook to the user's settings."""
    return _HookEntries(plan, agent, None).build_edits_to_add(by_setup=True)


def list_manual_steps(agent: Agent, settings: AgentSettings) -> list[str]:
    """Return what the user must do before the hook runs."""
    blocker = agent.find_hook_blocker(settings)
    return [f"{agent.title}: {blocker.cause} {blocker.remedy}."] if blocker else []


class _HookEntries:
    """Locates one agent's hook entries, and builds the edits that add or remove them."""

    def __init__(self, plan: Plan, agent: Agent, project: str | None) -> None:
        if agent.hook is None:
            supported = ", ".join(other.name for other in agents.AGENTS if other.hook)
            raise UsageError(
                Message(
                    "There is no hook for {name}, only for {supported}.",
                    name=agent.name,
                    supported=supported,
                )
            )
        path = (
            os.path.join(project, agent.hook.project)
            if project
            else expand_user_path(agent.hook.user)
        )
        self.plan = plan
        self.agent = agent
        self.project = project
        self.path = os.path.normpath(Store(project).require_in_project(path))
        self.events = list(agent.hook.events)
        # A project's file is shared, so avoid a path on this machine.
        self.program = hook_command.find_sks_executable(prefer_name=bool(project))
        self.handler = agent.build_hook_entry(self.program, is_windows=IS_WINDOWS)
        self.group = {"hooks": [self.handler]}

    def find_existing(self) -> list[Hook]:
        hooks = iter_hooks(self.path, editor.read_settings(self.plan, self.path).values)
        return [hook for hook in hooks if hook_command.runs_hook(self.agent.name, hook.handler)]

    def is_unmodified(self, handler: Any) -> bool:
        return hook_command.get_executable_if_unmodified(self.agent.name, handler) is not None

    def build_edits_to_add(self, by_setup: bool = False) -> SettingsEdits:
        hook_command.require_permanent(self.program)
        served = {
            hook.event
            for hook in self.find_existing()
            if self._can_keep_existing_hook(hook.handler)
        }
        missing = [event for event in self.events if event not in served]
        outdated = self.build_edits_to_remove(missing)
        # Inherit the owner from the existing entries, so that one undo removes them all.
        by_setup = next(
            (item.by_setup for item in self._list_recorded_additions(self.events)), by_setup
        )
        new = [Setting(self.path, ["hooks", event], self.group, is_item=True) for event in missing]
        return outdated._replace(
            add=[
                Addition.from_setting(item, self.agent.name, "hook", by_setup=by_setup)
                for item in new
            ]
        )

    def build_edits_to_remove(self, events: list[str]) -> SettingsEdits:
        """Remove the handlers, whether or not they were recorded."""
        groups = dict_at(editor.read_settings(self.plan, self.path).values, "hooks")
        without_ours = [
            Setting(self.path, ["hooks", event], self._remove_sks_handlers(groups.get(event)))
            for event in events
        ]
        return SettingsEdits(drop=self._list_recorded_additions(events), overwrite=without_ours)

    def _list_recorded_additions(self, events: list[str]) -> list[Addition]:
        in_file = [item for item in added_settings.load().additions if item.path == self.path]
        return [item for item in in_file if item.purpose == "hook" and item.keys[-1] in events]

    def _can_keep_existing_hook(self, handler: Any) -> bool:
        """Keep a current handler, or one that the user customized.

        Raise if a project's file has a customized one, since it may come from a clone.
        """
        if self.is_unmodified(handler):
            return bool(handler["command"] == self.handler["command"])
        if self.project:
            command = hook_command.get_handler_command(handler)
            cause = f"its hook runs {command!r}, which may not be your sks"
            raise settings_file.EditRefusedError(self.path, cause, "already_exists")
        return True

    def _remove_sks_handlers(self, groups: Any) -> Any:
        if not isinstance(groups, list):
            return groups
        kept = []
        for group in groups:
            handlers = list_at(group, "hooks")
            others = [item for item in handlers if not self.is_unmodified(item)]
            if others == handlers:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        return kept
