"""Makes a shelf hold what its lock file says, which is what `sks install` does."""

from sks.library import Library
from sks.operations.install import agent_links, orphans
from sks.operations.install.installer import Installer, Options
from sks.operations.install.modes import Modes
from sks.operations.install.orphans import Orphan
from sks.operations.install.outcome import Outcome, Summary, by_name, recording_failure
from sks.operations.install.refetch import Aim, refetch
from sks.storage import receipts, swap, writing
from sks.storage.shelf import Installed, Shelf

_MOST_EDITS_NAMED = 20


def reproduce(library: Library, options: Options, local: bool = True) -> Summary:
    """Install what the project's lock records or, unless `local`, what the user's does.

    What has left the lock goes to the trash. A skill that is already whole needs no network.
    """
    shelf = Shelf.of(library.project, local)
    shelf.existing_lock()  # a missing or damaged one stops all, before anything is written
    outcomes = []
    to_fetch = {}
    with writing.exclusively(options.dry_run):
        lock = shelf.existing_lock()
        entries = lock.skills
        if entries and not options.dry_run:
            swap.recover(shelf.confined(shelf.folder))
        for orphan in orphans.find(shelf, lock, library.project):
            outcomes.append(_retire(library, orphan, options.dry_run))
        for name, entry in entries.items():
            installed = Installed(shelf, name, entry)
            if entry.is_whole(installed.folder):
                outcomes.append(_complete(installed, options.dry_run))
            else:
                to_fetch[name] = entry
    outcomes += refetch(Installer(library, shelf, options), to_fetch, Aim(pinned=True)).outcomes
    return Summary(by_name(outcomes))


def _retire(library: Library, orphan: Orphan, dry_run: bool) -> Outcome:
    """Trash a skill that has left the lock, unless it is edited. The caller holds the lock."""
    if orphan.edited:
        library.notify(
            f"{orphan.name} has left the lock, and stays because it has local edits: "
            f"{', '.join(orphan.edited[:_MOST_EDITS_NAMED])}. `sks rm` removes it."
        )
        return Outcome(orphan.name, "kept", orphan.folder)
    outcome = Outcome(orphan.name, "removed", orphan.folder)
    if not dry_run:
        with recording_failure(outcome):
            orphans.put_in_trash(orphan)
    return outcome


def _complete(installed: Installed, dry_run: bool) -> Outcome:
    """Give a skill whose files are whole its receipt, modes and links, under the caller's lock."""
    folder = installed.folder
    outcome = Outcome(installed.name, path=folder, commit=installed.entry.commit)
    with recording_failure(outcome):
        links = installed.shelf.agent_links(installed.entry.agents, folder)
        modes = Modes.of(folder, installed.entry)
        outcome.differences = modes.as_differences()
        if outcome.differences or agent_links.stale(installed):
            outcome.status = "updated"
        if not dry_run:
            receipts.keep(folder, installed.entry.expected)
            modes.apply()
            agent_links.bring_in_step(installed, links)
    return outcome
