"""Decides what a scan leaves out, and can say why."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sks.base import places, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, lineage
from sks.base.text import valid
from sks.base.walk import GENERATED
from sks.skills.config import Config
from sks.skills.skill import Root

IGNORE_FILES = (".gitignore", ".ignore")
_MAX_MATCHER_BYTES = 256 << 20
_PRUNED = GENERATED | {".hg", ".svn", ".jj", "bower_components", "site-packages", ".tox", ".nox"}
# Files that give away a virtual environment, a build cache, or Go's or Composer's `vendor`.
_TELLTALES = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_VENDOR_TELLTALES = frozenset({"modules.txt", "autoload.php"})


def pruned_by_name(name: str) -> bool:
    return name in _PRUNED or name.startswith(places.PRIVATE_PREFIX)


def is_leftover(path: str) -> bool:
    """Tell whether it is a backup, a patch or a template, which repeats a skill's header."""
    name = os.path.basename(path).lower()
    endings = ("~", "#", ".bak", ".orig", ".rej", ".swp", ".patch", ".diff")
    return name.endswith(endings) or name.startswith("skill.md.")


def pruned_by_content(folder: str, names: Collection[str]) -> bool:
    """Tell whether a folder's entries show that it holds dependencies or build output."""
    name = os.path.basename(folder)
    if name == "venv" and "SKILL.md" not in names:
        return True
    telltales = _VENDOR_TELLTALES if name == "vendor" else _TELLTALES
    return not telltales.isdisjoint(names)


class Match(NamedTuple):
    pattern: str
    ignores: bool
    """False for an exception, which starts with `!`."""


class Patterns:
    """The gitignore patterns of one file or setting, which apply below one folder."""

    def __init__(self, folder: str, origin: str, lines: Sequence[str], only_hides: bool = False):
        """With `only_hides`, its exceptions hold against its own patterns and no other's."""
        self.folder = folder
        self.origin = origin
        self.only_hides = only_hides
        self.lines = list(filter(is_pattern, lines))
        self._matcher = _matcher_for(self.lines, origin) if self.lines else None

    def match(self, path: str, is_folder: bool) -> Match | None:
        """Return the pattern that decides about a path whose folder is not ignored."""
        way = valid(path.removeprefix(os.path.join(self.folder, "")).replace(os.sep, "/"))
        numbers = self._matcher and self._matcher.Match(f"{way}/" if is_folder else way)
        if not numbers:
            return None
        last = self.lines[max(numbers)]
        return Match(last.rstrip(), ignores=not last.startswith("!"))

    def sparing(self, root: str) -> Patterns:
        """Leave out the patterns that would ignore all that is in the root, as `skills/*` does."""
        any_entry = os.path.join(root, "\x01\x02\x03")

        def hides_all(patterns: Patterns) -> bool:
            match = patterns.match(any_entry, is_folder=True)
            return match is not None and match.ignores

        # In the root's own file, `*` with exceptions is a list of what to keep.
        has_exceptions = any(line.startswith("!") for line in self.lines)
        if (self.folder == root and has_exceptions) or not hides_all(self):
            return self
        kept = [line for line in self.lines if not hides_all(Patterns(self.folder, "", [line]))]
        return Patterns(self.folder, self.origin, kept)


def is_pattern(line: str) -> bool:
    """Tell a pattern from a comment, a blank line and a line that git would match nothing with."""
    try:
        return bool(line.strip("!/ ")) and _matcher_for([line], "") is not None
    except (ValueError, SksError):
        return False


def _matcher_for(lines: list[str], origin: str) -> Any:
    """Compile what pathspec makes of the patterns, or raise if one of them is none.

    RE2 takes linear time, where Python's own engine would hang on a cloned `*a*a*a*a*a*b`.
    """
    import re2  # these two take as long to import as a small library takes to scan
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    options = re2.Options()
    options.log_errors, options.dot_nl, options.max_mem = False, True, _MAX_MATCHER_BYTES
    matcher = re2.Set.SearchSet(options)
    try:
        for line in lines:
            expression, _ = GitIgnoreSpecPattern.pattern_to_regex(valid(line))
            if expression is None:
                raise ValueError(line)
            matcher.Add(_for_the_entry_itself(expression))
        matcher.Compile()
    except re2.error:
        raise SksError(f"{origin} has too many patterns.", "too_large") from None
    return matcher


def _for_the_entry_itself(expression: str) -> str:
    """Keep an expression from also matching all that is below a folder that it matches.

    Otherwise `!docs/` would uncover `docs/private/`, which an earlier `private/` hides.
    """
    if expression.endswith("/"):  # `a/**` is what is in the folder, and not the folder
        return f"{expression}."
    return expression if expression == "." else f"{expression}$"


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
        user = Patterns(root.path, "ignore_patterns", self.user)
        is_spared = self.spares_users_folders and root.scope != "project"
        lines = () if is_spared else self.project
        project = Patterns(root.path, "ignore_patterns", lines, only_hides=root.scope != "project")
        return [patterns for patterns in (project, user) if patterns.lines]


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
                return f"the pattern `{match.pattern}` in {patterns.origin}"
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
    return Patterns(os.path.dirname(path), path, lines)
