import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, listed, skill, write

from sks import Library
from sks.base import textfile
from sks.skills import header
from sks.skills.header.writer import format_scalar

CASES = [json.loads(line) for line in (DATA / "headers.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_headers_parse_however_people_save_them(case):
    write(Path("skills") / case["file"], case["text"].encode(case.get("encoding", "utf-8")))
    records = [found.record() for found in Library().skills()]
    wanted = [case["skill"]] if case["skill"] else []
    keys = case["skill"] or ["name"]
    assert [{key: record[key] for key in keys} for record in records] == wanted
    assert bool(Library().problems()) == bool(case["strict_exit"])


@pytest.mark.parametrize(
    "text",
    [
        "/* ---\nname: a\ndescription: b\n--- */\n",
        "/* ---\n * name: a\n * description: b\n * ---\n */\n",
        "<!-- ---\nname: a\ndescription: b\n--- -->\n",
        '"""---\nname: a\ndescription: b\n---"""\n',
        '"""\n    ---\n    name: a\n    description: b\n    ---\n"""\n',
        'r"""---\nname: a\ndescription: b\n---"""\n',
        "<?php // ---\n// name: a\n// description: b\n// ---\n",
        ": <<'END'\n---\nname: a\ndescription: b\n---\nEND\n",
        "---\nname: a\ndescription: b\n...\n",
        "cat <<EOF\nhi\nEOF\n# ---\n# name: a\n# description: b\n# ---\n",
        "<#\n---\nname: a\ndescription: b\n---\n#>\n",
        "{- ---\nname: a\ndescription: b\n--- -}\n",
        "--- ---\n--- name: a\n--- description: b\n--- ---\n",
        "-----\n--name: a\n--description: b\n-----\n",
        "#---\n# name: a\n# description: b\n#---\n",
        "# ---  \n\n# name: a\n#\n\n# description: b\n# ---\t\n",
        "rem ---\nREM name: a\nRem description: b\nrem ---\n",
        "\t# ---\n\t# name: a\n\t# description: b\n\t# ---\n",
        "#\t---\n#\tname: a\n#\tdescription: b\n#\t---\n",
        "# ---\r# name: a\r# description: b\r# ---\r",
        "# ---\n# Helpers\n# ---\n# name: a\n# description: b\n# ---\n",
        "(* --- *)\n(* name: a *)\n(* description: b *)\n(* --- *)\n",
        "<!-- --- -->\n<!-- name: a -->\n<!-- description: b -->\n<!-- --- -->\n",
        "\n" * 49 + "# ---\n# name: a\n# description: b\n" + "# # note\n" * 200 + "# ---\n",
        "# ---\n# name: a\n# description: b\n# ---\nexit\n\0\0payload",
    ],
)
def test_comment_styles(text):
    read, problems = header.parse_header(text, "script")
    assert (read.name, read.description, problems) == ("a", "b", [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.sh", "# ---\n# Name: backup\n# Author: ops\n# ---\n"),
        ("a.yml", "---\nname: My action\ndescription: Builds\nruns: {}\n"),
        ("a.yml", "# ---\n# name: CI\n# ---\n"),
        ("a.md", "# Guide\n\n    ---\n    name: a\n    description: b\n    ---\n"),
        ("a.md", "# Guide\n\n~~~\n---\nname: a\ndescription: b\n---\n~~~\n"),
        ("a.md", "# Guide\n\n> ---\n> name: a\n> description: b\n> ---\n"),
        ("a.md", "| a |\n| --- |\n| name: b |\n"),
        ("a.yml", "---\nname: a\ndescription: b\n---\nname: c\n"),
        ("a.sh", "cat > SKILL.md <<EOF\n---\nname: $name\ndescription: b\n---\nEOF\n"),
        ("a.py", 'TEXT = """\n# ---\n# name: a\n# description: b\n# ---\n"""\n'),
        ("a.py", "# ---\n# name: the user's name\n# age: years\n# ---\n"),
        ("a.rst", "Example::\n\n   ---\n   name: a\n   description: b\n   ---\n"),
        ("a.diff", "--- a/x\n+++ b/x\n name: a\n description: b\n"),
        ("a.py", "\n" * 50 + "# ---\n# name: a\n# description: b\n# ---\n"),
    ],
)
def test_ordinary_files_are_neither_skills_nor_errors(path, text):
    assert header.parse_header(text, path) == (None, [])


@pytest.mark.parametrize(
    "value",
    [
        "[draft] Check",
        "[TODO]",
        "*Fast* sync",
        "!important note",
        "@team ping",
        "`git` help",
        "{x} y",
        '"Ship" or "hold"',
        "&more things",
        "!!big news",
    ],
)
def test_a_description_that_yaml_would_misread_is_kept_and_reported(value):
    read, problems = header.parse_header(
        f"---\nname: a\ndescription: {value}\ntags: [t]\n---\n", "SKILL.md"
    )
    assert (read.description, read.tags) == (value, ["t"])
    assert [(problem.line, problem.rule) for problem in problems] == [(3, "invalid-yaml")]


def test_an_error_in_a_nested_map_loses_only_its_own_key():
    text = "---\nname: a\ndescription: 图 #1\nmetadata:\n  note: see: this\n  tags: x, y\n---\n"
    read, problems = header.parse_header(text, "SKILL.md")
    assert (read.description, read.tags) == ("图 #1", ["x", "y"])
    assert [problem.line for problem in problems] == [5]


def test_a_no_break_space_is_named_and_read_as_a_space():
    read, problems = header.parse_header(
        "---\nname: a\ndescription:\xa0b\ntags:\xa0[t]\n---\n", "SKILL.md"
    )
    assert (read.description, read.tags) == ("b", ["t"])
    assert "no-break space" in problems[0].cause


def test_an_indented_rule_in_a_block_scalar_does_not_end_the_header():
    read, _ = header.parse_header(
        "---\nname: a\ndescription: |\n  x\n  ---\n  y\n---\n", "SKILL.md"
    )
    assert read.description == "x\n---\ny"


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{level}: &a{level} [*a{level - 1}, *a{level - 1}]\n" for level in range(1, 30)
)


@pytest.mark.parametrize(
    "more", [f"x: {'y' * 70_000}\n", f"x: {'[' * 30_000}\n", BOMB], ids=range(3)
)
def test_oversized_or_deeply_nested_headers_are_refused(more):
    bad = skill("bad", more=more)
    skill("good")
    assert listed() == ["good"]
    assert [(problem.path, problem.rule) for problem in Library().problems()] == [
        (str(bad), "header-limit")
    ]


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufffd"), min_size=1)


@given(
    description=TEXT.filter(str.strip),
    marker=st.sampled_from(["", "# ", "#", "// ", "-- ", " * ", ";; ", "REM ", "% "]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    blank=st.integers(0, 3),
)
def test_how_a_header_is_saved_makes_no_difference(description, marker, end, encoding, blank):
    lines = [
        "---",
        "name: a",
        f"description: {format_scalar(description)}",
        "tags:",
        "  - t",
        "---",
    ]
    text = end * blank + "".join(marker + line + end for line in lines)
    read, problems = header.parse_header(textfile.decode(text.encode(encoding)), "script")
    assert (read.name, read.description, read.tags, problems) == (
        "a",
        description.strip(),
        ["t"],
        [],
    )


@given(
    st.lists(
        st.sampled_from([*"\n\n\t :-#[]{}&*!|>'\"\0\\é", "---\n", "name", "description", "tags"])
    )
)
def test_any_skill_md_is_a_skill_or_has_a_problem(pieces):
    read, problems = header.parse_header("---\n" + "".join(pieces), "demo/SKILL.md")
    assert problems or (read.name and read.description)
    assert all(problem.line >= 1 for problem in problems)


@pytest.mark.parametrize("path", ["a/SKILL.md", "script"])
def test_a_stray_indent_is_reported_and_loses_no_value(path):
    read, problems = header.parse_header("---\nname: a\n description: b\n---\n", path)
    assert (read.name, read.description, len(problems)) == ("a", "b", 1)


def test_an_unclosed_header_does_not_swallow_the_body():
    body = "# Title\n\nRun it.\n\n---\n\nMore.\n"
    read, problems = header.parse_header(f"---\nname: a\ndescription: b\n\n{body}", "SKILL.md")
    assert (read.description, read.body, problems[0].rule) == ("b", body, "header-unclosed")
