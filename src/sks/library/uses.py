"""Tells which skill of a library each stored load was, and so how each skill has been used."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from sks import agents
from sks.base import places
from sks.base.errors import SksError
from sks.base.paths import is_inside, lineage
from sks.base.text import folded
from sks.library.catalog import root_labels
from sks.skills.agent_folders import Locations, project_folders
from sks.skills.config import Config
from sks.skills.skill import SCOPES, SKILL_FOLDER_NAMES, Skill, is_skill_md

if TYPE_CHECKING:
    from sks.library.counts import Chooser, Counts, LoadGroup


_HASHED = "#"


class Use(NamedTuple):
    """One load of a skill."""

    time: int
    agent: str
    chosen_by: Chooser


Uses = dict[str, list[Use]]
"""The loads of each skill that has any, by its path. The latest stands last."""


def stored_counts() -> Counts | None:
    """Return the counts, if there are any. A damaged file is reported by `sks usage` alone."""
    if os.path.exists(places.usage_file()):
        from sks.library import counts  # it loads pydantic

        with suppress(SksError):
            return counts.load()
    return None


def uses_in(counts: Counts | None, config: Config, located: Locations) -> Uses:
    if counts is None:
        return {}
    finder = _Finder(config, located)
    uses: Uses = defaultdict(list)
    for loads in counts.loads:
        if loads.times and (skill := finder.skill_of(loads)):
            new = (Use(time, loads.agent, loads.chosen_by) for time in loads.times.values())
            uses[skill.path].extend(new)
    return {path: sorted(own) for path, own in uses.items()}


def load_counts(config: Config, located: Locations) -> Counter[str]:
    """Return how often each skill was loaded, by its path."""
    uses = uses_in(stored_counts(), config, located)
    return Counter({path: len(own) for path, own in uses.items()})


def last_part(reference: str) -> str:
    """Return the word that a skill's name, id and path have in common."""
    parts = reference.replace(":", "/").replace("\\", "/").rstrip("/").split("/")
    return folded(parts[-2] if len(parts) > 1 and is_skill_md(parts[-1]) else parts[-1])


def hashed(reference: str) -> str:
    """Return what is stored for a word that may be no skill's name, but something private."""
    if reference.startswith(_HASHED):
        return reference
    return _HASHED + sha256(last_part(reference).encode(errors="replace")).hexdigest()[:12]


def is_in_project(path: str, project: str | None) -> bool:
    """Tell whether a path lies in the project, or in another worktree of its repository."""
    if not path or project is None:
        return False
    if is_inside(path, project):
        return True
    return is_inside(places.in_main_worktree(path), places.in_main_worktree(project))


class _Finder:
    """Where it can't tell, it credits a namesake, since it is worse to call a used skill unused."""

    def __init__(self, config: Config, located: Locations) -> None:
        self._config = config
        self._located = located
        self._labels = root_labels(config, config.project or places.home())
        self._plugins = {root.path: root.plugin for root in config.roots}
        self._namesakes: dict[str, list[Skill]] = defaultdict(list)
        for skill in located.skills:
            for word in {last_part(skill.name), last_part(skill.path)}:
                self._namesakes[word].append(skill)
        # Many loads have the same agent, folder or path.
        self._loaded_by = cache(self._paths_loaded_by)
        self._skills_in = cache(_skills_of_project)
        self._real = cache(os.path.realpath)
        self._is_here = cache(lambda path: is_in_project(self._real(path), config.project))

    def skill_of(self, loads: LoadGroup) -> Skill | None:
        if os.path.isabs(loads.reference):
            return self._at_path(loads.reference, loads)
        word = last_part(loads.reference)
        if word.startswith(_HASHED):
            word = self._words_by_hash.get(word, word)
        namesakes = self._namesakes.get(word, [])
        own_of_that_project = None
        if namesakes and os.path.isdir(loads.folder) and not self._is_here(loads.folder):
            namesakes = [skill for skill in namesakes if skill.scope != "project"]
            own_of_that_project = self._skills_in(loads.folder).get(word)
        if labelled := self._with_label(loads.reference, namesakes):
            return self._likeliest(labelled, loads)
        if own_of_that_project:
            return self._at_path(own_of_that_project, loads)
        is_other_plugins = ":" in loads.reference and "/" not in loads.reference
        return None if is_other_plugins else self._likeliest(namesakes, loads)

    @cached_property
    def _words_by_hash(self) -> dict[str, str]:
        return {hashed(word): word for word in self._namesakes}

    def _with_label(self, reference: str, namesakes: list[Skill]) -> list[Skill]:
        """Return those that an id, a `plugin:name` or a name with a colon stands for."""
        label, has_label, _ = reference.rpartition(":")
        wanted = (label, f"plugin/{label}")
        return [
            skill
            for skill in namesakes
            if has_label and (self._labels.get(skill.root) in wanted or skill.name == reference)
        ]

    def _at_path(self, path: str, loads: LoadGroup) -> Skill | None:
        namesakes = self._namesakes.get(last_part(path), [])
        for skill in namesakes:
            if path in (skill.path, skill.folder):
                return skill  # most need no look at the disk
        real = self._real(path)
        namesakes = [*namesakes, *self._namesakes.get(last_part(real), [])]
        for skill in namesakes:
            if real in self._real_paths(skill):
                return skill
        for skill in namesakes:
            if self._is_other_version(skill, path):
                return skill
        return None if os.path.exists(path) else self._likeliest(namesakes, loads)

    def _real_paths(self, skill: Skill) -> list[str]:
        """Return its file and its own folder, as a load may name either."""
        return [self._real(path) for path in (skill.path, skill.folder) if path]

    def _is_other_version(self, skill: Skill, path: str) -> bool:
        """Tell whether the path is the skill's in another release of its plugin, or worktree."""
        if plugin := self._plugins.get(skill.root):
            above = lineage(os.path.dirname(skill.root))
            versions = next((one for one in above if os.path.basename(one) == plugin), skill.root)
            return is_inside(path, versions)
        in_main = places.in_main_worktree
        return in_main(self._real(path)) in map(in_main, self._real_paths(skill))

    def _likeliest(self, namesakes: list[Skill], loads: LoadGroup) -> Skill | None:
        """Return the one that `sks show` would, and among equals one that the agent has itself."""
        if len(namesakes) < 2:
            return next(iter(namesakes), None)
        own = self._loaded_by(loads.agent)
        return min(namesakes, key=lambda one: (SCOPES.index(one.scope), one.path not in own))

    def _paths_loaded_by(self, agent_name: str) -> set[str]:
        agent = agents.calling_itself(agent_name)
        loaded = self._located.loaded_by(agent, self._config) if agent else []
        return {one.skill.path for one in loaded}


def _skills_of_project(folder: str) -> dict[str, str]:
    """Return what stands in the skill folders of another project, by name."""
    project = places.find_project(folder)
    own = [os.path.join(project, name) for name in sorted(SKILL_FOLDER_NAMES)]
    found: dict[str, str] = {}
    for holder in filter(os.path.isdir, [*own, *project_folders(project)]):
        with suppress(OSError):
            found |= {folded(name): os.path.join(holder, name) for name in os.listdir(holder)}
    return found
