"""How the model learns of skills: the menu, and the tools that search and load them."""

import asyncio
from collections.abc import Callable
from functools import partial

from sks.base.iterables import first_by
from sks.base.text import quoted
from sks.library import Library, menu
from sks.library.agent_view import ANY_AGENT
from sks.library.uses import load_counts
from sks.run.captured import chosen_by_model
from sks.skills.document import Document

MAX_SKILL_CHARACTERS = 100_000
_HITS = 8
_DESCRIPTION_CHARACTERS = 400
_MAX_QUERY = 16_000
_WAYS = menu.Ways("the load_skill tool", "the search_skills tool", "the tool that loading it adds")


class SkillTools:
    """`load_skill` and `search_skills` are tools, and a model reads their docstrings."""

    def __init__(self, library: Library, on_load: Callable[[Document], None]) -> None:
        self._library = Library(library.start, library.paths, agent=ANY_AGENT)
        self._on_load = on_load

    def menu(self) -> str:
        """Return the names of the skills that a model may load. It is empty if there are none."""
        config, located = self._library.config(), self._library.located()
        winners = first_by(self._library.offered(), lambda skill: skill.name)
        loads = partial(load_counts, config, located)
        return menu.compose(list(winners.values()), {}, _WAYS, config.menu_tokens, loads).text

    async def load_skill(self, name: str) -> str:
        """Get a skill's instructions, and its scripts as tools. Load one that fits the task."""
        document = await asyncio.to_thread(chosen_by_model, self._library, name)
        self._on_load(document)
        return briefing_on(document)

    def search_skills(self, query: str) -> str:
        """Find skills by a few words about the task, and read their descriptions."""
        skills = [hit.skill for hit in self._library.search(query[:_MAX_QUERY], _HITS)]
        lines = [
            f"{quoted(skill.name)}: {quoted(skill.description, _DESCRIPTION_CHARACTERS)}"
            for skill in skills
        ]
        return "\n".join(lines) or "No skill matches. Try other words, or go on without one."


def briefing_on(document: Document) -> str:
    """Return what the model is told of a skill that it is to follow."""
    skill = document.skill
    lines = [f"Follow the skill {skill.name}, from {skill.path}: {skill.description}"]
    if skill.folder:
        lines.append(about_folders(skill.folder))
    text = document.body if document.is_markdown else document.text
    lines += ["", text[:MAX_SKILL_CHARACTERS].strip()]
    if len(text) > MAX_SKILL_CHARACTERS:
        lines.append("[The rest was cut. Read it from the file.]")
    return "\n".join(lines)


def about_folders(skill_folder: str) -> str:
    return (
        "Commands start in the user's folder, where results belong. "
        f"The skill's own files are in {skill_folder}, which is $SKILL_DIR: "
        'where it says scripts/NAME, use "$SKILL_DIR/scripts/NAME". Write nothing there.'
    )
