"""Fetches installed skills again from their locked sources, for `update` and `install`."""

import os
from typing import NamedTuple

from sks.base import hashing
from sks.base.errors import SksError
from sks.base.message import Message
from sks.install import lock_trust, update_diff, upstream
from sks.install.file_modes import ExecutableBits
from sks.install.gitignored_files import IgnoreFilter
from sks.install.installer import Installer, PendingInstall
from sks.install.outcome import InstallOutcome, InstallSummary, NewSkill, record_errors
from sks.install.placement import Placement
from sks.install.source import archive, fetch, omissions, parsing
from sks.install.source.contents import SourceContents
from sks.install.source.fetch import Checkout
from sks.install.source.parsing import Source
from sks.install.source.selecting import Candidate, slugify
from sks.install.state.lockfile import LockEntry, SeenSkills
from sks.install.state.store import Store


class _SourceVersion(NamedTuple):
    location: str
    ref: str | None
    commit: str | None


class _LockedSkill(NamedTuple):
    name: str
    entry: LockEntry
    outcome: InstallOutcome


def refetch_skills(
    installer: Installer, entries: dict[str, LockEntry], *, pinned: bool, with_diff: bool = False
) -> InstallSummary:
    """Install the locked versions if `pinned`, and otherwise the newest.

    Each source is fetched once for all of its skills.
    """
    outcomes = []
    new_skills: list[NewSkill] = []
    groups: dict[_SourceVersion, list[_LockedSkill]] = {}
    for name, entry in entries.items():
        outcome = InstallOutcome(name)
        outcomes.append(outcome)
        version = _SourceVersion(entry.source, entry.ref, entry.commit if pinned else None)
        groups.setdefault(version, []).append(_LockedSkill(name, entry, outcome))
    for version, group in groups.items():
        with record_errors(*(locked.outcome for locked in group)):
            source = _parse_locked_source(installer.store, version, group)
            if not pinned and archive.is_archive(source) and not os.path.lexists(source.location):
                gone = Message(
                    "{path} is gone, so its skills stay as they are.", path=source.location
                )
                installer.library.notify(gone)
                continue
            with fetch.open_checkout(
                source, version.commit, installer.library.progress
            ) as checkout:
                contents = installer.read_contents(checkout.folder)
                batch = _check_skills(installer, checkout, contents, group, pinned, with_diff)
                seen: list[SeenSkills] = []
                if not pinned:
                    new, seen = upstream.find_new_skills(
                        installer, checkout, group[0].entry, contents.candidates
                    )
                    new_skills += new
                installer.install_batch(batch, seen)
                if not pinned:
                    installer.report_dead_links(batch, contents.candidates)
    return InstallSummary(outcomes, new_skills)


def _parse_locked_source(
    store: Store, version: _SourceVersion, group: list[_LockedSkill]
) -> Source:
    source = parsing.parse_source(version.location, os.path.dirname(store.lock_path))
    lock_trust.require_trusted_source(store, source, [locked.entry.commit for locked in group])
    return parsing.validate_source(source._replace(ref=version.ref))


def _check_skills(
    installer: Installer,
    checkout: Checkout,
    contents: SourceContents,
    group: list[_LockedSkill],
    pinned: bool,
    with_diff: bool,
) -> list[PendingInstall]:
    """Return the skills from one source that can be installed."""
    force = installer.options.force
    candidates = {candidate.path: candidate for candidate in contents.candidates}
    ignored = IgnoreFilter(checkout, candidates.values())
    planned = []
    for locked in group:
        with record_errors(locked.outcome):
            candidate = ignored.apply(_find_in_source(locked, candidates, checkout))
            candidate = lock_trust.exclude_untracked_files(
                installer.store, checkout.source, candidate
            )
            placement = Placement(installer.store, locked.name, locked.entry, checkout, candidate)
            if with_diff:
                locked.outcome.diff = update_diff.diff_update(installer.library, placement, force)
            if pinned:
                planned.append(_check_pinned_skill(installer, placement, locked))
            else:
                planned.append(installer.check(placement, locked.outcome, [], exactly=force))
    written = [pending.placement.candidate for pending in planned if pending.with_files]
    for line in omissions.format_omissions(
        omissions.find_omissions_in_chosen(contents, written), contents.top
    ):
        installer.library.notify(line)
    return planned


def _check_pinned_skill(
    installer: Installer, placement: Placement, locked: _LockedSkill
) -> PendingInstall:
    if placement.entry.hash != locked.entry.hash:
        message = Message(
            "{name} does not match the hash in {lock_path}.",
            name=locked.name,
            lock_path=installer.store.lock_path,
        )
        raise SksError(message, "hash_mismatch")
    if locked.entry.executable is not None:
        placement.modes = ExecutableBits.for_entry(placement.target, locked.entry)
    placement.entry.executable = locked.entry.executable  # `install` leaves the lock as it is
    pending = installer.check(placement, locked.outcome, locked.entry.agents, exactly=True)
    if locked.outcome.status == "updated":
        present = placement.installed_files().hashes
        locked.outcome.differences |= hashing.diff_hashes(present, placement.entry.expected_hashes)
    return pending


def _find_in_source(
    locked: _LockedSkill, candidates: dict[str, Candidate], checkout: Checkout
) -> Candidate:
    """Find the skill at its locked path or, if it has moved, by its name."""
    old_path = os.path.normpath(os.path.join(checkout.folder, locked.entry.path))
    if old_path in candidates:
        return candidates[old_path]
    for candidate in candidates.values():
        if slugify(candidate.name) == slugify(locked.entry.original_name or locked.name):
            return candidate
    message = Message(
        "{source} no longer has this skill. To remove it, run `sks rm`.", source=locked.entry.source
    )
    raise SksError(message, "skill_not_found")
