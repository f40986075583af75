"""Takes the skills in the locks of `npx skills` into `sks`'s own, where they stand."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sks import agents
from sks.agents import AGENTS
from sks.base import places
from sks.base.codes import Code
from sks.base.errors import SksError
from sks.base.iterables import first_by
from sks.base.paths import is_inside, leads_into, points_to, real_place, relative
from sks.install import fetch, lock_trust, npx_lock
from sks.install.installer import Installer, Options, recording_failure
from sks.install.npx_lock import NpxLock
from sks.install.npx_version import Finder, Version, Wanted
from sks.install.sources import Source
from sks.library import Library
from sks.skills.agent_folders import project_folders
from sks.skills.scan import read
from sks.storage import lockfile, receipts, trash
from sks.storage.lockfile import LockEntry
from sks.storage.plan import Consent, Plan, Question, carry_out, catch_up
from sks.storage.store import Store
from sks.storage.trash import Trashed


@dataclass
class Imported:
    """What happened to one entry of a lock, or to a lock that can't be read."""

    name: str
    lock: str
    """The lock file of `npx skills` that names it."""
    status: Literal["imported", "unchanged", "skipped", "failed"] = "imported"
    path: str | None = None
    commit: str | None = None
    edits: list[str] = field(default_factory=list)
    added: Sequence[str] = ()
    """It is empty: `sks install` adds the files that `npx skills` left out of its copy."""
    linked: list[str] = field(default_factory=list)
    """The identical copies that became links."""
    notes: list[str] = field(default_factory=list)
    reason: str | None = None
    """Why it was skipped, or failed."""
    kind: Code | None = None

    def skip(self, reason: str) -> None:
        self.status = "skipped"
        self.reason = reason

    def fail(self, error: SksError) -> None:
        self.status = "failed"
        self.reason = str(error)
        self.kind = error.code


class _Planned(NamedTuple):
    wanted: Wanted
    version: Version
    result: Imported


class _Found(NamedTuple):
    wanted: Wanted
    copies: list[str]
    source: Source
    result: Imported


class Import(NamedTuple):
    """What happened to all the skills of one `sks import`."""

    skills: list[Imported]

    @property
    def has_failures(self) -> bool:
        return any(skill.status == "failed" for skill in self.skills)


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
        self._store = lock.store
        self._consent = consent
        self._installer = Installer(library, lock.store, Options(consent))
        self._folders = _AgentFolders(lock)
        self._ours = lock.store.lock().skills
        self._users_folders = {folder for agent in AGENTS for folder in agent.user_folders()}
        self._names_met: set[str] = set()

    def run(self) -> list[Imported]:
        results = []
        by_source: dict[Source, list[_Found]] = {}
        for name, raw in sorted(self._lock.skills().items()):
            result = Imported(name, self._lock.path)
            results.append(result)
            with recording_failure(result):
                if found := self._found(raw, result):
                    by_source.setdefault(found.source, []).append(found)
        planned = []
        for source, group in by_source.items():
            with recording_failure(*(found.result for found in group)):
                planned += self._plan_group(source, group)
        with recording_failure(*(one.result for one in planned)):
            carry_out(self._consent, self._write, planned)
        return results

    def _write(self, plan: Plan, batch: list[_Planned]) -> None:
        lock = self._store.lock(plan)
        for wanted, version, result in batch:
            with recording_failure(result), plan.all_or_nothing():
                if wanted.name in lock.skills:
                    raise SksError(f"Another sks installed {wanted.name} meanwhile.", "busy")
                for path in (wanted.folder, *result.linked):
                    if os.path.islink(path) or lockfile.hashes_in(path) != wanted.hashes:
                        raise SksError(f"{path} changed meanwhile. Try again.", "busy")
                for copy in result.linked:
                    trash.put(plan, Trashed(name=f"{wanted.name} (a copy)", paths=[copy]))
                    self._store.link(plan, copy, wanted.folder)
                # A receipt lets an update replace the files unasked, so it must cover no edit.
                files = version.entry.files
                if not version.edits:
                    files = {name: wanted.hashes[name] for name in files.keys() & wanted.hashes}
                receipts.keep(plan, wanted.folder, files, version.entry.executable)
                lock.skills[wanted.name] = version.entry
        self._store.save_first(plan, lock)

    def _found(self, raw: object, result: Imported) -> _Found | None:
        """Return the skill of an entry, or say in the result why there is nothing to take."""
        theirs = npx_lock.entry_from(raw)
        name = npx_lock.folder_name(result.name)
        ours = self._ours.get(name)
        copies = self._folders.find(name)
        result.path = copies.folder if copies else None
        if theirs.why_not:
            result.skip(theirs.why_not)
        elif name in self._names_met:
            result.skip(f"Another entry of that lock has the folder {name} too.")
        elif ours and self._was_imported(name, ours):
            result.status = "unchanged"
            result.path = self._store.place_of(name, ours)
            result.commit = ours.commit
        elif ours or os.path.lexists(self._store.place(name)):
            result.skip(f"sks has a skill named {name} already: {self._store.place_of(name, ours)}")
        elif copies is None:
            result.skip(f"No agent's folder holds {name}. `sks add` installs it from its source.")
        elif self._store.project and os.path.dirname(copies.folder) in self._users_folders:
            result.skip("Its folder is one of your own, which a project's lock can't look after.")
        else:
            self._names_met.add(name)
            stands_in = self._folders.spelling_of(copies.folder)
            wanted = Wanted(theirs, copies.folder, stands_in, lockfile.hashes_in(copies.folder))
            return _Found(wanted, copies.copies, self._lock.source_of(theirs), result)
        return None

    def _was_imported(self, name: str, ours: LockEntry) -> bool:
        """Tell whether `sks`'s entry with this name is for the same folder as this lock's."""
        if ours.stands_in is None:
            return False
        copies = self._folders.find(name)
        return copies is None or self._store.place_of(name, ours) in copies.every

    def _plan_group(self, source: Source, group: list[_Found]) -> list[_Planned]:
        lock_trust.require_for_source(self._store, source, [])
        planned = []
        with fetch.fetched(source) as checkout:
            finder = Finder(self._installer, checkout)
            for found in group:
                with recording_failure(found.result):
                    planned.append(self._plan(found, finder.version_of(found.wanted)))
        return planned

    def _plan(self, found: _Found, version: Version) -> _Planned:
        wanted, result = found.wanted, found.result
        identical = [copy for copy in found.copies if _is_spare(copy, found, version)]
        if identical:
            copies = ", ".join(identical)
            question = f"Replace {copies} with a link to the identical {wanted.folder}?"
            self._consent.ask(Question(question))
        version.entry.agents = self._folders.agents_reaching(wanted.folder, identical)
        result.commit = version.entry.commit
        result.edits = version.edits
        result.linked = identical
        result.notes = _notes(self._store, wanted, version)
        for copy in found.copies:
            if copy not in identical:
                result.notes.append(f"{copy} is another version. It stays, and is not updated.")
        return _Planned(wanted, version, result)


def _is_spare(copy: str, found: _Found, version: Version) -> bool:
    """Tell whether a copy holds just what the skill's folder does, and is not its source."""
    original = os.path.join(found.source.location, os.path.dirname(version.entry.path))
    if found.source.is_local and os.path.realpath(original) == os.path.realpath(copy):
        return False
    return lockfile.hashes_in(copy) == found.wanted.hashes


def _notes(store: Store, wanted: Wanted, version: Version) -> list[str]:
    """Return what the user should know of how the skill relates to its entry."""
    scope = "" if store.project else " --global"
    if version.doubt:
        return [version.doubt]
    if not version.edits and version.entry.files.items() - wanted.hashes.items():
        return [f"`npx skills` did not copy it exactly. `sks install{scope}` completes it."]
    return []


# Finds where `npx skills` put a skill, and which agents reach it there.


class _Copies(NamedTuple):
    """The folders of one skill."""

    folder: str
    """The one that `sks` looks after from now on."""
    copies: list[str]
    """The others, in other agents' folders."""

    @property
    def every(self) -> list[str]:
        return [self.folder, *self.copies]


class _AgentFolders:
    """The folders in which the skills of one lock may be."""

    def __init__(self, lock: NpxLock) -> None:
        self._project = lock.store.project
        top = lock.folder if self._project else places.home()
        folders = [os.path.join(top, ".agents", "skills")]
        if self._project:
            folders += project_folders(top)
        else:
            folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
        usable = [folder for folder in folders if self._is_usable(folder)]
        # A folder may be a link to another, and then the real one names both.
        usable.sort(key=lambda folder: os.path.realpath(folder) != folder)
        self._folders = list(first_by(usable, os.path.realpath).values())
        self._top = top

    def find(self, name: str) -> _Copies | None:
        """Return the real folders with this name that hold a skill, the shared one first."""
        paths = [os.path.join(folder, name) for folder in self._folders]
        real = [path for path in paths if _holds_skill(path)]
        # A folder in plain sight, such as `skills`, more often holds an original than a copy.
        hidden = [path for path in real if not self._project or self._is_hidden(path)]
        found = hidden or real
        return _Copies(found[0], found[1:]) if found else None

    def spelling_of(self, skill_folder: str) -> str:
        """Return how the lock names the agent's folder that holds a skill."""
        folder = os.path.dirname(skill_folder)
        start = self._project or places.home()
        return relative(folder, start) if is_inside(folder, start) else folder

    def agents_reaching(self, target: str, copies: list[str]) -> list[str]:
        """Return an agent for each folder with a link to the target, or with one of the copies."""
        links = {}
        for agent in agents.AGENTS:
            project = self._project
            folders = agent.project_folders(project) if project else agent.user_folders()
            for folder in folders[:1]:
                link = os.path.join(folder, os.path.basename(target))
                if (link in copies or points_to(link, target)) and self._is_usable(folder):
                    links[agent.name] = real_place(link)
        return sorted(first_by(links, links.__getitem__).values())

    def _is_hidden(self, path: str) -> bool:
        return relative(path, self._top).startswith(".")

    def _is_usable(self, folder: str) -> bool:
        stays_inside = not self._project or leads_into(folder, self._project)
        return os.path.isdir(folder) and stays_inside


def _holds_skill(path: str) -> bool:
    return not os.path.islink(path) and read.skill_file(path) is not None
