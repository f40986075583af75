"""Fetches skills again from the sources in their lock entries, for `update` and `install`."""

import os
from typing import NamedTuple

from sks.base.errors import SksError
from sks.install import fetch, lock_trust, sources, text_diff, upstream
from sks.install.fetch import Checkout
from sks.install.installer import (
    Installer,
    Newcomer,
    Outcome,
    Pending,
    Summary,
    recording_failure,
)
from sks.install.modes import Modes
from sks.install.placement import Placement
from sks.install.skill_files import Ignored
from sks.install.sources import Source
from sks.skills.source import omissions
from sks.skills.source.choosing import Candidate, slug
from sks.skills.source.contents import Contents
from sks.storage import lockfile
from sks.storage.lockfile import LockEntry, Seen
from sks.storage.store import Store


class _Fetch(NamedTuple):
    """What one fetch gets."""

    location: str
    ref: str | None
    commit: str | None


class _Wanted(NamedTuple):
    name: str
    entry: LockEntry
    outcome: Outcome


def refetch(
    installer: Installer, entries: dict[str, LockEntry], *, pinned: bool, with_diff: bool = False
) -> Summary:
    """Install the skills as the lock has them if `pinned`, and otherwise their newest versions.

    Each source is fetched once for all the skills that came from it.
    """
    outcomes = []
    newcomers: list[Newcomer] = []
    groups: dict[_Fetch, list[_Wanted]] = {}
    for name, entry in entries.items():
        outcome = Outcome(name)
        outcomes.append(outcome)
        version = _Fetch(entry.source, entry.ref, entry.commit if pinned else None)
        groups.setdefault(version, []).append(_Wanted(name, entry, outcome))
    for version, group in groups.items():
        with recording_failure(*(wanted.outcome for wanted in group)):
            source = _trusted_source(installer.store, version, group)
            with fetch.fetched(source, version.commit) as checkout:
                contents = installer.contents(checkout.folder)
                batch = _checked(installer, checkout, contents, group, pinned, with_diff)
                seen: list[Seen] = []
                if not pinned:
                    new, seen = upstream.newcomers(
                        installer, checkout, group[0].entry, contents.candidates
                    )
                    newcomers += new
                installer.carry_out(batch, seen)
    return Summary(outcomes, newcomers)


def _trusted_source(store: Store, version: _Fetch, group: list[_Wanted]) -> Source:
    source = sources.parse(version.location, os.path.dirname(store.lock_path))
    lock_trust.require_for_source(store, source, [wanted.entry.commit for wanted in group])
    return sources.checked(source._replace(ref=version.ref))


def _checked(
    installer: Installer,
    checkout: Checkout,
    contents: Contents,
    group: list[_Wanted],
    pinned: bool,
    with_diff: bool,
) -> list[Pending]:
    """Return those of one source's skills that can be installed."""
    force = installer.options.force
    candidates = {candidate.path: candidate for candidate in contents.candidates}
    ignored = Ignored(checkout, candidates.values())
    planned = []
    for wanted in group:
        with recording_failure(wanted.outcome):
            candidate = ignored.applied_to(_candidate_for(wanted, candidates, checkout))
            candidate = lock_trust.narrowed(installer.store, checkout.source, candidate)
            placement = Placement(installer.store, wanted.name, wanted.entry, checkout, candidate)
            if with_diff:
                wanted.outcome.diff = text_diff.diff_lines(placement, exactly=force)
            if pinned:
                planned.append(_as_locked(installer, placement, wanted))
            else:
                planned.append(installer.check(placement, wanted.outcome, [], exactly=force))
    written = [pending.placement.candidate for pending in planned if pending.with_files]
    for line in omissions.lines(omissions.lacking(contents, written), contents.top):
        installer.library.notify(line)
    return planned


def _as_locked(installer: Installer, placement: Placement, wanted: _Wanted) -> Pending:
    if placement.entry.hash != wanted.entry.hash:
        message = f"{wanted.name} does not match the hash in {installer.store.lock_path}."
        raise SksError(message, "hash_mismatch")
    if wanted.entry.executable is not None:
        placement.modes = Modes.of(placement.target, wanted.entry)
    placement.entry.executable = wanted.entry.executable  # `install` leaves the lock as it is
    pending = installer.check(placement, wanted.outcome, wanted.entry.agents, exactly=True)
    if wanted.outcome.status == "updated":
        present = placement.installed_files().hashes
        wanted.outcome.differences |= lockfile.differences(present, placement.entry.expected)
    return pending


def _candidate_for(
    wanted: _Wanted, candidates: dict[str, Candidate], checkout: Checkout
) -> Candidate:
    """Return the skill at the path that it had or, if it has moved, the one with its name."""
    old_path = os.path.normpath(os.path.join(checkout.folder, wanted.entry.path))
    if old_path in candidates:
        return candidates[old_path]
    for candidate in candidates.values():
        if slug(candidate.name) == slug(wanted.entry.original_name or wanted.name):
            return candidate
    message = f"{wanted.entry.source} no longer has it. `sks rm` removes it."
    raise SksError(message, "skill_not_found")
