"""Takes the skills in the locks of `npx skills` into `sks`'s own, where they stand."""

import os
from typing import NamedTuple

from sks.agents import AGENTS
from sks.base.errors import SksError
from sks.library import Library
from sks.operations.install import fetch, lock_trust
from sks.operations.install.importing import npx_lock
from sks.operations.install.importing.npx_lock import NpxLock
from sks.operations.install.importing.origin import Finder, Origin, Wanted
from sks.operations.install.importing.result import Import, Imported, recording_failure
from sks.operations.install.importing.standing import AgentFolders
from sks.operations.install.installer import Installer, Options
from sks.operations.install.sources import Source
from sks.storage import lockfile, receipts, trash
from sks.storage.lockfile import LockEntry
from sks.storage.plan import Consent, Plan, Question, carry_out, catch_up
from sks.storage.shelf import Shelf
from sks.storage.trash import Trashed


class _Planned(NamedTuple):
    wanted: Wanted
    origin: Origin
    result: Imported


class _Candidate(NamedTuple):
    wanted: Wanted
    copies: list[str]
    source: Source
    result: Imported


def take_over(library: Library, consent: Consent, local: bool | None = None) -> Import:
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
    catch_up(consent)
    results = []
    for lock in locks:
        as_a_whole = Imported(os.path.basename(lock.path), lock.path)
        with recording_failure(as_a_whole):
            results += _Importer(library, lock, consent).run()
        if as_a_whole.reason:
            results.append(as_a_whole)
    return Import(results)


class _Importer:
    """Imports the skills of one lock."""

    def __init__(self, library: Library, lock: NpxLock, consent: Consent) -> None:
        self._lock = lock
        self._shelf = lock.shelf
        self._consent = consent
        self._installer = Installer(library, lock.shelf, Options(consent))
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
        with recording_failure(*(one.result for one in planned)):
            carry_out(self._consent, self._write, planned)
        return results

    def _write(self, plan: Plan, batch: list[_Planned]) -> None:
        lock = self._shelf.lock(plan)
        for wanted, origin, result in batch:
            with recording_failure(result), plan.all_or_nothing():
                if wanted.name in lock.skills:
                    raise SksError(f"Another sks installed {wanted.name} meanwhile.", "busy")
                for path in (wanted.folder, *result.linked):
                    if os.path.islink(path) or lockfile.hashes_in(path) != wanted.hashes:
                        raise SksError(f"{path} changed meanwhile. Try again.", "busy")
                for copy in result.linked:
                    trash.put(plan, Trashed(name=f"{wanted.name} (a copy)", paths=[copy]))
                    self._shelf.link(plan, copy, wanted.folder)
                # A receipt lets an update replace the files unasked, so it must cover no edit.
                files = origin.entry.files if origin.edits else wanted.hashes
                receipts.keep(plan, wanted.folder, files, origin.entry.executable)
                lock.skills[wanted.name] = origin.entry
        self._shelf.save(plan, lock)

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

    def _plan_group(self, source: Source, group: list[_Candidate]) -> list[_Planned]:
        lock_trust.require_for_source(self._shelf, source, [])
        planned = []
        with fetch.fetched(source) as checkout:
            finder = Finder(self._installer, checkout)
            for candidate in group:
                with recording_failure(candidate.result):
                    planned.append(self._plan(candidate, finder.origin_of(candidate.wanted)))
        return planned

    def _plan(self, candidate: _Candidate, origin: Origin) -> _Planned:
        wanted, result = candidate.wanted, candidate.result
        identical = [copy for copy in candidate.copies if _is_spare(copy, candidate, origin)]
        if identical:
            copies = ", ".join(identical)
            question = f"Replace {copies} with a link to the identical {wanted.folder}?"
            self._consent.ask(Question(question))
        origin.entry.agents = self._folders.agents_reaching(wanted.folder, identical)
        result.commit = origin.entry.commit
        result.edits = origin.edits
        result.linked = identical
        result.notes = _notes(self._shelf, wanted, origin)
        for copy in candidate.copies:
            if copy not in identical:
                result.notes.append(f"{copy} is another version. It stays, and is not updated.")
        return _Planned(wanted, origin, result)


def _is_spare(copy: str, candidate: _Candidate, origin: Origin) -> bool:
    """Tell whether a copy holds just what the skill's folder does, and is not its source."""
    original = os.path.join(candidate.source.location, os.path.dirname(origin.entry.path))
    if candidate.source.is_local and os.path.realpath(original) == os.path.realpath(copy):
        return False
    return lockfile.hashes_in(copy) == candidate.wanted.hashes


def _notes(shelf: Shelf, wanted: Wanted, origin: Origin) -> list[str]:
    """Return what the user should know of how the skill relates to its entry."""
    scope = "" if shelf.project else " --global"
    if origin.doubt:
        return [origin.doubt]
    if not origin.edits and origin.entry.files != wanted.hashes:
        return [f"`npx skills` did not copy it exactly. `sks install{scope}` completes it."]
    return []
