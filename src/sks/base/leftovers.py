"""Notes what a change to a file may leave half done, so that the next writer can clear it up.

The notes are lines of JSON in the data folder. They exist only while an `sks` holds the write
lock, or after one was killed.
"""

import filecmp
import json
import os
import shutil
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from sks.base import places
from sks.base.paths import link_text

_VERSION = 1
_is_tracking = ContextVar("is_tracking", default=False)


@contextmanager
def tracking() -> Iterator[None]:
    """Take notes meanwhile, and clear up before and after. The caller holds the write lock."""
    _clear_up()
    token = _is_tracking.set(True)
    try:
        yield
    finally:
        _is_tracking.reset(token)
        _clear_up()


def exist() -> bool:
    """Tell whether there are notes that have not been acted on."""
    return os.path.lexists(_notes_path())


def note_staged(path: str) -> None:
    """Have this staging name deleted, if it is left."""
    _note(kind="staged", path=path)


def note_copy(source: str, copy: str, holder: str) -> None:
    """Have the copy's holder deleted, unless the copy arrives and the source then goes or changes.

    The holder is the copy itself, or a folder that was made for it.
    """
    _note(kind="copy", source=source, identity=_identity(source), copy=copy, holder=holder)


def note_overwrite(path: str, old: bytes, new: bytes) -> None:
    """Have the file completed, if it is left with the new start and the old end."""
    _note(kind="overwrite", path=path, old=b64encode(old).decode(), new=b64encode(new).decode())


def discard(path: str) -> None:
    """Delete what `sks` itself staged, or a link. What a link points to is never touched."""
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.remove(path)


def _notes_path() -> str:
    return os.path.join(places.data_dir(), "leftovers.jsonl")


def _note(**values: str) -> None:
    """Add a note. A data folder without room for one does not stop the change itself."""
    if _is_tracking.get():
        with suppress(OSError), open(_notes_path(), "a", encoding="ascii") as file:
            file.write("\n" + json.dumps({"version": _VERSION, **values}))


def _clear_up() -> None:
    """Act on every note, the last first. One that is cut short or unknown is passed over."""
    with suppress(OSError):
        with open(_notes_path(), "rb") as file:
            lines = file.readlines()
        for line in reversed(lines):
            with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
                _act_on(json.loads(line))
        os.remove(_notes_path())


def _act_on(note: dict[str, str]) -> None:
    if note["kind"] == "staged":
        if os.path.basename(note["path"]).startswith(places.PRIVATE_PREFIX):
            discard(note["path"])
    elif note["kind"] == "copy":
        if not os.path.lexists(note["copy"]) or _is_spare(note):
            _discard_at_once(note["holder"])
    elif note["kind"] == "overwrite":
        _complete(note["path"], b64decode(note["old"]), b64decode(note["new"]))


def _discard_at_once(path: str) -> None:
    """Take the name away first, so that a kill leaves no part of a copy that looks whole."""
    leaving = os.path.join(os.path.dirname(path), places.PRIVATE_PREFIX + "spare")
    discard(leaving)
    if os.path.lexists(path):
        os.rename(path, leaving)
        discard(leaving)


def _is_spare(note: dict[str, str]) -> bool:
    """Tell whether the source is still in its place, and holds all that the copy does."""
    return _identity(note["source"]) == note["identity"] and _same(note["source"], note["copy"])


def _identity(path: str) -> str:
    """Return a text that changes when the file is replaced or changed."""
    info = os.lstat(path)
    return f"{info.st_ino}:{info.st_ctime_ns}"


def _same(first: str, second: str) -> bool:
    """Tell whether two files, folders or links hold the same."""
    if os.path.islink(first) or os.path.islink(second):
        return link_text(first) == link_text(second)
    if not os.path.isdir(first):
        return filecmp.cmp(first, second, shallow=False)
    names = sorted(os.listdir(first))
    if names != sorted(os.listdir(second)):
        return False
    return all(_same(os.path.join(first, name), os.path.join(second, name)) for name in names)


def _complete(path: str, old: bytes, new: bytes) -> None:
    """Finish an overwrite that stopped part of the way. A file that was edited since stays."""
    with open(path, "r+b") as file:
        now = file.read()
        if now in (old, new):
            return
        written = _common_length(now, new)
        if now == new[:written] + old[written:]:
            file.seek(0)
            file.write(new)
            file.truncate()


def _common_length(first: bytes, second: bytes) -> int:
    """Return how many bytes are alike at the start of both."""
    shorter = min(len(first), len(second))
    for position in range(shorter):
        if first[position] != second[position]:
            return position
    return shorter
