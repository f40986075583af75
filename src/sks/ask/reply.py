"""Puts a model's reply together from the pieces in which it is streamed."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from sks.ask.history import Message
from sks.base.errors import SksError
from sks.skills.arguments import as_text

MAX_REPLY_CHARACTERS = 1_000_000
_MAX_ATTACHED_CHARACTERS = 32_000_000  # each word of reasoning may come in a wrapper of its own
_NORMAL_STOPS = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_STOPS_FOR_CALLS = ("tool_calls", "tool_use", "function_call")

Piece = dict[str, Any]


class StreamedReply:
    """One message of the model. `on_text` is given each piece of its text as it arrives."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self.finish_reason = ""
        """Why the reply ended. It is empty until the reply is whole."""
        self._on_text = on_text
        self._texts: list[str] = []
        self._refusal: list[str] = []
        self._calls = StreamedCalls()
        self._attached: list[dict[str, Any]] = []
        self._error: Any = None
        self._text_size = 0
        self._attached_size = 0

    @property
    def has_text(self) -> bool:
        return bool(self._texts)

    @property
    def failure(self) -> str | None:
        """What went wrong, if the model refused or the reply did not end normally."""
        if self._refusal:
            return f"The model refused: {''.join(self._refusal)}"
        if self._error:
            return f"The endpoint failed during its reply: {as_text(self._error)}"
        if self._has_ended_abnormally():
            return f"The endpoint cut the answer short ({self.finish_reason})."
        if self.finish_reason.lower() in _STOPS_FOR_CALLS and not self._calls.whole():
            return "The model stopped to call a tool, but the endpoint sent no call."
        return None

    @property
    def message(self) -> Message:
        """The reply as it is stored, with all that the endpoint attached.

        One that failed has no calls, so that they can never be run.
        """
        attached = _joined_fields(self._attached)
        message = {key: value for key, value in attached.items() if value is not None}
        message |= {"role": "assistant", "content": "".join(self._texts or self._refusal)}
        if not self.failure and (calls := self._calls.whole()):
            message["tool_calls"] = calls
        return message

    def add(self, chunk: dict[str, Any]) -> None:
        """Take in one chunk of the stream."""
        if not chunk.get("choices"):
            self._error = self._error or chunk.get("message")
            return
        choice = chunk["choices"][0]
        self._error = self._error or choice.get("error")
        if not self._has_ended_abnormally():
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self._add_delta(dict(choice.get("delta") or {}))
        if self._text_size > MAX_REPLY_CHARACTERS:
            raise _too_long(MAX_REPLY_CHARACTERS)
        if self._attached_size > _MAX_ATTACHED_CHARACTERS:
            raise _too_long(_MAX_ATTACHED_CHARACTERS)

    def _has_ended_abnormally(self) -> bool:
        return self.finish_reason.lower() not in ("", *_NORMAL_STOPS, *_STOPS_FOR_CALLS)

    def _add_delta(self, delta: dict[str, Any]) -> None:
        if text := delta.pop("content", None):
            if not isinstance(text, str):
                raise TypeError("its content is not text")
            self._text_size += len(text)
            self._texts.append(text)
            self._on_text(text)
        self._attached_size += len(as_text(delta))
        if refusal := delta.pop("refusal", None):
            self._refusal.append(as_text(refusal))
        for piece in delta.pop("tool_calls", None) or []:
            self._calls.add(piece)
        if delta:
            self._attached.append(delta)


def _too_long(limit: int) -> SksError:
    return SksError(f"The model's reply is over {limit:,} characters.", "model_error")


class StreamedCalls:
    """The calls of one reply. Endpoints leave out or repeat a call's index, id and name."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._by_id: dict[str, _Call] = {}

    def add(self, piece: Piece) -> None:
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

    def whole(self) -> list[dict[str, Any]]:
        """Return the calls, each with all that the endpoint attached to it."""
        return [call.whole() for call in self._calls]


class _Call:
    def __init__(self, call_id: str | None) -> None:
        self.id = call_id or f"call_{os.urandom(6).hex()}"
        self._name = ""
        self._arguments: list[str] = []
        self._pieces: list[Piece] = []

    def add(self, piece: Piece) -> None:
        name, arguments = _name_and_arguments(piece)
        self._name = name or self._name
        if arguments:
            self._arguments.append(arguments)
        self._pieces.append(piece)

    def is_ended_by(self, piece: Piece) -> bool:
        """Tell whether the piece starts another call."""
        if piece.get("id") and piece["id"] != self.id:
            return True
        name, arguments = _name_and_arguments(piece)
        if not (name and self._name):
            return False
        if piece.get("index") is None and not piece.get("id"):
            return name != self._name or self._has_whole_arguments()
        return arguments.startswith("{") and self._has_whole_arguments()

    def whole(self) -> dict[str, Any]:
        fields = _joined_fields(self._pieces)
        fields.pop("index", None)
        function = fields.get("function") or {}
        function = function | {"name": self._name, "arguments": "".join(self._arguments)}
        call = fields | {"id": self.id, "type": "function", "function": function}
        return {key: value for key, value in call.items() if value is not None}

    def _has_whole_arguments(self) -> bool:
        if not (self._arguments and self._arguments[-1].rstrip().endswith("}")):
            return False
        try:
            json.loads("".join(self._arguments))
        except (ValueError, RecursionError):
            return False
        return True


def _name_and_arguments(piece: Piece) -> tuple[str, str]:
    function = piece.get("function") or {}
    return function.get("name") or "", as_text(function.get("arguments") or "")


# Joins the pieces in which any field of a reply is streamed, whatever the field is called.


def joined(pieces: list[Any]) -> Any:
    """Return the value that the pieces make up.

    Texts and lists are joined in order, and objects key by key. A value that is only ever
    repeated, as a label or a signature is, counts once.
    """
    given = [piece for piece in pieces if piece is not None]
    filled = [piece for piece in given if piece not in ("", [], {})] or given
    if not filled:
        return None
    if all(piece == filled[0] for piece in filled) and not _is_repeated_text(filled):
        return filled[0]
    if all(isinstance(piece, str) for piece in filled):
        return "".join(filled)
    if all(isinstance(piece, dict) for piece in filled):
        return _joined_fields(filled)
    if all(isinstance(piece, list) for piece in filled):
        return _joined_items([item for piece in filled for item in piece])
    return filled[-1]


def _joined_fields(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the object that the pieces make up."""
    by_key = defaultdict(list)
    for piece in pieces:
        for key, value in piece.items():
            by_key[key].append(value)
    return {key: joined(values) for key, values in by_key.items()}


def _is_repeated_text(pieces: list[Any]) -> bool:
    """Tell whether equal pieces are prose, which has spaces where a label has none."""
    return isinstance(pieces[0], str) and pieces[0] != pieces[0].strip()


def _joined_items(items: list[Any]) -> list[Any]:
    """Return a list in which the items that have one `index` are one item."""
    groups: list[list[Any]] = []
    open_groups: dict[int, list[Any]] = {}
    for item in items:
        index = item.get("index") if isinstance(item, dict) else None
        if not isinstance(index, int):
            groups.append([item])
        elif index in open_groups and _continues(open_groups[index][0], item):
            open_groups[index].append(item)
        else:
            open_groups[index] = [item]
            groups.append(open_groups[index])
    return [joined(group) for group in groups]


def _continues(first: dict[str, Any], item: dict[str, Any]) -> bool:
    """Tell whether two pieces are of one item. Some endpoints give every item the index 0."""
    stated = [key for key in ("type", "id") if first.get(key) and item.get(key)]
    return all(first[key] == item[key] for key in stated)
