"""Matches each stored load to a skill in the library."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from sks import agents
from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.paths import is_inside, self_and_ancestors
from sks.base.text import fold_case
from sks.config.agent_folders import list_project_skill_folders
from sks.config.settings import Config
from sks.library.catalog import make_root_labels
from sks.skills.locator import SkillLocator
from sks.skills.skill import SCOPES, SKILL_FOLDER_NAMES, Skill, is_skill_md

if TYPE_CHECKING:
    from sks.usage.counts import Chooser, LoadGroup, UsageFile


_HASHED = "#"


class SkillLoad(NamedTuple):
    time: int
    agent: str
    chosen_by: Chooser


LoadsBySkill = dict[str, list[SkillLoad]]
"""The loads of each skill that has any, by path, oldest first."""


def load_usage_file() -> UsageFile | None:
    """Return None if the file is missing or damaged. Only `sks usage` reports damage."""
    if os.path.exists(app_paths.usage_file()):
        from sks.usage import counts  # it loads pydantic

        with suppress(SksError):
            return counts.load()
    return None


def group_loads_by_skill(
    counts: UsageFile | None, config: Config, locator: SkillLocator
) -> LoadsBySkill:
    if counts is None:
        return {}
    matcher = _LoadMatcher(config, locator)
    uses: LoadsBySkill = defaultdict(list)
    for loads in counts.loads:
        if loads.times and (skill := matcher.match(loads)):
            new = (SkillLoad(time, loads.agent, loads.chosen_by) for time in loads.times.values())
            uses[skill.path].extend(new)
    return {path: sorted(own) for path, own in uses.items()}


def count_loads(config: Config, locator: SkillLocator) -> Counter[str]:
    """Return the number of loads for each skill path."""
    uses = group_loads_by_skill(load_usage_file(), config, locator)
    return Counter({path: len(own) for path, own in uses.items()})


def normalize_reference(reference: str) -> str:
    """Reduce a name, id or path to a common key: `~/skills/PDF/SKILL.md` gives `pdf`."""
    parts = reference.replace(":", "/").replace("\\", "/").rstrip("/").split("/")
    return fold_case(parts[-2] if len(parts) > 1 and is_skill_md(parts[-1]) else parts[-1])


def hash_reference(reference: str) -> str:
    """Hash a word that may not be a skill's name at all, and could be private."""
    if reference.startswith(_HASHED):
        return reference
    return (
        _HASHED + sha256(normalize_reference(reference).encode(errors="replace")).hexdigest()[:12]
    )


def is_in_project(path: str, project: str | None) -> bool:
    """Return whether a path is in the project, or in another worktree of its repository."""
    if not path or project is None:
        return False
    if is_inside(path, project):
        return True
    return is_inside(app_paths.to_main_worktree(path), app_paths.to_main_worktree(project))


class _LoadMatcher:
    """When in doubt it credits a same-named skill, since calling a used skill unused is worse."""

    def __init__(self, config: Config, locator: SkillLocator) -> None:
        self._config = config
        self._locator = locator
        self._labels = make_root_labels(config, config.project or app_paths.home())
        self._plugins = {root.path: root.plugin for root in config.roots}
        self._by_key: dict[str, list[Skill]] = defaultdict(list)
        for skill in locator.skills:
            for word in {normalize_reference(skill.name), normalize_reference(skill.path)}:
                self._by_key[word].append(skill)
        # Many loads have the same agent, folder or path.
        self._loaded_by = cache(self._list_paths_loaded_by)
        self._skills_in = cache(_map_skills_of_project)
        self._real = cache(os.path.realpath)
        self._is_here = cache(lambda path: is_in_project(self._real(path), config.project))

    def match(self, loads: LoadGroup) -> Skill | None:
        if os.path.isabs(loads.reference):
            return self._find_by_path(loads.reference, loads)
        word = normalize_reference(loads.reference)
        if word.startswith(_HASHED):
            word = self._words_by_hash.get(word, word)
        same_name = self._by_key.get(word, [])
        other_project_skill = None
        if same_name and os.path.isdir(loads.folder) and not self._is_here(loads.folder):
            same_name = [skill for skill in same_name if skill.scope != "project"]
            other_project_skill = self._skills_in(loads.folder).get(word)
        if labelled := self._find_by_id_or_plugin_name(loads.reference, same_name):
            return self._choose_best_match(labelled, loads)
        if other_project_skill:
            return self._find_by_path(other_project_skill, loads)
        is_other_plugins = ":" in loads.reference and "/" not in loads.reference
        return None if is_other_plugins else self._choose_best_match(same_name, loads)

    @cached_property
    def _words_by_hash(self) -> dict[str, str]:
        return {hash_reference(word): word for word in self._by_key}

    def _find_by_id_or_plugin_name(self, reference: str, same_name: list[Skill]) -> list[Skill]:
        """Return the skills that match an id, a `plugin:name`, or a name with a colon."""
        label, has_label, _ = reference.rpartition(":")
        wanted = (label, f"plugin/{label}")
        return [
            skill
            for skill in same_name
            if has_label and (self._labels.get(skill.root) in wanted or skill.name == reference)
        ]

    def _find_by_path(self, path: str, loads: LoadGroup) -> Skill | None:
        same_name = self._by_key.get(normalize_reference(path), [])
        for skill in same_name:
            if path in (skill.path, skill.folder):
                return skill  # the common case needs no disk access
        real = self._real(path)
        same_name = [*same_name, *self._by_key.get(normalize_reference(real), [])]
        for skill in same_name:
            if real in self._list_real_paths(skill):
                return skill
        for skill in same_name:
            if self._is_other_version(skill, path):
                return skill
        return None if os.path.exists(path) else self._choose_best_match(same_name, loads)

    def _list_real_paths(self, skill: Skill) -> list[str]:
        """Return its file and its folder, since a load may name either."""
        return [self._real(path) for path in (skill.path, skill.folder) if path]

    def _is_other_version(self, skill: Skill, path: str) -> bool:
        """Return whether the path is this skill in another plugin version or worktree."""
        if plugin := self._plugins.get(skill.root):
            above = self_and_ancestors(os.path.dirname(skill.root))
            versions = next(
                (item for item in above if os.path.basename(item) == plugin), skill.root
            )
            return is_inside(path, versions)
        in_main = app_paths.to_main_worktree
        return in_main(self._real(path)) in map(in_main, self._list_real_paths(skill))

    def _choose_best_match(self, same_name: list[Skill], loads: LoadGroup) -> Skill | None:
        """Prefer the highest-priority scope, and then a skill that the agent has itself."""
        if len(same_name) < 2:
            return next(iter(same_name), None)
        own = self._loaded_by(loads.agent)
        return min(same_name, key=lambda one: (SCOPES.index(one.scope), one.path not in own))

    def _list_paths_loaded_by(self, agent_name: str) -> set[str]:
        agent = agents.get_by_client_name(agent_name)
        loaded = self._locator.find_skills_loaded_by(agent, self._config) if agent else []
        return {item.skill.path for item in loaded}


def _map_skills_of_project(folder: str) -> dict[str, str]:
    """Map names to paths for the entries in another project's skill folders."""
    project = app_paths.find_project(folder)
    own = [os.path.join(project, name) for name in sorted(SKILL_FOLDER_NAMES)]
    found: dict[str, str] = {}
    for parent in filter(os.path.isdir, [*own, *list_project_skill_folders(project)]):
        with suppress(OSError):
            found |= {fold_case(name): os.path.join(parent, name) for name in os.listdir(parent)}
    return found
