"""Disables and enables skills, in their headers and in the agents that don't read that flag."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sks import agents
from sks.agents.agent import Agent, Loaded
from sks.agents.settings import AgentSettings
from sks.base.errors import SksError
from sks.library import Library
from sks.operations.author import marks
from sks.operations.connect import ledger
from sks.skills import additions
from sks.skills.additions import Addition
from sks.skills.skill import Skill
from sks.skills.switches import Switches
from sks.storage import writing
from sks.storage.shelf import Shelf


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

    def record(self) -> dict[str, object]:
        return dict(vars(self))


def switch(
    library: Library, references: Sequence[str], disabled: bool, dry_run: bool = False
) -> list[Switched]:
    """Disable or enable the skills with these names or paths. A wrong name changes none."""
    return set_disabled(library, list(map(library.only, references)), disabled, dry_run)


def set_disabled(
    library: Library, skills: list[Skill], disabled: bool, dry_run: bool = False
) -> list[Switched]:
    """Disable or enable these skills, and return what became of each."""
    distinct = {os.path.realpath(skill.path): skill for skill in skills}
    results = {}
    for real_path, skill in distinct.items():
        changed = marks.set_disabled(library, skill, disabled, dry_run=True)  # it may refuse
        results[real_path] = Switched(skill.name, skill.path, disabled, changed)
    views = list(_views(library, results))
    if not dry_run:
        for skill in distinct.values():
            marks.set_disabled(library, skill, disabled)
    for view in views:
        if disabled:
            view.hide(dry_run)
        else:
            view.unhide(dry_run)
    if not disabled:
        for result in results.values():
            result.disabled = _is_off_everywhere(result, views)
    return list(results.values())


class _View:
    """The chosen skills as one agent has them."""

    def __init__(
        self, agent: Agent, project: str, loaded: list[Loaded], results: dict[str, Switched]
    ) -> None:
        self.agent = agent
        self._settings = AgentSettings(project)
        self.switches = Switches(agent, self._settings)
        self.chosen: list[tuple[Loaded, Switched]] = []
        self.off_by_user: dict[str, str | None] = {}
        """For each chosen skill's path, the file in which the user has switched it off, if any."""
        self._project = project
        self._keys_of_others: set[str] = set()
        for one in loaded:
            if result := results.get(os.path.realpath(one.path)):
                self.chosen.append((one, result))
                self.off_by_user[result.path] = self.switches.off_by_user_in(one)
            elif not one.skill.disabled_by_header:
                self._keys_of_others.update(agent.switch_keys(one))

    def hide(self, dry_run: bool) -> None:
        if self.agent.obeys_disabled_flag:
            self._warn_of_plugins()
            return
        wanted = []
        for loaded, result in self.chosen:
            if reason := self._why_not_hidden(loaded):
                result.warnings.append(f"{self.agent.title} may still list {result.name}: {reason}")
            elif not self.switches.off_by_user_in(loaded):
                wanted.append((loaded, result))
        self._change(wanted, is_hiding=True, dry_run=dry_run)

    def unhide(self, dry_run: bool) -> None:
        for loaded, result in self.chosen:
            if file := self.switches.off_by_user_in(loaded):
                where = f"{self.agent.title}, by {file}"
                result.warnings.append(
                    f"{result.name} is switched off in {where}. Change it there."
                )
        self._change(self.chosen, is_hiding=False, dry_run=dry_run)

    def _warn_of_plugins(self) -> None:
        for loaded, result in self.chosen:
            if loaded.plugin:
                result.warnings.append(
                    f"{result.name} is in the plugin {loaded.plugin}, whose next version will "
                    f"be enabled again. You can disable the plugin in {self.agent.title}."
                )

    def _why_not_hidden(self, loaded: Loaded) -> str | None:
        switch = self.agent.switch_that_hides(loaded, self._settings)
        if switch is None:
            return "sks knows no switch there."
        if self.switches.off_by_user_in(loaded):
            return None
        if self.switches.has_switch(loaded) and self.switches.state_of(loaded) == "listed":
            return "a switch in its settings turns it on."
        if switch.key in self._keys_of_others:
            return "its switch would also hide another skill of that name."
        return None

    def _switches_of(
        self, chosen: list[tuple[Loaded, Switched]]
    ) -> Iterator[tuple[Addition, Switched]]:
        for loaded, result in chosen:
            if switch := self.agent.switch_that_hides(loaded, self._settings):
                users_file, *_ = self.agent.settings_files(self._settings)
                if switch.setting.path != users_file:
                    Shelf(self._project).confined(switch.setting.path)  # it raises for a link out
                name = loaded.skill.name
                yield Addition.of(switch.setting, self.agent.name, "disable", skill=name), result

    def _change(
        self, chosen: list[tuple[Loaded, Switched]], is_hiding: bool, dry_run: bool
    ) -> None:
        try:
            switches = list(self._switches_of(chosen))
            changed = _apply([switch for switch, _ in switches], is_hiding, dry_run)
        except SksError as error:
            verb = "list" if is_hiding else "hide"
            for _, result in chosen:
                result.warnings.append(
                    f"{self.agent.title} may still {verb} {result.name}: {error}"
                )
            return
        changed_places = {switch.place for switch in changed}
        for switch, result in switches:
            if switch.place in changed_places:
                result.changed = True
                result.settings.append(switch.path)


def _apply(switches: list[Addition], is_hiding: bool, dry_run: bool) -> list[Addition]:
    """Set or remove the switches, and return those by which a file changed."""
    if switches and not is_hiding:
        recorded = {old.place for old in additions.load().additions if old.purpose == "disable"}
        switches = [switch for switch in switches if switch.place in recorded]
    if not switches:
        return []
    with writing.exclusively(dry_run):
        if is_hiding:
            return ledger.change(add=switches, dry_run=dry_run).added
        return ledger.change(drop=switches, dry_run=dry_run).removed


def _views(library: Library, results: dict[str, Switched]) -> Iterator[_View]:
    """Yield the view of each installed agent that has any of the skills."""
    # An agent loads the skills in its own folders, whichever ones this library is narrowed to.
    whole = Library(library.start, paths=[]) if library.paths else library
    installed = agents.installed()
    if not installed:
        return
    located, config = whole.located(), whole.config()
    for agent in installed:
        view = _View(agent, library.project, located.loaded_by(agent, config), results)
        if view.chosen:
            yield view


def _is_off_everywhere(result: Switched, views: list[_View]) -> bool:
    """Tell whether the user's own switches hide the skill in every agent that has it."""
    files = [view.off_by_user[result.path] for view in views if result.path in view.off_by_user]
    return bool(files) and all(files)
