"""Where `sks` looks, what it found, and what agents pay to know of their skills."""

import time
from collections.abc import Iterable
from typing import Any

from sks.library import Library
from sks.library.catalog import Places
from sks.skills import agents, plugins
from sks.skills.cost import context_cost
from sks.skills.skill import Skill

_HEAVIEST = 3


def report(library: Library) -> dict[str, Any]:
    config = library.config()
    places = Places(library)
    snapshot = library.snapshot()
    existing = {root.path for root in config.roots}
    costs = []
    for agent in agents.AGENTS:
        folders = agent.project_folders(library.project) + agent.user_folders()
        if agent.name == "claude-code":
            folders += plugins.skill_folders()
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
