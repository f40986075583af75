"""Rich output for people. Every cell is plain text, so a skill can't inject markup."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import zip_longest

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from sks.base.text import to_single_line
from sks.cli import streams

_GAP = "   "
_WIDEST_CHARACTER = 2
_BOLD = Style(bold=True)
_DIM = Style(dim=True)
_FOLDER = Style(color="blue", bold=True)
_CYAN = Style(color="cyan")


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
    """A column whose name starts with `#` holds numbers, and is right-aligned.

    This doesn't use `rich.table`, which takes half a millisecond for each row.
    """
    console = make_console()
    header = [name.lstrip("#") for name in columns]
    body = [
        [f"{cell:,}" if isinstance(cell, int) else to_single_line(cell) for cell in row]
        for row in rows
    ]
    needed = [max(map(cell_len, column)) for column in zip(header, *body, strict=True)]
    widths = _fit_widths(needed, console.width - len(_GAP) * (len(columns) - 1))
    is_number = [name.startswith("#") for name in columns]
    segments = []
    for cells in _lay_out_row(header, widths, is_number):
        segments += [Segment(_GAP.join(cells).rstrip(), _BOLD), Segment.line()]
    segments.append(Segment("─" * (sum(widths) + len(_GAP) * (len(widths) - 1)) + "\n"))
    for row in body:
        for first, *others in _lay_out_row(row, widths, is_number):
            segments += [Segment(first, _CYAN), Segment(_GAP.join(["", *others]).rstrip() + "\n")]
    if title:
        console.print(plain_text(title, "bold"))
    console.print(Segments(segments), crop=False)


def _fit_widths(needed: list[int], available: int) -> list[int]:
    """Narrow the widest columns until all fit."""
    for position, width in enumerate(sorted(needed)):
        share = available // (len(needed) - position)
        if width > share:
            return [min(one, max(share, _WIDEST_CHARACTER)) for one in needed]
        available -= width
    return needed


def _lay_out_row(row: list[str], widths: list[int], is_number: list[bool]) -> Iterator[list[str]]:
    """Yield the padded cells of each line that the row takes."""
    for line in zip_longest(*map(_wrap, row, widths), fillvalue=""):
        yield list(map(_pad, line, widths, is_number))


def _pad(text: str, width: int, is_right_aligned: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if is_right_aligned else text + padding


def _wrap(text: str, width: int) -> list[str]:
    """Break at spaces, or within a word that is longer than a line."""
    if cell_len(text) <= width:
        return [text]
    lines = []
    start = 0
    while start < len(text):
        line = chop_cells(text[start : start + 2 * width], width)[0] or text[start]
        end = start + len(line)
        if end < len(text) and text[end] != " ":
            line = line.rpartition(" ")[0] or line
        lines.append(line)
        start += len(line) + text.startswith(" ", start + len(line))
    return lines


def print_tree(title: str, folders: list[tuple[str, str]], leaves: list[tuple[str, str]]) -> None:
    """Print one level, with a line for each name and its remark. `rich.tree` is slow too."""
    console = make_console()
    width = console.width - len("├── ")
    entries = [(*one, _FOLDER, " ") for one in folders] + [(*one, _CYAN, "  ") for one in leaves]
    segments = [Segment(to_single_line(title), _BOLD), Segment.line()]
    for number, (name, remark, style, gap) in enumerate(entries, 1):
        name = to_single_line(name)
        line = _truncate(name + gap + to_single_line(remark), width)
        segments += [
            Segment("└── " if number == len(entries) else "├── ", _DIM),
            Segment(line[: len(name)], style),
            Segment(line[len(name) :], _DIM),
            Segment.line(),
        ]
    console.print(Segments(segments), crop=False)


def _truncate(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text[:width], width - 1) + "…"


def format_local_time(timestamp: str) -> str:
    """Convert an ISO 8601 time to local time."""
    try:
        return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return timestamp
