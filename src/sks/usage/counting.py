"""Brings the counts up to date with the agents' transcripts, or forgets them."""

import glob
import os
from collections.abc import Iterator
from stat import S_ISREG
from typing import BinaryIO, NamedTuple
from zlib import crc32

from sks import __version__
from sks.agents.settings import user_path
from sks.base import places, records
from sks.base.errors import SksError, explained
from sks.base.text import valid
from sks.library import Library
from sks.library import counts as stored
from sks.library.counts import LATEST_TIME, Bookmark, Counts
from sks.storage.plan import Consent, Plan, Question, carry_out
from sks.usage.tally import Tally
from sks.usage.transcripts import READERS
from sks.usage.transcripts.calls import Recogniser

_BUFFER_BYTES = 1 << 16
_CHECKED_BYTES = 512


class _Transcript(NamedTuple):
    agent: str
    path: str
    modified: int
    stamp: int


def update(library: Library, dry_run: bool = False) -> Counts:
    """Read what is new in the transcripts, and return the counts. Ctrl-C keeps what was read."""
    counts = stored.load()
    found = {valid(one.path): one for one in _transcripts()}
    if counts.read_by != __version__:
        counts.read_by, counts.transcripts = __version__, {}
    stamps = {path: bookmark.stamp for path, bookmark in counts.transcripts.items()}
    changed = {path: one for path, one in found.items() if stamps.get(path) != one.stamp}
    gone = stamps.keys() - found.keys()
    if not changed and not gone:
        return counts

    for path in gone:
        del counts.transcripts[path]
    try:
        _read_all(changed, counts, library)
    finally:
        counts.loads = [loads for loads in counts.loads if loads.times]
        if not dry_run:
            _save(counts, library)
    return counts


def forget(plan: Plan, asks: bool) -> bool:
    """Delete the counts, and tell whether there were any."""
    had_counts = plan.exists(places.usage_file())
    plan.delete(places.usage_file())
    if had_counts and asks:
        plan.require_consent(Question("Loads in expired transcripts are lost for good. Go on?"))
    return had_counts


def _transcripts() -> Iterator[_Transcript]:
    for agent, reader in READERS.items():
        home = glob.escape(user_path(reader.agent.home))
        patterns = [os.path.join(home, pattern) for pattern in reader.patterns]
        for path in sorted(path for one in patterns for path in glob.glob(one, recursive=True)):
            try:
                info = os.stat(path)
            except OSError:
                continue  # the agent has just cleaned it up
            if S_ISREG(info.st_mode):
                modified = min(max(int(info.st_mtime), 0), LATEST_TIME - 1)
                stamp = crc32(b"%d %d %d" % (info.st_size, info.st_mtime_ns, info.st_mode))
                yield _Transcript(agent, path, modified, stamp)


def _read_all(transcripts: dict[str, _Transcript], counts: Counts, library: Library) -> None:
    tally = Tally(counts)
    recogniser = Recogniser(library.skills())
    for path in library.progress(list(transcripts), len(transcripts), "Reading transcripts"):
        old = counts.transcripts.get(path)
        counts.transcripts[path] = _read(transcripts[path], old, tally, recogniser)


def _read(
    transcript: _Transcript, old: Bookmark | None, tally: Tally, recogniser: Recogniser
) -> Bookmark:
    agent, path, modified, stamp = transcript
    reader = READERS[agent](path, modified, tally, recogniser)
    bookmark = Bookmark(agent=agent, modified=modified, stamp=stamp)
    try:
        with open(path, "rb", _BUFFER_BYTES) as file:
            is_continued = old and old.checksum == _checksum_before(old.offset, file)
            bookmark.understood = reader.read_opening(file)
            bookmark.offset = reader.read_loads(file, old.offset if old and is_continued else 0)
            bookmark.checksum = _checksum_before(bookmark.offset, file)
    except OSError:
        bookmark.understood = False
        bookmark.stamp = 0  # so that it is tried again
    return bookmark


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
