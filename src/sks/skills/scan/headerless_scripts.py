"""Finds scripts without a header, which `annotate` can turn into skills."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sks.base import app_paths, textfile
from sks.base.app_paths import relative_to_cwd
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.paths import expand_path, make_realpath_cache, relative_posix_path, resolves_inside
from sks.base.text import join_truncated, pluralize
from sks.config.settings import Config
from sks.skills import languages
from sks.skills.languages import LANGUAGES
from sks.skills.scan import read
from sks.skills.scan.ignore import IgnoreSettings, is_backup_file
from sks.skills.scan.walk import ProjectBoundary, Walk
from sks.skills.skill import SKILL_FOLDER_NAMES, ScanRoot

_START_BYTES = 128 * 1024
_VENDORED = frozenset({"vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty"})

_SUPPORT_FILE = re.compile(
    r"(__init__|conftest|setup|test_.*)\.py|.*_test\.(py|go)|.*\.(d|min|test|spec|config)\.\w?[jt]s"
)
_GENERATED = re.compile(r"@generated|generated\b.{0,80}\bdo not edit", re.IGNORECASE)


class Skipped(NamedTuple):
    path: str
    kind: str
    """A short code for the reason, for JSON output."""
    reason: str


class ScriptFinder:
    """Sorts the files at or below some absolute paths into scripts and skipped files."""

    def __init__(self, config: Config, paths: list[str]) -> None:
        self.without_header: dict[str, str] = {}
        """Each script without a header, mapped to the given path that contains it."""
        self.with_header: dict[str, str] = {}
        """The same, for scripts with a header."""
        self.names: set[str] = set()
        """The names in those headers."""
        self.skipped: list[Skipped] = []
        self._max_size = config.max_file_size
        self._real_path = make_realpath_cache()
        self._in_skill: dict[str, bool] = {}

        for path in paths:
            if not os.path.exists(path):
                raise UsageError(Message("{path} does not exist.", path=path), "path_not_found")
        roots = [ScanRoot(path, "project", "config") for path in paths]
        walk = Walk(roots, IgnoreSettings.from_config(config), ProjectBoundary(config, paths))
        for file, root in walk.files.items():
            self._classify_file(file, root.path)
        self.skipped += _list_paths_skipped_by_walk(walk)

    def _classify_file(self, file: str, given_path: str) -> None:
        if self._is_in_skill(os.path.dirname(self._real_path(file))):
            self._record_skipped(file, "bundled", "It is part of a skill.")
            return
        reading = read.read_skill_file(file, self._max_size)
        if reading.header:
            self.names.add(reading.header.name)
        elif reading.problems:
            self._record_skipped(file, "refused", reading.problems[0].cause)
            return
        start = _read_start_of_file(file)
        if not is_script(file, start):
            self._record_skipped(file, "not_a_script", "It is not a script.")
        elif reading.header:
            self.with_header[file] = given_path
            self._record_skipped(file, "has_header", "It has a header.")
        elif file == given_path:
            self.without_header[file] = given_path
        elif not resolves_inside(file, given_path):
            self._record_skipped(
                file, "refused", f"It is a symlink out of the folder, to {os.path.realpath(file)}."
            )
        elif not _VENDORED.isdisjoint(
            relative_posix_path(file, given_path).lower().split("/")[:-1]
        ):
            self._record_skipped(file, "ignored", "It is vendored.")
        elif _is_support_file(file, start):
            self._record_skipped(file, "not_a_script", "It is a test, a module or generated code.")
        else:
            self.without_header[file] = given_path

    def _record_skipped(self, file: str, kind: str, reason: str) -> None:
        self.skipped.append(Skipped(file, kind, reason))

    def _is_in_skill(self, folder: str) -> bool:
        """A stray `SKILL.md` in the home folder or a `skills` folder doesn't count."""
        if folder not in self._in_skill:
            parent = os.path.dirname(folder)
            if folder in (parent, app_paths.home()):
                return False
            is_library = os.path.basename(folder) in SKILL_FOLDER_NAMES
            is_skill = not is_library and read.find_skill_md(folder) is not None
            self._in_skill[folder] = is_skill or self._is_in_skill(parent)
        return self._in_skill[folder]


def make_headerless_scripts_hint(config: Config, paths: list[str]) -> Message | None:
    """Return a hint about `annotate` if these paths have scripts without a header."""
    plain = ScriptFinder(
        config, list(filter(os.path.exists, map(expand_path, paths)))
    ).without_header
    if not plain:
        return None
    return Message(
        "{scripts} had no header: {paths}. `sks annotate PATH` adds one in place.",
        scripts=pluralize(len(plain), "script"),
        paths=join_truncated(list(map(relative_to_cwd, plain)), 3),
    )


def _read_start_of_file(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return textfile.decode(stream.read(_START_BYTES))
    except OSError:
        return ""  # a backup that can't be read, or a file that went away meanwhile


def _list_paths_skipped_by_walk(walk: Walk) -> Iterator[Skipped]:
    reasons = {problem.path: problem.cause for problem in walk.problems}
    for link, target in walk.untrusted.items():
        reasons[link] = Message("It is a symlink out of the project, to {target}.", target=target)
    for path, reason in reasons.items():
        yield Skipped(path, "refused", reason)
    for path, first in walk.aliases:
        if path != first:
            yield Skipped(path, "ignored", f"It is the same file as {first}.")
    known = {*walk.files, *walk.folders, *reasons, *dict(walk.aliases)}
    for folder in walk.folders:
        if folder not in reasons:
            for name in sorted(os.listdir(folder)):
                if (path := os.path.join(folder, name)) not in known:
                    yield Skipped(path, "ignored", "It is ignored, vendored or a broken symlink.")


def is_script(path: str, text: str) -> bool:
    """Return whether a file that starts with this text is runnable."""
    if is_backup_file(path) or "\0" in text[:200]:
        return False
    if text.startswith("#!"):
        return not text.startswith("#![")  # that is an attribute in Rust
    language = languages.from_extension(path)
    if language is LANGUAGES["go"]:
        return "func main()" in text
    return language is not None and bool(language.interpreter or language.opening)


def _is_support_file(path: str, text: str) -> bool:
    """Return whether it is a test, a package module or generated code."""
    if _GENERATED.search(text[:1000]):
        return True
    if text.startswith("#!"):
        return False
    if _SUPPORT_FILE.fullmatch(os.path.basename(path).lower()):
        return True
    is_module = path.endswith(".py") and "__main__" not in text
    return is_module and os.path.exists(os.path.join(os.path.dirname(path), "__init__.py"))
