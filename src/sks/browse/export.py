"""`sks export`: skills as tool definitions for model APIs, or as a block for a prompt."""

import os
import re
from typing import NamedTuple
from xml.sax.saxutils import escape

from sks.agent_view.agent_library import AgentLibrary
from sks.formats.tools import (
    TOOL_FORMATS,
    Definition,
    check_argument_names,
    check_tool_count,
    reserve_tool_name,
)
from sks.skills import arguments
from sks.skills.document import SkillDocument
from sks.skills.skill import SCOPES, Skill, is_markdown

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_HITS_TO_FIND_SCRIPTS_IN = 1000
_UNDECLARED_ARGS = {
    "type": "array",
    "items": {"type": "string"},
    "description": "Its command-line arguments, if it takes any. It declares none.",
}


class ExportedTools(NamedTuple):
    definitions: list[Definition]
    warnings: list[str]
    """A warning for each thing that was skipped, or that an API would reject."""


def export_tools(
    library: AgentLibrary, shape: str, query: str = "", limit: int | None = None
) -> ExportedTools:
    """Export the script skills, or the best for a query. `shape` is a key of `TOOL_FORMATS`."""
    scripts = [skill for skill in library.list_offered_skills() if not is_markdown(skill.path)]
    names = _assign_tool_names(scripts)
    definitions = []
    warnings = []
    for skill in _select_skills(library, scripts, query, limit, _HITS_TO_FIND_SCRIPTS_IN):
        header = SkillDocument.read(skill).header
        declared, errors = arguments.parse_declared(header)
        schema = arguments.to_json_schema(declared)
        if not declared and header.values.keys().isdisjoint(["args", "command_template"]):
            schema["properties"] = {"args": _UNDECLARED_ARGS}
        definitions.append(TOOL_FORMATS[shape](names[skill.path], skill.description, schema))
        refused = check_argument_names(schema["properties"])
        warnings += [f"{skill.path}: {cause}" for cause in errors + refused]
    if excess := check_tool_count(len(definitions)):
        warnings.append(f"{excess} Give a query or --limit.")
    return ExportedTools(definitions, warnings)


def format_prompt_block(library: AgentLibrary, query: str = "", limit: int | None = None) -> str:
    """Format the skills, or the best for a query, as an `<available_skills>` block."""
    skills = _select_skills(library, library.list_offered_skills(), query, limit)
    if not skills:
        return ""
    lines = ["<available_skills>"]
    for skill in skills:
        lines += [
            "  <skill>",
            _format_xml_element("name", skill.name),
            _format_xml_element("description", skill.description),
            _format_xml_element("location", skill.record()["path"]),
            "  </skill>",
        ]
    return "\n".join([*lines, "</available_skills>"])


def _select_skills(
    library: AgentLibrary, candidates: list[Skill], query: str, limit: int | None, min_hits: int = 0
) -> list[Skill]:
    """Return the first candidates or, with a query, the best among at least `min_hits` hits."""
    if not query:
        return candidates[:limit]
    limit = limit or library.config().search_limit
    paths = {skill.path for skill in candidates}
    hits = library.search(query, max(limit, min_hits))
    return [hit.skill for hit in hits if hit.skill.path in paths][:limit]


def _assign_tool_names(skills: list[Skill]) -> dict[str, str]:
    """Map each skill's path to a tool name that depends on neither its root nor the query."""
    names = {}
    taken: set[str] = set()
    for skill in sorted(skills, key=_naming_sort_key):
        wanted = skill.tool_name or skill.name
        names[skill.path] = reserve_tool_name(wanted, taken, salt=repr(_make_portable_key(skill)))
    return names


def _naming_sort_key(skill: Skill) -> tuple[object, ...]:
    """Higher-priority scopes choose first, and then skills with an explicit `tool_name`."""
    return SCOPES.index(skill.scope), not skill.tool_name, _make_portable_key(skill)


def _make_portable_key(skill: Skill) -> tuple[str, str, str]:
    """Return a key that identifies the skill, and is the same on every machine."""
    below_root = skill.path[len(skill.root) :].replace(os.sep, "/")
    return skill.name, below_root, skill.description


def _format_xml_element(tag: str, text: str) -> str:
    return f"    <{tag}>{escape(_NOT_XML.sub('', text))}</{tag}>"
