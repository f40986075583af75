"""Changes one of the two files of triggers, without touching what belongs to other skills."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from sks.base import places
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by
from sks.base.paths import is_inside
from sks.base.text import CONTROLS
from sks.library import Library
from sks.skills import triggers
from sks.skills.config import Config
from sks.skills.skill import BRIDGE_NAMES, Skill
from sks.skills.triggers import description_hash
from sks.storage import trash
from sks.storage.plan import Plan
from sks.storage.trash import Trashed

State = Literal["current", "stale", "none"]

_SURROGATES = range(0xD800, 0xE000)
_INVISIBLE_TAGS = range(0xE0000, 0xE0080)
_UNFIT = frozenset(map(chr, [*CONTROLS, *_SURROGATES, *_INVISIBLE_TAGS])) - {"\r"}


class TriggerStore:
    """The project's file if `local`, or else the user's, as one command sees it."""

    def __init__(self, library: Library, local: bool) -> None:
        self.project = library.project if local else None
        self.path = places.trigger_file(self.project)
        self.source = "project" if local else "user"
        self.trash_id: str | None = None
        """Names the copy of the file that was made before any triggers left it."""
        self.file = triggers.load(self.project)
        self._has_lost_triggers = False
        self._live: dict[tuple[str, str], list[str]] = defaultdict(list)
        for skill in _skills_in_view(library, local):
            self._live[skill.name, description_hash(skill)].append(skill.path)

    def current(self, skill: Skill) -> list[str]:
        return self.file.current(skill) if self._speaks_for(skill) else []

    def taught(self, skill: Skill) -> list[str]:
        return self.file.taught_to(skill, bool(self.project)) if self._speaks_for(skill) else []

    def stale(self, skill: Skill) -> list[str]:
        """Return the triggers that were written for the skill's earlier descriptions."""
        by_description = self.file.skills.get(skill.name, {})
        return [trigger for key in self._stale_keys(skill) for trigger in by_description[key]]

    def require_writable(self) -> None:
        """Refuse a project's file that is a link, through which any other file could be changed."""
        if self.project and os.path.islink(self.path):
            raise SksError(f"{self.path} is a link. Replace it with a file.", "invalid_path")

    @contextmanager
    def editing(self, plan: Plan, has_copy: bool = False) -> Iterator[None]:
        """Read the file again, and afterwards save it if it changed.

        If triggers leave it, the trash gets a copy first, unless this command `has_copy` already.
        """
        self.require_writable()
        self.file = plan.load(self.path, triggers.TriggerFile)
        self._has_lost_triggers = False
        self.trash_id = None
        before = self.file.model_dump()
        yield
        if self.file.model_dump() == before:
            return
        if self._has_lost_triggers and not has_copy:
            copy = Trashed(name=os.path.basename(self.path), paths=[os.path.realpath(self.path)])
            self.trash_id = trash.keep_copy(plan, copy)
        plan.write(self.path, triggers.encoded(self.file, self.path))

    def put(self, skill: Skill, new: list[str]) -> None:
        """Give the skill these triggers in place of its current and its stale ones."""
        if self.current(skill) not in ([], new):
            self._has_lost_triggers = True
        self.file.put(skill, new)
        self.note_use(skill)
        self._give_up_stale(skill)

    def teach(self, skill: Skill, trigger: str) -> None:
        self.file.set_taught(skill, bool(self.project), [*self.taught(skill), trigger])

    def forget(self, skill: Skill, triggers: list[str]) -> None:
        """Take these from the skill's taught and current triggers."""
        taught = [one for one in self.taught(skill) if one not in triggers]
        if taught != self.taught(skill):
            self.file.set_taught(skill, bool(self.project), taught)
            self._has_lost_triggers = True
        current = [one for one in self.current(skill) if one not in triggers]
        if current != self.current(skill):
            self._has_lost_triggers = True
            if current:
                self.file.put(skill, current)
            else:
                self._drop(skill.name, description_hash(skill))

    def remove(self, skill: Skill) -> None:
        """Remove the skill's triggers: taught, current and stale."""
        self.forget(skill, self.taught(skill) + self.current(skill))
        self._give_up_stale(skill)

    def note_use(self, skill: Skill) -> None:
        """Record that the skill relies on its current triggers, so that no copy takes them away."""
        if not self.project and self.current(skill):
            key = description_hash(skill)
            self.file.set_users(skill.name, key, [*self.file.users(skill.name, key), skill.path])

    def _speaks_for(self, skill: Skill) -> bool:
        return not self.project or skill.scope == "project"

    def _stale_keys(self, skill: Skill) -> list[str]:
        if not self._speaks_for(skill):
            return []
        own_key = description_hash(skill)
        others = [key for key in self.file.skills.get(skill.name, {}) if key != own_key]
        if self.project:
            return [key for key in others if (skill.name, key) not in self._live]
        return [key for key in others if skill.path in self.file.users(skill.name, key)]

    def _give_up_stale(self, skill: Skill) -> None:
        """Drop the skill's stale triggers, except those that another skill may still need."""
        for key in self._stale_keys(skill):
            users = {*self.file.users(skill.name, key), *self._live.get((skill.name, key), [])}
            if others := users - {skill.path}:
                self.file.set_users(skill.name, key, others)
            else:
                self._drop(skill.name, key)

    def _drop(self, name: str, key: str) -> None:
        self.file.drop(name, key)
        self._has_lost_triggers = True


def projects_if_readable(library: Library) -> TriggerStore | None:
    """Return the project's file, unless it is unusable. Searches then do without it too."""
    try:
        return TriggerStore(library, local=True)
    except SksError as error:
        library.notify(f"The project's triggers are not used. {error}")
        return None


def stores_in_use(library: Library, local: bool) -> list[TriggerStore]:
    """Return the project's file and then, unless `local`, the user's."""
    if local:
        return [TriggerStore(library, local=True)]
    return list(filter(None, [projects_if_readable(library), TriggerStore(library, local=False)]))


def in_force(skill: Skill, stores: list[TriggerStore]) -> dict[str, list[str]]:
    """Return the triggers that count for the skill in these files, by each file's `source`."""
    files = {store.source: store.file for store in stores}
    return triggers.in_force(skill, files.get("project"), files.get("user"))


def _skills_in_view(library: Library, local: bool) -> list[Skill]:
    """Return the skills that the file may speak for, also those that `--path` leaves out."""
    skills = library.skills()
    if library.paths and os.path.exists(places.trigger_file(library.project if local else None)):
        skills += library.with_usual_paths().skills()
    return [skill for skill in skills if skill.scope == "project" or not local]


def chosen_skills(library: Library, references: Sequence[str], local: bool = False) -> list[Skill]:
    """Return the named skills or, without names, all. `local` keeps to the project's own."""
    if not references:
        skills = [skill for skill in library.skills() if skill.name not in BRIDGE_NAMES]
        return _projects_own(library, skills) if local else skills
    skills = []
    for reference in references:
        found = library.find(reference)
        if local and not (found := _projects_own(library, found)):
            raise UsageError(f"{reference} is not this project's own skill. Leave out --local.")
        skills += found
    return list(first_by(skills, lambda skill: skill.path).values())


def _projects_own(library: Library, skills: list[Skill]) -> list[Skill]:
    """Return those skills that the project's committed file may name.

    The scope alone does not tell, because `--path` and links bring the user's skills into it.
    """
    usual_config = Config(library.project, [])

    def is_own(skill: Skill) -> bool:
        if skill.scope != "project":
            return False
        real_path = os.path.realpath(skill.path)
        root = usual_config.root_of(real_path)
        is_users = root is not None and root.scope != "project"
        return is_inside(real_path, library.project) and not is_users

    return list(filter(is_own, skills))


def grouped_copies(skills: list[Skill]) -> list[list[Skill]]:
    """Group the skills that have one name and one description, and so share their triggers."""
    groups: dict[tuple[str, str], list[Skill]] = {}
    for skill in skills:
        groups.setdefault((skill.name, description_hash(skill)), []).append(skill)
    return list(groups.values())


# Tells which triggers each skill has, and where they come from.


class Listed(NamedTuple):
    """The triggers of one skill."""

    name: str
    path: str
    state: State
    sources: list[str]
    """Which of the `header`, the `project`'s file and the `user`'s file the triggers are in."""
    triggers: list[str]


def list_triggers(
    library: Library, references: Sequence[str] = (), local: bool = False
) -> list[Listed]:
    """Return the triggers of the named skills, or of all. `local` keeps to the project's own."""
    stores = stores_in_use(library, local)
    return [_listed(skill, stores) for skill in chosen_skills(library, references, local)]


def count_lacking(library: Library) -> int:
    """Count the skills that `sks triggers generate` would send. Only the index is read."""
    skills = chosen_skills(library, ())
    lacking = [skill for skill in skills if not skill.disabled and not skill.triggers]
    return len(grouped_copies(lacking))


def _listed(skill: Skill, stores: list[TriggerStore]) -> Listed:
    """Describe a skill by the triggers that count or, if none do, by its stale ones."""
    current = {"header": list(skill.header_triggers), **in_force(skill, stores)}
    if any(current.values()):
        return _from_sources(skill, "current", current)
    stale = {store.source: store.stale(skill) for store in stores}
    return _from_sources(skill, "stale" if any(stale.values()) else "none", stale)


def _from_sources(skill: Skill, state: State, by_source: dict[str, list[str]]) -> Listed:
    sources = [source for source, triggers in by_source.items() if triggers]
    distinct = dict.fromkeys(trigger for source in sources for trigger in by_source[source])
    return Listed(skill.name, skill.record()["path"], state, sources, list(distinct))


def is_plain(text: str) -> bool:
    """Tell whether the text has no control characters other than tabs and line ends."""
    return _UNFIT.isdisjoint(text)
