"""Owns the standard streams: results on stdout, all else on stderr."""

from __future__ import annotations

import os
import sys

from sks.base import json_output
from sks.base.errors import SksError, UsageError
from sks.base.text import CONTROLS, log_line, printable
from sks.library import Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import IO, Any, TextIO


_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in CONTROLS if code > 31}
_MAX_INPUT_BYTES = 64 << 20
_USUAL_PROGRESS_FROM = 1500
_PROGRESS_FROM = {"Reading transcripts": 1}
_EMBEDDING_PROGRESS_FROM = 50

only_paths: list[str] = []
"""What `--path` named, before the command or after it."""

_wants_json = False


def use_utf8() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def read_input(file: str) -> str:
    """Return the whole text of a file or, for `-`, of standard input. Both have the same limit."""
    from sks.base import textfile

    if file != "-":
        return textfile.read(file, _MAX_INPUT_BYTES)
    if sys.stdin is None:
        raise UsageError("There is no standard input to read from.")
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise SksError(f"Standard input can be at most {_MAX_INPUT_BYTES >> 20} MB.", "too_large")
    return textfile.decode(data)


def write(stream: TextIO, text: str) -> None:
    """Write at once. If the reader has gone, the command goes on, so that its exit code is true."""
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


def failure(error: SksError) -> int:
    """Report why the command failed, and return the exit code."""
    message, *details = error.lines
    for line in (f"sks: {message}", *details):
        notice(line)
    if _wants_json:
        emit(error, compact=True)
    return error.exit_code


def run(command: Callable[..., int | None], arguments: dict[str, Any]) -> int:
    """Call a command with its parsed arguments, less `--path`, and return the exit code."""
    global _wants_json
    _wants_json = bool(arguments.get("as_json")) or arguments.get("output") == "json"
    only_paths.extend(arguments.get("only") or [])
    own = {name: value for name, value in arguments.items() if name != "only"}
    return command(**own) or 0


def emit(value: Any, compact: bool = False) -> None:
    """Print a result as JSON, with no control character left raw."""
    text = json_output.dumps(value, compact)
    if not text.replace("\n", "").isprintable():
        text = text.translate(_JSON_ESCAPES)
    write(sys.stdout, text + "\n")


def library(agent: str | None = None) -> Library:
    """Return a library that reports to this terminal."""
    return Library(paths=only_paths or None, agent=agent, notify=notice, progress=progress)


def progress(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    """Show a bar for a long loop. Embedding is slow enough to deserve one in logs too."""
    is_slow = label == "Embedding" and total > _EMBEDDING_PROGRESS_FROM
    is_watched = total >= _PROGRESS_FROM.get(label, _USUAL_PROGRESS_FROM) and sys.stderr.isatty()
    return _with_bar(items, total, label) if is_slow or is_watched else items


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
