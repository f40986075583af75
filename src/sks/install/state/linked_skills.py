"""Records the user's symlinks in the lock file, so that `install --global` can recreate them.

An installed skill has `agents` in its entry for this. These records are for every other symlink,
such as one to a skill that the user wrote.
"""

import os
from collections.abc import Callable, Collection, Iterable

from sks import agents
from sks.agents.overrides import load_additions
from sks.agents.settings import AgentSettings
from sks.base import app_paths, stored_files
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import expand_path, is_inside, is_symlink_to, resolve_parent
from sks.changes.plan import Plan
from sks.install.state import receipts
from sks.install.state.lockfile import LinkedSkill, LockFile
from sks.install.state.store import Store
from sks.skills.skill import Skill

Records = dict[str, LinkedSkill]
_STORE = Store()


def load(plan: Plan | None = None) -> Records:
    return _STORE.load_lock(plan).linked or {}


def load_for_skills(names: Iterable[str]) -> Records:
    """Like `load`, but treat a damaged lock file as empty if it mentions none of these skills."""
    return stored_files.load_for_skills(names, _STORE.lock_path, LockFile).linked or {}


def list_symlinks(records: Records) -> dict[str, str]:
    """Map each symlink's path to its target, as they are on this machine."""
    return {
        expand_path(link): _STORE.from_portable_path(folder)
        for folder, record in records.items()
        for link in record.symlinks
    }


def make_records(symlinks: dict[str, str]) -> Records:
    disabled = list_skills_hidden_by_disable()
    records: Records = {}
    for link, target in symlinks.items():
        new = LinkedSkill(disabled=os.path.basename(target) in disabled or None)
        records.setdefault(_STORE.to_portable_path(target), new).symlinks.append(
            app_paths.to_portable_path(link)
        )
    return records


def list_skills_hidden_by_disable() -> set[str | None]:
    """Return the names of the skills for which `sks disable` has added an override."""
    recorded = load_additions(AgentSettings())
    return (
        {one.skill for one in recorded.additions if one.purpose == "disable"} if recorded else set()
    )


class RecordIndex:
    """Looks up records by their paths on this machine."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._by_target = {resolve_parent(_STORE.from_portable_path(key)): key for key in records}
        self._by_symlink = {
            resolve_parent(expand_path(link)): (key, link)
            for key in records
            for link in records[key].symlinks
        }

    def select_symlinks(self, paths: Iterable[str]) -> Records:
        """Return the records of these symlinks, without their other symlinks."""
        selected: Records = {}
        for key, link in filter(None, map(self._by_symlink.get, map(resolve_parent, paths))):
            empty = self._records[key].model_copy(update={"symlinks": []})
            selected.setdefault(key, empty).symlinks.append(link)
        return selected

    def select_skill(self, paths: list[str]) -> Records:
        """Given a skill and the symlinks to it, return every record of them."""
        key = self._by_target.get(resolve_parent(paths[0]))
        return self.select_symlinks(paths) | ({key: self._records[key]} if key else {})


def update(plan: Plan, add: Iterable[Records] = (), drop: Iterable[Records] = ()) -> None:
    """Add and remove symlinks in the lock file, and in the receipt for this machine."""
    add, drop = list(filter(None, add)), list(filter(None, drop))
    if not add and not drop:
        return
    lock = _STORE.load_lock(plan)
    records, present = lock.linked or {}, _load_receipt(plan)
    replaced = {link for part in (*add, *drop) for one in part.values() for link in one.symlinks}
    for record in records.values():
        record.symlinks = [link for link in record.symlinks if link not in replaced]
    gone = set(map(expand_path, replaced))
    present = {link: target for link, target in present.items() if link not in gone}
    for part in add:
        present |= list_symlinks(part)
        for folder, new in part.items():
            record = records.setdefault(folder, new.model_copy())
            record.symlinks = sorted({*record.symlinks, *new.symlinks})
    lock.linked = {folder: record for folder, record in records.items() if record.symlinks} or None
    _STORE.save_lock(plan, lock)
    receipts.save_symlinks(plan, _STORE.folder, present)


def add_symlinks(
    plan: Plan, store: Store, symlinks: dict[str, str], notify: Callable[[Message], object]
) -> None:
    """Create symlinks, given with their targets, and record them if the store is the user's."""
    for link, target in symlinks.items():
        store.add_symlink(plan, link, target)
    try:
        with plan.all_or_nothing():
            update(plan, add=[] if store.project else [make_records(symlinks)])
    except SksError as error:
        notify(Message("Your other machines won't get the new symlinks: {error}", error=error))


def set_disabled(plan: Plan, skills: Collection[Skill], disabled: bool) -> None:
    """Record the choice for those of the skills that have symlinks."""
    real_folders = {os.path.realpath(skill.folder) for skill in skills if skill.folder}
    records = load_for_skills(map(os.path.basename, real_folders))
    chosen = [
        key for key in records if os.path.realpath(_STORE.from_portable_path(key)) in real_folders
    ]
    if chosen:
        lock = _STORE.load_lock(plan)
        for key in chosen:
            (lock.linked or {})[key].disabled = disabled or None
        _STORE.save_lock(plan, lock)


def find_missing_symlinks(records: Records) -> dict[str, str]:
    """Return the recorded symlinks that this machine lacks, with their targets."""
    return {
        link: target
        for link, target in list_symlinks(records).items()
        if os.path.realpath(link) != os.path.realpath(target)
    }


def recreate_symlinks(plan: Plan, notify: Callable[[Message], object]) -> dict[str, str | None]:
    """Make this machine's symlinks match the records. Return the changes; None is a removal."""
    records = load(plan)
    wanted = list_symlinks(records)
    changes: dict[str, str | None] = {}
    for link, target in _load_receipt(plan).items():
        if wanted.get(link) != target and is_symlink_to(link, target):
            plan.delete(link)
            changes[link] = None
    created = set()
    for link, target in find_missing_symlinks(records).items():
        if resolve_parent(link) in created:
            continue  # one agent's folder is a symlink to another's
        if cause := _explain_why_cannot_link(plan, link, target):
            notify(Message("{link} is not created: {cause}", link=link, cause=cause))
        else:
            _STORE.add_symlink(plan, link, target)
            created.add(resolve_parent(link))
            changes[link] = target
    receipts.save_symlinks(plan, _STORE.folder, wanted)
    return changes


def _explain_why_cannot_link(plan: Plan, link: str, target: str) -> Message | None:
    if not any(
        is_inside(link, folder) for agent in agents.AGENTS for folder in agent.user_folders()
    ):
        return Message("it is not in an agent's folder on this machine.")
    if plan.why_no_symlinks:
        return plan.why_no_symlinks
    if not os.path.isdir(target):
        return Message("its target, {target}, is missing.", target=target)
    if plan.exists(link) and not _STORE.is_free_for_symlink(link):
        return Message("that path is in use. To choose which copy to keep, run `sks tidy`.")
    return None


def _load_receipt(plan: Plan) -> dict[str, str]:
    receipt = receipts.load(_STORE.folder, plan)
    return (receipt and receipt.symlinks) or {}
