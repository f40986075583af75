"""Sorts the streamed pieces of a reply's tool calls into calls."""

import json
import os
from typing import Any

from sks.operations.ask.pieces import joined_fields
from sks.skills.arguments import as_text

Piece = dict[str, Any]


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
        fields = joined_fields(self._pieces)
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
