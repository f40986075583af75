"""Rich output for people. Every cell is plain text, whatever a skill says."""

from collections.abc import Iterable
from datetime import datetime

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sks.base.text import one_line
from sks.cli import out


def plain(value: object, style: str = "") -> Text:
    return Text(one_line(value), style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        out.silence(self.file)


def console() -> Console:
    found = _Console(highlight=False, markup=False, emoji=False)
    if not found.is_terminal:
        found.width = max(found.width, 160)
    return found


def show(columns: list[str], rows: Iterable[Iterable[object]], title: str | None = None) -> None:
    """Print a table. A column whose name starts with `#` holds numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for number, name in enumerate(columns):
        table.add_column(
            name.lstrip("#"),
            justify="right" if name.startswith("#") else "left",
            style="cyan" if number == 0 else "",
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(plain(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    if title:
        console().print(plain(title, "bold"))
    console().print(table)


def local_time(moment: str) -> str:
    """Return a time in ISO 8601 as the local clock showed it."""
    try:
        return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return moment
