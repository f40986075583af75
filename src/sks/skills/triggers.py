"""The two files that keep triggers, which are example requests for a skill, outside the skills.

The user's file is in the data folder, and a project's is beside its config. Each keeps triggers
under a skill's name and a hash of its description, so they count only for the skill that they were
written for.
"""

import os
from collections.abc import Iterable
from hashlib import sha256

from sks.base import places, records
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.records import Versioned
from sks.skills.skill import Skill, bounded_triggers


class TriggerFile(Versioned):
    skills: dict[str, dict[str, list[str]]] = {}
    """The triggers by the skill's name, and then by the hash of its description."""

    def current(self, skill: Skill) -> list[str]:
        """Return the triggers that were written for the skill's description as it is now."""
        by_description = self.skills.get(skill.name)
        if not by_description:
            return []
        return bounded_triggers(by_description.get(description_hash(skill), []))

    def stale(self, skill: Skill, namesakes: Iterable[Skill] = ()) -> list[str]:
        """Return the triggers that were written for a description that no namesake has now."""
        live = {description_hash(other) for other in (skill, *namesakes)}
        by_description = self.skills.get(skill.name, {})
        outdated = [triggers for key, triggers in by_description.items() if key not in live]
        return bounded_triggers(trigger for triggers in outdated for trigger in triggers)

    def put(self, skill: Skill, triggers: Iterable[str]) -> None:
        self.skills.setdefault(skill.name, {})[description_hash(skill)] = bounded_triggers(triggers)


def description_hash(skill: Skill) -> str:
    """Return a hash of the description that stays the same when it is only wrapped anew."""
    words = " ".join(skill.description.split())
    return sha256(words.encode(errors="replace")).hexdigest()[:16]


def load(project: str | None) -> TriggerFile:
    """Read a project's file or, without a project, the user's. A missing file is empty."""
    path = places.trigger_file(project)
    if project and not is_inside(os.path.realpath(path), project):
        raise SksError(f"{path} leads out of the project.", "invalid_path")
    return records.load(path, TriggerFile)
