"""Finds out what the skills are now, reading only the files that changed."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from copy import copy
from itertools import chain
from os.path import dirname, sep
from typing import TYPE_CHECKING, Any
from zlib import crc32

from sks.base import cache, places
from sks.base.errors import SksError
from sks.search.index import segments
from sks.search.index.analyse import FileToRead, TermsRow, analyse_all
from sks.search.index.opening import index_key
from sks.search.index.snapshot import IndexState, Manifest, Snapshot, packed
from sks.skills import locked
from sks.skills.config import Config
from sks.skills.problem import Problem
from sks.skills.scan.ignore import IGNORE_FILES
from sks.skills.scan.rule import Judge
from sks.skills.scan.walk import Walk
from sks.skills.skill import Root, Skill, is_skill_md

if TYPE_CHECKING:
    from sks.base.iterables import Progress
    from sks.skills.triggers import TriggerFile

WATCH_BUDGET = 2000
"""Up to this many, all are watched. A look costs about 4 microseconds."""


class Scan:
    """The skills as they are on disk. `earlier` indexes supply those that did not change."""

    def __init__(self, config: Config, earlier: list[Snapshot], progress: Progress) -> None:
        # These two come first, so that a change during the scan makes its result stale.
        own_writes, started_at = cache.last_write(), time.time()
        self.earlier = earlier
        self._key = index_key(config)
        self.skills: list[Skill] = []
        self._new_terms: dict[str, TermsRow] = {}
        self._suppliers: dict[str, Snapshot] = {}
        self._flaws: dict[str, list[tuple[Any, ...]]] = {}

        walk = Walk.of(config, earlier[0].listings() if earlier else None)
        self._file_stamps = _file_stamps(walk, config)
        changed = [
            FileToRead(path, root, walk.stamps[path], config.max_file_size_in(root))
            for path, root in self._keep_unchanged(walk).items()
        ]
        self._read(changed, progress)
        self._passed_over = self._apply_rule(walk, config)
        self._attach_triggers(walk, config)
        self._attach_switches(walk, config)
        self.skills.sort(key=lambda skill: skill.order)
        self.findable = segments.findable(self.skills)
        not_installed = locked.count_missing(config, walk)

        self._walk = walk
        watched = _stamps_to_watch(walk, config.roots, self.skills, list(self._flaws))
        self.state = IndexState(
            key=self._key,
            own_writes=own_writes,
            checked_at=started_at,
            watched=watched,
            watches_all=watched is walk.stamps,
            untrusted=sorted(set(walk.untrusted.values())),
            not_installed=not_installed,
            files_scanned=len(walk.files),
            files_read=len(changed),
            skill_count=len(self.skills),
            generation="",
            shards={},
            fingerprints={},
        )

    def parts(self) -> dict[str, Any]:
        """Return what is stored of the walk, by the name of its file."""
        return {
            "manifest": packed(vars(self._manifest(self._walk))),
            "listings": packed(self._walk.listings),
            "aliases": self._walk.aliases,
        }

    def terms_of(self, skills: list[Skill]) -> dict[str, TermsRow]:
        """Return the skills' terms by path: those just read, or else those that were kept."""
        paths = {skill.path for skill in skills}
        terms = {path: self._new_terms[path] for path in paths & self._new_terms.keys()}
        for old in self.earlier:
            supplied = {path for path in paths if self._suppliers.get(path) is old}
            for number in old.state.shards if supplied else ():
                in_shard = (Skill(*row).path for row in old.part(f"skills.{number}"))
                for path in supplied.intersection(in_shard):
                    terms[path] = old.part(f"terms.{number}")[path]
        return terms

    def _keep_unchanged(self, walk: Walk) -> dict[str, Root]:
        """Take over what earlier indexes know of unchanged files, and return the other files."""
        unknown = dict(walk.files)
        for old in self.earlier:
            is_relative = old.state.key != self._key
            if is_relative and all(root.scope == "project" for root in unknown.values()):
                continue
            manifest, skills = old.manifest, {skill.path: skill for skill in old.skills()}
            for path, stamp in manifest.file_stamps.items():
                if path in unknown and stamp == self._file_stamps.get(path):
                    del unknown[path]
                    if path in skills:
                        self.skills.append(skills[path])
                        self._suppliers[path] = old
                    if path in manifest.flaws:
                        self._flaws[path] = manifest.flaws[path]
        return unknown

    def _read(self, files: list[FileToRead], progress: Progress) -> None:
        analyses = progress(analyse_all(files), len(files), "Reading")
        for file, (row, terms, problems) in zip(files, analyses, strict=True):
            if row:
                self.skills.append(Skill(*row))
                self._new_terms[file.path] = terms
            if problems:
                self._flaws[file.path] = list(map(tuple, problems))

    def _apply_rule(self, walk: Walk, config: Config) -> set[str]:
        """Drop the files whose place makes them no skills, with their flaws, and return them."""
        judge = Judge(walk, config.roots)
        names = dict.fromkeys(self._flaws, "") | {skill.path: skill.name for skill in self.skills}
        dropped = {path for path, name in names.items() if judge.objection(path, name)}
        self.skills = [skill for skill in self.skills if skill.path not in dropped]
        for path in dropped:
            self._flaws.pop(path, None)
        return dropped

    def _attach_triggers(self, walk: Walk, config: Config) -> None:
        """Give each skill its stored triggers."""
        users = _trigger_file(walk, None)
        has_own_skills = any(root.scope == "project" for root in config.roots)
        projects = (
            _trigger_file(walk, config.project) if config.project and has_own_skills else None
        )
        for place, skill in enumerate(self.skills):
            stored = _stored_triggers(skill, projects, users) if projects or users else ()
            if stored != skill.stored_triggers:
                self.skills[place] = copy(skill)  # the old snapshot may still be answering
                self.skills[place].stored_triggers = stored

    def _attach_switches(self, walk: Walk, config: Config) -> None:
        """Mark the skills that the user has switched off in their agents."""
        off = _switched_off(self.skills, walk, config)
        for place, skill in enumerate(self.skills):
            if skill.switched_off != (skill.path in off):
                self.skills[place] = copy(skill)
                self.skills[place].switched_off = skill.path in off

    def _manifest(self, walk: Walk) -> Manifest:
        problems: list[tuple[Any, ...]] = [*map(tuple, walk.problems)]
        problems += map(tuple, _duplicate_tool_names(self.skills, walk))
        for flaws in self._flaws.values():
            problems += flaws
        # What was passed over is read again next time, since the skill around it may have gone.
        for path in self._passed_over:
            self._file_stamps.pop(path, None)
        return Manifest(
            stamps=walk.stamps,
            file_stamps=self._file_stamps,
            untrusted=walk.untrusted,
            flaws=self._flaws,
            problems=sorted(problems),
        )


def _switched_off(skills: list[Skill], walk: Walk, config: Config) -> Collection[str]:
    if all(root.owner in ("config", "sks") for root in config.roots):
        return ()
    from sks.agents.settings import AgentSettings
    from sks.skills.agent_folders import Locations
    from sks.skills.listing import switched_off

    settings = AgentSettings(config.project)
    off = switched_off(Locations(skills, walk.aliases), config, settings)
    walk.stamps |= settings.stamps
    walk.settings_files += settings.stamps
    return off


def _file_stamps(walk: Walk, config: Config) -> dict[str, int]:
    """Return for each settled file a number that changes with all that its reading depends on."""
    of_root = {
        root: crc32(
            ascii([root.path, root.scope, root.owner, config.max_file_size_in(root)]).encode()
        )
        for root in config.roots
    }
    return {
        path: walk.stamps[path] ^ of_root[root]
        for path, root in walk.files.items()
        if walk.stamps[path] != cache.UNSETTLED
    }


def _stored_triggers(
    skill: Skill, projects: TriggerFile | None, users: TriggerFile | None
) -> tuple[str, ...]:
    from sks.skills.triggers import in_force  # most libraries have no file, and need no pydantic

    return tuple(chain(*in_force(skill, projects, users).values()))


def _trigger_file(walk: Walk, project: str | None) -> TriggerFile | None:
    """Return one of the two files of triggers, if it exists."""
    path = places.trigger_file(project)
    if not walk.watch_settings_file(path):
        return None
    from sks.skills import triggers

    try:
        return triggers.load(project)
    except SksError as error:
        cause = f"Its triggers are not used. {error}"
        walk.problems.append(Problem(path, 1, "unreadable", cause, "", foreign=project is None))
        return None


def _duplicate_tool_names(skills: list[Skill], walk: Walk) -> Iterator[Problem]:
    holders: dict[str, list[Skill]] = defaultdict(list)
    for skill in skills:
        if skill.tool_name:
            holders[skill.tool_name].append(skill)
    for name, (first, *others) in holders.items():
        for other in others:
            if other.digest != first.digest:
                cause = f"The tool_name {name!r} is also that of {first.path}."
                foreign = walk.files[first.path].foreign or walk.files[other.path].foreign
                remedy = "Give one of them another."
                yield Problem(other.path, 1, "duplicate-tool-name", cause, remedy, foreign=foreign)


def _stamps_to_watch(
    walk: Walk, roots: list[Root], skills: list[Skill], flawed: list[str]
) -> dict[str, int]:
    """Return the stamps to watch: all of them, if they are within the budget.

    Past it, they are those of the folders that group skills and of the likeliest places for a new
    skill. Each of these is also watched if it is within the budget by itself: all that is in the
    project's folders, the project's skill files, and every skill file.
    """
    if len(walk.files) + len(walk.folders) <= WATCH_BUDGET:
        return walk.stamps
    layout = _Layout(walk, roots, skills)
    watched = [*sorted(layout.groups), *walk.settings_files, *layout.likely_places()[:WATCH_BUDGET]]
    walked = chain(walk.files.items(), walk.folders.items())
    project_paths = [path for path, root in walked if root.scope == "project"]
    project_skills = [skill.path for skill in skills if skill.scope == "project"]
    all_skills = [skill.path for skill in skills] + flawed
    for paths in (project_paths, project_skills, all_skills):
        if len(paths) <= WATCH_BUDGET:
            watched += paths
    return {path: walk.stamps[path] for path in watched if path in walk.stamps}


class _Layout:
    """Tells a library's folders apart by what they hold."""

    def __init__(self, walk: Walk, roots: list[Root], skills: list[Skill]) -> None:
        self.walk = walk
        self.folders = set(walk.folders)
        self.skill_files = {skill.path for skill in skills}
        main_files = set(filter(is_skill_md, self.skill_files))
        self.bundles = {path.rpartition(sep)[0] for path in main_files}
        self.script_counts = Counter(map(dirname, self.skill_files - main_files))
        self.groups = {root.path for root in roots}
        """The folders that group skills: those above a skill's own, or with several scripts."""
        for parent in {folder.rpartition(sep)[0] for folder in self.bundles}:
            self._add_group(parent)
        for folder, count in self.script_counts.items():
            self._add_group(folder if count > 1 else dirname(folder))

    def likely_places(self) -> list[str]:
        """Return where a new skill may appear, the likeliest first.

        A folder or a file is often made empty, and becomes a skill a moment later.
        """
        known = self.skill_files | self.bundles | self.groups
        others = [path for path in self.walk.stamps if path not in known]
        beside_skills = [path for path in others if dirname(path) in self.groups]
        beside_skills.sort(key=lambda path: path in self.script_counts)
        ignore_files = [path for path in others if path.endswith(IGNORE_FILES)]
        folders = [path for path in others if path in self.folders]
        unbundled = [folder for folder in folders if dirname(folder) not in self.bundles]
        return list(dict.fromkeys([*beside_skills, *ignore_files, *sorted(unbundled, key=len)]))

    def _add_group(self, folder: str) -> None:
        while folder not in self.groups and folder in self.folders:
            self.groups.add(folder)
            folder = dirname(folder)
