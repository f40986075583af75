"""Brings installed skills up to date with their sources."""

import os
from collections.abc import Sequence

from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.text import did_you_mean
from sks.install.installer import (
    Installer,
    Newcomer,
    Options,
    Summary,
    by_name,
)
from sks.install.refetch import refetch
from sks.library import Library
from sks.skills.source.choosing import slug
from sks.storage.plan import catch_up
from sks.storage.store import Installed, Store


def update(
    library: Library,
    references: Sequence[str],
    options: Options,
    local: bool | None = None,
    *,
    with_diff: bool = False,
) -> Summary:
    """Update the skills with these names or paths or, without any, all that are installed.

    `local` narrows that to the project's skills if true, and to the user's own if false.
    `with_diff` makes it a dry run, whose outcomes have the text that would change.
    """
    if with_diff:
        options = options._replace(consent=options.consent._replace(dry_run=True))
    if local is None:
        stores = [Store(library.project), Store()]
    else:
        stores = [Store.of(library.project, local)]
    catch_up(options.consent)
    installed = _installed_in(stores)
    if references:
        chosen = [_named(installed, reference) for reference in references]
    else:
        chosen = list(installed.values())
    outcomes = []
    newcomers: list[Newcomer] = []
    for store in stores:
        entries = {skill.name: skill.entry for skill in chosen if skill.store == store}
        fetched = refetch(
            Installer(library, store, options), entries, pinned=False, with_diff=with_diff
        )
        outcomes += by_name(fetched.outcomes)
        newcomers += fetched.newcomers or []
    return Summary(outcomes, newcomers)


def _installed_in(stores: list[Store]) -> dict[str, Installed]:
    """Return the skills in these stores' locks, by folder."""
    installed = {}
    for store in stores:
        for name, entry in store.lock().skills.items():
            installed[store.place_of(name, entry)] = Installed(store, name, entry)
    return installed


def _named(installed: dict[str, Installed], reference: str) -> Installed:
    """Return the one skill that has this name, or whose folder holds this path."""
    if os.sep in reference:
        path = os.path.abspath(reference)
        folders = [folder for folder in installed if is_inside(path, folder)]
    else:
        name = slug(reference)
        folders = [folder for folder, skill in installed.items() if skill.name == name]
    if not folders:
        near = did_you_mean(reference, (skill.name for skill in installed.values()))
        raise SksError(f"No installed skill is named {reference!r}.{near}", "skill_not_found")
    if len(folders) > 1:
        message = f"Several skills are named {reference!r}. Give a path:"
        raise SksError(message, "ambiguous_name", folders)
    return installed[folders[0]]
