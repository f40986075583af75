"""Gathers the findings of every rule, and decides whether the check has passed."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from sks.base import cache
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by
from sks.base.paths import lineage
from sks.check import named_paths, risk, rules
from sks.check.accepted import accepted_among
from sks.check.named_paths import notes_on_adding
from sks.check.vague_or_alike import LOOKALIKE_RULE, lookalike_findings
from sks.formats.tools import MAX_TOOLS, too_many
from sks.library import Library, lookup
from sks.library.catalog import served
from sks.skills import tagging
from sks.skills.agent_folders import project_folders
from sks.skills.config import Config
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.scan.unindexed import hint_on_plain_scripts, nothing_found
from sks.skills.skill import Skill, is_markdown, is_skill_md
from sks.storage.lockfile import LockEntry
from sks.storage.store import Store

_ABOUT_LINKS = ("untrusted-path", "dangling-link")


class Report(NamedTuple):
    problems: list[Problem]
    strict: bool
    failure: SksError | None = None
    """Set when there was nothing to judge, and that is a failure. The problems may say why."""
    accepted: Sequence[Problem] = ()
    """The findings that the project has accepted. They are not among the problems."""

    @property
    def passed(self) -> bool:
        """Tell whether the user's own files are free of errors and, if strict, of warnings."""
        return not self.failure and not any(map(self.fails_on, self.problems))

    def fails_on(self, problem: Problem) -> bool:
        fatal = ("error", "warning") if self.strict else ("error",)
        return problem.severity in fatal and not problem.foreign


def check(library: Library, paths: list[str] | None = None, *, strict: bool = False) -> Report:
    """Check these files and folders or, without any, the whole library."""
    config = library.config()
    if not config.cache_ttl_seconds:
        library.sync()
    skills = indexed = library.skills()
    allowed = tagging.allowed(config)
    problems = [*library.problems(), *shadowed(skills)]
    if paths:
        skills, problems = named_paths.select(config, paths, skills, problems)
        problems += notes_on_adding(paths, config.max_file_size, problems)
    else:
        problems += _beyond_the_index(library, config)
    problems += _too_many_tools(skills)
    own_folders = [root.path for root in config.roots if root.owner in ("config", "sks")]
    if hint := hint_on_plain_scripts(config, paths or own_folders):
        library.notify(hint)
    if LOOKALIKE_RULE not in config.disabled_rules:
        problems += lookalike_findings(skills, indexed)
    problems = _once_each(_enabled(config, _in_skills(library, skills, allowed) + problems))
    accepted = accepted_among(library.project, problems)
    # Whoever names a file wants it judged, wherever it is.
    marked = [
        problem._replace(foreign=not paths and is_foreign(config, problem))
        for problem in problems
        if problem not in accepted
    ]
    failure = nothing_found(config) if strict and not skills and not paths else None
    return Report(sorted(marked), strict, failure, sorted(accepted))


def in_others_skills(library: Library, report: Report) -> set[Problem]:
    """Return the findings in installed skills and agents' user folders that can wait.

    Those are all but the risks, and the ones that fail the check.
    """
    installed = {
        store.place_of(name, entry)
        for store in (Store(), Store(library.project))
        for name, entry in _locked_in(store).items()
    }
    return {
        problem
        for problem in report.problems
        if problem.foreign or not installed.isdisjoint(lineage(problem.path))
        if not (problem.rule.startswith("risk") or report.fails_on(problem))
    }


def _locked_in(store: Store) -> dict[str, LockEntry]:
    try:
        return store.lock().skills
    except SksError:
        return {}  # the commands that use the lock say what is wrong with it


def _once_each(problems: list[Problem]) -> list[Problem]:
    """Leave out what was found again by way of a link."""
    real_path = lru_cache(maxsize=None)(os.path.realpath)

    def identity(problem: Problem) -> tuple[object, ...]:
        place = problem.path if problem.rule in _ABOUT_LINKS else real_path(problem.path)
        return place, problem.line, problem.rule, problem.cause

    return list(first_by(problems, identity).values())


def errors(library: Library) -> list[Problem]:
    """Return the errors that `check` finds in the library, without its slow search for warnings."""
    skills = library.skills()
    problems = [*library.snapshot().problems(), *shadowed(skills)]
    for skill in [skill for skill in skills if skill.breaks_format]:
        try:
            problems += rules.format_findings(Document.of(skill))
        except SksError:
            continue  # it went away meanwhile
    enabled = _enabled(library.config(), problems)
    return sorted({problem for problem in enabled if problem.severity == "error"})


def about(library: Library, document: Document) -> list[Problem]:
    """Return the findings for one skill, but for those that take a look at every other."""
    config = library.config()
    skill = document.skill
    namesakes = lookup.named(library.skills(thorough=False), skill.name)
    general = [*library.snapshot().problems(), *shadowed(namesakes)]
    own = [problem for problem in general if problem.path == skill.path]
    return _enabled(config, own + _in_document(document, tagging.allowed(config)))


def _in_skills(library: Library, skills: list[Skill], allowed: set[str] | None) -> list[Problem]:
    problems = []
    for skill in library.progress(skills, len(skills), "Checking"):
        try:
            problems += _in_document(Document.of(skill), allowed)
        except SksError:
            continue  # it went away meanwhile
    return problems


def _in_document(document: Document, allowed: set[str] | None) -> list[Problem]:
    """Return what one skill shows by itself, besides what reading its header reported."""
    return [*rules.findings(document, allowed), *risk.in_skill(document)]


def _enabled(config: Config, problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.rule not in config.disabled_rules]


def is_foreign(config: Config, problem: Problem) -> bool:
    """Tell whether the finding is in other people's files, and so fails nothing."""
    root = config.root_of(problem.path)
    return problem.foreign or (root is not None and root.foreign)


# Rules for the library as a whole, which no single skill can show to be broken.


def shadowed(skills: list[Skill]) -> Iterator[Problem]:
    """Report each skill that loses its name to a different one. They come in `Skill.order`."""
    for _, (winner, *others) in groupby(skills, lambda skill: skill.name):
        for other in others:
            if other.digest != winner.digest:
                yield Problem(
                    other.path,
                    line=1,
                    rule="shadowed-name",
                    cause=f"{winner.path} has the same name, {other.name!r}, and wins.",
                    remedy="Rename one.",
                    severity="warning",
                )


def _too_many_tools(skills: list[Skill]) -> Iterator[Problem]:
    """Report, at the first script past the limit, that an API would refuse them all as tools."""
    scripts = [skill for skill in served(skills) if not is_markdown(skill.path)]
    if cause := too_many(len(scripts)):
        yield Problem(
            scripts[MAX_TOOLS].path,
            line=1,
            rule="too-many-tools",
            cause=cause,
            remedy="Give `sks export` a query or --limit.",
            severity="note",
        )


def _beyond_the_index(library: Library, config: Config) -> Iterator[Problem]:
    """Report links that lead nowhere, and risks that a project's settings would keep from view."""
    for path in config.only:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.", "path_not_found")
    manifest = library.snapshot().manifest
    for path, target in manifest.untrusted.items():
        yield named_paths.untrusted(path, target)
    for path, stamp in manifest.stamps.items():
        if stamp == cache.MISSING and os.path.islink(path) and not is_skill_md(path):
            yield named_paths.dangling(path, "warning")
    if not config.only:
        yield from _risks_in_agents_folders(library.project)


def _risks_in_agents_folders(project: str) -> Iterator[Problem]:
    for folder in sorted(project_folders(project)):
        yield from risk.in_folder(folder, project)
