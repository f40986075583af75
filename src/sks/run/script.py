"""A script to run, and a helper for probing the runtimes that could run it."""

import os
import subprocess
from typing import NamedTuple

from sks.base import programs
from sks.base.paths import is_inside, self_and_ancestors

_PROBE_SECONDS = 20


class Script(NamedTuple):
    path: str
    text: str
    project: str | None
    """The current project, if the script belongs to it. Only then may it supply the interpreter."""

    @property
    def folder(self) -> str:
        return os.path.dirname(os.path.realpath(self.path))

    def project_folders(self) -> list[str]:
        """Return the folders from the script's up to its project, if it has one."""
        if self.project is None:
            return []
        return [
            folder for folder in self_and_ancestors(self.folder) if is_inside(folder, self.project)
        ]


def read_command_output(argv: list[str], folder: str | None = None) -> str | None:
    """Return a command's stdout, or None if it fails."""
    try:
        done = programs.run(
            argv,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).strip()
