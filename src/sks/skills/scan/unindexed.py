"""Finds what could be a skill and is not indexed: plain scripts, and skills outside scan paths."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sks.base import places, textfile
from sks.base.errors import SksError, UsageError
from sks.base.paths import absolute, leads_into, relative
from sks.base.text import count
from sks.skills import languages
from sks.skills.config import Config
from sks.skills.languages import LANGUAGES
from sks.skills.scan import ignore, read
from sks.skills.scan.ignore import IgnoreSettings, is_leftover
from sks.skills.scan.walk import ProjectBoundary, Walk
from sks.skills.skill import SKILL_FOLDER_NAMES, Root, is_markdown, is_skill_md

_START_BYTES = 128 * 1024
_VENDORED = frozenset({"vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty"})

_SUPPORT_FILE = re.compile(
    r"(__init__|conftest|setup|test_.*)\.py|.*_test\.(py|go)|.*\.(d|min|test|spec|config)\.\w?[jt]s"
)
_GENERATED = re.compile(r"@generated|generated\b.{0,80}\bdo not edit", re.IGNORECASE)

_MAX_FILES = 20_000
_MAX_FOLDERS_NAMED = 10


class Skipped(NamedTuple):
    path: str
    kind: str
    """What sort of reason it is, as a word for programs."""
    reason: str


class PlainScripts:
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
        walk = Walk(roots, IgnoreSettings.of(config), ProjectBoundary(config, paths))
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
        if not is_script(file, start):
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
        elif _is_support_file(file, start):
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
            is_library = os.path.basename(folder) in SKILL_FOLDER_NAMES
            is_skill = not is_library and read.skill_file(folder) is not None
            self._in_skill[folder] = is_skill or self._is_in_skill(parent)
        return self._in_skill[folder]


def hint_on_plain_scripts(config: Config, paths: list[str]) -> str | None:
    """Return a line that counts the scripts without a header at these paths, if there are any."""
    plain = PlainScripts(config, list(filter(os.path.exists, map(absolute, paths)))).plain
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


# Telling scripts from other files


def is_script(path: str, text: str) -> bool:
    """Tell whether a file that starts with this text can be run."""
    if is_leftover(path) or "\0" in text[:200]:
        return False
    if text.startswith("#!"):
        return not text.startswith("#![")  # that is an attribute in Rust
    language = languages.of_file(path)
    if language is LANGUAGES["go"]:
        return "func main()" in text
    return language is not None and bool(language.interpreter or language.opening)


def _is_support_file(path: str, text: str) -> bool:
    """Tell whether it is a test, a package's module or generated code, which nobody runs alone."""
    if _GENERATED.search(text[:1000]):
        return True
    if text.startswith("#!"):
        return False
    if _SUPPORT_FILE.fullmatch(os.path.basename(path).lower()):
        return True
    is_module = path.endswith(".py") and "__main__" not in text
    return is_module and os.path.exists(os.path.join(os.path.dirname(path), "__init__.py"))


# Says where a project's skills seem to be, when its scan paths hold none.


def nothing_found(config: Config) -> SksError:
    """Return the failure of a strict run that had no skill to look at."""
    message = "No skill was found, so nothing was checked."
    folders = _likely_folders(config)
    if folders:
        message += " Skills seem to be in these folders, which scan_paths could name:"
    return SksError(message, "no_skills", folders[:_MAX_FOLDERS_NAMED])


def _likely_folders(config: Config) -> list[str]:
    if config.project is None:
        return []
    folders = set()
    for path in islice(_files_below(config.project), _MAX_FILES):
        folder = os.path.dirname(path)
        if is_skill_md(path):
            folders.add(folder if folder == config.project else os.path.dirname(folder))
        elif not is_markdown(path) and read.read(path, config.max_file_size).header:
            folders.add(folder)
    return sorted(os.path.relpath(folder, config.project) for folder in folders)


def _files_below(top: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        if folder != top and ignore.pruned_by_content(folder, names + subfolders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not ignore.pruned_by_name(name))
        for name in names:
            path = os.path.join(folder, name)
            if os.path.isfile(path) and not os.path.islink(path):
                yield path
