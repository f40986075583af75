"""Decides what a scan leaves out, and can say why."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import NamedTuple

from sks import places, textfile
from sks.errors import SksError
from sks.patterns import is_usable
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


def is_leftover(path: str) -> bool:
    """Backups and patches repeat a skill's header, but are not the skill."""
    return path.lower().endswith(("~", "#", ".bak", ".orig", ".rej", ".swp", ".patch", ".diff"))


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

        self.folder, self.source = folder, source
        self.lines = [line for line in lines if is_usable(line)]
        self.spec = GitIgnoreSpec.from_lines(self.lines, backend="simple")

    def verdict(self, path: str, is_dir: bool) -> Verdict | None:
        relative = path.removeprefix(os.path.join(self.folder, ""))
        result = self.spec.check_file(relative + "/" if is_dir else relative)
        if result.index is None:
            return None
        reason = f"the pattern `{self.lines[result.index]}` in {self.source}"
        return Verdict(bool(result.include), reason)

    def sparing(self, root: str) -> Patterns:
        """Less the patterns that would ignore the root, or all that is in it as `skills/*` does."""
        probe = os.path.join(root, "\x01")

        def hides(patterns: Patterns) -> bool:
            return bool((verdict := patterns.verdict(probe, True)) and verdict.ignored)

        # In the root's own file, `*` with exceptions is a list of what to keep.
        if not hides(self) or (self.folder == root and any(it[0] == "!" for it in self.lines)):
            return self
        kept = [it for it in self.lines if not hides(Patterns(self.folder, self.source, [it]))]
        return Patterns(self.folder, self.source, kept)


class Rules(NamedTuple):
    """The patterns in force in one folder, the strongest first."""

    configured: tuple[Patterns, ...]
    from_files: tuple[Patterns, ...]
    reads_files: bool
    root: str

    @classmethod
    def for_root(cls, root: Root, ignore_patterns: list[str]) -> Rules:
        sources = [ignore_patterns] if ignore_patterns else []
        configured = tuple(Patterns(root.path, "ignore_patterns", lines) for lines in sources)
        inherited = (_read(path) for path in reversed(files_above(root)) if os.path.isfile(path))
        from_files = tuple(patterns.sparing(root.path) for patterns in inherited)
        return cls(configured, from_files, root.owner == "config", root.path)

    def entering(self, folder: str, names: Collection[str]) -> Rules:
        rules = self
        for name in IGNORE_FILES if self.reads_files else ():
            if name in names:
                own = _read(os.path.join(folder, name))
                own = own.sparing(folder) if folder == self.root else own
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
