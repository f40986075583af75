"""Decides what a scan leaves out, and can say why."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import Any, NamedTuple

from sks import places, textfile
from sks.errors import SksError
from sks.skill import Root, within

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


def pruned_by_content(folder: str, names: Collection[str]) -> bool:
    name = os.path.basename(folder)
    if name == "venv" and "SKILL.md" not in names:
        return True
    return not (_VENDOR_TELLTALES if name == "vendor" else _TELLTALES).isdisjoint(names)


class Verdict(NamedTuple):
    ignored: bool
    reason: str


class Patterns:
    """The gitignore patterns of one source, which apply below one folder."""

    def __init__(self, folder: str, source: str, lines: list[str]) -> None:
        from pathspec import GitIgnoreSpec

        self.prefix = os.path.join(folder, "")
        self.source = source
        self.lines = []
        patterns: list[Any] = []
        for line in lines:
            try:
                patterns += GitIgnoreSpec.from_lines([line or "#"], backend="simple").patterns
                self.lines.append(line)
            except ValueError:  # git passes over a malformed pattern too
                continue
        self.spec = GitIgnoreSpec(patterns, backend="simple")

    def verdict(self, path: str, is_dir: bool) -> Verdict | None:
        result = self.spec.check_file(path.removeprefix(self.prefix) + "/" * is_dir)
        if result.index is None:
            return None
        reason = f"the pattern `{self.lines[result.index]}` in {self.source}"
        return Verdict(bool(result.include), reason)

    def hides(self, root: str) -> bool:
        """Whether it ignores the root, or all that is in it as `skills/*` does."""
        verdicts = (self.verdict(it, True) for it in (root, os.path.join(root, "\x01")))
        return any(verdict and verdict.ignored for verdict in verdicts)


class Rules(NamedTuple):
    """The patterns in force in one folder, the strongest first."""

    configured: tuple[Patterns, ...]
    from_files: tuple[Patterns, ...]
    reads_files: bool

    @classmethod
    def for_root(cls, root: Root, ignore_patterns: list[str]) -> Rules:
        sources = [ignore_patterns] if ignore_patterns else []
        configured = tuple(Patterns(root.path, "ignore_patterns", lines) for lines in sources)
        inherited = (_read(path) for path in reversed(files_above(root)) if os.path.isfile(path))
        from_files = tuple(patterns for patterns in inherited if not patterns.hides(root.path))
        return cls(configured, from_files, root.owner == "config")

    def entering(self, folder: str, names: Collection[str]) -> Rules:
        rules = self
        for name in IGNORE_FILES if self.reads_files else ():
            if name in names:
                own = _read(os.path.join(folder, name))
                rules = rules._replace(from_files=(own, *rules.from_files))
        return rules

    def reason(self, path: str, is_dir: bool) -> str | None:
        """What ignores the path, if anything does."""
        for patterns in self.configured + self.from_files:
            if verdict := patterns.verdict(path, is_dir):
                return verdict.reason if verdict.ignored else None
        return None


def files_above(root: Root) -> list[str]:
    """Where ignore files may stand between the git root and a scan root, the outermost first."""
    top = places.git_root(root.path) if root.owner == "config" else None
    folders = [it for it in reversed(places.lineage(root.path)[1:]) if top and within(it, top)]
    return [os.path.join(folder, name) for folder in folders for name in IGNORE_FILES]


def _read(path: str) -> Patterns:
    try:
        lines = textfile.read(path).splitlines()
    except SksError:
        lines = []
    return Patterns(os.path.dirname(path), path, lines)
