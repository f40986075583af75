"""Keeps each conversation as a JSON Lines file: a line that describes it, then its messages."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple, Self

from filelock import FileLock, Timeout

from sks.base import cache, files, places, textfile
from sks.base.errors import SksError
from sks.formats.values import text_at

VERSION = 1
_MAX_BYTES = 256 << 20

Message = dict[str, Any]
"""A message in the shape of OpenAI's chat API."""


class Author(NamedTuple):
    """Who wrote a reply."""

    address: str
    """A hash of the endpoint's address, which may hold a secret."""
    model: str

    def is_related_to(self, other: "Author") -> bool:
        return self.address == other.address or self.model == other.model


class Overview(NamedTuple):
    """One conversation, as the history lists it."""

    id: str
    started: str | None
    skill: str | None
    request: str | None


class Transcript:
    """The messages of one conversation, which are saved as they are added."""

    def __init__(self, path: str, about: dict[str, Any], messages: list[Message]) -> None:
        self.path = path
        self.id = os.path.basename(path).removesuffix(".jsonl")
        self.model: str | None = about.get("model")
        self.skill_path: str | None = about.get("skill")
        """The skill that was loaded last."""
        self.first_skill_path = self.skill_path
        """The skill that the conversation began with."""
        self.has_own_folder = about.get("own_folder") is True
        """Whether it began in a private working folder, and not in one of the user's."""
        self._about = about
        self.messages = messages
        self.interrupted: set[int] = set()
        """The positions in `messages` of the replies that were stopped or cut off."""
        self.origins: dict[int, Author] = {}
        """Who wrote each reply, by its position in `messages`, where that is known."""
        self._lock = FileLock(f"{path}.lock", mode=0o600)

    @property
    def overview(self) -> Overview:
        started, request = self._about.get("started"), self._about.get("request")
        return Overview(self.id, started, self.skill_path, request)

    @property
    def ends_interrupted(self) -> bool:
        return len(self.messages) - 1 in self.interrupted

    @classmethod
    def start(
        cls, request: str, model: str, skill_path: str | None, own_id: str | None = None
    ) -> Self:
        """Make a new transcript, and claim it. `own_id` is that of its private working folder."""
        now = datetime.now(UTC)
        name = f"{own_id or new_id()}.jsonl"
        about: dict[str, Any] = {
            "version": VERSION,
            "started": now.isoformat(timespec="seconds"),
            "model": model,
            "skill": skill_path,
            "request": request[:200],
        }
        if own_id:
            about["own_folder"] = True
        transcript = cls(os.path.join(files.private_folder("history"), name), about, [])
        transcript.claim()
        transcript._append(about)
        return transcript

    @classmethod
    def load(cls, path: str) -> Self:
        about, *rest = _records(path) or [{}]
        if about.get("version") != VERSION:
            raise SksError(f"{path} is damaged, or needs a newer sks.", "damaged_file")
        records = [record for record in rest if isinstance(record.get("message"), dict)]
        transcript = cls(path, about, [record["message"] for record in records])
        for position, record in enumerate(records):
            match record.get("origin"):
                case {"address": str(address), "model": str(model)}:
                    transcript.origins[position] = Author(address, model)
            if record.get("interrupted"):
                transcript.interrupted.add(position)
        for record in rest:
            transcript.skill_path = text_at(record, "skill") or transcript.skill_path
        return transcript

    def claim(self) -> None:
        """Keep others from adding to the file, as two conversations in it would garble both."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise SksError(f"The run {self.id} is going on in another sks.", "busy") from None

    def close(self) -> None:
        """Give up the claim."""
        if self._lock.is_locked:
            self._lock.release()
            with suppress(OSError):
                os.remove(self._lock.lock_file)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self._append({"message": message})

    def add_reply(self, message: Message, origin: Author, is_interrupted: bool = False) -> None:
        record = {"message": message, "origin": origin._asdict()}
        self.origins[len(self.messages)] = origin
        if is_interrupted:
            self.interrupted.add(len(self.messages))
        self.messages.append(message)
        self._append(record | {"interrupted": True} if is_interrupted else record)

    def add_skill(self, path: str) -> None:
        self.skill_path = path
        self._append({"skill": path})

    def add_result(self, call_id: str, content: str) -> None:
        self.add({"role": "tool", "tool_call_id": call_id, "content": content})

    def answer_open_calls(self) -> None:
        """Give a result to each call that has none, or an endpoint would refuse the messages."""
        waiting: dict[str, None] = {}
        for message in self.messages:
            for call in message.get("tool_calls") or []:
                waiting[call["id"]] = None
            waiting.pop(message.get("tool_call_id", ""), None)
        for call_id in waiting:
            self.add_result(call_id, "Error: the run was interrupted.")

    def _append(self, record: dict[str, Any]) -> None:
        with open(self.path, "a+b", opener=_open_privately) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a crash cut the last line short
                    file.write(b"\n")
            file.write(json.dumps(record).encode() + b"\n")


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


def path_of(conversation: str) -> str:
    return os.path.join(places.data_dir(), "history", f"{conversation}.jsonl")


def size_of(conversation: str) -> int:
    """Return the bytes in a conversation's transcript, which are 0 until it has begun."""
    path = path_of(conversation)
    return os.path.getsize(path) if os.path.exists(path) else 0


def listing() -> list[Overview]:
    """Return the conversations that can be read, the last used first."""
    overviews = []
    for path in _paths():
        with suppress(SksError):
            overviews.append(_overview_of(path, cache.stamp(path)))
    return overviews


@lru_cache(maxsize=10_000)
def _overview_of(path: str, stamp: int) -> Overview:
    """The chat lists the conversations after every call, and most are as they were."""
    return Transcript.load(path).overview


def find(reference: str) -> Transcript:
    """Return a conversation's transcript by its id, the start of its id, or `last`."""
    if reference == "last":
        found = _paths()[:1]
    else:
        found = [path for path in _paths() if os.path.basename(path).startswith(reference)]
    if len(found) != 1:
        message = f"{len(found)} runs match {reference!r}. `sks ask --history` lists them."
        raise SksError(message, "ambiguous_name" if found else "conversation_not_found")
    return Transcript.load(found[0])


def _paths() -> list[str]:
    """Return the transcripts' files, the last used first."""
    folder = os.path.join(places.data_dir(), "history")
    if not os.path.isdir(folder):
        return []
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".jsonl")]
    return sorted(paths, key=os.path.getmtime, reverse=True)


def _records(path: str) -> list[dict[str, Any]]:
    """Return the objects in a file. A line that a crash cut short is passed over."""
    values = []
    for line in textfile.read(path, _MAX_BYTES).split("\n"):
        with suppress(ValueError, RecursionError):
            values.append(json.loads(line))
    return [value for value in values if isinstance(value, dict)]


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
