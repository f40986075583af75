"""Answers "why didn't my skill load?", and finds what else is wrong with a library."""

import os
from collections.abc import Iterator
from itertools import groupby

from sks.base import cache
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside
from sks.library import Library, lookup
from sks.operations.check import excluded, risk, rules
from sks.skills import agents, allowed_tags
from sks.skills.config import Config
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.scan.ignore import IgnoreSettings
from sks.skills.scan.walk import Reach, Walk
from sks.skills.skill import Root, Skill, is_skill_md


def check(library: Library, paths: list[str] | None = None) -> list[Problem]:
    """The findings for these files and folders, or else for the whole library."""
    config = library.config()
    if not config.cache_ttl_seconds:
        library.sync()
    skills = library.skills()
    allowed = allowed_tags.load(config)
    problems = library.problems() + list(_shadowed(skills))
    if paths:
        problems, skills = _narrow(config, paths, problems, skills)
    else:
        problems += _beyond_the_index(library, config)
    for skill in library.progress(skills, len(skills), "Checking"):
        try:
            problems += inspect(Document.of(skill), allowed)
        except SksError:
            continue  # it went away meanwhile
    foreign = {root.path for root in config.roots if root.foreign}

    def is_foreign(problem: Problem) -> bool:
        root = config.root_of(problem.path)
        return not paths and (problem.foreign or bool(root and root.path in foreign))

    kept = (it for it in problems if it.rule not in config.disabled_rules)
    return sorted({it._replace(foreign=is_foreign(it)) for it in kept})


def about(library: Library, document: Document) -> list[Problem]:
    """The findings for one skill, without a look at every other file."""
    config, skill = library.config(), document.skill
    namesakes = lookup.named(library.skills(thorough=False), skill.name)
    stored = library.snapshot().problems()
    general = [it for it in [*stored, *_shadowed(namesakes)] if it.path == skill.path]
    problems = general + inspect(document, allowed_tags.load(config))
    return [problem for problem in problems if problem.rule not in config.disabled_rules]


def inspect(document: Document, allowed: set[str] | None) -> list[Problem]:
    """What one skill shows by itself, besides the flaws of its header."""
    return [*rules.findings(document, allowed), *risk.in_skill(document)]


def fails(problems: list[Problem], strict: bool) -> bool:
    fatal = ("error", "warning") if strict else ("error",)
    return any(it.severity in fatal and not it.foreign for it in problems)


def _shadowed(skills: list[Skill]) -> Iterator[Problem]:
    for _, (winner, *others) in groupby(skills, lambda skill: skill.name):
        for other in others:
            if other.digest != winner.digest:
                cause = f"{winner.path} has the same name, {other.name!r}, and wins."
                yield Problem(other.path, 1, "shadowed-name", cause, "Rename one.", "warning")


def _beyond_the_index(library: Library, config: Config) -> Iterator[Problem]:
    """Links that lead nowhere, and risks that a project's own settings would keep from view."""
    for path in config.only:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
    manifest = library.snapshot().part("manifest")
    for path, target in manifest["untrusted"].items():
        yield excluded.untrusted(path, target)
    for path, stamp in manifest["stamps"].items():
        if stamp == cache.MISSING and os.path.islink(path) and not is_skill_md(path):
            yield excluded.dangling(path, "warning")
    folders = {it for agent in agents.AGENTS for it in agent.project_folders(library.project)}
    for folder in () if config.only else sorted(folders):
        yield from risk.in_folder(folder, library.project)


def _narrow(
    config: Config, paths: list[str], problems: list[Problem], skills: list[Skill]
) -> tuple[list[Problem], list[Skill]]:
    """The problems and skills among the named files, which the library need not include."""
    indexed = {os.path.realpath(skill.path): skill for skill in skills}
    named: dict[str, bool] = {}
    found: list[Problem] = []
    paths = [os.path.abspath(os.path.expanduser(path)) for path in paths]
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path} does not exist.")
        tree = Walk([Root(path, "project", "sks")], IgnoreSettings(), Reach(config, paths))
        found += tree.problems
        found += [excluded.untrusted(link, target) for link, target in tree.untrusted.items()]
        named |= {file: file == path for file in tree.files}

    chosen = []
    unscanned = []
    for path, directly in named.items():
        if skill := indexed.get(os.path.realpath(path)):
            chosen.append(skill)
            continue
        reading = read.read(path, config.max_file_size)
        found += reading.problems
        if skill := reading.skill(path, Root(os.path.dirname(path), "project", "config"), 0):
            chosen.append(skill)
        if skill or reading.problems or directly:
            found += excluded.reasons(config, path, bool(skill or reading.problems))
            if not excluded.as_scanned(config, path):
                unscanned.append(path)
    own = {skill.path for skill in chosen}
    real = {os.path.realpath(it) for it in own}
    seen = [it for it in named if os.path.realpath(it) in real] + [it.path for it in found]
    for path in paths:
        if not any(is_inside(it, path) for it in seen):
            found.append(excluded.nothing_in(path))
        if any(is_inside(file, path) for file in unscanned):
            found.append(excluded.outside_scan_paths(path))
    return found + [it for it in problems if it.path in own], chosen
