"""Skills as tool definitions for model APIs, and as a block for a prompt."""

import os
import re
from xml.sax.saxutils import escape

from sks.formats.tool_names import unique_name
from sks.formats.tool_shapes import SHAPES, Definition
from sks.library import Library
from sks.library.catalog import served
from sks.skills import arguments
from sks.skills.document import Document
from sks.skills.skill import SCOPES, Skill, is_markdown

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def is_script(skill: Skill) -> bool:
    return not is_markdown(skill.path)


def select(library: Library, query: str, limit: int | None, scripts_only: bool) -> list[Skill]:
    skills = [it for it in served(library.skills()) if is_script(it) or not scripts_only]
    if not query:
        return skills[:limit]
    limit = limit or library.config().search_limit
    paths = {skill.path for skill in skills}
    hits = library.search(query, max(limit, 1000) if scripts_only else limit)
    return [hit.skill for hit in hits if hit.skill.path in paths][:limit]


def tools(library: Library, skills: list[Skill], shape: str) -> list[Definition]:
    names = tool_names([it for it in served(library.skills()) if is_script(it)])
    return [
        SHAPES[shape](
            {"name": names[skill.path], "description": skill.description},
            arguments.json_schema(arguments.declared(Document.of(skill).header)[0]),
        )
        for skill in skills
    ]


def tool_names(skills: list[Skill]) -> dict[str, str]:
    """By path. Nothing in a name depends on where the skill's root is, or on the query."""

    def portable(skill: Skill) -> tuple[int, str, str, str]:
        relative = skill.path[len(skill.root) :].replace(os.sep, "/")
        return SCOPES.index(skill.scope), skill.name, relative, skill.description

    names: dict[str, str] = {}
    taken: set[str] = set()
    for skill in sorted(skills, key=lambda it: (portable(it)[0], not it.tool_name, portable(it))):
        names[skill.path] = unique_name(
            skill.tool_name or skill.name, taken, repr(portable(skill)[1:])
        )
    return names


def prompt(skills: list[Skill]) -> str:
    """The `<available_skills>` block, or nothing if there are none."""
    lines = ["<available_skills>"]
    for skill in skills:
        fields = {
            "name": skill.name,
            "description": skill.description,
            "location": skill.record()["path"],
        }
        elements = (
            f"    <{tag}>{escape(_NOT_XML.sub('', it))}</{tag}>" for tag, it in fields.items()
        )
        lines += ["  <skill>", *elements, "  </skill>"]
    return "\n".join([*lines, "</available_skills>"]) if skills else ""
