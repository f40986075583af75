"""Finds the files that a skill's body mentions, in a link or in backticks, but lacks."""

import os
import re
from collections.abc import Iterator

from sks.base import app_paths
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.formats import markdown
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem

_PLACEHOLDER = re.compile(
    r"[{}<>$*\[]|\.\.\.|…|\bpath/to/|YYYY|[A-Z_-]NAME\b|\bNAME\b"
    r"|(?i:(?:^|/)(?:foo|bar|baz|xxx+|(?:(?:file|skill|script)[-_]?)?name|file"
    r"|your[-_]\w+|my[-_]?(?:file|script))(?=[./]))"
)
"""Matches text that marks a path as an example."""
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

    def warning(line: int, rule: str, cause: Message, remedy: Message) -> Problem:
        return Problem(document.skill.path, first_line + line, rule, cause, remedy, "warning")

    links = [link for link in markdown.find_relative_links(body) if _is_bundled(link.target)]
    for link in links:
        if not os.path.exists(os.path.join(folder, link.target)):
            cause = Message("It links to {target}, which is missing.", target=link.target)
            yield warning(link.line, "broken-link", cause, Message("Add the file or fix the link."))
    linked = {os.path.normpath(link.target) for link in links}
    for path, line in _find_files_in_backticks(body).items():
        if os.path.normpath(path) not in linked and not _exists_in_skill_or_project(folder, path):
            cause = Message("It mentions {path}, which is not in the skill's folder.", path=path)
            yield warning(line, "missing-file", cause, Message("Add the file or fix the path."))


def _is_bundled(target: str) -> bool:
    """Return whether a link is meant to point at one of the skill's own files."""
    is_file = "." in target or "/" in target  # `[text](url)` is an example, not a link
    return is_file and not target.startswith("..") and not _PLACEHOLDER.search(target)


def _find_files_in_backticks(body: str) -> dict[str, int]:
    """Map the paths in backticks that look like bundled files to their first line."""
    mentions = [
        (named["path"], span)
        for span in markdown.find_code_spans(body, _BUNDLE_FOLDER)
        if (named := _NAMED_FILE.fullmatch(span.code)) and not _PLACEHOLDER.search(named["path"])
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
