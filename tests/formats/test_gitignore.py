"""Ignore patterns mean what they mean to git, but for the odd ones that the docs name."""

import os
import random
import subprocess

import pytest
from support import git, listed, skill, write

from sks.config.settings import Config
from sks.skills.scan.walk import Walk

NAMES = ["a", "b", "ab", "aab", "1", "a b", "a ", "]", "-", "!a", "#a", "A", "[a", "a\\"]
PIECES = [
    *"aaabb1?-!#A]",
    *["*a", "a*", "b*b"] * 2,
    *["/"] * 5,
    *["/*/", "/**/a", "\\!", "\\#", "[ab]", "[a-b]"],
]
WHOLE = ["*", "!*/", "**", "a/**", "!a/**", "/*", "a\\ ", "a  ", "[a", "a\\", ""]


def random_pattern(generator):
    if generator.random() < 0.15:
        return generator.choice(WHOLE)
    start = generator.choice(["", "", "", "!", "/", "**/"])
    return start + "".join(generator.choices(PIECES, k=generator.randint(1, 4)))


@pytest.mark.needs_posix
def test_the_scan_keeps_the_files_that_git_keeps(project):
    generator = random.Random(0)
    git(".", "init")
    for _ in range(120):
        path = os.path.join("skills/x", *generator.choices(NAMES, k=generator.randint(1, 3)))
        if not os.path.lexists(path):
            try:
                write(path, "")
            except (FileExistsError, NotADirectoryError):
                continue
    outcomes = set()
    for _ in range(400):
        patterns = [random_pattern(generator) for _ in range(generator.randint(1, 4))]
        write("skills/x/.gitignore", "\n".join(patterns) + "\n")
        command = ["git", "ls-files", "-z", "--others", "--exclude-standard"]
        kept = set(subprocess.check_output(command).decode().split("\0")) - {""}
        scanned = Walk.from_config(Config(str(project), [])).files
        assert {os.path.relpath(path) for path in scanned} == kept, patterns
        outcomes.add(frozenset(kept))
    assert len(outcomes) > 80


def test_a_negated_folder_pattern_does_not_unignore_its_contents():
    write("skills/.gitignore", "private/\n!docs/\nkept/**\n!kept/b/\n!kept/b/*\n")
    for name, root in (("secret", "docs/private"), ("a", "docs"), ("b", "kept"), ("c", "kept")):
        skill(name, root=f"skills/{root}")
    assert listed() == ["a", "b"]


def test_any_number_of_wildcards_is_matched_without_backtracking():
    deep = "/".join(["a"] * 50)
    write("skills/.gitignore", "\n".join(["*-*-*-*-*-*-*", "*a" * 100 + "*b", "**/a/" * 30 + "b"]))
    skill("a-b-c-d-e-f-g")
    skill("long", folder="a" * 250)
    skill("deep", folder=deep)
    assert listed() == ["deep", "long"]
