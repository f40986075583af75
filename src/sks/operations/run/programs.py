"""Finds the programs that this machine has, and asks them about themselves."""

import os
import shutil
import subprocess

_ANSWER_SECONDS = 20


def find(name: str) -> str | None:
    """Return the word that starts an installed program.

    The working folder may be a clone, so relative entries of `PATH` don't count.
    """
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    path = shutil.which(name, path=os.pathsep.join(folders))
    if path is None or not os.path.isabs(path):
        return None
    return name if shutil.which(name) == path else path


def answer(words: list[str], folder: str | None = None) -> str | None:
    """Return what a command prints, or None if it fails."""
    try:
        done = subprocess.run(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).strip()
