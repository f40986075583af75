"""Imports and exports stored triggers."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from sks.base.text import count, folded
from sks.base.textfile import with_unix_line_ends
from sks.library import Library
from sks.skills.skill import MAX_TRIGGER_CHARACTERS, MAX_TRIGGERS, Skill, bounded_triggers
from sks.skills.triggers import description_hash
from sks.storage.plan import Plan
from sks.triggers.stored import (
    TriggerStore,
    chosen_skills,
    grouped_copies,
    in_force,
    is_plain,
    projects_if_readable,
    stores_in_use,
)

_LIMITS = f"{MAX_TRIGGERS} triggers of {MAX_TRIGGER_CHARACTERS} characters"


class BadLine(NamedTuple):
    line: int
    cause: str


class Imported(NamedTuple):
    imported: list[str]
    """The names of the skills."""
    unknown: list[str]
    bad_lines: list[BadLine]
    file: str
    trashed: list[str]


def import_triggers(plan: Plan, library: Library, text: str, *, local: bool = False) -> Imported:
    """Give the library's skills the triggers in these JSON Lines, in place of their stored ones."""
    good, bad = _parse_lines(text)
    by_skill, unknown = _match(good, chosen_skills(library, (), local))
    store = TriggerStore(library, local)
    with store.editing(plan):
        for skill, triggers in by_skill.items():
            kept = bounded_triggers(triggers)
            if kept != list(dict.fromkeys(triggers)):
                library.notify(f"The triggers of {skill.name} are cut to the limit of {_LIMITS}.")
            store.put(skill, kept)
    if not local:
        _mention_hidden(library, list(by_skill))
    names = sorted({skill.name for skill in by_skill})
    return Imported(names, unknown, bad, store.path, [store.trash_id] if store.trash_id else [])


class Line(NamedTuple):
    name: str
    triggers: list[str]
    description_hash: str | None = None
    """Says which skill is meant, where several with different descriptions share the name."""

    def record(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value is not None}


def export_triggers(
    library: Library, references: Sequence[str] = (), local: bool = False
) -> list[Line]:
    """Return the current stored triggers of the named skills, or of all, as `import` reads them."""
    stores = stores_in_use(library, local)
    descriptions = Counter(group[0].name for group in grouped_copies(library.skills()))
    exported, stale = [], []
    for skill, *_ in grouped_copies(chosen_skills(library, references, local)):
        if triggers := list(dict.fromkeys(chain(*in_force(skill, stores).values()))):
            key = description_hash(skill) if descriptions[skill.name] > 1 else None
            exported.append(Line(skill.name, triggers, key))
        elif any(store.stale(skill) for store in stores):
            stale.append(skill)
    if stale:
        library.notify(f"The stale triggers of {count(len(stale), 'skill')} are left out.")
    return exported


def _match(given: list[Line], skills: list[Skill]) -> tuple[dict[Skill, list[str]], list[str]]:
    """Return each skill's triggers from all of its lines, and the names that no skill has."""
    by_name = defaultdict(list)
    for skill in skills:
        by_name[folded(skill.name)].append(skill)
    by_skill: dict[Skill, list[str]] = defaultdict(list)
    unknown = []
    for line in given:
        meant = _meant_by(line, by_name.get(folded(line.name), []))
        for skill in meant:
            by_skill[skill] += line.triggers
        if not meant:
            unknown.append(line.name)
    return by_skill, list(dict.fromkeys(unknown))


def _meant_by(line: Line, namesakes: list[Skill]) -> list[Skill]:
    """Return the skills that a line is for. Letter case counts only where it tells them apart."""
    named = [skill for skill in namesakes if skill.name == line.name] or namesakes
    if line.description_hash is None:
        return named
    return [skill for skill in named if description_hash(skill) == line.description_hash]


def _mention_hidden(library: Library, skills: list[Skill]) -> None:
    """Name the skills for which the project's file, which comes first, has triggers too."""
    if projects := projects_if_readable(library):
        for skill in filter(projects.current, skills):
            library.notify(f"{skill.name} still uses the triggers in {projects.path}. See --local.")


def _parse_lines(text: str) -> tuple[list[Line], list[BadLine]]:
    """Return the lines that can be used, and what is wrong with the others."""
    good, bad = [], []
    for number, line in enumerate(with_unix_line_ends(text).split("\n"), 1):
        # Files that were joined have a byte order mark at the start of each part.
        if content := line.lstrip("\ufeff").strip():
            try:
                good.append(_parse_line(content))
            except ValueError as error:
                bad.append(BadLine(number, str(error)))
    return good, bad


def _parse_line(text: str) -> Line:
    if not text.startswith("{"):
        raise ValueError('Each line must be one object, {"name": …, "triggers": […]}.')
    try:
        row = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not JSON: {error.msg} (column {error.colno}).") from None
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None
    name, key = row.get("name"), row.get("description_hash")
    if not isinstance(name, str) or not name.strip():
        raise ValueError('"name" must be the name of a skill.')
    if not isinstance(key, str | None):
        raise ValueError('"description_hash" must be text.')
    return Line(name.strip(), _checked_triggers(row.get("triggers")), key)


def _checked_triggers(triggers: object) -> list[str]:
    if not isinstance(triggers, list) or not all(isinstance(item, str) for item in triggers):
        raise ValueError('"triggers" must be a list of texts.')
    if not all(map(is_plain, triggers)):
        raise ValueError("A trigger holds a control character.")
    filled = [" ".join(trigger.split()) for trigger in triggers if trigger.strip()]
    if not filled:
        raise ValueError('"triggers" is empty. `sks triggers clear` removes triggers.')
    return filled
