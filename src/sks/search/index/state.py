"""What an index remembers of the files that it describes.

Both classes are stored as the dict of their attributes.
"""

from __future__ import annotations

import time

from sks.base import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    ProblemRow = tuple[Any, ...]
    SegmentEntry = dict[str, Any]


class IndexState:
    """The little that every query needs to know of an index."""

    def __init__(
        self,
        *,
        key: list[object],
        own_writes: list[int],
        checked_at: float,
        watched: dict[str, int],
        watches_all: bool,
        untrusted: list[str],
        not_installed: int,
        files_scanned: int,
        files_read: int,
        skill_count: int,
        generation: str,
        shards: dict[int, list[SegmentEntry]],
        fingerprints: dict[str, tuple[int, int]],
    ) -> None:
        self.key = key
        self.own_writes = own_writes
        """What `cache.last_write` said when the files were last looked at."""
        self.checked_at = checked_at
        self.watched = watched
        """The stamps that every query compares with the disk."""
        self.watches_all = watches_all
        self.untrusted = untrusted
        """What the project names outside itself, and was therefore left out."""
        self.not_installed = not_installed
        """How many of the skills in the project's lock have no folder."""
        self.files_scanned = files_scanned
        self.files_read = files_read
        """How many files the last refresh had to read, because they had changed."""
        self.skill_count = skill_count
        self.generation = generation
        """The name of the folder that holds the index's files."""
        self.shards = shards
        """tantivy's entries for the segments of each shard."""
        self.fingerprints = fingerprints
        """The size and time of each of the index's own files."""

    @classmethod
    def load(cls, index_folder: str) -> IndexState:
        return cls(**cache.load(f"{index_folder}/state"))

    def save(self, index_folder: str) -> None:
        cache.save(f"{index_folder}/state", vars(self))

    @property
    def size_in_bytes(self) -> int:
        return sum(size for size, _ in self.fingerprints.values())

    @property
    def age_in_seconds(self) -> float:
        return time.time() - self.checked_at


class Manifest:
    """All that the last scan saw. It is large, so it is loaded only when it is needed."""

    def __init__(
        self,
        *,
        stamps: dict[str, int],
        file_stamps: dict[str, int],
        aliases: list[tuple[str, str]],
        untrusted: dict[str, str],
        flaws: dict[str, list[ProblemRow]],
        problems: list[ProblemRow],
    ) -> None:
        self.stamps = stamps
        """The stamp of every file and folder whose change could change the index."""
        self.file_stamps = file_stamps
        """The stamps of the files that were read."""
        self.aliases = aliases
        """Each second path to a file or folder, and the path by which it is known."""
        self.untrusted = untrusted
        """Each root or link that was skipped, and the place outside the project that it names."""
        self.flaws = flaws
        """The problems of single files, by path, which hold as long as the file is unchanged."""
        self.problems = problems
