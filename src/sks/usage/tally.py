"""Adds loads and conversations to the counts, each only once, however often it is read."""

from hashlib import sha256
from typing import NamedTuple

from sks.usage.attribution import hash_reference
from sks.usage.counts import Chooser, ConversationInfo, LoadGroup, UsageFile

_HASH_DIGITS = 14
_MAX_REFERENCE_LENGTH = 1000


class Load(NamedTuple):
    agent: str
    chosen_by: Chooser
    reference: str
    folder: str


class Tally:
    def __init__(self, counts: UsageFile) -> None:
        self._counts = counts
        self._times = {
            Load(group.agent, group.chosen_by, group.reference, group.folder): group.times
            for group in counts.loads
        }
        self._group_by_key = {key: times for times in self._times.values() for key in times}

    def add(self, identity: object, load: Load, time: int) -> None:
        """Count a load, unless one with this identity is already counted."""
        key = _hash_identity(identity)
        is_sane = load.reference.isprintable() and 0 < len(load.reference) < _MAX_REFERENCE_LENGTH
        if key in self._group_by_key or not is_sane:
            return
        if load not in self._times:
            self._counts.loads.append(LoadGroup(**load._asdict()))
            self._times[load] = self._counts.loads[-1].times
        self._group_by_key[key] = self._times[load]
        self._group_by_key[key][key] = time

    def replace(self, identity: object, load: Load, time: int) -> None:
        """Replace the load with this identity, when a later row has more detail."""
        self.drop(identity)
        self.add(identity, load, time)

    def drop(self, identity: object) -> None:
        key = _hash_identity(identity)
        if key in self._group_by_key:
            times = self._group_by_key.pop(key)
            del times[key]

    def add_mention(self, name: str, time: int) -> None:
        key = hash_reference(name)
        self._counts.mentions[key] = max(time, self._counts.mentions.get(key, 0))

    def add_conversation(self, identity: object, conversation: ConversationInfo) -> None:
        """Count a conversation. Its subagents have separate files, and start later."""
        known = self._counts.conversations.setdefault(_hash_identity(identity), conversation)
        known.home = known.home or conversation.home
        if conversation.started < known.started:
            known.started, known.folder = conversation.started, conversation.folder


def _hash_identity(identity: object) -> str:
    return sha256(ascii(identity).encode()).hexdigest()[:_HASH_DIGITS]
