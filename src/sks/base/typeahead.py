"""Buffers the keys that are typed while the picker starts, so that the terminal doesn't act on
them.
"""

import os
import sys
from collections.abc import Callable

_restorers: list[Callable[[], None]] = []
had_early_input = True
"""Whether keys arrived before buffering began. In those, Enter has become Ctrl-J."""


def start_buffering() -> None:
    global had_early_input
    if sys.platform == "win32" or not os.isatty(0):
        return
    import select
    import termios

    usual, held = termios.tcgetattr(0), termios.tcgetattr(0)
    held[0] &= ~(termios.ICRNL | termios.IXON)
    held[3] &= ~(termios.ICANON | termios.IEXTEN | termios.ECHO)
    termios.tcsetattr(0, termios.TCSANOW, held)
    _restorers.append(lambda: termios.tcsetattr(0, termios.TCSANOW, usual))
    had_early_input = bool(select.select([0], [], [], 0)[0])


def restore_terminal() -> None:
    """Restore the terminal's settings. Buffered keys stay in its input queue."""
    while _restorers:
        _restorers.pop()()
