"""Inputs on which a parser that takes more than linear time would hang."""

import pytest

from sks.formats import jsonc, yamltext
from sks.skills import header
from sks.skills.header import locate

MANY = 1_000_000


@pytest.mark.parametrize("piece", ["/* ", '"\\', '\\"', '\\"\\\n', ", "])
def test_broken_jsonc(piece):
    with pytest.raises(ValueError):
        jsonc.loads("{" + piece * MANY)


def test_spaces_after_a_hash_word():
    text = "description: a #b" + " " * MANY + "c"
    assert yamltext.load(text)["description"].endswith("c")


def test_indented_fences_below_a_long_line():
    text = "\n---\n" + " " * (4 * MANY) + "a\n" + " ---\n" * (MANY // 4)
    assert header.read(text, "a.py")[0] is None


def test_many_fences_do_not_each_read_the_whole_file(monkeypatch):
    readings = []
    read_block = locate._read_block

    def counted(*arguments):
        readings.append(arguments)
        return read_block(*arguments)

    monkeypatch.setattr(locate, "_read_block", counted)
    header.read("# ---x\n".join(["(( ---\na\n"] * 16) + "a\n" * 10_000, "a.py")
    assert len(readings) <= 4
