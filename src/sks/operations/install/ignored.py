"""Decides what stays behind when skills are copied from a folder, because git ignores it."""

import os
from collections.abc import Iterable

from sks.base import git, places, textfile
from sks.base.names import composed
from sks.base.paths import is_inside, lineage, real_place
from sks.operations.install import vet
from sks.operations.install.fetch import Checkout
from sks.operations.install.linked_files import LinkedFiles
from sks.skills.source.offer import Offer


class Ignored:
    """Git's verdict on the files of one source. A fetched commit holds only tracked files."""

    def __init__(self, checkout: Checkout, offers: Iterable[Offer]) -> None:
        self._wanted: set[str] | None = None
        if checkout.source.is_local:
            files = _wanted_in(checkout.folder, [real_place(offer.path) for offer in offers])
            self._wanted = git.with_folders(files)
        self._linked_files = LinkedFiles(checkout, self._is_wanted)

    def has(self, offer: Offer) -> bool:
        """Tell whether git ignores the skill itself."""
        return not self._is_wanted(real_place(offer.path))

    def applied_to(self, offer: Offer) -> Offer:
        """Return the offer with the files that stay behind, and those that links bring, noted."""
        return self._linked_files.applied_to(self._less_ignored(offer))

    def _is_wanted(self, path: str) -> bool:
        return self._wanted is None or composed(path) in self._wanted

    def _less_ignored(self, offer: Offer) -> Offer:
        """Return the offer with the files that git ignores noted. Its main file always comes."""
        if self._wanted is None or not offer.is_folder:
            return offer
        wanted = _wanted_in(offer.unit, [offer.path]) if self.has(offer) else self._wanted
        ignored = frozenset(
            path
            for path in vet.files_to_copy(offer)
            if path != offer.path and composed(real_place(path)) not in wanted
        )
        return offer._replace(ignored=ignored)


def _wanted_in(folder: str, skills: list[str]) -> set[str]:
    """Return the files below the folder that git does not ignore.

    The paths are composed, as git on macOS reports them whatever the disk holds.

    The user named the folder, so if the repository around it ignores all its skills, it is judged
    as a folder of its own, which inherits that repository's patterns for names.
    """
    top = places.git_root(folder)
    wanted = set(map(composed, git.unignored(folder, top)))
    if top is None or top == folder or any(composed(skill) in wanted for skill in skills):
        return wanted
    return set(map(composed, git.unignored(folder, None, _name_patterns(folder, top))))


def _name_patterns(folder: str, top: str) -> list[bytes]:
    """Return the patterns from above the folder that hold at any depth, and don't match all."""
    parents = lineage(folder)[1:]
    above = [parent for parent in reversed(parents) if is_inside(parent, top)]
    paths = [os.path.join(top, ".git", "info", "exclude")]
    paths += [os.path.join(parent, ".gitignore") for parent in above]
    patterns = []
    for path in filter(os.path.isfile, paths):
        for line in textfile.read_bytes(path).splitlines():
            name = line.removeprefix(b"!").removeprefix(b"**/").rstrip(b"/ ")
            if b"/" not in name and name.strip(b"*"):
                patterns.append(line)
    return patterns
