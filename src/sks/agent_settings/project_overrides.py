"""Makes each agent's settings for a project hide the skills that are outside the project's set."""

import os
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from sks import agents
from sks.agent_settings import editor, git_exclude
from sks.agent_settings.editor import EditResult, SettingsEdits
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, AgentSkill
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.base import app_paths, git
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, require_in_project
from sks.base.text import to_nfc
from sks.changes.plan import Plan
from sks.library import Library
from sks.skills.skill import Skill


@dataclass
class OverrideChanges:
    settings: list[str] = field(default_factory=list)
    """The files that change."""
    warnings: list[Message] = field(default_factory=list)
    """For each agent that may still list some of the skills, the reason."""
    tracked: list[str] = field(default_factory=list)
    """The files that would need a change, but that git tracks."""


def sync_project_overrides(
    plan: Plan,
    library: Library,
    is_off: Callable[[Skill], bool],
    tracked_to_edit: Collection[str] = (),
) -> OverrideChanges:
    """Add and remove overrides. Nothing is added to a tracked file, except `tracked_to_edit`."""
    changes = OverrideChanges()
    locator, config = library.make_skill_locator(), library.config()
    recorded = [
        one for one in editor.load_additions(plan).additions if one.purpose == "project set"
    ]
    main = app_paths.to_main_worktree(library.project)
    recorded = [one for one in recorded if app_paths.to_main_worktree(_get_project_of(one)) == main]
    installed = agents.list_installed()
    for agent in agents.AGENTS:
        loaded = locator.find_skills_loaded_by(agent, config) if agent in installed else []
        wanted, problems = _choose_overrides(agent, loaded, library.project, is_off)
        values = {(tuple(one.keys), one.value) for one in wanted}
        stale = [
            one
            for one in recorded
            if one.agent == agent.name and (tuple(one.keys), one.value) not in values
        ]
        if (
            wanted
            and _needs_consent(wanted, library.project)
            and wanted[0].path not in tracked_to_edit
        ):
            changes.tracked.append(wanted[0].path)
            reason = Message(
                "git tracks {path}. To change it anyway, pass --yes.", path=wanted[0].path
            )
            problems[reason], wanted = len(wanted), []
        try:
            with plan.all_or_nothing():
                applied = _apply(plan, wanted, stale, library.project)
        except SksError as error:
            if stale:
                raise  # or a skill would stay hidden, and sks would no longer know why
            problems[error.message] = len(wanted)
        else:
            changes.settings += applied.paths
            if conflicts := [one for one in applied.conflicts if one in wanted]:
                problems[Message("{path} has your own setting.", path=conflicts[0].path)] = len(
                    conflicts
                )
        changes.warnings += [
            Message(
                "{title} may still list {name}: {reason}",
                title=agent.title,
                name=Message("{count:,} of the skills that are off here", count=count),
                reason=reason,
            )
            for reason, count in problems.items()
        ]
    return changes


def _choose_overrides(
    agent: Agent, loaded: list[AgentSkill], project: str, is_off: Callable[[Skill], bool]
) -> tuple[list[Addition], Counter[Message]]:
    """Return the overrides, and the number of skills that get none for each reason."""
    overrides = AgentOverrides(agent, AgentSettings(project))
    keys_in_use = {
        key for one in loaded if not is_off(one.skill) for key in agent.list_override_keys(one)
    }
    wanted, problems = [], Counter[Message]()
    for one in loaded:
        if not is_off(one.skill) or overrides.find_file_that_turns_off(one):
            continue
        setting = agent.build_project_override(one, project)
        if setting and keys_in_use.isdisjoint(agent.list_override_keys(one)):
            wanted.append(
                Addition.from_setting(setting, agent.name, "project set", skill=one.skill.name)
            )
        elif setting:
            problems[Message("turning it off would also hide another skill with that name.")] += 1
        elif not (one.skill.disabled_by_header and agent.obeys_disabled_flag):
            problems[agent.why_no_project_override] += 1
    return wanted, problems


def _needs_consent(wanted: list[Addition], project: str) -> bool:
    """Return whether the overrides would change a file that git tracks."""
    real = os.path.realpath(wanted[0].path)
    top = app_paths.git_root(os.path.dirname(real))
    if not (top and os.path.exists(real) and to_nfc(real) in git.list_tracked_paths(top)):
        return False
    with suppress(SksError):  # applying them reports that
        return bool(_apply(Plan(), wanted, [], project).paths)
    return False


def _apply(plan: Plan, wanted: list[Addition], stale: list[Addition], project: str) -> EditResult:
    for path in {one.path for one in wanted}:
        main = app_paths.to_main_worktree(project)
        require_in_project(path, project if is_inside(path, project) else main)
    applied = editor.apply_edits(plan, SettingsEdits(add=wanted, drop=stale))
    for path in applied.paths:
        if not plan.exists(path):
            git_exclude.remove(plan, path)
        elif not os.path.lexists(path):
            git_exclude.add(plan, path)
    return applied


def _get_project_of(override: Addition) -> str:
    """For `/project/.claude/settings.local.json`, return `/project`."""
    return os.path.dirname(os.path.dirname(override.path))
