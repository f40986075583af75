"""Reads the event that an agent sends to its hook."""

from __future__ import annotations

from sks.base import lean_json
from sks.base.errors import SksError

_STARTS = ("SessionStart", "SubagentStart")
_SOURCES_OF_PEOPLE = ("", "user", "sdk")
_STARTS_OF_AGENTS_MESSAGES = ("<task-notification", "<teammate-message", "System: ")


class Event:
    def __init__(self, text: str) -> None:
        try:
            fields = lean_json.loads(text)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise SksError("The hook's input is not a JSON object.", "usage")
        texts = {key: value for key, value in fields.items() if isinstance(value, str)}
        self.name = texts.get("hook_event_name")
        self.prompt = texts.get("prompt", "").strip()
        self.folder = texts.get("cwd")
        self.conversation = texts.get("session_id")
        self._source = texts.get("source", "")
        self.is_in_subagent = bool(texts.get("agent_id")) or self.name == "SubagentStart"

    @property
    def is_start(self) -> bool:
        """Tell whether a conversation or a subagent starts, or goes on after a compaction."""
        return self.name in _STARTS

    @property
    def is_resumed(self) -> bool:
        return self._source == "resume"

    @property
    def is_typed_by_person(self) -> bool:
        if self._source not in _SOURCES_OF_PEOPLE or self.is_in_subagent:
            return False
        return not self.prompt.startswith(_STARTS_OF_AGENTS_MESSAGES)
