"""The `Library` class: search, list, get and sync, always on an up-to-date index."""

from __future__ import annotations

import os

from sks.base import app_paths, cache
from sks.base.errors import UsageError
from sks.base.iterables import hide_progress
from sks.base.message import Message
from sks.base.paths import expand_typed_path, is_inside, self_and_ancestors
from sks.config.settings import Config
from sks.library.freshness import FreshIndex
from sks.search.hit import NAME
from sks.search.index.snapshot import Snapshot
from sks.skills.skill import ScanRoot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from sks.base.iterables import Progress
    from sks.search.hit import Hit
    from sks.search.ranking.semantic import SemanticRanker
    from sks.skills.locator import SkillLocator
    from sks.skills.problem import Problem
    from sks.skills.skill import Skill

    AnyPath = str | os.PathLike[str]

MAX_QUERY_BYTES = 64 * 1024
MAX_SUGGESTIONS = 3


class Library:
    """The skills that are visible from one folder. It can be kept, and shared between threads.

    `paths` replaces all scan paths, and defaults to `SKS_PATHS`. `scope` limits the library to the
    `project` or `user` folders. `notify` receives each notice once. With `for_agent`, the project's
    config affects only the project's folders. After checking every file of a large library, it
    doesn't do that again for `recheck_after` seconds.
    """

    def __init__(
        self,
        start: AnyPath | None = None,
        paths: AnyPath | Sequence[AnyPath] | None = None,
        *,
        scope: str | None = None,
        for_agent: bool = False,
        notify: Callable[[Message], object] | None = None,
        progress: Progress | None = None,
        recheck_after: float = 0,
    ) -> None:
        try:
            self.start = os.path.realpath(start or ".")
        except FileNotFoundError:
            raise UsageError(Message("The working directory no longer exists.")) from None
        self.project = app_paths.find_project(self.start)
        self.paths = _resolve_scan_paths(paths)
        self._added_paths: list[str] = []
        self.scope = scope
        self.for_agent = for_agent
        self.progress = progress or hide_progress
        self._notify = notify
        self._sent_notices: set[str] = set()
        self._index = FreshIndex(self.notify, self.progress, recheck_after)
        if notify:
            self._report_misnamed_configs()

    def notify(self, message: Message) -> None:
        if self._notify and message not in self._sent_notices:
            self._sent_notices.add(message)
            self._notify(message)

    def with_default_paths(self) -> Library:
        """Return the library without `paths`. Agents load their own folders regardless."""
        return Library(self.start, paths=[]) if self.paths else self

    def with_added_paths(self, paths: list[str]) -> Library:
        """Return a library of the same kind that also scans these paths, which the user gave."""
        from copy import copy

        extended = copy(self)
        extended._added_paths = paths
        return extended

    def without_notices(self) -> Library:
        """Return the same library, but silent."""
        return Library(
            self.start,
            self.paths,
            scope=self.scope,
            for_agent=self.for_agent,
            progress=self.progress,
        )

    def config(self) -> Config:
        """Read the current settings."""
        project = None if self.scope == "user" else self.project
        for_agent = self.for_agent and self.scope is None
        config = Config(project, self.paths, self.start, for_agent=for_agent)
        if self.scope == "project" and not self.paths:
            config.restrict_to_project()
        if added := self._added_paths:
            config.roots = [ScanRoot(path, "project", "config") for path in added] + config.roots
            # Only these count as explicit, so the project's own scan paths still need trust.
            config.explicit_paths = config.explicit_paths + added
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
        rated: bool = False,
        judged: bool = False,
        explain: bool = False,
        semantic: bool | None = None,
        thorough: bool = True,
    ) -> list[Hit]:
        """Return the best hits first.

        `disabled` includes disabled skills, and `body` those that match only in the body. `rated`
        sets each hit's confidence, and `explain` also its terms. `judged` sends a notice if
        no hit fits well. With `thorough`, every file is
        checked for changes before an empty result is returned.
        """
        from sks.search import answers
        from sks.search.query import ParsedQuery
        from sks.search.ranking.request import SearchRequest

        if len(query.encode(errors="replace")) > MAX_QUERY_BYTES:
            raise UsageError(
                Message("The query is over {limit} KB. Shorten it.", limit=MAX_QUERY_BYTES // 1024)
            )
        config = self.config()
        wanted = _validate_limit(limit) or config.search_limit
        ranker = self._load_semantic_ranker(config, semantic)

        def ask(snapshot: Snapshot) -> list[Hit]:
            withheld = self._get_withheld_digests(config, snapshot)
            request = SearchRequest(ParsedQuery(snapshot, query), tags, disabled, body, withheld)
            hits = _drop_deleted(lambda most: answers.search(request, most, ranker), config, wanted)
            is_doubtful = judged and not any(hit.is_good_match(1) for hit in hits)
            if rated or explain or is_doubtful:
                answers.add_confidence(request, hits, ranker)
            if explain:
                answers.explain_all(request, hits)
            return hits

        def is_current(snapshot: Snapshot, hits: list[Hit]) -> bool:
            if not hits:
                return snapshot.is_fresh(config.cache_ttl_seconds, thorough)
            return _are_unchanged(hits)

        hits = self._index.query(config, ask, thorough=False, is_current=is_current)
        if judged and (verdict := answers.explain_poor_fit(hits, config.suggest_threshold)):
            self.notify(verdict)
        return hits

    def suggest(
        self,
        prompt: str,
        limit: int = MAX_SUGGESTIONS,
        *,
        threshold: float | None = None,
        explain: bool = False,
        semantic: bool | None = None,
    ) -> list[Hit]:
        """Return the skills that a prompt needs, most confident first. The list is often empty.

        `threshold` overrides the minimum confidence.
        """
        from sks.search import answers

        config = self.config()
        ranker = self._load_semantic_ranker(config, semantic)

        def ask(snapshot: Snapshot) -> list[Hit]:
            withheld = self._get_withheld_digests(config, snapshot)
            hits = answers.suggest(snapshot, prompt, ranker, explain, withheld)
            self._set_versions_and_thresholds(hits, config, snapshot)
            confident = []
            for hit in hits:
                minimum = hit.threshold if threshold is None else threshold
                if (hit.confidence or 0) >= minimum:
                    confident.append(hit)
            return _drop_deleted(
                lambda most: confident[:most], config, _validate_limit(limit) or MAX_SUGGESTIONS
            )

        return self._index.query(
            config, ask, thorough=False, is_current=lambda _, hits: _are_unchanged(hits)
        )

    def skills(self, tags: Sequence[str] = (), *, thorough: bool = True) -> list[Skill]:
        """Return the skills that have all these tags, by name.

        `thorough` checks every file first.
        """
        config = self.config()
        skills = self._index.query(config, Snapshot.skills, thorough=thorough)
        if not config.cache_ttl_seconds:
            skills = [skill for skill in skills if os.path.exists(skill.path)]
        if tags:
            return [skill for skill in skills if skill.has_tags(list(tags))]
        return list(skills)

    def find(self, reference: AnyPath) -> list[Skill]:
        """Return the skills with this name, highest priority first, or the one at this path."""
        from sks.library import lookup

        if isinstance(reference, str):
            return lookup.find_by_name_or_path(self, self.skills(), reference)
        return [lookup.find_at_path(self, self.skills(), os.fspath(reference))]

    def get(self, reference: AnyPath) -> Skill:
        """Return a skill to read. If several have the name, use the first and send a notice."""
        skills = self.find_by_exact_name(reference) or self.find(reference)
        skills = self._filter_loadable(skills)
        winner, *others = skills
        different = [skill.path for skill in others if skill.digest != winner.digest]
        if different:
            self.notify(
                Message(
                    "Using {path}, which shadows {different}.",
                    path=winner.path,
                    different=", ".join(different),
                )
            )
        return winner

    def find_by_exact_name(self, name: AnyPath) -> list[Skill]:
        """Look up a name in the index, without loading all skills."""
        if not isinstance(name, str) or not name.isascii() or not name[:1].isalnum():
            return []  # it may be a path, or have another spelling

        def ask(snapshot: Snapshot) -> list[Hit]:
            return snapshot.top_hits(
                snapshot.key_query("name", name), snapshot.document_count + 1, NAME
            )

        hits = self._index.query(
            self.config(), ask, thorough=False, is_current=lambda _, hits: _are_unchanged(hits)
        )
        skills = [hit.skill for hit in hits if os.path.exists(hit.skill.path)]
        return sorted(skills, key=lambda skill: skill.sort_key)

    def find_one(self, reference: str) -> Skill:
        """Return a skill to change or run. An ambiguous name is an error."""
        return self.find_each([reference])[0]

    def find_each(self, references: Sequence[str]) -> list[Skill]:
        """Like `find_one` for each reference, with a single check of the files."""
        from sks.library import lookup

        skills = self.skills()
        return [
            lookup.require_unique(lookup.find_by_name_or_path(self, skills, one), one)
            for one in references
        ]

    def locations(self, skill: Skill) -> list[str]:
        """Return the skill's path, followed by its paths through symlinks."""
        others = [
            alias + skill.path.removeprefix(known)
            for alias, known in self.list_path_aliases(thorough=False)
            if is_inside(skill.path, known) and not is_inside(alias, known)
        ]
        return [skill.path, *sorted(others)]

    def list_path_aliases(self, thorough: bool = True) -> list[tuple[str, str]]:
        """Return pairs of a second path to a file or folder and its primary path."""
        return self._index.query(
            self.config(), lambda snapshot: snapshot.aliases, thorough=thorough
        )

    def make_skill_locator(self, *, thorough: bool = True) -> SkillLocator:
        """Return an object that looks up skills by folder or by agent."""
        from sks.skills.locator import SkillLocator

        return SkillLocator(self.skills(thorough=thorough), self.list_path_aliases(thorough=False))

    def problems(self) -> list[Problem]:
        """Return the problems that the scan found, sorted by path."""
        return self._index.query(self.config(), Snapshot.problems, thorough=True)

    def list_untrusted_paths(self) -> list[str]:
        """Return the paths outside the project that were skipped for lack of trust."""
        return [*self.config().untrusted, *self.get_snapshot(thorough=True).state.untrusted]

    def get_snapshot(self, *, thorough: bool = False) -> Snapshot:
        """Return the index, refreshed if necessary."""
        return self._index.query(self.config(), lambda snapshot: snapshot, thorough=thorough)

    def sync(self, rebuild: bool = False) -> Snapshot:
        """Check every file now, and read the changed ones, or with `rebuild` all of them."""
        config = self.config()
        snapshot = self._index.sync(config, rebuild)
        ranker = self._load_semantic_ranker(config, None)
        if ranker is not None:
            ranker.prepare(snapshot)
        return snapshot

    def _get_withheld_digests(self, config: Config, snapshot: Snapshot) -> Collection[bytes]:
        """Return the digests of the skills to exclude. `AgentLibrary` overrides this."""
        return ()

    def _set_versions_and_thresholds(
        self, hits: list[Hit], config: Config, snapshot: Snapshot
    ) -> None:
        for hit in hits:
            hit.threshold = config.suggest_threshold

    def _filter_loadable(self, skills: list[Skill]) -> list[Skill]:
        return skills

    def _load_semantic_ranker(self, config: Config, semantic: bool | None) -> SemanticRanker | None:
        """Return the ranker if `semantic`, or else the setting, turns it on."""
        is_wanted = config.semantic if semantic is None else semantic
        if not is_wanted:
            return None
        from sks.search.ranking.semantic import SemanticRanker
        from sks.search.semantic.model import load_model

        return SemanticRanker(load_model(config.semantic_model, self.notify), self.progress)

    def _report_misnamed_configs(self) -> None:
        folders = [
            folder for folder in self_and_ancestors(self.start) if is_inside(folder, self.project)
        ]
        for path in app_paths.find_misnamed_configs([app_paths.config_dir(), *folders]):
            self.notify(
                Message(
                    "{path} is ignored. Rename it to {config_name}.",
                    path=path,
                    config_name=app_paths.CONFIG_NAME,
                )
            )


def _resolve_scan_paths(paths: AnyPath | Sequence[AnyPath] | None) -> list[str]:
    if paths is None:
        paths = os.environ.get("SKS_PATHS", "").split(os.pathsep)
    elif isinstance(paths, str | os.PathLike):
        paths = [paths]
    return list(dict.fromkeys(expand_typed_path(os.fspath(path)) for path in paths if path))


def _validate_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 1:
        raise UsageError(Message("The limit must be 1 or more."))
    return limit


def _are_unchanged(hits: list[Hit]) -> bool:
    return all(cache.file_stamp(hit.skill.path) == hit.skill.stamp for hit in hits)


def _drop_deleted(top: Callable[[int], list[Hit]], config: Config, wanted: int) -> list[Hit]:
    """With a TTL of 0 the index never refreshes, so filter out the files that are gone."""
    if config.cache_ttl_seconds:
        return top(wanted)
    asked = wanted
    while True:
        hits = top(asked)
        existing = [hit for hit in hits if os.path.exists(hit.skill.path)]
        if len(existing) >= wanted or len(hits) < asked:
            return existing[:wanted]
        asked *= 2
