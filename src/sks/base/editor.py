"""Opens a file in the user's editor."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from sks.base import cache, programs
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.platforms import IS_WINDOWS

_TERMINAL_EDITORS = {
    "ed", "editor", "ex", "helix", "hx", "jed", "joe", "kak", "mcedit", "mg", "micro", "nano",
    "ne", "nvi", "nvim", "pico", "sensible-editor", "vi", "vim", "vis",
}  # fmt: skip
_TERMINAL_OPTIONS = {"-nw", "--no-window-system", "-t", "--tty"}
_STARTUP_SECONDS = 1
_USE_GUI_EDITOR = Message("Set VISUAL to a graphical editor, such as `code`, or use `sks edit`.")


def get_editor_command() -> list[str]:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    try:
        return programs.split_words(editor or ("notepad" if IS_WINDOWS else "vi"), IS_WINDOWS)
    except ValueError as error:
        message = Message(
            "Can't parse the editor command {editor!r}: {error}. Fix VISUAL or EDITOR.",
            editor=editor,
            error=error,
        )
        raise SksError(message, "editor_failed") from None


def open_in_editor(path: str) -> None:
    """Open the file, wait for the editor to exit, and invalidate the index."""
    argv = get_editor_command()
    try:
        code = programs.run([*argv, path]).returncode
    except OSError as error:
        message = Message(
            "Can't start {program}: {reason}. Set VISUAL or EDITOR.",
            program=argv[0],
            reason=error.strerror,
        )
        raise SksError(message, "editor_failed") from None
    with suppress(OSError):
        cache.mark_skills_changed()
    if code:
        raise SksError(
            Message("{program} exited with code {code}.", program=argv[0], code=code),
            "editor_failed",
        )


def open_in_gui_editor(path: str) -> None:
    """Start a graphical editor, and wait only long enough to catch a failed start."""
    argv = _get_gui_editor_command()
    try:
        process = programs.start(
            [*argv, path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C in our terminal must not close it
        )
    except OSError as error:
        message = Message(
            "Can't start {program}: {reason}. {advice}",
            program=argv[0],
            reason=error.strerror,
            advice=_USE_GUI_EDITOR,
        )
        raise SksError(message, "editor_failed") from None
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(_STARTUP_SECONDS)
    if process.returncode:
        message = Message(
            "{program} exited with code {code}. {advice}",
            program=argv[0],
            code=process.returncode,
            advice=_USE_GUI_EDITOR,
        )
        raise SksError(message, "editor_failed")


def _get_gui_editor_command() -> list[str]:
    """Never fall back to the file's default application, which might run a script."""
    argv = get_editor_command()
    if argv and not _needs_terminal(argv):
        return argv
    if sys.platform == "darwin":
        return ["open", "-t"]  # the default text editor
    raise SksError(
        Message("The web page can't open a terminal editor. {advice}", advice=_USE_GUI_EDITOR),
        "editor_failed",
    )


def _needs_terminal(argv: list[str]) -> bool:
    program, _ = os.path.splitext(os.path.basename(argv[0]))
    if program.startswith("emacs"):
        return not _TERMINAL_OPTIONS.isdisjoint(argv)
    return program in _TERMINAL_EDITORS
