"""Opens a skill in the user's editor."""

from typing import NamedTuple

from sks.base import editor
from sks.library import Library
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Skill


class Edited(NamedTuple):
    name: str
    path: str
    problems: list[Problem]


def edit(library: Library, reference: str, dry_run: bool = False) -> Edited:
    """Open the skill with this name or path in the user's editor, and wait for that to end."""
    skill = library.find_one(reference)
    if dry_run:
        return Edited(skill.name, skill.path, [])
    editor.open_in_editor(skill.path)
    reading = read.read(skill.path, library.config().max_file_size)
    return Edited(skill.name, skill.path, reading.problems)


def edit_in_window(skill: Skill) -> None:
    """Open the skill in an editor that has its own window, and leave that running."""
    editor.open_in_window(skill.path)
