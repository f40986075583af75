"""Reads one file to find out whether it is a skill, and what is wrong with it."""

import os
from hashlib import sha256
from typing import NamedTuple

from sks.base import textfile
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.skills import header, oddities, spec
from sks.skills.header import Header
from sks.skills.problem import Problem
from sks.skills.scan import location_rules
from sks.skills.scan.ignore import is_backup_file
from sks.skills.skill import ScanRoot, Skill, is_skill_md, normalize_triggers

_PROBE_BYTES = 2 * header.locate.MAX_BYTES


class FileResult(NamedTuple):
    header: Header | None
    problems: list[Problem]
    text: str = ""
    digest: bytes = b""
    oddities: tuple[str, ...] = ()

    def to_skill(self, path: str, root: ScanRoot, stamp: int) -> Skill | None:
        """Return None if the file is not a skill."""
        found = self.header
        if found is None or location_rules.has_subagent_keys(path, found.values):
            return None
        return Skill(
            found.name, found.description, found.tags, path, root.path, root.scope,
            found.keyword_text, found.tool_name, found.disabled, self.digest, stamp,
            normalize_triggers(found.triggers), bool(found.values.get("paths")),
            any(flaw.severity == "error" for flaw in spec.find_violations(found, path)),
            self.oddities,
        )  # fmt: skip


def read_skill_file(path: str, max_size: int) -> FileResult:
    def refused(rule_name: str, cause: Message, remedy: Message) -> FileResult:
        return FileResult(None, [Problem(path, 1, rule_name, cause, remedy)])

    if is_backup_file(path):
        return FileResult(None, [])
    try:
        with open(path, "rb", buffering=0, opener=_open_nonblocking) as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size, _PROBE_BYTES)) or b""
            text = textfile.decode(data)
            if not is_skill_md(path) and "---" not in text:
                return FileResult(None, [])
            if size > _PROBE_BYTES and size <= max_size:
                data += file.readall()
                text = textfile.decode(data)
    except OSError as error:
        cause = Message("The file can't be read: {reason}.", reason=error.strerror)
        return refused("unreadable", cause, Message("Fix its permissions, or ignore it."))

    found, problems = header.parse_header(text, path)
    if _is_symlink_to_other_name(path) and not (
        found and found.text("name") and found.text("description")
    ):
        cause = Message(
            "It is a symlink to a file with another name and no header, which may be private."
        )
        return refused(
            "suspect-link", cause, Message("Give that file a header, or remove the symlink.")
        )
    if size > max_size and (found or problems):
        cause = Message(
            "It has {size:,} bytes, and max_file_size is {limit:,}.", size=size, limit=max_size
        )
        return refused("too-large", cause, Message("Shorten it, or raise max_file_size."))
    odd = oddities.find_in_file(data, text, found, problems) if found and is_skill_md(path) else ()
    return FileResult(found, problems, text, sha256(data).digest()[:16], odd)


def _open_nonblocking(path: str, flags: int) -> int:
    """The file could have been replaced by a FIFO since the walk."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _is_symlink_to_other_name(path: str) -> bool:
    return is_skill_md(path) and is_symlink(path) and not is_skill_md(os.path.realpath(path))


def find_skill_md(folder: str) -> str | None:
    """Return the folder's `SKILL.md`, in any letter case."""
    try:
        paths = [entry.path for entry in os.scandir(folder) if is_skill_md(entry.name)]
    except OSError:
        return None
    return min(paths, default=None)
