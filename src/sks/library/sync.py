"""Brings the index up to date, and judges what the scan found."""

from typing import NamedTuple

from sks.library import Library
from sks.library.agent_view import ANY_AGENT
from sks.search.index.opening import index_key
from sks.skills.problem import Problem


class Synced(NamedTuple):
    ok: bool
    """False only for a strict run that found a problem outside agents' user folders."""
    scanned: int
    """The number of files."""
    skills: int
    problems: list[Problem]


def sync(library: Library, *, strict: bool = False, rebuild: bool = False) -> Synced:
    """Look at every file now. A strict run raises if there is neither a skill nor a problem."""
    snapshot = library.sync(rebuild)
    # The project's config does not limit what agents get of the user's, so their index may differ.
    for_agents = Library(library.start, library.paths, agent=ANY_AGENT)
    if index_key(for_agents.config()) != snapshot.state.key:
        for_agents.sync(rebuild)
    state, problems = snapshot.state, snapshot.problems()
    has_own_problems = not all(problem.foreign for problem in problems)
    if strict and not state.skill_count and not has_own_problems:
        from sks.skills.scan.unindexed import nothing_found

        raise nothing_found(library.config())
    passed = not (strict and has_own_problems)
    return Synced(passed, state.files_scanned, state.skill_count, problems)
