"""Remembers what the hook has told each conversation, so that it doesn't repeat itself."""

from __future__ import annotations

import time
from zlib import crc32

from sks.base import cache

PROMPTS_REMEMBERED = 10
"""A skill is not suggested again for this many prompts. By then the model may have lost it."""
_CONVERSATIONS_REMEMBERED = 50
_MAX_ID_LENGTH = 200
_FORMAT_VERSION = 2


class HookMemory:
    """When an agent's hook last ran, and what it has told each conversation.

    It contains no prompt text. It is only a cache: losing it just repeats a suggestion.
    """

    def __init__(self, agent: str) -> None:
        self._file_name = f"{agent}.{_FORMAT_VERSION}"
        self.fired_at: float | None = None
        self._conversations: dict[str, tuple[int | None, list[list[str]]]] = {}
        """For each conversation, its menu's checksum and the names suggested for recent prompts."""
        for stored in cache.load_candidates("hook", self._file_name):
            self.fired_at, self._conversations = stored
            break

    def has_sent_menu(self, conversation: str | None, menu: str) -> bool:
        return self._get_conversation_state(conversation)[0] == _checksum_menu(menu)

    def recent_suggestions(self, conversation: str | None) -> set[str]:
        return {name for names in self._get_conversation_state(conversation)[1] for name in names}

    def record_menu_sent(self, conversation: str | None, menu: str) -> None:
        """Forget the suggestions too, since compaction has removed them from the context."""
        self._set_conversation_state(conversation, _checksum_menu(menu), [])

    def record_prompt(self, conversation: str | None, suggested: list[str]) -> None:
        menu, earlier = self._get_conversation_state(conversation)
        self._set_conversation_state(
            conversation, menu, [*earlier, suggested][-PROMPTS_REMEMBERED:]
        )

    def save(self) -> None:
        latest = dict(list(self._conversations.items())[-_CONVERSATIONS_REMEMBERED:])
        cache.try_save("hook", self._file_name, (time.time(), latest))

    def _get_conversation_state(
        self, conversation: str | None
    ) -> tuple[int | None, list[list[str]]]:
        return self._conversations.get(_truncate_conversation_id(conversation), (None, []))

    def _set_conversation_state(
        self, conversation: str | None, menu: int | None, prompts: list[list[str]]
    ) -> None:
        if conversation:
            # Move it to the end, as the most recent.
            self._conversations.pop(_truncate_conversation_id(conversation), None)
            self._conversations[_truncate_conversation_id(conversation)] = menu, prompts


def read_last_run_time(agent: str) -> float | None:
    """Return when the agent last ran its hook, as a Unix time."""
    return HookMemory(agent).fired_at


def _truncate_conversation_id(conversation: str | None) -> str:
    return (conversation or "")[:_MAX_ID_LENGTH]


def _checksum_menu(menu: str) -> int:
    return crc32(menu.encode(errors="replace"))
