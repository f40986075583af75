"""The rules of `sks check` that concern the whole library."""

import os
from collections.abc import Iterator
from itertools import groupby

from sks.base import cache
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.check import named_paths
from sks.config.agent_folders import list_project_skill_folders
from sks.config.settings import Config
from sks.formats.tools import MAX_TOOLS, check_tool_count
from sks.library import Library
from sks.library.catalog import drop_disabled_and_copies
from sks.risks import scan
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_markdown, is_skill_md


def find_shadowed(skills: list[Skill]) -> Iterator[Problem]:
    """Report each skill whose name is taken by a different one. `skills` must be sorted."""
    for _, (winner, *others) in groupby(skills, lambda skill: skill.name):
        for other in others:
            if other.digest != winner.digest:
                yield Problem(
                    other.path,
                    line=1,
                    rule="shadowed-name",
                    cause=Message(
                        "{path} has the same name, {name!r}, and takes priority.",
                        path=winner.path,
                        name=other.name,
                    ),
                    remedy=Message("Rename one of them."),
                    severity="warning",
                )


def find_too_many_tools(skills: list[Skill]) -> Iterator[Problem]:
    """Report the first script beyond an API's limit on the number of tools."""
    scripts = [skill for skill in drop_disabled_and_copies(skills) if not is_markdown(skill.path)]
    if cause := check_tool_count(len(scripts)):
        yield Problem(
            scripts[MAX_TOOLS].path,
            line=1,
            rule="too-many-tools",
            cause=cause,
            remedy=Message("Give `sks export` a query or --limit."),
            severity="note",
        )


def find_unindexed_problems(library: Library, config: Config, top: str) -> Iterator[Problem]:
    """Report broken symlinks, and risks that a project's ignore patterns would hide in `top`."""
    for path in config.explicit_paths:
        if not os.path.exists(path):
            raise UsageError(Message("{path} does not exist.", path=path), "path_not_found")
    manifest = library.get_snapshot().manifest
    for path, target in manifest.untrusted.items():
        yield named_paths.make_untrusted_path_problem(path, target)
    for path, stamp in manifest.stamps.items():
        if stamp == cache.MISSING and is_symlink(path) and not is_skill_md(path):
            yield named_paths.make_broken_symlink_problem(path, "warning")
    if not config.explicit_paths:
        for folder in sorted(list_project_skill_folders(top)):
            yield from scan.scan_folder(folder, library.project)
