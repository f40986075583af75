"""A `Plan` collects the steps of one change, without writing anything.

An *operation* is a function that takes a `Plan`, adds steps to it and returns its result. It can be
called any number of times. Front ends run it with `execute`.
"""

import os
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sks.base import app_paths, files, stored_files, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, resolve_parent, self_and_ancestors
from sks.base.platforms import is_symlink, read_symlink
from sks.base.stored_files import AnyStoredFile, StoredFile
from sks.changes import steps
from sks.changes.consent import Question
from sks.changes.steps import AnyStep

_MAX_STEPS_SHOWN = 20


class Plan:
    """The steps of one change. Reads through it see the files as the steps will leave them.

    Each step expects its file to be as the plan first read it.
    """

    def __init__(self, why_no_symlinks: Message | None = None) -> None:
        self.why_no_symlinks = why_no_symlinks
        """Set if an earlier attempt could not create a symlink. Then skip the optional ones."""
        self.steps: list[AnyStep] = []
        self._question: Question | None = None
        self._contents: ChainMap[str, bytes | None] = ChainMap()
        self._exists: ChainMap[str, bool] = ChainMap()

    # Asking

    def require_consent(self, question: Question) -> None:
        """Set the question that `execute` asks before any step. A plan has at most one."""
        assert self._question is None
        self._question = question

    @property
    def question(self) -> Question | None:
        if not self._question or self._question.details:
            return self._question
        lines = steps.describe_steps(self.steps)
        if len(lines) > _MAX_STEPS_SHOWN:
            lines[_MAX_STEPS_SHOWN:] = [f"... and {len(lines) - _MAX_STEPS_SHOWN:,} more changes"]
        return self._question._replace(details=lines)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block raises, remove the steps that it added, so that the rest can go on."""
        step_count, contents, exists = len(self.steps), self._contents, self._exists
        self._contents, self._exists = contents.new_child(), exists.new_child()
        try:
            yield
            contents.update(self._contents.maps[0])
            exists.update(self._exists.maps[0])
        except BaseException:
            del self.steps[step_count:]
            raise
        finally:
            self._contents, self._exists = contents, exists

    # Reading

    def exists(self, path: str) -> bool:
        return self._exists.get(resolve_parent(path), os.path.lexists(path))

    def read(self, path: str, limit: int = stored_files.MAX_BYTES) -> bytes | None:
        """Return a file's bytes, or None if it does not exist."""
        real = os.path.realpath(path)
        if real not in self._contents:
            # A symlink may be created before its target. One into a missing folder is probably
            # broken.
            awaits_its_file = os.path.isdir(os.path.dirname(real)) and not self.exists(real)
            is_missing = awaits_its_file or not self.exists(path)
            self._contents[real] = None if is_missing else textfile.read_bytes(path, limit)
        return self._contents[real]

    def load(self, path: str, model: type[AnyStoredFile]) -> AnyStoredFile:
        """Load one of sks's own JSON files. Raise if it is damaged or has a newer format."""
        data = self.read(path)
        return model() if data is None else stored_files.parse(textfile.decode(data), path, model)

    # Changing

    def save(self, path: str, stored: StoredFile) -> None:
        if stored.model_dump() != self.load(path, type(stored)).model_dump():
            self.write(path, stored_files.encode(stored))

    def write(self, path: str, data: bytes, mode: int | None = None) -> None:
        """Set a file's content, following a symlink."""
        old = self.read(path)
        if old is not None and os.path.exists(path) and not os.access(path, os.W_OK):
            raise SksError(Message("{path} is read-only.", path=path), "write_failed")
        if data != old:
            real = os.path.realpath(path)
            old_mode = steps.read_file_mode(real)
            self._add_step_with_parent_folders(
                steps.Write(path=real, old=old, new=data, old_mode=old_mode, mode=mode)
            )
            self._contents[real] = data

    def create(self, path: str, data: bytes, mode: int | None = None) -> None:
        """Create a file that must not exist yet."""
        self._add_step_with_parent_folders(
            steps.Write(path=resolve_parent(path), new=data, mode=mode)
        )
        self._contents[resolve_parent(path)] = data

    def delete(self, path: str) -> None:
        """Delete a file or symlink, if it exists. Use the trash for the user's own files."""
        resolved = resolve_parent(path)
        if not self.exists(resolved):
            return
        if is_symlink(resolved):
            self.steps.append(steps.Symlink(path=resolved, old=read_symlink(resolved)))
        else:
            old = self.read(resolved)
            self.steps.append(
                steps.Write(path=resolved, old=old, old_mode=steps.read_file_mode(resolved))
            )
        self._mark_deleted(resolved)

    def symlink(self, path: str, target: str, replacing: str | None = None) -> None:
        """Create a symlink, or replace one whose target is `replacing`."""
        self._add_step_with_parent_folders(
            steps.Symlink(path=resolve_parent(path), old=replacing, new=target)
        )

    def move(self, source: str, target: str) -> None:
        source = resolve_parent(source)
        self._add_step_with_parent_folders(
            steps.Move(
                source=source, path=resolve_parent(target), stamp=files.hash_tree_metadata(source)
            )
        )
        self._mark_deleted(source)

    def copy_to_trash(self, source: str, target: str) -> None:
        self._add_step_with_parent_folders(
            steps.CopyToTrash(source=resolve_parent(source), path=resolve_parent(target))
        )

    def replace_folder(
        self, path: str, build: Callable[[str], None], old: str | None, new: str, stamp: str | None
    ) -> None:
        """Have `build` create a folder under a temporary name, and then swap it into `path`.

        `old` and `new` are the content hashes of the two folders. `stamp` is the old one's
        `hash_tree_metadata`.
        """
        path = resolve_parent(path)
        parent = next(filter(os.path.isdir, self_and_ancestors(os.path.dirname(path))))
        staged = os.path.join(parent, app_paths.TEMP_PREFIX + os.urandom(6).hex())
        self._add_step_with_parent_folders(
            steps.ReplaceFolder(
                path=path, old=old, new=new, staged=staged, build=build, stamp=stamp
            )
        )

    def set_mode(self, path: str, old: int, new: int) -> None:
        self.steps.append(steps.SetMode(path=os.path.realpath(path), old=old, new=new))

    def make_folder(self, folder: str) -> None:
        """Create a folder and any missing parents."""
        missing = []
        for above in self_and_ancestors(os.path.realpath(folder)):
            if self._exists.get(above, os.path.lexists(above)):
                break
            missing.append(above)
        if above not in self._exists and not os.path.isdir(above):
            raise SksError(Message("{folder} is not a folder.", folder=above), "write_failed")
        if above not in self._exists and not os.access(above, os.W_OK):
            raise SksError(
                Message("The folder {folder} is read-only.", folder=above), "write_failed"
            )
        for path in reversed(missing):
            self.steps.append(steps.MakeFolder(path=path))
            self._exists[path] = True

    def remove_if_empty(self, folder: str) -> None:
        """Remove a folder if the plan leaves it empty."""
        folder = resolve_parent(folder)
        if is_symlink(folder) or not os.path.isdir(folder) or not self.exists(folder):
            return
        if not any(self.exists(entry.path) for entry in os.scandir(folder)):
            self.steps.append(steps.RemoveEmptyFolder(path=folder))
            self._exists[folder] = False

    def write_first(self, path: str) -> None:
        """Move this file's write, and the creation of its folders, to the front of the plan."""
        real = os.path.realpath(path)
        self.steps.sort(key=lambda step: not is_inside(real, step.path))

    def _add_step_with_parent_folders(self, step: AnyStep) -> None:
        """Add a step that creates something, after the steps that create its folder."""
        self.make_folder(os.path.dirname(step.path))
        self.steps.append(step)
        self._exists[step.path] = True

    def _mark_deleted(self, resolved: str) -> None:
        self._exists[resolved] = False
        self._contents[resolved] = None
