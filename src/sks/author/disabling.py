"""`sks disable` and `enable`: sets the header flag, plus overrides in agents that ignore it."""

import os

from sks.agent_settings.toggles import ToggleResult, make_agent_toggles
from sks.author.main_file import read_main_file, save_main_files
from sks.author.selection import SkillSelection
from sks.base.message import Message
from sks.changes.plan import Plan
from sks.install.state import linked_skills
from sks.install.state.lockfile import HeaderChanges
from sks.library import Library
from sks.skills.header import edit
from sks.skills.skill import Skill


def set_disabled(
    plan: Plan, library: Library, chosen: SkillSelection, disabled: bool
) -> list[ToggleResult]:
    """Disable or enable skills in every project."""
    skills = {os.path.realpath(skill.path): skill for skill in chosen.find_skills(library)}
    contents: dict[Skill, bytes] = {}
    results = {}
    for real_path, skill in skills.items():
        old = read_main_file(plan, skill)
        contents[skill] = edit.set_disabled(old, skill.path, disabled)
        results[real_path] = ToggleResult(skill.name, skill.path, disabled, contents[skill] != old)

    def record_change(_skill: Skill, changes: HeaderChanges) -> None:
        # Undoing an earlier change returns to whatever the source says.
        changes.disabled = disabled if changes.disabled in (None, disabled) else None

    save_main_files(plan, library, contents, record_change)
    linked_skills.set_disabled(plan, skills.values(), disabled)
    toggles = list(make_agent_toggles(library, results))
    for toggle in toggles:
        if disabled:
            toggle.hide(plan)
        else:
            toggle.unhide(plan)
    for real_path, skill in skills.items():
        result = results[real_path]
        # The index may count it as off only because of the override that was just removed.
        if skill.off_in_all_agents and all(toggle.is_off_by_user(real_path) for toggle in toggles):
            result.disabled = True
        if skill.off_in_project and not disabled:
            result.disabled = True
            result.warnings.append(
                Message(
                    "{name} is turned off in this project. To turn it on, run `sks enable {name} "
                    "--local`.",
                    name=skill.name,
                )
            )
    return list(results.values())
