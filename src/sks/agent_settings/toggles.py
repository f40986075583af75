"""Adds and removes the overrides that hide a disabled skill in agents that ignore its flag."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from sks import agents
from sks.agent_settings import editor
from sks.agent_settings.disable_overrides import list_possible_overrides
from sks.agent_settings.editor import SettingsEdits
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, AgentSkill
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import require_in_project
from sks.changes.plan import Plan
from sks.library import Library


@dataclass
class ToggleResult:
    name: str
    path: str
    disabled: bool
    """Whether sks now hides it. The user's own override can keep it so after `enable`."""
    changed: bool
    settings: list[str] = field(default_factory=list)
    """The agent settings files that changed."""
    warnings: list[Message] = field(default_factory=list)
    """A warning for each agent in which the change did not take effect."""


class AgentToggle:
    """Disables or enables the chosen skills in one agent."""

    def __init__(
        self, agent: Agent, project: str, loaded: list[AgentSkill], results: dict[str, ToggleResult]
    ) -> None:
        self._agent = agent
        self._project = project
        self._settings = AgentSettings(project)
        self._overrides = AgentOverrides(agent, self._settings)
        self._results = results
        self.chosen: dict[str, AgentSkill] = {}
        """Keyed by real path."""
        self._keys_of_enabled_others: set[str] = set()
        self._keys_of_disabled_others: set[str] = set()
        for one in loaded:
            if (real_path := os.path.realpath(one.path)) in results:
                self.chosen[real_path] = one
            elif one.skill.disabled_by_header:
                self._keys_of_disabled_others.update(agent.list_override_keys(one))
            else:
                self._keys_of_enabled_others.update(agent.list_override_keys(one))

    def is_off_by_user(self, real_path: str) -> bool:
        """Return whether the agent lacks the skill, or the user has turned it off there."""
        loaded = self.chosen.get(real_path)
        return loaded is None or self._overrides.find_file_that_turns_off(loaded) is not None

    def hide(self, plan: Plan, from_lock_file: bool = False) -> None:
        """With `from_lock_file`, the skills were disabled elsewhere, and are being installed."""
        title = self._agent.title
        wanted = []
        for real_path, loaded in self.chosen.items():
            result = self._results[real_path]
            if self._agent.obeys_disabled_flag:
                if loaded.plugin:
                    result.warnings.append(
                        Message(
                            "{name} is in the plugin {plugin}, so it will be enabled again when "
                            "the plugin is updated. To keep it off, disable the plugin in "
                            "{title}.",
                            name=result.name,
                            plugin=loaded.plugin,
                            title=title,
                        )
                    )
            elif reason := self._explain_why_cannot_hide(loaded):
                self._warn_still_listed(result, reason)
            elif from_lock_file and self._needs_project_file(loaded):
                if self._overrides.state_of(loaded) != "off":
                    self._warn_still_listed(result, Message("to hide it, run `sks disable`."))
            elif from_lock_file or self._overrides.state_of(loaded) != "off":
                wanted.append(real_path)
        self._apply_overrides(plan, wanted, is_hiding=True, claim=from_lock_file)

    def unhide(self, plan: Plan) -> None:
        title = self._agent.title
        wanted = []
        for real_path, loaded in self.chosen.items():
            result = self._results[real_path]
            if file := self._overrides.find_file_that_turns_off(loaded):
                result.warnings.append(
                    Message(
                        "{name} is still turned off in {title}. To turn it on, edit {file}.",
                        name=result.name,
                        title=title,
                        file=file,
                    )
                )
            override = self._agent.build_disabling_override(loaded, self._settings)
            if override and override.key in self._keys_of_disabled_others:
                reason = Message("the same setting also hides a disabled skill with that name.")
                self._warn_still_hidden(result, reason)
            else:
                wanted.append(real_path)
        self._apply_overrides(plan, wanted, is_hiding=False)

    def _warn_still_listed(self, result: ToggleResult, reason: Message) -> None:
        title, name = self._agent.title, result.name
        result.warnings.append(
            Message(
                "{title} may still list {name}: {reason}", title=title, name=name, reason=reason
            )
        )

    def _warn_still_hidden(self, result: ToggleResult, reason: Message) -> None:
        title, name = self._agent.title, result.name
        result.warnings.append(
            Message(
                "{title} may still hide {name}: {reason}", title=title, name=name, reason=reason
            )
        )

    def _explain_why_cannot_hide(self, loaded: AgentSkill) -> Message | None:
        override = self._agent.build_disabling_override(loaded, self._settings)
        if override is None:
            return Message("sks does not know how to turn off a skill there.")
        if self._overrides.find_file_that_turns_off(loaded):
            return None
        if self._overrides.has_override(loaded) and self._overrides.state_of(loaded) == "listed":
            return Message("its settings turn the skill on explicitly.")
        if override.key in self._keys_of_enabled_others:
            return Message("turning it off would also hide another skill with that name.")
        return None

    def _needs_project_file(self, loaded: AgentSkill) -> bool:
        override = self._agent.build_disabling_override(loaded, self._settings)
        files = self._agent.list_settings_files(self._settings)
        return override is not None and override.setting.path != files[0]

    def _apply_overrides(
        self, plan: Plan, real_paths: list[str], is_hiding: bool, claim: bool = False
    ) -> None:
        """Add or remove the overrides. A settings file that can't be edited gives a warning."""
        try:
            with plan.all_or_nothing():
                overrides = list(self._build_overrides(real_paths, is_hiding))
                changed = _edit_overrides(plan, [one for _, one in overrides], is_hiding, claim)
        except SksError as error:
            warn = self._warn_still_listed if is_hiding else self._warn_still_hidden
            for real_path in real_paths:
                warn(self._results[real_path], error.message)
            return
        changed_ones = {override.identity for override in changed}
        for real_path, override in overrides:
            result = self._results[real_path]
            if override.identity in changed_ones and override.path not in result.settings:
                result.changed = True
                result.settings.append(override.path)

    def _build_overrides(
        self, real_paths: list[str], is_hiding: bool
    ) -> Iterator[tuple[str, Addition]]:
        for real_path in real_paths:
            loaded = self.chosen[real_path]
            possible = list_possible_overrides(self._agent, loaded, self._settings, self._overrides)
            for override in possible[:1] if is_hiding else possible:
                if self._needs_project_file(loaded):
                    require_in_project(override.path, self._project)
                yield real_path, override


def _edit_overrides(
    plan: Plan, overrides: list[Addition], is_hiding: bool, claim: bool
) -> list[Addition]:
    """Return the overrides that actually changed a file."""
    if not overrides:
        return []
    if is_hiding:
        return editor.apply_edits(plan, SettingsEdits(add=overrides, claim=claim)).added
    additions = editor.load_additions(plan).additions
    recorded = {old.identity for old in additions if old.purpose == "disable"}
    ours = [override for override in overrides if override.identity in recorded]
    return editor.apply_edits(plan, SettingsEdits(drop=ours)).removed


def make_agent_toggles(library: Library, results: dict[str, ToggleResult]) -> Iterator[AgentToggle]:
    """Yield a toggle for each installed agent that loads any of the skills, keyed by real path."""
    full_library = library.with_default_paths()
    installed = agents.list_installed()
    if not installed:
        return
    locator, config = full_library.make_skill_locator(), full_library.config()
    for agent in installed:
        toggle = AgentToggle(
            agent, library.project, locator.find_skills_loaded_by(agent, config), results
        )
        if toggle.chosen:
            yield toggle
