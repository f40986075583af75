"""Tracks which skills a source has offered, so that `update` can report new ones."""

import os
import shlex
from contextlib import suppress

from sks.base.errors import SksError
from sks.base.paths import is_inside, relative_posix_path
from sks.install.gitignored_files import IgnoreFilter
from sks.install.installer import Installer
from sks.install.outcome import NewSkill
from sks.install.source import fetch
from sks.install.source.fetch import Checkout
from sks.install.source.selecting import Candidate, slugify
from sks.install.state.lockfile import LockEntry, SeenSkills
from sks.install.state.store import Store

_WHOLE_SOURCE = "."


def record_seen(store: Store, checkout: Checkout, candidates: list[Candidate]) -> SeenSkills:
    """Record what the source offers when it is added, so that none of it is reported as new."""
    return SeenSkills(
        source=checkout.format_source_for_lock(store),
        ref=checkout.source.ref,
        path=relative_posix_path(checkout.start, checkout.folder) or _WHOLE_SOURCE,
        skills=sorted(_list_default_skill_names(candidates)),
    )


def find_new_skills(
    installer: Installer, checkout: Checkout, entry: LockEntry, candidates: list[Candidate]
) -> tuple[list[NewSkill], list[SeenSkills]]:
    """Return the new skills in an entry's source, and the updated records for the lock file.

    `candidates` are from the whole checkout. Saving the records makes each skill be reported once.
    """
    lock = installer.store.load_lock()
    origin = (entry.source, entry.ref)
    records = lock.get_seen_skills(entry)
    installed = [other for other in lock.skills.values() if (other.source, other.ref) == origin]
    taken = {other.path for other in installed}
    others = [
        candidate
        for candidate in candidates
        if relative_posix_path(candidate.path, checkout.folder) not in taken
    ]
    if not records:
        known = _list_default_skill_names(candidates) - _find_names_added_since_lock(
            installer, checkout, installed, _list_default_skill_names(others)
        )
        records = [SeenSkills(source=entry.source, ref=entry.ref, skills=sorted(known))]
    known = {name for seen in records for name in seen.skills}
    known |= _list_default_skill_names(candidates) - _list_default_skill_names(others)
    found: dict[str, NewSkill] = {}
    current = []
    for seen in records:
        now = _list_names_in_source_folder(installer, checkout, seen.path, candidates)
        for name in now - known:
            found.setdefault(name, _describe_new_skill(installer.store, checkout, seen, name))
        current.append(seen.model_copy(update={"skills": sorted(now.union(seen.skills))}))
    return sorted(found.values()), current


def _list_default_skill_names(candidates: list[Candidate]) -> set[str]:
    return {slugify(candidate.name) for candidate in candidates if candidate.is_default} - {""}


def _list_names_in_source_folder(
    installer: Installer, checkout: Checkout, path: str, candidates: list[Candidate]
) -> set[str]:
    """Return the names that `add` would install from this folder of the source."""
    start = os.path.realpath(os.path.join(checkout.folder, path))
    if not is_inside(start, checkout.folder) or not os.path.exists(start):
        return set()
    if start != checkout.folder:
        candidates = installer.find_candidates(start)
    ignored = IgnoreFilter(checkout, candidates)
    return _list_default_skill_names(
        [candidate for candidate in candidates if not ignored.is_ignored(candidate)]
    )


def _find_names_added_since_lock(
    installer: Installer, checkout: Checkout, installed: list[LockEntry], names: set[str]
) -> set[str]:
    """Return the names that no locked commit had, for a lock file without `seen`.

    If no locked commit can be fetched, nothing counts as new.
    """
    commits = {entry.commit for entry in installed if entry.commit}
    if checkout.commit in commits:
        return set()
    gained = None
    for commit in sorted(commits):
        if not names:
            break
        with suppress(SksError), fetch.open_checkout(checkout.source, commit) as earlier:
            names = names - _list_default_skill_names(installer.find_candidates(earlier.folder))
            gained = names
    return gained or set()


def _describe_new_skill(store: Store, checkout: Checkout, seen: SeenSkills, name: str) -> NewSkill:
    location = checkout.source.location if checkout.source.is_local else seen.source
    argv = ["sks", "add", f"{location}#{seen.ref}" if seen.ref else location]
    if seen.path != _WHOLE_SOURCE:
        argv += ["--subdir", seen.path]
    argv += ["--skill", name]
    if store.project:
        argv.append("--local")
    return NewSkill(name, seen.source, shlex.join(argv))
