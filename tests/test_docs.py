"""The manual's links lead somewhere, and the files and commands that it names exist."""

import re

import pytest
from support import REPOSITORY

from sks.cli.app import build_root_command

PAGES = [*REPOSITORY.glob("*.md"), *sorted((REPOSITORY / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_in(page):
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@each_page
def test_every_link_resolves(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


@each_page
def test_every_command_that_is_named_exists(page):
    commands = build_root_command().commands
    typed = re.findall(r"(?:`|^|^\$ )sks ([a-z]+)(?: ([a-z]+))?", page.read_text("utf-8"), re.M)
    for name, inner in typed:
        assert name in commands
        assert not inner or inner in getattr(commands[name], "commands", [inner]), inner


def test_every_module_that_the_internals_name_exists():
    named = re.findall(r"`([\w/]+\.py)`", (REPOSITORY / "docs/internals.md").read_text("utf-8"))
    files = [
        path.as_posix()
        for folder in ("src", "tests", "benchmarks")
        for path in (REPOSITORY / folder).rglob("*.py")
    ]
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
