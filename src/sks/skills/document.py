"""A skill's current text, read from disk, whole or by section."""

import re
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import fold_case
from sks.base.textfile import normalize_newlines
from sks.formats import markdown
from sks.skills import arguments
from sks.skills.header import Header
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import MAX_FILE_SIZE, Skill, is_markdown

BUILT_IN_SECTIONS = ("full", "summary", "instructions")
_MAX_TITLES = 50


class SkillDocument(NamedTuple):
    skill: Skill
    header: Header
    text: str
    problems: list[Problem]

    @classmethod
    def read(cls, skill: Skill) -> "SkillDocument":
        reading = read.read_skill_file(skill.path, MAX_FILE_SIZE)
        if reading.header is None:
            cause = (
                reading.problems[0].cause
                if reading.problems
                else Message("It no longer has a header.")
            )
            raise SksError(
                Message("{path}: {cause}", path=skill.path, cause=cause), "skill_not_found"
            )
        return cls(skill, reading.header, normalize_newlines(reading.text), reading.problems)

    @property
    def is_markdown(self) -> bool:
        return is_markdown(self.skill.path)

    @property
    def body(self) -> str:
        return normalize_newlines(self.header.body)

    def headings(self) -> list[markdown.Section]:
        return markdown.find_sections(self.body) if self.is_markdown else []

    def list_main_titles(self) -> list[str]:
        """Return the titles of the first two levels of headings."""
        return [heading.title for heading in self.headings() if heading.level <= 2][:_MAX_TITLES]

    def section(self, name: str) -> str:
        """Return `full`, `summary`, `instructions`, `examples`, or the text under a heading."""
        wanted = _normalize_title(name)
        if wanted == "full":
            return self.text
        if wanted == "summary" and not name.startswith("#"):
            return self._build_summary()
        headings = self.headings()
        lines = self.body.split("\n")
        if matches := _find_headings(headings, wanted):
            texts = ["\n".join(lines[match.start : match.stop]).strip("\n") for match in matches]
            return "\n\n".join(texts)
        if wanted == "instructions":
            for example in reversed(_find_headings(headings, "examples")):
                del lines[example.start : example.stop]
            return "\n".join(lines).strip("\n")
        titles = [heading.title[:80] for heading in headings[: 2 * _MAX_TITLES]]
        choices = ", ".join(dict.fromkeys([*BUILT_IN_SECTIONS, *titles]))
        message = Message(
            "{name} has no section {section!r}. It has: {choices}.",
            name=self.skill.name,
            section=name,
            choices=choices,
        )
        raise SksError(message, "section_not_found")

    def _build_summary(self) -> str:
        declared, _ = arguments.parse_declared(self.header)
        lists = {
            "Tags": self.header.tags,
            "Arguments": [argument.name for argument in declared],
            "Sections": self.list_main_titles(),
        }
        lines = [f"{label}: {', '.join(items)}" for label, items in lists.items() if items]
        return "\n".join([f"{self.header.name}: {self.header.description}", *lines])


def _normalize_title(title: str) -> str:
    """Keep only the words, so that case and punctuation don't matter."""
    return " ".join(re.findall(r"\w[\w+#]*", fold_case(title))) or title.strip()


def _find_headings(headings: list[markdown.Section], wanted: str) -> list[markdown.Section]:
    """Return the headings equal to `wanted`, or else those that contain it."""
    if wanted == "examples":
        return _drop_nested(
            [heading for heading in headings if "example" in _normalize_title(heading.title)]
        )
    matches = [heading for heading in headings if _normalize_title(heading.title) == wanted]
    if not matches and wanted not in ("", "instructions"):
        matches = [heading for heading in headings if wanted in _normalize_title(heading.title)]
    return _drop_nested(matches)


def _drop_nested(sections: list[markdown.Section]) -> list[markdown.Section]:
    outermost: list[markdown.Section] = []
    for section in sections:
        if not outermost or section.start >= outermost[-1].stop:
            outermost.append(section)
    return outermost
