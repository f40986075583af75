"""Inputs on which a parser that takes more than linear time would hang."""

from sks.skills import header
from sks.skills.header import locate

MANY = 1_000_000


def test_indented_fences_below_a_long_line_parse_quickly():
    text = "\n---\n" + " " * (4 * MANY) + "a\n" + " ---\n" * (MANY // 4)
    assert header.parse_header(text, "a.py").header is None


def test_many_fences_do_not_each_read_the_whole_file(monkeypatch):
    readings = []
    read_block = locate._read_block

    def counted(*arguments):
        readings.append(arguments)
        return read_block(*arguments)

    monkeypatch.setattr(locate, "_read_block", counted)
    header.parse_header("# ---x\n".join(["(( ---\na\n"] * 16) + "a\n" * 10_000, "a.py")
    assert len(readings) <= 4
