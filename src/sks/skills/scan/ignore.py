"""Decides which paths a scan skips: ignore patterns, ignore files and dependency folders."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sks.base import app_paths, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.base.text import replace_surrogates
from sks.base.walk import GENERATED
from sks.config.settings import Config
from sks.skills.skill import ScanRoot

IGNORE_FILES = (".gitignore", ".ignore")
_MAX_MATCHER_BYTES = 256 << 20
_SKIPPED_NAMES = GENERATED | {
    ".hg",
    ".svn",
    ".jj",
    "bower_components",
    "site-packages",
    ".tox",
    ".nox",
}
# Files that identify a virtual environment, a build cache, or Go's or Composer's `vendor`.
_MARKER_FILES = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_VENDOR_MARKER_FILES = frozenset({"modules.txt", "autoload.php"})


def is_skipped_name(name: str) -> bool:
    return name in _SKIPPED_NAMES or name.startswith(app_paths.TEMP_PREFIX)


def is_backup_file(path: str) -> bool:
    """Backups, patches and templates repeat a skill's header, but are not skills."""
    name = os.path.basename(path).lower()
    endings = ("~", "#", ".bak", ".orig", ".rej", ".swp", ".patch", ".diff")
    return name.endswith(endings) or name.startswith("skill.md.")


def is_dependency_folder(folder: str, names: Collection[str]) -> bool:
    """Recognize a dependency or build folder by the names in it."""
    name = os.path.basename(folder)
    if name == "venv" and "SKILL.md" not in names:
        return True
    markers = _VENDOR_MARKER_FILES if name == "vendor" else _MARKER_FILES
    return not markers.isdisjoint(names)


class Match(NamedTuple):
    pattern: str
    ignores: bool
    """False for a negated pattern, which starts with `!`."""


class IgnorePatterns:
    """The gitignore patterns from one file or setting, which apply below one folder."""

    def __init__(self, folder: str, origin: str, lines: Sequence[str], only_hides: bool = False):
        """With `only_hides`, a `!` pattern can't re-include what another source ignores."""
        self.folder = folder
        self.origin = origin
        self.only_hides = only_hides
        self.lines = list(filter(is_valid_pattern, lines))
        self._matcher = _compile_patterns(self.lines, origin) if self.lines else None

    def match(self, path: str, is_folder: bool) -> Match | None:
        """Return the last pattern that matches a path. Its parent must not be ignored."""
        relative = replace_surrogates(
            path.removeprefix(os.path.join(self.folder, "")).replace(os.sep, "/")
        )
        numbers = self._matcher and self._matcher.Match(f"{relative}/" if is_folder else relative)
        if not numbers:
            return None
        last = self.lines[max(numbers)]
        return Match(last.rstrip(), ignores=not last.startswith("!"))

    def without_catch_all(self, root: str) -> IgnorePatterns:
        """Drop the patterns that would ignore everything in the root, such as `skills/*`."""
        any_entry = os.path.join(root, "\x01\x02\x03")

        def hides_all(patterns: IgnorePatterns) -> bool:
            match = patterns.match(any_entry, is_folder=True)
            return match is not None and match.ignores

        # In the root's own file, `*` followed by `!` patterns is an allowlist.
        has_exceptions = any(line.startswith("!") for line in self.lines)
        if (self.folder == root and has_exceptions) or not hides_all(self):
            return self
        kept = [
            line for line in self.lines if not hides_all(IgnorePatterns(self.folder, "", [line]))
        ]
        return IgnorePatterns(self.folder, self.origin, kept)


def is_valid_pattern(line: str) -> bool:
    """Return False for a comment, a blank line, or a pattern that can't match anything."""
    try:
        return bool(line.strip("!/ ")) and _compile_patterns([line], "") is not None
    except (ValueError, SksError):
        return False


def _compile_patterns(lines: list[str], origin: str) -> Any:
    """Compile pathspec's regular expressions with RE2, or raise for an invalid pattern.

    RE2 takes linear time, whereas Python's `re` would hang on `*a*a*a*a*a*b` in a cloned project.
    """
    import re2  # these two take as long to import as a small library takes to scan
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    options = re2.Options()
    options.log_errors, options.dot_nl, options.max_mem = False, True, _MAX_MATCHER_BYTES
    matcher = re2.Set.SearchSet(options)
    try:
        for line in lines:
            expression, _ = GitIgnoreSpecPattern.pattern_to_regex(replace_surrogates(line))
            if expression is None:
                raise ValueError(line)
            matcher.Add(_anchor_regex_at_end(expression))
        matcher.Compile()
    except re2.error:
        raise SksError(
            Message("{origin} has too many patterns.", origin=origin), "too_large"
        ) from None
    return matcher


def _anchor_regex_at_end(expression: str) -> str:
    """Stop an expression for a folder from also matching everything below it.

    Otherwise `!docs/` would re-include `docs/private/`, which an earlier `private/` ignores.
    """
    if expression.endswith("/"):  # `a/**` is what is in the folder, and not the folder
        return f"{expression}."
    return expression if expression == "." else f"{expression}$"


class IgnoreSettings(NamedTuple):
    """The `ignore_patterns` of the two config files."""

    user: tuple[str, ...] = ()
    project: tuple[str, ...] = ()
    has_project_only_limits: bool = False

    @classmethod
    def from_config(cls, config: Config) -> IgnoreSettings:
        user = config.list_from("global", "ignore_patterns")
        project = config.list_from("local", "ignore_patterns")
        return cls(tuple(user), tuple(project), config.has_project_only_limits)

    def for_root(self, root: ScanRoot) -> list[IgnorePatterns]:
        """Highest precedence first. A project may hide the user's files, but not re-include any."""
        user = IgnorePatterns(root.path, "ignore_patterns", self.user)
        is_exempt = self.has_project_only_limits and root.scope != "project"
        lines = () if is_exempt else self.project
        project = IgnorePatterns(
            root.path, "ignore_patterns", lines, only_hides=root.scope != "project"
        )
        return [patterns for patterns in (project, user) if patterns.lines]


class IgnoreRules(NamedTuple):
    """The patterns that apply in one folder, highest precedence first."""

    configured: tuple[IgnorePatterns, ...]
    from_files: tuple[IgnorePatterns, ...]
    reads_files: bool
    root: str

    @classmethod
    def for_root(cls, root: ScanRoot, settings: IgnoreSettings) -> IgnoreRules:
        """Raise `SksError` if an ignore file can't be read. So does `enter_folder`."""
        above = filter(os.path.exists, reversed(ignore_files_above(root)))
        inherited = tuple(_read_ignore_file(path).without_catch_all(root.path) for path in above)
        return cls(tuple(settings.for_root(root)), inherited, root.owner == "config", root.path)

    def enter_folder(self, folder: str, names: Collection[str]) -> IgnoreRules:
        """Return these rules plus those of the folder's own ignore files."""
        rules = self
        for name in IGNORE_FILES:
            if self.reads_files and name in names:
                own = _read_ignore_file(os.path.join(folder, name))
                if folder == self.root:
                    own = own.without_catch_all(folder)
                rules = rules._replace(from_files=(own, *rules.from_files))
        return rules

    def ignore_reason(self, path: str, is_folder: bool) -> str | None:
        """Describe the pattern that ignores a path, or return None."""
        for patterns in self.configured + self.from_files:
            match = patterns.match(path, is_folder)
            if match and match.ignores:
                return Message(
                    "the pattern `{pattern}` in {origin}",
                    pattern=match.pattern,
                    origin=patterns.origin,
                )
            if match and not patterns.only_hides:
                return None
        return None


def ignore_files_above(root: ScanRoot) -> list[str]:
    """Return the possible ignore files above a scan path, from the git root down."""
    top = app_paths.git_root(root.path) if root.owner == "config" else None
    if top is None:
        return []
    folders = [
        folder for folder in reversed(self_and_ancestors(root.path)[1:]) if is_inside(folder, top)
    ]
    return [os.path.join(folder, name) for folder in folders for name in IGNORE_FILES]


def _read_ignore_file(path: str) -> IgnorePatterns:
    """Like git, don't follow a symlink, because `check` would quote the target's lines."""
    lines = []
    if os.path.isfile(path) and not os.path.islink(path):
        lines = textfile.read(path).replace("\r\n", "\n").split("\n")
    return IgnorePatterns(os.path.dirname(path), path, lines)
