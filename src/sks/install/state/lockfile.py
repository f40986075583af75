"""`skillscripts.lock`: the source, version and file hashes of each installed skill."""

from pydantic import field_validator

from sks.base import app_paths
from sks.base.hashing import FileHashes
from sks.base.stored_files import OsString, StoredFile, StoredObject
from sks.skills.header import edit
from sks.skills.tagging import merge_tags, read_tags

NAME = app_paths.LOCK_NAME

_MAX_NAME_BYTES = 200


class HeaderChanges(StoredObject):
    """The changes to tags and the disabled flag made through sks. Updates reapply them."""

    add_tags: list[str] = []
    remove_tags: list[str] = []
    disabled: bool | None = None
    hash: str = ""
    """The hash of the main file with these changes, and no other edits."""

    def apply(self, data: bytes, path: str) -> bytes:
        """Apply the changes to the content of a skill's main file."""
        tags = merge_tags(read_tags(data, path), self.add_tags, self.remove_tags)
        data = edit.set_tags(data, path, tags)
        return data if self.disabled is None else edit.set_disabled(data, path, self.disabled)


class LockEntry(StoredObject):
    source: OsString
    """A git URL without credentials, or a folder."""
    ref: OsString | None = None
    commit: OsString | None = None
    path: OsString
    """The path of the skill's main file within the source."""
    original_name: str | None = None
    """Its name in the source, if `--as` renamed it. The hashes are of the renamed copy."""
    hash: str
    files: FileHashes
    executable: list[OsString] | None = None
    """The files that are executable in the source, or None if not recorded."""
    agents: list[str] = []
    changes: HeaderChanges | None = None
    stands_in: OsString | None = None
    """For an imported skill, the agent's folder that it is in, relative to the project or home."""

    @property
    def main_file_name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def expected_hashes(self) -> FileHashes:
        """The file hashes after applying `changes`."""
        changed = {self.main_file_name: self.changes.hash} if self.changes else {}
        return self.files | changed


class SeenSkills(StoredObject):
    """The skills that a source has offered so far, whether installed or not."""

    source: OsString
    ref: OsString | None = None
    path: OsString = "."
    """The folder of the source that was added."""
    skills: list[str] = []

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.source, self.ref or "", self.path


class LinkedSkill(StoredObject):
    """How agents reach a skill, apart from the `agents` of an installed skill's entry."""

    symlinks: list[OsString] = []
    """Their paths, starting with `~` if they are in the home folder."""
    disabled: bool | None = None
    """What `sks disable` or `enable` last set. The header's flag could also be the author's."""


class LockFile(StoredFile):
    skills: dict[str, LockEntry] = {}
    """Keyed by the name of each skill's folder."""
    seen: list[SeenSkills] | None = None
    linked: dict[OsString, LinkedSkill] | None = None
    """Only in the user's lock file. Keyed by each skill's folder, written like a local source."""

    def get_seen_skills(self, entry: LockEntry) -> list[SeenSkills]:
        """Return the `seen` records of this entry's source."""
        origin = (entry.source, entry.ref)
        return [seen for seen in self.seen or [] if (seen.source, seen.ref) == origin]

    def with_seen_skills(self, records: list[SeenSkills]) -> "LockFile":
        """Return a copy with these records added, replacing any with the same identity."""
        by_identity = {seen.identity: seen for seen in [*(self.seen or []), *records]}
        ordered = [by_identity[identity] for identity in sorted(by_identity)]
        return self.model_copy(update={"seen": ordered}).without_unused_sources()

    def without_unused_sources(self) -> "LockFile":
        in_use = {(entry.source, entry.ref) for entry in self.skills.values()}
        kept = [seen for seen in self.seen or [] if (seen.source, seen.ref) in in_use]
        return self.model_copy(update={"seen": kept or None})

    @field_validator("skills")
    @classmethod
    def _validate_names(cls, skills: dict[str, LockEntry]) -> dict[str, LockEntry]:
        for name in skills:
            if not is_safe_file_name(name):
                raise ValueError(f"{name!r} is not a valid folder name")
        return skills


def is_safe_file_name(name: str) -> bool:
    """Return whether this is a valid, non-hidden file name on every platform."""
    if not name or not name.isprintable() or set(name) & set('/\\:*?"<>|'):
        return False
    if name.startswith((".", "-", " ")) or name.endswith((".", " ")):
        return False
    return len(name.encode()) <= _MAX_NAME_BYTES
