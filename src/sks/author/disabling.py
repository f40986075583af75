"""Disables and enables skills, in their headers and in the agents that don't read that flag."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sks import agents
from sks.agents.agent import Agent, Loaded
from sks.agents.settings import AgentSettings
from sks.author.main_file import read_main_file, save_main_files
from sks.base.errors import SksError
from sks.library import Library
from sks.skills.additions import Addition
from sks.skills.header import edit
from sks.skills.listing import Switches
from sks.skills.skill import Skill
from sks.storage import agent_settings
from sks.storage.agent_settings import Edits
from sks.storage.lockfile import HeaderChanges
from sks.storage.plan import Plan
from sks.storage.store import Store


@dataclass
class Switched:
    name: str
    path: str
    disabled: bool
    """Whether `sks` now hides the skill. A switch of the user's can keep it so after `enable`."""
    changed: bool
    settings: list[str] = field(default_factory=list)
    """The agents' settings files that changed for it."""
    warnings: list[str] = field(default_factory=list)
    """Each agent in which it is not as asked, and why."""


def set_disabled(
    plan: Plan, library: Library, references: Sequence[str], disabled: bool
) -> list[Switched]:
    """Disable or enable the skills with these names or paths, and return what became of each."""
    skills = {os.path.realpath(skill.path): skill for skill in library.find_each(references)}
    contents: dict[Skill, bytes] = {}
    results = {}
    for real_path, skill in skills.items():
        old = read_main_file(plan, skill)
        contents[skill] = edit.set_disabled(old, skill.path, disabled)
        results[real_path] = Switched(skill.name, skill.path, disabled, contents[skill] != old)

    def note(changes: HeaderChanges) -> None:
        # Undoing an earlier change goes back to whatever the source says.
        changes.disabled = disabled if changes.disabled in (None, disabled) else None

    save_main_files(plan, library, contents, note)
    views = list(_views(library, results))
    for view in views:
        if disabled:
            view.hide(plan)
        else:
            view.unhide(plan)
    for real_path, skill in skills.items():
        # The index may also count it as off because of the switch that has just been dropped.
        if skill.switched_off and all(view.is_off_by_user(real_path) for view in views):
            results[real_path].disabled = True
    return list(results.values())


class _InAgent:
    """The chosen skills as one agent has them."""

    def __init__(
        self, agent: Agent, project: str, loaded: list[Loaded], results: dict[str, Switched]
    ) -> None:
        self._agent = agent
        self._project = project
        self._settings = AgentSettings(project)
        self._switches = Switches(agent, self._settings)
        self._results = results
        self.chosen: dict[str, Loaded] = {}
        """By the real path of each."""
        self._keys_of_enabled_others: set[str] = set()
        self._keys_of_disabled_others: set[str] = set()
        for one in loaded:
            if (real_path := os.path.realpath(one.path)) in results:
                self.chosen[real_path] = one
            elif one.skill.disabled_by_header:
                self._keys_of_disabled_others.update(agent.switch_keys(one))
            else:
                self._keys_of_enabled_others.update(agent.switch_keys(one))

    def is_off_by_user(self, real_path: str) -> bool:
        """Tell whether the agent lacks the skill, or the user has switched it off there."""
        loaded = self.chosen.get(real_path)
        return loaded is None or self._switches.off_by_user_in(loaded) is not None

    def hide(self, plan: Plan) -> None:
        title = self._agent.title
        wanted = []
        for real_path, loaded in self.chosen.items():
            result = self._results[real_path]
            if self._agent.obeys_disabled_flag:
                if loaded.plugin:
                    result.warnings.append(
                        f"{result.name} is in the plugin {loaded.plugin}, whose next version will "
                        f"be enabled again. You can disable the plugin in {title}."
                    )
            elif reason := self._why_not_hidden(loaded):
                result.warnings.append(f"{title} may still list {result.name}: {reason}")
            elif not self._switches.off_by_user_in(loaded):
                wanted.append(real_path)
        self._change(plan, wanted, is_hiding=True)

    def unhide(self, plan: Plan) -> None:
        title = self._agent.title
        wanted = []
        for real_path, loaded in self.chosen.items():
            result = self._results[real_path]
            if file := self._switches.off_by_user_in(loaded):
                where = f"{title}, by {file}"
                result.warnings.append(
                    f"{result.name} is switched off in {where}. Change it there."
                )
            switch = self._agent.switch_that_hides(loaded, self._settings)
            if switch and switch.key in self._keys_of_disabled_others:
                reason = "its switch also hides a disabled skill of that name."
                result.warnings.append(f"{title} may still hide {result.name}: {reason}")
            else:
                wanted.append(real_path)
        self._change(plan, wanted, is_hiding=False)

    def _why_not_hidden(self, loaded: Loaded) -> str | None:
        switch = self._agent.switch_that_hides(loaded, self._settings)
        if switch is None:
            return "sks knows no switch there."
        if self._switches.off_by_user_in(loaded):
            return None
        if self._switches.has_switch(loaded) and self._switches.state_of(loaded) == "listed":
            return "a switch in its settings turns it on."
        if switch.key in self._keys_of_enabled_others:
            return "its switch would also hide another skill of that name."
        return None

    def _change(self, plan: Plan, real_paths: list[str], is_hiding: bool) -> None:
        """Set or remove the skills' switches. Settings that can't be changed give a warning."""
        try:
            with plan.all_or_nothing():
                switches = dict(self._switches_for(real_paths))
                changed = _set_or_remove(plan, list(switches.values()), is_hiding)
        except SksError as error:
            verb = "list" if is_hiding else "hide"
            for result in map(self._results.__getitem__, real_paths):
                warning = f"{self._agent.title} may still {verb} {result.name}: {error}"
                result.warnings.append(warning)
            return
        changed_ones = {switch.identity for switch in changed}
        for real_path, switch in switches.items():
            if switch.identity in changed_ones:
                self._results[real_path].changed = True
                self._results[real_path].settings.append(switch.path)

    def _switches_for(self, real_paths: list[str]) -> Iterator[tuple[str, Addition]]:
        for real_path in real_paths:
            loaded = self.chosen[real_path]
            if switch := self._agent.switch_that_hides(loaded, self._settings):
                users_file, *_ = self._agent.settings_files(self._settings)
                if switch.setting.path != users_file:
                    Store(self._project).confined(switch.setting.path)  # it raises for a link out
                yield real_path, Addition.disabling(switch, self._agent, loaded)


def _set_or_remove(plan: Plan, switches: list[Addition], is_hiding: bool) -> list[Addition]:
    """Return those of the switches by which a file changes."""
    if not switches:
        return []
    if is_hiding:
        return agent_settings.change(plan, Edits(add=switches)).added
    additions = agent_settings.load_additions(plan).additions
    recorded = {old.identity for old in additions if old.purpose == "disable"}
    ours = [switch for switch in switches if switch.identity in recorded]
    return agent_settings.change(plan, Edits(drop=ours)).removed


def _views(library: Library, results: dict[str, Switched]) -> Iterator[_InAgent]:
    """Yield the view of each installed agent that has any of the skills."""
    whole = library.with_usual_paths()
    installed = agents.installed()
    if not installed:
        return
    located, config = whole.located(), whole.config()
    for agent in installed:
        view = _InAgent(agent, library.project, located.loaded_by(agent, config), results)
        if view.chosen:
            yield view
