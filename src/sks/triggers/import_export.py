"""`sks triggers import` and `export`, as JSON Lines."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from sks.base.message import Message
from sks.base.text import fold_case, pluralize
from sks.base.textfile import normalize_newlines
from sks.changes.plan import Plan
from sks.library import Library
from sks.skills.skill import MAX_TRIGGER_CHARACTERS, MAX_TRIGGERS, Skill, normalize_triggers
from sks.skills.trigger_files import hash_description
from sks.triggers.file_editor import (
    TriggerStore,
    find_active_triggers_by_source,
    group_copies,
    is_valid_trigger_text,
    load_project_store,
    load_stores,
    select_skills,
)


class BadLine(NamedTuple):
    line: int
    cause: str


class ImportResult(NamedTuple):
    imported: list[str]
    """The names of the skills."""
    unknown: list[str]
    bad_lines: list[BadLine]
    file: str
    trashed: list[str]


def import_triggers(
    plan: Plan, library: Library, text: str, *, local: bool = False
) -> ImportResult:
    """Replace skills' generated triggers with those in the JSON Lines text."""
    good, bad = _parse_lines(text)
    by_skill, unknown = _match_lines_to_skills(good, select_skills(library, (), local))
    store = TriggerStore(library, local)
    with store.edit(plan):
        for skill, triggers in by_skill.items():
            kept = normalize_triggers(triggers)
            if kept != list(dict.fromkeys(triggers)):
                library.notify(
                    Message(
                        "The triggers of {name} are cut to the limit of {count} triggers of "
                        "{length} characters.",
                        name=skill.name,
                        count=MAX_TRIGGERS,
                        length=MAX_TRIGGER_CHARACTERS,
                    )
                )
            store.replace_generated(skill, kept)
    if not local:
        _warn_if_overridden(library, list(by_skill))
    names = sorted({skill.name for skill in by_skill})
    return ImportResult(names, unknown, bad, store.path, [store.trash_id] if store.trash_id else [])


class TriggerLine(NamedTuple):
    name: str
    triggers: list[str]
    description_hash: str | None = None
    """Identifies the skill when several with different descriptions share the name."""

    def record(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value is not None}


def export_triggers(
    library: Library, references: Sequence[str] = (), local: bool = False
) -> list[TriggerLine]:
    """Return the active stored triggers of the named skills, or of all."""
    stores = load_stores(library, local)
    descriptions = Counter(group[0].name for group in group_copies(library.skills()))
    exported, stale = [], []
    for skill, *_ in group_copies(select_skills(library, references, local)):
        if triggers := list(
            dict.fromkeys(chain(*find_active_triggers_by_source(skill, stores).values()))
        ):
            key = hash_description(skill) if descriptions[skill.name] > 1 else None
            exported.append(TriggerLine(skill.name, triggers, key))
        elif any(store.get_stale(skill) for store in stores):
            stale.append(skill)
    if stale:
        library.notify(
            Message(
                "The stale triggers of {count} are left out.", count=pluralize(len(stale), "skill")
            )
        )
    return exported


def _match_lines_to_skills(
    given: list[TriggerLine], skills: list[Skill]
) -> tuple[dict[Skill, list[str]], list[str]]:
    """Return the triggers for each skill, and the names that match no skill."""
    by_name = defaultdict(list)
    for skill in skills:
        by_name[fold_case(skill.name)].append(skill)
    by_skill: dict[Skill, list[str]] = defaultdict(list)
    unknown = []
    for line in given:
        meant = _find_skills_for_line(line, by_name.get(fold_case(line.name), []))
        for skill in meant:
            by_skill[skill] += line.triggers
        if not meant:
            unknown.append(line.name)
    return by_skill, list(dict.fromkeys(unknown))


def _find_skills_for_line(line: TriggerLine, same_name: list[Skill]) -> list[Skill]:
    """Ignore case, unless it distinguishes two skills."""
    named = [skill for skill in same_name if skill.name == line.name] or same_name
    if line.description_hash is None:
        return named
    return [skill for skill in named if hash_description(skill) == line.description_hash]


def _warn_if_overridden(library: Library, skills: list[Skill]) -> None:
    """Warn about the skills whose triggers in the project's file take precedence."""
    if project_store := load_project_store(library):
        for skill in filter(project_store.get_generated, skills):
            library.notify(
                Message(
                    "{name} still uses the triggers in {path}. To replace those, pass --local.",
                    name=skill.name,
                    path=project_store.path,
                )
            )


def _parse_lines(text: str) -> tuple[list[TriggerLine], list[BadLine]]:
    """Return the valid lines, and an error for each other line."""
    good, bad = [], []
    for number, line in enumerate(normalize_newlines(text).split("\n"), 1):
        # Concatenated files have a byte order mark at the start of each part.
        if content := line.lstrip("\ufeff").strip():
            try:
                good.append(_parse_line(content))
            except ValueError as error:
                bad.append(BadLine(number, str(error)))
    return good, bad


def _parse_line(text: str) -> TriggerLine:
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
    return TriggerLine(name.strip(), _validate_triggers(row.get("triggers")), key)


def _validate_triggers(triggers: object) -> list[str]:
    if not isinstance(triggers, list) or not all(isinstance(item, str) for item in triggers):
        raise ValueError('"triggers" must be a list of strings.')
    if not all(map(is_valid_trigger_text, triggers)):
        raise ValueError("A trigger contains a control character.")
    filled = [" ".join(trigger.split()) for trigger in triggers if trigger.strip()]
    if not filled:
        raise ValueError('"triggers" is empty. To remove triggers, use `sks triggers clear`.')
    return filled
