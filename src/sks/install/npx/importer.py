"""`sks import`: takes over the skills that `npx skills` installed, without moving them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sks.agents import AGENTS
from sks.base import hashing
from sks.base.error_codes import ErrorCode
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.changes import trash
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute, recover_if_needed
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.install import lock_trust
from sks.install.installer import Installer, InstallOptions
from sks.install.npx import lock_files
from sks.install.npx.folders import AgentFolders
from sks.install.npx.lock_files import NpxLock
from sks.install.npx.version import IdentifiedVersion, NpxSkill, VersionFinder
from sks.install.outcome import record_errors
from sks.install.source import fetch
from sks.install.source.parsing import Source
from sks.install.state import receipts
from sks.install.state.lockfile import LockEntry
from sks.install.state.store import Store
from sks.library import Library


@dataclass
class ImportOutcome:
    """The outcome for one entry of a lock file, or for a lock file that can't be read."""

    name: str
    lock: str
    """The `npx skills` lock file that lists it."""
    status: Literal["imported", "unchanged", "skipped", "failed"] = "imported"
    path: str | None = None
    commit: str | None = None
    edits: list[str] = field(default_factory=list)
    added: Sequence[str] = ()
    """Always empty, but part of the documented JSON."""
    linked: list[str] = field(default_factory=list)
    """The identical copies that were replaced with symlinks."""
    notes: list[str] = field(default_factory=list)
    reason: str | None = None
    kind: ErrorCode | None = None

    def skip(self, reason: str) -> None:
        self.status = "skipped"
        self.reason = reason

    def fail(self, error: SksError) -> None:
        self.status = "failed"
        self.reason = str(error)
        self.kind = error.code


class _Planned(NamedTuple):
    wanted: NpxSkill
    version: IdentifiedVersion
    result: ImportOutcome


class _Found(NamedTuple):
    wanted: NpxSkill
    copies: list[str]
    source: Source
    result: ImportOutcome


class ImportSummary(NamedTuple):
    skills: list[ImportOutcome]

    @property
    def has_failures(self) -> bool:
        return any(skill.status == "failed" for skill in self.skills)


def import_skills(library: Library, consent: Consent, local: bool | None = None) -> ImportSummary:
    """Import the project's skills if `local`, the user's if False, and both if None.

    Each source is fetched once, even in a dry run, to identify the installed versions.
    """
    locks = []
    if local is not False:
        locks += lock_files.find_project_locks(library.project)
    if local is not True:
        locks += lock_files.find_user_locks()
    if not locks:
        message = Message(
            "Found no skills-lock.json or .skill-lock.json of `npx skills` to import."
        )
        raise SksError(message, "file_not_found")
    recover_if_needed(consent)
    results = []
    for lock in locks:
        lock_outcome = ImportOutcome(os.path.basename(lock.path), lock.path)
        with record_errors(lock_outcome):
            results += _Importer(library, lock, consent).run()
        if lock_outcome.reason:
            results.append(lock_outcome)
    return ImportSummary(results)


class _Importer:
    """Imports the skills of one lock."""

    def __init__(self, library: Library, lock: NpxLock, consent: Consent) -> None:
        self._lock = lock
        self._store = lock.store
        self._consent = consent
        self._installer = Installer(library, lock.store, InstallOptions(consent))
        self._folders = AgentFolders(lock)
        self._own_entries = lock.store.load_lock().skills
        self._users_folders = {folder for agent in AGENTS for folder in agent.user_folders()}
        self._seen_names: set[str] = set()

    def run(self) -> list[ImportOutcome]:
        results = []
        by_source: dict[Source, list[_Found]] = {}
        for name, raw in sorted(self._lock.skills().items()):
            result = ImportOutcome(name, self._lock.path)
            results.append(result)
            with record_errors(result):
                if found := self._find_installed_folder(raw, result):
                    by_source.setdefault(found.source, []).append(found)
        planned = []
        for source, group in by_source.items():
            with record_errors(*(found.result for found in group)):
                planned += self._plan_group(source, group)
        with record_errors(*(one.result for one in planned)):
            execute(self._consent, self._plan_batch, planned)
        return results

    def _plan_batch(self, plan: Plan, batch: list[_Planned]) -> None:
        lock = self._store.load_lock(plan)
        for wanted, version, result in batch:
            with record_errors(result), plan.all_or_nothing():
                if wanted.name in lock.skills:
                    raise SksError(
                        Message("Another sks process has just installed {name}.", name=wanted.name),
                        "busy",
                    )
                for path in (wanted.folder, *result.linked):
                    if is_symlink(path) or hashing.hash_folder(path) != wanted.hashes:
                        raise SksError(
                            Message("{path} changed during the import. Try again.", path=path),
                            "busy",
                        )
                if plan.why_no_symlinks and result.linked:
                    result.notes.append(
                        f"Its copies are kept, and will not be updated: {plan.why_no_symlinks}"
                    )
                    result.linked = []
                for copy in result.linked:
                    trash.move_to_trash(
                        plan, TrashEntry(name=f"{wanted.name} (a copy)", paths=[copy])
                    )
                    self._store.add_symlink(plan, copy, wanted.folder)
                # An update replaces whatever matches the receipt, so the receipt must not include
                # edits.
                files = version.entry.files
                if not version.edits:
                    files = {name: wanted.hashes[name] for name in files.keys() & wanted.hashes}
                receipts.save(plan, wanted.folder, files, version.entry.executable)
                lock.skills[wanted.name] = version.entry
        self._store.save_lock_first(plan, lock)

    def _find_installed_folder(self, raw: object, result: ImportOutcome) -> _Found | None:
        """Find an entry's folder, or record in `result` why there is nothing to import."""
        npx_entry = lock_files.parse_entry(raw)
        name = lock_files.to_folder_name(result.name)
        own_entry = self._own_entries.get(name)
        copies = self._folders.find(name)
        result.path = copies.folder if copies else None
        if npx_entry.unsupported_reason:
            result.skip(npx_entry.unsupported_reason)
        elif name in self._seen_names:
            result.skip(f"Another entry in that lock file also uses the folder {name}.")
        elif own_entry and self._was_imported(name, own_entry):
            result.status = "unchanged"
            result.path = self._store.installed_folder(name, own_entry)
            result.commit = own_entry.commit
        elif own_entry or os.path.lexists(self._store.skill_path(name)):
            folder = self._store.installed_folder(name, own_entry)
            result.skip(f"sks has a skill named {name} already: {folder}")
        elif copies is None:
            result.skip(f"{name} is not in any agent's folder. To install it, use `sks add`.")
        elif self._store.project and os.path.dirname(copies.folder) in self._users_folders:
            result.skip("It is in a user-level folder, which a project's lock file can't manage.")
        else:
            self._seen_names.add(name)
            stands_in = self._folders.get_portable_parent_folder(copies.folder)
            wanted = NpxSkill(
                npx_entry, copies.folder, stands_in, hashing.hash_folder(copies.folder)
            )
            return _Found(wanted, copies.copies, self._lock.parse_source(npx_entry), result)
        return None

    def _was_imported(self, name: str, own_entry: LockEntry) -> bool:
        """Return whether sks's entry with this name refers to the same folder."""
        if own_entry.stands_in is None:
            return False
        copies = self._folders.find(name)
        return copies is None or self._store.installed_folder(name, own_entry) in copies.all_folders

    def _plan_group(self, source: Source, group: list[_Found]) -> list[_Planned]:
        lock_trust.require_trusted_source(self._store, source, [])
        planned = []
        with fetch.open_checkout(source, progress=self._consent.progress) as checkout:
            finder = VersionFinder(self._installer, checkout)
            for found in group:
                with record_errors(found.result):
                    planned.append(self._plan_import(found, finder.identify(found.wanted)))
        return planned

    def _plan_import(self, found: _Found, version: IdentifiedVersion) -> _Planned:
        wanted, result = found.wanted, found.result
        identical = [copy for copy in found.copies if _is_redundant_copy(copy, found, version)]
        if identical:
            copies = ", ".join(identical)
            question = f"Replace {copies} with a symlink to the identical {wanted.folder}?"
            self._consent.ask(Question(question))
        version.entry.agents = self._folders.find_linked_agents(wanted.folder, identical)
        result.commit = version.entry.commit
        result.edits = version.edits
        result.linked = identical
        result.notes = _make_version_notes(self._store, wanted, version)
        for copy in found.copies:
            if copy not in identical:
                result.notes.append(
                    f"{copy} is a different version. It is kept, and will not be updated."
                )
        return _Planned(wanted, version, result)


def _is_redundant_copy(copy: str, found: _Found, version: IdentifiedVersion) -> bool:
    """Return whether a copy is identical to the skill's folder, and is not its source."""
    original = os.path.join(found.source.location, os.path.dirname(version.entry.path))
    if found.source.is_local and os.path.realpath(original) == os.path.realpath(copy):
        return False
    return hashing.hash_folder(copy) == found.wanted.hashes


def _make_version_notes(store: Store, wanted: NpxSkill, version: IdentifiedVersion) -> list[str]:
    scope = "" if store.project else " --global"
    if version.warning:
        return [version.warning]
    if not version.edits and version.entry.files.items() - wanted.hashes.items():
        return [f"`npx skills` did not copy all of it. To complete it, run `sks install{scope}`."]
    return []
