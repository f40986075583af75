"""Runs of `sks ask`, one JSON Lines file each: a line that describes the run, then its messages."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock, Timeout

from sks.base import files, places, textfile
from sks.base.errors import SksError

VERSION = 1
_MAX_BYTES = 256 << 20

Message = dict[str, Any]


class Run:
    def __init__(self, path: str, about: dict[str, Any], messages: list[Message]) -> None:
        self.path = path
        self.about = about
        self.messages = messages
        self._lock = FileLock(f"{path}.lock", mode=0o600)

    @property
    def id(self) -> str:
        return os.path.basename(self.path).removesuffix(".jsonl")

    @classmethod
    def start(cls, request: str, model: str, skill: str | None) -> "Run":
        now = datetime.now(UTC)
        path = os.path.join(
            files.private_folder("history"), f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}.jsonl"
        )
        about = {"version": VERSION, "started": now.isoformat(timespec="seconds"), "model": model}
        run = cls(path, about | {"skill": skill, "request": request[:200]}, [])
        run.claim()
        run._write(run.about)
        return run

    @classmethod
    def load(cls, path: str) -> "Run":
        """A line that a crash cut short is passed over."""
        records = []
        for line in textfile.read(path, _MAX_BYTES).split("\n"):
            with suppress(ValueError, RecursionError):
                records.append(json.loads(line))
        about, *rest = [record for record in records if isinstance(record, dict)] or [{}]
        if about.get("version") != VERSION:
            raise SksError(f"{path} is damaged, or needs a newer sks.", "conversation_not_found")
        return cls(
            path, about, [it["message"] for it in rest if isinstance(it.get("message"), dict)]
        )

    def claim(self) -> None:
        """Two conversations in one file would garble both."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise SksError(
                f"The run {self.id} is going on in another sks.", "conversation_not_found"
            ) from None

    def close(self) -> None:
        self._lock.release()
        with suppress(OSError):
            os.remove(self._lock.lock_file)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self._write({"message": message})

    def answer_open_calls(self) -> None:
        """An endpoint refuses a conversation in which a tool call has no reply."""
        waiting: dict[str, None] = {}
        for message in self.messages:
            waiting |= dict.fromkeys(call["id"] for call in message.get("tool_calls") or [])
            waiting.pop(message.get("tool_call_id", ""), None)
        for call in waiting:
            self.add(
                {"role": "tool", "tool_call_id": call, "content": "Error: the run was interrupted."}
            )

    def _write(self, record: dict[str, Any]) -> None:
        with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                file.write(b"" if file.read(1) == b"\n" else b"\n")
            file.write(json.dumps(record).encode() + b"\n")


def paths() -> list[str]:
    """The last used first."""
    folder = os.path.join(places.data_dir(), "history")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    found = [os.path.join(folder, name) for name in names if name.endswith(".jsonl")]
    return sorted(found, key=os.path.getmtime, reverse=True)


def listing() -> list[dict[str, Any]]:
    rows = []
    for path in paths():
        with suppress(SksError):
            run = Run.load(path)
            rows.append(
                {"id": run.id}
                | {key: run.about.get(key) for key in ("started", "skill", "request")}
            )
    return rows


def find(reference: str) -> Run:
    """By its id, the start of its id, or `last`."""
    matching = [it for it in paths() if os.path.basename(it).startswith(reference)]
    found = paths()[:1] if reference == "last" else matching
    if len(found) != 1:
        raise SksError(
            f"{len(found)} runs match {reference!r}. `sks ask --history` lists them.",
            "conversation_not_found",
        )
    return Run.load(found[0])
