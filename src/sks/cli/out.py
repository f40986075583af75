"""Owns the standard streams: results on stdout, all else on stderr."""

from __future__ import annotations

import os
import sys
from _json import encode_basestring  # json itself would import `re`

from sks.base.display import CONTROLS, log_line, printable
from sks.library import Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import IO, Any, TextIO

    from sks.base.errors import SksError

_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in CONTROLS if code > 31}
_PROGRESS_FROM = 1500

only_paths: list[str] = []
"""What `--path` named, before the command or after it."""


def use_utf8() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def write(stream: TextIO, text: str) -> None:
    """If the reader has gone, the command goes on in silence, so that its exit code is true."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        silence(stream)


def silence(stream: IO[str]) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(line: str) -> None:
    """Print one line of a result. No name in it can start another."""
    write(sys.stdout, log_line(line) + "\n")


def document(text: str) -> None:
    """Print a result that is a whole text, such as a skill."""
    write(sys.stdout, printable(text) + "\n")


def notice(line: str) -> None:
    """Print one line on stderr. No name in it can start another."""
    write(sys.stderr, log_line(line) + "\n")


def failure(error: SksError) -> None:
    message, *details = error.lines
    for line in (f"sks: {message}", *details):
        notice(line)


def emit(value: Any, compact: bool = False) -> None:
    """Print strings, numbers, lists and dicts as JSON."""
    text = _json(value, "" if compact else "\n")
    if not text.replace("\n", "").isprintable():
        text = text.translate(_JSON_ESCAPES)
    write(sys.stdout, text + "\n")


def _json(value: Any, newline: str) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    inner = newline and newline + "  "
    if isinstance(value, dict):
        colon = ": " if newline else ":"
        items = [encode_basestring(key) + colon + _json(it, inner) for key, it in value.items()]
        brackets = "{}"
    elif isinstance(value, list | tuple):
        items, brackets = [_json(item, inner) for item in value], "[]"
    else:
        return "null" if value is None else repr(value).lower()
    if not items:
        return brackets
    return brackets[0] + inner + ("," + inner).join(items) + newline + brackets[1]


def library() -> Library:
    """A library that reports to this terminal."""
    return Library(paths=only_paths or None, notify=notice, progress=progress)


def progress(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    """A bar for long loops. Embedding is slow enough to deserve one in logs too."""
    slow = label == "Embedding" and total > 50
    if not (slow or (total >= _PROGRESS_FROM and sys.stderr.isatty())):
        return items
    return _with_bar(items, total, label)


def _with_bar(items: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    # No refreshing thread: a process with threads can't safely fork its workers.
    with Progress(
        console=console, auto_refresh=False, transient=console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=total)
        for done, item in enumerate(items, 1):
            if done % max(1, total // 200) == 0 or done == total:
                bar.update(task, completed=done, refresh=True)
            yield item
