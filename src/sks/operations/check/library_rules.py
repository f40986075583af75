"""Rules for the library as a whole, which no single skill can show to be broken."""

import os
from collections.abc import Iterator
from itertools import groupby

from sks.base import cache
from sks.base.errors import UsageError
from sks.formats import tool_limits
from sks.library import Library
from sks.library.catalog import served
from sks.operations.check import excluded, risk
from sks.skills import agent_roots
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_markdown, is_skill_md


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


def too_many_tools(skills: list[Skill]) -> Iterator[Problem]:
    """Report, at the first script past the limit, that an API would refuse them all as tools."""
    scripts = [skill for skill in served(skills) if not is_markdown(skill.path)]
    if cause := tool_limits.too_many(len(scripts)):
        yield Problem(
            scripts[tool_limits.MAX_TOOLS].path,
            line=1,
            rule="too-many-tools",
            cause=cause,
            remedy="Give `sks export` a query or --limit.",
            severity="note",
        )


def beyond_the_index(library: Library, config: Config) -> Iterator[Problem]:
    """Report links that lead nowhere, and risks that a project's settings would keep from view."""
    for path in config.only:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.", "path_not_found")
    manifest = library.snapshot().manifest
    for path, target in manifest.untrusted.items():
        yield excluded.untrusted(path, target)
    for path, stamp in manifest.stamps.items():
        if stamp == cache.MISSING and os.path.islink(path) and not is_skill_md(path):
            yield excluded.dangling(path, "warning")
    if not config.only:
        yield from _risks_in_agents_folders(library.project)


def _risks_in_agents_folders(project: str) -> Iterator[Problem]:
    for folder in sorted(agent_roots.project_folders(project)):
        yield from risk.in_folder(folder, project)
