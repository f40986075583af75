"""Copies of a skill that differ, and the user's choice between them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sks.base import hashing
from sks.base.errors import UsageError
from sks.base.hashing import FileHashes
from sks.base.message import Message
from sks.base.paths import expand_typed_path
from sks.install import text_diff
from sks.install.skill_files import is_env_file
from sks.install.text_diff import SkillVersion
from sks.skills.skill import is_skill_md
from sks.tidy.survey import Copy


class Conflict(NamedTuple):
    """A skill whose copies differ."""

    name: str
    versions: list[list[Copy]]

    @property
    def fingerprint(self) -> list[tuple[str, FileHashes]]:
        """Changes if any copy does, which cancels the user's choice."""
        return [(copy.folder, copy.hashes) for copies in self.versions for copy in copies]

    def diff(self, number: int) -> list[str]:
        """Return a diff from the first version to another. `.env` files are only named."""
        first, other = self.versions[0][0], self.versions[number][0]
        old, new = (_without_env_files(copy.as_version()) for copy in (first, other))
        lines = text_diff.diff_versions(self.name, old, new)
        for name in hashing.diff_hashes(first.hashes, other.hashes):
            modes = {copy.hashes.get(name, "").startswith("executable") for copy in (first, other)}
            if is_env_file(name):
                lines.append(f"{self.name}/{name} differs, and is not shown.")
            elif len(modes) > 1 and name in first.hashes.keys() & other.hashes.keys():
                lines.append(f"{self.name}/{name} is executable in only one of them.")
        return lines

    def record(self) -> dict[str, object]:
        return {
            "name": self.name,
            "versions": [[copy.folder for copy in same] for same in self.versions],
        }


class Choice(NamedTuple):
    conflict: Conflict
    version: int


def choose_by_paths(conflicts: list[Conflict], paths: Sequence[str]) -> list[Choice]:
    """Convert the paths given to `--keep` to choices."""
    by_folder = {
        os.path.realpath(copy.folder): Choice(conflict, number)
        for conflict in conflicts
        for number, copies in enumerate(conflict.versions)
        for copy in copies
    }
    choices: dict[str, Choice] = {}
    for path in paths:
        real = os.path.realpath(expand_typed_path(path))
        choice = by_folder.get(os.path.dirname(real) if is_skill_md(real) else real)
        if choice is None:
            raise UsageError(Message("{path} is not one of several copies that differ.", path=path))
        if choices.setdefault(choice.conflict.name, choice) != choice:
            raise UsageError(
                Message("--keep names two versions of {name}.", name=choice.conflict.name)
            )
    return list(choices.values())


def _without_env_files(version: SkillVersion) -> SkillVersion:
    hashes = {name: digest for name, digest in version.hashes.items() if not is_env_file(name)}
    return version._replace(hashes=hashes)
