"""Scans the roots for an index update, reading only the files that changed."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from copy import copy
from itertools import chain
from os.path import dirname, sep
from typing import TYPE_CHECKING, Any
from zlib import crc32

from sks.base import app_paths, cache
from sks.base.errors import SksError
from sks.base.iterables import run_with_progress
from sks.base.message import Message
from sks.config.settings import Config
from sks.search.index import segments
from sks.search.index.analyse import FileToRead, PackedTerms, analyse_files
from sks.search.index.opening import index_key
from sks.search.index.snapshot import IndexState, Manifest, Snapshot, compress
from sks.search.index.spool import TermsSpool
from sks.skills import locked_folders
from sks.skills.problem import Problem
from sks.skills.scan.ignore import IGNORE_FILES
from sks.skills.scan.location_rules import LocationCheck
from sks.skills.scan.walk import Walk
from sks.skills.skill import ScanRoot, Skill, is_skill_md

if TYPE_CHECKING:
    from sks.base.iterables import Progress
    from sks.skills.trigger_files import TriggerFile

MAX_WATCHED = 2000
"""Every query checks up to this many paths for changes, at about 4 microseconds each."""


class Scan:
    """The skills on disk. Unchanged ones are copied from the `earlier` indexes."""

    def __init__(
        self, config: Config, earlier: list[Snapshot], progress: Progress, new_terms: TermsSpool
    ) -> None:
        # Read these first, so that a change during the scan makes its result stale.
        change_marker, started_at = cache.read_change_marker(), time.time()
        self.earlier = earlier
        self._key = index_key(config)
        self.skills: list[Skill] = []
        self._new_terms = new_terms
        self._source_index: dict[str, Snapshot] = {}
        self._file_problems: dict[str, list[tuple[Any, ...]]] = {}

        listings = earlier[0].listings() if earlier else None
        walk = run_with_progress(progress, "Scanning", lambda: Walk.from_config(config, listings))
        self._file_stamps = _stamp_files(walk, config)
        changed = [
            FileToRead(path, root, walk.stamps[path], config.get_max_file_size(root))
            for path, root in self._reuse_unchanged(walk).items()
        ]
        self._read_changed_files(changed, progress)
        self._excluded = self._drop_non_skills(walk, config)
        self._attach_triggers(walk, config)
        self._attach_overrides(walk, config)
        self.skills.sort(key=lambda skill: skill.sort_key)
        self.searchable = segments.select_searchable_paths(self.skills)
        not_installed = locked_folders.count_not_installed(config, walk)

        not_installed_for_user = locked_folders.count_not_installed_for_user(config, walk)
        watched = _choose_stamps_to_watch(
            walk, config.roots, self.skills, list(self._file_problems)
        )
        self.state = IndexState(
            key=self._key,
            change_marker=change_marker,
            checked_at=started_at,
            watched=watched,
            watches_all=watched is walk.stamps,
            untrusted=sorted(set(walk.untrusted.values())),
            not_installed=not_installed,
            not_installed_for_user=not_installed_for_user,
            files_scanned=len(walk.files),
            files_read=len(changed),
            skill_count=len(self.skills),
            generation="",
            shards={},
            fingerprints={},
        )
        self.parts: dict[str, Any] = {
            "manifest": compress(vars(self._build_manifest(walk))),
            "listings": compress(walk.listings),
            "aliases": walk.aliases,
        }
        """The walk's data to store, by file name."""

    def get_terms(self, skills: list[Skill]) -> dict[str, PackedTerms]:
        """Return the skills' terms by path, from this scan or from an earlier index."""
        paths = {skill.path for skill in skills}
        terms = self._new_terms.read(paths)
        for old in self.earlier:
            supplied = {path for path in paths if self._source_index.get(path) is old}
            for number in old.state.shards if supplied else ():
                in_shard = (Skill(*row).path for row in old.load_part(f"skills.{number}"))
                for path in supplied.intersection(in_shard):
                    terms[path] = old.load_part(f"terms.{number}")[path]
        return terms

    def _reuse_unchanged(self, walk: Walk) -> dict[str, ScanRoot]:
        """Copy unchanged files' results from earlier indexes, and return the remaining files."""
        unknown = dict(walk.files)
        for old in self.earlier:
            is_sibling = old.state.key != self._key
            if is_sibling and all(root.scope == "project" for root in unknown.values()):
                continue
            manifest, skills = old.manifest, {skill.path: skill for skill in old.skills()}
            for path, stamp in manifest.file_stamps.items():
                if path in unknown and stamp == self._file_stamps.get(path):
                    del unknown[path]
                    if path in skills:
                        self.skills.append(skills[path])
                        self._source_index[path] = old
                    if path in manifest.file_problems:
                        self._file_problems[path] = manifest.file_problems[path]
        return unknown

    def _read_changed_files(self, files: list[FileToRead], progress: Progress) -> None:
        analyses = progress(analyse_files(files), len(files), "Reading")
        for file, (row, terms, problems) in zip(files, analyses, strict=True):
            if row:
                self.skills.append(Skill(*row))
                self._new_terms.add(file.path, terms)
            if problems:
                self._file_problems[file.path] = [problem.to_row() for problem in problems]

    def _drop_non_skills(self, walk: Walk, config: Config) -> set[str]:
        """Drop and return the files that their location excludes, such as subagents."""
        location_check = LocationCheck(walk, config.roots)
        names = dict.fromkeys(self._file_problems, "") | {
            skill.path: skill.name for skill in self.skills
        }
        dropped = {
            path for path, name in names.items() if location_check.find_exclusion(path, name)
        }
        self.skills = [skill for skill in self.skills if skill.path not in dropped]
        for path in dropped:
            self._file_problems.pop(path, None)
        return dropped

    def _attach_triggers(self, walk: Walk, config: Config) -> None:
        user_file = _load_trigger_file(walk, None)
        has_own_skills = any(root.scope == "project" for root in config.roots)
        project_file = (
            _load_trigger_file(walk, config.project) if config.project and has_own_skills else None
        )
        for position, skill in enumerate(self.skills):
            stored = (
                _get_stored_triggers(skill, project_file, user_file)
                if project_file or user_file
                else ()
            )
            if stored != skill.stored_triggers:
                self.skills[position] = copy(skill)  # the old snapshot may still be answering
                self.skills[position].stored_triggers = stored

    def _attach_overrides(self, walk: Walk, config: Config) -> None:
        """Mark the skills that the user has turned off in all their agents, or in this project."""
        off = _find_turned_off(self.skills, walk, config)
        is_off_in_project = _load_project_set(walk, config)
        for position, skill in enumerate(self.skills):
            flags = skill.path in off, is_off_in_project(skill)
            if flags != (skill.off_in_all_agents, skill.off_in_project):
                changed = self.skills[position] = copy(skill)
                changed.off_in_all_agents, changed.off_in_project = flags

    def _build_manifest(self, walk: Walk) -> Manifest:
        found = chain(walk.problems, _report_duplicate_tool_names(self.skills, walk))
        problems = [problem.to_row() for problem in found]
        for flaws in self._file_problems.values():
            problems += flaws
        # Read excluded files again next time, since the skill around them may be gone.
        for path in self._excluded:
            self._file_stamps.pop(path, None)
        return Manifest(
            stamps=walk.stamps,
            file_stamps=self._file_stamps,
            untrusted=walk.untrusted,
            file_problems=self._file_problems,
            problems=sorted(problems, key=lambda row: row[:3]),
        )


def _find_turned_off(skills: list[Skill], walk: Walk, config: Config) -> Collection[str]:
    if all(root.owner in ("config", "sks") for root in config.roots):
        return ()
    from sks.agents.overrides import find_turned_off
    from sks.agents.settings import AgentSettings
    from sks.skills.locator import SkillLocator

    settings = AgentSettings(config.project)
    off = find_turned_off(SkillLocator(skills, walk.aliases), config, settings)
    walk.stamps |= settings.stamps
    walk.settings_files += settings.stamps
    return off


def _load_project_set(walk: Walk, config: Config) -> Callable[[Skill], bool]:
    path = app_paths.project_sets_file()
    if walk.watch_settings_file(path) and config.project and config.has_project_overrides:
        from sks.config import project_sets

        try:
            if found := project_sets.load(config.project):
                return found.make_matcher()
        except SksError as error:
            cause = Message("No project's set is used. {error}", error=error)
            walk.problems.append(
                Problem(path, 1, "unreadable", cause, Message(""), is_third_party=True)
            )
    return lambda skill: False


def _stamp_files(walk: Walk, config: Config) -> dict[str, int]:
    """Mix each file's stamp with its root's settings, which also affect how it is read."""
    of_root = {
        root: crc32(
            ascii([root.path, root.scope, root.owner, config.get_max_file_size(root)]).encode()
        )
        for root in config.roots
    }
    return {
        path: walk.stamps[path] ^ of_root[root]
        for path, root in walk.files.items()
        if walk.stamps[path] != cache.TOO_RECENT
    }


def _get_stored_triggers(
    skill: Skill, project_file: TriggerFile | None, user_file: TriggerFile | None
) -> tuple[str, ...]:
    # Imported here, since most libraries have no triggers file and need no pydantic.
    from sks.skills.trigger_files import find_active_triggers

    return tuple(chain(*find_active_triggers(skill, project_file, user_file).values()))


def _load_trigger_file(walk: Walk, project: str | None) -> TriggerFile | None:
    path = app_paths.trigger_file(project)
    if not walk.watch_settings_file(path):
        return None
    from sks.skills import trigger_files

    try:
        return trigger_files.load(project)
    except SksError as error:
        cause = Message("Its triggers are not used. {error}", error=error)
        walk.problems.append(
            Problem(path, 1, "unreadable", cause, Message(""), is_third_party=project is None)
        )
        return None


def _report_duplicate_tool_names(skills: list[Skill], walk: Walk) -> Iterator[Problem]:
    holders: dict[str, list[Skill]] = defaultdict(list)
    for skill in skills:
        if skill.tool_name:
            holders[skill.tool_name].append(skill)
    for name, (first, *others) in holders.items():
        for other in others:
            if other.digest != first.digest:
                cause = Message(
                    "The tool_name {name!r} is also used by {path}.", name=name, path=first.path
                )
                foreign = (
                    walk.files[first.path].is_third_party or walk.files[other.path].is_third_party
                )
                remedy = Message("Rename one of them.")
                yield Problem(
                    other.path, 1, "duplicate-tool-name", cause, remedy, is_third_party=foreign
                )


def _choose_stamps_to_watch(
    walk: Walk, roots: list[ScanRoot], skills: list[Skill], with_problems: list[str]
) -> dict[str, int]:
    """Choose the paths that every query checks for changes: all of them, up to `MAX_WATCHED`.

    In a larger library, watch the folders that contain skills and the likeliest places for a new
    one. Also watch each of these groups that fits the limit: everything in the project's folders,
    the project's skill files, and all skill files.
    """
    if len(walk.files) + len(walk.folders) <= MAX_WATCHED:
        return walk.stamps
    layout = _Layout(walk, roots, skills)
    watched = [
        *sorted(layout.groups),
        *walk.settings_files,
        *layout.list_likely_new_skill_paths()[:MAX_WATCHED],
    ]
    walked = chain(walk.files.items(), walk.folders.items())
    project_paths = [path for path, root in walked if root.scope == "project"]
    project_skills = [skill.path for skill in skills if skill.scope == "project"]
    all_skills = [skill.path for skill in skills] + with_problems
    for paths in (project_paths, project_skills, all_skills):
        if len(paths) <= MAX_WATCHED:
            watched += paths
    return {path: walk.stamps[path] for path in watched if path in walk.stamps}


class _Layout:
    """Classifies a library's folders by their content."""

    def __init__(self, walk: Walk, roots: list[ScanRoot], skills: list[Skill]) -> None:
        self.walk = walk
        self.folders = set(walk.folders)
        self.skill_files = {skill.path for skill in skills}
        main_files = set(filter(is_skill_md, self.skill_files))
        self.bundles = {path.rpartition(sep)[0] for path in main_files}
        self.script_counts = Counter(map(dirname, self.skill_files - main_files))
        self.groups = {root.path for root in roots}
        """The folders that contain skill folders, or several scripts."""
        for parent in {folder.rpartition(sep)[0] for folder in self.bundles}:
            self._add_group(parent)
        for folder, count in self.script_counts.items():
            self._add_group(folder if count > 1 else dirname(folder))

    def list_likely_new_skill_paths(self) -> list[str]:
        """Return the paths where a new skill may appear, likeliest first.

        A folder or file is often created empty, and becomes a skill a moment later.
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
