"""Keeps the index up to date: each query checks it against the files, and refreshes it if stale."""

from __future__ import annotations

import time

from sks.base import cache
from sks.base.message import Message, StatusMessage
from sks.base.text import join_truncated, pluralize
from sks.search.index.opening import index_key, open_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from sks.base.iterables import Progress
    from sks.config.settings import Config
    from sks.search.index.snapshot import Snapshot

    Result = TypeVar("Result")

_MAX_PATHS_SHOWN = 5


class FreshIndex:
    """Keeps a library's index open between queries, and refreshes it when needed."""

    def __init__(
        self, notify: Callable[[Message], None], progress: Progress, recheck_after: float = 0
    ) -> None:
        self._recheck_after = recheck_after
        self._checked: tuple[str | None, float] = None, 0
        """The index's folder and the time, when every file was last checked."""
        self._notify = notify
        self._progress = progress
        self._open: Snapshot | None = None

    def query(
        self,
        config: Config,
        run: Callable[[Snapshot], Result],
        *,
        thorough: bool,
        is_current: Callable[[Snapshot, Result], bool] | None = None,
    ) -> Result:
        """Call `run` with an up-to-date snapshot, and return its result.

        `thorough` checks every file first. `is_current` checks the result against the disk
        afterwards.
        """
        ttl = config.cache_ttl_seconds
        snapshot = self._open_latest_even_if_stale(config)
        try:
            if snapshot and self._is_fresh(snapshot, ttl, thorough):
                result = run(snapshot)
                if is_current is None or not ttl or is_current(snapshot, result):
                    self._switch_to_snapshot(config, snapshot)
                    return result
        except cache.CacheMissError:
            pass  # most likely a newer generation has replaced this one
        try:
            return run(self._refresh_index(config, snapshot, rebuild=False))
        except cache.CacheMissError:
            return run(self._refresh_index(config, snapshot, rebuild=True))

    def sync(self, config: Config, rebuild: bool) -> Snapshot:
        """Check every file now. Raise if the index can't be saved."""
        from sks.search.index.refresh import refresh

        refreshed = refresh(
            config, self._progress, self._open, lambda _: False, rebuild=rebuild, must_save=True
        )
        return self._switch_to_snapshot(config, refreshed.snapshot)

    def _open_latest_even_if_stale(self, config: Config) -> Snapshot | None:
        return open_index(index_key(config), self._open)

    def _is_fresh(self, snapshot: Snapshot, ttl: float, thorough: bool) -> bool:
        folder, checked_at = self._checked
        if snapshot.folder == folder and time.monotonic() < checked_at + self._recheck_after:
            thorough = False
        is_fresh = snapshot.is_fresh(ttl, thorough)
        if thorough and is_fresh:
            self._checked = snapshot.folder, time.monotonic()
        return is_fresh

    def _refresh_index(self, config: Config, stale: Snapshot | None, rebuild: bool) -> Snapshot:
        from sks.search.index.refresh import refresh

        def is_good_enough(other: Snapshot) -> bool:
            is_newer = stale is None or other.folder != stale.folder
            return is_newer and other.is_fresh(config.cache_ttl_seconds, thorough=True)

        refreshed = refresh(config, self._progress, stale, is_good_enough, rebuild=rebuild)
        skill_count = refreshed.snapshot.state.skill_count
        if refreshed.was_updated_here and skill_count:
            self._notify(
                StatusMessage(
                    "Refreshed the index: {skills}.", skills=pluralize(skill_count, "skill")
                )
            )
        return self._switch_to_snapshot(config, refreshed.snapshot)

    def _switch_to_snapshot(self, config: Config, snapshot: Snapshot) -> Snapshot:
        """Keep the snapshot open, and explain why it may lack skills that the user expects."""
        self._open = snapshot
        skipped = [*config.untrusted, *snapshot.state.untrusted]
        if skipped and not config.project_only:
            paths = join_truncated(skipped, _MAX_PATHS_SHOWN)
            self._notify(
                Message(
                    "Skipped paths outside the project: {paths}. To allow them, run `sks trust`.",
                    paths=paths,
                )
            )
        if missing := snapshot.state.not_installed:
            skills = pluralize(missing, "skill")
            self._notify(
                Message(
                    "Not installed yet: {skills} from the project's lock file. Run `sks install`.",
                    skills=skills,
                )
            )
        if missing := snapshot.state.not_installed_for_user:
            self._notify(
                Message(
                    "Not installed yet: {skills} from your lock file. Run `sks install --global`.",
                    skills=pluralize(missing, "skill"),
                )
            )
        if not snapshot.state.skill_count:
            paths = ", ".join(root.path for root in config.list_candidate_roots())
            if config.discover_agents and not config.explicit_paths:
                paths = Message("{paths}, and agents' folders such as .claude/skills", paths=paths)
            self._notify(StatusMessage("No skills found. Looked in: {paths}", paths=paths))
        return snapshot
