"""Reads one file: is it a skill, and what is wrong with it?"""

import os
from hashlib import sha256
from typing import NamedTuple

from sks.base import textfile
from sks.skills import header, spec
from sks.skills.header import Header
from sks.skills.problem import Problem
from sks.skills.scan import rule
from sks.skills.scan.ignore import is_leftover
from sks.skills.skill import Root, Skill, bounded_triggers, is_skill_md

_PROBE_BYTES = 2 * header.locate.MAX_BYTES


class Reading(NamedTuple):
    header: Header | None
    problems: list[Problem]
    text: str = ""
    digest: bytes = b""

    def skill(self, path: str, root: Root, stamp: int) -> Skill | None:
        """Return the skill that the file is, if it is one."""
        found = self.header
        if found is None or rule.has_agent_header(path, found.values):
            return None
        return Skill(
            found.name, found.description, found.tags, path, root.path, root.scope,
            found.keywords, found.tool_name, found.disabled, self.digest, stamp,
            bounded_triggers(found.triggers), bool(found.values.get("paths")),
            any(flaw.severity == "error" for flaw in spec.flaws(found, path)),
        )  # fmt: skip


def read(path: str, max_size: int) -> Reading:
    def refused(rule_name: str, cause: str, remedy: str) -> Reading:
        return Reading(None, [Problem(path, 1, rule_name, cause, remedy)])

    if is_leftover(path):
        return Reading(None, [])
    try:
        with open(path, "rb", buffering=0, opener=_without_waiting) as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size, _PROBE_BYTES)) or b""
            text = textfile.decode(data)
            if not is_skill_md(path) and "---" not in text:
                return Reading(None, [])
            if size > _PROBE_BYTES and size <= max_size:
                data += file.readall()
                text = textfile.decode(data)
    except OSError as error:
        cause = f"The file can't be read: {error.strerror}."
        return refused("unreadable", cause, "Fix its permissions, or ignore it.")

    found, problems = header.read(text, path)
    if _is_disguised(path) and not (found and found.text("name") and found.text("description")):
        cause = "It links to a file of another name that has no header, and may be private."
        return refused("suspect-link", cause, "Give that file a header, or remove the link.")
    if size > max_size and (found or problems):
        cause = f"It has {size:,} bytes, and max_file_size is {max_size:,}."
        return refused("too-large", cause, "Shorten it, or raise max_file_size.")
    return Reading(found, problems, text, sha256(data).digest()[:16])


def _without_waiting(path: str, flags: int) -> int:
    """Open a file without blocking. It could have become a FIFO since the walk."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _is_disguised(path: str) -> bool:
    """Tell whether it is a `SKILL.md` that links to a file of another name."""
    return is_skill_md(path) and os.path.islink(path) and not is_skill_md(os.path.realpath(path))


def skill_file(folder: str) -> str | None:
    """Return the folder's `SKILL.md`, in whatever letter case."""
    try:
        paths = [entry.path for entry in os.scandir(folder) if is_skill_md(entry.name)]
    except OSError:
        return None
    return min(paths, default=None)
