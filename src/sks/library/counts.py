"""`usage.json`: the loads that `sks usage` found in the agents' transcripts.

It names a skill as the agent did, since one file serves every project. `uses.py` tells which skill
of a library that is. It holds no text of any prompt or reply.
"""

from typing import Annotated, Literal

from pydantic import Field

from sks.base import places, records
from sks.base.records import Record, SystemText, Versioned

LATEST_TIME = 1 << 33
Time = Annotated[int, Field(ge=0, lt=LATEST_TIME)]
"""Seconds since the epoch."""
Chooser = Literal["model", "user"]


class LoadGroup(Record):
    """The loads that differ in nothing but their time."""

    agent: str
    chosen_by: Chooser
    reference: SystemText
    """The skill's name, its id, or an absolute path."""
    folder: SystemText = ""
    """Where the conversation was held, if that is known."""
    times: dict[str, Time] = {}
    """By a hash of each load's id, which a copy of the conversation has too."""


class Conversation(Record):
    agent: str
    started: Time
    folder: SystemText = ""
    home: SystemText = ""
    """The agent's config folder. It is empty if sks 2.4 read it, which recorded no mentions."""


class Bookmark(Record):
    """How a transcript was when it was last read, and where to go on."""

    agent: str
    modified: Time
    stamp: int
    offset: Annotated[int, Field(ge=0)] = 0
    checksum: int = 0
    """Of the bytes just before the offset. It shows whether the file was written anew."""
    understood: bool = True


class Counts(Versioned):
    loads: list[LoadGroup] = []
    conversations: dict[str, Conversation] = {}
    """Those in which a model replied, by a hash of their id."""
    mentions: dict[str, Time] = {}
    """When a tool call last mentioned a skill's file or folder, by a hash of the folder's name."""
    searched_for: list[str] = []
    """The hashes of the names that were looked for. A new one has all transcripts read again."""
    transcripts: dict[str, Bookmark] = {}
    """Those that still exist, by path."""
    read_by: str = ""
    """The release that set the bookmarks. Another may understand more, so it reads all again."""


def load() -> Counts:
    return records.load(places.usage_file(), Counts)
