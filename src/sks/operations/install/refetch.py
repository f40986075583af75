"""Fetches skills again from the sources that their lock entries name."""

import os
from typing import NamedTuple

from sks.base.errors import SksError
from sks.operations.install import discover, git, lock_trust, sources
from sks.operations.install.batch import Pending
from sks.operations.install.discover import Offer
from sks.operations.install.git import Checkout
from sks.operations.install.ignored import Ignored
from sks.operations.install.installer import Installer
from sks.operations.install.outcome import Outcome, recording_failure
from sks.operations.install.placement import Placement
from sks.operations.install.sources import Source
from sks.storage.lockfile import LockEntry
from sks.storage.shelf import Shelf


class _Version(NamedTuple):
    """What one fetch gets."""

    location: str
    ref: str | None
    commit: str | None


class _Wanted(NamedTuple):
    name: str
    entry: LockEntry
    outcome: Outcome


def refetch(installer: Installer, entries: dict[str, LockEntry], pinned: bool) -> list[Outcome]:
    """Install the skills again: if `pinned` just as the lock has them, and otherwise the newest.

    Each source is fetched once for all the skills that came from it.
    """
    outcomes = []
    groups: dict[_Version, list[_Wanted]] = {}
    for name, entry in entries.items():
        outcome = Outcome(name)
        outcomes.append(outcome)
        version = _Version(entry.source, entry.ref, entry.commit if pinned else None)
        groups.setdefault(version, []).append(_Wanted(name, entry, outcome))
    for version, group in groups.items():
        with recording_failure(*(wanted.outcome for wanted in group)):
            source = _trusted_source(installer.shelf, version, group)
            with git.fetched(source, version.commit) as checkout:
                _install_group(installer, checkout, group, pinned)
    return outcomes


def _trusted_source(shelf: Shelf, version: _Version, group: list[_Wanted]) -> Source:
    source = sources.parse(version.location, os.path.dirname(shelf.lock_path))
    lock_trust.require_for_source(shelf, source, [wanted.entry.commit for wanted in group])
    return sources.checked(source._replace(ref=version.ref))


def _install_group(
    installer: Installer, checkout: Checkout, group: list[_Wanted], pinned: bool
) -> None:
    offers = {offer.path: offer for offer in installer.offers(checkout.folder)}
    ignored = Ignored(checkout, offers.values())
    planned = []
    for wanted in group:
        with recording_failure(wanted.outcome):
            offer = ignored.applied_to(_offer_for(wanted, offers, checkout))
            offer = lock_trust.narrowed(installer.shelf, checkout.source, offer)
            placement = Placement(installer.shelf, wanted.name, wanted.entry, checkout, offer)
            planned.append(_plan(installer, placement, wanted, pinned))
    installer.write(planned)


def _plan(installer: Installer, placement: Placement, wanted: _Wanted, pinned: bool) -> Pending:
    if not pinned:
        return installer.plan(placement, wanted.outcome, [], exactly=installer.options.force)
    if placement.entry.hash != wanted.entry.hash:
        message = f"{wanted.name} does not match the hash in {installer.shelf.lock_path}."
        raise SksError(message, "hash_mismatch")
    return installer.plan(placement, wanted.outcome, wanted.entry.agents, exactly=True)


def _offer_for(wanted: _Wanted, offers: dict[str, Offer], checkout: Checkout) -> Offer:
    """Return the skill at the path that it had or, if it has moved, the one with its name."""
    old_path = os.path.normpath(os.path.join(checkout.folder, wanted.entry.path))
    if old_path in offers:
        return offers[old_path]
    for offer in offers.values():
        if discover.slug(offer.name) == discover.slug(wanted.entry.original_name or wanted.name):
            return offer
    message = f"{wanted.entry.source} no longer has it. `sks rm` removes it."
    raise SksError(message, "skill_not_found")
