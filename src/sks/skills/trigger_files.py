"""The two files that store triggers (example requests for a skill) outside the skills.

The user's file is in the data folder, and a project's is next to its config. Generated triggers are
keyed by skill name and description hash, so they expire when the description changes. Triggers from
`sks triggers add` don't. The index reads these files, and `triggers/` writes them.
"""

import filecmp
import json
import os
from collections.abc import Iterable
from hashlib import sha256

from sks.base import app_paths, stored_files
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import resolves_inside
from sks.base.stored_files import StoredFile
from sks.skills.skill import Skill, normalize_triggers

_Table = dict[str, dict[str, list[str]]]


class TriggerFile(StoredFile):
    skills: _Table = {}
    """Generated triggers, by skill name and then by description hash."""
    used_by: _Table | None = None
    """The paths of the skills that use each entry of `skills`. Only the user's file has it.

    That file serves every project, so a name alone can't distinguish an edited skill from another
    project's skill with the same name.
    """
    taught: _Table | None = None
    """Triggers from `sks triggers add`, by skill name and then by `_make_skill_key`."""

    def get_generated(self, skill: Skill) -> list[str]:
        """Return the generated triggers for the skill's current description."""
        by_description = self.skills.get(skill.name)
        if not by_description:
            return []
        return normalize_triggers(by_description.get(hash_description(skill), []))

    def get_manual(self, skill: Skill, in_project_file: bool) -> list[str]:
        by_owner = (self.taught or {}).get(skill.name, {})
        keys = [key for key in by_owner if _is_key_of(skill, key, in_project_file)]
        return normalize_triggers(trigger for key in keys for trigger in by_owner[key])

    def set_manual(self, skill: Skill, in_project_file: bool, triggers: list[str]) -> None:
        old = self.get_manual(skill, in_project_file)
        taught = self.taught or {}
        by_owner = taught.pop(skill.name, {})
        for key in [key for key in by_owner if _is_key_of(skill, key, in_project_file)]:
            by_owner[key] = [trigger for trigger in by_owner[key] if trigger in triggers]
        new = [trigger for trigger in triggers if trigger not in old]
        by_owner.setdefault(_make_skill_key(skill, in_project_file), []).extend(new)
        if kept := {key: own for key, own in by_owner.items() if own}:
            taught[skill.name] = kept
        self.taught = taught or None

    def set_generated(self, skill: Skill, triggers: Iterable[str]) -> None:
        self.skills.setdefault(skill.name, {})[hash_description(skill)] = normalize_triggers(
            triggers
        )

    def remove_generated(self, name: str, key: str) -> None:
        for table in (self.skills, self.used_by or {}):
            table.get(name, {}).pop(key, None)
            if not table.get(name):
                table.pop(name, None)

    def get_paths_using(self, name: str, key: str) -> list[str]:
        return (self.used_by or {}).get(name, {}).get(key, [])

    def set_skill_paths(self, name: str, key: str, paths: Iterable[str]) -> None:
        self.used_by = self.used_by or {}
        self.used_by.setdefault(name, {})[key] = sorted(set(paths))

    def add_all_from(self, other: "TriggerFile") -> None:
        """Append the other file's entries to these."""
        self.skills = _merge_tables(self.skills, other.skills)
        self.used_by = _merge_tables(self.used_by, other.used_by) or None
        self.taught = _merge_tables(self.taught, other.taught) or None


def _merge_tables(*tables: _Table | None) -> _Table:
    merged: _Table = {}
    for table in filter(None, tables):
        for name, lists in table.items():
            own = merged.setdefault(name, {})
            for key, items in lists.items():
                own[key] = list(dict.fromkeys([*own.get(key, []), *items]))
    return merged


_EMPTY = TriggerFile()


def _make_skill_key(skill: Skill, in_project_file: bool) -> str:
    """Distinguish skills with the same name, in a way that survives edits and updates."""
    if skill.scope == "plugin":
        # A folder with a digit in its name may be the version, which changes with each update.
        folders = [name for name in skill.root.split(os.sep) if not any(map(str.isdigit, name))]
        return f"plugin:{'/'.join(folders[-3:])}"
    if skill.scope == "user":
        return f"user:{hash_description(skill)}:{skill.path}"
    return "project" if in_project_file else skill.path


def _is_key_of(skill: Skill, key: str, in_project_file: bool) -> bool:
    """A user-level key also covers identical copies and, after a move, the same description.

    Releases up to 2.6 wrote just `user`, which covers any skill that is not a project's.
    """
    if key == "user":
        return skill.scope != "project"
    if skill.scope == "project" or not key.startswith("user:"):
        return key == _make_skill_key(skill, in_project_file)
    description_hash, _, path = key.removeprefix("user:").partition(":")
    try:
        return filecmp.cmp(path, skill.path, shallow=False)
    except (OSError, ValueError):
        return description_hash == hash_description(skill)


def hash_description(skill: Skill) -> str:
    """Hash the description, ignoring line wrapping."""
    words = " ".join(skill.description.split())
    return sha256(words.encode(errors="replace")).hexdigest()[:16]


def load(project: str | None) -> TriggerFile:
    """Load a project's file, or the user's if `project` is None. A missing file is empty."""
    path = app_paths.trigger_file(project)
    if project and not resolves_inside(path, project):
        raise SksError(
            Message(
                "{path} is a symlink out of the project. Replace it with a regular file.", path=path
            ),
            "invalid_path",
        )
    return stored_files.load(path, TriggerFile)


def encode(triggers: TriggerFile, path: str) -> bytes:
    """Serialize with sorted keys and unescaped Unicode, so that diffs are easy to review."""
    content = triggers.model_dump(exclude_none=True)
    text = json.dumps(content, indent=2, sort_keys=True, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")  # which is also JSON's escape
    if len(data) > stored_files.MAX_BYTES:
        raise SksError(
            Message(
                "{path} would exceed its limit of {limit:,} bytes.",
                path=path,
                limit=stored_files.MAX_BYTES,
            ),
            "too_large",
        )
    return data


def find_active_triggers(
    skill: Skill, project_file: TriggerFile | None, user_file: TriggerFile | None
) -> dict[str, list[str]]:
    """Return the stored triggers that apply to a skill, under the keys `project` and `user`.

    A project's file applies only to that project's skills, and its generated triggers replace the
    user's. Manual triggers from both files apply.
    """
    of_project = project_file if project_file and skill.scope == "project" else _EMPTY
    of_user = user_file or _EMPTY
    projects_current = of_project.get_generated(skill)
    users_current = [] if projects_current else of_user.get_generated(skill)
    return {
        "project": of_project.get_manual(skill, in_project_file=True) + projects_current,
        "user": of_user.get_manual(skill, in_project_file=False) + users_current,
    }
