"""Gives the model access to skills: the menu, and the tools that search and load them."""

import asyncio
from collections.abc import Callable

from sks.agent_view import menu
from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.view import ANY_AGENT
from sks.base.iterables import first_by_key
from sks.base.text import quote_for_model
from sks.library import Library
from sks.run.captured import resolve_for_model
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill
from sks.usage.attribution import count_loads

MAX_SKILL_CHARACTERS = 100_000
_HITS = 8
_DESCRIPTION_CHARACTERS = 400
_MAX_QUERY = 16_000
_ACCESS_PHRASES = menu.AccessPhrases(
    "the load_skill tool", "the search_skills tool", "the tool that loading it adds"
)


class SkillTools:
    """`load_skill` and `search_skills` are tools, and their docstrings are sent to the model."""

    def __init__(self, library: Library, on_load: Callable[[SkillDocument], None]) -> None:
        self._library = AgentLibrary(ANY_AGENT, library.start, library.paths)
        self._on_load = on_load

    def menu(self) -> str:
        """Return the names of the skills that a model may load, or "" if there are none."""
        config, locator = self._library.config(), self._library.make_skill_locator()
        winners = first_by_key(self._library.list_offered_skills(), lambda skill: skill.name)
        skills = list(winners.values())

        def prioritized() -> list[Skill]:
            return menu.prioritize(skills, count_loads(config, locator))

        return menu.build_menu(skills, [], _ACCESS_PHRASES, config.menu_tokens, prioritized).text

    async def load_skill(self, name: str) -> str:
        """Get a skill's instructions, and its scripts as tools. Load one that fits the task."""
        document = await asyncio.to_thread(resolve_for_model, self._library, name)
        self._on_load(document)
        return format_skill_instructions(document)

    def search_skills(self, query: str) -> str:
        """Find skills for a task, and read their descriptions.

        Put several short phrasings in one query, with commas: the technical name of the job, likely
        tools, and the general kind of work.
        """
        skills = [hit.skill for hit in self._library.search(query[:_MAX_QUERY], _HITS)]
        lines = []
        for skill in skills:
            description = quote_for_model(skill.description, _DESCRIPTION_CHARACTERS)
            lines.append(f"{quote_for_model(skill.name)}: {description}")
        return "\n".join(lines) or "No skill matches. Try other words, or go on without one."


def format_skill_instructions(document: SkillDocument) -> str:
    """Return the text that tells the model to follow a skill."""
    skill = document.skill
    lines = [f"Follow the skill {skill.name}, from {skill.path}: {skill.description}"]
    if skill.folder:
        lines.append(format_folder_instructions(skill.folder))
    text = document.body if document.is_markdown else document.text
    lines += ["", text[:MAX_SKILL_CHARACTERS].strip()]
    if len(text) > MAX_SKILL_CHARACTERS:
        lines.append("[The rest was cut. Read it from the file.]")
    return "\n".join(lines)


def format_folder_instructions(skill_folder: str) -> str:
    return (
        "Commands start in the user's folder, where results belong. "
        f"The skill's own files are in {skill_folder}, which is $SKILL_DIR: "
        'where it says scripts/NAME, use "$SKILL_DIR/scripts/NAME". Write nothing there.'
    )
