"""Restores skills from the trash, with their symlinks, lock entries, receipts and overrides."""

import os

from sks.agent_settings import disable_overrides, editor
from sks.agent_settings.disable_overrides import DisableOverrides
from sks.agent_settings.editor import SettingsEdits
from sks.agents.added_settings import Addition
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import (
    is_symlink_to,
    self_and_ancestors,
)
from sks.base.text import join_truncated
from sks.changes import trash
from sks.changes.plan import Plan
from sks.install.state import adoptions, linked_skills, receipts, trashed_skill
from sks.install.state.store import InstalledSkill, Store, find_store_containing
from sks.install.state.trashed_skill import SkillToTrash, TrashedSkill
from sks.library import Library


def _find_skill_installed_at_same_path(trashed: TrashedSkill) -> InstalledSkill | None:
    store = (
        Store(trashed.lock_project) if trashed.lock_entry else find_store_containing(trashed.path)
    )
    name = os.path.basename(trashed.path)
    entry = store.find_entry(name) if store else None
    return InstalledSkill(store, name, entry) if store and entry else None


def _restore_receipt(plan: Plan, trashed: TrashedSkill) -> None:
    receipts.delete(plan, trashed.path)
    if trashed.receipt:
        agents = trashed.lock_entry.agents if trashed.lock_entry else None
        receipts.save(
            plan,
            trashed.path,
            files=trashed.receipt,
            executable=trashed.receipt_executable,
            agents=agents,
            source_hash=trashed.receipt_source_hash,
            copied_symlinks=trashed.receipt_copied_symlinks,
        )
        if trashed.merge_base:
            plan.write(receipts.get_merge_base_path(trashed.path), trashed.merge_base)


def _select_overrides_to_restore(library: Library, entries: list[TrashedSkill]) -> list[Addition]:
    """Skip any override that would now hide an enabled skill with the same name."""
    switches = [(trashed, override) for trashed in entries for override in trashed.switches or ()]
    if not switches:
        return []
    replaced = {os.path.realpath(trashed.path) for trashed in entries}
    in_use = [
        override.value
        for loaded, override in disable_overrides.iter_disable_overrides(library)
        if not loaded.skill.disabled_by_header
        if replaced.isdisjoint(self_and_ancestors(os.path.realpath(loaded.path)))
    ]
    for trashed, override in switches:
        if override.value in in_use:
            reason = Message("turning it off would also hide another skill with that name.")
            library.notify(
                Message(
                    "{path} may list {name} again: {reason}",
                    path=override.path,
                    name=trashed.name,
                    reason=reason,
                )
            )
    return [override for _, override in switches if override.value not in in_use]


def restore_skills(
    plan: Plan, library: Library, entries: dict[str, TrashedSkill], force: bool
) -> None:
    """Restore trash entries, given by folder, together with sks's records of them."""
    returning_adoptions = [move for trashed in entries.values() for move in trashed.adoptions or ()]
    in_the_way = []
    for trashed in entries.values():
        if os.path.lexists(trashed.path):
            if not force:
                message = Message(
                    "{path} already exists. To move it to the trash and restore, pass --force.",
                    path=trashed.path,
                )
                raise SksError(message, "skill_exists")
            installed = _find_skill_installed_at_same_path(trashed)
            if installed and trashed.lock_entry:  # an adoption applies to every version of a skill
                returning_adoptions += adoptions.find_by_target(trashed.path)
            in_the_way.append(SkillToTrash(trashed.name, [trashed.path], installed))
    if in_the_way:
        trashed_skill.trash_skills(plan, DisableOverrides(library), in_the_way)
    for folder, trashed in entries.items():
        for link in trashed.links:
            if os.path.lexists(link) and not is_symlink_to(link, trashed.path):
                library.notify(
                    Message(
                        "The symlink {link} is not restored, because that path is in use.",
                        link=link,
                    )
                )
        trash.restore_entry(plan, folder, trashed)
    _restore_lock_entries(plan, list(entries.values()))
    for trashed in entries.values():
        _restore_receipt(plan, trashed)
    adoptions.update(plan, add=returning_adoptions)
    _restore_overrides(plan, library, list(entries.values()))


def _restore_lock_entries(plan: Plan, entries: list[TrashedSkill]) -> None:
    for project in dict.fromkeys(one.lock_project for one in entries if one.lock_entry):
        own = [one for one in entries if one.lock_entry and one.lock_project == project]
        seen = [record for one in own for record in one.lock_seen or ()]
        Store(project).set_entries(
            plan, {os.path.basename(one.path): one.lock_entry for one in own}, seen
        )
    linked_skills.update(plan, add=[one.lock_linked or {} for one in entries])


def _restore_overrides(plan: Plan, library: Library, entries: list[TrashedSkill]) -> None:
    overrides = _select_overrides_to_restore(library, entries)
    for path in dict.fromkeys(override.path for override in overrides):
        in_file = [override for override in overrides if override.path == path]
        try:
            with plan.all_or_nothing():
                editor.apply_edits(plan, SettingsEdits(add=in_file))
        except SksError as error:  # broken agent settings must not block a restore
            names = join_truncated([override.skill or "" for override in in_file])
            library.notify(
                Message("{error} Fix that, and disable {name} again.", error=error, name=names)
            )
