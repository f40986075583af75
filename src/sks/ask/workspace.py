"""A conversation's private working folder, with what the user attached and the model made."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sks.base import files, places, records
from sks.base.errors import SksError, UsageError
from sks.base.records import Versioned
from sks.base.walk import GENERATED

MAX_ATTACHMENT_BYTES = 50 << 20
MAX_LISTED = 200
_MAX_NAME_BYTES = 200
_PARENT = "conversations"
_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{4}")


class File(NamedTuple):
    """A plain file in a working folder."""

    name: str
    """Its path from the working folder, with slashes."""
    path: str
    size: int
    changed: int


class Notes(Versioned):
    """What the user has done to a conversation, besides its messages."""

    title: str = ""
    unmentioned: list[str] = []
    """The attachments of which the model has not been told."""


class Workspace:
    """The folder of the conversation with this id. It need not exist yet."""

    def __init__(self, conversation: str) -> None:
        if not _ID.fullmatch(conversation):
            raise SksError("There is no such conversation.", "conversation_not_found")
        self.id = conversation
        self.path = os.path.join(os.path.realpath(_parent()), conversation)
        self.notes_path = f"{self.path}.json"

    def notes(self) -> Notes:
        return records.load(self.notes_path, Notes)

    def note(self, **changes: object) -> None:
        files.private_folder(_PARENT)
        changed = self.notes().model_copy(update=changes)
        files.write(self.notes_path, records.encoded(changed), 0o600)

    def unmentioned(self) -> list[str]:
        """Return the attachments that the next request will mention."""
        names = self.notes().unmentioned
        return [name for name in names if os.path.lexists(os.path.join(self.path, name))]

    def exists(self) -> bool:
        return os.path.isdir(self.path) and not os.path.islink(self.path)

    def make(self) -> str:
        """Make the folder if need be, and return its path."""
        files.private_folder(_PARENT)
        files.private_folder(_PARENT, self.id)
        if not self.exists():
            raise SksError(f"{self.path} has been replaced by a link. Remove it.", "unsafe")
        return self.path

    def attach(self, name: str, data: bytes) -> str:
        """Save a file under a safe name that is free, and return that name."""
        check_attachment_size(len(data))
        stem, suffix = os.path.splitext(_safe_name(name))
        folder = self.make()
        for number in count(1):
            free = f"{stem}-{number}{suffix}" if number > 1 else stem + suffix
            with suppress(FileExistsError), files.create(os.path.join(folder, free), 0o600) as file:
                file.write(data)
                break
        self.note(unmentioned=list(dict.fromkeys([*self.unmentioned(), free])))
        return free

    def file(self, name: str) -> File:
        """Return a file that is really in the folder: no link of either kind leads to it."""
        path = os.path.join(self.path, *name.split("/"))
        with suppress(OSError, ValueError):
            is_inside = Path(path).is_relative_to(self.path) and os.path.realpath(path) == path
            if is_inside and (file := _plain_file(name, path)):
                return file
        raise SksError("This conversation's folder has no such file.", "file_not_found")

    def listing(self) -> list[File]:
        """Return the newest `MAX_LISTED` files, without hidden ones or links."""
        return nlargest(MAX_LISTED, self._files(), key=lambda file: (file.changed, file.name))

    def _files(self) -> Iterator[File]:
        for folder, folders, names in os.walk(self.path) if self.exists() else []:
            folders[:] = filter(_is_listed, folders)
            for name in filter(_is_listed, names):
                path = os.path.join(folder, name)
                with suppress(OSError):
                    if file := _plain_file(path[len(self.path) + 1 :].replace(os.sep, "/"), path):
                        yield file


def ids() -> list[str]:
    """Return the ids of the conversations that have a folder, the newest first."""
    names = os.listdir(_parent()) if os.path.isdir(_parent()) else []
    return sorted(filter(_ID.fullmatch, names), reverse=True)


def check_attachment_size(size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        raise SksError(f"Attachments can be at most {MAX_ATTACHMENT_BYTES >> 20} MB.", "too_large")


def _parent() -> str:
    return os.path.join(places.data_dir(), _PARENT)


def _plain_file(name: str, path: str) -> File | None:
    status = os.lstat(path)
    is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1
    return File(name, path, status.st_size, status.st_mtime_ns) if is_plain else None


def _is_listed(name: str) -> bool:
    is_text = name.encode(errors="replace").decode() == name
    return is_text and not name.startswith(".") and name not in GENERATED


def _safe_name(name: str) -> str:
    """Return a name that is no path, option or hidden file, and that a shell takes as a word."""
    last_part = re.split(r"[/\\]", name)[-1]
    safe = re.sub(r"[^\w.-]+", "_", last_part).lstrip(".-")
    if not safe or len(safe.encode()) > _MAX_NAME_BYTES:
        raise UsageError(f"Give the file a name of 1 to {_MAX_NAME_BYTES} bytes.")
    return safe
