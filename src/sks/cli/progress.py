"""Shows on stderr that slow work is going on. Work that ends within half a second shows nothing."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

DELAY_SECONDS = 0.5
_REFRESH_SECONDS = 0.1


def iter_with_label(
    items: Iterable[Any], label: str, notice: Callable[[str], None]
) -> Iterator[Any]:
    """Print a plain line, because redrawing one could erase git's prompt for a password."""
    timer = threading.Timer(DELAY_SECONDS, notice, [f"{label}…"])
    timer.daemon = True
    timer.start()
    try:
        yield from items
    finally:
        timer.cancel()


def iter_with_bar(items: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    remaining = enumerate(items, 1)
    next_draw = time.monotonic() + DELAY_SECONDS
    for _, item in remaining:
        yield item
        if time.monotonic() >= next_draw:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, auto_refresh=False, transient=console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=total)
        for done, item in remaining:
            if time.monotonic() >= next_draw or done == total:
                bar.update(task, completed=done, refresh=True)
                next_draw = time.monotonic() + _REFRESH_SECONDS
            yield item
