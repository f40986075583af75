"""The steps that every change to a file is made of.

A step knows what it expects to find and what it leaves. So it never overwrites what it has not
seen, taking it twice does no harm, and it can be undone.
"""

import os
import stat
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer

from sks.base import files, places
from sks.base.errors import SksError
from sks.base.paths import is_inside, link_text
from sks.base.records import AbsolutePath, SystemText
from sks.storage import lockfile

_SOMETHING_ELSE = object()
"""The state of a path that holds another kind of thing than a step deals with."""
_Bytes = Annotated[
    bytes,
    BeforeValidator(lambda value: b64decode(value) if isinstance(value, str) else value),
    PlainSerializer(lambda data: b64encode(data).decode()),
]


class ChangedError(SksError):
    """A file is no longer as it was when the plan was made."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was changed by something else meanwhile.", "busy")


class Step(BaseModel):
    """One change to one path, in which the links above the last name have been followed."""

    path: AbsolutePath

    def paths(self) -> list[str]:
        """Return the paths that it changes."""
        return [self.path]

    def is_noticeable(self) -> bool:
        """Tell whether it changes more than `sks`'s own records, or an empty folder."""
        return False

    def describe(self) -> str:
        """Return what a noticeable step does."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        """Tell whether the disk is as the step expects to find it."""
        return True

    def is_done(self) -> bool:
        """Tell whether the disk is as the step leaves it."""
        raise NotImplementedError

    def is_untouched(self) -> bool:
        """Tell whether it is certain that no part of the step has been taken."""
        return self.is_ready() and not self.is_done()

    def apply(self) -> None:
        raise NotImplementedError

    def undo(self) -> None:
        """Put back what was there before, if the step has been taken."""
        raise NotImplementedError

    def check(self) -> None:
        if not self.is_ready():
            raise ChangedError(self._path_to_name())

    def require_done(self) -> None:
        if not self.is_done():
            raise ChangedError(self._path_to_name())

    def take(self) -> None:
        if not self.is_done():
            self.check()
            self.apply()

    def prepare(self) -> None:
        """Do slow work that changes nothing yet. It comes before the first step of the job."""

    def finish(self) -> None:
        """Drop what was kept for undoing. It comes after the last step of the job."""

    def clear_staging(self) -> None:
        """Clear up what a process that was killed in this step left half made."""
        files.discard(files.staging_name(self.path))

    def _path_to_name(self) -> str:
        return next((path for path in self.paths() if not _is_own(path)), self.path)


class _Change(Step):
    """A step that takes its path from the state `old` to the state `new`."""

    old: Any = None
    new: Any = None

    def state(self) -> Any:
        """Return the state that the path is in now."""
        raise NotImplementedError

    def is_noticeable(self) -> bool:
        return not _is_own(self.path)

    def is_ready(self) -> bool:
        return bool(self.state() == self.old)

    def is_done(self) -> bool:
        return bool(self.state() == self.new)

    def is_untouched(self) -> bool:
        return bool(self.state() == self.old)

    def undo(self) -> None:
        self.model_copy(update={"old": self.new, "new": self.old}).take()


class Write(_Change):
    """Makes, changes or deletes a file. None stands for no file."""

    kind: Literal["write"] = "write"
    old: _Bytes | None = None
    new: _Bytes | None = None
    old_mode: int | None = None
    mode: int | None = None
    """None keeps the old mode, or gives a new file the usual one."""

    def describe(self) -> str:
        return f"{'Delete' if self.new is None else 'Write'} {self.path}"

    def state(self) -> object:
        if not os.path.isfile(self.path):
            return _SOMETHING_ELSE if os.path.lexists(self.path) else None
        with open(self.path, "rb") as file:
            return file.read()

    def is_ready(self) -> bool:
        return super().is_ready() or self._is_half_overwritten()

    def apply(self) -> None:
        if self.new is None:
            os.remove(self.path)
        else:
            files.write(self.path, self.new, self.mode, last_check=self.check)

    def undo(self) -> None:
        Write(path=self.path, old=self.new, new=self.old, mode=self.old_mode).take()

    def _is_half_overwritten(self) -> bool:
        """Tell whether a kill left a hard-linked file with one version's start over the other."""
        now = self.state()
        if self.old is None or self.new is None or not isinstance(now, bytes):
            return False
        if os.stat(self.path).st_nlink == 1:
            return False
        return _is_splice(now, self.new, self.old) or _is_splice(now, self.old, self.new)


class Link(_Change):
    """Makes, changes or deletes a symbolic link, by its text. None stands for no link."""

    kind: Literal["link"] = "link"
    old: SystemText | None = None
    new: SystemText | None = None

    def describe(self) -> str:
        if self.new is None:
            return f"Delete the link {self.path}"
        return f"Link {self.path} to {self.new}"

    def state(self) -> object:
        if not os.path.islink(self.path):
            return _SOMETHING_ELSE if os.path.lexists(self.path) else None
        return link_text(self.path)

    def apply(self) -> None:
        if self.new is None:
            os.remove(self.path)
        else:
            files.link(self.path, self.new)


class Move(Step):
    """Moves a file, folder or link from `source` to the free name `path`."""

    kind: Literal["move"] = "move"
    source: AbsolutePath
    stamp: str | None = None
    """The source's `stamp_of`, so that nothing is moved which has changed or taken its name."""

    def paths(self) -> list[str]:
        return [self.source, self.path]

    def is_noticeable(self) -> bool:
        return True

    def describe(self) -> str:
        if _is_own(self.path):
            return f"Move {self.source} to the trash"
        if _is_own(self.source):
            return f"Bring {self.path} back from the trash"
        return f"Move {self.source} to {self.path}"

    def is_ready(self) -> bool:
        if not os.path.lexists(self.source):
            return False
        if self.stamp and self.stamp != files.stamp_of(self.source):
            return False
        # A move to another disk that was interrupted leaves a whole copy on each.
        return not os.path.lexists(self.path) or files.are_same(self.source, self.path)

    def is_done(self) -> bool:
        return os.path.lexists(self.path) and not os.path.lexists(self.source)

    def is_untouched(self) -> bool:
        return os.path.lexists(self.source) and not os.path.lexists(self.path)

    def apply(self) -> None:
        if not files.move(self.source, self.path):
            raise ChangedError(self.source)

    def undo(self) -> None:
        files.cancel_move(self.source)
        Move(source=self.path, path=self.source).take()

    def clear_staging(self) -> None:
        super().clear_staging()
        files.cancel_move(self.source)


class KeepCopy(Step):
    """Copies `source` into the trash, before a later step replaces it."""

    kind: Literal["copy"] = "copy"
    source: AbsolutePath

    def is_ready(self) -> bool:
        return os.path.lexists(self.source)

    def is_done(self) -> bool:
        return os.path.lexists(self.path)

    def apply(self) -> None:
        files.copy(self.source, self.path)

    def undo(self) -> None:
        if self.is_done():
            files.delete(self.path)


class PutFolder(_Change):
    """Swaps a skill's whole folder for a new one. `old` and `new` are hashes of their files."""

    kind: Literal["folder"] = "folder"
    old: str | None = None
    new: str | None = None
    staged: AbsolutePath
    """Where the new folder waits, and afterwards the old one."""
    stamp: str | None = None
    """The old folder's `stamp_of`, which also covers the modes that the new one gets."""
    build: Callable[[str], None] | None = Field(default=None, exclude=True)
    """Makes the new folder at the path that it is given."""

    def describe(self) -> str:
        return f"{'Replace' if self.old else 'Make'} the folder {self.path}"

    def state(self) -> str | None:
        return folder_hash(self.path)

    def is_ready(self) -> bool:
        # Since a kill, something such as `git clean` may have taken the staged folder.
        is_staged = self.build is not None or folder_hash(self.staged) == self.new
        has_same_stamp = self.stamp is None or self.stamp == files.stamp_of(self.path)
        return is_staged and has_same_stamp and super().is_ready()

    def undo(self) -> None:
        self.model_copy(update={"old": self.new, "new": self.old, "stamp": None}).take()

    def apply(self) -> None:
        files.exchange(self.staged, self.path)

    def take(self) -> None:
        files.finish_exchange(self.staged, self.path)
        super().take()

    def prepare(self) -> None:
        assert self.build
        self.build(self.staged)

    def finish(self) -> None:
        files.discard(self.staged)

    def clear_staging(self) -> None:
        files.finish_exchange(self.staged, self.path)


class SetMode(_Change):
    """Changes a file's permissions."""

    kind: Literal["mode"] = "mode"
    old: int
    new: int

    def describe(self) -> str:
        return f"Give {self.path} the mode {self.new:o}"

    def state(self) -> int | None:
        return mode_of(self.path)

    def apply(self) -> None:
        os.chmod(self.path, self.new)


class MakeFolder(Step):
    kind: Literal["mkdir"] = "mkdir"

    def is_done(self) -> bool:
        return os.path.isdir(self.path)

    def apply(self) -> None:
        os.mkdir(self.path, 0o700 if _is_own(self.path) else 0o777)

    def undo(self) -> None:
        RemoveEmptyFolder(path=self.path).take()


class RemoveEmptyFolder(Step):
    """Removes a folder, unless something is in it."""

    kind: Literal["rmdir"] = "rmdir"

    def is_done(self) -> bool:
        return not os.path.isdir(self.path) or bool(os.listdir(self.path))

    def apply(self) -> None:
        os.rmdir(self.path)

    def undo(self) -> None:
        MakeFolder(path=self.path).take()


AnyStep = Annotated[
    Write | Link | Move | KeepCopy | PutFolder | SetMode | MakeFolder | RemoveEmptyFolder,
    Field(discriminator="kind"),
]


def describe(steps: list[AnyStep]) -> list[str]:
    """Return a line for each change that the user would notice."""
    return list(dict.fromkeys(step.describe() for step in steps if step.is_noticeable()))


def folder_hash(path: str) -> str | None:
    """Return one hash for all that a folder holds, or None if nothing has that name."""
    if not os.path.lexists(path):
        return None
    if os.path.islink(path) or not os.path.isdir(path):
        return "no folder"
    return lockfile.content_hash(lockfile.hashes_in(path))


def mode_of(path: str) -> int | None:
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None


def _is_own(path: str) -> bool:
    """Tell whether the path is in the data folder, or where one of its folders links to."""
    data = places.data_dir()
    folders = [os.path.join(data, name) for name in ("trash", "receipts", "originals")]
    moved = filter(os.path.islink, folders)
    return any(is_inside(path, os.path.realpath(one)) for one in (data, *moved))


def _is_splice(data: bytes, start: bytes, end: bytes) -> bool:
    """Tell whether the data is the first part of one text, and then the rest of another."""
    shared = len(os.path.commonprefix([data, start]))
    return data[shared:] == end[shared:]
