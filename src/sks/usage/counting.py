"""Updates the stored counts from the agents' transcripts, or deletes them."""

import glob
import os
import re
import sys
import time
from collections.abc import Iterator
from stat import S_ISDIR, S_ISREG
from typing import BinaryIO, NamedTuple, cast
from zlib import crc32

from sks import __version__
from sks.agents.settings import expand_user_path
from sks.base import app_paths, cache, stored_files
from sks.base.errors import SksError, as_sks_error
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.text import replace_surrogates
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.library import Library
from sks.skills.skill import Skill
from sks.usage import counts as stored
from sks.usage import loads_via_sks
from sks.usage.attribution import hash_reference
from sks.usage.counts import MAX_TIMESTAMP, Bookmark, UsageFile
from sks.usage.tally import Tally
from sks.usage.transcripts import READERS
from sks.usage.transcripts.calls import LoadRecognizer
from sks.usage.transcripts.reader import TranscriptReader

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


def update_counts(library: Library, dry_run: bool = False) -> UsageFile:
    """Read the new parts of the transcripts, and return the counts. Ctrl-C keeps the progress."""
    counts = stored.load()
    found = {replace_surrogates(transcript.path): transcript for transcript in _find_transcripts()}
    skills = library.skills()
    new_names = {hash_reference(skill.path) for skill in skills}.difference(counts.searched_for)
    if counts.read_by != __version__ or new_names:
        counts.searched_for += sorted(new_names)
        counts.read_by, counts.transcripts = __version__, {}
    stamps = {path: bookmark.stamp for path, bookmark in counts.transcripts.items()}
    changed = {
        path: transcript
        for path, transcript in found.items()
        if stamps.get(path) != transcript.stamp
    }
    gone = stamps.keys() - found.keys()
    if not changed and not gone:
        if not dry_run:
            cache.try_save("usage", "unchanged_at", time.time())
        return counts

    for path in gone:
        del counts.transcripts[path]
    try:
        _read_all_transcripts(changed, counts, library, skills)
    finally:
        counts.loads = [loads for loads in counts.loads if loads.times]
        if not dry_run:
            _save_counts(counts, library)
    return counts


def find_last_read_time() -> float | None:
    """Return when the counts were last brought up to date, or None if there are none."""
    try:
        saved_at = os.path.getmtime(app_paths.usage_file())
    except OSError:
        return None
    return max([saved_at, *cache.load_candidates("usage", "unchanged_at")])


def delete_counts(plan: Plan, asks: bool) -> bool:
    """Delete the counts, and return whether there were any."""
    paths = [
        app_paths.usage_file(),
        *glob.glob(os.path.join(glob.escape(loads_via_sks.loads_dir()), "*")),
    ]
    had_counts = any(map(plan.exists, paths))
    for path in paths:
        plan.delete(path)
    if had_counts and asks:
        plan.require_consent(
            Question(
                "Delete the counts? Loads in transcripts that have expired can't be counted again."
            )
        )
    return had_counts


def _find_transcripts() -> Iterator[_Transcript]:
    for agent, reader in READERS.items():
        others = [
            home for pattern in reader.other_homes for home in glob.glob(expand_user_path(pattern))
        ]
        for home in first_by_key(
            [expand_user_path(reader.agent.home), *others], os.path.realpath
        ).values():
            for path in sorted(_walk_transcript_paths(home, reader)):
                try:
                    info = os.stat(path)
                except OSError:
                    continue  # the agent has just deleted it
                if S_ISREG(info.st_mode) or S_ISDIR(info.st_mode):
                    modified = min(max(int(info.st_mtime), 0), MAX_TIMESTAMP - 1)
                    stamp = crc32(b"%d %d %d" % (info.st_size, info.st_mtime_ns, info.st_mode))
                    yield _Transcript(agent, home, path, modified, stamp)


def _walk_transcript_paths(home: str, reader: type[TranscriptReader]) -> Iterator[str]:
    """Yield the transcripts, and the unreadable folders, which count as unread transcripts."""
    errors: list[OSError] = []
    for top in (os.path.join(home, folder) for folder in reader.folders):
        for parent, _, names in os.walk(top, onerror=errors.append, followlinks=True):
            for path in (os.path.join(parent, name) for name in names):
                if re.fullmatch(reader.file_pattern, path[len(top) + 1 :].replace(os.sep, "/")):
                    yield path
    yield from (error.filename for error in errors if isinstance(error, PermissionError))


def _read_all_transcripts(
    transcripts: dict[str, _Transcript], counts: UsageFile, library: Library, skills: list[Skill]
) -> None:
    tally = Tally(counts)
    recognizer = LoadRecognizer(skills, (group.reference for group in counts.loads))
    for path in library.progress(list(transcripts), len(transcripts), "Reading transcripts"):
        old = counts.transcripts.get(path)
        counts.transcripts[path] = _read_transcript(transcripts[path], old, tally, recognizer)


def _read_transcript(
    transcript: _Transcript, old: Bookmark | None, tally: Tally, recognizer: LoadRecognizer
) -> Bookmark:
    agent, home, path, modified, stamp = transcript
    reader = READERS[agent](path, home, modified, tally, recognizer)
    bookmark = Bookmark(agent=agent, modified=modified, stamp=stamp)
    try:
        with _open_transcript(path) as file:
            is_continued = old and old.checksum == _checksum_bytes_before(old.offset, file)
            bookmark.understood = reader.read_header(file)
            bookmark.offset = reader.read_loads(file, old.offset if old and is_continued else 0)
            bookmark.checksum = _checksum_bytes_before(bookmark.offset, file)
    except (OSError, EOFError, zstd.ZstdError):
        bookmark.understood = False
        bookmark.stamp = 0  # so that it is tried again
    return bookmark


def _open_transcript(path: str) -> BinaryIO:
    """Open a transcript. Codex compresses its older ones."""
    if path.endswith(".zst"):
        return cast(BinaryIO, zstd.open(path))
    return open(path, "rb", _BUFFER_BYTES)


def _checksum_bytes_before(offset: int, file: BinaryIO) -> int:
    start = file.seek(max(offset - _CHECKED_BYTES, 0))
    return crc32(file.read(offset - start))


def _save_counts(counts: UsageFile, library: Library) -> None:
    """Overwrite the file.

    A concurrent run's progress is lost with its bookmarks, and so is reread.
    """
    data = stored_files.encode(counts, indent=None)  # indenting would double the memory use
    try:
        execute(Consent(), lambda plan: plan.write(app_paths.usage_file(), data, mode=0o600))
    except (SksError, OSError) as error:
        library.notify(Message("The counts can't be saved. {error}", error=as_sks_error(error)))
