"""The steps that every file change is made of.

A step knows what it expects to find and what it leaves. So it never overwrites what it has not
seen, running it twice does no harm, and it can be undone.
"""

import os
import stat
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from sks.base import app_paths, files, hashing
from sks.base.errors import SksError
from sks.base.iterables import measure_common_prefix
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.base.platforms import get_junction_target, is_junction, is_symlink, read_symlink
from sks.base.stored_files import AbsolutePath, Base64Data, OsString

_WRONG_TYPE = object()
"""The state of a path that has the wrong type, such as a folder where a file is expected."""


class FileChangedError(SksError):
    """A file has changed since the plan was made."""

    def __init__(self, path: str) -> None:
        super().__init__(
            Message("{path} was changed by another program. Try again.", path=path), "busy"
        )


class Step(BaseModel):
    """One change to one path. The symlinks in the path's parent folders are already resolved."""

    path: AbsolutePath

    def paths(self) -> list[str]:
        return [self.path]

    def changes_user_files(self) -> bool:
        """Return False for a change to sks's own data or to an empty folder."""
        return False

    def describe(self) -> str:
        """Describe a user-visible step, for confirmations and dry runs."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        """Return whether the disk is in the state that the step expects."""
        return True

    def is_done(self) -> bool:
        """Return whether the disk is in the state that the step leaves."""
        raise NotImplementedError

    def is_not_started(self) -> bool:
        """Return True only if it is certain that no part of the step was applied."""
        return self.is_ready() and not self.is_done()

    def apply(self) -> None:
        raise NotImplementedError

    def undo(self) -> None:
        """Restore the previous state, if the step was applied."""
        raise NotImplementedError

    def require_ready(self) -> None:
        if not self.is_ready():
            raise FileChangedError(self._path_for_error())

    def require_done(self) -> None:
        if not self.is_done():
            raise FileChangedError(self._path_for_error())

    def run(self) -> None:
        if not self.is_done():
            self.require_ready()
            self.apply()

    def prepare(self) -> None:
        """Do slow work that changes nothing yet. This runs before the job's first step."""

    def finish(self) -> None:
        """Delete what was kept for undoing. This runs after the job's last step."""

    def remove_temp_files(self) -> None:
        """Clean up after a process that was killed during this step."""
        files.remove_if_exists(files.temp_path_for(self.path))

    def _path_for_error(self) -> str:
        return next((path for path in self.paths() if not _is_in_data_folder(path)), self.path)


class _StateChange(Step):
    """A step that changes its path from the state `old` to the state `new`."""

    old: Any = None
    new: Any = None

    def read_current_state(self) -> Any:
        raise NotImplementedError

    def changes_user_files(self) -> bool:
        return not _is_in_data_folder(self.path)

    def is_ready(self) -> bool:
        return bool(self.read_current_state() == self.old)

    def is_done(self) -> bool:
        return bool(self.read_current_state() == self.new)

    def is_not_started(self) -> bool:
        return bool(self.read_current_state() == self.old)

    def undo(self) -> None:
        self.model_copy(update={"old": self.new, "new": self.old}).run()


class Write(_StateChange):
    """Creates, changes or deletes a file. None means no file."""

    kind: Literal["write"] = "write"
    old: Base64Data | None = None
    new: Base64Data | None = None
    old_mode: int | None = None
    mode: int | None = None
    """None keeps the old mode, or gives a new file the default."""

    def describe(self) -> str:
        return f"{'Delete' if self.new is None else 'Write'} {self.path}"

    def read_current_state(self) -> object:
        if not os.path.isfile(self.path):
            return _WRONG_TYPE if os.path.lexists(self.path) else None
        with open(self.path, "rb") as file:
            return file.read()

    def is_ready(self) -> bool:
        return super().is_ready() or self._is_half_overwritten()

    def apply(self) -> None:
        if self.new is None:
            os.remove(self.path)
        else:
            files.write_atomically(self.path, self.new, self.mode, last_check=self.require_ready)

    def undo(self) -> None:
        Write(path=self.path, old=self.new, new=self.old, mode=self.old_mode).run()

    def _is_half_overwritten(self) -> bool:
        """Detect a kill during the in-place write of a hard-linked or bind-mounted file."""
        now = self.read_current_state()
        if self.old is None or self.new is None or not isinstance(now, bytes):
            return False

        return _is_half_overwritten(now, self.new, self.old) or _is_half_overwritten(
            now, self.old, self.new
        )


class Symlink(_StateChange):
    """Creates, changes or deletes a symlink. `old` and `new` are targets, or None."""

    kind: Literal["link"] = "link"
    old: OsString | None = None
    new: OsString | None = None

    def describe(self) -> str:
        if self.new is None:
            return f"Delete the symlink {self.path}"
        return f"Link {self.path} to {self.new}"

    def read_current_state(self) -> object:
        if not is_symlink(self.path):
            return _WRONG_TYPE if os.path.lexists(self.path) else None
        target = read_symlink(self.path)
        for asked in filter(None, (self.new, self.old)) if is_junction(self.path) else ():
            if get_junction_target(self.path, asked) == target:
                return asked
        return target

    def apply(self) -> None:
        if self.new is None:
            os.remove(self.path)
        else:
            files.symlink_atomically(self.path, self.new)


class Move(Step):
    """Moves a file, folder or symlink from `source` to `path`, which must not exist."""

    kind: Literal["move"] = "move"
    source: AbsolutePath
    stamp: str | None = None
    """The source's `hash_tree_metadata`, so that a source that has changed is not moved."""

    def paths(self) -> list[str]:
        return [self.source, self.path]

    def changes_user_files(self) -> bool:
        return True

    def describe(self) -> str:
        if _is_in_data_folder(self.path):
            return f"Move {self.source} to the trash"
        if _is_in_data_folder(self.source):
            return f"Restore {self.path} from the trash"
        return f"Move {self.source} to {self.path}"

    def is_ready(self) -> bool:
        if not os.path.lexists(self.source):
            return False
        if self.stamp and self.stamp != files.hash_tree_metadata(self.source):
            return False
        # An interrupted move across file systems leaves a complete copy on both.
        return not os.path.lexists(self.path) or files.have_same_content(self.source, self.path)

    def is_done(self) -> bool:
        return os.path.lexists(self.path) and not os.path.lexists(self.source)

    def is_not_started(self) -> bool:
        return os.path.lexists(self.source) and not os.path.lexists(self.path)

    def apply(self) -> None:
        if not files.move(self.source, self.path):
            raise FileChangedError(self.source)

    def undo(self) -> None:
        files.cancel_move(self.source)
        Move(source=self.path, path=self.source).run()

    def remove_temp_files(self) -> None:
        super().remove_temp_files()
        files.cancel_move(self.source)


class CopyToTrash(Step):
    """Copies `source` into the trash, before a later step replaces it."""

    kind: Literal["copy"] = "copy"
    source: AbsolutePath

    def is_ready(self) -> bool:
        return os.path.lexists(self.source)

    def is_done(self) -> bool:
        return os.path.lexists(self.path)

    def apply(self) -> None:
        files.copy_atomically(self.source, self.path)

    def undo(self) -> None:
        if self.is_done():
            files.delete_atomically(self.path)


class ReplaceFolder(_StateChange):
    """Swaps a whole folder for a new one. `old` and `new` are content hashes."""

    kind: Literal["folder"] = "folder"
    old: str | None = None
    new: str | None = None
    staged: AbsolutePath
    """The temporary path of the new folder and, after the swap, of the old one."""
    stamp: str | None = None
    """The old folder's `hash_tree_metadata`. It covers the modes that the new one inherits."""
    build: Callable[[str], None] | None = Field(default=None, exclude=True)
    """Creates the new folder at the given path."""

    def describe(self) -> str:
        return f"{'Replace' if self.old else 'Create'} the folder {self.path}"

    def read_current_state(self) -> str | None:
        return hash_folder(self.path)

    def is_ready(self) -> bool:
        # After a kill, something such as `git clean` may have deleted the staged folder.
        is_staged = self.build is not None or hash_folder(self.staged) == self.new
        has_same_stamp = self.stamp is None or self.stamp == files.hash_tree_metadata(self.path)
        return is_staged and has_same_stamp and super().is_ready()

    def undo(self) -> None:
        self.model_copy(update={"old": self.new, "new": self.old, "stamp": None}).run()

    def apply(self) -> None:
        files.swap_paths(self.staged, self.path)

    def run(self) -> None:
        files.finish_swap(self.staged, self.path)
        super().run()

    def prepare(self) -> None:
        assert self.build
        self.build(self.staged)

    def finish(self) -> None:
        files.remove_if_exists(self.staged)

    def remove_temp_files(self) -> None:
        files.finish_swap(self.staged, self.path)


class SetMode(_StateChange):
    kind: Literal["mode"] = "mode"
    old: int
    new: int

    def describe(self) -> str:
        return f"Set the mode of {self.path} to {self.new:o}"

    def read_current_state(self) -> int | None:
        return read_file_mode(self.path)

    def apply(self) -> None:
        os.chmod(self.path, self.new)


class MakeFolder(Step):
    kind: Literal["mkdir"] = "mkdir"

    def is_done(self) -> bool:
        return os.path.isdir(self.path)

    def apply(self) -> None:
        os.mkdir(self.path, 0o700 if _is_in_data_folder(self.path) else 0o777)

    def undo(self) -> None:
        RemoveEmptyFolder(path=self.path).run()


class RemoveEmptyFolder(Step):
    kind: Literal["rmdir"] = "rmdir"

    def is_done(self) -> bool:
        return not os.path.isdir(self.path) or bool(os.listdir(self.path))

    def apply(self) -> None:
        os.rmdir(self.path)

    def undo(self) -> None:
        MakeFolder(path=self.path).run()


AnyStep = Annotated[
    Write | Symlink | Move | CopyToTrash | ReplaceFolder | SetMode | MakeFolder | RemoveEmptyFolder,
    Field(discriminator="kind"),
]


def describe_steps(steps: list[AnyStep]) -> list[str]:
    """Return a line for each user-visible change."""
    return list(dict.fromkeys(step.describe() for step in steps if step.changes_user_files()))


def hash_folder(path: str) -> str | None:
    """Return a folder's content hash, or None if the path does not exist."""
    if not os.path.lexists(path):
        return None
    if is_symlink(path) or not os.path.isdir(path):
        return "no folder"
    return hashing.combine_hashes(hashing.hash_folder(path))


def read_file_mode(path: str) -> int | None:
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None


def _is_in_data_folder(path: str) -> bool:
    """Subfolders of the data folder may be symlinks to elsewhere."""
    data = app_paths.data_dir()
    folders = [os.path.join(data, name) for name in ("trash", "receipts", "originals")]
    moved = filter(is_symlink, folders)
    return any(is_inside(path, os.path.realpath(one)) for one in (data, *moved))


def _is_half_overwritten(data: bytes, start: bytes, end: bytes) -> bool:
    """Return whether `data` is a prefix of `start` followed by the rest of `end`."""
    shared = measure_common_prefix(data, start)
    return data[shared:] == end[shared:]
