"""Puts a model's reply together from the pieces in which it is streamed."""

import os
from collections.abc import Callable
from typing import Any

from sks.base.errors import SksError
from sks.operations.ask.history import Message
from sks.skills.arguments import as_text

MAX_REPLY_CHARACTERS = 1_000_000


class StreamedReply:
    """One message of the model. `on_text` is given each piece of its text as it arrives."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self.finish_reason = ""
        """Why the reply ended. It is empty until the reply is whole."""
        self._on_text = on_text
        self._texts: list[str] = []
        self._calls: list[dict[str, Any]] = []
        self._calls_by_index: dict[int | None, dict[str, Any]] = {}
        self._size = 0

    @property
    def has_text(self) -> bool:
        return bool(self._texts)

    @property
    def message(self) -> Message:
        """The reply as it is stored, and sent back with later requests."""
        message: Message = {"role": "assistant", "content": "".join(self._texts)}
        if self._calls:
            message["tool_calls"] = self._calls
        return message

    def add(self, chunk: Any) -> None:
        """Take in one chunk of the stream."""
        if not chunk.choices:
            return
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        if choice.delta:
            self._add_delta(choice.delta)
        if self._size > MAX_REPLY_CHARACTERS:
            message = f"The model's reply is over {MAX_REPLY_CHARACTERS:,} characters."
            raise SksError(message, "model_error")

    def _add_delta(self, delta: Any) -> None:
        if delta.content:
            self._size += len(delta.content)
            self._texts.append(delta.content)
            self._on_text(delta.content)
        for piece in delta.tool_calls or []:
            self._add_to_call(piece)

    def _add_to_call(self, piece: Any) -> None:
        function = self._call_for(piece)["function"]
        self._size += 1  # an endless stream of empty pieces must reach the limit too
        if piece.function is None:
            return
        arguments = as_text(piece.function.arguments or "")
        function["name"] = piece.function.name or function["name"]
        function["arguments"] += arguments
        self._size += len(arguments)

    def _call_for(self, piece: Any) -> dict[str, Any]:
        """Return the call that a piece continues or starts. Some endpoints give no index or id."""
        call = self._calls_by_index.get(piece.index)
        if call is None or (piece.id and piece.id != call["id"]):
            call = {
                "id": piece.id or f"call_{os.urandom(6).hex()}",
                "type": "function",
                "function": {"name": "", "arguments": ""},
            }
            self._calls.append(call)
            self._calls_by_index[piece.index] = call
        return call
