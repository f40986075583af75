"""Decides which of a skill's files are copied from a source, and checks that they are safe."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from sks.base import hashing, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import (
    relative_posix_path,
    resolves_inside,
)
from sks.base.platforms import is_symlink, read_symlink
from sks.base.walk import is_plain_folder, walk_files
from sks.install.source.selecting import Candidate
from sks.risks import on_load_commands, scan
from sks.skills.problem import Problem
from sks.skills.skill import is_skill_md

MAX_FILES_TO_REVIEW = 20
MAX_BYTES_TO_REVIEW = 200_000
MAX_BYTES = hashing.MAX_SKILL_BYTES
MAX_FILES = 20_000
_ENV_FILE = re.compile(r"\.env(\.(?!example|sample|template).*)?")


def list_files_to_copy(candidate: Candidate) -> Iterator[str]:
    """Yield the paths of the files and symlinks to copy."""
    yield from (path for path in _walk_skill_files(candidate) if path not in candidate.linked)
    yield from (path for path in sorted(candidate.linked) if not os.path.isdir(path))


def is_kept_as_symlink(candidate: Candidate, path: str) -> bool:
    """Return False for a symlink that is installed as a copy of its target."""
    return is_symlink(path) and path not in candidate.linked


def is_env_file(path: str) -> bool:
    return bool(_ENV_FILE.fullmatch(os.path.basename(path)))


def _walk_skill_files(candidate: Candidate) -> Iterator[str]:
    if not candidate.is_folder:
        yield candidate.path
    for path in walk_files(candidate.install_path, _is_copied_folder):
        if not is_env_file(path) and path not in candidate.ignored:
            yield path


def _is_copied_folder(path: str) -> bool:
    return is_plain_folder(path) and not is_env_file(path)


def list_skipped_files(candidate: Candidate) -> list[str]:
    """List the ignored files, `.env` files and unusable symlinks, by relative path."""
    env_files = set(filter(is_env_file, walk_files(candidate.install_path, _is_copied_folder)))
    return sorted(
        relative_posix_path(path, candidate.install_path) for path in env_files | candidate.ignored
    )


def require_safe_files(candidate: Candidate) -> None:
    """Raise if the skill is too large, or has a special file or a symlink out of its folder."""
    total = 0
    for number, path in enumerate(list_files_to_copy(candidate), 1):
        shown = relative_posix_path(path, candidate.install_path)
        is_link = is_kept_as_symlink(candidate, path)
        if is_link:
            if points_outside(path, candidate.install_path):
                raise SksError(
                    Message(
                        "{name}: the symlink {shown} points outside the skill.",
                        name=candidate.name,
                        shown=shown,
                    ),
                    "unsafe",
                )
        elif not os.path.isfile(path):
            raise SksError(
                Message("{name}: {shown} is not a regular file.", name=candidate.name, shown=shown),
                "unsafe",
            )
        total += os.stat(path, follow_symlinks=not is_link).st_size
        if number > MAX_FILES or total > MAX_BYTES:
            message = Message(
                "{name} is over the limit of {limit:,} files or {size_limit} MB.",
                name=candidate.name,
                limit=MAX_FILES,
                size_limit=MAX_BYTES >> 20,
            )
            raise SksError(message, "file")


def find_risks(candidate: Candidate) -> list[Problem]:
    """Scan every file, hidden ones too, for what needs consent. No setting disables this."""
    folder = os.path.dirname(candidate.path)
    findings: list[Problem] = []
    for path in list_files_to_copy(candidate):
        shown = f"{candidate.name}/{relative_posix_path(path, folder)}"
        if not is_kept_as_symlink(candidate, path):
            findings += scan.scan_file(path, shown)
        if is_skill_md(path) and os.path.isfile(path):
            findings += on_load_commands.find_commands_on_load(
                textfile.read(path, MAX_BYTES), shown
            )
    return findings


def read_for_review(candidate: Candidate, risks: list[Problem]) -> tuple[dict[str, str], bool]:
    """Read the main file and the files with risks, and say whether anything was left out."""
    flagged = (risk.path.removeprefix(f"{candidate.name}/") for risk in risks)
    names = dict.fromkeys([os.path.basename(candidate.path), *flagged])
    texts, is_cut = {}, len(names) > MAX_FILES_TO_REVIEW
    for name in islice(names, MAX_FILES_TO_REVIEW):
        with open(os.path.join(os.path.dirname(candidate.path), name), "rb") as file:
            texts[name] = textfile.decode(file.read(MAX_BYTES_TO_REVIEW))
            if file.read(1):
                texts[name], is_cut = f"{texts[name]}\n[…]", True
    return texts, is_cut


def points_outside(link: str, folder: str) -> bool:
    """Return whether a symlink leaves the folder, either now or after the folder is moved."""
    parent = os.path.dirname(relative_posix_path(link, folder))
    as_written = os.path.normpath(os.path.join(parent, read_symlink(link)))
    if os.path.isabs(as_written) or as_written.split(os.sep)[0] == "..":
        return True
    return not resolves_inside(link, folder)
