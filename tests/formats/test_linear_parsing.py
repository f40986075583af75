"""Inputs on which a parser that takes more than linear time would hang."""

import pytest

from sks.formats import jsonc, yamltext

MANY = 1_000_000


@pytest.mark.parametrize("piece", ["/* ", '"\\', '\\"', '\\"\\\n', ", "])
def test_broken_jsonc_is_rejected_quickly(piece):
    with pytest.raises(ValueError):
        jsonc.loads("{" + piece * MANY)


def test_many_spaces_after_a_comment_word_parse_quickly():
    text = "description: a #b" + " " * MANY + "c"
    assert yamltext.load(text)["description"].endswith("c")
