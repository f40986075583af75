"""Remembers which skills a source offered, so that `update` can name those that are new."""

import os
import shlex
from contextlib import suppress

from sks.base.errors import SksError
from sks.base.paths import is_inside, relative
from sks.operations.install import fetch
from sks.operations.install.fetch import Checkout
from sks.operations.install.ignored import Ignored
from sks.operations.install.installer import Installer
from sks.operations.install.outcome import Newcomer
from sks.skills.source.offer import Offer, slug
from sks.storage.lockfile import LockEntry, Seen
from sks.storage.shelf import Shelf

_WHOLE_SOURCE = "."


def seen_in(shelf: Shelf, checkout: Checkout, offers: list[Offer]) -> Seen:
    """Return what the user could choose from when adding, so that none of it is called new."""
    source = checkout.source
    return Seen(
        source=shelf.spelling_of(checkout.folder) if source.is_local else source.public,
        ref=source.ref,
        path=relative(checkout.start, checkout.folder) or _WHOLE_SOURCE,
        skills=sorted(_names(offers)),
    )


def newcomers(
    installer: Installer, checkout: Checkout, entry: LockEntry, offers: list[Offer]
) -> tuple[list[Newcomer], list[Seen]]:
    """Return what is new in the source of this entry, whose whole checkout has these offers.

    With it come the records for the lock, by which each is named only once.
    """
    lock = installer.shelf.lock()
    origin = (entry.source, entry.ref)
    records = lock.seen_with(entry)
    installed = [other for other in lock.skills.values() if (other.source, other.ref) == origin]
    taken = {other.path for other in installed}
    others = [offer for offer in offers if relative(offer.path, checkout.folder) not in taken]
    if not records:
        known = _names(offers) - _gained(installer, checkout, installed, _names(others))
        records = [Seen(source=entry.source, ref=entry.ref, skills=sorted(known))]
    known = {name for seen in records for name in seen.skills}
    known |= _names(offers) - _names(others)
    found: dict[str, Newcomer] = {}
    current = []
    for seen in records:
        now = _offered_at(installer, checkout, seen.path, offers)
        for name in now - known:
            found.setdefault(name, _newcomer(installer.shelf, checkout, seen, name))
        current.append(seen.model_copy(update={"skills": sorted(now.union(seen.skills))}))
    return sorted(found.values()), current


def _names(offers: list[Offer]) -> set[str]:
    return {slug(offer.name) for offer in offers if offer.by_default} - {""}


def _offered_at(
    installer: Installer, checkout: Checkout, path: str, offers: list[Offer]
) -> set[str]:
    """Return the names that `add` would take from this part of the source."""
    start = os.path.realpath(os.path.join(checkout.folder, path))
    if not is_inside(start, checkout.folder) or not os.path.exists(start):
        return set()
    if start != checkout.folder:
        offers = installer.offers(start)
    ignored = Ignored(checkout, offers)
    return _names([offer for offer in offers if not ignored.has(offer)])


def _gained(
    installer: Installer, checkout: Checkout, installed: list[LockEntry], names: set[str]
) -> set[str]:
    """Return the names that none of the locked commits had, for a lock that recorded no offers.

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
            names = names - _names(installer.offers(earlier.folder))
            gained = names
    return gained or set()


def _newcomer(shelf: Shelf, checkout: Checkout, seen: Seen, name: str) -> Newcomer:
    location = checkout.folder if checkout.source.is_local else seen.source
    words = ["sks", "add", f"{location}#{seen.ref}" if seen.ref else location]
    if seen.path != _WHOLE_SOURCE:
        words += ["--subdir", seen.path]
    words += ["--skill", name]
    if shelf.project:
        words.append("--local")
    return Newcomer(name, seen.source, shlex.join(words))
