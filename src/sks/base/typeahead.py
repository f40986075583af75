"""Keeps keys as they are typed while the picker starts. A terminal would act on some itself."""

import os
import sys
from collections.abc import Callable

_restorers: list[Callable[[], None]] = []
was_too_late = True
"""Whether keys may have come before. In those, the terminal has turned Enter into Ctrl-J."""


def hold() -> None:
    global was_too_late
    if sys.platform == "win32" or not os.isatty(0):
        return
    import select
    import termios

    usual, held = termios.tcgetattr(0), termios.tcgetattr(0)
    held[0] &= ~(termios.ICRNL | termios.IXON)
    held[3] &= ~(termios.ICANON | termios.IEXTEN | termios.ECHO)
    termios.tcsetattr(0, termios.TCSANOW, held)
    _restorers.append(lambda: termios.tcsetattr(0, termios.TCSANOW, usual))
    was_too_late = bool(select.select([0], [], [], 0)[0])


def release() -> None:
    """Put the terminal back as it was. The keys still wait in it."""
    while _restorers:
        _restorers.pop()()
