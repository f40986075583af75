"""Edits one of the two triggers files, without touching other skills' entries."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sks.base import app_paths
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.base.platforms import is_symlink
from sks.base.text import CONTROL_CHARACTERS
from sks.changes import trash
from sks.changes.plan import Plan
from sks.changes.trash import TrashEntry
from sks.config.settings import Config
from sks.library import Library
from sks.skills import trigger_files
from sks.skills.skill import BRIDGE_NAMES, Skill
from sks.skills.trigger_files import hash_description

_SURROGATES = range(0xD800, 0xE000)
_INVISIBLE_TAGS = range(0xE0000, 0xE0080)
_FORBIDDEN_CHARACTERS = frozenset(
    map(chr, [*CONTROL_CHARACTERS, *_SURROGATES, *_INVISIBLE_TAGS])
) - {"\r"}


class TriggerStore:
    """The project's triggers file if `local`, or else the user's."""

    def __init__(self, library: Library, local: bool) -> None:
        self.project = library.project if local else None
        self.path = app_paths.trigger_file(self.project)
        self.source = "project" if local else "user"
        self.trash_id: str | None = None
        """The id of the backup that was made before any triggers were removed."""
        self.file = trigger_files.load(self.project)
        self._has_lost_triggers = False
        self._current_paths: dict[tuple[str, str], list[str]] = defaultdict(list)
        for skill in _list_covered_skills(library, local):
            self._current_paths[skill.name, hash_description(skill)].append(skill.path)

    def get_generated(self, skill: Skill) -> list[str]:
        return self.file.get_generated(skill) if self._applies_to(skill) else []

    def get_manual(self, skill: Skill) -> list[str]:
        return self.file.get_manual(skill, bool(self.project)) if self._applies_to(skill) else []

    def get_stale(self, skill: Skill) -> list[str]:
        """Return the triggers that were generated for the skill's earlier descriptions."""
        by_description = self.file.skills.get(skill.name, {})
        return [trigger for key in self._find_stale_keys(skill) for trigger in by_description[key]]

    def require_writable(self) -> None:
        """Refuse a symlinked project file, through which any other file could be changed."""
        if self.project and is_symlink(self.path):
            raise SksError(
                Message("{path} is a symlink. Replace it with a regular file.", path=self.path),
                "invalid_path",
            )

    @contextmanager
    def edit(self, plan: Plan, has_backup: bool = False) -> Iterator[None]:
        """Reload the file for the block, and save it afterwards if it changed.

        If triggers were removed, the trash gets a copy first, unless this command `has_backup`.
        """
        self.require_writable()
        self.file = plan.load(self.path, trigger_files.TriggerFile)
        self._has_lost_triggers = False
        self.trash_id = None
        before = self.file.model_dump()
        yield
        if self.file.model_dump() == before:
            return
        if self._has_lost_triggers and not has_backup:
            copy = TrashEntry(name=os.path.basename(self.path), paths=[os.path.realpath(self.path)])
            self.trash_id = trash.copy_to_trash(plan, copy)
        plan.write(self.path, trigger_files.encode(self.file, self.path))

    def replace_generated(self, skill: Skill, new: list[str]) -> None:
        """Replace the skill's generated triggers, both current and stale."""
        if self.get_generated(skill) not in ([], new):
            self._has_lost_triggers = True
        self.file.set_generated(skill, new)
        self.record_use(skill)
        self._drop_stale(skill)

    def add_manual(self, skill: Skill, trigger: str) -> None:
        self.file.set_manual(skill, bool(self.project), [*self.get_manual(skill), trigger])

    def remove_some(self, skill: Skill, triggers: list[str]) -> None:
        """Remove these from the skill's manual and generated triggers."""
        manual = [one for one in self.get_manual(skill) if one not in triggers]
        if manual != self.get_manual(skill):
            self.file.set_manual(skill, bool(self.project), manual)
            self._has_lost_triggers = True
        current = [one for one in self.get_generated(skill) if one not in triggers]
        if current != self.get_generated(skill):
            self._has_lost_triggers = True
            if current:
                self.file.set_generated(skill, current)
            else:
                self._remove_generated_list(skill.name, hash_description(skill))

    def remove_all(self, skill: Skill) -> None:
        self.remove_some(skill, self.get_manual(skill) + self.get_generated(skill))
        self._drop_stale(skill)

    def record_use(self, skill: Skill) -> None:
        """Record that the skill uses its triggers, so that editing a copy doesn't drop them."""
        if not self.project and self.get_generated(skill):
            key = hash_description(skill)
            self.file.set_skill_paths(
                skill.name, key, [*self.file.get_paths_using(skill.name, key), skill.path]
            )

    def _applies_to(self, skill: Skill) -> bool:
        return not self.project or skill.scope == "project"

    def _find_stale_keys(self, skill: Skill) -> list[str]:
        if not self._applies_to(skill):
            return []
        own_key = hash_description(skill)
        others = [key for key in self.file.skills.get(skill.name, {}) if key != own_key]
        if self.project:
            return [key for key in others if (skill.name, key) not in self._current_paths]
        return [key for key in others if skill.path in self.file.get_paths_using(skill.name, key)]

    def _drop_stale(self, skill: Skill) -> None:
        """Drop the skill's stale triggers, unless another skill may still use them."""
        for key in self._find_stale_keys(skill):
            users = {
                *self.file.get_paths_using(skill.name, key),
                *self._current_paths.get((skill.name, key), []),
            }
            if others := users - {skill.path}:
                self.file.set_skill_paths(skill.name, key, others)
            else:
                self._remove_generated_list(skill.name, key)

    def _remove_generated_list(self, name: str, key: str) -> None:
        self.file.remove_generated(name, key)
        self._has_lost_triggers = True


def load_project_store(library: Library) -> TriggerStore | None:
    """Return None, with a notice, if the project's file is unusable."""
    try:
        return TriggerStore(library, local=True)
    except SksError as error:
        library.notify(Message("The project's triggers are not used. {error}", error=error))
        return None


def load_stores(library: Library, local: bool) -> list[TriggerStore]:
    """Return the project's store and, unless `local`, the user's."""
    if local:
        return [TriggerStore(library, local=True)]
    return list(filter(None, [load_project_store(library), TriggerStore(library, local=False)]))


def find_active_triggers_by_source(
    skill: Skill, stores: list[TriggerStore]
) -> dict[str, list[str]]:
    """Return the triggers that apply to the skill, by each store's `source`."""
    files = {store.source: store.file for store in stores}
    return trigger_files.find_active_triggers(skill, files.get("project"), files.get("user"))


def _list_covered_skills(library: Library, local: bool) -> list[Skill]:
    """Return the skills that the file applies to, including those that `--path` excludes."""
    skills = library.skills()
    if library.paths and os.path.exists(app_paths.trigger_file(library.project if local else None)):
        skills += library.with_default_paths().skills()
    return [skill for skill in skills if skill.scope == "project" or not local]


def select_skills(library: Library, references: Sequence[str], local: bool = False) -> list[Skill]:
    """Return the named skills, or all. `local` limits them to the project's own."""
    if not references:
        skills = [skill for skill in library.skills() if skill.name not in BRIDGE_NAMES]
        return _filter_project_skills(library, skills) if local else skills
    skills = []
    for reference in references:
        found = library.find(reference)
        if local and not (found := _filter_project_skills(library, found)):
            raise UsageError(
                Message(
                    "{reference} is not this project's own skill. Leave out --local.",
                    reference=reference,
                )
            )
        skills += found
    return list(first_by_key(skills, lambda skill: skill.path).values())


def _filter_project_skills(library: Library, skills: list[Skill]) -> list[Skill]:
    """Return the skills that the project's committed file may mention.

    The scope is not enough, because `--path` and symlinks can give the user's skills project scope.
    """
    usual_config = Config(library.project, [])

    def is_own(skill: Skill) -> bool:
        if skill.scope != "project":
            return False
        real_path = os.path.realpath(skill.path)
        root = usual_config.find_root_containing(real_path)
        is_user_level = root is not None and root.scope != "project"
        return is_inside(real_path, library.project) and not is_user_level

    return list(filter(is_own, skills))


def group_copies(skills: list[Skill]) -> list[list[Skill]]:
    """Group the skills with the same name and description, which share their triggers."""
    groups: dict[tuple[str, str], list[Skill]] = {}
    for skill in skills:
        groups.setdefault((skill.name, hash_description(skill)), []).append(skill)
    return list(groups.values())


def is_valid_trigger_text(text: str) -> bool:
    """Return whether the text has no control characters other than tabs and newlines."""
    return _FORBIDDEN_CHARACTERS.isdisjoint(text)
