"""A conversation's private working folder, with the user's attachments and the model's files."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unicodedata import category

from sks.base import app_paths, files, stored_files
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.base.stored_files import StoredFile
from sks.base.walk import GENERATED

MAX_ATTACHMENT_BYTES = 50 << 20
MAX_LISTED = 200
_MAX_NAME_BYTES = 200
_PARENT = "conversations"
_ID = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{4}")


class WorkspaceFile(NamedTuple):
    name: str
    """Its relative path, with forward slashes."""
    path: str
    size: int
    changed: int


class ChatMetadata(StoredFile):
    """Data about a conversation other than its messages."""

    title: str = ""
    unmentioned: list[str] = []
    """The attachments that the model has not been told about."""


class Workspace:
    """The folder of the conversation with this id. It may not exist yet."""

    def __init__(self, conversation: str) -> None:
        if not _ID.fullmatch(conversation):
            raise SksError(Message("There is no such conversation."), "conversation_not_found")
        self.id = conversation
        self.path = os.path.join(os.path.realpath(_get_workspaces_folder()), conversation)
        self.metadata_path = f"{self.path}.json"

    def load_metadata(self) -> ChatMetadata:
        return stored_files.load(self.metadata_path, ChatMetadata)

    def update_metadata(self, **changes: object) -> None:
        files.make_data_folder(_PARENT)
        changed = self.load_metadata().model_copy(update=changes)
        files.write_atomically(self.metadata_path, stored_files.encode(changed), 0o600)

    def list_unsent_attachments(self) -> list[str]:
        """Return the attachments that the next request will mention."""
        names = self.load_metadata().unmentioned
        return [name for name in names if os.path.lexists(os.path.join(self.path, name))]

    def exists(self) -> bool:
        return os.path.isdir(self.path) and not is_symlink(self.path)

    def create(self) -> str:
        """Create the folder if necessary, and return its path."""
        files.make_data_folder(_PARENT)
        files.make_data_folder(_PARENT, self.id)
        if not self.exists():
            raise SksError(
                Message("{path} has been replaced by a symlink. Remove it.", path=self.path),
                "unsafe",
            )
        return self.path

    def attach(self, name: str, data: bytes) -> str:
        """Save a file under a safe, unused name, and return that name."""
        check_attachment_size(len(data))
        stem, suffix = os.path.splitext(_sanitize_file_name(name))
        folder = self.create()
        for number in count(1):
            free = f"{stem}-{number}{suffix}" if number > 1 else stem + suffix
            with (
                suppress(FileExistsError),
                files.create_new(os.path.join(folder, free), 0o600) as file,
            ):
                file.write(data)
                break
        self.update_metadata(
            unmentioned=list(dict.fromkeys([*self.list_unsent_attachments(), free]))
        )
        return free

    def get_file(self, name: str) -> WorkspaceFile:
        """Return a file that is really in the folder, and is neither a symlink nor a hard link."""
        path = os.path.join(self.path, *name.split("/"))
        with suppress(OSError, ValueError):
            is_inside = Path(path).is_relative_to(self.path) and os.path.realpath(path) == path
            if is_inside and (file := _stat_if_regular_file(name, path)):
                return file
        raise SksError(Message("This conversation's folder has no such file."), "file_not_found")

    def list_files(self) -> list[WorkspaceFile]:
        """Return the newest `MAX_LISTED` files, without hidden files or links."""
        return nlargest(MAX_LISTED, self._walk_files(), key=lambda file: (file.changed, file.name))

    def _walk_files(self) -> Iterator[WorkspaceFile]:
        for folder, folders, names in os.walk(self.path) if self.exists() else []:
            folders[:] = filter(_is_listed, folders)
            for name in filter(_is_listed, names):
                path = os.path.join(folder, name)
                with suppress(OSError):
                    if file := _stat_if_regular_file(
                        path[len(self.path) + 1 :].replace(os.sep, "/"), path
                    ):
                        yield file


def list_workspace_ids() -> list[str]:
    names = os.listdir(_get_workspaces_folder()) if os.path.isdir(_get_workspaces_folder()) else []
    return sorted(filter(_ID.fullmatch, names), reverse=True)


def check_attachment_size(size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        raise SksError(
            Message("Attachments can be at most {limit} MB.", limit=MAX_ATTACHMENT_BYTES >> 20),
            "too_large",
        )


def _get_workspaces_folder() -> str:
    return os.path.join(app_paths.data_dir(), _PARENT)


def _stat_if_regular_file(name: str, path: str) -> WorkspaceFile | None:
    status = os.lstat(path)
    is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1
    return WorkspaceFile(name, path, status.st_size, status.st_mtime_ns) if is_plain else None


def _is_listed(name: str) -> bool:
    is_text = name.encode(errors="replace").decode() == name
    return is_text and not name.startswith(".") and name not in GENERATED


def _sanitize_file_name(name: str) -> str:
    """Return a name that is not a path, an option or hidden, and needs no shell quoting."""
    last_part = re.split(r"[/\\]", name)[-1]
    marks = "".join({letter for letter in last_part if category(letter) in ("Mn", "Mc")})
    safe = re.sub(rf"[^\w{marks}.-]+", "_", last_part).lstrip(".-")
    if not safe or len(safe.encode()) > _MAX_NAME_BYTES:
        raise UsageError(
            Message("Give the file a name of 1 to {limit} bytes.", limit=_MAX_NAME_BYTES)
        )
    return safe
