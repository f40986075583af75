"""Remembers when an agent's hook fired, and which skills it suggested in each conversation.

It holds no text of any prompt. It is a cache: losing it repeats a suggestion, and no more.
"""

from __future__ import annotations

import time

from sks.base import cache

PROMPTS_REMEMBERED = 10
"""For how many prompts a skill is not suggested again. By then the model may have lost it."""

_CONVERSATIONS_REMEMBERED = 50
_LONGEST_ID = 200
_FORMAT = 1


class Memory:
    def __init__(self, agent: str) -> None:
        self._file_name = f"{agent}.{_FORMAT}"
        self.fired_at: float | None = None
        self._conversations: dict[str, list[list[str]]] = {}
        """For each conversation, the names that each of its last prompts was given."""
        for path in cache.readable("hook", self._file_name):
            try:
                self.fired_at, self._conversations = cache.load(path)
                break
            except cache.DamagedError:
                continue

    def suggested_lately(self, conversation: str | None) -> set[str]:
        prompts = self._conversations.get(_key(conversation), [])
        return {name for names in prompts for name in names}

    def note_prompt(self, conversation: str | None, suggested: list[str]) -> None:
        if not conversation:
            return
        earlier = self._conversations.pop(_key(conversation), [])
        self._conversations[_key(conversation)] = [*earlier, suggested][-PROMPTS_REMEMBERED:]

    def save(self) -> None:
        latest = dict(list(self._conversations.items())[-_CONVERSATIONS_REMEMBERED:])
        cache.save_if_possible("hook", self._file_name, (time.time(), latest))


def last_fired(agent: str) -> float | None:
    """Return when the agent last ran its hook, in seconds since the epoch."""
    return Memory(agent).fired_at


def _key(conversation: str | None) -> str:
    return (conversation or "")[:_LONGEST_ID]
