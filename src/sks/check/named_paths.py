"""Checks the paths given on the command line, and explains why any of them is not indexed."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sks.base import app_paths
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import (
    expand_typed_path,
    is_inside,
    looks_like_path,
    make_realpath_cache,
    resolve_parent,
    self_and_ancestors,
)
from sks.base.platforms import is_symlink, read_symlink
from sks.base.text import did_you_mean, fold_case
from sks.config.settings import Config
from sks.library import Library, lookup
from sks.skills.header import Header
from sks.skills.header.locate import MAX_OPENING_LINE
from sks.skills.problem import Problem, Severity
from sks.skills.scan import ignore, location_rules, read
from sks.skills.scan.ignore import IgnoreSettings
from sks.skills.scan.walk import ProjectBoundary, Walk, points_to_ancestor
from sks.skills.skill import ScanRoot, Skill, is_markdown, is_skill_md


class SelectedSkills(NamedTuple):
    skills: list[Skill]
    problems: list[Problem]


def select_skills(
    config: Config,
    paths: list[str],
    indexed: list[Skill],
    known_problems: list[Problem],
    is_scanned_elsewhere: Callable[[str], bool] = lambda path: False,
) -> SelectedSkills:
    """Return the skills at or below the paths, and their problems or reasons for exclusion."""
    paths = list(map(expand_typed_path, paths))
    files, problems = _walk_named_paths(config, paths)
    real_path = make_realpath_cache()
    by_real_path = {real_path(skill.path): skill for skill in indexed}
    skills = []
    unscanned = []
    for file, named in files.items():
        if skill := by_real_path.get(real_path(file)):
            skills.append(skill)
            continue
        found = _read_unindexed_file(config, file, named)
        skills += found.skills
        problems += found.problems
        is_unscanned = (found.skills or found.problems) and not _find_root(config, file)
        if is_unscanned and not is_scanned_elsewhere(resolve_parent(file)):
            unscanned.append(file)

    chosen = {skill.path for skill in skills}
    chosen_real = set(map(real_path, chosen))
    accounted_for = [file for file in files if real_path(file) in chosen_real]
    accounted_for += [problem.path for problem in problems]
    problems += _report_empty_and_unscanned_paths(paths, accounted_for, unscanned)
    problems += [problem for problem in known_problems if problem.path in chosen]
    return SelectedSkills(skills, problems)


def resolve_names(library: Library, references: list[str]) -> list[str]:
    """Replace each word that is not a path with the paths of the skills that have that name."""
    paths = []
    for reference in references:
        is_path = os.path.lexists(expand_typed_path(reference)) or looks_like_path(reference)
        if is_path and (
            lookup.has_separator(reference) or not lookup.is_skill_name(library, reference)
        ):
            paths.append(reference)
            continue
        unreadable = find_unreadable_by_name(library, reference)
        try:
            paths += [skill.path for skill in library.find(reference)]
        except SksError as error:
            if not unreadable:
                hint = did_you_mean(reference, (skill.name for skill in library.skills()))
                message = Message(
                    "{path} does not exist, and no skill has that name.{hint}",
                    path=reference,
                    hint=hint,
                )
                raise UsageError(message, "path_not_found") from error
        paths += unreadable
    return paths


def find_unreadable_by_name(library: Library, name: str) -> list[str]:
    """Return each `SKILL.md` with a problem whose folder has this name. It may not be indexed."""
    files = dict.fromkeys(
        problem.path for problem in library.problems() if is_skill_md(problem.path)
    )
    return [
        path
        for path in files
        if fold_case(os.path.basename(os.path.dirname(path))) == fold_case(name)
    ]


def _walk_named_paths(config: Config, paths: list[str]) -> tuple[dict[str, str], list[Problem]]:
    """Map each file to the given path that contains it, and return the walk's problems."""
    files: dict[str, str] = {}
    problems: list[Problem] = []
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(Message("{path} does not exist.", path=path), "path_not_found")
        walk = Walk(
            [ScanRoot(path, "project", "sks")], IgnoreSettings(), ProjectBoundary(config, paths)
        )
        problems += walk.problems
        problems += [
            make_untrusted_path_problem(link, target) for link, target in walk.untrusted.items()
        ]
        files |= {file: path for file in walk.files if files.get(file) != file}
    return files, problems


def _read_unindexed_file(config: Config, file: str, named: str) -> SelectedSkills:
    """Read a file that is not indexed and, if it was meant as a skill, explain why."""
    reading = read.read_skill_file(file, config.max_file_size)
    skill = reading.to_skill(file, ScanRoot(os.path.dirname(file), "project", "config"), 0)
    problems = list(reading.problems)
    has_header = bool(reading.header or problems)
    is_named = file == named
    if has_header and (exclusion := _make_location_problem(config, file, reading.header, named)):
        is_meant = is_named or file == read.find_skill_md(named)
        return SelectedSkills([], [exclusion] if is_meant else [])
    if has_header or is_named:
        problems += _explain_why_not_scanned(config, file, has_header)
    return SelectedSkills([skill] if skill else [], problems)


def _report_empty_and_unscanned_paths(
    paths: list[str], accounted_for: list[str], unscanned: list[str]
) -> Iterator[Problem]:
    for path in paths:
        if not any(is_inside(file, path) for file in accounted_for):
            yield _make_no_skill_problem(path)
        if any(is_inside(file, path) for file in unscanned):
            yield _make_outside_scan_paths_problem(path)


class _RootedPath(NamedTuple):
    root: ScanRoot
    path: str
    """The file's path through that root."""


def _explain_why_not_scanned(config: Config, path: str, has_header: bool) -> Iterator[Problem]:
    if ignore.is_backup_file(path):
        yield _make_ignored_problem(
            path, cause=Message("Backups and patches are not skills."), remedy=Message("Rename it.")
        )
    elif not has_header:
        yield _make_no_header_problem(path)
    if scanned := _find_root(config, path):
        yield from _find_where_scan_stopped(config, scanned.root, scanned.path)


def _make_location_problem(
    config: Config, path: str, header: Header | None, named: str
) -> Problem | None:
    """Report a file that is excluded by its location, such as a subagent."""
    scanned = _find_root(config, path)
    if scanned:
        top, logical_path = scanned.root.path, scanned.path
    else:
        top, logical_path = (
            app_paths.git_root(os.path.dirname(path)) or _find_top_folder_without_git(named),
            path,
        )
    if header and location_rules.has_subagent_keys(path, header.values):
        found: location_rules.Exclusion | None = location_rules.AGENT_FILE
    else:
        found = location_rules.find_exclusion(
            logical_path, header.name if header else "", top, _has_skill_md
        )
    return _make_ignored_problem(path, found.cause, found.remedy) if found else None


def _find_top_folder_without_git(named: str) -> str:
    """Return the folder that locations are relative to: the working folder, or its own."""
    if is_inside(named, os.getcwd()):
        return os.getcwd()
    return named if os.path.isdir(named) else os.path.dirname(named)


def _has_skill_md(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in ("SKILL.md", "skill.md"))


def _find_root(config: Config, path: str) -> _RootedPath | None:
    """Return the root that contains the file, even if only through a symlink."""
    if root := config.find_root_containing(path):
        return _RootedPath(root, path)
    real = os.path.realpath(path)
    for root in config.roots:
        real_root = os.path.realpath(root.path)
        if is_inside(real, real_root):
            return _RootedPath(root, root.path + real.removeprefix(real_root))
    return None


def _make_outside_scan_paths_problem(path: str) -> Problem:
    cause = Message("It is outside every scan path.")
    remedy = Message(
        "Add its folder to scan_paths, or run `sks link` on it. `sks status` lists the paths."
    )
    return Problem(path, line=1, rule="outside-scan-paths", cause=cause, remedy=remedy)


def make_untrusted_path_problem(path: str, target: str) -> Problem:
    return Problem(
        path,
        line=1,
        rule="untrusted-path",
        cause=Message(
            "It is skipped, because it points outside the project, to {target}.", target=target
        ),
        remedy=Message("Run `sks trust` to allow it."),
        severity="warning",
    )


def make_broken_symlink_problem(link: str, severity: Severity) -> Problem:
    return Problem(
        link,
        line=1,
        rule="dangling-link",
        cause=Message("It is a broken symlink to {target}.", target=read_symlink(link)),
        remedy=Message("Fix the symlink, or remove it with `sks rm`."),
        severity=severity,
    )


def _make_no_skill_problem(path: str) -> Problem:
    if not os.path.exists(path):
        return make_broken_symlink_problem(path, "error")
    cause = Message("It is not a skill, and contains no SKILL.md or script with a header.")
    remedy = Message("Name the skill's main file SKILL.md.")
    return Problem(path, line=1, rule="no-header", cause=cause, remedy=remedy)


def _make_no_header_problem(path: str) -> Problem:
    cause = Message(
        "No header with a name and a description starts in its first {limit} lines.",
        limit=MAX_OPENING_LINE,
    )
    if is_markdown(path):
        remedy = Message("Name it SKILL.md, or give it a header with a name and a description.")
    else:
        remedy = Message("Add one between two `---` comment lines, or run `sks annotate FILE`.")
    return Problem(path, line=1, rule="no-header", cause=cause, remedy=remedy)


def _make_ignored_problem(path: str, cause: Message, remedy: Message) -> Problem:
    return Problem(path, line=1, rule="ignored", cause=cause, remedy=remedy)


def _find_where_scan_stopped(config: Config, root: ScanRoot, path: str) -> Iterator[Problem]:
    """Follow the path from the root to the file, and report where the scan stops."""
    rules = ignore.IgnoreRules.for_root(root, ignore.IgnoreSettings.from_config(config))
    steps = [step for step in reversed(self_and_ancestors(path)) if is_inside(step, root.path)]
    for step in steps:
        names = os.listdir(step) if step != path else []
        if step != root.path and (problem := _explain_why_scan_stopped(step, names, rules, path)):
            yield problem
            return
        rules = rules.enter_folder(step, names)


def _explain_why_scan_stopped(
    step: str, names: list[str], rules: ignore.IgnoreRules, path: str
) -> Problem | None:
    """Return why the scan stops at `step`, whose entries are `names`, or None."""
    if ignore.is_skipped_name(os.path.basename(step)) or ignore.is_dependency_folder(step, names):
        cause = Message("It is in {folder}, which holds dependencies or build output.", folder=step)
        return _make_ignored_problem(
            path, cause, remedy=Message("Move it, or add its folder to scan_paths.")
        )
    if is_symlink(step) and points_to_ancestor(step):
        cause = Message(
            "The symlink {folder} points to one of its own parents, so it is not followed.",
            folder=step,
        )
        return _make_ignored_problem(
            path, cause, remedy=Message("Add the real folder to scan_paths.")
        )
    is_folder = step != path
    if reason := rules.ignore_reason(step, is_folder):
        cause = Message("It is ignored by {reason}.", reason=reason)
        return _make_ignored_problem(
            path, cause, remedy=Message("Remove the pattern, or add a `!` pattern after it.")
        )
    return None
