"""Opens a file in the user's editor."""

import os
import shlex
import subprocess
import sys
import threading
from contextlib import suppress

from sks.base import cache, programs
from sks.base.errors import SksError

_TERMINAL_EDITORS = {
    "ed", "editor", "ex", "helix", "hx", "jed", "joe", "kak", "mcedit", "mg", "micro", "nano",
    "ne", "nvi", "nvim", "pico", "sensible-editor", "vi", "vim", "vis",
}  # fmt: skip
_TERMINAL_OPTIONS = {"-nw", "--no-window-system", "-t", "--tty"}
_SECONDS_TO_FAIL = 1
_USE_A_WINDOW = "Set VISUAL to an editor with a window, such as `code`, or use `sks edit`."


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
        code = programs.run([*words, path]).returncode
    except OSError as error:
        message = f"Can't start {words[0]}: {error.strerror}. Set VISUAL or EDITOR."
        raise SksError(message, "editor_failed") from None
    with suppress(OSError):
        cache.announce_write()
    if code:
        raise SksError(f"{words[0]} ended with code {code}.", "editor_failed")


def open_in_window(path: str) -> None:
    """Start an editor that needs no terminal, and wait only to see whether it fails at once."""
    words = _window_command()
    try:
        process = programs.start(
            [*words, path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C in our terminal must not close it
        )
    except OSError as error:
        message = f"Can't start {words[0]}: {error.strerror}. {_USE_A_WINDOW}"
        raise SksError(message, "editor_failed") from None
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(_SECONDS_TO_FAIL)
    if process.returncode:
        message = f"{words[0]} ended with code {process.returncode}. {_USE_A_WINDOW}"
        raise SksError(message, "editor_failed")


def _window_command() -> list[str]:
    """Return the user's editor. The system's program for the file is no choice: it may run it."""
    words = command()
    if words and not _needs_terminal(words):
        return words
    if sys.platform == "darwin":
        return ["open", "-t"]  # the default text editor
    raise SksError(f"A page can't open an editor in a terminal. {_USE_A_WINDOW}", "editor_failed")


def _needs_terminal(words: list[str]) -> bool:
    program, _ = os.path.splitext(os.path.basename(words[0]))
    if program.startswith("emacs"):
        return not _TERMINAL_OPTIONS.isdisjoint(words)
    return program in _TERMINAL_EDITORS
