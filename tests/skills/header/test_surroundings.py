"""An edit of a header leaves the script the same program, as its real interpreter shows."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import require_program, sks, write

from sks import SksError
from sks.skills import header
from sks.skills.header import edit

LINES = ["---", "name: a", "description: b", "---"]
PRINT = {"py": "print(1)", "js": "console.log(1)", "sh": "echo 1", "lua": "print(1)"}
PROGRAMS = {"py": "python3", "js": "node", "sh": "sh", "lua": "lua"}
# The extension, what opens the header, what starts and ends each line, and what closes it.
STYLES = {
    "hash": ("py", "", "# ", "", ""),
    "docstring": ("py", '"""\n', "", "", '"""\n'),
    "single docstring": ("py", "#!/usr/bin/env python3\n'''\n", "", "", "'''\n"),
    "hash in a docstring": ("py", '"""\n', "# ", "", '"""\n'),
    "f-string": ("py", 'f"""\n', "", "", '"""\n'),
    "slashes": ("js", "", "// ", "", ""),
    "block": ("js", "'use strict';\n/**\n", " * ", "", " */\n"),
    "closed lines": ("js", "", "/* ", " */", ""),
    "template": ("js", "`\n", "// ", "", "`;\n"),
    "heredoc": ("sh", ": <<EOF\n", "", "", "EOF\n"),
    "hash in a heredoc": ("sh", ": <<EOF\n", "# ", "", "EOF\n"),
    "single quotes": ("sh", ": '\n", "", "", "'\n"),
    "double quotes": ("sh", ': "\n', "", "", '"\n'),
    "long brackets": ("lua", "--[[\n", "", "", "]]\n"),
    "dashes in brackets": ("lua", "--[=[\n", "-- ", "", "]=]\n"),
}
PIECES = [
    "*/", "/*", '"""', "'''", "'", '"', "]]", "]=]", "]", "\\", "\\N", "\\x", "\u2028", "\n", "`",
    "$(echo 2 >&2)", "${", "{", "coding: utf-7", "é", " ", ";", "a", "*", "/", "#", "print(2)",
]  # fmt: skip


def source(style):
    extension, opening, marker, closer, closing = STYLES[style]
    require_program(PROGRAMS[extension])
    lines = "".join(f"{marker}{line}{closer}\n" for line in LINES)
    return f"a.{extension}", f"{opening}{lines}{closing}{PRINT[extension]}\n".encode()


def assert_prints_one(path, data):
    write(path, data)
    done = subprocess.run([PROGRAMS[path[2:]], path], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1\n", ""), data


@pytest.mark.parametrize("style", STYLES)
def test_ordinary_text_is_written_in_every_style(style):
    path, data = source(style)
    tags = ["c#", "node.js", "日本語", "café", "ci/cd", "a: b", "c++"]
    if "quotes" not in style:
        tags.append("it's")
    data = edit.set_tags(edit.set_tags(data, path, ["first"]), path, tags)
    data = edit.set_string(data, path, "description", "Says: one, two (or three). Why?")
    data = edit.set_disabled(data, path, True)
    assert header.parse_header(data.decode(), path).header.tags == tags
    assert_prints_one(path, data)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=30)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=1, max_size=4), as_tag=st.booleans())
def test_any_text_is_refused_or_harmless(style, pieces, as_tag):
    path, data = source(style)
    text = "".join(pieces)
    try:
        if as_tag:
            data = edit.set_tags(data, path, [text])
        else:
            data = edit.set_string(data, path, "name", text)
    except SksError:
        return
    assert_prints_one(path, data)


@pytest.mark.parametrize(
    ("path", "opening", "marker", "tag"),
    [
        ("a.rs", "/*\n", "", "src/*"),
        ("a.java", "", "// ", "\\u000a"),
        ("a.php", "<?php\n", "// ", "?>"),
        ("a.html", "<!--\n", "", "-->"),
        ("a.ps1", "<#\n", "", "#>"),
        ("a.hs", "{-\n", "", "-}"),
        ("a.ml", "(*\n", "", "*)"),
        ("a.ml", "(*\n", "", 'a"b'),
        ("a.bat", "", ":: ", "a&b"),
        ("a.bat", "", "REM ", "%~"),
        ("a.sh", "", ": ", "a;b"),
        ("a.py", "# coding: ascii\n", "# ", "é"),
        ("a.py", "# coding: utf-7\n", "# ", "a+AAo-b"),
    ],
)
def test_text_that_another_language_would_execute_is_refused(path, opening, marker, tag):
    data = opening + "".join(f"{marker}{line}\n" for line in LINES)
    with pytest.raises(SksError, match="Can't write the header"):
        edit.set_tags(data.encode(), path, [tag])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# ---\n# tags: [x]\n# description: 'coding: no'\n# name: a\n# ---\n"),
        ("a.js", "/*\n---\nname: a\ndescription: b\ntags: [x, '*/ go() /*']\n---\n*/\n"),
    ],
)
def test_a_removal_that_changes_the_program_is_refused(path, text):
    with pytest.raises(SksError, match="Can't write the header"):
        edit.set_tags(text.encode(), path, [])


@pytest.mark.parametrize(("path", "marker"), [("a/SKILL.md", ""), ("a.py", "# ")])
def test_markdown_and_plain_line_comments_take_anything(path, marker):
    data = "".join(f"{marker}{line}\n" for line in LINES).encode()
    text = "".join(PIECES)
    edited = edit.set_string(data, path, "description", text)
    assert header.parse_header(edited.decode(), path).header.description == text


def test_a_new_php_script_is_refused_if_its_header_would_show():
    sks("new", "a", "--lang", "php", "-d", "Ends ?> here", code=1)
    sks("new", "a", "--from", write("page.php", "<p><?php echo 1 ?>\n"), "-d", "A page", code=2)


def test_a_new_description_stays_inside_its_docstring():
    path, data = source("docstring")
    sks("new", "a", "--from", write(path, data), "-d", 'x """; print(2); """', code=1)
    sks("new", "a", "--from", path, "-d", 'Says "hi"')
    assert sks("run", "a").stdout == "1\n"


@pytest.mark.needs_posix
def test_a_new_header_stays_out_of_a_here_document():
    sks("new", "b", "--from", write("b.sh", "cat <<EOF\n#!x\nEOF\n"), "-d", "Prints")
    assert sks("run", "b").stdout == "#!x\n"
