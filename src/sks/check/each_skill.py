"""Runs the rules for single skills, in parallel, and caches what they find in each skill's files.

Whether a mentioned file exists can change without the skill, so that is looked up on every run.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import filterfalse, islice, starmap
from typing import TYPE_CHECKING, Any, NamedTuple

from sks.base import cache
from sks.base.errors import SksError
from sks.base.parallel import map_in_parallel
from sks.base.platforms import is_symlink
from sks.base.walk import is_plain_folder, walk
from sks.check import missing_files, skill_rules
from sks.check.similar_descriptions import DescriptionTerms, analyse_description
from sks.risks import scan
from sks.skills import bundle
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.library import Library

_MIN_SKILLS_PER_WORKER = 200

_Row = tuple[Any, ...]
"""An `_Inspection` as a plain tuple, which is fast to pickle and can be stored."""


class _Inspection(NamedTuple):
    """What the rules found in one skill's own files."""

    key: tuple[Any, ...]
    stamps: dict[str, int] | None
    """It is valid while these are unchanged. None if it can't be cached."""
    problems: list[tuple[Any, ...]]
    mentions: missing_files.Mentions
    description: DescriptionTerms


class Findings(NamedTuple):
    problems: list[Problem]
    descriptions: dict[str, DescriptionTerms]
    """By path, for the rule that compares them."""


def check_document(document: SkillDocument, allowed: set[str] | None) -> list[Problem]:
    """Check one skill, without the cache. `allowed` has the allowed tags."""
    problems, mentions = _run_rules(document, allowed)
    return [*problems, *missing_files.MissingFiles().find(document.skill, mentions)]


def check_skills(library: "Library", skills: list[Skill], allowed: set[str] | None) -> Findings:
    """Check these skills, which need not be indexed. The index must be up to date."""
    stored = _Cache(skills, library.skills(thorough=False), allowed)
    rows = dict(stored.find_unchanged(library.get_snapshot().manifest.stamps))
    changed = [skill for skill in skills if skill.path not in rows]
    results = map_in_parallel(
        partial(_inspect, allowed), [skill.to_row() for skill in changed], _MIN_SKILLS_PER_WORKER
    )
    for skill, row in zip(
        changed, library.progress(results, len(changed), "Checking"), strict=True
    ):
        if row:
            rows[skill.path] = row
    stored.save(rows, {skill.root for skill in changed})
    missing = missing_files.MissingFiles()
    found = Findings([], {})
    for skill in skills:
        if skill.path in rows:
            inspection = _Inspection(*rows[skill.path])
            found.problems.extend(map(Problem.from_row, inspection.problems))
            found.problems.extend(missing.find(skill, inspection.mentions))
            found.descriptions[skill.path] = inspection.description
    return found


def _run_rules(
    document: SkillDocument, allowed: set[str] | None, is_lone_file: bool = False
) -> tuple[list[Problem], missing_files.Mentions]:
    """`is_lone_file` says that the skill's folder has nothing else, which saves listing it."""
    files = [] if is_lone_file else bundle.list_files(document.skill, hidden=True)
    problems = [
        *skill_rules.check_skill(document, allowed),
        *scan.scan_skill(document.skill, files),
    ]
    return problems, missing_files.find_mentions(document, files)


def _inspect(allowed: set[str] | None, skill_row: tuple[Any, ...]) -> _Row | None:
    skill = Skill(*skill_row)
    stamps = _stamp_files(skill)  # first, so that a change during the check makes it stale
    is_lone_file = stamps is not None and stamps.keys() == {skill.path, skill.folder}
    try:
        problems, mentions = _run_rules(SkillDocument.read(skill), allowed, is_lone_file)
    except SksError:
        return None  # deleted since it was indexed
    rows = [problem.to_row() for problem in problems]
    return tuple(_Inspection(_make_key(skill), stamps, rows, mentions, analyse_description(skill)))


def _make_key(skill: Skill) -> tuple[Any, ...]:
    """Return what the rules take from the index, and not from the skill's files."""
    return skill.digest, skill.scope, skill.stored_triggers


def _depends_on_git(skill: Skill) -> bool:
    """A `git init` can change this without a change to any of the skill's files."""
    if skill.scope != "project" or not skill.folder:
        return False
    return bundle.is_limited_by_git(skill.folder)


def _stamp_files(skill: Skill) -> dict[str, int] | None:
    """Return None if the skill's files depend on something else: a symlink's target, or git."""
    paths = [skill.path]
    if skill.folder:
        if _depends_on_git(skill):
            return None

        def should_enter(folder: str) -> bool:
            paths.append(folder)
            return is_plain_folder(folder)

        files = list(islice(walk(skill.folder, should_enter), bundle.MAX_FILES))
        if len(files) == bundle.MAX_FILES or any(map(is_symlink, files)):
            return None
        paths += [skill.folder, *files]
    try:
        return {path: cache.make_storable_stamp(os.stat(path)) for path in set(paths)}
    except OSError:
        return None


class _Cache:
    """Has one file for each scan root, so that projects share the results for the user's skills.

    It covers only the roots that are checked whole. Loading it would slow the check of one skill.
    """

    def __init__(self, skills: list[Skill], indexed: list[Skill], allowed: set[str] | None) -> None:
        self._allowed = None if allowed is None else sorted(allowed)
        checked = {skill.path for skill in skills}
        partly_checked = {skill.root for skill in indexed if skill.path not in checked}
        self._skills: dict[str, list[Skill]] = defaultdict(list)
        for skill in indexed:
            if skill.root not in partly_checked:
                self._skills[skill.root].append(skill)

    def find_unchanged(self, known: dict[str, int]) -> Iterator[tuple[str, _Row]]:
        """`known` has the current stamps of some paths, which saves looking at them again."""

        def is_current(path: str, stamp: int) -> bool:
            current = known.get(path) or cache.file_stamp(path)
            return stamp == current and stamp != cache.TOO_RECENT

        for root, skills in self._skills.items():
            rows = self._load(root)
            for skill in filterfalse(_depends_on_git, skills):
                key, stamps, *_ = rows.get(skill.path) or (None, None)
                if stamps and key == _make_key(skill) and all(starmap(is_current, stamps.items())):
                    yield skill.path, rows[skill.path]

    def save(self, rows: dict[str, _Row], changed_roots: set[str]) -> None:
        for root in changed_roots.intersection(self._skills):
            own = {one.path: rows[one.path] for one in self._skills[root] if one.path in rows}
            key = self._make_file_key(root)
            cache.try_save("checks", cache.hash_key_to_file_name(key), (key, own))

    def _make_file_key(self, root: str) -> list[object]:
        return cache.make_key(root, self._allowed)

    def _load(self, root: str) -> dict[str, _Row]:
        key = self._make_file_key(root)
        found = cache.load_candidates("checks", cache.hash_key_to_file_name(key))
        return next((rows for stored_key, rows in found if stored_key == key), {})
