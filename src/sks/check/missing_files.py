"""Finds the files that a skill mentions, in a link or in backticks, but lacks."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import starmap
from typing import Any

from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import exists, is_inside, self_and_ancestors
from sks.formats import markdown
from sks.skills import links
from sks.skills.document import SkillDocument
from sks.skills.links import PLACEHOLDER, FileLink
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_skill_md

_BUNDLE_FOLDERS = ("reference", "references", "resources", "scripts", "assets")
_AFTER_BUNDLE_FOLDER = re.compile(f"/(?:{'|'.join(f'(?<={name}/)' for name in _BUNDLE_FOLDERS)})")
"""It starts at the slash, because a search for one character is the fastest."""
_NAMED_FILE = re.compile(
    r"(?:(?:python3?|bash|sh|node|uv run) )?"
    r"(?:\./|\{baseDir\}/|\$\{CLAUDE_SKILL_DIR\}/)?"
    rf"(?P<path>(?:{'|'.join(_BUNDLE_FOLDERS)})/(?:[\w-]+/)*[\w-]+(?:\.\w+)+)"
    r"(?:[ #].*)?"
)
_NOT_BUNDLED_HINT = re.compile(
    r"\b(?:add|creat(?:e|es|ed)|generate[sd]?|outputs?|sav(?:e|es|ed)|writ(?:e|es|ten)"
    r"|e\.g|examples?|such as|like|if|your|project|repo|repository)\b",
    re.IGNORECASE,
)
"""Words that suggest that the next path is an output, an example or the user's file."""
_FIX_LINK = Message("Add the file or fix the link.")
_FIX_PATH = Message("Add the file or fix the path.")

Mentions = tuple[list[tuple[Any, ...]], dict[str, int]]
"""A skill's `FileLink`s as plain tuples, and the line of each other path that is in backticks."""


def find_mentions(document: SkillDocument, bundled_files: list[str]) -> Mentions:
    folder, body = document.skill.folder, document.body
    if not folder:
        return [], {}
    first_line = document.text.count("\n") - body.count("\n") + 1
    in_body = list(links.find_in_text(body, os.path.basename(document.skill.path), first_line))
    in_files = links.find_in_files(folder, _drop_nested_skills(bundled_files))
    linked = {link.paths[0] for link in in_body}
    in_backticks = {
        path: first_line + line
        for path, line in _find_files_in_backticks(body).items()
        if os.path.normpath(path) not in linked
    }
    return [tuple(link) for link in (*in_body, *in_files)], in_backticks


class MissingFiles:
    """Looks for mentioned files. It remembers what it saw, so use one for each check."""

    def __init__(self) -> None:
        self._exists = cache(exists)
        self._list_project_folders = cache(_list_project_folders)

    def find(self, skill: Skill, mentions: Mentions) -> Iterator[Problem]:
        """Report each broken link, and each other missing file named in backticks once."""
        link_rows, in_backticks = mentions
        if not (link_rows or in_backticks):
            return
        folder = os.path.dirname(skill.path)
        for link in starmap(FileLink, link_rows):
            if not link.exists_from(folder):
                cause = Message("It links to {target}, which is missing.", target=link.target)
                path = os.path.normpath(f"{folder}/{link.file}")
                yield Problem(path, link.line, "broken-link", cause, _FIX_LINK, "warning")
        lacking = [path for path in in_backticks if not exists(f"{folder}/{path}")]
        parents = self._find_parents_in_project(folder) if lacking else []
        for path in lacking:
            if not any(self._exists(f"{parent}/{path}") for parent in parents):
                cause = Message(
                    "It mentions {path}, which is not in the skill's folder.", path=path
                )
                line = in_backticks[path]
                yield Problem(skill.path, line, "missing-file", cause, _FIX_PATH, "warning")

    def _find_parents_in_project(self, folder: str) -> list[str]:
        """A skill may also mention its project's own files."""
        is_repository = exists(f"{folder}/.git")
        return [] if is_repository else self._list_project_folders(os.path.dirname(folder))


def _list_project_folders(start: str) -> list[str]:
    """Return the folders from `start` up to its project's top, or none if it is in no project."""
    top = app_paths.git_root(start) or app_paths.find_project(start)
    folders = [folder for folder in self_and_ancestors(start) if is_inside(folder, top)]
    return folders if app_paths.is_project_root(top) else []


def _drop_nested_skills(files: list[str]) -> list[str]:
    """Drop each `SKILL.md`, and the files of a nested skill, which is checked by itself."""
    nested = tuple(file.rpartition("/")[0] + "/" for file in files if is_skill_md(file))
    return [file for file in files if not is_skill_md(file) and not file.startswith(nested)]


def _find_files_in_backticks(body: str) -> dict[str, int]:
    """Map the paths in backticks that look like bundled files to their first line."""
    mentions = [
        (named["path"], span)
        for span in markdown.find_code_spans(body, _AFTER_BUNDLE_FOLDER)
        if (named := _NAMED_FILE.fullmatch(span.code)) and not PLACEHOLDER.search(named["path"])
    ]
    doubted = {path for path, span in mentions if _NOT_BUNDLED_HINT.search(span.text_before)}
    firsts = first_by_key(mentions, lambda mention: mention[0]).values()
    return {path: span.line for path, span in firsts if path not in doubted}
