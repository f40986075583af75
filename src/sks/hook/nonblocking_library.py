"""A library for hooks, which can't wait: it never builds the index itself or downloads a model.

A stale index is refreshed by another process. If that is slow, the stale index answers, without
semantic ranking if the vectors are missing. It lives for one event, so it reads the config and the
index only once.
"""

from __future__ import annotations

from sks.agent_view.agent_library import AgentLibrary
from sks.base.errors import SksError
from sks.base.message import Message
from sks.library import Library
from sks.library.freshness import FreshIndex
from sks.search.index.opening import index_key, open_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sks.agent_view.view import AgentView
    from sks.config.settings import Config
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.semantic import SemanticRanker


class NonBlockingLibrary(AgentLibrary):
    def __init__(self, start: str | None, agent: str) -> None:
        super().__init__(agent, start)
        self._has_started_sync = False
        self._index = _BackgroundIndex(self, self._sync_once)
        self._config = super().config()
        self._views: dict[Snapshot, AgentView] = {}

    def config(self) -> Config:
        return self._config

    def _load_view(self, config: Config, snapshot: Snapshot) -> AgentView:
        if snapshot not in self._views:
            self._views[snapshot] = super()._load_view(config, snapshot)
        return self._views[snapshot]

    def _load_semantic_ranker(self, config: Config, semantic: bool | None) -> SemanticRanker | None:
        if not config.semantic:
            return None
        try:
            from sks.search.ranking.semantic import SemanticRanker
            from sks.search.semantic.model import load_model

            model = load_model(config.semantic_model, self.notify, may_download=False)
        except SksError:
            return None
        ranker = SemanticRanker(model, self.progress)
        if not ranker.is_prepared(self.get_snapshot()):
            self._sync_once()
        return ranker if ranker.is_prepared(self.get_snapshot()) else None

    def _sync_once(self) -> None:
        from sks.hook import background_sync

        if not self._has_started_sync:
            self._has_started_sync = True
            background_sync.start_and_wait_briefly(self.start)


class _BackgroundIndex(FreshIndex):
    def __init__(self, library: Library, sync: Callable[[], None]) -> None:
        super().__init__(library.notify, library.progress)
        self._sync_elsewhere = sync

    def _open_latest_even_if_stale(self, config: Config) -> Snapshot | None:
        return self._open or super()._open_latest_even_if_stale(config)

    def _is_fresh(self, snapshot: Snapshot, ttl: float, thorough: bool) -> bool:
        return snapshot is self._open or super()._is_fresh(snapshot, ttl, thorough)

    def _refresh_index(self, config: Config, stale: Snapshot | None, rebuild: bool) -> Snapshot:
        self._sync_elsewhere()
        snapshot = open_index(index_key(config), stale)
        if snapshot is None:
            raise SksError(Message("The index is still being built."), "busy")
        return self._switch_to_snapshot(config, snapshot)
