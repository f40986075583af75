"""Skills as tool definitions for model APIs, and as a block for a prompt."""

import os
import re
from typing import NamedTuple
from xml.sax.saxutils import escape

from sks.formats.tools import SHAPES, Definition, refused_arguments, too_many, unique_name
from sks.library import Library
from sks.skills import arguments
from sks.skills.document import Document
from sks.skills.skill import SCOPES, Skill, is_markdown

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_HITS_TO_FIND_SCRIPTS_IN = 1000
_FREE_WORDS = {
    "type": "array",
    "items": {"type": "string"},
    "description": "The words for its command line, if it takes any. It declares none.",
}


class ExportedTools(NamedTuple):
    definitions: list[Definition]
    warnings: list[str]
    """A sentence for each thing that was left out, or that an API would refuse."""


def export_tools(
    library: Library, shape: str, query: str = "", limit: int | None = None
) -> ExportedTools:
    """Return the script skills, or the best for a query, as tools in one of the `SHAPES`."""
    scripts = [skill for skill in library.offered() if not is_markdown(skill.path)]
    names = _tool_names(scripts)
    definitions = []
    warnings = []
    for skill in _selected(library, scripts, query, limit, _HITS_TO_FIND_SCRIPTS_IN):
        header = Document.of(skill).header
        declared, flaws = arguments.declared(header)
        schema = arguments.json_schema(declared)
        if not declared and header.values.keys().isdisjoint(["args", "command_template"]):
            schema["properties"] = {"args": _FREE_WORDS}
        definitions.append(SHAPES[shape](names[skill.path], skill.description, schema))
        refused = refused_arguments(schema["properties"])
        warnings += [f"{skill.path}: {cause}" for cause in flaws + refused]
    if excess := too_many(len(definitions)):
        warnings.append(f"{excess} Give a query or --limit.")
    return ExportedTools(definitions, warnings)


def prompt_block(library: Library, query: str = "", limit: int | None = None) -> str:
    """Return the skills, or the best for a query, as an `<available_skills>` block, if any."""
    skills = _selected(library, library.offered(), query, limit)
    if not skills:
        return ""
    lines = ["<available_skills>"]
    for skill in skills:
        lines += [
            "  <skill>",
            _element("name", skill.name),
            _element("description", skill.description),
            _element("location", skill.record()["path"]),
            "  </skill>",
        ]
    return "\n".join([*lines, "</available_skills>"])


def _selected(
    library: Library, candidates: list[Skill], query: str, limit: int | None, least_hits: int = 0
) -> list[Skill]:
    """Return the first candidates or, with a query, the best among `least_hits` hits or more."""
    if not query:
        return candidates[:limit]
    limit = limit or library.config().search_limit
    paths = {skill.path for skill in candidates}
    hits = library.search(query, max(limit, least_hits))
    return [hit.skill for hit in hits if hit.skill.path in paths][:limit]


def _tool_names(skills: list[Skill]) -> dict[str, str]:
    """Return a name for each skill's path. It depends neither on the root nor on the query."""
    names = {}
    taken: set[str] = set()
    for skill in sorted(skills, key=_claim_to_name):
        wanted = skill.tool_name or skill.name
        names[skill.path] = unique_name(wanted, taken, salt=repr(_identity(skill)))
    return names


def _claim_to_name(skill: Skill) -> tuple[object, ...]:
    """Return a key that sorts the nearer scope first, and in it those that state a tool name."""
    return SCOPES.index(skill.scope), not skill.tool_name, _identity(skill)


def _identity(skill: Skill) -> tuple[str, str, str]:
    """Return what tells a skill from others, and is the same on every machine."""
    below_root = skill.path[len(skill.root) :].replace(os.sep, "/")
    return skill.name, below_root, skill.description


def _element(tag: str, text: str) -> str:
    return f"    <{tag}>{escape(_NOT_XML.sub('', text))}</{tag}>"
