"""The base class that streams one transcript.

Each agent has a subclass that interprets its rows.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, BinaryIO, ClassVar, Literal, NamedTuple

from sks.agents.agent import Agent
from sks.formats.values import text_at
from sks.usage.attribution import hash_reference, normalize_reference
from sks.usage.counts import MAX_TIMESTAMP, Chooser, ConversationInfo
from sks.usage.tally import Load, Tally
from sks.usage.transcripts.calls import LoadRecognizer, LoadRequest

MAX_ROW_BYTES = 8 << 20

Row = dict[str, Any]
Kind = Literal["reply", "other", "unknown"]


class PendingCall(NamedTuple):
    """A tool call that requests skills, and whose result has not been read yet."""

    identity: object
    """The same for every repeat and copy of this call, and for no other."""
    requests: list[LoadRequest]
    offset: int
    """The offset of its row."""


class TranscriptReader:
    agent: ClassVar[Agent]
    other_homes: ClassVar[tuple[str, ...]]
    """Globs for other places where the agent's config folder is commonly kept."""
    folders: ClassVar[tuple[str, ...]]
    """The subfolders of a config folder that contain transcripts."""
    file_pattern: ClassVar[str]
    """A regular expression for a transcript's path below one of those."""

    def __init__(
        self, path: str, home: str, modified: int, tally: Tally, recognizer: LoadRecognizer
    ) -> None:
        self.path = path
        self.home = home
        self.tally = tally
        self.recognizer = recognizer
        self.conversation = path
        """Its id. A subagent's transcript has its parent's."""
        self.folder = ""
        self.pending_calls: dict[str, PendingCall] = {}
        """The calls that a later row may complete, by id."""
        self.offset = 0
        self.time = modified
        """The offset and time of the current row."""
        self._first_reply: object = None
        """Identifies the transcript. A fork has the same value."""

    def read_header_row(self, row: Row) -> Kind:
        """Take the conversation's id and folder from an early row, and classify the row."""
        raise NotImplementedError

    def get_reply_id(self, reply: Row) -> str:
        return text_at(reply, "uuid") or text_at(reply, "id")

    def is_relevant(self, line: bytes) -> bool:
        """A cheap test on the raw line, since parsing every row would be slow."""
        raise NotImplementedError

    def count_loads_in_row(self, row: Row) -> None:
        """Count the loads in a row."""
        raise NotImplementedError

    def read_header(self, file: BinaryIO) -> bool:
        """Read up to the model's first reply, and return whether the format is recognized.

        Without a reply, most rows must be of a known kind.
        """
        known = unknown = 0
        for row in self._read_rows(file, 0, lambda line: not line.isspace()):
            kind = self.read_header_row(row)
            if not self.folder.isprintable():
                self.folder = ""
            if kind == "reply":
                self._first_reply = self.get_reply_id(row) or self.conversation
                started = ConversationInfo(
                    agent=self.agent.name, started=self.time, folder=self.folder, home=self.home
                )
                self.tally.add_conversation((self.agent.name, self.conversation), started)
                return True
            known += kind == "other"
            unknown += kind == "unknown"
        return not unknown or known > unknown

    def read_loads(self, file: BinaryIO, start: int) -> int:
        """Count the loads from an offset, and return the offset for the next run."""
        for row in self._read_rows(file, start, self.is_relevant):
            self.count_loads_in_row(row)
        return min([self.offset, *(call.offset for call in self.pending_calls.values())])

    def record_mentions(self, *call: object) -> None:
        """Record the skills mentioned in any tool call's arguments or working folder."""
        for name in self.recognizer.mentions.find(" ".join(_iter_nested_strings(list(call)))):
            self.tally.add_mention(name, self.time)

    def expect_result(self, call_id: str, identity: object, requests: list[LoadRequest]) -> None:
        """Remember a call whose result is in a later row."""
        if requests:
            self.pending_calls[call_id] = PendingCall(identity, requests, self.offset)

    def add_loads(
        self, identity: object, requests: list[LoadRequest], failure: str | None = None
    ) -> None:
        """Count a call's requests. `failure` is its output, if it failed.

        Reading parts of a skill counts as one load per conversation, merged with a later full read.
        """
        for request in requests:
            if failure is not None and not request.succeeded_despite_error(failure):
                continue
            load = self.make_load(request.reference, "model", request.folder)
            parts_identity = (self._first_reply, normalize_reference(request.reference))
            if (unknown := hash_reference(request.reference)) != request.reference:
                # It was stored as a hash while its name was unknown.
                self.tally.drop((identity, unknown))
                self.tally.drop((self._first_reply, unknown))
            if request.kind == "own tool":
                self.tally.add(identity, load, self.time)
            elif request.kind == "part":
                self.tally.add(parts_identity, load, self.time)
            else:
                self.tally.drop(parts_identity)
                self.tally.add((identity, request.reference), load, self.time)

    def make_load(self, reference: str, chosen_by: Chooser, folder: str = "") -> Load:
        is_known = os.path.isabs(folder) and folder.isprintable()
        return Load(self.agent.name, chosen_by, reference, folder if is_known else self.folder)

    def resolve_folder(self, path: str) -> str:
        """Resolve a command's working folder against the conversation's."""
        return os.path.join(self.folder, path)

    def _read_rows(
        self, file: BinaryIO, start: int, wanted: Callable[[bytes], bool]
    ) -> Iterator[Row]:
        """Yield the wanted rows, with an empty one for a complete line that is not a JSON object.

        The offset stops before a last line without a newline, since it may be partly written.
        """
        self.offset = file.seek(start)
        while line := file.readline(MAX_ROW_BYTES):
            is_whole = line.endswith(b"\n") or len(line) == MAX_ROW_BYTES
            if wanted(line):
                row = parse_object(line)
                self.update_time(row)
                if row or is_whole or not line.startswith(b"{"):
                    yield row
            if not is_whole:
                return
            self.offset += len(line)

    def update_time(self, row: Row) -> None:
        with suppress(ValueError, OverflowError, OSError):
            time = datetime.fromisoformat(text_at(row, "timestamp")).timestamp()
            if 0 < time < MAX_TIMESTAMP:
                self.time = int(time)


def parse_object(text: str | bytes) -> Row:
    """Parse a JSON object. Anything else gives an empty one."""
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def _iter_nested_strings(values: list[Any]) -> Iterator[str]:
    while values:
        value = values.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value


def get_message_texts(content: Any) -> list[str]:
    """Return a message's texts. Its content is a string or a list of parts."""
    if isinstance(content, list):
        return [text_at(part, "text") for part in content]
    return [content] if isinstance(content, str) else []
