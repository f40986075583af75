"""Finds where skills' files spell out a path into an agent's skill folder.

Such a path, as in `sh ~/.claude/skills/deploy/run.sh`, leads nowhere once that skill has moved.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.names import folded
from sks.base.paths import relative

_MAX_BYTES = 1 << 20
_UNREAD_FOLDERS = (".git", "node_modules", ".venv", "__pycache__")
_CONTEXT_CHARACTERS = 200
# Between the parts of a path stands a slash or, in code, something like `", "` or `" / "`.
_SEPARATOR = re.compile(r"""["']\s?[,/+]\s?["']/?|["']?[/\\]{1,2}["']?""")
_SKILLS_FOLDER = re.compile(r"/skills/")
_VARIABLE_AT_END = re.compile(r"(\$\w+|[}%)])$")
_FIRST_WORD = re.compile(r"[\w-]*")


class _Citation(NamedTuple):
    before: str
    """The text up to `/skills/`, folded."""
    after: str
    file: str


class Citations:
    def __init__(self, skill_folders: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[_Citation]] = {}
        for folder in {os.path.realpath(folder): folder for folder in skill_folders}.values():
            for file in _files_in(folder):
                for citation in _citations_in(file):
                    self._by_first_word.setdefault(_first_word(citation.after), []).append(citation)

    def file_citing(self, path: str, home: str) -> str | None:
        """Return a file that cites this path, which is below `home`, an agent's skill folder."""
        agent_folder = folded(os.path.basename(os.path.dirname(home)))
        way = folded(relative(path, home))
        for before, after, file in self._by_first_word.get(_first_word(way), []):
            is_this_agent = before.endswith(agent_folder) or _VARIABLE_AT_END.search(before)
            if is_this_agent and after.startswith(way) and not _first_word(after[len(way) :]):
                return file
        return None


def _files_in(folder: str) -> Iterator[str]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name not in _UNREAD_FOLDERS]
        yield from (os.path.join(parent, name) for name in sorted(names))


def _citations_in(file: str) -> Iterator[_Citation]:
    try:
        text = textfile.read(file, _MAX_BYTES)
    except SksError:
        return  # what is too large or can't be read is no instruction or script
    if "skills" not in text:
        return
    text = folded(_SEPARATOR.sub("/", text))
    for match in _SKILLS_FOLDER.finditer(text):
        before = text[max(match.start() - _CONTEXT_CHARACTERS, 0) : match.start()]
        yield _Citation(before, text[match.end() : match.end() + _CONTEXT_CHARACTERS], file)


def _first_word(text: str) -> str:
    match = _FIRST_WORD.match(text)
    return match[0] if match else ""
