"""Shell tab completion.

Shells expand completions, so only plain words are offered, and never a skill's description.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from typer import Context

from sks.base.errors import SksError
from sks.library import Library
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.skills import arguments
    from sks.skills.document import SkillDocument


def complete_skills(context: Context) -> list[str]:
    return _filter_shell_safe_words(skill.name for skill in _list_skills(context))


def complete_tags(context: Context) -> list[str]:
    return _filter_shell_safe_words(tag for skill in _list_skills(context) for tag in skill.tags)


def complete_own_tags(context: Context) -> list[str]:
    document = _read_skill_on_command_line(context)
    return _filter_shell_safe_words(document.skill.tags) if document else []


def complete_agents() -> list[str]:
    from sks.agents import AGENTS

    return _filter_shell_safe_words(agent.name for agent in AGENTS)


def complete_agents_with_hook() -> list[str]:
    from sks.agents import AGENTS

    return _filter_shell_safe_words(agent.name for agent in AGENTS if agent.hook)


def complete_sections(context: Context, incomplete: str) -> list[str]:
    """Headings are hyphenated, which `show` accepts."""
    from sks.skills.document import BUILT_IN_SECTIONS

    document = _read_skill_on_command_line(context)
    titles = [heading.title for heading in document.headings()] if document else []
    words = ["-".join(re.findall(r"\w[\w+#]*", title)).lower() for title in titles]
    matches = [word for word in [*BUILT_IN_SECTIONS, *words] if word.startswith(incomplete.lower())]
    return _filter_shell_safe_words(incomplete + word[len(incomplete) :] for word in matches)


def complete_skill_arguments(context: Context, incomplete: str) -> list[str]:
    """Complete a skill's options, or the choices of the last one. Otherwise shells offer files."""
    words = context.params.get("words") or []
    if "--" in words:  # what follows goes to the script unchecked
        return []
    if incomplete.startswith("-"):
        options = (f"--{argument.name}" for argument in _get_skill_arguments(context))
        return [*_filter_shell_safe_words(options), "--help"]
    if not words:
        return []
    for argument in _get_skill_arguments(context):
        if words[-1].replace("_", "-") == f"--{argument.name}".replace("_", "-"):
            if argument.type == "boolean":
                return ["false", "true"]
            return _filter_shell_safe_words(argument.choices)
    return []


def _get_skill_arguments(context: Context) -> list["arguments.Argument"]:
    from sks.skills import arguments

    document = _read_skill_on_command_line(context)
    return arguments.parse_declared(document.header).arguments if document else []


def _read_skill_on_command_line(context: Context) -> "SkillDocument | None":
    from sks.skills.document import SkillDocument

    # While an option lacks its value, the parser leaves the name in `context.args`.
    name = context.params.get("name") or next(iter(context.args), None)
    try:
        return SkillDocument.read(_open_library(context).get(name)) if name else None
    except (SksError, OSError):
        return None


def _list_skills(context: Context) -> list[Skill]:
    try:
        return _open_library(context).skills(thorough=False)
    except (SksError, OSError):
        return []


def _open_library(context: Context) -> Library:
    before_command = context.find_root().params.get("paths") or []
    after_command = context.params.get("only_paths") or []
    return Library(paths=[*before_command, *after_command] or None)


def _filter_shell_safe_words(words: Iterable[str]) -> list[str]:
    return sorted({word for word in words if re.fullmatch(r"[\w.+/-]+", word)})
