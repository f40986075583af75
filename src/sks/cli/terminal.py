"""Lends the terminal to the picker, even where stdout is a pipe that waits for the result."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


def available() -> bool:
    """Tell whether a person is there. An agent's shell gives its commands no terminal."""
    return os.environ.get("TERM") != "dumb" and (os.isatty(0) or os.isatty(2))


@contextmanager
def borrowed() -> Iterator[None]:
    """Point each standard stream at the terminal, and afterwards back."""
    sys.stdout.flush()
    with ExitStack() as stack:
        for stream in [stream for stream in (0, 1, 2) if not os.isatty(stream)]:
            if sys.platform == "win32":
                device = "CONOUT$" if stream else "CONIN$"
            else:
                device = os.ttyname(0 if os.isatty(0) else 2)
            terminal, saved = os.open(device, os.O_RDWR), os.dup(stream)
            os.dup2(terminal, stream)
            os.close(terminal)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, stream)
        yield
        sys.stdout.flush()
