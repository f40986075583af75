"""The skills that a command acts on: those named, and those with a tag."""

from collections.abc import Sequence
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.text import did_you_mean
from sks.library import Library
from sks.library.catalog import count_tags
from sks.skills.skill import Skill


class SkillSelection(NamedTuple):
    references: Sequence[str] = ()
    """Names or paths."""
    tags: Sequence[str] = ()
    """Each tag is a set, so a skill needs only one of them."""

    @property
    def is_one_skill(self) -> bool:
        return len(self.references) == 1 and not self.tags

    def find_skills(self, library: Library) -> list[Skill]:
        """Return each skill once. A name that several skills have is an error."""
        found = [*library.find_each(self.references), *self.find_tagged(library)]
        return list(first_by_key(found, lambda skill: skill.path).values())

    def find_tagged(self, library: Library) -> list[Skill]:
        """Return the skills that have any of the tags. A tag that no skill has is an error."""
        skills = library.skills() if self.tags else []
        for tag in self.tags:
            if not any(skill.has_tags([tag]) for skill in skills):
                hint = did_you_mean(tag, count_tags(skills))
                message = Message("No skill has the tag {tag!r}.{hint}", tag=tag, hint=hint)
                raise SksError(message, "skill_not_found")
        return [skill for skill in skills if skill.has_any_tag(self.tags)]
