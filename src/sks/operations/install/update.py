"""Brings installed skills up to date with their sources."""

import os
from collections.abc import Sequence

from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.library import Library
from sks.operations.install.installer import Installer, Options
from sks.operations.install.outcome import Newcomer, Summary, by_name
from sks.operations.install.refetch import refetch
from sks.skills.source.offer import slug
from sks.storage.plan import catch_up
from sks.storage.shelf import Installed, Shelf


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
        shelves = [Shelf(library.project), Shelf()]
    else:
        shelves = [Shelf.of(library.project, local)]
    catch_up(options.consent)
    installed = _installed_on(shelves)
    if references:
        chosen = [_named(installed, reference) for reference in references]
    else:
        chosen = list(installed.values())
    outcomes = []
    newcomers: list[Newcomer] = []
    for shelf in shelves:
        entries = {skill.name: skill.entry for skill in chosen if skill.shelf == shelf}
        fetched = refetch(
            Installer(library, shelf, options), entries, pinned=False, with_diff=with_diff
        )
        outcomes += by_name(fetched.outcomes)
        newcomers += fetched.newcomers or []
    return Summary(outcomes, newcomers)


def _installed_on(shelves: list[Shelf]) -> dict[str, Installed]:
    """Return the skills in these shelves' locks, by folder."""
    installed = {}
    for shelf in shelves:
        for name, entry in shelf.lock().skills.items():
            installed[shelf.place_of(name, entry)] = Installed(shelf, name, entry)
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
