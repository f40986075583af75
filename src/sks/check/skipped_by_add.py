"""Tells an author which of the checked paths `sks add` would skip in their repository."""

import os
from collections.abc import Iterator

from sks.base import app_paths
from sks.base.message import Message
from sks.base.paths import expand_typed_path, is_inside, resolve_parent, self_and_ancestors
from sks.base.platforms import is_symlink
from sks.install.source import omissions
from sks.install.source.contents import Omission, SourceContents
from sks.install.source.selecting import select_default_skills
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md

_GENERIC_RULES = ("outside-scan-paths", "no-header")
"""These rules fire for a Git LFS pointer or a submodule too, without saying why."""


def find_add_omissions(paths: list[str], max_size: int, known: list[Problem]) -> list[Problem]:
    """Return a note for each omission, except on files that have a `known` problem."""
    by_source: dict[str, set[str]] = {}
    for path in paths:
        named = resolve_parent(expand_typed_path(path))
        if is_skill_md(named):
            named = os.path.dirname(named)
        if source := _find_enclosing_source(named):
            by_source.setdefault(source, set()).add(named)
    explained = {problem.path for problem in known if problem.rule not in _GENERIC_RULES}
    return [
        Problem(
            omission.path,
            1,
            "not-offered",
            Message("With `sks add`, this {message}", message=omission.message),
            Message(""),
            "note",
        )
        for source, named_paths in by_source.items()
        for omission in _find_omissions_at(source, named_paths, max_size)
        if omission.path not in explained
    ]


def _find_enclosing_source(path: str) -> str | None:
    """Return the repository or folder that contains a path, but never the home folder."""
    is_folder = os.path.isdir(path) and not is_symlink(path)
    folder = path if is_folder else os.path.dirname(path)
    home = os.path.realpath(app_paths.home())
    for source in (app_paths.git_root(folder), os.getcwd(), path if is_folder else None):
        if source and is_inside(path, source) and not is_inside(home, source):
            return source
    return None


def _find_omissions_at(source: str, named: set[str], max_size: int) -> Iterator[Omission]:
    def is_named(path: str) -> bool:
        return not named.isdisjoint(self_and_ancestors(path))

    contents = SourceContents(
        source, source, max_size, lambda path: is_skill_md(path) or is_named(path)
    )
    found = omissions.find_omissions(
        contents, select_default_skills(contents.candidates), whole=True
    )
    return (omission for omission in found if is_named(omission.path))
