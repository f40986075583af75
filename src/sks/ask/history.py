"""Stores each conversation as a JSON Lines file: a metadata line, followed by its messages."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple, Self

from filelock import FileLock, Timeout

from sks.ask.events import INTERRUPTED
from sks.base import app_paths, cache, files, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.llm.reply import ChatMessage, ModelOrigin

VERSION = 1
_MAX_BYTES = 256 << 20


class ConversationSummary(NamedTuple):
    id: str
    started: str | None
    skill: str | None
    request: str | None


class Transcript:
    """The messages of one conversation, which are saved as they are added."""

    def __init__(self, path: str, metadata: dict[str, Any], messages: list[ChatMessage]) -> None:
        self.path = path
        self.id = os.path.basename(path).removesuffix(".jsonl")
        self.model: str | None = metadata.get("model")
        self.skill_path: str | None = metadata.get("skill")
        """The skill that was loaded last."""
        self.first_skill_path = self.skill_path
        """The skill that the conversation began with."""
        self.has_own_folder = metadata.get("own_folder") is True
        """Whether it began in a private working folder."""
        self._metadata = metadata
        self.messages = messages
        self.interrupted: set[int] = set()
        """The indexes in `messages` of the replies that were stopped or cut off."""
        self.origins: dict[int, ModelOrigin] = {}
        """The origin of each reply, by its index in `messages`, where known."""
        self.rejected: set[int] = set()
        """The lengths that `messages` had whenever the endpoint rejected them."""
        self.folders: dict[tuple[int, str], str] = {}
        """Where commands started, by the index of the reply and the id of the call."""
        self._last_reply = 0
        self._lock = FileLock(f"{path}.lock", mode=0o600)

    @property
    def summary(self) -> ConversationSummary:
        started, request = self._metadata.get("started"), self._metadata.get("request")
        return ConversationSummary(self.id, started, self.skill_path, request)

    @property
    def ends_interrupted(self) -> bool:
        return len(self.messages) - 1 in self.interrupted

    @classmethod
    def start(
        cls, request: str, model: str, skill_path: str | None, workspace_id: str | None = None
    ) -> Self:
        """Create and lock a new transcript. `workspace_id` is its private folder's id, if any."""
        now = datetime.now(UTC)
        name = f"{workspace_id or make_conversation_id()}.jsonl"
        metadata: dict[str, Any] = {
            "version": VERSION,
            "started": now.isoformat(timespec="seconds"),
            "model": model,
            "skill": skill_path,
            "request": request[:200],
        }
        if workspace_id:
            metadata["own_folder"] = True
        transcript = cls(os.path.join(files.make_data_folder("history"), name), metadata, [])
        transcript.acquire_lock()
        transcript._append_line(metadata)
        return transcript

    @classmethod
    def load(cls, path: str) -> Self:
        metadata, *rest = _read_records(path) or [{}]
        if metadata.get("version") != VERSION:
            raise SksError(
                Message("{path} is damaged, or needs a newer sks.", path=path), "damaged_file"
            )
        transcript = cls(path, metadata, [])
        for record in rest:
            transcript._apply(record)
        return transcript

    def acquire_lock(self) -> None:
        """Lock the file, since two writers would interleave their messages."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise SksError(
                Message("The conversation {id} is in use by another sks process.", id=self.id),
                "busy",
            ) from None

    def close(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            with suppress(OSError):
                os.remove(self._lock.lock_file)

    def add(self, message: ChatMessage) -> None:
        self._append({"message": message})

    def add_reply(
        self, message: ChatMessage, origin: ModelOrigin, is_interrupted: bool = False
    ) -> None:
        record = {"message": message, "origin": origin._asdict()}
        self._append(record | {"interrupted": True} if is_interrupted else record)

    def add_skill(self, path: str) -> None:
        self._append({"skill": path})

    def add_folder(self, call_id: str, folder: str) -> None:
        self._append({"call": call_id, "folder": folder})

    def mark_rejected(self) -> None:
        self._append({"rejected": True})

    def add_result(self, call_id: str, content: str) -> None:
        self.add({"role": "tool", "tool_call_id": call_id, "content": content})

    def fail_unanswered_calls(self) -> None:
        """Give each call without a result an error, or the endpoint would reject the messages."""
        waiting: dict[str, None] = {}
        for message in self.messages:
            for call in message.get("tool_calls") or []:
                waiting[call["id"]] = None
            waiting.pop(message.get("tool_call_id", ""), None)
        for call_id in waiting:
            self.add_result(call_id, INTERRUPTED)

    def _append(self, record: dict[str, Any]) -> None:
        self._apply(record)
        self._append_line(record)

    def _apply(self, record: dict[str, Any]) -> None:
        position = len(self.messages)
        match record:
            case {"message": dict(message)}:
                self.messages.append(message)
                if message.get("role") == "assistant":
                    self._last_reply = position
            case {"skill": str(path)} if path:
                self.skill_path = path
            case {"call": str(call_id), "folder": str(folder)}:
                self.folders[self._last_reply, call_id] = folder
            case {"rejected": True}:
                self.rejected.add(position)
        match record.get("origin"):
            case {"address": str(address), "model": str(model)}:
                self.origins[position] = ModelOrigin(address, model)
        if record.get("interrupted"):
            self.interrupted.add(position)

    def _append_line(self, record: dict[str, Any]) -> None:
        with open(self.path, "a+b", opener=_open_privately) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a crash left a partial line
                    file.write(b"\n")
            file.write(json.dumps(record).encode() + b"\n")


def make_conversation_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


def get_transcript_path(conversation: str) -> str:
    return os.path.join(app_paths.data_dir(), "history", f"{conversation}.jsonl")


def get_transcript_size(conversation: str) -> int:
    """Return the size in bytes, which is 0 before the first request."""
    path = get_transcript_path(conversation)
    return os.path.getsize(path) if os.path.exists(path) else 0


def list_conversations() -> list[ConversationSummary]:
    """List the readable conversations, most recently used first."""
    summaries = []
    for path in _list_transcript_files():
        with suppress(SksError):
            summaries.append(_load_summary(path, cache.file_stamp(path)))
    return summaries


@lru_cache(maxsize=10_000)
def _load_summary(path: str, stamp: int) -> ConversationSummary:
    """Cached by stamp, because the chat page lists all conversations after every call."""
    return Transcript.load(path).summary


def find_transcript(reference: str) -> Transcript:
    """Look up a conversation by its id, a prefix of its id, or `last`."""
    if reference == "last":
        found = _list_transcript_files()[:1]
    else:
        found = [
            path
            for path in _list_transcript_files()
            if os.path.basename(path).startswith(reference)
        ]
    if len(found) != 1:
        message = Message(
            "{count} conversations match {reference!r}. To list them, run `sks ask --history`.",
            count=len(found),
            reference=reference,
        )
        raise SksError(message, "ambiguous_name" if found else "conversation_not_found")
    return Transcript.load(found[0])


def _list_transcript_files() -> list[str]:
    """Return the transcript files, most recently used first."""
    folder = os.path.join(app_paths.data_dir(), "history")
    if not os.path.isdir(folder):
        return []
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".jsonl")]
    return sorted(paths, key=os.path.getmtime, reverse=True)


def _read_records(path: str) -> list[dict[str, Any]]:
    """Skip a partial line left by a crash."""
    values = []
    for line in textfile.read(path, _MAX_BYTES).split("\n"):
        with suppress(ValueError, RecursionError):
            values.append(json.loads(line))
    return [value for value in values if isinstance(value, dict)]


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
