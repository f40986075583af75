"""A skill's text as it is now, whole or by section."""

import re
from typing import Any, NamedTuple

from sks.base.errors import SksError
from sks.base.names import folded
from sks.formats import markdown
from sks.skills.config.schema import MAX_FILE_SIZE
from sks.skills.header import Header
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Skill, is_markdown

BUILT_IN_SECTIONS = ("full", "summary", "instructions")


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
        return cls(skill, reading.header, _unix(reading.text), reading.problems)

    @property
    def is_markdown(self) -> bool:
        return is_markdown(self.skill.path)

    @property
    def body(self) -> str:
        return _unix(self.header.body)

    @property
    def arguments(self) -> dict[str, Any]:
        found = self.header.values.get("args")
        return found if isinstance(found, dict) else {}

    def headings(self) -> list[markdown.Section]:
        return markdown.sections(self.body) if self.is_markdown else []

    def section(self, name: str) -> str:
        """`full`, `summary`, `instructions`, `examples`, or a heading with its subsections."""
        wanted = _plain(name)
        if wanted == "full":
            return self.text
        headings = self.headings()
        if wanted == "summary" and not name.startswith("#"):
            return self._summary(headings)
        lines = self.body.split("\n")
        if found := _matching(headings, wanted):
            return "\n\n".join("\n".join(lines[it.start : it.stop]).strip("\n") for it in found)
        if wanted == "instructions":
            for example in reversed(_matching(headings, "examples")):
                del lines[example.start : example.stop]
            return "\n".join(lines).strip("\n")
        there = ", ".join(
            dict.fromkeys([*BUILT_IN_SECTIONS, *(it.title[:80] for it in headings[:100])])
        )
        message = f"{self.skill.name} has no section {name!r}. It has: {there}."
        raise SksError(message, "section_not_found")

    def _summary(self, headings: list[markdown.Section]) -> str:
        lines = [f"{self.header.name}: {self.header.description}"]
        for label, items in (
            ("Tags", self.header.tags),
            ("Arguments", list(self.arguments)),
            ("Sections", [it.title for it in headings if it.level <= 2][:50]),
        ):
            if items:
                lines.append(f"{label}: {', '.join(items)}")
        return "\n".join(lines)


def first_lines(text: str, limit: int | None) -> tuple[str, int]:
    """The text cut to so many lines, and how many were left out."""
    lines = text.removesuffix("\n").split("\n")
    if limit is None or len(lines) <= limit:
        return text, 0
    return "\n".join(lines[:limit]), len(lines) - limit


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _plain(title: str) -> str:
    return " ".join(re.findall(r"\w[\w+#]*", folded(title))) or title.strip()


def _matching(headings: list[markdown.Section], wanted: str) -> list[markdown.Section]:
    """Headings that are the text; failing that, those that hold it. None is inside another."""
    found = [it for it in headings if _plain(it.title) == wanted]
    if wanted == "examples" or not (found or wanted in ("", "instructions")):
        part = "example" if wanted == "examples" else wanted
        found = [it for it in headings if part in _plain(it.title)]
    outermost: list[markdown.Section] = []
    for section in found:
        if not outermost or section.start >= outermost[-1].stop:
            outermost.append(section)
    return outermost
