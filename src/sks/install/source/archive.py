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
from sks.base.platforms import IS_WINDOWS, is_reserved_on_windows
from sks.install.source.parsing import ARCHIVE_ENDINGS, Source
from sks.install.source.tree import SYMLINK_MODE, Tree, require_within_limits

_SKIPPED = frozenset({".git", "__macosx"})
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


def unpack(path: str, folder: str) -> Tree:
    """Unpack into a new folder. Nothing is written until every name and size has been checked."""
    if not os.path.isfile(path):
        raise SksError(Message("{path} does not exist.", path=path), "file")
    try:
        with zipfile.ZipFile(path, metadata_encoding="utf-8") as archive:
            members = archive.infolist()
            require_within_limits(path, len(members), sum(one.file_size for one in members))
            by_name = _map_names_to_files(path, members)
            os.mkdir(folder)
            targets = {os.path.join(folder, *name): member for name, member in by_name.items()}
            tree = Tree(
                folder,
                {
                    target: _extract_file(archive, member, target)
                    for target, member in targets.items()
                },
            )
        tree.create_symlinks()
        return tree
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
        if IS_WINDOWS and any(map(is_reserved_on_windows, parts)):
            raise ValueError(f"Windows reserves the name {name!r}")
        if parts in found:
            raise ValueError(f"it has {name!r} twice")
        if parts and not name.endswith("/") and _SKIPPED.isdisjoint(map(str.lower, parts)):
            found[parts] = member
    return found


def _extract_file(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: str) -> int:
    """Write a file, or a symlink's target as text. Return its mode."""
    stored = member.external_attr >> 16
    mode = 0o755 if stored & stat.S_IXUSR else 0o644
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with archive.open(member) as reader, files.create_new(target, mode) as writer:
            shutil.copyfileobj(reader, writer)
    except (FileExistsError, NotADirectoryError):
        raise ValueError(
            f"{member.filename!r} collides with another name, or is below a symlink"
        ) from None
    return SYMLINK_MODE if stat.S_ISLNK(stored) else mode
