import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sks.formats import tomltext

PIECES = [
    "# about a\n[a]\nx = 1\n",
    '\n# about b\n[servers.b]  # why\nargs = [\n  ["nested"],\n]\n',
    '[c]\ntext = """\n[servers.sks]\n"""\n',
    '[[items]]\nname = "mine"\n',
]


@given(st.lists(st.sampled_from(PIECES), unique=True), st.text(), st.sampled_from(["\n", "\r\n"]))
def test_adding_and_removing_a_table_keeps_all_other_lines(pieces, word, newline):
    text = "".join(pieces).replace("\n", newline)
    table = {"command": word, "env": {"A": "b"}}
    added = tomltext.set_value(text, ["servers", "sks"], table)
    assert added.startswith(text)
    assert tomllib.loads(added)["servers"]["sks"] == table
    assert tomltext.set_value(added, ["servers", "sks"], None).rstrip() == text.rstrip()


def test_the_comment_above_the_next_table_stays():
    text = '[servers.sks]\ncommand = "sks"\n\n# mine\n[desktop]\nx = 1\n'
    assert tomltext.set_value(text, ["servers", "sks"], None) == "# mine\n[desktop]\nx = 1\n"


def test_only_the_items_that_differ_are_rewritten():
    kept = "[[items]]\nname   = 'a'  # mine\n"
    edited = tomltext.set_value(f'{kept}[[items]]\nname = "b"\n', ["items"], [{"name": "a"}])
    assert edited == kept


@pytest.mark.parametrize("value", [None, ["b"], [{"path": "x"}], {"key": 1}, "text"])
@pytest.mark.parametrize(
    "old",
    [
        'args = [  # one\n  # two\n  "a", # three\n]  # four\n',
        'args = [{path = "#v"}]  # one\n',
        '[[args]]  # one\nname = "#a" # two\n',
        "[args]  # one\n# two\ntext = '''\n# no comment\n'''  # three\n",
    ],
)
def test_every_comment_survives(old, value):
    edited = tomltext.set_value(old, ["args"], value)
    assert tomllib.loads(edited).get("args") == value
    comments = [f"# {word}" for word in ("one", "two", "three", "four", "no comment")]
    kept = [comment for comment in comments if comment in edited]
    assert kept == [comment for comment in comments[:4] if comment in old]
