"""Adds values to agents' settings and takes them out again, keeping a record of each.

When the last addition leaves a file that nobody else has changed meanwhile, the file gets back the
very bytes that it had. Otherwise just the added values go.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple

from sks import agents
from sks.agents.settings import table_at
from sks.base import files, places, records
from sks.base.errors import SksError
from sks.base.paths import lineage
from sks.operations.connect.settings_file import SettingsFile, without_empty
from sks.skills import additions
from sks.skills.additions import Addition, AdditionsFile, TouchedFile


class Erasure(NamedTuple):
    """The removal of all or part of a value that has no record, such as an entry of version 2.0."""

    path: str
    keys: list[str]
    remainder: Callable[[Any], Any] = lambda _: None
    """Makes of the value what is to stay of it. By default, nothing does."""


class Edits(NamedTuple):
    """The arguments of a `change` that is planned."""

    add: Sequence[Addition] = ()
    drop: Sequence[Addition] = ()
    erase: Sequence[Erasure] = ()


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


def change(
    add: Sequence[Addition] = (),
    drop: Sequence[Addition] = (),
    erase: Sequence[Erasure] = (),
    *,
    dry_run: bool = False,
) -> Applied:
    """Make some additions and take others back. The caller holds `writing.exclusively`.

    A value that a file has already stays the user's, and is not recorded. If any file can't be
    edited, none is.
    """
    ledger = additions.load()
    dropped = {(addition.place, addition.purpose) for addition in drop}
    remaining = [old for old in ledger.additions if (old.place, old.purpose) not in dropped]

    def edited(erasures: Sequence[Erasure]) -> list[_Edit]:
        paths = dict.fromkeys([one.path for one in (*add, *drop)] + [one.path for one in erasures])
        return [_Edit(path, ledger, remaining, add, erasures) for path in paths]

    edits = edited(erase)
    if approvals := [erasure for edit in edits for erasure in _moved_approvals(edit)]:
        edits = edited([*erase, *approvals])
    if not dry_run:
        for edit in edits:
            edit.write()
    return Applied(
        added=[addition for edit in edits for addition in edit.added],
        removed=[addition for edit in edits for addition in edit.removed],
        left=[addition for edit in edits for addition in edit.left],
        paths=[edit.path for edit in edits if edit.data != edit.file.data],
        values={edit.path: edit.values for edit in edits},
    )


def save(ledger: AdditionsFile) -> None:
    """Write the record. The caller holds `writing.exclusively`."""
    files.private_folder()
    records.save(places.additions_file(), ledger)


def note_missing_folders(ledger: AdditionsFile, path: str) -> None:
    """Enter the folders that writing this file will make."""
    missing = [folder for folder in lineage(os.path.dirname(path)) if not os.path.lexists(folder)]
    ledger.made_folders = sorted({*ledger.made_folders, *missing})


def remove_made_folders(ledger: AdditionsFile, path: str) -> None:
    """Remove the folders that were made for a file that is gone, unless they hold others."""
    for folder in lineage(os.path.dirname(path)):
        if folder in ledger.made_folders:
            with suppress(OSError):
                os.rmdir(folder)
            if not os.path.lexists(folder):
                ledger.made_folders.remove(folder)


class _Edit:
    """All that changes in one file. Making one only reads."""

    def __init__(
        self,
        path: str,
        ledger: AdditionsFile,
        remaining: list[Addition],
        add: Sequence[Addition],
        erase: Sequence[Erasure],
    ) -> None:
        self.path = path
        self.ledger = ledger
        self.file = SettingsFile(path)
        self.values = deepcopy(self.file.values)
        self.touched = self._as_touched()
        self.before = [addition for addition in ledger.additions if addition.path == path]
        self.after = [addition for addition in remaining if addition.path == path]
        self.added: list[Addition] = []
        self.removed: list[Addition] = []
        self.left: list[Addition] = []
        self._fingerprints: dict[tuple[str, ...], set[str]] = {}  # of each list's items
        new = [addition for addition in add if addition.path == path]
        self._remove_unwanted({addition.place for addition in self.after + new})
        self._erase([erasure for erasure in erase if erasure.path == path])
        self._add(new)
        self._prune()
        self.data = self._new_bytes()
        if self.file.data not in (None, self.data) and not os.access(path, os.W_OK):
            raise SksError(f"{path} was left alone: it is read-only.", "write_failed")

    def write(self) -> None:
        """Change the file. Throughout, the record has every addition that the file may have."""
        if self.data == self.file.data and self.after == self.before:
            return
        if self.path not in self.ledger.files and self.file.data is not None:
            files.private_folder("originals")
            files.write(self._original_path(), self.file.data, 0o600)
        known = {(addition.place, addition.purpose) for addition in self.before}
        fresh = [new for new in self.after if (new.place, new.purpose) not in known]
        if self.data is not None:
            note_missing_folders(self.ledger, self.path)
        self._record(self.before + fresh, [self.file.data, self.data])
        if self.data is None:
            files.discard(self.path)
            remove_made_folders(self.ledger, self.path)
        elif self.data != self.file.data:
            self.file.write(self.data)
        self._record(self.after, [self.data])
        if not self.after or not self.touched.hashes:
            files.discard(self._original_path())

    def _as_touched(self) -> TouchedFile:
        known = self.ledger.files.get(self.path)
        now = _hash(self.file.data)
        if known is None:
            return TouchedFile(existed=self.file.data is not None, hashes=[now])
        is_linked_since = not known.existed and os.path.islink(self.path)
        is_untouched = now in known.hashes and not is_linked_since
        return known.model_copy(deep=True, update={"hashes": [now] if is_untouched else []})

    def _remove_unwanted(self, wanted: set[object]) -> None:
        unwanted = [addition for addition in self.before if addition.place not in wanted]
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
        items = table_at(self.values, *keys[:-1]).get(keys[-1])
        if not isinstance(items, list):
            return
        by_fingerprint = {_fingerprint(addition.value): addition for addition in unwanted}
        kept = []
        for item in items:
            if addition := by_fingerprint.pop(_fingerprint(item), None):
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

    def _erase(self, erasures: list[Erasure]) -> None:
        for erasure in erasures:
            *parents, last = erasure.keys
            holder = table_at(self.values, *parents)
            if last in holder:
                _assign(holder, last, erasure.remainder(holder[last]))

    def _add(self, new: list[Addition]) -> None:
        ours = {addition.place for addition in self.before}
        recorded = {(addition.place, addition.purpose) for addition in self.after}
        for addition in new:
            if self._put(addition):
                self.added.append(addition)
                ours.add(addition.place)
            if addition.place in ours and (addition.place, addition.purpose) not in recorded:
                self.after.append(addition)
                recorded.add((addition.place, addition.purpose))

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
        keys, fingerprint = tuple(addition.keys), _fingerprint(addition.value)
        if keys not in self._fingerprints:
            self._fingerprints[keys] = set(map(_fingerprint, items))
        if fingerprint in self._fingerprints[keys]:
            return False
        self._fingerprints[keys].add(fingerprint)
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
                original = SettingsFile(self.path, copy=self._original_path())
                is_known = self.touched.existed == (original.data is not None)
                if is_known and without_empty(original.values) == without_empty(self.values):
                    return original.data
        if self.values == self.file.values:
            return self.file.data
        return self.file.with_values(self.values)

    def _record(self, of_this_file: list[Addition], versions: list[bytes | None]) -> None:
        others = [addition for addition in self.ledger.additions if addition.path != self.path]
        self.ledger.additions = others + of_this_file
        if self.touched.hashes:
            self.touched.hashes = list(map(_hash, versions))
        if of_this_file:
            self.ledger.files[self.path] = self.touched
        else:
            self.ledger.files.pop(self.path, None)
        save(self.ledger)

    def _original_path(self) -> str:
        return os.path.join(places.data_dir(), "originals", _hash(os.fsencode(self.path)))


def _moved_approvals(edit: _Edit) -> Iterator[Erasure]:
    """Yield what keeps the user's other hooks approved when those of `sks` come or go."""
    for agent in agents.AGENTS:
        if moved := agent.approvals_after(edit.path, edit.file.values, edit.values):
            yield Erasure(moved.path, moved.keys, partial(_what_stays, moved.value))


def _what_stays(approvals: Any, earlier_approvals: Any) -> Any:
    return approvals


def _assign(holder: dict[str, Any], key: str, value: Any) -> None:
    if value is None:
        del holder[key]
    else:
        holder[key] = deepcopy(value)


def _fingerprint(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _hash(data: bytes | None) -> str:
    return "absent" if data is None else sha256(data).hexdigest()
