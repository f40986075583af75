"""`sks edit`: opens a skill in the user's editor."""

from typing import NamedTuple

from sks.base import editor
from sks.library import Library
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Skill


class EditedSkill(NamedTuple):
    name: str
    path: str
    problems: list[Problem]


def edit_skill(library: Library, reference: str, dry_run: bool = False) -> EditedSkill:
    """Open a skill in the editor, wait for it to exit, and report any header problems."""
    skill = library.find_one(reference)
    if dry_run:
        return EditedSkill(skill.name, skill.path, [])
    editor.open_in_editor(skill.path)
    reading = read.read_skill_file(skill.path, library.config().max_file_size)
    return EditedSkill(skill.name, skill.path, reading.problems)


def edit_in_gui_editor(skill: Skill) -> None:
    editor.open_in_gui_editor(skill.path)
