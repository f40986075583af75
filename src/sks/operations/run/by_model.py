"""Runs a script skill that a model asks for."""

import asyncio
from typing import Any

from sks.library import Library
from sks.library.ids import Ids
from sks.operations.run import captured, choice, command, environment
from sks.skills.document import Document

DEFAULT_SECONDS = 60
MAX_SECONDS = 600


async def run(
    library: Library, skill_id: str, given: dict[str, Any], timeout: float
) -> captured.Captured:
    """Run the skill in the project's folder, with only the variables that a model may see."""
    document = await asyncio.to_thread(_chosen, library, skill_id)
    words = await asyncio.to_thread(command.build, document, given, [], library.project)
    env = environment.for_model(library.config().pass_env) | environment.about_skill(document.skill)
    return await captured.run(words, library.project, timeout, env)


def _chosen(library: Library, skill_id: str) -> Document:
    ids = Ids(library)
    document = ids.document(skill_id)
    chosen_by_id = skill_id == ids.of(document.skill)
    choice.refuse_shadow(library, document.skill, chosen_by_id=chosen_by_id)
    return document
