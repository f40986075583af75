"""A skill's text as it is now, whole or by section."""

import re
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.text import folded
from sks.base.textfile import with_unix_line_ends
from sks.formats import markdown
from sks.skills import arguments
from sks.skills.header import Header
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import MAX_FILE_SIZE, Skill, is_markdown

BUILT_IN_SECTIONS = ("full", "summary", "instructions")
_MAX_TITLES = 50


class Document(NamedTuple):
    skill: Skill
    header: Header
    text: str
    problems: list[Problem]

    @classmethod
    def of(cls, skill: Skill) -> "Document":
        reading = read.read(skill.path, MAX_FILE_SIZE)
        if reading.header is None:
            cause = reading.problems[0].cause if reading.problems else "It has no header any more."
            raise SksError(f"{skill.path}: {cause}", "skill_not_found")
        return cls(skill, reading.header, with_unix_line_ends(reading.text), reading.problems)

    @property
    def is_markdown(self) -> bool:
        return is_markdown(self.skill.path)

    @property
    def body(self) -> str:
        return with_unix_line_ends(self.header.body)

    def headings(self) -> list[markdown.Section]:
        return markdown.sections(self.body) if self.is_markdown else []

    def main_titles(self) -> list[str]:
        """Return the titles of the first two levels of headings."""
        return [heading.title for heading in self.headings() if heading.level <= 2][:_MAX_TITLES]

    def section(self, name: str) -> str:
        """Return `full`, `summary`, `instructions`, `examples`, or the text under a heading."""
        wanted = _plain(name)
        if wanted == "full":
            return self.text
        if wanted == "summary" and not name.startswith("#"):
            return self._summary()
        headings = self.headings()
        lines = self.body.split("\n")
        if matches := _matching(headings, wanted):
            texts = ["\n".join(lines[match.start : match.stop]).strip("\n") for match in matches]
            return "\n\n".join(texts)
        if wanted == "instructions":
            for example in reversed(_matching(headings, "examples")):
                del lines[example.start : example.stop]
            return "\n".join(lines).strip("\n")
        titles = [heading.title[:80] for heading in headings[: 2 * _MAX_TITLES]]
        choices = ", ".join(dict.fromkeys([*BUILT_IN_SECTIONS, *titles]))
        message = f"{self.skill.name} has no section {name!r}. It has: {choices}."
        raise SksError(message, "section_not_found")

    def _summary(self) -> str:
        declared, _ = arguments.declared(self.header)
        lists = {
            "Tags": self.header.tags,
            "Arguments": [argument.name for argument in declared],
            "Sections": self.main_titles(),
        }
        lines = [f"{label}: {', '.join(items)}" for label, items in lists.items() if items]
        return "\n".join([f"{self.header.name}: {self.header.description}", *lines])


def _plain(title: str) -> str:
    """Return a title's words alone, so that case and punctuation make no difference."""
    return " ".join(re.findall(r"\w[\w+#]*", folded(title))) or title.strip()


def _matching(headings: list[markdown.Section], wanted: str) -> list[markdown.Section]:
    """Return the headings that are this text or, failing that, those that hold it."""
    if wanted == "examples":
        return _outermost([heading for heading in headings if "example" in _plain(heading.title)])
    matches = [heading for heading in headings if _plain(heading.title) == wanted]
    if not matches and wanted not in ("", "instructions"):
        matches = [heading for heading in headings if wanted in _plain(heading.title)]
    return _outermost(matches)


def _outermost(sections: list[markdown.Section]) -> list[markdown.Section]:
    outermost: list[markdown.Section] = []
    for section in sections:
        if not outermost or section.start >= outermost[-1].stop:
            outermost.append(section)
    return outermost
