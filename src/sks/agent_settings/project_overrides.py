"""Makes each agent's settings for a project hide the skills that are outside the project's set."""

import os
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache

from sks import agents
from sks.agent_settings import editor, git_exclude
from sks.agent_settings.editor import SettingsEdits
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, AgentSkill
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.base import app_paths, git
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import require_in_project
from sks.base.platforms import is_symlink
from sks.base.text import join_truncated, to_nfc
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
    """Add and remove overrides. No tracked file is changed, except those in `tracked_to_edit`."""
    changes = OverrideChanges()
    locator, config = library.make_skill_locator(), library.config()
    recorded = _list_recorded_overrides(plan, library.project)
    installed = agents.list_installed()
    for agent in agents.AGENTS:
        loaded = locator.find_skills_loaded_by(agent, config) if agent in installed else []
        wanted, problems = _choose_overrides(agent, loaded, library.project, is_off)
        values = {(tuple(one.keys), one.value) for one in wanted}
        own = [one for one in recorded if one.agent == agent.name]
        stale = [one for one in own if (tuple(one.keys), one.value) not in values]
        for path in dict.fromkeys(one.path for one in wanted + stale):
            edits = SettingsEdits(
                add=[one for one in wanted if one.path == path],
                drop=[one for one in stale if one.path == path],
            )
            try:
                with plan.all_or_nothing():
                    _edit_file(plan, agent, path, edits, changes, path in tracked_to_edit)
            except SksError as error:
                changes.warnings.append(
                    Message(
                        "{title}'s settings for this project are unchanged: {error}",
                        title=agent.title,
                        error=error,
                    )
                )
        changes.warnings += [
            Message(
                "{title} still lists {count:,} of the skills that are off here: {reason}",
                title=agent.title,
                count=count,
                reason=reason,
            )
            for reason, count in problems.items()
        ]
    return changes


def _list_recorded_overrides(plan: Plan, project: str) -> list[Addition]:
    """Return those in this project and its other worktrees."""
    to_main = cache(app_paths.to_main_worktree)
    recorded = [
        one for one in editor.load_additions(plan).additions if one.purpose == "project set"
    ]
    return [one for one in recorded if to_main(_get_project_of(one.path)) == to_main(project)]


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


def _edit_file(
    plan: Plan,
    agent: Agent,
    path: str,
    edits: SettingsEdits,
    changes: OverrideChanges,
    may_edit_tracked: bool,
) -> None:
    user_files = map(os.path.realpath, agent.list_settings_files(AgentSettings()))
    real = os.path.realpath(require_in_project(path, _get_project_of(path)))
    if is_symlink(path) or real in user_files:
        message = Message("{path} is shared through a symlink.", path=path)
        raise SksError(message, "invalid_path")
    applied = editor.apply_edits(plan, edits)
    if applied.paths and not may_edit_tracked and _is_tracked(real):
        changes.tracked.append(path)
        message = Message("git tracks {path}. To change it anyway, pass --yes.", path=path)
        raise SksError(message, "confirmation_required")
    if not any(
        one.path == path and one.purpose == "project set"
        for one in editor.load_additions(plan).additions
    ):
        git_exclude.remove(plan, real)
    elif not os.path.lexists(path):
        git_exclude.add(plan, real)
    changes.settings += applied.paths
    if conflicts := [one.skill or "" for one in applied.conflicts if one in edits.add]:
        changes.warnings.append(
            Message(
                "{path} keeps your own setting for {names}.",
                path=path,
                names=join_truncated(conflicts),
            )
        )


def _is_tracked(path: str) -> bool:
    top = app_paths.git_root(os.path.dirname(path))
    return top is not None and to_nfc(path) in git.list_tracked_paths(top)


def _get_project_of(path: str) -> str:
    """For `/project/.claude/settings.local.json`, return `/project`."""
    return os.path.dirname(os.path.dirname(path))
