"""Makes a store hold what its lock file says, which is what `sks install` does."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sks import agents
from sks.base import git, places
from sks.base.errors import SksError
from sks.base.paths import leads_into, real_place, relative, target_of
from sks.base.text import composed, some_of
from sks.install.installer import Installer, Options, Outcome, Summary, by_name, recording_failure
from sks.install.modes import Modes
from sks.install.refetch import refetch
from sks.library import Library
from sks.skills.agent_folders import project_folders
from sks.storage import lockfile, receipts, trash
from sks.storage.agent_settings import DisableSwitches
from sks.storage.installed_files import InstalledFiles
from sks.storage.links import LinkIndex, links_in_skill_folders, stale_links, update_links
from sks.storage.lockfile import Lock, LockEntry
from sks.storage.plan import Plan, carry_out
from sks.storage.store import Installed, Store

State = Literal["ok", "missing", "edited", "outdated", "orphaned"]


def reproduce(library: Library, options: Options, local: bool = True) -> Summary:
    """Install what the project's lock records or, unless `local`, what the user's does.

    What has left the lock goes to the trash. A skill that is already whole needs no network.
    """
    store = Store.of(library.project, local)
    outcomes, to_fetch = carry_out(options.consent, _without_fetching, library, store)
    outcomes += refetch(Installer(library, store, options), to_fetch, pinned=True).outcomes
    return Summary(by_name(outcomes))


def _without_fetching(
    plan: Plan, library: Library, store: Store
) -> tuple[list[Outcome], dict[str, LockEntry]]:
    """Do what needs no source. Return the outcomes, and the entries that are left to fetch."""
    lock = store.existing_lock()
    left_lock = _orphans(store, lock, library.project)
    switches = DisableSwitches(library)
    outcomes = [_retire(plan, library, switches, orphan) for orphan in left_lock]
    to_fetch = {}
    for name, entry in lock.skills.items():
        installed = Installed(store, name, entry)
        present = InstalledFiles(installed.folder, entry.expected)
        if os.path.isdir(installed.folder) and present.hashes == entry.expected:
            outcomes.append(_complete(plan, installed))
        else:
            to_fetch[name] = entry
    return outcomes, to_fetch


class Orphan(NamedTuple):
    """A skill that has a receipt, but no entry in the lock."""

    name: str
    folder: str
    """Where it was installed. If git has removed the folder, only the links are left."""
    links: list[str]
    edited: list[str]
    """The files that were changed, added or removed since `sks` left them."""


def _retire(plan: Plan, library: Library, switches: DisableSwitches, orphan: Orphan) -> Outcome:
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
        trash.put_skill(plan, switches, orphan.name, paths)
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
        receipts.keep(plan, folder, entry.expected, entry.executable, entry.agents, entry.hash)
    return outcome


# Compares a store with its lock, which is what `sks install --check` does.


class SkillState(NamedTuple):
    """How one skill stands against the lock."""

    name: str
    state: State
    path: str
    files: Sequence[str] = ()
    """The files that differ, or the links that are missing or stale."""


class Comparison(NamedTuple):
    """How all the skills of a store stand against its lock."""

    skills: list[SkillState]

    @property
    def out_of_step(self) -> list[SkillState]:
        return [skill for skill in self.skills if skill.state != "ok"]

    def record(self) -> dict[str, object]:
        return {"ok": not self.out_of_step, "skills": self.skills}


def compare(library: Library, local: bool = True) -> Comparison:
    """Compare the project's skills or, unless `local`, the user's with their lock.

    Nothing is written, and no source is asked.
    """
    store = Store.of(library.project, local)
    lock = store.existing_lock()
    skills = [_state_of(Installed(store, name, entry)) for name, entry in lock.skills.items()]
    for orphan in _orphans(store, lock, library.project):
        skills.append(SkillState(orphan.name, "orphaned", orphan.folder, orphan.edited))
    return Comparison(sorted(skills, key=lambda skill: skill.name))


def _state_of(installed: Installed) -> SkillState:
    name = installed.name
    folder = installed.folder
    if not os.path.isdir(folder):
        return SkillState(name, "missing", folder)
    expected = installed.entry.expected
    present = InstalledFiles(folder, expected)
    if present.edited:
        return SkillState(name, "edited", folder, present.edited)
    if outdated := lockfile.differences(present.hashes, expected):
        return SkillState(name, "outdated", folder, list(outdated))
    if with_old_mode := Modes.of(folder, installed.entry).pending():
        return SkillState(name, "outdated", folder, list(with_old_mode))
    if links := _missing_links(installed):
        return SkillState(name, "missing", folder, links)
    if links := stale_links(installed):
        return SkillState(name, "outdated", folder, links)
    return SkillState(name, "ok", folder)


def _missing_links(installed: Installed) -> list[str]:
    """Return the links that the lock asks for and that are not there, or what is in their way."""
    store = installed.store
    try:
        links = store.missing_links(installed.entry.agents, installed.folder)
    except SksError as error:
        return [str(error)]
    return [relative(link, store.project) if store.project else link for link in links]


def _orphans(store: Store, lock: Lock, project: str) -> list[Orphan]:
    """Return a store's orphans. A skill that git tracks is none, since a team has taken it over."""
    home = store.confined(store.folder)
    links = links_in_skill_folders(project)
    folders = [
        os.path.join(parent, name)
        for parent in [home, *_agent_folders(store)]
        for name in sorted(_names_in_use(parent, links).difference(lock.skills))
    ]
    installed = [folder for folder in folders if _is_folder_or_gone(folder) and receipts.of(folder)]
    if not installed:
        return []
    if "skills" not in lock.model_fields_set:
        message = f"{store.lock_path} is damaged (it has no `skills`). Fix or remove it."
        raise SksError(message, "damaged_file")
    parents = {os.path.realpath(os.path.dirname(folder)) for folder in installed}
    tops = {top for top in map(places.git_root, parents) if top}
    tracked = {path for top in tops for path in git.tracked(top)}
    index = LinkIndex(links)
    return [
        Orphan(os.path.basename(folder), folder, index.to(folder), _changed_by_user(folder))
        for folder in installed
        if composed(real_place(folder)) not in tracked
    ]


def _agent_folders(store: Store) -> list[str]:
    """Return the agents' folders in which a skill of this store may have been imported."""
    users = dict.fromkeys(folder for agent in agents.AGENTS for folder in agent.user_folders())
    if store.project is None:
        return list(filter(os.path.isdir, users))
    folders = filter(os.path.isdir, project_folders(store.project))
    inside = [folder for folder in folders if leads_into(folder, store.project)]
    return [folder for folder in inside if folder not in users]


def _names_in_use(home: str, links: list[str]) -> set[str]:
    """Return the names of what stands in the store's folder, and of what links expect there."""
    names = set(os.listdir(home)) if os.path.isdir(home) else set()
    real_home = os.path.realpath(home)
    for link in links:
        parent, name = os.path.split(target_of(link))
        if parent == real_home:
            names.add(name)
    return names


def _is_folder_or_gone(path: str) -> bool:
    return not os.path.islink(path) and not os.path.isfile(path)


def _changed_by_user(folder: str) -> list[str]:
    """Return the files that the user edited or added, less generated ones such as `node_modules`.

    If all the installed files are gone, as after `git pull`, that is no edit.
    """
    present = InstalledFiles(folder)
    edited = present.edited if present.hashes else []
    added = lockfile.hashes_in(folder).keys() & present.added
    return sorted({*edited, *added})
