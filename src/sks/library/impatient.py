"""A library for a caller that can't wait: it builds nothing itself, and downloads nothing.

When the index is out of date, another process renews it. If that takes long, the answer comes from
the index as it is, and by words alone while the vectors are missing. It lives for one event, so it
looks at the settings and the index only once.
"""

from __future__ import annotations

from sks.base.errors import SksError
from sks.library import Library
from sks.library.freshness import FreshIndex
from sks.search.index.opening import index_key, open_newest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sks.library.agent_view import AgentView
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.meaning import Meaning
    from sks.skills.config import Config


class ImpatientLibrary(Library):
    def __init__(self, start: str | None, agent: str) -> None:
        super().__init__(start, agent=agent)
        self._has_started_sync = False
        self._index = _IndexBuiltElsewhere(self, self._sync_once)
        self._config = super().config()
        self._views: dict[Snapshot, AgentView] = {}

    def config(self) -> Config:
        return self._config

    def _view(self, config: Config, snapshot: Snapshot) -> AgentView:
        if snapshot not in self._views:
            self._views[snapshot] = super()._view(config, snapshot)
        return self._views[snapshot]

    def _meaning(self, config: Config, semantic: bool | None) -> Meaning | None:
        if not config.semantic:
            return None
        try:
            from sks.search.ranking.meaning import Meaning
            from sks.search.semantic.model import load_model

            model = load_model(config.semantic_model, self.notify, may_download=False)
        except SksError:
            return None
        meaning = Meaning(model, self.progress)
        if not meaning.is_prepared(self.snapshot()):
            self._sync_once()
        return meaning if meaning.is_prepared(self.snapshot()) else None

    def _sync_once(self) -> None:
        from sks.library import background_sync

        if not self._has_started_sync:
            self._has_started_sync = True
            background_sync.start_and_wait_briefly(self.start)


class _IndexBuiltElsewhere(FreshIndex):
    def __init__(self, library: Library, sync: Callable[[], None]) -> None:
        super().__init__(library.notify, library.progress)
        self._sync_elsewhere = sync

    def _newest(self, config: Config) -> Snapshot | None:
        return self._open or super()._newest(config)

    def _is_fresh(self, snapshot: Snapshot, ttl: float, thorough: bool) -> bool:
        return snapshot is self._open or super()._is_fresh(snapshot, ttl, thorough)

    def _refreshed(self, config: Config, stale: Snapshot | None, rebuild: bool) -> Snapshot:
        self._sync_elsewhere()
        snapshot = open_newest(index_key(config), stale)
        if snapshot is None:
            raise SksError("The index is still being built.", "busy")
        return self._keep(config, snapshot)
