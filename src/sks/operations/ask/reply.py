"""Puts a model's reply together from the pieces in which it is streamed."""

from collections.abc import Callable
from typing import Any

from sks.base.errors import SksError
from sks.operations.ask.history import Message
from sks.operations.ask.pieces import joined_fields
from sks.operations.ask.streamed_calls import StreamedCalls
from sks.skills.arguments import as_text

MAX_REPLY_CHARACTERS = 1_000_000
_MAX_ATTACHED_CHARACTERS = 32_000_000  # each word of reasoning may come in a wrapper of its own
_NORMAL_STOPS = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_STOPS_FOR_CALLS = ("tool_calls", "tool_use", "function_call")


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
        attached = joined_fields(self._attached)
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
