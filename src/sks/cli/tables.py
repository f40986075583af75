"""Rich output for people. Every cell is plain text, so a skill can't inject markup."""

from collections.abc import Iterable
from datetime import datetime

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sks.base.text import to_single_line
from sks.cli import streams


def plain_text(value: object, style: str = "") -> Text:
    return Text(to_single_line(value), style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        streams.redirect_to_devnull(self.file)


def make_console() -> Console:
    found = _Console(highlight=False, markup=False, emoji=False)
    if not found.is_terminal:
        found.width = max(found.width, 160)
    return found


def print_table(
    columns: list[str], rows: Iterable[Iterable[object]], title: str | None = None
) -> None:
    """A column whose name starts with `#` holds numbers, and is right-aligned."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for number, name in enumerate(columns):
        table.add_column(
            name.lstrip("#"),
            justify="right" if name.startswith("#") else "left",
            style="cyan" if number == 0 else "",
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(plain_text(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    if title:
        make_console().print(plain_text(title, "bold"))
    make_console().print(table)


def format_local_time(timestamp: str) -> str:
    """Convert an ISO 8601 time to local time."""
    try:
        return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return timestamp
