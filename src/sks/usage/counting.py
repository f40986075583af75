"""Brings the counts up to date with the agents' transcripts, or forgets them."""

import glob
import os
import re
import sys
from collections.abc import Iterator
from stat import S_ISDIR, S_ISREG
from typing import BinaryIO, NamedTuple, cast
from zlib import crc32

from sks import __version__
from sks.agents.settings import user_path
from sks.base import places, records
from sks.base.errors import SksError, explained
from sks.base.iterables import first_by
from sks.base.text import valid
from sks.library import Library, own_loads
from sks.library import counts as stored
from sks.library.counts import LATEST_TIME, Bookmark, Counts
from sks.library.uses import hashed
from sks.skills.skill import Skill
from sks.storage.plan import Consent, Plan, Question, carry_out
from sks.usage.tally import Tally
from sks.usage.transcripts import READERS
from sks.usage.transcripts.calls import Recogniser
from sks.usage.transcripts.reader import Reader

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BUFFER_BYTES = 1 << 16
_CHECKED_BYTES = 512


class _Transcript(NamedTuple):
    agent: str
    home: str
    path: str
    modified: int
    stamp: int


def update(library: Library, dry_run: bool = False) -> Counts:
    """Read what is new in the transcripts, and return the counts. Ctrl-C keeps what was read."""
    counts = stored.load()
    found = {valid(one.path): one for one in _transcripts()}
    skills = library.skills()
    new_names = {hashed(skill.path) for skill in skills}.difference(counts.searched_for)
    if counts.read_by != __version__ or new_names:
        counts.searched_for += sorted(new_names)
        counts.read_by, counts.transcripts = __version__, {}
    stamps = {path: bookmark.stamp for path, bookmark in counts.transcripts.items()}
    changed = {path: one for path, one in found.items() if stamps.get(path) != one.stamp}
    gone = stamps.keys() - found.keys()
    if not changed and not gone:
        return counts

    for path in gone:
        del counts.transcripts[path]
    try:
        _read_all(changed, counts, library, skills)
    finally:
        counts.loads = [loads for loads in counts.loads if loads.times]
        if not dry_run:
            _save(counts, library)
    return counts


def forget(plan: Plan, asks: bool) -> bool:
    """Delete the counts, and tell whether there were any."""
    paths = [places.usage_file(), *glob.glob(os.path.join(glob.escape(own_loads.folder()), "*"))]
    had_counts = any(map(plan.exists, paths))
    for path in paths:
        plan.delete(path)
    if had_counts and asks:
        plan.require_consent(Question("Loads in expired transcripts are lost for good. Go on?"))
    return had_counts


def _transcripts() -> Iterator[_Transcript]:
    for agent, reader in READERS.items():
        others = [home for pattern in reader.other_homes for home in glob.glob(user_path(pattern))]
        for home in first_by([user_path(reader.agent.home), *others], os.path.realpath).values():
            for path in sorted(_paths_in(home, reader)):
                try:
                    info = os.stat(path)
                except OSError:
                    continue  # the agent has just cleaned it up
                if S_ISREG(info.st_mode) or S_ISDIR(info.st_mode):
                    modified = min(max(int(info.st_mtime), 0), LATEST_TIME - 1)
                    stamp = crc32(b"%d %d %d" % (info.st_size, info.st_mtime_ns, info.st_mode))
                    yield _Transcript(agent, home, path, modified, stamp)


def _paths_in(home: str, reader: type[Reader]) -> Iterator[str]:
    """Yield the transcripts, and the folders that can't be listed, which count as unread ones."""
    errors: list[OSError] = []
    for top in (os.path.join(home, folder) for folder in reader.folders):
        for parent, _, names in os.walk(top, onerror=errors.append, followlinks=True):
            for path in (os.path.join(parent, name) for name in names):
                if re.fullmatch(reader.file_pattern, path[len(top) + 1 :].replace(os.sep, "/")):
                    yield path
    yield from (error.filename for error in errors if isinstance(error, PermissionError))


def _read_all(
    transcripts: dict[str, _Transcript], counts: Counts, library: Library, skills: list[Skill]
) -> None:
    tally = Tally(counts)
    recogniser = Recogniser(skills, (group.reference for group in counts.loads))
    for path in library.progress(list(transcripts), len(transcripts), "Reading transcripts"):
        old = counts.transcripts.get(path)
        counts.transcripts[path] = _read(transcripts[path], old, tally, recogniser)


def _read(
    transcript: _Transcript, old: Bookmark | None, tally: Tally, recogniser: Recogniser
) -> Bookmark:
    agent, home, path, modified, stamp = transcript
    reader = READERS[agent](path, home, modified, tally, recogniser)
    bookmark = Bookmark(agent=agent, modified=modified, stamp=stamp)
    try:
        with _open(path) as file:
            is_continued = old and old.checksum == _checksum_before(old.offset, file)
            bookmark.understood = reader.read_opening(file)
            bookmark.offset = reader.read_loads(file, old.offset if old and is_continued else 0)
            bookmark.checksum = _checksum_before(bookmark.offset, file)
    except (OSError, EOFError, zstd.ZstdError):
        bookmark.understood = False
        bookmark.stamp = 0  # so that it is tried again
    return bookmark


def _open(path: str) -> BinaryIO:
    """Open a transcript. Codex compresses its older ones."""
    if path.endswith(".zst"):
        return cast(BinaryIO, zstd.open(path))
    return open(path, "rb", _BUFFER_BYTES)


def _checksum_before(offset: int, file: BinaryIO) -> int:
    start = file.seek(max(offset - _CHECKED_BYTES, 0))
    return crc32(file.read(offset - start))


def _save(counts: Counts, library: Library) -> None:
    """Replace the file. What another run saved meanwhile is read again, as its bookmarks go too."""
    data = records.encoded(counts, indent=None)  # indenting would double the memory that it takes
    try:
        carry_out(Consent(), lambda plan: plan.write(places.usage_file(), data, mode=0o600))
    except (SksError, OSError) as error:
        library.notify(f"The counts can't be saved. {explained(error)}")
