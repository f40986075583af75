"""Remembers when an agent's hook fired, and what it has told each conversation.

It holds no text of any prompt. It is a cache: losing it repeats a suggestion, and no more.
"""

from __future__ import annotations

import time
from zlib import crc32

from sks.base import cache

PROMPTS_REMEMBERED = 10
"""For how many prompts a skill is not suggested again. By then the model may have lost it."""

_CONVERSATIONS_REMEMBERED = 50
_LONGEST_ID = 200
_FORMAT = 2


class Memory:
    def __init__(self, agent: str) -> None:
        self._file_name = f"{agent}.{_FORMAT}"
        self.fired_at: float | None = None
        self._conversations: dict[str, tuple[int | None, list[list[str]]]] = {}
        """For each, the checksum of its menu, and the names that its last prompts were given."""
        for stored in cache.saved("hook", self._file_name):
            self.fired_at, self._conversations = stored
            break

    def has_sent(self, conversation: str | None, menu: str) -> bool:
        return self._of(conversation)[0] == _checksum(menu)

    def suggested_lately(self, conversation: str | None) -> set[str]:
        return {name for names in self._of(conversation)[1] for name in names}

    def note_start(self, conversation: str | None, menu: str) -> None:
        """Forget the suggestions too, as a compaction has taken them out of the context."""
        self._keep(conversation, _checksum(menu), [])

    def note_prompt(self, conversation: str | None, suggested: list[str]) -> None:
        menu, earlier = self._of(conversation)
        self._keep(conversation, menu, [*earlier, suggested][-PROMPTS_REMEMBERED:])

    def save(self) -> None:
        latest = dict(list(self._conversations.items())[-_CONVERSATIONS_REMEMBERED:])
        cache.save_if_possible("hook", self._file_name, (time.time(), latest))

    def _of(self, conversation: str | None) -> tuple[int | None, list[list[str]]]:
        return self._conversations.get(_key(conversation), (None, []))

    def _keep(self, conversation: str | None, menu: int | None, prompts: list[list[str]]) -> None:
        if conversation:
            self._conversations.pop(_key(conversation), None)  # the latest stands last
            self._conversations[_key(conversation)] = menu, prompts


def last_fired(agent: str) -> float | None:
    """Return when the agent last ran its hook, in seconds since the epoch."""
    return Memory(agent).fired_at


def _key(conversation: str | None) -> str:
    return (conversation or "")[:_LONGEST_ID]


def _checksum(menu: str) -> int:
    return crc32(menu.encode(errors="replace"))
