"""`usage.json`: the skill loads that `sks usage` found in agents' transcripts.

One file serves every project, so skills are named as the agent named them, and `attribution.py`
matches them to a library. It contains no text from prompts or replies.
"""

from typing import Annotated, Literal

from pydantic import Field

from sks.base import app_paths, stored_files
from sks.base.stored_files import OsString, StoredFile, StoredObject

MAX_TIMESTAMP = 1 << 33
Timestamp = Annotated[int, Field(ge=0, lt=MAX_TIMESTAMP)]
"""Seconds since the epoch."""
Chooser = Literal["model", "user"]


class LoadGroup(StoredObject):
    """Loads that are identical except for their time."""

    agent: str
    chosen_by: Chooser
    reference: OsString
    """The skill's name, its id, or an absolute path."""
    folder: OsString = ""
    """The conversation's working folder, if known."""
    times: dict[str, Timestamp] = {}
    """Keyed by a hash of the load's id, so a forked conversation doesn't count it twice."""


class ConversationInfo(StoredObject):
    agent: str
    started: Timestamp
    folder: OsString = ""
    home: OsString = ""
    """The agent's config folder. Empty if read by sks 2.4, which recorded no mentions."""


class Bookmark(StoredObject):
    """A transcript's state when it was last read, and the offset to continue from."""

    agent: str
    modified: Timestamp
    stamp: int
    offset: Annotated[int, Field(ge=0)] = 0
    checksum: int = 0
    """A checksum of the bytes just before the offset, to detect a rewritten file."""
    understood: bool = True


class UsageFile(StoredFile):
    loads: list[LoadGroup] = []
    conversations: dict[str, ConversationInfo] = {}
    """The conversations in which a model replied, by a hash of their id."""
    mentions: dict[str, Timestamp] = {}
    """When a tool call last mentioned a skill's file or folder, by a hash of the folder's name."""
    searched_for: list[str] = []
    """Hashes of the names searched for so far. A new name rereads all transcripts."""
    transcripts: dict[str, Bookmark] = {}
    """The transcripts that still exist, by path."""
    read_by: str = ""
    """The sks version that read them. Another version rereads all, as it may parse more."""


def load() -> UsageFile:
    return stored_files.load(app_paths.usage_file(), UsageFile)
