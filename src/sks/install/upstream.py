"""Remembers which skills a source offered, so that `update` can name those that are new."""

import os
import shlex
from contextlib import suppress

from sks.base.errors import SksError
from sks.base.paths import is_inside, relative
from sks.install import fetch
from sks.install.fetch import Checkout
from sks.install.installer import Installer, Newcomer
from sks.install.skill_files import Ignored
from sks.skills.source.choosing import Candidate, slug
from sks.storage.lockfile import LockEntry, Seen
from sks.storage.store import Store

_WHOLE_SOURCE = "."


def seen_in(store: Store, checkout: Checkout, candidates: list[Candidate]) -> Seen:
    """Return what the user could choose from when adding, so that none of it is called new."""
    return Seen(
        source=checkout.as_locked_in(store),
        ref=checkout.source.ref,
        path=relative(checkout.start, checkout.folder) or _WHOLE_SOURCE,
        skills=sorted(_names(candidates)),
    )


def newcomers(
    installer: Installer, checkout: Checkout, entry: LockEntry, candidates: list[Candidate]
) -> tuple[list[Newcomer], list[Seen]]:
    """Return what is new in the source of this entry, whose whole checkout has these candidates.

    With it come the records for the lock, by which each is named only once.
    """
    lock = installer.store.lock()
    origin = (entry.source, entry.ref)
    records = lock.seen_with(entry)
    installed = [other for other in lock.skills.values() if (other.source, other.ref) == origin]
    taken = {other.path for other in installed}
    others = [
        candidate
        for candidate in candidates
        if relative(candidate.path, checkout.folder) not in taken
    ]
    if not records:
        known = _names(candidates) - _gained(installer, checkout, installed, _names(others))
        records = [Seen(source=entry.source, ref=entry.ref, skills=sorted(known))]
    known = {name for seen in records for name in seen.skills}
    known |= _names(candidates) - _names(others)
    found: dict[str, Newcomer] = {}
    current = []
    for seen in records:
        now = _offered_at(installer, checkout, seen.path, candidates)
        for name in now - known:
            found.setdefault(name, _newcomer(installer.store, checkout, seen, name))
        current.append(seen.model_copy(update={"skills": sorted(now.union(seen.skills))}))
    return sorted(found.values()), current


def _names(candidates: list[Candidate]) -> set[str]:
    return {slug(candidate.name) for candidate in candidates if candidate.by_default} - {""}


def _offered_at(
    installer: Installer, checkout: Checkout, path: str, candidates: list[Candidate]
) -> set[str]:
    """Return the names that `add` would take from this part of the source."""
    start = os.path.realpath(os.path.join(checkout.folder, path))
    if not is_inside(start, checkout.folder) or not os.path.exists(start):
        return set()
    if start != checkout.folder:
        candidates = installer.candidates(start)
    ignored = Ignored(checkout, candidates)
    return _names([candidate for candidate in candidates if not ignored.has(candidate)])


def _gained(
    installer: Installer, checkout: Checkout, installed: list[LockEntry], names: set[str]
) -> set[str]:
    """Return the names that none of the locked commits had, for a lock that has no `seen`.

    If there is no such commit to look at, nothing can be called new.
    """
    commits = {entry.commit for entry in installed if entry.commit}
    if checkout.commit in commits:
        return set()
    gained = None
    for commit in sorted(commits):
        if not names:
            break
        with suppress(SksError), fetch.fetched(checkout.source, commit) as earlier:
            names = names - _names(installer.candidates(earlier.folder))
            gained = names
    return gained or set()


def _newcomer(store: Store, checkout: Checkout, seen: Seen, name: str) -> Newcomer:
    location = checkout.folder if checkout.source.is_local else seen.source
    words = ["sks", "add", f"{location}#{seen.ref}" if seen.ref else location]
    if seen.path != _WHOLE_SOURCE:
        words += ["--subdir", seen.path]
    words += ["--skill", name]
    if store.project:
        words.append("--local")
    return Newcomer(name, seen.source, shlex.join(words))
