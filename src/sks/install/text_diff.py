"""Builds the diff of an update, so that the user can review text that will instruct an agent."""

import difflib
import os
import re
from functools import partial

from sks.base import hashing, textfile
from sks.base.iterables import common_prefix_length
from sks.base.message import Message, sanitize
from sks.base.paths import read_symlink
from sks.install.placement import Placement
from sks.skills.skill import is_markdown

MAX_BYTES = 1 << 20
MAX_LINES_MATCHED = 2_000
"""Matching lines can take quadratic time, so a longer changed region is shown whole."""
_MAX_LINES_FOR_DIFFLIB = 20_000
"""difflib also matches unchanged lines, so the whole file has a limit too."""
_NOT_PLAIN = re.compile(r"[^\t -~]")
# Variation selectors and fillers count as printable, but show nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def diff_skill_files(placement: Placement, exactly: bool) -> list[str]:
    """Return a unified diff from the installed files to the new, with invisible text escaped.

    Files that the user added are left out, because they may contain secrets.
    """
    found: list[str] = []
    if placement.needs_files(exactly) and not os.path.islink(placement.target):
        installed = placement.installed_files().hashes
        expected = placement.entry.expected_hashes
        for name in hashing.diff_hashes(installed, expected):
            found += _diff_file(placement, name, installed.get(name), expected.get(name))
    for name, executable in placement.modes.find_pending_changes().items():
        path = f"{placement.name}/{name}"
        if executable:
            found.append(Message("{path} becomes executable.", path=path))
        else:
            found.append(Message("{path} is no longer executable.", path=path))
    escape = partial(_NOT_PLAIN.sub, _escape_invisible)
    return [sanitize(line, escape) if isinstance(line, Message) else escape(line) for line in found]


def _diff_file(
    placement: Placement, name: str, old_hash: str | None, new_hash: str | None
) -> list[str]:
    shown = f"{placement.name}/{name}"
    old = _read_content(os.path.join(placement.target, name), old_hash)
    if name == placement.entry.main_file_name:
        new: bytes | None = placement.main_data
    else:
        new = _read_content(os.path.join(os.path.dirname(placement.candidate.path), name), new_hash)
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
    is_read_as_text = is_markdown(name) or name == placement.entry.main_file_name
    if "\0" in (new_text or old_text) and not is_read_as_text:
        return [Message("{shown} differs, and is not shown: it is binary.", shown=shown)]
    hunks = _format_hunks(_split_lines(old_text), _split_lines(new_text))
    return [
        f"--- a/{shown}" if old_hash else "--- /dev/null",
        f"+++ b/{shown}" if new_hash else "+++ /dev/null",
        *(hunks or ["\\ No line differs."]),
    ]


def _read_content(path: str, digest: str | None) -> bytes | None:
    """Return the content that has this hash, or None if it is too large to show."""
    if digest is None:
        return b""
    if os.path.islink(path):
        target = os.fsencode(read_symlink(path))
        if hashing.hash_content(target) == digest:
            return b"A symlink to " + target
    return textfile.read_bytes(path) if os.path.getsize(path) <= MAX_BYTES else None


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


def _escape_invisible(match: re.Match[str]) -> str:
    letter = match[0]
    is_visible = letter.isprintable() and not _BLANK.match(letter)
    return letter if is_visible else f"<U+{ord(letter):04X}>"
