"""The version of a skill that the user's edits started from: the base of a three-way merge.

It is stored next to the receipt, since a folder has no history. If it is not there, as on a second
machine, the locked commit is fetched.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from urllib.parse import quote, unquote_to_bytes

from sks.base.errors import SksError
from sks.base.paths import relative_posix_path
from sks.changes.plan import Plan
from sks.install.gitignored_files import IgnoreFilter
from sks.install.placement import Placement
from sks.install.source import fetch
from sks.install.source.contents import SourceContents
from sks.install.state import receipts
from sks.install.state.lockfile import LockEntry
from sks.install.text_diff import SkillVersion
from sks.library import Library

_MAX_STORED_BYTES = 16 << 20


def save(plan: Plan, placement: Placement) -> None:
    """Store the text files that are being installed, labelled with the version's hash."""
    stored, total = io.BytesIO(), 0
    with zipfile.ZipFile(stored, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = placement.entry.hash.encode()
        for name, data in _iter_text_files(placement):
            total += len(data)
            if total <= _MAX_STORED_BYTES:
                archive.writestr(
                    zipfile.ZipInfo(quote(os.fsencode(name))), data, zipfile.ZIP_DEFLATED
                )
    plan.write(receipts.get_merge_base_path(placement.target), stored.getvalue())


def load(library: Library, placement: Placement) -> SkillVersion:
    """Return the version that was last installed. A file that is unavailable reads as None."""
    old, receipt = placement.old, receipts.load(placement.target)
    assert old
    version = (receipt and receipt.source_hash) or old.hash
    hashes = receipt.files if receipt else old.expected_hashes

    @cache
    def load_files() -> dict[str, bytes]:
        stored = _read_stored(placement.target, version)
        return stored or (_fetch_locked(library, placement, old) if version == old.hash else {})

    def read(name: str) -> bytes | None:
        data = load_files().get(name)
        if data is not None and name == old.main_file_name and old.changes:
            return old.changes.apply(data, placement.candidate.path)
        return data

    return SkillVersion(hashes, read, old.main_file_name)


def _iter_text_files(placement: Placement) -> Iterator[tuple[str, bytes]]:
    version = placement.get_new_version()
    yield version.main_file, placement.source_main_data
    for name in sorted(version.hashes.keys() - {version.main_file}):
        data = version.read(name)
        if data is not None and b"\0" not in data:
            yield name, data


def _read_stored(folder: str, version: str) -> dict[str, bytes]:
    with (
        suppress(OSError, zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(receipts.get_merge_base_path(folder)) as archive,
    ):
        if archive.comment == version.encode():
            return {
                os.fsdecode(unquote_to_bytes(name)): archive.read(name)
                for name in archive.namelist()
            }
    return {}


def _fetch_locked(library: Library, placement: Placement, old: LockEntry) -> dict[str, bytes]:
    """The caller has already checked that the source is trusted."""
    if old.commit is None:
        return {}
    with suppress(SksError), fetch.open_checkout(placement.source, old.commit) as checkout:
        contents = SourceContents(checkout.folder, checkout.folder, library.config().max_file_size)
        for candidate in contents.candidates:
            if relative_posix_path(candidate.path, checkout.folder) == old.path:
                to_copy = IgnoreFilter(checkout, [candidate]).apply(candidate)
                locked = Placement(placement.store, placement.name, old, checkout, to_copy)
                return dict(_iter_text_files(locked)) if locked.entry.hash == old.hash else {}
    return {}
