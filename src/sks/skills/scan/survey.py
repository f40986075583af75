"""Finds the scripts without a header among the paths that a user names."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from sks.base import places, textfile
from sks.base.errors import UsageError
from sks.base.paths import leads_into, relative
from sks.base.prose import count
from sks.skills.config import Config
from sks.skills.scan import read, script_kinds
from sks.skills.scan.ignore import IgnoreSettings
from sks.skills.scan.walk import Reach, Walk
from sks.skills.skill import Root

_START_BYTES = 128 * 1024
_VENDORED = frozenset({"vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty"})


class Skipped(NamedTuple):
    path: str
    kind: str
    """What sort of reason it is, as a word for programs."""
    reason: str


class Survey:
    """What lies at or below some absolute paths."""

    def __init__(self, config: Config, paths: list[str]) -> None:
        self.plain: dict[str, str] = {}
        """Each script that has no header, with the named path that led to it."""
        self.headed: dict[str, str] = {}
        """The same for the scripts that have one."""
        self.names: set[str] = set()
        """The names in the headers that are there."""
        self.skipped: list[Skipped] = []
        self._max_size = config.max_file_size
        self._in_skill: dict[str, bool] = {}

        for path in paths:
            if not os.path.exists(path):
                raise UsageError(f"{path} does not exist.", "path_not_found")
        roots = [Root(path, "project", "config") for path in paths]
        walk = Walk(roots, IgnoreSettings.of(config), Reach(config, paths))
        for file, root in walk.files.items():
            self._sort(file, root.path)
        self.skipped += _left_out(walk)

    def _sort(self, file: str, named: str) -> None:
        if self._is_in_skill(os.path.dirname(os.path.realpath(file))):
            self._skip(file, "bundled", "It is part of a skill.")
            return
        reading = read.read(file, self._max_size)
        if reading.header:
            self.names.add(reading.header.name)
        elif reading.problems:
            self._skip(file, "refused", reading.problems[0].cause)
            return
        start = _start_of(file)
        if not script_kinds.is_script(file, start):
            self._skip(file, "not_a_script", "It is not a script.")
        elif reading.header:
            self.headed[file] = named
            self._skip(file, "has_header", "It has a header.")
        elif file == named:
            self.plain[file] = named
        elif not leads_into(file, named):
            self._skip(file, "refused", f"It links out of the folder, to {os.path.realpath(file)}.")
        elif not _VENDORED.isdisjoint(relative(file, named).lower().split("/")[:-1]):
            self._skip(file, "ignored", "It is vendored.")
        elif script_kinds.is_support_file(file, start):
            self._skip(file, "not_a_script", "It is a test, a module or generated code.")
        else:
            self.plain[file] = named

    def _skip(self, file: str, kind: str, reason: str) -> None:
        self.skipped.append(Skipped(file, kind, reason))

    def _is_in_skill(self, folder: str) -> bool:
        """Tell whether the folder is a skill's, or lies in one. A stray SKILL.md owns no home."""
        if folder not in self._in_skill:
            parent = os.path.dirname(folder)
            if folder in (parent, places.home()):
                return False
            is_library = os.path.basename(folder) in ("skills", ".skills")
            is_skill = not is_library and read.skill_file(folder) is not None
            self._in_skill[folder] = is_skill or self._is_in_skill(parent)
        return self._in_skill[folder]


def hint(config: Config, paths: list[str]) -> str | None:
    """Return a line that counts the scripts without a header at these paths, if there are any."""
    absolute = [os.path.abspath(os.path.expanduser(path)) for path in paths]
    plain = Survey(config, [path for path in absolute if os.path.exists(path)]).plain
    if not plain:
        return None
    return f"{count(len(plain), 'script')} had no header. `sks annotate PATH` adds one in place."


def _start_of(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return textfile.decode(stream.read(_START_BYTES))
    except OSError:
        return ""  # a backup that can't be read, or a file that went away meanwhile


def _left_out(walk: Walk) -> Iterator[Skipped]:
    """Yield the files and folders that the walk did not take in."""
    reasons = {problem.path: problem.cause for problem in walk.problems}
    for link, target in walk.untrusted.items():
        reasons[link] = f"It links out of the project, to {target}."
    for path, reason in reasons.items():
        yield Skipped(path, "refused", reason)
    for path, first in walk.aliases:
        if path != first:
            yield Skipped(path, "ignored", f"It is another name for {first}.")
    known = {*walk.files, *walk.folders, *reasons, *dict(walk.aliases)}
    for folder in walk.folders:
        if folder not in reasons:
            for name in sorted(os.listdir(folder)):
                if (path := os.path.join(folder, name)) not in known:
                    yield Skipped(path, "ignored", "It is ignored, vendored or a dead link.")
