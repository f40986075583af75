"""Takes the skills in the locks of `npx skills` into `sks`'s own, where they stand."""

import os
from collections.abc import Callable
from typing import NamedTuple

from sks.agents import AGENTS
from sks.base.errors import SksError
from sks.library import Library
from sks.operations.install import git, lock_trust
from sks.operations.install.importing import npx_lock, writing
from sks.operations.install.importing.npx_lock import NpxLock
from sks.operations.install.importing.origin import Finder, Origin, Wanted
from sks.operations.install.importing.result import Import, Imported, recording_failure
from sks.operations.install.importing.standing import AgentFolders
from sks.operations.install.importing.writing import Planned
from sks.operations.install.installer import Installer, Options
from sks.operations.install.sources import Source
from sks.storage import lockfile
from sks.storage.lockfile import LockEntry
from sks.storage.shelf import Shelf
from sks.storage.writing import resume

Confirm = Callable[[str, list[str]], None]
"""Gets a skill's folder and its identical copies, and raises unless those may become links."""


class _Candidate(NamedTuple):
    wanted: Wanted
    copies: list[str]
    source: Source
    result: Imported


def take_over(
    library: Library, confirm: Confirm, local: bool | None = None, dry_run: bool = False
) -> Import:
    """Import the project's skills if `local`, the user's if it is false, and both if it is None.

    Each source is fetched once, even in a dry run, to learn which versions are installed.
    """
    locks = []
    if local is not False:
        locks += npx_lock.of_project(library.project)
    if local is not True:
        locks += npx_lock.of_user()
    if not locks:
        message = "There is no lock file of `npx skills` to import: no skills-lock.json"
        raise SksError(f"{message} or .skill-lock.json.", "file_not_found")
    resume(dry_run=dry_run)
    results = []
    for lock in locks:
        as_a_whole = Imported(os.path.basename(lock.path), lock.path)
        with recording_failure(as_a_whole):
            results += _Importer(library, lock, confirm, dry_run).run()
        if as_a_whole.reason:
            results.append(as_a_whole)
    return Import(results)


class _Importer:
    """Imports the skills of one lock."""

    def __init__(self, library: Library, lock: NpxLock, confirm: Confirm, dry_run: bool) -> None:
        self._lock = lock
        self._shelf = lock.shelf
        self._confirm = confirm
        self._dry_run = dry_run
        # The installer only reads sources here, so there is never a risk to approve.
        self._installer = Installer(library, lock.shelf, Options(lambda *_: None, dry_run=True))
        self._folders = AgentFolders(lock)
        self._ours = lock.shelf.lock().skills
        self._users_folders = {folder for agent in AGENTS for folder in agent.user_folders()}
        self._names_met: set[str] = set()

    def run(self) -> list[Imported]:
        results = []
        by_source: dict[Source, list[_Candidate]] = {}
        for name, raw in sorted(self._lock.skills().items()):
            result = Imported(name, self._lock.path)
            results.append(result)
            with recording_failure(result):
                if candidate := self._candidate(raw, result):
                    by_source.setdefault(candidate.source, []).append(candidate)
        planned = []
        for source, group in by_source.items():
            with recording_failure(*(candidate.result for candidate in group)):
                planned += self._plan_group(source, group)
        if planned and not self._dry_run:
            writing.write(self._shelf, planned)
        return results

    def _candidate(self, raw: object, result: Imported) -> _Candidate | None:
        """Return the skill of an entry, or say in the result why there is nothing to take."""
        theirs = npx_lock.entry_from(raw)
        name = npx_lock.folder_name(result.name)
        ours = self._ours.get(name)
        standing = self._folders.find(name)
        result.path = standing.folder if standing else None
        if theirs.why_not:
            result.skip(theirs.why_not)
        elif name in self._names_met:
            result.skip(f"Another entry of that lock has the folder {name} too.")
        elif ours and self._was_imported(name, ours):
            result.status = "unchanged"
            result.path = self._shelf.place_of(name, ours)
            result.commit = ours.commit
        elif ours or os.path.lexists(self._shelf.place(name)):
            result.skip(f"sks has a skill named {name} already: {self._shelf.place_of(name, ours)}")
        elif standing is None:
            result.skip(f"No agent's folder holds {name}. `sks add` installs it from its source.")
        elif self._shelf.project and os.path.dirname(standing.folder) in self._users_folders:
            result.skip("Its folder is one of your own, which a project's lock can't look after.")
        else:
            self._names_met.add(name)
            stands_in = self._folders.spelling_of(standing.folder)
            wanted = Wanted(theirs, standing.folder, stands_in, lockfile.hashes_in(standing.folder))
            return _Candidate(wanted, standing.copies, self._lock.source_of(theirs), result)
        return None

    def _was_imported(self, name: str, ours: LockEntry) -> bool:
        """Tell whether `sks`'s entry with this name is for the same folder as this lock's."""
        if ours.stands_in is None:
            return False
        standing = self._folders.find(name)
        return standing is None or self._shelf.place_of(name, ours) in standing.every

    def _plan_group(self, source: Source, group: list[_Candidate]) -> list[Planned]:
        lock_trust.require_for_source(self._shelf, source, [])
        planned = []
        with git.fetched(source) as checkout:
            finder = Finder(self._installer, checkout)
            for candidate in group:
                with recording_failure(candidate.result):
                    planned.append(self._plan(candidate, finder.origin_of(candidate.wanted)))
        return planned

    def _plan(self, candidate: _Candidate, origin: Origin) -> Planned:
        wanted, result = candidate.wanted, candidate.result
        identical = [copy for copy in candidate.copies if _is_spare(copy, candidate, origin)]
        if identical and not self._dry_run:
            self._confirm(wanted.folder, identical)
        origin.entry.agents = self._folders.agents_reaching(wanted.folder, identical)
        result.commit = origin.entry.commit
        result.edits = origin.edits
        result.added = sorted(origin.missing)
        result.linked = identical
        result.notes = _notes(self._shelf, wanted, origin)
        for copy in candidate.copies:
            if copy not in identical:
                result.notes.append(f"{copy} is another version. It stays, and is not updated.")
        return Planned(wanted, origin, result)


def _is_spare(copy: str, candidate: _Candidate, origin: Origin) -> bool:
    """Tell whether a copy holds just what the skill's folder does, and is not its source."""
    original = os.path.join(candidate.source.location, os.path.dirname(origin.entry.path))
    if candidate.source.is_local and os.path.realpath(original) == os.path.realpath(copy):
        return False
    return lockfile.hashes_in(copy) == candidate.wanted.hashes


def _notes(shelf: Shelf, wanted: Wanted, origin: Origin) -> list[str]:
    """Return what the user should know of how the skill relates to its entry."""
    copied = {
        way: hashed for way, hashed in origin.entry.files.items() if way not in origin.missing
    }
    scope = "" if shelf.project else " --global"
    if origin.doubt:
        return [origin.doubt]
    if not origin.edits and copied != wanted.hashes:
        return [
            f"sks would copy it a little differently, such as its links. Run `sks install{scope}`."
        ]
    return []
