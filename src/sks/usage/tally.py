"""Adds loads and conversations to the counts, each once, however often it is read."""

from hashlib import sha256
from typing import NamedTuple

from sks.library.counts import Chooser, Conversation, Counts, LoadGroup
from sks.library.uses import hashed

_HASH_DIGITS = 14
_LONGEST_REFERENCE = 1000


class Load(NamedTuple):
    agent: str
    chosen_by: Chooser
    reference: str
    folder: str


class Tally:
    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self._times = {
            Load(one.agent, one.chosen_by, one.reference, one.folder): one.times
            for one in counts.loads
        }
        self._holders = {key: times for times in self._times.values() for key in times}

    def add(self, identity: object, load: Load, time: int) -> None:
        """Count a load, unless one with this identity is counted already."""
        key = _hashed(identity)
        is_sane = load.reference.isprintable() and 0 < len(load.reference) < _LONGEST_REFERENCE
        if key in self._holders or not is_sane:
            return
        if load not in self._times:
            self._counts.loads.append(LoadGroup(**load._asdict()))
            self._times[load] = self._counts.loads[-1].times
        self._holders[key] = self._times[load]
        self._holders[key][key] = time

    def correct(self, identity: object, load: Load, time: int) -> None:
        """Count a load in place of the one with this identity, as a later row knows more of it."""
        self.drop(identity)
        self.add(identity, load, time)

    def drop(self, identity: object) -> None:
        key = _hashed(identity)
        if key in self._holders:
            times = self._holders.pop(key)
            del times[key]

    def add_mention(self, name: str, time: int) -> None:
        key = hashed(name)
        self._counts.mentions[key] = max(time, self._counts.mentions.get(key, 0))

    def add_conversation(self, identity: object, conversation: Conversation) -> None:
        """Count a conversation. Its subagents have files of their own, and start later."""
        known = self._counts.conversations.setdefault(_hashed(identity), conversation)
        known.home = known.home or conversation.home
        if conversation.started < known.started:
            known.started, known.folder = conversation.started, conversation.folder


def _hashed(identity: object) -> str:
    return sha256(ascii(identity).encode()).hexdigest()[:_HASH_DIGITS]
