"""Where `sks` looks, what it found, and what agents pay to know of their skills."""

import time
from collections.abc import Iterable
from typing import Any

from sks import agents
from sks.catalog import Places
from sks.library import Library
from sks.skill import Skill
from sks.wording import tokens

_LISTED_CHARACTERS = 1536  # where Claude Code cuts a description
_HEAVIEST = 3


def context_cost(skill: Skill) -> int:
    """An estimate of the tokens that an installed skill adds to every conversation."""
    if skill.disabled or skill.folder is None:
        return 0
    return tokens(f"- {skill.name}: {skill.description[:_LISTED_CHARACTERS]}\n")


def report(library: Library) -> dict[str, Any]:
    config = library.config()
    places = Places(library)
    snapshot = library.snapshot()
    existing = {root.path for root in config.roots}
    costs = []
    for agent in agents.AGENTS:
        folders = agent.project_folders(library.project) + agent.user_folders()
        if agent.name == "claude-code":
            folders += agents.plugin_folders()
        found = {it.path: it for folder in folders for it in places.below(folder).values()}
        if cost := _cost(found.values()):
            costs.append({"agent": agent.name, **cost})
    return {
        "project": library.project,
        "skills": snapshot.state["count"],
        "problems": len(library.problems()),
        "roots": [
            {
                "path": root.path,
                "scope": root.scope,
                "owner": root.owner,
                "exists": root.path in existing,
                "skills": len(places.below(root.path)),
            }
            for root in config.candidate_roots()
        ],
        "index": {
            "path": snapshot.folder,
            "age_seconds": int(time.time() - snapshot.state["checked"]),
            "bytes": sum(size for size, _ in snapshot.state["files"].values()),
        },
        "agents": costs,
    }


def _cost(skills: Iterable[Skill]) -> dict[str, Any] | None:
    costs = sorted(((context_cost(it), it.name) for it in skills), key=lambda it: (-it[0], it[1]))
    costs = [pair for pair in costs if pair[0]]
    if not costs:
        return None
    heaviest = [{"name": name, "tokens": cost} for cost, name in costs[:_HEAVIEST]]
    return {"skills": len(costs), "tokens": sum(cost for cost, _ in costs), "heaviest": heaviest}
