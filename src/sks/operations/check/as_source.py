"""Says what `add` would leave out of the named paths, if their repository were its source."""

import os
from collections.abc import Iterator

from sks.base import places
from sks.base.paths import absolute, is_inside, lineage
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md
from sks.skills.source import choosing, omissions
from sks.skills.source.contents import Contents, Gap

_WITHOUT_A_CAUSE = ("outside-scan-paths", "no-header")
"""The rules that don't tell a Git LFS pointer or a submodule from any other file or folder."""


def notes(paths: list[str], max_size: int, known: list[Problem]) -> list[Problem]:
    """Return a note for each verdict, but for those on files that have a `known` problem."""
    by_source: dict[str, set[str]] = {}
    for path in paths:
        folder, name = os.path.split(absolute(path))
        named = os.path.join(os.path.realpath(folder), name)
        if is_skill_md(named):
            named = os.path.dirname(named)
        if source := _source_of(named):
            by_source.setdefault(source, set()).add(named)
    explained = {problem.path for problem in known if problem.rule not in _WITHOUT_A_CAUSE}
    return [
        Problem(gap.path, 1, "not-offered", f"For `sks add`, this {gap.message}", "", "note")
        for source, named_paths in by_source.items()
        for gap in _verdicts(source, named_paths, max_size)
        if gap.path not in explained
    ]


def _source_of(path: str) -> str | None:
    """Return the repository, working folder or folder that holds a path, but never a whole home."""
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    folder = path if is_folder else os.path.dirname(path)
    home = os.path.realpath(os.path.expanduser("~"))
    for source in (places.git_root(folder), os.getcwd(), path if is_folder else None):
        if source and is_inside(path, source) and not is_inside(home, source):
            return source
    return None


def _verdicts(source: str, named: set[str], max_size: int) -> Iterator[Gap]:
    def is_named(path: str) -> bool:
        return not named.isdisjoint(lineage(path))

    contents = Contents(source, source, max_size, lambda path: is_skill_md(path) or is_named(path))
    gaps = omissions.gaps(contents, choosing.by_default(contents.offers), whole=True)
    return (gap for gap in gaps if is_named(gap.path))
