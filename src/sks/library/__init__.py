"""The one door for reading: search, list, get and sync, under one rule of freshness."""

from __future__ import annotations

import os

from sks.base import cache, places
from sks.base.errors import SksError, UsageError
from sks.base.paths import absolute, is_inside, lineage
from sks.library.freshness import FreshIndex
from sks.search.hit import NAME
from sks.search.index.snapshot import Snapshot
from sks.skills.config import Config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from sks.base.iterables import Progress
    from sks.library.agent_view import AgentView
    from sks.search.hit import Hit
    from sks.search.ranking.meaning import Meaning
    from sks.skills.agent_folders import Locations
    from sks.skills.problem import Problem
    from sks.skills.skill import Skill

    AnyPath = str | os.PathLike[str]

MAX_QUERY_BYTES = 64 * 1024
MAX_SUGGESTIONS = 3
THRESHOLD_WHEN_LISTED = 0.8
"""The confidence that a suggestion needs if the model has the skill's name before it anyway."""


class Library:
    """The skills that can be seen from one folder. It may be kept, and shared between threads.

    `paths` replaces every scan path, and defaults to `SKS_PATHS`. `scope` narrows the library to
    the `project`'s folders or the `user`'s. `notify` gets each notice once. With an `agent`, it
    searches, suggests and gets only what that agent may be offered, and the project's config
    governs only the project's folders.
    """

    def __init__(
        self,
        start: AnyPath | None = None,
        paths: AnyPath | Sequence[AnyPath] | None = None,
        *,
        scope: str | None = None,
        agent: str | None = None,
        notify: Callable[[str], object] | None = None,
        progress: Progress | None = None,
    ) -> None:
        try:
            self.start = os.path.realpath(start or ".")
        except FileNotFoundError:
            raise UsageError("The working directory no longer exists.") from None
        self.project = places.find_project(self.start)
        self.paths = _scan_paths(paths)
        self.scope = scope
        self.agent = agent
        self.progress = progress or _no_progress
        self._notify = notify
        self._said: set[str] = set()
        self._index = FreshIndex(self.notify, self.progress)
        if notify:
            self._mention_misnamed_configs()

    def notify(self, message: str) -> None:
        if self._notify and message not in self._said:
            self._said.add(message)
            self._notify(message)

    def with_usual_paths(self) -> Library:
        """Return the library as it is without `paths`. Agents load their own folders regardless."""
        return Library(self.start, paths=[]) if self.paths else self

    def without_notices(self) -> Library:
        """Return the same library, for a caller to whom "no skills found" would be no news."""
        return Library(
            self.start, self.paths, scope=self.scope, agent=self.agent, progress=self.progress
        )

    def config(self) -> Config:
        """Return the settings as they are now."""
        project = None if self.scope == "user" else self.project
        for_agent = self.agent is not None and self.scope is None
        config = Config(project, self.paths, self.start, for_agent=for_agent)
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
        rated: bool = False,
        explain: bool = False,
        semantic: bool | None = None,
        thorough: bool = True,
    ) -> list[Hit]:
        """Return the best hits first.

        `disabled` admits disabled skills, and `body` those that match in the body alone. `rated`
        fills in each hit's confidence, and `explain` its terms too. Unless `thorough`, "no match"
        may come before every file has been looked at.
        """
        from sks.search import answers
        from sks.search.query import ParsedQuery
        from sks.search.ranking.request import Request

        if len(query.encode(errors="replace")) > MAX_QUERY_BYTES:
            raise UsageError(f"The query is over {MAX_QUERY_BYTES // 1024} KB. Shorten it.")
        config = self.config()
        wanted = _checked(limit) or config.search_limit
        meaning = self._meaning(config, semantic)

        def ask(snapshot: Snapshot) -> list[Hit]:
            withheld = () if self.agent is None else self._view(config, snapshot).withheld
            request = Request(ParsedQuery(snapshot, query), tags, disabled, body, withheld)
            hits = _existing(lambda most: answers.search(request, most, meaning), config, wanted)
            if rated or explain:
                answers.rate(request, hits, meaning)
            if explain:
                answers.explain_all(request, hits)
            return hits

        def holds(snapshot: Snapshot, hits: list[Hit]) -> bool:
            if not hits:
                return snapshot.is_fresh(config.cache_ttl_seconds, thorough)
            return _are_unchanged(hits)

        return self._index.answer(config, ask, thorough=False, holds=holds)

    def suggest(
        self,
        prompt: str,
        limit: int = MAX_SUGGESTIONS,
        *,
        threshold: float | None = None,
        explain: bool = False,
        semantic: bool | None = None,
    ) -> list[Hit]:
        """Return the skills that a prompt needs, the surest first, or none.

        A skill's confidence must reach the `threshold`, which is by default the hit's own.
        """
        from sks.search import answers
        from sks.search.prompt import is_slash_command

        if self.agent is not None and is_slash_command(prompt):
            return []  # the agent carries that out itself
        config = self.config()
        meaning = self._meaning(config, semantic)

        def ask(snapshot: Snapshot) -> list[Hit]:
            view = None if self.agent is None else self._view(config, snapshot)
            withheld = view.withheld if view else ()
            sure = []
            for hit in answers.likeliest(snapshot, prompt, meaning, explain, withheld):
                hit.skill = view.version_of(hit.skill) if view else hit.skill
                hit.threshold = _threshold_for(hit.skill, config, view)
                least = hit.threshold if threshold is None else threshold
                if (hit.confidence or 0) >= least:
                    sure.append(hit)
            return _existing(lambda most: sure[:most], config, _checked(limit) or MAX_SUGGESTIONS)

        return self._index.answer(
            config, ask, thorough=False, holds=lambda _, hits: _are_unchanged(hits)
        )

    def skills(self, tags: Sequence[str] = (), *, thorough: bool = True) -> list[Skill]:
        """Return every skill with these tags, by name. Unless `thorough`, some may be outdated."""
        config = self.config()
        skills = self._index.answer(config, Snapshot.skills, thorough=thorough)
        if not config.cache_ttl_seconds:
            skills = [skill for skill in skills if os.path.exists(skill.path)]
        if tags:
            return [skill for skill in skills if skill.has_tags(list(tags))]
        return list(skills)

    def find(self, reference: AnyPath) -> list[Skill]:
        """Return every skill with this name, the winner first, or the one at this path."""
        from sks.library import lookup

        if isinstance(reference, str):
            return lookup.find(self, self.skills(), reference)
        return [lookup.at_path(self, self.skills(), os.fspath(reference))]

    def get(self, reference: AnyPath) -> Skill:
        """Return the skill to read. Of several with one name it takes the winner, and says so."""
        skills = self.indexed_under(reference) or self.find(reference)
        if self.agent is not None:
            skills = list(filter(self.agent_view().offers, skills))
        if not skills:
            raise SksError(f"{reference} is not for a model to load here.", "skill_not_found")
        winner, *others = skills
        different = [skill.path for skill in others if skill.digest != winner.digest]
        if different:
            self.notify(f"Using {winner.path}, which shadows {', '.join(different)}.")
        return winner

    def indexed_under(self, name: AnyPath) -> list[Skill]:
        """Return the distinct skills with just this name, without loading all the others."""
        if not isinstance(name, str) or not name.isascii() or not name[:1].isalnum():
            return []  # it may be a path, or have another spelling

        def ask(snapshot: Snapshot) -> list[Hit]:
            return snapshot.top(snapshot.key("name", name), snapshot.document_count + 1, NAME)

        hits = self._index.answer(
            self.config(), ask, thorough=False, holds=lambda _, hits: _are_unchanged(hits)
        )
        skills = [hit.skill for hit in hits if os.path.exists(hit.skill.path)]
        return sorted(skills, key=lambda skill: skill.order)

    def find_one(self, reference: str) -> Skill:
        """Return the skill to change or run. A name that several share is refused."""
        return self.find_each([reference])[0]

    def find_each(self, references: Sequence[str]) -> list[Skill]:
        """Return one skill for each reference, as `find_one` does, with one look at the files."""
        from sks.library import lookup

        skills = self.skills()
        return [lookup.the_only(lookup.find(self, skills, one), one) for one in references]

    def locations(self, skill: Skill) -> list[str]:
        """Return the skill's path, then the others by which links reach the same file."""
        others = [
            alias + skill.path.removeprefix(known)
            for alias, known in self.aliases(thorough=False)
            if is_inside(skill.path, known) and not is_inside(alias, known)
        ]
        return [skill.path, *sorted(others)]

    def aliases(self, thorough: bool = True) -> list[tuple[str, str]]:
        """Return each second path to a file or folder, with the path by which it is known."""
        return self._index.answer(
            self.config(), lambda snapshot: snapshot.aliases, thorough=thorough
        )

    def located(self) -> Locations:
        """Return the skills in a form that finds them by folder, and by the agent that has them."""
        from sks.skills.agent_folders import Locations

        return Locations(self.skills(), self.aliases(thorough=False))

    def agent_view(self) -> AgentView:
        """Return what the library's agent has before it, and may be offered."""
        config = self.config()
        return self._index.answer(config, lambda index: self._view(config, index), thorough=False)

    def offered(self, among: list[Skill] | None = None) -> list[Skill]:
        """Return the skills that the agent may be offered, and of identical copies the first."""
        from sks.library.catalog import served

        skills = self.skills() if among is None else among
        return list(filter(self.agent_view().offers, served(skills)))

    def problems(self) -> list[Problem]:
        """Return what is wrong with the files in scope, by path."""
        return self._index.answer(self.config(), Snapshot.problems, thorough=True)

    def untrusted_paths(self) -> list[str]:
        """Return what the project names outside itself, and was therefore left out."""
        return [*self.config().untrusted, *self.snapshot(thorough=True).state.untrusted]

    def snapshot(self, *, thorough: bool = False) -> Snapshot:
        """Return the index, refreshed if need be."""
        return self._index.answer(self.config(), lambda snapshot: snapshot, thorough=thorough)

    def sync(self, rebuild: bool = False) -> Snapshot:
        """Look at every file now, and read those that changed, or with `rebuild` all."""
        config = self.config()
        snapshot = self._index.sync(config, rebuild)
        meaning = self._meaning(config, None)
        if meaning is not None:
            meaning.prepare(snapshot)
        return snapshot

    def _view(self, config: Config, snapshot: Snapshot) -> AgentView:
        from sks.library import agent_view

        return agent_view.of(self.agent or agent_view.ANY_AGENT, config, snapshot)

    def _meaning(self, config: Config, semantic: bool | None) -> Meaning | None:
        """Return the stage that ranks by meaning, if it is asked for or else configured."""
        is_wanted = config.semantic if semantic is None else semantic
        if not is_wanted:
            return None
        from sks.search.ranking.meaning import Meaning
        from sks.search.semantic.model import load_model

        return Meaning(load_model(config.semantic_model, self.notify), self.progress)

    def _mention_misnamed_configs(self) -> None:
        folders = [folder for folder in lineage(self.start) if is_inside(folder, self.project)]
        for path in places.misnamed_configs([places.config_dir(), *folders]):
            self.notify(f"{path} is not read. Name it {places.CONFIG_NAME}.")


def _scan_paths(paths: AnyPath | Sequence[AnyPath] | None) -> list[str]:
    if paths is None:
        paths = os.environ.get("SKS_PATHS", "").split(os.pathsep)
    elif isinstance(paths, str | os.PathLike):
        paths = [paths]
    return list(dict.fromkeys(absolute(os.fspath(path)) for path in paths if path))


def _threshold_for(skill: Skill, config: Config, view: AgentView | None) -> float:
    """Return the confidence that a suggestion needs. A model chooses better than a guess does."""
    if view and view.shows(skill) and not config.is_set("suggest_threshold"):
        return THRESHOLD_WHEN_LISTED
    return config.suggest_threshold


def _checked(limit: int | None) -> int | None:
    if limit is not None and limit < 1:
        raise UsageError("The limit must be 1 or more.")
    return limit


def _are_unchanged(hits: list[Hit]) -> bool:
    return all(cache.stamp(hit.skill.path) == hit.skill.stamp for hit in hits)


def _existing(top: Callable[[int], list[Hit]], config: Config, wanted: int) -> list[Hit]:
    """Return the best hits, less deleted files, which an index that never refreshes may list."""
    if config.cache_ttl_seconds:
        return top(wanted)
    asked = wanted
    while True:
        hits = top(asked)
        existing = [hit for hit in hits if os.path.exists(hit.skill.path)]
        if len(existing) >= wanted or len(hits) < asked:
            return existing[:wanted]
        asked *= 2


def _no_progress(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    return items
