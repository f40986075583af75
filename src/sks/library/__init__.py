"""The one door for front ends: search, list, get and sync, under one rule of freshness."""

from __future__ import annotations

import os

from sks.base import cache, places
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside, lineage
from sks.search.index import store
from sks.skills.config import Config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, TypeVar

    from sks.search.hit import Hit
    from sks.search.index.build import Progress
    from sks.search.index.store import Snapshot
    from sks.skills.problem import Problem
    from sks.skills.skill import Skill

    T = TypeVar("T")

MAX_QUERY_BYTES = 64 * 1024
_MOST_NAMED = 5


class Library:
    """The skills that can be seen from one folder. It may be kept, and shared between threads.

    `paths` replaces every scan path, and defaults to `SKS_PATHS`. `scope` narrows the library to
    the `project`'s folders or the `user`'s. `notify` gets each notice once.
    """

    def __init__(
        self,
        start: str | os.PathLike[str] | None = None,
        paths: Sequence[str | os.PathLike[str]] | None = None,
        *,
        scope: str | None = None,
        notify: Callable[[str], object] | None = None,
        progress: Progress | None = None,
    ) -> None:
        try:
            self.start = os.path.realpath(start or ".")
        except FileNotFoundError:
            raise UsageError("The working directory no longer exists.") from None
        self.project = places.find_project(self.start)
        if paths is None:
            paths = os.environ.get("SKS_PATHS", "").split(os.pathsep)
        absolute = (os.path.abspath(os.path.expanduser(path)) for path in paths if path)
        self.paths = list(dict.fromkeys(absolute))
        self.scope = scope
        self.progress = progress or _no_progress
        self._notify = notify
        self._said: set[str] = set()
        self._open: Snapshot | None = None
        self._mention_misnamed_configs()

    def notify(self, message: str) -> None:
        if self._notify and message not in self._said:
            self._said.add(message)
            self._notify(message)

    def config(self) -> Config:
        """The settings as they are now."""
        config = Config(None if self.scope == "user" else self.project, self.paths)
        if self.scope == "project" and not self.paths:
            config.keep_to_project()
        for warning in config.warnings:
            self.notify(warning)
        return config

    def search(
        self,
        query: str,
        limit: int | None = None,
        *,
        tags: Sequence[str] = (),
        disabled: bool = False,
        body: bool = False,
        explain: bool = False,
        semantic: bool | None = None,
        thorough: bool = True,
    ) -> list[Hit]:
        """The best hits first. `disabled` admits disabled skills; `body`, matches in the body.

        Unless `thorough`, "no match" may come before every file has been looked at.
        """
        if len(query.encode(errors="replace")) > MAX_QUERY_BYTES:
            raise UsageError(f"The query is over {MAX_QUERY_BYTES // 1024} KB. Shorten it.")
        if limit is not None and limit < 1:
            raise UsageError("The limit must be 1 or more.")
        config = self.config()
        wanted = limit or config.search_limit

        def ranked(snapshot: Snapshot) -> list[Hit]:
            from sks.search.ranking.pipeline import Ranking

            ranking = Ranking(snapshot, query, list(tags), disabled, body)
            top = ranking.top
            if config.semantic if semantic is None else semantic:
                from sks.search.semantic import Fusion

                top = Fusion(ranking, config.semantic_model, self.progress, self.notify).top
            hits = top(wanted) if config.cache_ttl_seconds else _existing(top, wanted)
            if explain:
                from sks.search.ranking.explain import explain as fill_in

                for hit in hits:
                    fill_in(ranking, hit)
            return hits

        def holds(snapshot: Snapshot, hits: list[Hit]) -> bool:
            if not hits:
                return snapshot.is_fresh(config.cache_ttl_seconds, thorough)
            return all(cache.stamp(hit.skill.path) == hit.skill.stamp for hit in hits)

        return self._answer(config, ranked, holds, thorough=False)

    def skills(self, tags: Sequence[str] = (), *, thorough: bool = True) -> list[Skill]:
        """Every skill with these tags, by name. Unless `thorough`, some may be outdated."""
        config = self.config()
        found = self._answer(config, store.Snapshot.skills, thorough=thorough)
        if not config.cache_ttl_seconds:
            found = [skill for skill in found if os.path.exists(skill.path)]
        return [skill for skill in found if skill.has_tags(list(tags))] if tags else list(found)

    def find(self, reference: str) -> list[Skill]:
        """Every skill with this name, the winner first, or the one at this path."""
        from sks.library.lookup import find

        return find(self, reference)

    def get(self, reference: str) -> Skill:
        """The skill to read. Of several with one name it takes the winner, and says so."""
        winner, *others = self.find(reference)
        if different := [skill.path for skill in others if skill.digest != winner.digest]:
            self.notify(f"Using {winner.path}, which shadows {', '.join(different)}.")
        return winner

    def only(self, reference: str) -> Skill:
        """The skill to change or run. A name that several share is refused."""
        found = self.find(reference)
        if len(found) > 1:
            message = f"{len(found)} skills are named {reference!r}. Give the path of one:"
            raise SksError(message, "ambiguous_name", [skill.path for skill in found])
        return found[0]

    def locations(self, skill: Skill) -> list[str]:
        """The skill's path, then the others by which links reach the same file."""
        others = [
            alias + skill.path[len(known) :]
            for alias, known in self.aliases()
            if is_inside(skill.path, known) and not is_inside(alias, known)
        ]
        return [skill.path, *sorted(others)]

    def aliases(self) -> list[tuple[str, str]]:
        """Each second path to a file or folder, with the path by which the library knows it."""
        return list(self._answer(self.config(), lambda it: it.part("manifest")["aliases"]))

    def problems(self) -> list[Problem]:
        """What is wrong with the files in scope, by path."""
        return self._answer(self.config(), store.Snapshot.problems)

    def snapshot(self) -> Snapshot:
        """The index, refreshed if need be."""
        return self._answer(self.config(), lambda snapshot: snapshot, thorough=False)

    def sync(self, *, rebuild: bool = False) -> Snapshot:
        """Look at every file now, and read those that changed, or with `rebuild` all."""
        from sks.search.index.build import refresh

        config = self.config()
        snapshot, _ = refresh(
            config, self.progress, self._open, lambda _: False, rebuild=rebuild, must_save=True
        )
        self._open = snapshot
        self._mention_gaps(config, snapshot)
        if config.semantic:
            from sks.search.semantic import embed_library

            embed_library(snapshot, config.semantic_model, self.progress, self.notify)
        return snapshot

    def _answer(
        self,
        config: Config,
        ask: Callable[[Snapshot], T],
        holds: Callable[[Snapshot, T], bool] | None = None,
        *,
        thorough: bool = True,
    ) -> T:
        """Ask the index if it is fresh and its answer holds; else refresh it and ask again."""
        ttl = config.cache_ttl_seconds
        snapshot = store.open_newest(store.index_key(config), self._open)
        damaged = False
        try:
            if snapshot and snapshot.is_fresh(ttl, thorough):
                self._open = snapshot
                answer = ask(snapshot)
                if not (holds and ttl) or holds(snapshot, answer):
                    self._mention_gaps(config, snapshot)
                    return answer
        except cache.DamagedError:
            pass  # most likely a newer generation has replaced this one
        except BaseException as error:
            # tantivy meets damage with a ValueError, or a panic, which is no Exception.
            damaged = isinstance(error, ValueError) or type(error).__name__ == "PanicException"
            if not damaged:
                raise

        from sks.base.prose import count
        from sks.search.index.build import refresh

        def good_enough(other: Snapshot) -> bool:
            is_newer = not snapshot or other.folder != snapshot.folder
            return is_newer and other.is_fresh(ttl, thorough=True)

        fresh, made = refresh(config, self.progress, snapshot, good_enough, rebuild=damaged)
        self._open = fresh
        if made and fresh.state["count"]:
            self.notify(f"Refreshed the index: {count(fresh.state['count'], 'skill')}.")
        self._mention_gaps(config, fresh)
        try:
            return ask(fresh)
        except cache.DamagedError:
            self._open, _ = refresh(config, self.progress, None, good_enough, rebuild=True)
            return ask(self._open)

    def untrusted_paths(self) -> list[str]:
        """Return what the project names outside itself, and was therefore left out."""
        return [*self.config().untrusted, *self._answer(self.config(), _untrusted_in)]

    def _mention_gaps(self, config: Config, snapshot: Snapshot) -> None:
        """Say why an answer may lack skills that the user expects."""
        skipped = [*config.untrusted, *_untrusted_in(snapshot)]
        if skipped and not config.sealed:
            named = ", ".join(skipped[:_MOST_NAMED])
            if len(skipped) > _MOST_NAMED:
                named += f" and {len(skipped) - _MOST_NAMED:,} more"
            self.notify(f"Skipped what the project names outside itself: {named}. See `sks trust`.")
        if not snapshot.state["count"]:
            paths = ", ".join(root.path for root in config.candidate_roots())
            self.notify(f"No skills found. Looked in: {paths}")

    def _mention_misnamed_configs(self) -> None:
        if self._notify is None:
            return
        folders = [folder for folder in lineage(self.start) if is_inside(folder, self.project)]
        for path in places.misnamed_configs([places.config_dir(), *folders]):
            self.notify(f"{path} is not read. Name it {places.CONFIG_NAME}.")


def _untrusted_in(snapshot: Snapshot) -> list[str]:
    return list(snapshot.state["untrusted"])


def _existing(top: Callable[[int], list[Hit]], wanted: int) -> list[Hit]:
    """Without refreshes the index may list deleted files, so ask for more until enough remain."""
    asked = wanted
    while True:
        hits = top(asked)
        alive = [hit for hit in hits if os.path.exists(hit.skill.path)]
        if len(alive) >= wanted or len(hits) < asked:
            return alive[:wanted]
        asked *= 2


def _no_progress(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    return items
