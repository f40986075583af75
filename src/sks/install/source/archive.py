"""Unpacks a `.zip` or `.skill` file, so that it can be installed like a folder."""

import lzma
import os
import shutil
import stat
import zipfile
import zlib
from pathlib import PureWindowsPath

from sks.base import files
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import self_and_ancestors
from sks.install.source.parsing import ARCHIVE_ENDINGS, Source

_SKIPPED = frozenset({".git", "__macosx"})
_MAX_SYMLINK_BYTES = 4096
# zipfile raises RuntimeError for an encrypted file, and for an unknown compression method.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)


def is_archive(source: Source) -> bool:
    location = source.location
    return (
        source.is_local
        and location.lower().endswith(ARCHIVE_ENDINGS)
        and not os.path.isdir(location)
    )


def unpack(path: str, folder: str, max_files: int, max_bytes: int) -> None:
    """Unpack into a new folder. Nothing is written until every name and size has been checked."""
    if not os.path.isfile(path):
        raise SksError(Message("{path} does not exist.", path=path), "file")
    try:
        with zipfile.ZipFile(path, metadata_encoding="utf-8") as archive:
            members = archive.infolist()
            if len(members) > max_files or sum(one.file_size for one in members) > max_bytes:
                message = Message(
                    "{location} is over the limit of {limit:,} files or {size_limit} GB.",
                    location=path,
                    limit=max_files,
                    size_limit=max_bytes >> 30,
                )
                raise SksError(message, "file")
            by_name = _map_names_to_files(path, members)
            os.mkdir(folder)
            for name, member in by_name.items():
                _extract_file(archive, member, os.path.join(folder, *name))
    except _DAMAGE as error:
        message = Message("{path} can't be unpacked: {error}", path=path, error=error)
        raise SksError(message, "file") from None


def _map_names_to_files(
    path: str, members: list[zipfile.ZipInfo]
) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    """Split each file's name into parts. Raise if it could end up outside its folder."""
    found = {}
    for member in members:
        name = member.filename.replace("\\", "/")  # as PowerShell 5 writes it
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if (
            name.startswith("/")
            or ".." in parts
            or any(PureWindowsPath(part).drive for part in parts)
        ):
            message = Message(
                "{path} has the name {name!r}, which leaves the archive.", path=path, name=name
            )
            raise SksError(message, "unsafe")
        if parts in found:
            raise ValueError(f"it has {name!r} twice")
        if parts and not name.endswith("/") and _SKIPPED.isdisjoint(map(str.lower, parts)):
            found[parts] = member
    return found


def _extract_file(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: str) -> None:
    """A symlink is created as it is. Installing checks where it points, as it does for a folder."""
    parent = os.path.dirname(target)
    if any(map(os.path.islink, self_and_ancestors(parent))):
        raise ValueError(f"{member.filename!r} is below a symlink")
    os.makedirs(parent, exist_ok=True)
    mode = member.external_attr >> 16
    with archive.open(member) as reader:
        if stat.S_ISLNK(mode):
            os.symlink(os.fsdecode(reader.read(_MAX_SYMLINK_BYTES)), target)
            return
        with files.create_new(target, 0o755 if mode & stat.S_IXUSR else 0o644) as writer:
            shutil.copyfileobj(reader, writer)
