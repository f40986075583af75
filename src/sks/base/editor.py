"""Opens a skill in the user's editor."""

import os
import shlex
import subprocess
from contextlib import suppress

from sks.base import cache
from sks.base.errors import SksError


def command() -> list[str]:
    """Return the words that start the user's editor."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if os.name == "nt":
        return [word.strip('"') for word in shlex.split(editor or "notepad", posix=False)]
    try:
        return shlex.split(editor or "vi")
    except ValueError as error:
        message = f"Can't make sense of the editor {editor!r}: {error}."
        raise SksError(message, "editor_failed") from None


def open_in_editor(path: str) -> None:
    """Open the file and wait for the editor to end. The next query then looks for changes."""
    words = command()
    try:
        code = subprocess.run([*words, path], check=False).returncode
    except OSError as error:
        message = f"Can't start {words[0]}: {error.strerror}. Set VISUAL or EDITOR."
        raise SksError(message, "editor_failed") from None
    with suppress(OSError):
        cache.announce_write()
    if code:
        raise SksError(f"{words[0]} ended with code {code}.", "editor_failed")
