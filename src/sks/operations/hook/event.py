"""Reads the event that an agent sends for each prompt."""

from __future__ import annotations

from sks.base import lean_json
from sks.base.errors import SksError

EVENT_NAMES = {
    "claude-code": "UserPromptSubmit",
    "codex": "UserPromptSubmit",
    "gemini": "BeforeAgent",
}
"""The same as in `data/agents.toml`, which takes too long to read for each prompt."""

_SOURCES_OF_PEOPLE = ("", "user", "sdk")
_STARTS_OF_AGENTS_MESSAGES = ("<task-notification", "<teammate-message", "System: ")
_LONGEST_COMMAND = 200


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
        self._subagent = texts.get("agent_id")

    def is_prompt_of(self, agent: str) -> bool:
        """Tell whether it is this agent's. Other agents run Claude Code's hooks too."""
        return self.name in (None, EVENT_NAMES[agent])

    @property
    def is_typed_by_person(self) -> bool:
        if self._source not in _SOURCES_OF_PEOPLE or self._subagent:
            return False
        return not self.prompt.startswith(_STARTS_OF_AGENTS_MESSAGES)

    @property
    def is_slash_command(self) -> bool:
        """Tell `/review 12` from a prompt that starts with a path, such as `/tmp/report.pdf`."""
        if not self.prompt.startswith("/"):
            return False
        first_word = self.prompt[:_LONGEST_COMMAND].split()[0]
        return first_word.count("/") == 1
