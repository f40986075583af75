"""The two files that keep triggers, which are example requests for a skill, outside the skills.

The user's file is in the data folder, and a project's is beside its config. Each keeps triggers
under a skill's name and a hash of its description, so they count only for the skill that they were
written for. Those that the user taught one by one hold whatever the description.
"""

import json
from collections.abc import Iterable
from hashlib import sha256

from sks.base import places, records
from sks.base.errors import SksError
from sks.base.paths import leads_into
from sks.base.records import Versioned
from sks.skills.skill import Skill, bounded_triggers


class TriggerFile(Versioned):
    skills: dict[str, dict[str, list[str]]] = {}
    """The triggers by the skill's name, and then by the hash of its description."""
    used_by: dict[str, dict[str, list[str]]] | None = None
    """Under the same keys, the paths of the skills that the triggers belong to.

    Only the user's file has this. It serves every project, and a name alone does not tell a skill
    whose description changed from another project's skill of that name.
    """
    taught: dict[str, dict[str, list[str]]] | None = None
    """The triggers from `sks triggers add`, by the skill's name and then by whose skill it is."""

    def current(self, skill: Skill) -> list[str]:
        """Return the triggers that were written for the skill's description as it is now."""
        by_description = self.skills.get(skill.name)
        if not by_description:
            return []
        return bounded_triggers(by_description.get(description_hash(skill), []))

    def taught_to(self, skill: Skill, in_projects_file: bool) -> list[str]:
        owner = _owner_of(skill, in_projects_file)
        return bounded_triggers((self.taught or {}).get(skill.name, {}).get(owner, []))

    def set_taught(self, skill: Skill, in_projects_file: bool, triggers: list[str]) -> None:
        taught = self.taught or {}
        by_owner = taught.pop(skill.name, {}) | {_owner_of(skill, in_projects_file): triggers}
        if kept := {key: own for key, own in by_owner.items() if own}:
            taught[skill.name] = kept
        self.taught = taught or None

    def put(self, skill: Skill, triggers: Iterable[str]) -> None:
        self.skills.setdefault(skill.name, {})[description_hash(skill)] = bounded_triggers(triggers)

    def drop(self, name: str, key: str) -> None:
        """Remove the triggers that are kept under a name and the hash of a description."""
        for table in (self.skills, self.used_by or {}):
            table.get(name, {}).pop(key, None)
            if not table.get(name):
                table.pop(name, None)

    def users(self, name: str, key: str) -> list[str]:
        """Return the paths of the skills that these triggers are known to belong to."""
        return (self.used_by or {}).get(name, {}).get(key, [])

    def set_users(self, name: str, key: str, paths: Iterable[str]) -> None:
        self.used_by = self.used_by or {}
        self.used_by.setdefault(name, {})[key] = sorted(set(paths))


_EMPTY = TriggerFile()


def _owner_of(skill: Skill, in_projects_file: bool) -> str:
    """Return what tells a skill from its namesakes, and stays when it is edited or updated.

    The user's file serves every project, so there a project's skill is known by its path.
    """
    if skill.scope != "project":
        return "user"
    return "project" if in_projects_file else skill.path


def description_hash(skill: Skill) -> str:
    """Return a hash of the description that stays the same when it is only wrapped again."""
    words = " ".join(skill.description.split())
    return sha256(words.encode(errors="replace")).hexdigest()[:16]


def load(project: str | None) -> TriggerFile:
    """Read a project's file or, without a project, the user's. A missing file is empty."""
    path = places.trigger_file(project)
    if project and not leads_into(path, project):
        raise SksError(f"{path} leads out of the project.", "invalid_path")
    return records.load(path, TriggerFile)


def encoded(triggers: TriggerFile, path: str) -> bytes:
    """Return a file with sorted keys and unescaped letters, so that people can review its diffs."""
    content = triggers.model_dump(exclude_none=True)
    text = json.dumps(content, indent=2, sort_keys=True, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")  # which is also JSON's escape
    if len(data) > records.MAX_BYTES:
        raise SksError(f"{path} would pass its limit of {records.MAX_BYTES:,} bytes.", "too_large")
    return data


def in_force(
    skill: Skill, projects: TriggerFile | None, users: TriggerFile | None
) -> dict[str, list[str]]:
    """Return the stored triggers that count for a skill, under `project` and `user`.

    A project's file speaks only for the project's own skills. Where it has triggers for the
    description, they hide the user's. Those that were taught count in both files.
    """
    of_project = projects if projects and skill.scope == "project" else _EMPTY
    of_user = users or _EMPTY
    projects_current = of_project.current(skill)
    users_current = [] if projects_current else of_user.current(skill)
    return {
        "project": of_project.taught_to(skill, in_projects_file=True) + projects_current,
        "user": of_user.taught_to(skill, in_projects_file=False) + users_current,
    }
