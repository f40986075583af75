"""The rule of freshness: ask the index while it describes the files, and refresh it when not."""

from __future__ import annotations

from sks.base import cache
from sks.base.text import count, some_of
from sks.search.index.opening import index_key, open_newest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from sks.base.iterables import Progress
    from sks.search.index.snapshot import Snapshot
    from sks.skills.config import Config

    Answer = TypeVar("Answer")

_MOST_PATHS_NAMED = 5


class FreshIndex:
    """Keeps a library's index open between questions, and up to date."""

    def __init__(self, notify: Callable[[str], None], progress: Progress) -> None:
        self._notify = notify
        self._progress = progress
        self._open: Snapshot | None = None

    def answer(
        self,
        config: Config,
        ask: Callable[[Snapshot], Answer],
        *,
        thorough: bool,
        holds: Callable[[Snapshot, Answer], bool] | None = None,
    ) -> Answer:
        """Return what `ask` makes of an index that is fresh.

        `thorough` looks at every file first. `holds` checks an answer against the disk afterwards.
        """
        ttl = config.cache_ttl_seconds
        snapshot = self._newest(config)
        try:
            if snapshot and self._is_fresh(snapshot, ttl, thorough):
                answer = ask(snapshot)
                if holds is None or not ttl or holds(snapshot, answer):
                    self._keep(config, snapshot)
                    return answer
        except cache.DamagedError:
            pass  # most likely a newer generation has replaced this one
        try:
            return ask(self._refreshed(config, snapshot, rebuild=False))
        except cache.DamagedError:
            return ask(self._refreshed(config, snapshot, rebuild=True))

    def sync(self, config: Config, rebuild: bool) -> Snapshot:
        """Look at every file now, and fail if the index can't be saved."""
        from sks.search.index.refresh import refresh

        refreshed = refresh(
            config, self._progress, self._open, lambda _: False, rebuild=rebuild, must_save=True
        )
        return self._keep(config, refreshed.snapshot)

    def _newest(self, config: Config) -> Snapshot | None:
        return open_newest(index_key(config), self._open)

    def _is_fresh(self, snapshot: Snapshot, ttl: float, thorough: bool) -> bool:
        return snapshot.is_fresh(ttl, thorough)

    def _refreshed(self, config: Config, stale: Snapshot | None, rebuild: bool) -> Snapshot:
        from sks.search.index.refresh import refresh

        def is_good_enough(other: Snapshot) -> bool:
            is_newer = stale is None or other.folder != stale.folder
            return is_newer and other.is_fresh(config.cache_ttl_seconds, thorough=True)

        refreshed = refresh(config, self._progress, stale, is_good_enough, rebuild=rebuild)
        skill_count = refreshed.snapshot.state.skill_count
        if refreshed.did_the_work and skill_count:
            self._notify(f"Refreshed the index: {count(skill_count, 'skill')}.")
        return self._keep(config, refreshed.snapshot)

    def _keep(self, config: Config, snapshot: Snapshot) -> Snapshot:
        """Keep the snapshot open, and say why it may lack skills that the user expects."""
        self._open = snapshot
        skipped = [*config.untrusted, *snapshot.state.untrusted]
        if skipped and not config.sealed:
            paths = some_of(skipped, _MOST_PATHS_NAMED)
            self._notify(
                f"Skipped what the project names outside itself: {paths}. See `sks trust`."
            )
        if missing := snapshot.state.not_installed:
            skills = "1 skill that is" if missing == 1 else f"{missing:,} skills that are"
            self._notify(f"The project's lock has {skills} not installed. Run `sks install`.")
        if not snapshot.state.skill_count:
            paths = ", ".join(root.path for root in config.candidate_roots())
            if config.discover_agents and not config.only:
                paths += ", and agents' folders such as .claude/skills"
            self._notify(f"No skills found. Looked in: {paths}")
        return snapshot
