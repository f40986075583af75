"""Finds the files that a skill mentions, in a link or in backticks, but lacks."""

import os
import re
from collections.abc import Iterator

from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.formats import markdown
from sks.skills import bundle, links
from sks.skills.document import SkillDocument
from sks.skills.links import PLACEHOLDER
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_skill_md

_BUNDLE_FOLDER = re.compile(r"(?:references?|resources|scripts|assets)/")
_NAMED_FILE = re.compile(
    r"(?:(?:python3?|bash|sh|node|uv run) )?"
    r"(?:\./|\{baseDir\}/|\$\{CLAUDE_SKILL_DIR\}/)?"
    rf"(?P<path>{_BUNDLE_FOLDER.pattern}(?:[\w-]+/)*[\w-]+(?:\.\w+)+)"
    r"(?:[ #].*)?"
)
_NOT_BUNDLED_HINT = re.compile(
    r"\b(?:add|creat(?:e|es|ed)|generate[sd]?|outputs?|sav(?:e|es|ed)|writ(?:e|es|ten)"
    r"|e\.g|examples?|such as|like|if|your|project|repo|repository)\b",
    re.IGNORECASE,
)
"""Words that suggest that the next path is an output, an example or the user's file."""


def find_missing_files(document: SkillDocument) -> Iterator[Problem]:
    """Report each broken link, and each other missing file named in backticks once."""
    folder, body = document.skill.folder, document.body
    if not folder:
        return
    first_line = document.text.count("\n") - body.count("\n") + 1

    main_file = os.path.basename(document.skill.path)
    in_body = list(links.find_in_text(body, main_file, first_line))
    for link in [*in_body, *links.find_in_files(folder, _list_other_files(document.skill))]:
        if not link.exists_from(folder):
            cause = Message("It links to {target}, which is missing.", target=link.target)
            path = os.path.normpath(os.path.join(folder, link.file))
            remedy = Message("Add the file or fix the link.")
            yield Problem(path, link.line, "broken-link", cause, remedy, "warning")
    linked = {link.paths[0] for link in in_body}
    for path, line in _find_files_in_backticks(body).items():
        if os.path.normpath(path) not in linked and not _exists_in_skill_or_project(folder, path):
            cause = Message("It mentions {path}, which is not in the skill's folder.", path=path)
            remedy = Message("Add the file or fix the path.")
            yield Problem(
                document.skill.path, first_line + line, "missing-file", cause, remedy, "warning"
            )


def _list_other_files(skill: Skill) -> list[str]:
    """Return the bundled files, except those of a nested skill, which is checked by itself."""
    files = bundle.list_files(skill, hidden=True)
    nested = tuple(file.rpartition("/")[0] + "/" for file in files if is_skill_md(file))
    return [file for file in files if not is_skill_md(file) and not file.startswith(nested)]


def _find_files_in_backticks(body: str) -> dict[str, int]:
    """Map the paths in backticks that look like bundled files to their first line."""
    mentions = [
        (named["path"], span)
        for span in markdown.find_code_spans(body, _BUNDLE_FOLDER)
        if (named := _NAMED_FILE.fullmatch(span.code)) and not PLACEHOLDER.search(named["path"])
    ]
    doubted = {path for path, span in mentions if _NOT_BUNDLED_HINT.search(span.text_before)}
    firsts = first_by_key(mentions, lambda mention: mention[0]).values()
    return {path: span.line for path, span in firsts if path not in doubted}


def _exists_in_skill_or_project(folder: str, path: str) -> bool:
    """Look in the skill's folder and, for a project's own files, in its parents."""
    if os.path.exists(os.path.join(folder, path)):
        return True
    top = app_paths.git_root(folder) or app_paths.find_project(folder)
    parents = [parent for parent in self_and_ancestors(folder) if is_inside(parent, top)]
    return any(os.path.exists(os.path.join(parent, path)) for parent in parents)
