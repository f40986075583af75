"""Finds the bundled files that a skill's body names, in a link or in backticks, but lacks."""

import os
import re
from collections.abc import Iterator

from sks.base import places
from sks.base.firsts import first_by
from sks.base.paths import is_inside, lineage
from sks.formats import markdown
from sks.skills.document import Document
from sks.skills.problem import Problem

_PLACEHOLDER = re.compile(r"[{}<>$*]|\.\.\.|…")
_BUNDLE_FOLDER = re.compile(r"(?:references?|resources|scripts|assets)/")
_NAMED_FILE = re.compile(
    r"(?:(?:python3?|bash|sh|node|uv run) )?"
    r"(?:\./|\{baseDir\}/|\$\{CLAUDE_SKILL_DIR\}/)?"
    rf"(?P<path>{_BUNDLE_FOLDER.pattern}(?:[\w-]+/)*[\w-]+(?:\.\w+)+)"
    r"(?:[ #].*)?"
)
_NOT_A_CLAIM = re.compile(
    r"\b(?:add|creat(?:e|es|ed)|generate[sd]?|outputs?|sav(?:e|es|ed)|writ(?:e|es|ten)"
    r"|e\.g|examples?|such as|like|if|your|project|repo|repository)\b",
    re.IGNORECASE,
)
"""Words after which a path is rather an output, an example or the user's own file."""


def findings(document: Document) -> Iterator[Problem]:
    """Report each broken link, and once each other missing file that is named in backticks."""
    folder, body = document.skill.folder, document.body
    if not folder:
        return
    first_line = document.text.count("\n") - body.count("\n") + 1

    def warning(line: int, rule: str, cause: str, remedy: str) -> Problem:
        return Problem(document.skill.path, first_line + line, rule, cause, remedy, "warning")

    links = [link for link in markdown.local_links(body) if _is_bundled(link.target)]
    for link in links:
        if not os.path.exists(os.path.join(folder, link.target)):
            cause = f"It links to {link.target}, which is missing."
            yield warning(link.line, "broken-link", cause, "Add the file or mend the link.")
    linked = {os.path.normpath(link.target) for link in links}
    for path, line in _claimed_files(body).items():
        if os.path.normpath(path) not in linked and not _exists_nearby(folder, path):
            cause = f"It names {path}, which is not in the skill's folder."
            yield warning(line, "missing-file", cause, "Add the file or mend the path.")


def _is_bundled(target: str) -> bool:
    """Tell whether a link's target is meant to be one of the skill's own files."""
    is_file = "." in target or "/" in target  # `[text](url)` is an example, not a link
    return is_file and not target.startswith("..") and not _PLACEHOLDER.search(target)


def _claimed_files(body: str) -> dict[str, int]:
    """Return the paths in backticks that seem to be bundled files, each with its first line."""
    mentions = [
        (named["path"], span)
        for span in markdown.code_spans(body, _BUNDLE_FOLDER)
        if (named := _NAMED_FILE.fullmatch(span.code))
    ]
    doubted = {path for path, span in mentions if _NOT_A_CLAIM.search(span.lead_in)}
    firsts = first_by(mentions, lambda mention: mention[0]).values()
    return {path: span.line for path, span in firsts if path not in doubted}


def _exists_nearby(folder: str, path: str) -> bool:
    """Tell whether the file is in the skill's folder or, as a project's own is, in one above it."""
    if os.path.exists(os.path.join(folder, path)):
        return True
    top = places.git_root(folder) or places.find_project(folder)
    holders = [holder for holder in lineage(folder) if is_inside(holder, top)]
    return any(os.path.exists(os.path.join(holder, path)) for holder in holders)
