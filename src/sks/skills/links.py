"""Finds the files that a skill's Markdown links to."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.paths import exists
from sks.formats import markdown
from sks.skills.skill import is_markdown

_SKILL_FOLDER = re.compile(r"(?:\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR|\{baseDir\})/")
_OUTPUT_FOLDERS = frozenset({"assets", "templates"})
_MAX_BYTES = 1 << 20


class FileLink(NamedTuple):
    file: str
    """The Markdown file, relative to the skill's folder."""
    line: int
    target: str
    """As it is written."""
    paths: tuple[str, ...]
    """What it may mean, relative to the skill's folder. Authors also write links from there."""

    @property
    def leaves_skill(self) -> bool:
        return self.paths[0].split(os.sep)[0] == os.pardir

    def exists_from(self, folder: str) -> bool:
        """Return whether the link works with the skill in this folder, which may be a symlink."""
        joined = [os.path.join(folder, path) for path in self.paths]
        return any(map(exists, {*joined, *map(os.path.normpath, joined)}))


def find_in_text(text: str, file: str, first_line: int = 1) -> Iterator[FileLink]:
    """Yield the links that are meant to point at a file, and are not examples."""
    for line, target in markdown.find_relative_links(text):
        if paths := resolve_target(target, file):
            yield FileLink(file, first_line + line, target, paths)


def resolve_target(target: str, file: str) -> tuple[str, ...]:
    """Return the `paths` of a link in this file, or none if the link is an example."""
    prefix = _SKILL_FOLDER.match(target)
    path = target[prefix.end() :] if prefix else target
    is_file = "." in path or "/" in path  # `[text](url)` is an example, not a link
    if not is_file or PLACEHOLDER.search(path):
        return ()
    starts = [] if prefix else [os.path.dirname(file)]
    if prefix or not path.startswith(".."):
        starts.append("")
    return tuple(dict.fromkeys(os.path.normpath(os.path.join(start, path)) for start in starts))


def find_in_files(folder: str, files: Iterable[str]) -> Iterator[FileLink]:
    """Read the Markdown among these relative paths. A template's links are for its output."""
    for file in files:
        if is_markdown(file) and _OUTPUT_FOLDERS.isdisjoint(file.split("/")[:-1]):
            try:
                text = textfile.read(os.path.join(folder, file), _MAX_BYTES)
            except SksError:
                continue
            yield from find_in_text(text, file)


PLACEHOLDER = re.compile(
    r"[{}<>$*\[]|\.\.\.|…|\bpath/to/|YYYY|[A-Z_-]NAME\b|\bNAME\b"
    r"|(?i:(?:^|/)(?:foo|bar|baz|xxx+|(?:(?:file|skill|script)[-_]?)?name|file"
    r"|your[-_]\w+|my[-_]?(?:file|script))(?=[./]))"
)
"""Matches text that marks a path as an example."""
