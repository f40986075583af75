"""Words what a source holds but does not give, with the way to get each."""

import filecmp
import os
import posixpath
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sks.base.paths import lineage, relative
from sks.base.text import one_line
from sks.base.walk import files_in
from sks.skills.source import choosing
from sks.skills.source.choosing import Candidate, Role, name_key, slug
from sks.skills.source.contents import Contents, Gap

MOST_OF_A_KIND = 20
_HELD_BACK = {
    Role.UNLISTED: ("unlisted skills", "is not in the source's manifest"),
    Role.INTERNAL: ("internal skills", "is marked internal"),
    Role.BORROWED: ("borrowed skills", "is someone else's, by the source's lock"),
    Role.SAMPLE: ("tests and examples", "is among tests or examples"),
    Role.LOOSE: ("loose Markdown files", "is Markdown, but no SKILL.md"),
}


def lacking(contents: Contents, chosen: list[Candidate]) -> list[Gap]:
    """Return what does not come of the chosen skills' own folders."""
    units = {candidate.unit for candidate in chosen}
    return [gap for gap in contents.gaps if not units.isdisjoint(lineage(gap.path))]


def gaps(
    contents: Contents, chosen: list[Candidate], whole: bool, subdir: str = ""
) -> Iterator[Gap]:
    """Yield what the chosen skills lack and, if the `whole` source was asked for, all else.

    `subdir` is the `--subdir` that led to these contents, which a hint has to continue.
    """
    units = {candidate.unit for candidate in chosen}
    yield from lacking(contents, chosen)
    if whole:
        outside = (gap for gap in contents.gaps if units.isdisjoint(lineage(gap.path)))
        yield from (gap for gap in outside if gap.bundle is None)
    coming = chosen + choosing.nested(contents.candidates, chosen) if whole else chosen
    winners = {name_key(candidate.name): candidate for candidate in coming}
    for candidate in dict.fromkeys(contents.candidates):
        if candidate.role >= Role.BUNDLED or choosing.holder(candidate, units):
            continue
        if winner := winners.get(name_key(candidate.name)):
            if not _is_copy(candidate, winner):
                yield _duplicate(candidate, winner, contents, subdir)
        elif whole and candidate.role in _HELD_BACK:
            kind, cause = _HELD_BACK[candidate.role]
            way = f"--skill {shlex.quote(candidate.name)} adds it"
            yield Gap(candidate.unit, kind, f"{cause}, so it is left out. {way}.")


def lines(found: Iterable[Gap], top: str) -> Iterator[str]:
    """Yield a line for each gap, up to a limit for each kind, and then a count of the rest."""
    by_kind: dict[str, list[Gap]] = defaultdict(list)
    for gap in dict.fromkeys(found):
        by_kind[gap.kind].append(gap)
    for kind, of_kind in by_kind.items():
        for gap in sorted(of_kind, key=lambda gap: gap.path)[:MOST_OF_A_KIND]:
            yield one_line(f"{_shown(gap.path, top)} {gap.message}")
        if len(of_kind) > MOST_OF_A_KIND:
            rest = len(of_kind) - MOST_OF_A_KIND
            yield f"And {rest:,} more {kind}. `sks check` on the source's folder names all."


def _shown(path: str, top: str) -> str:
    return "The source" if path == top else relative(path, top)


def _duplicate(candidate: Candidate, winner: Candidate, contents: Contents, subdir: str) -> Gap:
    other_name = slug(os.path.basename(candidate.unit))
    if name_key(other_name) == name_key(candidate.name) or not candidate.is_folder:
        other_name = "NAME"
    folder = posixpath.normpath(posixpath.join(subdir, relative(candidate.unit, contents.start)))
    way = f"--subdir {shlex.quote(folder)} --as {other_name}"
    cause = f"{relative(winner.path, contents.top)} is also named {candidate.name}"
    return Gap(candidate.unit, "duplicate names", f"is left out, since {cause}. `{way}` adds it.")


def _is_copy(candidate: Candidate, original: Candidate) -> bool:
    """Tell whether the original has each of the skill's files, with the same bytes."""
    if os.path.realpath(candidate.path) == os.path.realpath(original.path):
        return True
    if candidate.is_folder != original.is_folder:
        return False
    if not candidate.is_folder:
        return _is_same_file(candidate.path, original.path)
    return all(
        _is_same_file(path, original.unit + path.removeprefix(candidate.unit))
        for path in files_in(candidate.unit)
    )


def _is_same_file(one: str, other: str) -> bool:
    """Compare two files. A link is not read through, since it may lead out of the source."""
    if os.path.islink(one) or os.path.islink(other):
        return os.path.realpath(one) == os.path.realpath(other)
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False
