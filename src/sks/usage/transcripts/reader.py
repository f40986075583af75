"""Streams one transcript. What its rows mean is left to a subclass for each agent."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, BinaryIO, ClassVar, Literal, NamedTuple

from sks.agents.agent import Agent
from sks.formats.values import text_at
from sks.library.counts import LATEST_TIME, Chooser, Conversation
from sks.library.uses import hashed, last_part
from sks.usage.tally import Load, Tally
from sks.usage.transcripts.calls import Recogniser, Request

MAX_ROW_BYTES = 8 << 20

Row = dict[str, Any]
Kind = Literal["reply", "other", "unknown"]


class Call(NamedTuple):
    """A tool call that asks for skills."""

    identity: object
    """What every repeat and copy of the call has, and no other call."""
    requests: list[Request]
    offset: int
    """Where its row starts."""


class Reader:
    agent: ClassVar[Agent]
    other_homes: ClassVar[tuple[str, ...]]
    """Globs for where people, or the agent itself, keep a second config folder."""
    folders: ClassVar[tuple[str, ...]]
    """The folders of a config folder that hold transcripts."""
    file_pattern: ClassVar[str]
    """A regular expression for a transcript's path below one of those."""

    def __init__(
        self, path: str, home: str, modified: int, tally: Tally, recogniser: Recogniser
    ) -> None:
        self.path = path
        self.home = home
        self.tally = tally
        self.recogniser = recogniser
        self.conversation = path
        """Its id. A subagent's transcript has that of its parent."""
        self.folder = ""
        self.waiting: dict[str, Call] = {}
        """The calls of which a later row may say more, by their ids."""
        self.offset = 0
        self.time = modified
        """These two are of the row in hand."""
        self._first_reply: object = None
        """What tells the transcript from others, though not from a fork of it."""

    def introduce(self, row: Row) -> Kind:
        """Learn the conversation's id and folder from one of its first rows, and tell its kind."""
        raise NotImplementedError

    def id_of(self, reply: Row) -> str:
        return text_at(reply, "uuid") or text_at(reply, "id")

    def may_matter(self, line: bytes) -> bool:
        """Tell whether a row is worth parsing. Most are not, and parsing is what takes the time."""
        raise NotImplementedError

    def take(self, row: Row) -> None:
        """Count the loads that a row shows."""
        raise NotImplementedError

    def read_opening(self, file: BinaryIO) -> bool:
        """Read up to the model's first reply, and tell whether the format is understood.

        A conversation may have no reply. Then most of its rows must be of a known kind.
        """
        known = unknown = 0
        for row in self._rows(file, 0, lambda line: not line.isspace()):
            kind = self.introduce(row)
            if not self.folder.isprintable():
                self.folder = ""
            if kind == "reply":
                self._first_reply = self.id_of(row) or self.conversation
                started = Conversation(
                    agent=self.agent.name, started=self.time, folder=self.folder, home=self.home
                )
                self.tally.add_conversation((self.agent.name, self.conversation), started)
                return True
            known += kind == "other"
            unknown += kind == "unknown"
        return not unknown or known > unknown

    def read_loads(self, file: BinaryIO, start: int) -> int:
        """Count the loads from an offset on, and return where the next run is to go on."""
        for row in self._rows(file, start, self.may_matter):
            self.take(row)
        return min([self.offset, *(call.offset for call in self.waiting.values())])

    def note_mentions(self, *call: object) -> None:
        """Note the skills that the arguments and the working folder of any tool call mention."""
        for name in self.recogniser.mentions.find(" ".join(_strings_in(list(call)))):
            self.tally.add_mention(name, self.time)

    def expect(self, call_id: str, identity: object, requests: list[Request]) -> None:
        """Note a call whose result will be in a later row."""
        if requests:
            self.waiting[call_id] = Call(identity, requests, self.offset)

    def add_loads(
        self, identity: object, requests: list[Request], failure: str | None = None
    ) -> None:
        """Count what the model's call asked for. `failure` is its output, if it did not succeed.

        The parts of a skill that a conversation reads are one load, with the whole if that follows.
        """
        for request in requests:
            if failure is not None and not request.is_met_despite(failure):
                continue
            load = self.load_of(request.reference, "model", request.folder)
            of_parts = (self._first_reply, last_part(request.reference))
            if (unknown := hashed(request.reference)) != request.reference:
                self.tally.drop((identity, unknown))  # it was stored so before its name was known
                self.tally.drop((self._first_reply, unknown))
            if request.kind == "own tool":
                self.tally.add(identity, load, self.time)
            elif request.kind == "part":
                self.tally.add(of_parts, load, self.time)
            else:
                self.tally.drop(of_parts)
                self.tally.add((identity, request.reference), load, self.time)

    def load_of(self, reference: str, chosen_by: Chooser, folder: str = "") -> Load:
        is_known = os.path.isabs(folder) and folder.isprintable()
        return Load(self.agent.name, chosen_by, reference, folder if is_known else self.folder)

    def folder_at(self, path: str) -> str:
        """Return the folder in which a command runs. The path may start at the conversation's."""
        return os.path.join(self.folder, path)

    def _rows(self, file: BinaryIO, start: int, wanted: Callable[[bytes], bool]) -> Iterator[Row]:
        """Yield the wanted rows, and an empty one for a whole line that is no JSON object.

        The offset ends before a last line that has no line end, since it may be half written.
        """
        self.offset = file.seek(start)
        while line := file.readline(MAX_ROW_BYTES):
            is_whole = line.endswith(b"\n") or len(line) == MAX_ROW_BYTES
            if wanted(line):
                row = parsed(line)
                self.note_time(row)
                if row or is_whole or not line.startswith(b"{"):
                    yield row
            if not is_whole:
                return
            self.offset += len(line)

    def note_time(self, row: Row) -> None:
        with suppress(ValueError, OverflowError, OSError):
            time = datetime.fromisoformat(text_at(row, "timestamp")).timestamp()
            if 0 < time < LATEST_TIME:
                self.time = int(time)


def parsed(text: str | bytes) -> Row:
    """Return a JSON object, or an empty one for anything else."""
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def _strings_in(values: list[Any]) -> Iterator[str]:
    while values:
        value = values.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value


def texts_in(content: Any) -> list[str]:
    """Return the texts of a message, which is one text or a list of parts."""
    if isinstance(content, list):
        return [text_at(part, "text") for part in content]
    return [content] if isinstance(content, str) else []
