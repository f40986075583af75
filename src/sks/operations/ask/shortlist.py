"""Lets the model choose a skill from the best hits, so no prompt grows with the library."""

import asyncio
import json
import re
from collections.abc import Collection, Iterable

from sks.base.firsts import first_by
from sks.library import Library
from sks.operations.ask.endpoint import Endpoint
from sks.operations.run.choice import refuse_shadow
from sks.skills.skill import Skill

SHORTLIST = 8
_MAX_QUERY = 16_000
_MAX_NAME = 100
_MAX_DESCRIPTION = 400
_TASK = "Choose the one skill that suits the request. Reply with just its name, or with none."


async def choose(library: Library, endpoint: Endpoint, request: str) -> Skill | None:
    """Return the skill that the model chooses for the request, if it chooses one."""
    hits = await asyncio.to_thread(library.search, request[:_MAX_QUERY], SHORTLIST)
    skills = first_by((hit.skill for hit in hits), lambda skill: skill.name[:_MAX_NAME].casefold())
    if not skills:
        return None
    messages = [
        {"role": "system", "content": _instructions(skills.values())},
        {"role": "user", "content": request},
    ]
    name = _name_in(await endpoint.decide(messages), skills)
    if name is None:
        return None
    await asyncio.to_thread(refuse_shadow, library, skills[name])
    return skills[name]


def _instructions(skills: Iterable[Skill]) -> str:
    listed = [
        {"name": skill.name[:_MAX_NAME], "description": skill.description[:_MAX_DESCRIPTION]}
        for skill in skills
    ]
    return f"{_TASK} The skills, as JSON:\n{json.dumps(listed, ensure_ascii=False)}"


def _name_in(answer: str, names: Collection[str]) -> str | None:
    """Return the name that the answer gives. Models often wrap it in thoughts or a sentence."""
    _thoughts, _, conclusion = answer.rpartition("</think>")
    bare = conclusion.strip(" \n`'\".*").casefold()
    if bare in names:
        return bare
    if bare.startswith("none"):
        return None
    mentioned = [
        name for name in names if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", bare)
    ]
    return max(mentioned, key=len, default=None)
