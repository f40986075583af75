"""`sks update`: updates installed skills from their sources."""

import os
from collections.abc import Sequence

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.base.text import did_you_mean
from sks.changes.execute import recover_if_needed
from sks.install.installer import Installer, InstallOptions
from sks.install.outcome import InstallSummary, NewSkill, sort_by_name
from sks.install.refetch import refetch_skills
from sks.install.source.selecting import slugify
from sks.install.state.store import InstalledSkill, Store
from sks.library import Library


def update_skills(
    library: Library,
    references: Sequence[str],
    options: InstallOptions,
    local: bool | None = None,
    *,
    with_diff: bool = False,
) -> InstallSummary:
    """Update the skills with these names or paths, or all installed ones.

    `local` limits that to the project's skills if True, and to the user's if False. `with_diff`
    makes it a dry run whose outcomes include a diff.
    """
    if with_diff:
        options = options._replace(consent=options.consent._replace(dry_run=True))
    if local is None:
        stores = [Store(library.project), Store()]
    else:
        stores = [Store.for_scope(library.project, local)]
    recover_if_needed(options.consent)
    installed = _list_installed_skills(stores)
    if references:
        chosen = [_find_installed(installed, reference) for reference in references]
    else:
        chosen = list(installed.values())
    outcomes = []
    new_skills: list[NewSkill] = []
    for store in stores:
        entries = {skill.name: skill.entry for skill in chosen if skill.store == store}
        fetched = refetch_skills(
            Installer(library, store, options), entries, pinned=False, with_diff=with_diff
        )
        outcomes += sort_by_name(fetched.outcomes)
        new_skills += fetched.new_skills or []
    return InstallSummary(outcomes, new_skills)


def _list_installed_skills(stores: list[Store]) -> dict[str, InstalledSkill]:
    """Return the skills in these stores' lock files, by folder."""
    installed = {}
    for store in stores:
        for name, entry in store.load_lock().skills.items():
            installed[store.installed_folder(name, entry)] = InstalledSkill(store, name, entry)
    return installed


def _find_installed(installed: dict[str, InstalledSkill], reference: str) -> InstalledSkill:
    """Return the one skill with this name, or whose folder contains this path."""
    if os.sep in reference:
        path = os.path.abspath(reference)
        folders = [folder for folder in installed if is_inside(path, folder)]
    else:
        name = slugify(reference)
        folders = [folder for folder, skill in installed.items() if skill.name == name]
    if not folders:
        near = did_you_mean(reference, (skill.name for skill in installed.values()))
        raise SksError(
            Message(
                "No installed skill is named {reference!r}.{hint}", reference=reference, hint=near
            ),
            "skill_not_found",
        )
    if len(folders) > 1:
        message = Message(
            "Several skills are named {reference!r}. Give a path:", reference=reference
        )
        raise SksError(message, "ambiguous_name", folders)
    return installed[folders[0]]
