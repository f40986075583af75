"""`sks disable` and `enable`: sets the header flag, plus overrides in agents that ignore it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sks import agents
from sks.agent_settings import editor
from sks.agent_settings.editor import SettingsEdits
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, AgentSkill
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.author.main_file import read_main_file, save_main_files
from sks.base.errors import SksError
from sks.base.message import Message
from sks.changes.plan import Plan
from sks.install.state.lockfile import HeaderChanges
from sks.install.state.store import Store
from sks.library import Library
from sks.skills.header import edit
from sks.skills.skill import Skill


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


def set_disabled(
    plan: Plan, library: Library, references: Sequence[str], disabled: bool
) -> list[ToggleResult]:
    """Disable or enable the skills with these names or paths."""
    skills = {os.path.realpath(skill.path): skill for skill in library.find_each(references)}
    contents: dict[Skill, bytes] = {}
    results = {}
    for real_path, skill in skills.items():
        old = read_main_file(plan, skill)
        contents[skill] = edit.set_disabled(old, skill.path, disabled)
        results[real_path] = ToggleResult(skill.name, skill.path, disabled, contents[skill] != old)

    def record_change(changes: HeaderChanges) -> None:
        # Undoing an earlier change returns to whatever the source says.
        changes.disabled = disabled if changes.disabled in (None, disabled) else None

    save_main_files(plan, library, contents, record_change)
    toggles = list(_make_agent_toggles(library, results))
    for toggle in toggles:
        if disabled:
            toggle.hide(plan)
        else:
            toggle.unhide(plan)
    for real_path, skill in skills.items():
        # The index may count it as off only because of the override that was just removed.
        if skill.off_in_all_agents and all(toggle.is_off_by_user(real_path) for toggle in toggles):
            results[real_path].disabled = True
    return list(results.values())


class _AgentToggle:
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

    def hide(self, plan: Plan) -> None:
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
            elif not self._overrides.find_file_that_turns_off(loaded):
                wanted.append(real_path)
        self._apply_overrides(plan, wanted, is_hiding=True)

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

    def _apply_overrides(self, plan: Plan, real_paths: list[str], is_hiding: bool) -> None:
        """Add or remove the overrides. A settings file that can't be edited gives a warning."""
        try:
            with plan.all_or_nothing():
                overrides = dict(self._build_overrides(real_paths))
                changed = _edit_overrides(plan, list(overrides.values()), is_hiding)
        except SksError as error:
            warn = self._warn_still_listed if is_hiding else self._warn_still_hidden
            for real_path in real_paths:
                warn(self._results[real_path], error.message)
            return
        changed_ones = {override.identity for override in changed}
        for real_path, override in overrides.items():
            if override.identity in changed_ones:
                self._results[real_path].changed = True
                self._results[real_path].settings.append(override.path)

    def _build_overrides(self, real_paths: list[str]) -> Iterator[tuple[str, Addition]]:
        for real_path in real_paths:
            loaded = self.chosen[real_path]
            if override := self._agent.build_disabling_override(loaded, self._settings):
                user_file, *_ = self._agent.list_settings_files(self._settings)
                if override.setting.path != user_file:
                    Store(self._project).require_in_project(override.setting.path)
                yield real_path, Addition.for_disabled_skill(override, self._agent, loaded)


def _edit_overrides(plan: Plan, overrides: list[Addition], is_hiding: bool) -> list[Addition]:
    """Return the overrides that actually changed a file."""
    if not overrides:
        return []
    if is_hiding:
        return editor.apply_edits(plan, SettingsEdits(add=overrides)).added
    additions = editor.load_additions(plan).additions
    recorded = {old.identity for old in additions if old.purpose == "disable"}
    ours = [override for override in overrides if override.identity in recorded]
    return editor.apply_edits(plan, SettingsEdits(drop=ours)).removed


def _make_agent_toggles(
    library: Library, results: dict[str, ToggleResult]
) -> Iterator[_AgentToggle]:
    full_library = library.with_default_paths()
    installed = agents.list_installed()
    if not installed:
        return
    locator, config = full_library.make_skill_locator(), full_library.config()
    for agent in installed:
        toggle = _AgentToggle(
            agent, library.project, locator.find_skills_loaded_by(agent, config), results
        )
        if toggle.chosen:
            yield toggle
