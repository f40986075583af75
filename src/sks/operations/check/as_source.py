"""Says what `add` would leave out of the named paths, if their repository were its source."""

import os
from collections.abc import Iterator

from sks.base import places
from sks.base.paths import lineage
from sks.skills.skill import is_skill_md
from sks.skills.source import choosing, omissions
from sks.skills.source.contents import Contents


def explained(paths: list[str], max_size: int) -> Iterator[str]:
    """Yield a line for each verdict. They are no findings, since a source may well mean them."""
    by_source: dict[str, set[str]] = {}
    for path in paths:
        folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
        named = os.path.join(os.path.realpath(folder), name)
        if is_skill_md(named):
            named = os.path.dirname(named)
        if source := _source_of(named):
            by_source.setdefault(source, set()).add(named)
    for source, named_paths in by_source.items():
        for line in _verdicts(source, named_paths, max_size):
            yield f"For `sks add`: {line}"


def _source_of(path: str) -> str | None:
    """Return the repository around a path or else the folder itself, but never a whole home."""
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    repository = places.git_root(path if is_folder else os.path.dirname(path))
    if repository and repository not in lineage(os.path.realpath(os.path.expanduser("~"))):
        return repository
    return path if is_folder else None


def _verdicts(source: str, named: set[str], max_size: int) -> Iterator[str]:
    def is_named(path: str) -> bool:
        return not named.isdisjoint(lineage(path))

    contents = Contents(source, source, max_size, lambda path: is_skill_md(path) or is_named(path))
    gaps = omissions.gaps(contents, choosing.by_default(contents.offers), whole=True)
    return omissions.lines((gap for gap in gaps if is_named(gap.path)), contents.top)
