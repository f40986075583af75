"""`enable --local` and `disable --local`: choose this project's skills, without editing any."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from sks.agent_settings.project_overrides import sync_project_overrides
from sks.author.selection import SkillSelection
from sks.base import app_paths
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute, recover_if_needed
from sks.changes.plan import Plan
from sks.config import project_sets
from sks.config.project_sets import ProjectSet, ProjectSetsFile
from sks.library import Library, lookup
from sks.skills.skill import Skill


class LocalState(NamedTuple):
    name: str
    path: str
    disabled: bool
    changed: bool


class ProjectSetResult(NamedTuple):
    project: str
    skills: list[LocalState]
    """The chosen skills, and any others that changed."""
    enabled: int
    disabled: int
    settings: list[str]
    warnings: list[Message]

    @property
    def summary(self) -> Message:
        skills = pluralize(self.enabled, "skill")
        return Message(
            "This project has {skills} on, and {count:,} off.", skills=skills, count=self.disabled
        )


class ProjectSetStatus(NamedTuple):
    tags: list[str] | None
    disabled: int
    """The number of skills that are off in this project."""
    pending: list[str]
    """The skills that running `--only` again would turn on or off."""
    due: bool
    """Whether running it again would change those, or an agent's settings."""


def disable_locally(library: Library, consent: Consent, chosen: SkillSelection) -> ProjectSetResult:
    skills = _find_all_copies(library, chosen)
    own, others = _split_names_by_owner(skills)

    def change(old: ProjectSet) -> dict[str, object]:
        return {
            "disabled": sorted(others.union(old.disabled)),
            "disabled_own": sorted(own.union(old.disabled_own)),
            "enabled": sorted(set(old.enabled) - others),
        }

    return _change_set(library, consent, lambda old: old.model_copy(update=change(old)), skills)


def enable_locally(library: Library, consent: Consent, chosen: SkillSelection) -> ProjectSetResult:
    skills = _find_all_copies(library, chosen)
    own, others = _split_names_by_owner(skills)

    def change(old: ProjectSet) -> dict[str, object]:
        return {
            "disabled": sorted(set(old.disabled) - others),
            "disabled_own": sorted(set(old.disabled_own) - own),
            "enabled": [] if old.tags is None else sorted(others.union(old.enabled)),
            "excluded": sorted(set(old.excluded) - others),
        }

    return _change_set(library, consent, lambda old: old.model_copy(update=change(old)), skills)


def enable_only(library: Library, consent: Consent, chosen: SkillSelection) -> ProjectSetResult:
    """Leave only the chosen skills and the project's own. Choosing none repeats the last choice."""
    skills = _find_all_copies(library, chosen)
    _, named = _split_names_by_owner(_find_all_copies(library, chosen._replace(tags=())))

    def change(old: ProjectSet) -> ProjectSet:
        new = ProjectSet(tags=list(chosen.tags), enabled=sorted(named)) if skills else old
        if new.tags is None:
            raise UsageError(
                Message("This project has no set yet. Name some skills, or give --tag.")
            )
        return new.model_copy(update={"excluded": new.list_outside_set(library.skills())})

    return _change_set(library, consent, change, skills)


def enable_all(library: Library, consent: Consent) -> ProjectSetResult:
    return _change_set(library, consent, lambda old: ProjectSet(), [])


def get_set_status(library: Library) -> ProjectSetStatus | None:
    """Return None if no skill is turned off for this project."""
    try:
        current = None if library.paths else project_sets.load(library.project)
    except SksError:
        return None  # the scan reports the damage
    if current is None:
        return None
    skills = library.skills()
    repeated = current.model_copy(update={"excluded": current.list_outside_set(skills)})
    is_off = repeated.make_matcher()
    pending = sorted({skill.name for skill in skills if is_off(skill) != skill.off_in_project})
    is_due = bool(pending)
    if current.tags is not None and not is_due:
        with suppress(SksError):
            is_due = bool(sync_project_overrides(Plan(), library, is_off).settings)
    off = {skill.name for skill in skills if skill.off_in_project}
    return ProjectSetStatus(current.tags, len(off), pending, is_due)


def _find_all_copies(library: Library, chosen: SkillSelection) -> list[Skill]:
    """A name means every skill that has it, since agents turn skills off by name."""
    if library.paths:
        raise UsageError(Message("--local can't be used with --path or SKS_PATHS."))
    skills = library.skills()
    named = [lookup.find_by_name_or_path(library, skills, one) for one in chosen.references]
    return [*chain(*named), *chosen.find_tagged(library)]


def _split_names_by_owner(skills: list[Skill]) -> tuple[set[str], set[str]]:
    """Return the names of the project's skills, and those of the others."""
    own = {skill.name for skill in skills if skill.scope == "project"}
    return own, {skill.name for skill in skills if skill.scope != "project"}


def _change_set(
    library: Library,
    consent: Consent,
    change: Callable[[ProjectSet], ProjectSet],
    chosen: list[Skill],
) -> ProjectSetResult:
    """Ask about each tracked settings file first. Without consent, only that file is skipped."""
    if library.project == os.path.realpath(app_paths.home()):
        raise UsageError(Message("The home folder is not a project. Run this in one."))
    recover_if_needed(consent)
    is_off = change(project_sets.load(library.project) or ProjectSet()).make_matcher()
    agreed = [
        path
        for path in sync_project_overrides(Plan(), library, is_off).tracked
        if consent.agrees_to(
            Question(
                Message(
                    "git tracks {path}, so your team may get this change. Change it?", path=path
                )
            )
        )
    ]
    return execute(consent, _plan_change, library, change, chosen, agreed)


def _plan_change(
    plan: Plan,
    library: Library,
    change: Callable[[ProjectSet], ProjectSet],
    chosen: list[Skill],
    tracked_to_edit: list[str],
) -> ProjectSetResult:
    stored = plan.load(app_paths.project_sets_file(), ProjectSetsFile)
    key = app_paths.to_main_worktree(library.project)
    new = change(stored.projects.pop(key, ProjectSet()))
    if new != ProjectSet():
        stored.projects[key] = new
    plan.save(app_paths.project_sets_file(), stored)
    is_off = new.make_matcher()
    overrides = sync_project_overrides(plan, library, is_off, tracked_to_edit)

    chosen_paths = {skill.path for skill in chosen}
    states, warnings = [], []
    enabled, disabled = set[str](), set[str]()
    for skill in library.skills():
        is_off_everywhere = skill.disabled_by_header or skill.off_in_all_agents
        is_disabled = is_off(skill) or is_off_everywhere
        (disabled if is_disabled else enabled).add(skill.name)
        changed = is_disabled != skill.disabled
        if changed or skill.path in chosen_paths:
            states.append(LocalState(skill.name, skill.path, is_disabled, changed))
        if skill.path in chosen_paths and is_off_everywhere and not is_off(skill):
            warnings.append(
                Message("{name} is disabled. To use it, run `sks enable {name}`.", name=skill.name)
            )
    warnings = list(dict.fromkeys(warnings + overrides.warnings))
    return ProjectSetResult(
        library.project, states, len(enabled), len(disabled - enabled), overrides.settings, warnings
    )
