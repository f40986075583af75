"""Builds diffs of skills' files, so that the user can review text that will instruct an agent."""

import difflib
import os
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sks.base import hashing, textfile
from sks.base.hashing import FileHashes
from sks.base.iterables import common_prefix_length
from sks.base.message import Message, sanitize
from sks.base.platforms import is_symlink, read_symlink
from sks.skills.skill import is_markdown

MAX_BYTES = 1 << 20
MAX_LINES_MATCHED = 2_000
"""Matching lines can take quadratic time, so a longer changed region is shown whole."""
_MAX_LINES_FOR_DIFFLIB = 20_000
"""difflib also matches unchanged lines, so the whole file has a limit too."""
_NOT_PLAIN = re.compile(r"[^\t -~]")
# Variation selectors and fillers count as printable, but show nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


class SkillVersion(NamedTuple):
    """The files of one version of a skill."""

    hashes: FileHashes
    read: Callable[[str], bytes | None]
    """Returns a file's content, or None if it is too large. See `read_for_diff`."""
    main_file: str = "SKILL.md"


SYMLINK_PREFIX = b"A symlink to "


def read_for_diff(path: str) -> bytes | None:
    """Return a file's content, a line about a symlink, or None for a folder or a huge file."""
    if is_symlink(path):
        return SYMLINK_PREFIX + os.fsencode(read_symlink(path))
    is_readable = not os.path.isdir(path) and os.path.getsize(path) <= MAX_BYTES
    return textfile.read_bytes(path, MAX_BYTES) if is_readable else None


def diff_versions(folder: str, old: SkillVersion, new: SkillVersion) -> list[str]:
    """Return a unified diff. `folder` goes before each file's name."""
    found: list[str] = []
    for name in hashing.diff_hashes(old.hashes, new.hashes):
        found += _diff_file(f"{folder}/{name}", name, old, new)
    return list(map(escape_invisible, found))


def escape_invisible(line: str) -> str:
    escape = partial(_NOT_PLAIN.sub, _escape_character)
    return sanitize(line, escape) if isinstance(line, Message) else escape(line)


def _diff_file(shown: str, name: str, before: SkillVersion, after: SkillVersion) -> list[str]:
    old, new = (side.read(name) if name in side.hashes else b"" for side in (before, after))
    if old is None or new is None:
        return [
            Message(
                "{shown} differs, and is not shown: it is over {limit} MB.",
                shown=shown,
                limit=MAX_BYTES >> 20,
            )
        ]
    old_text = textfile.decode(old)
    new_text = textfile.decode(new)
    if "\0" in (new_text or old_text) and not (is_markdown(name) or name == after.main_file):
        return [Message("{shown} differs, and is not shown: it is binary.", shown=shown)]
    hunks = _format_hunks(_split_lines(old_text), _split_lines(new_text))
    return [
        f"--- a/{shown}" if name in before.hashes else "--- /dev/null",
        f"+++ b/{shown}" if name in after.hashes else "+++ /dev/null",
        *(hunks or ["\\ No line differs."]),
    ]


def _split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _format_hunks(old: list[str], new: list[str]) -> list[str]:
    start = common_prefix_length([old, new])
    end = common_prefix_length([old[start:][::-1], new[start:][::-1]])
    removed, added = old[start : len(old) - end], new[start : len(new) - end]
    is_small_change = max(len(removed), len(added)) <= MAX_LINES_MATCHED
    if is_small_change and len(new) <= _MAX_LINES_FOR_DIFFLIB:
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]  # without the two file headers
    heading = (
        f"@@ -{_format_hunk_range(start, len(removed))} +{_format_hunk_range(start, len(added))} @@"
    )
    return [heading, *(f"-{line}" for line in removed), *(f"+{line}" for line in added)]


def _format_hunk_range(lines_before: int, length: int) -> str:
    return f"{lines_before + 1},{length}" if length else f"{lines_before},0"


def _escape_character(match: re.Match[str]) -> str:
    letter = match[0]
    is_visible = letter.isprintable() and not _BLANK.match(letter)
    return letter if is_visible else f"<U+{ord(letter):04X}>"
