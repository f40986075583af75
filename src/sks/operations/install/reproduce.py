"""Makes a shelf hold what its lock file says, which is what `sks install` does."""

import os

from sks.base.errors import SksError
from sks.library import Library
from sks.operations.install.installer import Installer, Options
from sks.operations.install.outcome import Outcome, Summary, by_name, recording_failure
from sks.operations.install.refetch import refetch
from sks.storage import receipts, swap, writing
from sks.storage.shelf import Installed, Shelf


def reproduce(library: Library, options: Options, local: bool = True) -> Summary:
    """Install what the project's lock records or, unless `local`, what the user's does.

    A skill that is already whole needs no network.
    """
    shelf = Shelf.of(library.project, local)
    if not os.path.exists(shelf.lock_path):
        message = f"There is no {shelf.lock_path}. `sks add --local SOURCE` starts one."
        raise SksError(message, "file_not_found")
    outcomes = []
    to_fetch = {}
    with writing.exclusively(options.dry_run):
        entries = shelf.lock().skills
        if entries and not options.dry_run:
            swap.recover(shelf.confined(shelf.folder))
        for name, entry in entries.items():
            installed = Installed(shelf, name, entry)
            if entry.is_whole(installed.folder):
                outcomes.append(_complete(installed, options.dry_run))
            else:
                to_fetch[name] = entry
    outcomes += refetch(Installer(library, shelf, options), to_fetch, pinned=True)
    return Summary(by_name(outcomes))


def _complete(installed: Installed, dry_run: bool) -> Outcome:
    """Give a skill whose files are whole its receipt and its links. The caller holds the lock."""
    folder = installed.folder
    outcome = Outcome(installed.name, path=folder, commit=installed.entry.commit)
    with recording_failure(outcome):
        links = installed.shelf.agent_links(installed.entry.agents, folder)
        if not dry_run:
            receipts.keep(folder, installed.entry.expected)
            for link in links:
                installed.shelf.link(link, folder)
    return outcome
