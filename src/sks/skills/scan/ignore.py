"""Decides what a scan leaves out, and can say why."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from sks.base import places, textfile
from sks.base.paths import is_inside, lineage
from sks.formats import gitignore
from sks.skills.config import Config
from sks.skills.skill import Root

IGNORE_FILES = (".gitignore", ".ignore")
_PRUNED = frozenset(
    """
    .git .hg .svn .jj node_modules bower_components site-packages __pycache__ .venv .tox .nox
    """.split()
)
# Files that give away a virtual environment, a build cache, or Go's or Composer's `vendor`.
_TELLTALES = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_VENDOR_TELLTALES = frozenset({"modules.txt", "autoload.php"})


def pruned_by_name(name: str) -> bool:
    return name in _PRUNED or name.startswith(places.PRIVATE_PREFIX)


def is_leftover(path: str) -> bool:
    """Tell whether it is a backup or a patch, which repeats a skill's header but is no skill."""
    return path.lower().endswith(("~", "#", ".bak", ".orig", ".rej", ".swp", ".patch", ".diff"))


def pruned_by_content(folder: str, names: Collection[str]) -> bool:
    """Tell whether a folder's entries show that it holds dependencies or build output."""
    name = os.path.basename(folder)
    if name == "venv" and "SKILL.md" not in names:
        return True
    telltales = _VENDOR_TELLTALES if name == "vendor" else _TELLTALES
    return not telltales.isdisjoint(names)


class Patterns(NamedTuple):
    """The gitignore patterns of one file or setting, which apply below one folder."""

    folder: str
    origin: str
    patterns: list[gitignore.Pattern]
    only_hides: bool = False
    """Whether its exceptions hold against its own patterns alone, and against no other's."""

    @classmethod
    def parse(cls, folder: str, origin: str, lines: list[str]) -> Patterns:
        patterns = []
        for line in lines:
            with suppress(gitignore.MalformedError):
                if pattern := gitignore.parse(line):
                    patterns.append(pattern)
        return cls(folder, origin, patterns)

    def match(self, path: str, is_folder: bool) -> gitignore.Pattern | None:
        relative = path.removeprefix(os.path.join(self.folder, ""))
        return gitignore.last_match(self.patterns, relative, is_folder)

    def sparing(self, root: str) -> Patterns:
        """Leave out the patterns that would ignore all that is in the root, as `skills/*` does."""
        any_entry = os.path.join(root, "\x01\x02\x03")

        def hides_all(patterns: list[gitignore.Pattern]) -> bool:
            match = self._replace(patterns=patterns).match(any_entry, is_folder=True)
            return match is not None and match.ignores

        # In the root's own file, `*` with exceptions is a list of what to keep.
        has_exceptions = not all(pattern.ignores for pattern in self.patterns)
        if (self.folder == root and has_exceptions) or not hides_all(self.patterns):
            return self
        kept = [pattern for pattern in self.patterns if not hides_all([pattern])]
        return self._replace(patterns=kept)


class IgnoreSettings(NamedTuple):
    """The `ignore_patterns` of the two config files."""

    user: tuple[str, ...] = ()
    project: tuple[str, ...] = ()
    spares_users_folders: bool = False

    @classmethod
    def of(cls, config: Config) -> IgnoreSettings:
        user = config.list_in("global", "ignore_patterns")
        project = config.list_in("local", "ignore_patterns")
        return cls(tuple(user), tuple(project), config.spares_users_folders)

    def for_root(self, root: Root) -> list[Patterns]:
        """Return them strongest first. A project may hide the user's files, but uncover none."""
        user = Patterns.parse(root.path, "ignore_patterns", list(self.user))
        is_spared = self.spares_users_folders and root.scope != "project"
        lines = [] if is_spared else list(self.project)
        project = Patterns.parse(root.path, "ignore_patterns", lines)
        project = project._replace(only_hides=root.scope != "project")
        return [patterns for patterns in (project, user) if patterns.patterns]


class Rules(NamedTuple):
    """The patterns in force in one folder, the strongest first."""

    configured: tuple[Patterns, ...]
    from_files: tuple[Patterns, ...]
    reads_files: bool
    root: str

    @classmethod
    def for_root(cls, root: Root, settings: IgnoreSettings) -> Rules:
        """Raises `SksError` if an ignore file can't be read, as does `entering`."""
        above = filter(os.path.exists, reversed(files_above(root)))
        inherited = tuple(_read(path).sparing(root.path) for path in above)
        return cls(tuple(settings.for_root(root)), inherited, root.owner == "config", root.path)

    def entering(self, folder: str, names: Collection[str]) -> Rules:
        """Add the patterns of the ignore files among a folder's entries."""
        rules = self
        for name in IGNORE_FILES:
            if self.reads_files and name in names:
                own = _read(os.path.join(folder, name))
                if folder == self.root:
                    own = own.sparing(folder)
                rules = rules._replace(from_files=(own, *rules.from_files))
        return rules

    def reason(self, path: str, is_folder: bool) -> str | None:
        """Say what ignores the path, if anything does."""
        for patterns in self.configured + self.from_files:
            match = patterns.match(path, is_folder)
            if match and match.ignores:
                return f"the pattern `{match.text}` in {patterns.origin}"
            if match and not patterns.only_hides:
                return None
        return None


def files_above(root: Root) -> list[str]:
    """Return where ignore files may stand above a scan path, from the git root down."""
    top = places.git_root(root.path) if root.owner == "config" else None
    if top is None:
        return []
    folders = [folder for folder in reversed(lineage(root.path)[1:]) if is_inside(folder, top)]
    return [os.path.join(folder, name) for folder in folders for name in IGNORE_FILES]


def _read(path: str) -> Patterns:
    """Read an ignore file. Like git, follow no link to one: `check` would quote its lines."""
    lines = []
    if os.path.isfile(path) and not os.path.islink(path):
        lines = textfile.read(path).replace("\r\n", "\n").split("\n")
    return Patterns.parse(os.path.dirname(path), path, lines)
