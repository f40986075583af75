"""`sks sync`: updates the index, and decides whether `--strict` passes."""

from typing import NamedTuple

from sks.library import Library
from sks.search.index.opening import index_key
from sks.skills.problem import Problem


class SyncResult(NamedTuple):
    ok: bool
    """False only for a strict run that found a problem outside agents' user-level folders."""
    scanned: int
    """The number of files."""
    skills: int
    problems: list[Problem]


def sync(library: Library, *, strict: bool = False, rebuild: bool = False) -> SyncResult:
    """Check every file now. A strict run raises if it finds neither a skill nor a problem."""
    snapshot = library.sync(rebuild)
    # Agents ignore the project's limits on user folders, so they may need a second index.
    for_agents = Library(library.start, library.paths, for_agent=True)
    if index_key(for_agents.config()) != snapshot.state.key:
        for_agents.sync(rebuild)
    state, problems = snapshot.state, snapshot.problems()
    has_own_problems = not all(problem.is_third_party for problem in problems)
    if strict and not state.skill_count and not has_own_problems:
        from sks.skills.scan.path_hints import no_skills_error

        raise no_skills_error(library.config())
    passed = not (strict and has_own_problems)
    return SyncResult(passed, state.files_scanned, state.skill_count, problems)
