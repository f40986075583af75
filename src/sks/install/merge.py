"""Merges the user's edits of an installed skill with its source's changes."""

import os
import re
import tempfile
from typing import NamedTuple

from sks.base import git, hashing, textfile
from sks.base.hashing import MAX_SKILL_BYTES
from sks.base.message import Message
from sks.install.placement import KeptEdits, Placement
from sks.install.text_diff import SYMLINK_PREFIX, SkillVersion, escape_invisible
from sks.skills import header

_CONFLICT = re.compile(r"^<{7} yours$.*?^>{7} source$", re.MULTILINE | re.DOTALL)


class MergeResult(NamedTuple):
    kept: KeptEdits
    conflicts: list[str]
    """Lines that show each conflict. If there are any, nothing may be written."""


def merge_edits(placement: Placement, base: SkillVersion) -> MergeResult:
    """A file that only one side changed is taken from that side. git merges the others."""
    ours, theirs = placement.get_present_version(), placement.get_new_version()
    kept = KeptEdits(ours.hashes, [], {})
    conflicts: list[str] = []
    for name in hashing.diff_hashes(base.hashes, ours.hashes):
        if ours.hashes.get(name) == theirs.hashes.get(name):
            continue
        if base.hashes.get(name) == theirs.hashes.get(name):
            kept.untouched.append(name)
        elif isinstance(result := _merge_file(name, ours, base, theirs), bytes):
            kept.merged[name] = result
        else:
            conflicts += result
    blocking = placement.installed_files().find_files_blocking(theirs.hashes, kept.untouched)
    conflicts += [
        _describe_conflict(
            name, Message("the update has a file where you have a folder, or the reverse")
        )
        for name in blocking
    ]
    main = kept.merged.get(theirs.main_file)
    if (
        main is not None
        and not header.parse_header(textfile.decode(main), placement.candidate.path)[0]
    ):
        conflicts.append(
            _describe_conflict(theirs.main_file, Message("the merged header would be invalid"))
        )
    if theirs.main_file not in ours.hashes:
        conflicts.append(_describe_conflict(theirs.main_file, Message("it is missing")))
    return MergeResult(kept, list(map(escape_invisible, conflicts)))


def _merge_file(name: str, *versions: SkillVersion) -> bytes | list[str]:
    """Given ours, the base and theirs, return the merged file, or else lines about the conflict."""
    if not all(name in version.hashes for version in versions):
        return [
            _describe_conflict(
                name, Message("one side added or deleted it, and the other has its own")
            )
        ]
    ours, base, theirs = (version.read(name) for version in versions)
    if ours is None or theirs is None or not (_is_text(ours) and _is_text(theirs)):
        return [
            _describe_conflict(
                name, Message("both changed it, and it is binary, a symlink or over 1 MB")
            )
        ]
    if base is None:
        return [
            _describe_conflict(
                name, Message("both changed it, and the version that you edited is unavailable")
            )
        ]
    merged, is_clean = _run_git_merge(
        *(data.replace(b"\r\n", b"\n") for data in (ours, base, theirs))
    )
    if is_clean:
        return merged.replace(b"\n", b"\r\n") if b"\r\n" in ours else merged
    blocks = "\n".join(_CONFLICT.findall(textfile.decode(merged)))
    return [_describe_conflict(name, Message("both changed these lines")), *blocks.split("\n")]


def _is_text(data: bytes) -> bool:
    return b"\0" not in data and not data.startswith(SYMLINK_PREFIX)


def _run_git_merge(*contents: bytes) -> tuple[bytes, bool]:
    names = ("yours", "installed", "source")
    with tempfile.TemporaryDirectory(prefix="sks-merge-") as scratch:
        for name, data in zip(names, contents, strict=True):
            with open(os.path.join(scratch, name), "wb") as file:
                file.write(data)
        is_clean = True
        try:
            git.run(scratch, "merge-file", "--diff3", *names)
        except git.GitError as error:
            if error.stderr:  # git reports conflicts only by its exit code
                raise
            is_clean = False
        return textfile.read_bytes(os.path.join(scratch, names[0]), MAX_SKILL_BYTES), is_clean


def _describe_conflict(name: str, cause: Message) -> Message:
    return Message("Conflict in {name}: {cause}.", name=name, cause=cause)
