"""A table fits the terminal, keeps its columns straight and loses no text."""

import io
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from sks.cli import tables


def render(columns, rows, width):
    output = io.StringIO()
    console = Console(file=output, width=width, color_system=None, legacy_windows=False)
    with patch.object(tables, "make_console", lambda: console):
        tables.print_table(columns, rows)
    return output.getvalue().splitlines()


def test_the_widest_column_wraps_and_numbers_are_right_aligned():
    rows = [["pdf", 1200, "Reads and [b]writes[/b] forms"], ["图片", 3, "Abcdefghijklmnopqrst"]]
    assert render(["Name", "#Loads", "About"], rows, 30) == [
        "Name   Loads   About",
        "─" * 30,
        "pdf    1,200   Reads and",
        "               [b]writes[/b]",
        "               forms",
        "图片       3   Abcdefghijklmno",
        "               pqrst",
    ]


@given(
    st.lists(st.tuples(st.text("ab 图é\u0301", max_size=60), st.text("xy 片\n", max_size=60))),
    st.integers(8, 70),
)
def test_every_character_is_printed_within_the_width(rows, width):
    lines = render(["1", "2"], rows, width)[2:]
    assert all(cell_len(line) <= width for line in lines)
    for column, letters in enumerate(("ab图é\u0301", "xy片")):
        printed = [letter for letter in "".join(lines) if letter in letters]
        assert printed == [letter for row in rows for letter in row[column] if letter in letters]
