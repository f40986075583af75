"""Keeps a personal settings file that sks creates in a project from being committed."""

import os
import re

from sks.base import app_paths
from sks.base.paths import relative_posix_path
from sks.changes.plan import Plan

_COMMENT = b"# Added by sks: this file has your own choice of skills.\n"


def add(plan: Plan, path: str) -> None:
    if found := _locate_entry(path):
        file, lines = found
        old = plan.read(file) or b""
        plan.write(file, old + (b"\n" if old and not old.endswith(b"\n") else b"") + lines)


def remove(plan: Plan, path: str) -> None:
    if found := _locate_entry(path):
        file, lines = found
        if old := plan.read(file):
            plan.write(file, old.replace(lines, b"", 1))


def _locate_entry(path: str) -> tuple[str, bytes] | None:
    """Return the repository's `info/exclude`, which worktrees share, and the lines for a path."""
    top = app_paths.git_root(os.path.dirname(path))
    git_dir = app_paths.git_dir_of(app_paths.to_main_worktree(top)) if top else ""
    if not top or not os.path.isfile(os.path.join(git_dir, "HEAD")) or not path.isprintable():
        return None
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", relative_posix_path(path, top))
    return os.path.join(git_dir, "info", "exclude"), _COMMENT + os.fsencode(f"/{pattern}\n")
