"""Installs skills from sources, reproduces a lock file, and updates what was installed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from sks.base.display import one_line
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.library import Library
from sks.operations.install import discover, git, lock_trust, sources, vet
from sks.operations.install.discover import Offer
from sks.operations.install.ignored import Ignored
from sks.operations.install.placement import Placement
from sks.operations.install.sources import Source
from sks.skills.problem import Problem
from sks.storage import receipts, swap, writing
from sks.storage.lockfile import LockEntry
from sks.storage.shelf import Shelf

_FILE_ERRORS = ("file", "unreadable", "write_failed", "skill_exists")
_NAMES_SHOWN = 10


@dataclass
class Outcome:
    name: str
    status: str = "unchanged"
    """Or `installed`, `updated` or `failed`."""
    path: str = ""
    commit: str | None = None
    changes: dict[str, str] = field(default_factory=dict)
    """Says of each file that differs whether it was `added`, `changed` or `removed`."""
    risks: list[dict[str, object]] = field(default_factory=list)
    error: str | None = None
    kind: str | None = None
    """The error's code."""
    left_behind: list[str] = field(default_factory=list)
    """The files that are not copied, because git ignores them or they are `.env` files."""

    @property
    def category(self) -> str:
        """Whose failure it was: the `network`'s, `git`'s, a `file`'s, or the `skill`'s."""
        if self.kind in ("network", "git"):
            return self.kind
        return "file" if self.kind in _FILE_ERRORS else "skill"


class _Step(NamedTuple):
    """What is to be written for one skill, once it has passed every check."""

    placement: Placement
    outcome: Outcome
    with_files: bool
    links: list[str]


@contextmanager
def recording_failure(*outcomes: Outcome) -> Iterator[None]:
    """One skill's failure never stops the others."""
    try:
        yield
    except (SksError, OSError) as error:
        for it in outcomes:
            it.status, it.error, it.kind = "failed", str(error), getattr(error, "code", "file")


@dataclass
class Installer:
    library: Library
    shelf: Shelf
    approve: Callable[[str, list[Problem]], None]
    """Gets a skill's name and its risk findings, and raises to refuse it."""
    dry_run: bool = False
    force: bool = False

    def offered(self, source: Source) -> list[Offer]:
        with git.fetched(source) as checkout:
            offers = self._offers(checkout.start)
        return discover.choose(
            offers, [source.skill] if source.skill else [it.name for it in offers]
        )

    def add(self, source: Source, names: list[str], agents: list[str]) -> list[Outcome]:
        outcomes, steps = [], []
        writing.resume(dry_run=self.dry_run)
        with git.fetched(source) as checkout:
            wanted = [*names, source.skill] if source.skill else names
            offers = self._offers(checkout.start)
            ignored = Ignored(checkout, offers)
            entries = self.shelf.lock().skills
            # Of two skills with one name, the one that git does not ignore is taken.
            for offer in discover.choose(sorted(offers, key=ignored.has), wanted):
                if ignored.has(offer) and not wanted and offer.unit != checkout.start:
                    message = (
                        f"Git ignores {offer.path}, so it stays. --skill {offer.name} adds it."
                    )
                    self.library.notify(one_line(message))
                    continue
                outcomes.append(outcome := Outcome(offer.name))
                with recording_failure(outcome):
                    offer = ignored.applied_to(offer)
                    old = entries.get(offer.folder_name)
                    placement = Placement(self.shelf, offer.folder_name, old, checkout, offer)
                    if old and _bare(old.source) != _bare(placement.entry.source):
                        message = f"{offer.name} came from {old.source}. Remove it first."
                        raise SksError(message, "skill_exists")
                    steps.append(self._plan(placement, outcome, agents, exactly=self.force))
            if steps and not self.dry_run:
                lock_trust.note_source(self.shelf, source)
            self._commit(steps)
        return outcomes

    def reproduce(self) -> list[Outcome]:
        """Make the folder hold what the lock says. What is already whole needs no network."""
        outcomes, missing = [], {}
        with writing.exclusively(self.dry_run):
            entries = self.shelf.lock().skills
            if entries and not self.dry_run:
                swap.recover(self.shelf.confined(self.shelf.folder))
            for name, entry in entries.items():
                if not entry.is_whole(target := self.shelf.place(name)):
                    missing[name] = entry
                    continue
                outcomes.append(outcome := Outcome(name, path=target, commit=entry.commit))
                with recording_failure(outcome):
                    links = self.shelf.agent_links(entry.agents, target)
                    if not self.dry_run:
                        receipts.keep(target, entry.expected)
                        for link in links:
                            self.shelf.link(link, target)
        return sorted(outcomes + self._refetch(missing, pinned=True), key=lambda it: it.name)

    def update(self, entries: dict[str, LockEntry]) -> list[Outcome]:
        return sorted(self._refetch(entries, pinned=False), key=lambda it: it.name)

    def _offers(self, start: str) -> list[Offer]:
        return discover.offers(start, self.library.config().max_file_size)

    def _refetch(self, entries: dict[str, LockEntry], pinned: bool) -> list[Outcome]:
        """Each source is fetched once for all the skills that came from it."""
        outcomes = {name: Outcome(name) for name in entries}
        groups: dict[tuple[str, str | None, str | None], list[str]] = {}
        for name, it in entries.items():
            groups.setdefault((it.source, it.ref, it.commit if pinned else None), []).append(name)
        for (location, ref, commit), names in groups.items():
            with recording_failure(*(outcomes[name] for name in names)):
                source = sources.parse(location, os.path.dirname(self.shelf.lock_path))
                recorded = [entries[name].commit for name in names]
                lock_trust.require_for_source(self.shelf, source, recorded)
                with git.fetched(sources.checked(source._replace(ref=ref)), commit) as checkout:
                    offers = {it.path: it for it in self._offers(checkout.folder)}
                    ignored = Ignored(checkout, offers.values())
                    steps = []
                    for name in names:
                        with recording_failure(outcome := outcomes[name]):
                            old = entries[name]
                            offer = _offer_for(name, old, offers, checkout.folder)
                            offer = ignored.applied_to(offer)
                            placement = Placement(self.shelf, name, old, checkout, offer)
                            steps.append(self._plan_again(placement, outcome, old, pinned))
                    self._commit(steps)
        return list(outcomes.values())

    def _plan_again(
        self, placement: Placement, outcome: Outcome, old: LockEntry, pinned: bool
    ) -> _Step:
        if pinned and placement.entry.hash != old.hash:
            message = f"{placement.name} does not match the hash in {self.shelf.lock_path}."
            raise SksError(message, "hash_mismatch")
        return self._plan(placement, outcome, old.agents if pinned else [], pinned or self.force)

    def _plan(
        self, placement: Placement, outcome: Outcome, agents: list[str], exactly: bool
    ) -> _Step:
        entry, offer, target = placement.entry, placement.offer, placement.target
        outcome.path, outcome.commit, outcome.changes = target, entry.commit, placement.changes
        self._mention_left_behind(offer, outcome)
        with_files = placement.needs_files(exactly)
        if with_files or placement.changes:
            outcome.status = "updated" if os.path.lexists(target) else "installed"
        if with_files:
            placement.local_edits(self.force)
            if risks := vet.risks(offer):
                outcome.risks = [risk.record() for risk in risks]
                self.approve(offer.name, risks)
        links = []
        if offer.is_folder:  # agents load nothing but a SKILL.md
            entry.agents = sorted({*entry.agents, *agents})
            links = self.shelf.agent_links(agents, target)
        return _Step(placement, outcome, with_files, links)

    def _mention_left_behind(self, offer: Offer, outcome: Outcome) -> None:
        outcome.left_behind = vet.left_behind(offer)
        if outcome.left_behind:
            shown = ", ".join(outcome.left_behind[:_NAMES_SHOWN])
            unshown = len(outcome.left_behind[_NAMES_SHOWN:])
            more = f" and {unshown:,} more" if unshown else ""
            message = f"{offer.name}: left behind as git-ignored or .env files: {shown}{more}"
            self.library.notify(one_line(message))

    def _commit(self, steps: list[_Step]) -> None:
        """The lock file is read once and written twice, however many skills there are."""
        if self.dry_run or not steps:
            return
        with recording_failure(*(step.outcome for step in steps)), writing.exclusively():
            swap.recover(self.shelf.folder)
            lock = self.shelf.lock()
            before = dict(lock.skills)
            # New skills are recorded first: a folder without an entry would look like the user's.
            new = {
                it.name: it.entry
                for it in (step.placement for step in steps)
                if it.name not in before and not os.path.lexists(it.target)
            }
            if new:
                self.shelf.save(lock.model_copy(update={"skills": before | new}))
            try:
                for placement, outcome, with_files, links in steps:
                    with recording_failure(outcome):
                        if before.get(placement.name) != placement.old:
                            message = f"Another sks changed {placement.name} meanwhile. Try again."
                            raise SksError(message, "busy")
                        if with_files:
                            placement.put(self.force)
                        elif placement.entry.is_whole(placement.target):
                            receipts.keep(placement.target, placement.entry.expected)
                        lock.skills[placement.name] = placement.entry
                        for link in links:
                            self.shelf.link(link, placement.target)
            finally:
                # An interruption may fall between a skill's files and its entry.
                lock.skills |= {
                    name: it
                    for name, it in new.items()
                    if name not in lock.skills and it.is_whole(self.shelf.place(name))
                }
                if lock.skills != before | new:
                    self.shelf.save(lock)


def update_all(installers: list[Installer], names: list[str]) -> list[Outcome]:
    """Update the named skills, or all, wherever they are installed. A path names one too."""
    writing.resume(dry_run=any(installer.dry_run for installer in installers))
    locks = [installer.shelf.lock().skills for installer in installers]
    chosen: list[dict[str, LockEntry]] = [{} if names else lock for lock in locks]
    places_of = {
        installers[at].shelf.place(key): (at, key) for at, lock in enumerate(locks) for key in lock
    }
    for name in names:
        if os.sep in name:
            found = [place for place in places_of if is_inside(os.path.abspath(name), place)]
        else:
            found = [place for place, (_, key) in places_of.items() if key == discover.slug(name)]
        if not found:
            near = did_you_mean(name, (key for _, key in places_of.values()))
            raise SksError(f"No installed skill is named {name!r}.{near}", "skill_not_found")
        if len(found) > 1:
            raise SksError(
                f"Several skills are named {name!r}. Give a path:", "ambiguous_name", found
            )
        at, key = places_of[found[0]]
        chosen[at][key] = locks[at][key]
    pairs = zip(installers, chosen, strict=True)
    return [outcome for installer, entries in pairs for outcome in installer.update(entries)]


def _offer_for(name: str, entry: LockEntry, offers: dict[str, Offer], top: str) -> Offer:
    """The skill where it was or, if it has moved, by its name."""
    was = os.path.normpath(os.path.join(top, entry.path))
    if was in offers:
        return offers[was]
    found = [it for it in offers.values() if discover.slug(it.name) == name]
    if not found:
        raise SksError(f"{entry.source} no longer has it. `sks rm` removes it.", "skill_not_found")
    return found[0]


def _bare(source: str) -> str:
    return source.rstrip("/").removesuffix(".git")
