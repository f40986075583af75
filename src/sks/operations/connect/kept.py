"""The skills that were given to `--except`, whose descriptions are to reach the model."""

import os
from collections.abc import Sequence

from sks.base.names import folded
from sks.library import Library
from sks.storage import agent_settings
from sks.storage.plan import Plan


def names_of(library: Library, references: Sequence[str]) -> list[str]:
    """Return the name of the skill that each name, folder's name or path stands for."""
    if not references:
        return []
    skills = library.skills()
    folders = {os.path.basename(skill.folder): skill.name for skill in skills if skill.folder}
    links = {os.path.basename(alias): os.path.basename(alias) for alias, _ in library.aliases()}
    own = {skill.name: skill.name for skill in skills}
    names = {folded(spelling): name for spelling, name in (links | folders | own).items()}
    return [names.get(folded(text)) or library.find(text)[0].name for text in references]


def change(plan: Plan, add: Sequence[str] = (), drop: Sequence[str] = ()) -> None:
    """Record some names, and forget others."""
    stored = agent_settings.load_record(plan)
    names = {folded(name): name for name in [*stored.kept_listed, *add]}
    for name in drop:
        names.pop(folded(name), None)
    stored.kept_listed = list(names.values())
    agent_settings.save_record(plan, stored)
