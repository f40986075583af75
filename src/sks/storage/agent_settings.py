"""Adds values to agents' settings and takes them out again, keeping a record of each.

When the last addition leaves a file that nobody else has changed meanwhile, the file gets back the
very bytes that it had. Otherwise just the added values go.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from sks import agents
from sks.agents.agent import Loaded
from sks.agents.settings import AgentSettings, Setting
from sks.base import places, records, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, lineage, real_place
from sks.formats import settings_file
from sks.formats.settings_file import SettingsFile, without_empty
from sks.formats.values import fingerprint, table_at, value_at
from sks.library import Library
from sks.skills.additions import Addition, AdditionsFile, TouchedFile
from sks.storage.plan import Plan


class Edits(NamedTuple):
    """What is to change in agents' settings."""

    add: Sequence[Addition] = ()
    drop: Sequence[Addition] = ()
    unrecorded: Sequence[Setting] = ()
    """New values for keys that are there, of which no record is kept. None removes the key."""


class Applied(NamedTuple):
    """What a change did, or would do."""

    added: list[Addition]
    removed: list[Addition]
    left: list[Addition]
    """What was to be added or removed, but where the file has another value of the user's."""
    paths: list[str]
    """The files that are different."""
    values: dict[str, dict[str, Any]]
    """What each file that it concerns holds afterwards."""


def read(plan: Plan, path: str) -> SettingsFile:
    return SettingsFile(path, plan.read(path, textfile.MAX_AGENT_SETTINGS_BYTES))


def change(plan: Plan, wanted: Edits) -> Applied:
    """Make some additions and take others back.

    A value that a file has already stays the user's, and is not recorded.
    """
    record = load_additions(plan)
    edits = _edits_by_file(plan, record, wanted)
    # An agent may know an approved hook by its position, which changes when ours come or go.
    approvals = [
        moved
        for edit in edits
        for agent in agents.AGENTS
        if (moved := agent.approvals_after(edit.path, edit.file.values, edit.values))
    ]
    if approvals:
        wanted = wanted._replace(unrecorded=[*wanted.unrecorded, *approvals])
        edits = _edits_by_file(plan, record, wanted)
    for edit in edits:
        edit.add_steps()
    return Applied(
        added=[addition for edit in edits for addition in edit.added],
        removed=[addition for edit in edits for addition in edit.removed],
        left=[addition for edit in edits for addition in edit.left],
        paths=[edit.path for edit in edits if edit.data != edit.file.data],
        values={edit.path: edit.values for edit in edits},
    )


class DisableSwitches:
    """Finds the switches by which `disable` hid skills. It looks through the library only once."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def of(self, name: str, paths: list[str]) -> list[Addition]:
        """Return the switches of the skills at or below these paths.

        A switch that goes by name is left out while it also hides a disabled namesake.
        """
        stored = records.load_about(name, places.additions_file(), AdditionsFile)
        recorded = [one for one in stored.additions if one.purpose == "disable"]
        going = list(map(real_place, paths))
        return [switch for switch in recorded if self._is_only_for(going, switch)]

    def _is_only_for(self, going: list[str], switch: Addition) -> bool:
        hidden = self._skills_by_switch.get(switch.identity, [])
        others = [loaded for loaded in hidden if not _is_among(going, loaded)]
        hides_one_that_goes = len(others) < len(hidden)
        return hides_one_that_goes and not any(one.skill.disabled_by_header for one in others)

    @cached_property
    def _skills_by_switch(self) -> dict[object, list[Loaded]]:
        found: dict[object, list[Loaded]] = {}
        for loaded, switch in hiding_switches(self._library):
            found.setdefault(switch.identity, []).append(loaded)
        return found


def _is_among(places_going: list[str], loaded: Loaded) -> bool:
    reached_by = (real_place(loaded.path), real_place(os.path.dirname(loaded.path)))
    return any(is_inside(path, place) for path in reached_by for place in places_going)


def hiding_switches(library: Library) -> Iterator[tuple[Loaded, Addition]]:
    """Yield each skill that an agent loads, with the switch that would hide it there."""
    whole = library.with_usual_paths()
    located, config = whole.located(), whole.config()
    settings = AgentSettings(library.project)
    for agent in agents.installed():
        for loaded in located.loaded_by(agent, config):
            if switch := agent.switch_that_hides(loaded, settings):
                yield loaded, Addition.disabling(switch, agent, loaded)


def load_additions(plan: Plan) -> AdditionsFile:
    return plan.load(places.additions_file(), AdditionsFile)


def save_additions(plan: Plan, record: AdditionsFile) -> None:
    plan.save(places.additions_file(), record)


def note_missing_folders(plan: Plan, record: AdditionsFile, path: str) -> None:
    """Record the folders that writing this file will make."""
    missing = [folder for folder in lineage(os.path.dirname(path)) if not plan.exists(folder)]
    record.made_folders = sorted({*record.made_folders, *missing})


def remove_made_folders(plan: Plan, record: AdditionsFile, path: str) -> None:
    """Remove the folders that were made for a file that is gone, unless they hold others."""
    for folder in lineage(os.path.dirname(path)):
        if folder in record.made_folders:
            plan.remove_if_empty(folder)
            if not plan.exists(folder):
                record.made_folders.remove(folder)


def _edits_by_file(plan: Plan, record: AdditionsFile, wanted: Edits) -> "list[_FileEdit]":
    paths = [one.path for one in (*wanted.add, *wanted.drop)]
    paths += [one.path for one in wanted.unrecorded]
    return [_FileEdit(plan, path, record, wanted) for path in dict.fromkeys(paths)]


class _FileEdit:
    """All that changes in one file. Making one adds nothing to the plan yet."""

    def __init__(self, plan: Plan, path: str, record: AdditionsFile, wanted: Edits) -> None:
        self.plan = plan
        self.path = path
        self.record = record
        self.file = read(plan, path)
        self.values = deepcopy(self.file.values)
        self.touched = self._as_touched()
        dropped = {(addition.identity, addition.purpose) for addition in wanted.drop}
        self.before = [addition for addition in record.additions if addition.path == path]
        self.after = [old for old in self.before if (old.identity, old.purpose) not in dropped]
        self.added: list[Addition] = []
        self.removed: list[Addition] = []
        self.left: list[Addition] = []
        self._fingerprints: dict[tuple[str, ...], set[str]] = {}  # of each list's items

        new = [addition for addition in wanted.add if addition.path == path]
        self._remove_unwanted({addition.identity for addition in self.after + new})
        self._set_unrecorded([setting for setting in wanted.unrecorded if setting.path == path])
        self._add(new)
        self._prune()
        self.data = self._new_bytes()
        is_read_only = os.path.exists(path) and not os.access(path, os.W_OK)
        if is_read_only and self.data != self.file.data:
            raise SksError(settings_file.refusal(path, "it is read-only"), "write_failed")

    def add_steps(self) -> None:
        """Change the file. After every step, the record has each addition that the file has."""
        plan = self.plan
        if self.data == self.file.data and self.after == self.before:
            return
        if self.path not in self.record.files and self.file.data is not None:
            plan.write(self._original_path(), self.file.data, 0o600)
        known = {(addition.identity, addition.purpose) for addition in self.before}
        fresh = [new for new in self.after if (new.identity, new.purpose) not in known]
        if self.data is not None:
            note_missing_folders(plan, self.record, self.path)
        self._save_record(self.before + fresh, [self.file.data, self.data])
        if self.data is None:
            plan.delete(self.path)
            remove_made_folders(plan, self.record, self.path)
        elif self.data != self.file.data:
            plan.write(self.path, self.data, self._mode())
        self._save_record(self.after, [self.data])
        if not self.after or not self.touched.hashes:
            plan.delete(self._original_path())

    def _mode(self) -> int | None:
        """Return the mode to set. A new file among the user's own settings is for them alone."""
        is_in_repository = places.git_root(os.path.dirname(self.path)) not in (None, places.home())
        is_users_own = is_inside(self.path, places.home()) and not is_in_repository
        return 0o600 if is_users_own and self.file.data is None else None

    def _as_touched(self) -> TouchedFile:
        known = self.record.files.get(self.path)
        now = _hash(self.file.data)
        if known is None:
            return TouchedFile(existed=self.file.data is not None, hashes=[now])
        is_linked_since = not known.existed and os.path.islink(self.path)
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
        for addition in reversed(unwanted):  # a later one may lie inside an earlier one
            if not addition.is_item:
                self._remove_member(addition)

    def _remove_items(self, keys: tuple[str, ...], unwanted: list[Addition]) -> None:
        items = value_at(self.values, *keys)
        if not isinstance(items, list):
            return
        by_fingerprint = {fingerprint(addition.value): addition for addition in unwanted}
        kept = []
        for item in items:
            if addition := by_fingerprint.pop(fingerprint(item), None):
                self.removed.append(addition)
            else:
                kept.append(item)
        items[:] = kept

    def _remove_member(self, addition: Addition) -> None:
        if isinstance(addition.value, dict):
            self._prune()  # later additions may have left empty maps inside it
        *parents, last = addition.keys
        holder = table_at(self.values, *parents)
        if holder.get(last) == addition.value:
            _assign(holder, last, addition.replaces)
            self.removed.append(addition)
        elif last in holder:
            self.left.append(addition)

    def _set_unrecorded(self, settings: list[Setting]) -> None:
        for setting in settings:
            *parents, last = setting.keys
            holder = table_at(self.values, *parents)
            if last in holder:
                _assign(holder, last, setting.value)

    def _add(self, new: list[Addition]) -> None:
        ours = {addition.identity for addition in self.before}
        recorded = {(addition.identity, addition.purpose) for addition in self.after}
        for addition in new:
            if self._put(addition):
                self.added.append(addition)
                ours.add(addition.identity)
            if addition.identity in ours and (addition.identity, addition.purpose) not in recorded:
                self.after.append(addition)
                recorded.add((addition.identity, addition.purpose))

    def _put(self, addition: Addition) -> bool:
        """Put the value in its place, and tell whether that place was free."""
        *parents, last = addition.keys
        holder: Any = self.values
        for depth in range(1, len(parents) + 1):
            holder = self._container(holder, addition.keys[:depth], dict)
        if addition.is_item:
            return self._put_item(self._container(holder, addition.keys, list), addition)
        if holder.get(last) in (None, addition.replaces):
            holder[last] = deepcopy(addition.value)
            return True
        if holder[last] != addition.value:
            self.left.append(addition)
        return False

    def _put_item(self, items: list[Any], addition: Addition) -> bool:
        keys, new = tuple(addition.keys), fingerprint(addition.value)
        if keys not in self._fingerprints:
            self._fingerprints[keys] = set(map(fingerprint, items))
        if new in self._fingerprints[keys]:
            return False
        self._fingerprints[keys].add(new)
        items.append(deepcopy(addition.value))
        return True

    def _container(self, holder: dict[str, Any], keys: list[str], kind: type) -> Any:
        """Return the map or list at the last of the keys, and make it if need be."""
        if keys[-1] not in holder:
            holder[keys[-1]] = kind()
            if keys not in self.touched.made_keys:
                self.touched.made_keys.append(keys)
        if not isinstance(holder[keys[-1]], kind):
            expected = "a list" if kind is list else "a map"
            message = f"{self.path} was left alone: its {'.'.join(keys)} is not {expected}."
            raise SksError(message, "damaged_file")
        return holder[keys[-1]]

    def _prune(self) -> None:
        """Remove the maps and lists that were made for additions, once they are empty."""
        for *parents, last in sorted(self.touched.made_keys, key=len, reverse=True):
            holder = table_at(self.values, *parents)
            if holder.get(last) in ({}, []):
                del holder[last]

    def _new_bytes(self) -> bytes | None:
        """Return what the file is to hold, or None if it is not to exist."""
        if self.before and not self.after and self.touched.hashes:
            with suppress(SksError):  # without the copy, the additions are removed one by one
                original = SettingsFile(
                    self.path,
                    self.plan.read(self._original_path(), textfile.MAX_AGENT_SETTINGS_BYTES),
                )
                is_known = self.touched.existed == (original.data is not None)
                if is_known and without_empty(original.values) == without_empty(self.values):
                    return original.data
        if self.values == self.file.values:
            return self.file.data
        return self.file.with_values(self.values)

    def _save_record(self, of_this_file: list[Addition], versions: list[bytes | None]) -> None:
        others = [addition for addition in self.record.additions if addition.path != self.path]
        self.record.additions = others + of_this_file
        if self.touched.hashes:
            self.touched.hashes = list(map(_hash, versions))
        if of_this_file:
            self.record.files[self.path] = self.touched
        else:
            self.record.files.pop(self.path, None)
        save_additions(self.plan, self.record)

    def _original_path(self) -> str:
        return os.path.join(places.data_dir(), "originals", _hash(os.fsencode(self.path)))


def _assign(holder: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        del holder[key]
    else:
        holder[key] = deepcopy(value)


def _hash(data: bytes | None) -> str:
    return "absent" if data is None else sha256(data).hexdigest()
