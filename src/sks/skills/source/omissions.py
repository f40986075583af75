"""Words what a source holds but does not give, with the way to get each."""

import filecmp
import os
import posixpath
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sks.base.display import one_line
from sks.base.paths import lineage, relative
from sks.skills.scan.ignore import pruned_by_name
from sks.skills.source import choosing
from sks.skills.source.contents import Contents, Gap
from sks.skills.source.offer import Offer, Standing, name_key, slug

MOST_OF_A_KIND = 20
_HELD_BACK = {
    Standing.INTERNAL: ("internal skills", "is marked internal"),
    Standing.BORROWED: ("borrowed skills", "is someone else's, by the source's lock"),
    Standing.SAMPLE: ("tests and examples", "is among tests or examples"),
    Standing.LOOSE: ("loose Markdown files", "is Markdown, but no SKILL.md"),
}


def lacking(contents: Contents, chosen: list[Offer]) -> list[Gap]:
    """Return what does not come of the chosen skills' own folders."""
    units = {offer.unit for offer in chosen}
    return [gap for gap in contents.gaps if not units.isdisjoint(lineage(gap.path))]


def gaps(contents: Contents, chosen: list[Offer], whole: bool, subdir: str = "") -> Iterator[Gap]:
    """Yield what the chosen skills lack and, if the `whole` source was asked for, all else.

    `subdir` is the `--subdir` that led to these contents, which a hint has to continue.
    """
    units = {offer.unit for offer in chosen}
    yield from lacking(contents, chosen)
    if whole:
        outside = (gap for gap in contents.gaps if units.isdisjoint(lineage(gap.path)))
        yield from (gap for gap in outside if gap.bundle is None)
    coming = chosen + choosing.nested(contents.offers, chosen) if whole else chosen
    winners = {name_key(offer.name): offer for offer in coming}
    for offer in dict.fromkeys(contents.offers):
        if offer.standing >= Standing.BUNDLED or choosing.holder(offer, units):
            continue
        if winner := winners.get(name_key(offer.name)):
            if not _is_copy(offer, winner):
                yield _duplicate(offer, winner, contents, subdir)
        elif whole and offer.standing in _HELD_BACK:
            kind, cause = _HELD_BACK[offer.standing]
            way = f"--skill {shlex.quote(offer.name)} adds it"
            yield Gap(offer.unit, kind, f"{cause}, so it is left out. {way}.")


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


def _duplicate(offer: Offer, winner: Offer, contents: Contents, subdir: str) -> Gap:
    other_name = slug(os.path.basename(offer.unit))
    if name_key(other_name) == name_key(offer.name) or not offer.is_folder:
        other_name = "NAME"
    folder = posixpath.normpath(posixpath.join(subdir, relative(offer.unit, contents.start)))
    way = f"--subdir {shlex.quote(folder)} --as {other_name}"
    cause = f"{relative(winner.path, contents.top)} is also named {offer.name}"
    return Gap(offer.unit, "duplicate names", f"is left out, since {cause}. `{way}` adds it.")


def _is_copy(offer: Offer, original: Offer) -> bool:
    """Tell whether the original has each of the skill's files, with the same bytes."""
    if os.path.realpath(offer.path) == os.path.realpath(original.path):
        return True
    if offer.is_folder != original.is_folder:
        return False
    if not offer.is_folder:
        return _is_same_file(offer.path, original.path)
    for folder, subfolders, names in os.walk(offer.unit):
        subfolders[:] = [name for name in subfolders if not pruned_by_name(name)]
        for name in names:
            path = os.path.join(folder, name)
            if not _is_same_file(path, original.unit + path.removeprefix(offer.unit)):
                return False
    return True


def _is_same_file(one: str, other: str) -> bool:
    """Compare two files. A link is not read through, since it may lead out of the source."""
    if os.path.islink(one) or os.path.islink(other):
        return os.path.realpath(one) == os.path.realpath(other)
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False
