"""The picker's keys that change skills. Each returns a message, or None if the user cancels."""

from typing import Any

from textual.app import App

from sks.author import tags
from sks.author.disabling import set_disabled
from sks.author.project_set import enable_locally
from sks.author.remove import remove_selection
from sks.author.selection import SkillSelection
from sks.base.text import join_truncated, pluralize
from sks.changes.consent import Consent, approve_only
from sks.changes.execute import execute, preview_question
from sks.library import Library
from sks.skills.skill import Skill
from sks.skills.tagging import normalize_tag
from sks.tui import dialogs


async def toggle_disabled(library: Library, skills: list[Skill]) -> str:
    """Enable the skills if all are disabled, and otherwise disable them."""
    should_disable = not all(skill.disabled for skill in skills)
    warnings = []
    if not should_disable and (local := [skill for skill in skills if skill.off_in_project]):
        enable_locally(library, Consent(), _select(local))
    if everywhere := [
        one for one in skills if should_disable or one.disabled_by_header or one.off_in_all_agents
    ]:
        results = execute(Consent(), set_disabled, library, _select(everywhere), should_disable)
        warnings = [warning for result in results for warning in result.warnings]
    return " ".join(warnings) or f"{'Disabled' if should_disable else 'Enabled'} {_name(skills)}."


async def edit_tags(app: App[Any], library: Library, skills: list[Skill]) -> str | None:
    """For several skills, edit the tags that they share. Each keeps its other tags."""
    shared = [tag for tag in skills[0].tags if all(skill.has_tags([tag]) for skill in skills)]
    prompt = f"Tags of {_name(skills)}, separated by commas"
    answer = await app.push_screen_wait(dialogs.InputDialog(prompt, ", ".join(shared)))
    if answer is None:
        return None
    wanted = tags.parse_tags(answer, shared)
    if len(skills) == 1:
        execute(Consent(), tags.replace_tags, library, skills[0], wanted)
    else:
        removed = [tag for tag in shared if normalize_tag(tag) not in map(normalize_tag, wanted)]
        execute(Consent(), tags.edit_tags, library, _select(skills).references, wanted, removed)
    return f"Tagged {_name(skills)}."


async def remove(app: App[Any], library: Library, skills: list[Skill]) -> str | None:
    question = preview_question(remove_selection, library, _select(skills))
    names = f" {join_truncated([skill.name for skill in skills])}" if len(skills) > 1 else ""
    if not await app.push_screen_wait(dialogs.ConfirmDialog(question.text + names)):
        return None
    result = execute(
        Consent(approve_only([question.key])), remove_selection, library, _select(skills)
    )
    return f"Moved to the trash. To undo, run `sks restore {result.batch or skills[0].name}`."


def _select(skills: list[Skill]) -> SkillSelection:
    return SkillSelection([skill.path for skill in skills])


def _name(skills: list[Skill]) -> str:
    return skills[0].name if len(skills) == 1 else pluralize(len(skills), "skill")
