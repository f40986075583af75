"""`sks sync`: updates the index, and decides whether `--strict` passes."""

from typing import NamedTuple

from sks.base.paths import is_inside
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
    scanned, skills = state.files_scanned, state.skill_count
    skills_in_packages = 0
    if strict:
        from sks.library.packages import list_packages

        packages, unreadable = list_packages(library)
        problems += unreadable
        for package in packages:
            own = package.sync(rebuild)
            problems += [one for one in own.problems() if is_inside(one.path, package.start)]
            skills_in_packages += sum(is_inside(one.path, package.start) for one in own.skills())
        problems = sorted(set(problems))
    has_own_problems = not all(problem.is_third_party for problem in problems)
    if strict and not (skills or skills_in_packages or has_own_problems):
        from sks.skills.scan.path_hints import no_skills_error

        raise no_skills_error(library.config())
    return SyncResult(not (strict and has_own_problems), scanned, skills, problems)
