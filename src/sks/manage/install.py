"""Installs skills from sources, reproduces a lock file, and updates what was installed."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from sks import files, textfile
from sks.errors import SksError
from sks.library import Library
from sks.manage import flags, lockfile, swap, trash
from sks.manage.lockfile import Entry
from sks.manage.shelf import Shelf
from sks.problem import Problem
from sks.remote import discover, git, vet
from sks.remote import source as sources
from sks.remote.discover import Offer
from sks.remote.git import Checkout
from sks.remote.source import Source
from sks.skill import within
from sks.wording import did_you_mean


@dataclass
class Outcome:
    name: str
    status: str
    """`installed`, `updated`, `unchanged` or `failed`."""
    path: str = ""
    commit: str | None = None
    changes: dict[str, str] = field(default_factory=dict)
    """Says of each file that differs whether it was `added`, `changed` or `removed`."""
    risks: list[dict[str, object]] = field(default_factory=list)
    error: str | None = None
    kind: str | None = None
    """The error's code."""

    @property
    def category(self) -> str:
        """Whose failure it was: the `network`'s, `git`'s, a `file`'s, or the `skill`'s."""
        if self.kind in ("network", "git"):
            return self.kind
        return (
            "file"
            if self.kind in ("file", "unreadable", "write_failed", "skill_exists")
            else "skill"
        )

    @classmethod
    def failed(cls, name: str, error: SksError | OSError) -> "Outcome":
        return cls(name, "failed", error=str(error), kind=getattr(error, "code", "file"))


@dataclass
class Installer:
    """One skill's failure never stops the others. `approve` raises to refuse risky content."""

    library: Library
    shelf: Shelf
    approve: Callable[[str, list[Problem]], None]
    dry_run: bool = False
    force: bool = False

    def offered(self, source: Source) -> list[Offer]:
        with git.fetched(source) as checkout:
            offers = self._offers(checkout.start)
        return discover.choose(offers, [offer.name for offer in offers])

    def add(self, source: Source, names: list[str], agents: list[str]) -> list[Outcome]:
        with git.fetched(source) as checkout:
            wanted = [*names, source.skill] if source.skill else names
            offers = discover.choose(self._offers(checkout.start), wanted)
            return [_attempt(it.name, partial(self._add, checkout, it, agents)) for it in offers]

    def reproduce(self) -> list[Outcome]:
        """Make the folder hold what the lock says."""
        entries = self.shelf.lock().skills
        whole = {name for name, entry in entries.items() if self._is_whole(name, entry)}
        for name in whole:
            with files.writing(self.dry_run):
                self._link(name, entries[name].agents)
        missing = {name: entry for name, entry in entries.items() if name not in whole}
        outcomes = [
            Outcome(name, "unchanged", self.shelf.place(name), entries[name].commit)
            for name in whole
        ]
        return sorted([*outcomes, *self._refetch(missing, pinned=True)], key=lambda it: it.name)

    def update(self, entries: dict[str, Entry]) -> list[Outcome]:
        return sorted(self._refetch(entries, pinned=False), key=lambda it: it.name)

    def _offers(self, start: str) -> list[Offer]:
        return discover.offers(start, self.library.config().max_file_size)

    def _is_whole(self, name: str, entry: Entry) -> bool:
        folder = self.shelf.place(name)
        return os.path.isdir(folder) and not entry.edited_files(folder)

    def _add(self, checkout: Checkout, offer: Offer, agents: list[str]) -> Outcome:
        name = offer.folder_name
        old = self.shelf.lock().skills.get(name)
        if old and _plain(old.source) != _plain(self._recorded(checkout.source)):
            raise SksError(f"{name} came from {old.source}. Remove it first.", "skill_exists")
        return self._put(checkout, offer, name, old, agents)

    def _refetch(self, entries: dict[str, Entry], pinned: bool) -> Iterator[Outcome]:
        """Each source is fetched once for all the skills that came from it."""
        groups: dict[tuple[str, str | None, str | None], dict[str, Entry]] = {}
        for name, entry in entries.items():
            groups.setdefault((entry.source, entry.ref, entry.commit if pinned else None), {})[
                name
            ] = entry
        for (location, ref, commit), group in groups.items():
            try:
                source = sources.parse(location, os.path.dirname(self.shelf.lock_path))
                with git.fetched(sources.checked(source._replace(ref=ref)), commit) as checkout:
                    offers = self._offers(checkout.folder)
                    outcomes = [
                        _attempt(name, partial(self._again, checkout, offers, name, entry, pinned))
                        for name, entry in group.items()
                    ]
            except (SksError, OSError) as error:
                outcomes = [Outcome.failed(name, error) for name in group]
            yield from outcomes

    def _again(
        self, checkout: Checkout, offers: list[Offer], name: str, old: Entry, pinned: bool
    ) -> Outcome:
        same = [it for it in offers if _relative(it, checkout) == old.path]
        offer = same[0] if same else discover.choose(offers, [name])[0]
        return self._put(checkout, offer, name, old, [], old.hash if pinned else None)

    def _put(
        self,
        checkout: Checkout,
        offer: Offer,
        name: str,
        old: Entry | None,
        agents: list[str],
        expected_hash: str | None = None,
    ) -> Outcome:
        target = self.shelf.place(name)
        real = os.path.realpath(target)
        if within(real, offer.unit) or within(offer.unit, os.path.realpath(self.shelf.folder)):
            raise SksError(
                f"{offer.unit} overlaps {target}, so it can't be installed there.", "overlap"
            )
        vet.require_safe(offer)
        top = offer.unit if offer.is_folder else os.path.dirname(offer.path)
        hashes = lockfile.hashes_of(vet.entries(offer), top)
        entry = Entry(
            source=self._recorded(checkout.source),
            ref=checkout.source.ref,
            commit=checkout.commit,
            path=_relative(offer, checkout),
            hash=lockfile.content_hash(hashes),
            files=hashes,
            agents=sorted({*agents, *(old.agents if old else [])}),
            changes=old.changes if old else None,
        )
        if expected_hash and entry.hash != expected_hash:
            raise SksError(
                f"{name} does not match the hash in {self.shelf.lock_path}.", "hash_mismatch"
            )
        main = textfile.read_bytes(offer.path, vet.MAX_BYTES)
        if entry.changes:
            main = flags.carry_over(entry.changes, main, offer.path)
            entry.changes = entry.changes.model_copy(update={"hash": lockfile.hash_of(main)})

        exists = os.path.lexists(target)
        outcome = Outcome(name, "updated" if exists else "installed", target, entry.commit)
        outcome.changes = _differences(old.files, hashes) if old else {}
        # A run that was cut off after the swap left the new files, but not the lock's entry.
        in_place = exists and not os.path.islink(target) and not entry.edited_files(target)
        if old and exists and not outcome.changes and not (self.force or expected_hash):
            in_place = True  # nothing is new, so local edits may stay
        if in_place and old:
            outcome.status = "updated" if outcome.changes else "unchanged"
            if not outcome.changes:
                entry = old.model_copy(update={"agents": entry.agents, "ref": entry.ref})
                if old.ref != entry.ref:
                    entry.commit = checkout.commit
        else:
            self._edits(name, target, old)
            risks = vet.risks(offer)
            outcome.risks = [risk.record() for risk in risks]
            if risks:
                self.approve(name, risks)
        self.shelf.agent_links(entry.agents * offer.is_folder, target)
        if self.dry_run:
            return outcome

        with files.writing():
            swap.recover(self.shelf.folder)
            lock = self.shelf.lock()
            if lock.skills.get(name) != old:
                raise SksError(f"Another sks changed {name} meanwhile. Try again.", "busy")
            if not (in_place and old):
                if self._edits(name, target, old) and old:
                    trash.put(offer.name, [target], locked=(self.shelf, old), copy=True)
                staged = _stage(offer, target, main)
                if not os.path.lexists(target):
                    # Record it first: a folder without an entry would look like the user's own.
                    self.shelf.save(lock.model_copy(update={"skills": lock.skills | {name: entry}}))
                swap.replace(staged, target)
            if entry != old:
                lock.skills[name] = entry
                self.shelf.save(lock)
            self._link(name, entry.agents * offer.is_folder)
        return outcome

    def _edits(self, name: str, target: str, old: Entry | None) -> list[str]:
        """The local edits that installing would replace, if that is allowed."""
        if not os.path.lexists(target):
            return []
        if old is None or os.path.islink(target) or not os.path.isdir(target):
            raise SksError(f"{target} exists, and sks did not install it.", "skill_exists")
        edited = old.edited_files(target)
        if edited and not self.force:
            message = f"{name} has local edits: {', '.join(edited[:20])}."
            raise SksError(
                f"{message} --force replaces it, and keeps yours in the trash.", "local_edits"
            )
        return edited

    def _link(self, name: str, agents: list[str]) -> None:
        target = self.shelf.place(name)
        for link in [] if self.dry_run else self.shelf.agent_links(agents, target):
            self.shelf.link(link, target)

    def _recorded(self, source: Source) -> str:
        """A project's lock names a folder from the project, so that it holds in every clone."""
        if source.is_local and self.shelf.project:
            relative = os.path.relpath(source.location, self.shelf.project).replace(os.sep, "/")
            return relative if relative.startswith("..") else f"./{relative}"
        return source.public


def update_all(installers: list[Installer], names: list[str]) -> list[Outcome]:
    """Update the named skills, or all, wherever they are installed. A path names one too."""
    locks = [installer.shelf.lock().skills for installer in installers]
    chosen: list[dict[str, Entry]] = [{} if names else lock for lock in locks]
    for name in names:
        path = os.path.abspath(name)
        found = [
            (at, key)
            for at, lock in enumerate(locks)
            for key in lock
            if (within(path, installers[at].shelf.place(key)) and os.sep in name)
            or key == discover.slug(name)
        ]
        if not found:
            near = did_you_mean(name, (key for lock in locks for key in lock))
            raise SksError(f"No installed skill is named {name!r}.{near}", "skill_not_found")
        if len(found) > 1:
            paths = "".join(f"\n  {installers[at].shelf.place(key)}" for at, key in found)
            raise SksError(
                f"Several skills are named {name!r}. Give a path:{paths}", "ambiguous_name"
            )
        at, key = found[0]
        chosen[at][key] = locks[at][key]
    return [
        it
        for installer, entries in zip(installers, chosen, strict=True)
        for it in installer.update(entries)
    ]


def _attempt(name: str, step: Callable[[], Outcome]) -> Outcome:
    try:
        return step()
    except (SksError, OSError) as error:
        return Outcome.failed(name, error)


def _stage(offer: Offer, target: str, main: bytes) -> str:
    folder, name = os.path.split(target)
    staged = os.path.join(folder, swap.STAGING + name)
    top = offer.unit if offer.is_folder else os.path.dirname(offer.path)
    try:
        for path in vet.entries(offer):
            copy = os.path.join(staged, os.path.relpath(path, top))
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copyfile(path, copy, follow_symlinks=False)
            if not os.path.islink(copy):
                os.chmod(copy, os.stat(path).st_mode & 0o755 | 0o600)
        copy = os.path.join(staged, os.path.basename(offer.path))
        vet.require_safe(
            offer._replace(path=os.path.join(os.path.realpath(staged), os.path.basename(copy)))
        )
        files.write(copy, main)
    except BaseException:
        files.discard(staged)
        raise
    return staged


def _relative(offer: Offer, checkout: Checkout) -> str:
    return os.path.relpath(offer.path, checkout.folder).replace(os.sep, "/")


def _plain(source: str) -> str:
    return source.rstrip("/").removesuffix(".git")


def _differences(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    names = sorted({name for name, _ in old.items() ^ new.items()})
    return {it: "added" if it not in old else "changed" if it in new else "removed" for it in names}
