"""Makes a shelf hold what its lock file says, which is what `sks install` does."""

import os

from sks.base.prose import some_of
from sks.library import Library
from sks.operations.install import orphans
from sks.operations.install.installer import Installer, Options, stale_links, update_links
from sks.operations.install.modes import Modes
from sks.operations.install.orphans import Orphan
from sks.operations.install.outcome import Outcome, Summary, by_name, recording_failure
from sks.operations.install.refetch import refetch
from sks.storage import receipts, trash
from sks.storage.lockfile import LockEntry
from sks.storage.plan import Plan, carry_out
from sks.storage.shelf import Installed, Shelf


def reproduce(library: Library, options: Options, local: bool = True) -> Summary:
    """Install what the project's lock records or, unless `local`, what the user's does.

    What has left the lock goes to the trash. A skill that is already whole needs no network.
    """
    shelf = Shelf.of(library.project, local)
    outcomes, to_fetch = carry_out(options.consent, _without_fetching, library, shelf)
    outcomes += refetch(Installer(library, shelf, options), to_fetch, pinned=True).outcomes
    return Summary(by_name(outcomes))


def _without_fetching(
    plan: Plan, library: Library, shelf: Shelf
) -> tuple[list[Outcome], dict[str, LockEntry]]:
    """Do what needs no source. Return the outcomes, and the entries that are left to fetch."""
    lock = shelf.existing_lock()
    left_lock = orphans.find(shelf, lock, library.project)
    outcomes = [_retire(plan, library, orphan) for orphan in left_lock]
    to_fetch = {}
    for name, entry in lock.skills.items():
        installed = Installed(shelf, name, entry)
        if entry.is_whole(installed.folder):
            outcomes.append(_complete(plan, installed))
        else:
            to_fetch[name] = entry
    return outcomes, to_fetch


def _retire(plan: Plan, library: Library, orphan: Orphan) -> Outcome:
    """Trash a skill that has left the lock, unless it is edited.

    Its receipt does not go with it, so a skill that the user restores is theirs, and stays.
    """
    if orphan.edited:
        library.notify(
            f"{orphan.name} has left the lock, and stays because it has local edits: "
            f"{some_of(orphan.edited)}. `sks rm` removes it."
        )
        return Outcome(orphan.name, "kept", orphan.folder)
    outcome = Outcome(orphan.name, "removed", orphan.folder)
    with recording_failure(outcome), plan.all_or_nothing():
        paths = [path for path in (orphan.folder, *orphan.links) if os.path.lexists(path)]
        trash.put_skill(plan, library, orphan.name, paths)
        receipts.drop(plan, orphan.folder)  # git may have removed the folder, and left the links
    return outcome


def _complete(plan: Plan, installed: Installed) -> Outcome:
    """Give a skill whose files are whole its receipt, modes and links."""
    folder, entry = installed.folder, installed.entry
    outcome = Outcome(installed.name, path=folder, commit=entry.commit)
    with recording_failure(outcome), plan.all_or_nothing():
        modes = Modes.of(folder, entry)
        outcome.differences = modes.as_differences()
        if outcome.differences or stale_links(installed):
            outcome.status = "updated"
        modes.apply(plan)
        update_links(plan, installed, entry.agents)
        receipts.keep(plan, folder, entry.expected, entry.executable, entry.agents)
    return outcome
