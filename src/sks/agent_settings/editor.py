"""Adds values to agents' settings files and removes them again, recording each one.

When the last addition is removed from a file that nobody else has edited, the file's original bytes
are restored. Otherwise only the added values are removed.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from hashlib import sha256
from typing import Any, NamedTuple

from sks import agents
from sks.agents.added_settings import Addition, AdditionsFile, TouchedFile
from sks.agents.settings import Setting
from sks.base import app_paths, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.base.platforms import is_symlink
from sks.changes.plan import Plan
from sks.formats.settings_file import EditRefusedError, SettingsFile, drop_empty
from sks.formats.values import canonical_json, dict_at, value_at


class SettingsEdits(NamedTuple):
    add: Sequence[Addition] = ()
    drop: Sequence[Addition] = ()
    overwrite: Sequence[Setting] = ()
    """New values for existing keys, which are not recorded. None removes the key."""
    claim: bool = False
    """Whether a value in `add` that is already there counts as sks's, from another machine."""


class EditResult(NamedTuple):
    added: list[Addition]
    removed: list[Addition]
    conflicts: list[Addition]
    """Additions that were not made or removed, because the user has set another value."""
    paths: list[str]
    """The files that change."""
    values: dict[str, dict[str, Any]]
    """The resulting content of each affected file."""


def read_settings(plan: Plan, path: str) -> SettingsFile:
    return SettingsFile(path, plan.read(path, textfile.MAX_AGENT_SETTINGS_BYTES))


def apply_edits(plan: Plan, wanted: SettingsEdits) -> EditResult:
    """Add and remove values. One that is already there is the user's, and is not recorded."""
    record = load_additions(plan)
    edits = _group_edits_by_file(plan, record, wanted)
    # Codex identifies approved hooks by position, which changes when ours are added or removed.
    approvals = [
        moved
        for edit in edits
        for agent in agents.AGENTS
        if (moved := agent.move_approvals_with_hooks(edit.path, edit.file.values, edit.values))
    ]
    if approvals:
        wanted = wanted._replace(overwrite=[*wanted.overwrite, *approvals])
        edits = _group_edits_by_file(plan, record, wanted)
    for edit in edits:
        edit.add_steps()
    return EditResult(
        added=[addition for edit in edits for addition in edit.added],
        removed=[addition for edit in edits for addition in edit.removed],
        conflicts=[addition for edit in edits for addition in edit.conflicts],
        paths=[edit.path for edit in edits if edit.data != edit.file.data],
        values={edit.path: edit.values for edit in edits},
    )


def load_additions(plan: Plan) -> AdditionsFile:
    return plan.load(app_paths.additions_file(), AdditionsFile)


def save_additions(plan: Plan, record: AdditionsFile) -> None:
    plan.save(app_paths.additions_file(), record)


def record_new_folders(plan: Plan, record: AdditionsFile, path: str) -> None:
    """Record the folders that writing this file will create."""
    missing = [
        folder for folder in self_and_ancestors(os.path.dirname(path)) if not plan.exists(folder)
    ]
    record.made_folders = sorted({*record.made_folders, *missing})


def remove_created_folders(plan: Plan, record: AdditionsFile, path: str) -> None:
    """Remove the folders that were created for a deleted file, if they are empty."""
    for folder in self_and_ancestors(os.path.dirname(path)):
        if folder in record.made_folders:
            plan.remove_if_empty(folder)
            if not plan.exists(folder):
                record.made_folders.remove(folder)


def _group_edits_by_file(
    plan: Plan, record: AdditionsFile, wanted: SettingsEdits
) -> "list[_FileEdit]":
    paths = [one.path for one in (*wanted.add, *wanted.drop)]
    paths += [one.path for one in wanted.overwrite]
    return [_FileEdit(plan, path, record, wanted) for path in dict.fromkeys(paths)]


class _FileEdit:
    """All changes to one file. Nothing is added to the plan until `add_steps`."""

    def __init__(self, plan: Plan, path: str, record: AdditionsFile, wanted: SettingsEdits) -> None:
        self.plan = plan
        self.path = path
        self.record = record
        self.file = read_settings(plan, path)
        self.values = deepcopy(self.file.values)
        self.touched = self._build_tracking_state()
        dropped = {(addition.identity, addition.purpose) for addition in wanted.drop}
        self.before = [addition for addition in record.additions if addition.path == path]
        self.after = [old for old in self.before if (old.identity, old.purpose) not in dropped]
        self.added: list[Addition] = []
        self.removed: list[Addition] = []
        self.conflicts: list[Addition] = []
        self._fingerprints: dict[tuple[str, ...], set[str]] = {}  # of each list's items

        new = [addition for addition in wanted.add if addition.path == path]
        self._remove_unwanted({addition.identity for addition in self.after + new})
        self._overwrite_existing_values(
            [setting for setting in wanted.overwrite if setting.path == path]
        )
        self._add_values(new, wanted.claim)
        self._remove_empty_containers()
        self.data = self._render_new_content()
        is_read_only = os.path.exists(path) and not os.access(path, os.W_OK)
        if is_read_only and self.data != self.file.data:
            raise EditRefusedError(path, Message("it is read-only"), "write_failed")

    def add_steps(self) -> None:
        """Order the steps so that, after each one, every addition in the file is recorded."""
        plan = self.plan
        if self.data == self.file.data and self.after == self.before:
            return
        if self.path not in self.record.files and self.file.data is not None:
            plan.write(self._get_backup_path(), self.file.data, 0o600)
        known = {(addition.identity, addition.purpose) for addition in self.before}
        fresh = [new for new in self.after if (new.identity, new.purpose) not in known]
        if self.data is not None:
            record_new_folders(plan, self.record, self.path)
        self._save_record(self.before + fresh, [self.file.data, self.data])
        if self.data is None:
            plan.delete(self.path)
            remove_created_folders(plan, self.record, self.path)
        elif self.data != self.file.data:
            plan.write(self.path, self.data, self._choose_file_mode())
        self._save_record(self.after, [self.data])
        if not self.after or not self.touched.hashes:
            plan.delete(self._get_backup_path())

    def _choose_file_mode(self) -> int | None:
        """A new file in the home folder, outside a repository, is private to the user."""
        is_in_repository = app_paths.git_root(os.path.dirname(self.path)) not in (
            None,
            app_paths.home(),
        )
        is_users_own = is_inside(self.path, app_paths.home()) and not is_in_repository
        return 0o600 if is_users_own and self.file.data is None else None

    def _build_tracking_state(self) -> TouchedFile:
        known = self.record.files.get(self.path)
        now = _hash_content(self.file.data)
        if known is None:
            return TouchedFile(existed=self.file.data is not None, hashes=[now])
        is_linked_since = not known.existed and is_symlink(self.path)
        is_untouched = now in known.hashes and not is_linked_since
        return known.model_copy(deep=True, update={"hashes": [now] if is_untouched else []})

    def _remove_unwanted(self, wanted: set[object]) -> None:
        unwanted = [addition for addition in self.before if addition.identity not in wanted]
        items_by_list: dict[tuple[str, ...], list[Addition]] = {}
        for addition in unwanted:
            if addition.is_item:
                items_by_list.setdefault(tuple(addition.keys), []).append(addition)
        for keys, items in items_by_list.items():
            self._remove_items(keys, items)
        for addition in reversed(unwanted):  # a later one may be nested in an earlier one
            if not addition.is_item:
                self._remove_member(addition)

    def _remove_items(self, keys: tuple[str, ...], unwanted: list[Addition]) -> None:
        items = value_at(self.values, *keys)
        if not isinstance(items, list):
            return
        by_fingerprint = {canonical_json(addition.value): addition for addition in unwanted}
        kept = []
        for item in items:
            if addition := by_fingerprint.pop(canonical_json(item), None):
                self.removed.append(addition)
            else:
                kept.append(item)
        items[:] = kept

    def _remove_member(self, addition: Addition) -> None:
        if isinstance(addition.value, dict):
            self._remove_empty_containers()  # later additions may have left empty maps inside it
        *parents, last = addition.keys
        parent = dict_at(self.values, *parents)
        if parent.get(last) == addition.value:
            _set_or_delete(parent, last, addition.replaces)
            self.removed.append(addition)
        elif last in parent:
            self.conflicts.append(addition)

    def _overwrite_existing_values(self, settings: list[Setting]) -> None:
        for setting in settings:
            *parents, last = setting.keys
            parent = dict_at(self.values, *parents)
            if last in parent:
                _set_or_delete(parent, last, setting.value)

    def _add_values(self, new: list[Addition], claim: bool) -> None:
        ours = {addition.identity for addition in self.before + (new if claim else [])}
        recorded = {(addition.identity, addition.purpose) for addition in self.after}
        for addition in new:
            if self._set_value_if_free(addition):
                self.added.append(addition)
                ours.add(addition.identity)
            if addition.identity in ours and (addition.identity, addition.purpose) not in recorded:
                self.after.append(addition)
                recorded.add((addition.identity, addition.purpose))

    def _set_value_if_free(self, addition: Addition) -> bool:
        """Set the value, and return False if its place was already taken."""
        *parents, last = addition.keys
        parent: Any = self.values
        for depth in range(1, len(parents) + 1):
            parent = self._get_or_create_container(parent, addition.keys[:depth], dict)
        if addition.is_item:
            return self._put_item(
                self._get_or_create_container(parent, addition.keys, list), addition
            )
        if parent.get(last) in (None, addition.replaces):
            parent[last] = deepcopy(addition.value)
            return True
        if parent[last] != addition.value:
            self.conflicts.append(addition)
        return False

    def _put_item(self, items: list[Any], addition: Addition) -> bool:
        keys, new = tuple(addition.keys), canonical_json(addition.value)
        if keys not in self._fingerprints:
            self._fingerprints[keys] = set(map(canonical_json, items))
        if new in self._fingerprints[keys]:
            return False
        self._fingerprints[keys].add(new)
        items.append(deepcopy(addition.value))
        return True

    def _get_or_create_container(self, parent: dict[str, Any], keys: list[str], kind: type) -> Any:
        """Return the map or list at the last key, creating it if necessary."""
        if keys[-1] not in parent:
            parent[keys[-1]] = kind()
            if keys not in self.touched.made_keys:
                self.touched.made_keys.append(keys)
        if not isinstance(parent[keys[-1]], kind):
            expected = Message("a list") if kind is list else Message("a map")
            cause = Message("its {key} is not {expected}", key=".".join(keys), expected=expected)
            raise EditRefusedError(self.path, cause, "damaged_file")
        return parent[keys[-1]]

    def _remove_empty_containers(self) -> None:
        """Remove the maps and lists that were created for additions, once they are empty."""
        for *parents, last in sorted(self.touched.made_keys, key=len, reverse=True):
            parent = dict_at(self.values, *parents)
            if parent.get(last) in ({}, []):
                del parent[last]

    def _render_new_content(self) -> bytes | None:
        """Return the file's new content, or None to delete it."""
        if self.before and not self.after and self.touched.hashes:
            with suppress(SksError):  # without the copy, the additions are removed one by one
                original = SettingsFile(
                    self.path,
                    self.plan.read(self._get_backup_path(), textfile.MAX_AGENT_SETTINGS_BYTES),
                )
                is_known = self.touched.existed == (original.data is not None)
                if is_known and drop_empty(original.values) == drop_empty(self.values):
                    return original.data
        if self.values == self.file.values:
            return self.file.data
        return self.file.render(self.values)

    def _save_record(self, of_this_file: list[Addition], versions: list[bytes | None]) -> None:
        others = [addition for addition in self.record.additions if addition.path != self.path]
        self.record.additions = others + of_this_file
        if self.touched.hashes:
            self.touched.hashes = list(map(_hash_content, versions))
        if of_this_file:
            self.record.files[self.path] = self.touched
        else:
            self.record.files.pop(self.path, None)
        save_additions(self.plan, self.record)

    def _get_backup_path(self) -> str:
        return os.path.join(
            app_paths.data_dir(), "originals", _hash_content(os.fsencode(self.path))
        )


def _set_or_delete(parent: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        del parent[key]
    else:
        parent[key] = deepcopy(value)


def _hash_content(data: bytes | None) -> str:
    return "absent" if data is None else sha256(data).hexdigest()
