"""Assembles a model's reply from streamed chunks."""

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from sks.base.errors import SksError
from sks.base.message import Message
from sks.llm.deltas import merge_fields
from sks.skills.arguments import to_string

MAX_REPLY_CHARACTERS = 1_000_000
_MAX_EXTRA_CHARACTERS = 32_000_000  # each word of reasoning may come in its own JSON wrapper
_NORMAL_STOPS = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_STOPS_FOR_CALLS = ("tool_calls", "tool_use", "function_call")

Delta = dict[str, Any]


ChatMessage = dict[str, Any]
"""A message in the format of OpenAI's chat API."""


class ModelOrigin(NamedTuple):
    """The endpoint and model that wrote a reply."""

    address: str
    """A hash of the endpoint's URL, which may contain a secret."""
    model: str

    def shares_endpoint_or_model(self, other: "ModelOrigin") -> bool:
        return self.address == other.address or self.model == other.model


class StreamedReply:
    """One message from the model. `on_text` receives each piece of text as it arrives."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self.finish_reason = ""
        """Empty until the reply is complete."""
        self._on_text = on_text
        self._texts: list[str] = []
        self._refusal: list[str] = []
        self._calls = StreamedCalls()
        self._extra_fields: list[dict[str, Any]] = []
        self._error: Any = None
        self._text_size = 0
        self._extra_size = 0

    @property
    def has_text(self) -> bool:
        return bool(self._texts)

    @property
    def failure(self) -> Message | None:
        """The error, if the model refused or the reply ended abnormally."""
        if self._refusal:
            return Message("The model refused: {refusal}", refusal="".join(self._refusal))
        if self._error:
            return Message(
                "The endpoint failed during its reply: {error}", error=to_string(self._error)
            )
        if self._has_ended_abnormally():
            return Message(
                "The endpoint cut the answer short ({finish_reason}).",
                finish_reason=self.finish_reason,
            )
        if self.finish_reason.lower() in _STOPS_FOR_CALLS and not self._calls.to_list():
            return Message("The model stopped to call a tool, but the endpoint sent no call.")
        return None

    @property
    def message(self) -> ChatMessage:
        """The reply as it is stored, including provider-specific fields.

        A failed reply has no tool calls, so that they can never run.
        """
        attached = merge_fields(self._extra_fields)
        message = {key: value for key, value in attached.items() if value is not None}
        message |= {"role": "assistant", "content": "".join(self._texts or self._refusal)}
        if not self.failure and (calls := self._calls.to_list()):
            message["tool_calls"] = calls
        return message

    def add(self, chunk: dict[str, Any]) -> None:
        if not chunk.get("choices"):
            self._error = self._error or chunk.get("message")
            return
        choice = chunk["choices"][0]
        self._error = self._error or choice.get("error")
        if not self._has_ended_abnormally():
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self._add_delta(dict(choice.get("delta") or {}))
        if self._text_size > MAX_REPLY_CHARACTERS:
            raise _make_too_long_error(MAX_REPLY_CHARACTERS)
        if self._extra_size > _MAX_EXTRA_CHARACTERS:
            raise _make_too_long_error(_MAX_EXTRA_CHARACTERS)

    def _has_ended_abnormally(self) -> bool:
        return self.finish_reason.lower() not in ("", *_NORMAL_STOPS, *_STOPS_FOR_CALLS)

    def _add_delta(self, delta: dict[str, Any]) -> None:
        if text := delta.pop("content", None):
            if not isinstance(text, str):
                raise TypeError("its content is not text")
            self._text_size += len(text)
            self._texts.append(text)
            self._on_text(text)
        self._extra_size += len(to_string(delta))
        if refusal := delta.pop("refusal", None):
            self._refusal.append(to_string(refusal))
        for piece in delta.pop("tool_calls", None) or []:
            self._calls.add(piece)
        if delta:
            self._extra_fields.append(delta)


def _make_too_long_error(limit: int) -> SksError:
    return SksError(
        Message("The model's reply is over {limit:,} characters.", limit=limit), "model_error"
    )


class StreamedCalls:
    """Assembles a reply's tool calls. Endpoints may omit or repeat a call's index, id and name."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._by_id: dict[str, _Call] = {}

    def add(self, piece: Delta) -> None:
        index, call_id = piece.get("index"), piece.get("id")
        call = self._by_index.get(index)
        if index is None and call_id:
            call = self._by_id.get(call_id)
        elif index is None and self._calls:
            call = call or self._calls[-1]
        if call is None or call.is_ended_by(piece):
            call = _Call(call_id)
            self._calls.append(call)
        call.add(piece)
        self._by_index[index] = self._by_id[call.id] = call

    def to_list(self) -> list[dict[str, Any]]:
        return [call.to_dict() for call in self._calls]


class _Call:
    def __init__(self, call_id: str | None) -> None:
        self.id = call_id or f"call_{os.urandom(6).hex()}"
        self._name = ""
        self._arguments: list[str] = []
        self._pieces: list[Delta] = []

    def add(self, piece: Delta) -> None:
        name, arguments = _get_call_name_and_arguments(piece)
        self._name = name or self._name
        if arguments:
            self._arguments.append(arguments)
        self._pieces.append(piece)

    def is_ended_by(self, piece: Delta) -> bool:
        """Return whether this delta starts another call."""
        if piece.get("id") and piece["id"] != self.id:
            return True
        name, arguments = _get_call_name_and_arguments(piece)
        if not (name and self._name):
            return False
        if piece.get("index") is None and not piece.get("id"):
            return name != self._name or self._has_complete_arguments()
        return arguments.startswith("{") and self._has_complete_arguments()

    def to_dict(self) -> dict[str, Any]:
        fields = merge_fields(self._pieces)
        fields.pop("index", None)
        function = fields.get("function") or {}
        function = function | {"name": self._name, "arguments": "".join(self._arguments)}
        call = fields | {"id": self.id, "type": "function", "function": function}
        return {key: value for key, value in call.items() if value is not None}

    def _has_complete_arguments(self) -> bool:
        if not (self._arguments and self._arguments[-1].rstrip().endswith("}")):
            return False
        try:
            json.loads("".join(self._arguments))
        except (ValueError, RecursionError):
            return False
        return True


def _get_call_name_and_arguments(piece: Delta) -> tuple[str, str]:
    function = piece.get("function") or {}
    return function.get("name") or "", to_string(function.get("arguments") or "")
